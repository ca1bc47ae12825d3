package work

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"anneal/internal/state"
)

const (
	patrolEvery = 2 * time.Second
	mostStacks  = 200            // at once, on one replica; most of them only wait for the cloud
	longestJob  = 24 * time.Hour // one that is cut off is only queued again
)

// Queue shares the work between replicas.
type Queue struct {
	operator *Operator
	serves   func(state.Scope) bool
	log      *slog.Logger
	name     string
	client   *river.Client[*sql.Tx]
}

// attention is a job: see to this stack.
type attention struct {
	Scope state.Scope `json:"scope"`
	Stack string      `json:"stack"`
}

func (attention) Kind() string { return "attend" }

// NewQueue joins the replicas that have the same team, which must all be able to work for the scopes that this one serves.
func NewQueue(ctx context.Context, operator *Operator, team string, serves func(state.Scope) bool, log *slog.Logger) (*Queue, error) {
	q := &Queue{operator: operator, serves: serves, log: log, name: fmt.Sprintf("stacks_%.8x", sha256.Sum256([]byte(team)))}
	db, isPostgres := operator.Store.Database()
	var driver riverdriver.Driver[*sql.Tx] = riversqlite.New(db)
	if isPostgres {
		driver = riverdatabasesql.New(db)
	}
	quiet := slog.New(warningsOnly{log.Handler()})
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	err = operator.Store.Exclusively(ctx, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.work))
	q.client, err = river.NewClient(driver, &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{q.name: {MaxWorkers: mostStacks}}, Logger: quiet, PollOnly: true,
		FetchCooldown: 10 * time.Millisecond, MaxAttempts: 1, JobTimeout: longestJob, RescueStuckJobsAfter: longestJob + time.Hour,
		CompletedJobRetentionPeriod: time.Hour,
	})
	return q, err
}

func (q *Queue) work(ctx context.Context, job *river.Job[attention]) error {
	err := q.operator.Attend(ctx, job.Args.Scope, job.Args.Stack)
	if _, taken := errors.AsType[*state.LockedError](err); err != nil && !taken && ctx.Err() == nil {
		q.log.Warn("an operation will be tried again", "stack", job.Args.Stack, "project", job.Args.Scope.Project, "error", err)
	}
	return nil // the patrol tries again, and unlike River it knows whether anyone holds the lock
}

// Wake says that a stack has a new operation. If that fails, the patrol finds it.
func (q *Queue) Wake(ctx context.Context, stack *state.Stack) {
	_, _ = q.client.Insert(context.WithoutCancel(ctx), attention{stack.Scope, stack.Name}, &river.InsertOpts{Queue: q.name})
}

// Run works until ctx ends, and returns when the runs have stopped. Their operations stay due.
func (q *Queue) Run(ctx context.Context) error {
	if err := q.client.Start(ctx); err != nil {
		return err
	}
	for tick := time.Tick(patrolEvery); ; {
		if err := q.patrol(ctx); err != nil && ctx.Err() == nil {
			q.log.Warn("cannot look for unattended stacks", "error", err)
		}
		select {
		case <-ctx.Done():
			<-q.client.Stopped()
			return nil
		case <-tick:
		}
	}
}

// patrol queues the stacks whose worker has died. River would rescue their jobs only by age.
func (q *Queue) patrol(ctx context.Context) error {
	stacks, err := q.operator.Store.Unattended(ctx)
	for _, stack := range stacks {
		if q.serves(stack.Scope) && err == nil {
			once := river.UniqueOpts{ByArgs: true, ByQueue: true, ByPeriod: 2 * patrolEvery} // however many replicas look
			_, err = q.client.Insert(ctx, attention{stack.Scope, stack.Name}, &river.InsertOpts{Queue: q.name, UniqueOpts: once})
		}
	}
	return err
}

// warningsOnly keeps River's chatter out of the log.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
