// Package work carries out the operations in stacks' inboxes. The inbox is the
// truth, and the stack's lock decides who works; the queue only spreads the word.
package work

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"anneal/internal/engine"
	"anneal/internal/state"
	"anneal/internal/template"
)

const (
	// DefaultTimeout is for a stack that was given none.
	DefaultTimeout = time.Hour

	inboxPoll     = time.Second
	loginAttempts = 12 // the queue tries again every few seconds
	mostAttempts  = 30 // so that an operation that kills its server does not do so for ever
)

var (
	errCancelled  = errors.New("it was cancelled")
	errSuperseded = errors.New("a newer request has taken its place")
)

// Operator runs operations.
type Operator struct {
	Store *state.Store

	// Connect returns an engine for a stack. With an error too, that engine has no cloud.
	Connect func(context.Context, *state.Stack) (*engine.Engine, error)

	// Observe gets the events of every run.
	Observe func(*state.Stack, state.Event)
}

// Attend takes a stack's lock, and works until its inbox is empty. What is left after an error stays due.
func (o *Operator) Attend(ctx context.Context, scope state.Scope, name string) error {
	lock, err := o.Store.Lock(ctx, scope, name)
	if err != nil {
		return err
	}
	defer lock.Release()
	ctx, stop := lock.Guard(ctx)
	defer stop()
	for ctx.Err() == nil {
		stack, err := o.Store.Stack(ctx, scope, name)
		if stack == nil {
			return err
		}
		due, err := o.Store.Operations(ctx, stack)
		switch {
		case len(due) == 0:
			return err
		case slices.ContainsFunc(due[1:], (*state.Operation).Supersedes):
			err = lock.Drop(ctx, due[0])
		default:
			err = (&task{o, lock, stack, due[0]}).attempt(ctx)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// task is one try at one operation.
type task struct {
	*Operator
	lock  *state.Lock
	stack *state.Stack
	op    *state.Operation
}

func (t *task) attempt(ctx context.Context) error {
	if err := t.lock.Attempt(ctx, t.op); err != nil {
		return err
	}
	e, err := t.Connect(ctx, t.stack)
	switch {
	case err != nil && t.op.Attempts < loginAttempts:
		return err
	case err != nil:
		return t.fail(ctx, e, err)
	case t.op.Attempts > mostAttempts:
		return t.fail(ctx, e, fmt.Errorf("it was cut short %d times; see the server's log", mostAttempts))
	case t.op.Cancel == state.CancelAndKeep && !t.undoing():
		return t.fail(ctx, e, errCancelled)
	}

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go t.watch(running, stop, *t.op, t.undoing())
	err = t.run(running, e)
	if _, ran := errors.AsType[*engine.RunError](err); err == nil || ran || running.Err() != nil {
		return nil // the state says how far it came, and so what is due next
	}
	if t.undoing() {
		err = fmt.Errorf("%s; the rollback failed too: %w", t.whyUndone(), err)
	}
	return t.fail(ctx, e, err)
}

// undoing reports whether all that is left of the operation is to roll it back.
func (t *task) undoing() bool {
	return t.op.Cancel == state.CancelAndRollBack || t.op.Begun && (t.stack.Action == state.Rollback || t.stack.Outcome == state.Failed)
}

func (t *task) whyUndone() string {
	if t.op.Cancel == state.CancelAndRollBack {
		return errCancelled.Error()
	}
	return cmp.Or(t.stack.Reason, "it failed; see the events")
}

// watch stops a run when the inbox asks for that.
func (t *task) watch(ctx context.Context, stop context.CancelCauseFunc, op state.Operation, undoing bool) {
	for tick := time.Tick(inboxPoll); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		due, _ := t.Store.Operations(ctx, t.stack) // the run meets any lasting fault itself
		for _, other := range due {
			if !other.Is(&op) && other.Supersedes() {
				stop(errSuperseded)
			} else if other.Is(&op) && other.Cancel != "" && !undoing {
				stop(errCancelled)
			}
		}
	}
}

func (t *task) request() engine.Request {
	return engine.Request{
		Stack: t.stack.Name, Lock: t.lock, Operation: t.op, Timeout: cmp.Or(t.stack.Settings.Timeout, DefaultTimeout),
		Approve: approve,
		Observe: func(event state.Event) { t.Observe(t.stack, event) },
	}
}

// approve takes a request for consent, as Heat does, except to a loss that Heat would have refused.
func approve(plan *engine.Plan) error {
	for _, change := range plan.Changes {
		if change.External && change.Action == state.Replace && !change.Retained {
			return fmt.Errorf("the new external_id of %s would delete its object %s; give it the deletion policy Retain first, or use `anneal up`, which shows the plan", change.Address, change.ID)
		}
	}
	return nil
}

func (t *task) run(ctx context.Context, e *engine.Engine) error {
	request := t.request()
	switch {
	case t.undoing():
		return e.Undo(ctx, request, t.whyUndone())
	case t.op.Action == state.Delete:
		return e.Down(ctx, request)
	case t.op.Action != state.Create && t.op.Action != state.Update:
		return e.Act(ctx, request, t.op.Action)
	}
	request.Define = func(stored *template.Definition) (wanted *template.Definition, err error) {
		text, err := t.Store.DefinitionOf(ctx, t.op)
		if text == nil { // it has begun, or is a scaling
			return stored, err
		}
		err = json.Unmarshal(text, &wanted)
		return wanted, err
	}
	if t.op.Adjustment != nil {
		if err := t.confine(ctx, &request); err != nil {
			return err
		}
	}
	_, err := e.Up(ctx, request)
	return err
}

// confine makes a request the operation's scaling. Nobody sees its plan, so it may destroy no data outside the group.
func (t *task) confine(ctx context.Context, request *engine.Request) error {
	group, err := t.Store.ObjectOf(ctx, t.stack, t.op.Adjustment.Group)
	if group == nil {
		return cmp.Or(err, errors.New("the group is gone"))
	}
	if !t.op.Begun {
		request.Scale = &engine.Scaling{Group: string(group.Address), Size: &t.op.Adjustment.Size}
	}
	request.Approve = func(plan *engine.Plan) error {
		for _, change := range plan.Changes {
			if change.LosesData && !group.Address.Holds(change.Address) {
				return fmt.Errorf("it would %s %s, which is outside the group, and lose its data; use `anneal scale`, which shows the plan", change.Action, change.Address)
			}
		}
		return nil
	}
	return nil
}

// fail ends an operation that has had no outcome. A scaling that has changed nothing leaves the stack's status alone.
func (t *task) fail(ctx context.Context, e *engine.Engine, cause error) error {
	if t.op.Adjustment == nil || t.op.Begun {
		return e.Fail(ctx, t.request(), cause)
	}
	event := state.Event{Address: t.op.Adjustment.Policy, Action: state.Signal, Outcome: state.Failed, Message: "cannot scale: " + cause.Error(), Time: time.Now()}
	t.Observe(t.stack, event)
	if err := t.Store.Amend(ctx, t.stack, func(in *state.Inbox) error { return in.Note(ctx, event) }); err != nil {
		return err
	}
	return t.lock.Drop(ctx, t.op)
}
