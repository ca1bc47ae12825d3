package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// emit sends an event to the observer and the history.
func (r *run) emit(event state.Event) {
	r.observing.Lock()
	defer r.observing.Unlock()
	event.Time = time.Now()
	r.journal.Log(event)
	r.request.Observe(event)
}

// announce emits how far an action has come, if there is an action.
func (r *run) announce(event state.Event, outcome state.Outcome) {
	if event.Action != "" {
		event.Outcome = outcome
		r.emit(event)
	}
}

func (n *node) event() state.Event {
	event := state.Event{Address: n.address, Type: n.typeName, Action: n.step.action}
	if n.record != nil {
		event.ID = n.record.ID
	}
	return event
}

// fail emits a step's failure, and returns it with the step's address.
func (r *run) fail(event state.Event, err error) error {
	if event.Action == "" {
		event.Action = state.Update
	}
	event.Message = err.Error()
	r.announce(event, state.Failed)
	return fmt.Errorf("%s %s: %w", event.Action, event.Address, err)
}

// perform does one step's work between its events, and keeps the secrets out of them.
func (r *run) perform(ctx context.Context, event state.Event, secrets []value.Value, work func(context.Context) (id string, err error)) error {
	if _, inCloud := r.Catalog.Type(event.Type).(resource.Driver); inCloud {
		r.touchedCloud.Store(true)
		defer r.journal.Commit(ctx) //nolint:errcheck // the journal keeps a failure for the next to commit
	}
	r.announce(event, state.InProgress)

	var awaited atomic.Value
	progress := event
	remarking := resource.WithRemarks(ctx, func(text string) { event.Message = value.Redact(text, secrets...) })
	id, err := work(resource.WithProgress(remarking, func(what string) {
		if what = value.Redact(what, secrets...); awaited.Swap(what) != what {
			waiting := progress
			waiting.Message = what
			r.announce(waiting, state.Waiting)
		}
	}))
	switch event.ID = id; {
	case err == nil:
		r.announce(event, state.Complete)
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		r.announce(event, state.Interrupted)
		return err
	case ctx.Err() != nil && awaited.Load() != nil:
		err = fmt.Errorf("%w, waiting for %s", context.Cause(ctx), awaited.Load())
	}
	return r.fail(event, redact(err, secrets...))
}
