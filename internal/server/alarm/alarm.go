// Package alarm evaluates the threshold alarms of stacks from Prometheus, and sends their signals.
package alarm

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack"
	"anneal/internal/server/access"
	"anneal/internal/state"
)

const (
	stacksAtOnce = 8
	stackTime    = 30 * time.Second
)

// Evaluator is one replica's share of the work. Whichever replica first finds an alarm due takes that turn.
type Evaluator struct {
	Store      *state.Store
	Gate       *access.Gate
	Prometheus Prometheus // with no URL, every alarm says that it lacks data
	Every      time.Duration
	Deliver    func(context.Context, builtin.Signal) (builtin.Receipt, error)
	Log        *slog.Logger
	Evaluated  func(state string)
}

// Run evaluates until ctx ends.
func (e *Evaluator) Run(ctx context.Context) {
	name, alias := builtin.AlarmTypes()
	for tick := time.Tick(e.Every); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		stacks, err := e.Store.Holding(ctx, name, alias)
		e.complain(ctx, "", err)
		var group errgroup.Group
		group.SetLimit(stacksAtOnce)
		for _, stack := range stacks {
			if e.Gate.Serves(stack.Scope) && stack.Action != state.Delete && !stack.Suspended() {
				group.Go(func() error {
					e.complain(ctx, stack.Name, e.evaluateStack(ctx, stack))
					return nil
				})
			}
		}
		_ = group.Wait() // each has complained for itself
	}
}

func (e *Evaluator) complain(ctx context.Context, stack string, err error) {
	if err != nil && ctx.Err() == nil && !errors.Is(err, state.ErrGone) {
		e.Log.Warn("cannot evaluate alarms", "stack", stack, "error", err)
	}
}

func (e *Evaluator) evaluateStack(ctx context.Context, stack *state.Stack) error {
	ctx, cancel := context.WithTimeout(ctx, stackTime)
	defer cancel()
	servers := sync.OnceValues(func() ([]openstack.Running, error) {
		cloud, err := e.Gate.CloudOf(ctx, stack)
		if err != nil {
			return nil, err
		}
		return cloud.RunningServers(ctx)
	})
	objects, err := e.Store.Objects(ctx, stack)
	name, alias := builtin.AlarmTypes()
	for _, o := range objects {
		if o.Type == name || o.Type == alias {
			err = errors.Join(err, e.evaluate(ctx, stack, o, servers))
		}
	}
	return err
}

func (e *Evaluator) evaluate(ctx context.Context, stack *state.Stack, o state.Object, servers func() ([]openstack.Running, error)) error {
	a, unfit := builtin.ReadAlarm(o.Inputs)
	if !a.Enabled {
		return nil
	}
	before, due, err := e.takeTurn(ctx, stack, o)
	if !due {
		return err
	}
	v, failure := e.verdict(ctx, a, unfit, servers)
	if v.state == "" {
		return failure // nothing is called on a mixed picture
	}
	e.Evaluated(v.state)
	changed := v.gist() != before.Text
	lasting := context.WithoutCancel(ctx) // a Prometheus that has used the time up is worth an event too
	if changed {
		event := state.Event{Address: o.Address, Type: o.Type, ID: o.ID, Action: state.Signal, Outcome: state.Complete, Message: v.state + ": " + v.reason}
		if err := e.Store.Amend(lasting, stack, func(in *state.Inbox) error { return in.Note(lasting, event) }); err != nil {
			return errors.Join(failure, err)
		}
	}
	owed := false // an action has failed in a way that may pass
	if changed || a.Repeat {
		for _, target := range map[string][]builtin.Target{firing: a.OnAlarm, quiet: a.OnOK}[v.state] {
			err := e.call(ctx, target, !changed)
			failure, owed = errors.Join(failure, err), owed || err != nil && !errors.Is(err, errNoTarget)
		}
	}
	if !changed || owed {
		return failure
	}
	// This comes last, so that after a crash, a stop or a failure the actions are called again and not lost.
	return errors.Join(failure, e.Store.Amend(lasting, stack, func(in *state.Inbox) error {
		return in.Remember(lasting, o.ID, state.Memo{Text: v.gist(), Since: time.Now(), Until: before.Until})
	}))
}

// takeTurn reports whether an alarm is due, and if so makes it due next after the interval.
func (e *Evaluator) takeTurn(ctx context.Context, stack *state.Stack, o state.Object) (memo state.Memo, due bool, err error) {
	err = e.Store.Amend(ctx, stack, func(in *state.Inbox) error {
		if memo, err = in.Memo(ctx, in.Stack, o.ID); err != nil || time.Now().Before(memo.Until) {
			return err
		}
		memo.Until, due = time.Now().Add(e.Every*3/4), true // less, so that a tick that is early by a hair is not lost
		return in.Remember(ctx, o.ID, memo)
	})
	return memo, due && err == nil, err
}

// verdict keeps a failure's own words for the log, since a stack's events are for its users.
func (e *Evaluator) verdict(ctx context.Context, a builtin.Alarm, unfit error, list func() ([]openstack.Running, error)) (verdict, error) {
	switch {
	case unfit != nil:
		return verdict{unknown, unfit.Error()}, nil //nolint:nilerr // it is the template's fault, so it goes in an event
	case e.Prometheus.URL == nil:
		return verdict{unknown, "the server was started without --prometheus"}, nil
	}
	all, err := list()
	if err != nil {
		return verdict{unknown, "the project's servers cannot be listed"}, err
	}
	servers := slices.DeleteFunc(slices.Clone(all), func(s openstack.Running) bool { return !a.Selects(s.ID, s.Metadata) })
	w := windowOf(a, time.Now())
	var samples map[string][]sample
	if len(servers) > 0 {
		if samples, err = e.Prometheus.samples(ctx, a.Meter, servers, w); err != nil {
			return verdict{unknown, "Prometheus does not answer"}, err
		}
	}
	return judge(a, servers, samples, w.end), nil
}

var errNoTarget = errors.New("an action's URL opens nothing in this state")

// call sends a signal as if to the URL, but with no request.
func (e *Evaluator) call(ctx context.Context, target builtin.Target, repeat bool) error {
	stack, o, err := target.Open(ctx, e.Store)
	if o == nil {
		return cmp.Or(err, errNoTarget)
	}
	_, err = e.Deliver(ctx, builtin.Signal{Stack: stack, Address: o.Address, Object: o, Repeat: repeat})
	return err
}
