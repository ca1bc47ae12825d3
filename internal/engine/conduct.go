package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"anneal/internal/resource"
	"anneal/internal/state"
)

// foresee lets onlookers see the resources that are yet to be made.
func (t *tree) foresee() {
	for _, n := range t.nodes {
		if n.step.action != state.Create || n.step.keep != nil || n.temporary {
			continue
		}
		needs := []resource.Address{}
		for _, other := range slices.Concat(n.after, n.implied) {
			needs = append(needs, other.address)
		}
		t.journal.Foresee(n.address, n.typeName, needs)
	}
}

// showEvery is how far onlookers may lag behind a run that is waiting, and so has nothing to commit.
const showEvery = 500 * time.Millisecond

// conduct does work between the stack's first and last writes.
func (r *run) conduct(ctx context.Context, work func() error) error {
	if err := r.begin(ctx); err != nil {
		return err
	}
	showing, stop := context.WithCancel(context.Background())
	var shown sync.WaitGroup
	shown.Go(func() {
		for sleep(showing, showEvery) == nil && r.journal.Commit(showing) == nil { //nolint:revive // the journal keeps a failure for the next to commit
		}
	})
	err := work()
	stop()
	shown.Wait()
	if err := errors.Join(err, r.end(ctx, err)); err != nil {
		return &RunError{Err: err, Interrupted: ctx.Err() != nil}
	}
	return nil
}

func (r *run) begin(ctx context.Context) (err error) {
	if r.journal, err = r.request.Lock.Begin(ctx, r.stack, r.revision, r.request.Operation); err == nil {
		r.emit(state.Event{Action: r.stack.Action, Outcome: state.InProgress, ID: r.stack.ID})
	}
	return err
}

func (r *run) end(ctx context.Context, failure error) error {
	last := state.Event{Action: r.stack.Action, ID: r.stack.ID}
	switch {
	case failure == nil && r.undoReason != "":
		r.stack.Outcome, r.stack.Reason = state.Complete, "rolled back: "+r.undoReason
	case failure == nil:
		r.stack.Outcome = state.Complete
	case ctx.Err() != nil:
		r.stack.Outcome = state.Interrupted
	default:
		r.stack.Outcome, r.stack.Reason = state.Failed, failure.Error()
		if r.request.Operation != nil { // its client follows the events, and has no other way to be told
			last.Message = r.stack.Reason
		}
	}
	r.announce(last, r.stack.Outcome)
	return r.journal.End(ctx, r.stack)
}

// apply carries a plan out. What the plan left undecided is held back, with all
// that depends on it, and is planned again once the rest is built.
func (r *run) apply(ctx context.Context, t *tree) (err error) {
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	defer func() { err = errors.Join(err, r.sweep(ctx)) }()

	if err := r.recordFindings(ctx); err != nil {
		return err
	}
	t.pledgePolicies()
	var heldBefore []resource.Address
	for {
		t.applying = true
		r.placement.count(t.wanted)
		if err := t.graph.Run(ctx); err != nil {
			return err
		}
		held := t.held()
		if len(held) == 0 {
			break
		}
		if slices.Equal(held, heldBefore) {
			return fmt.Errorf("%s: its size, type or condition depends on a value that is never known in advance", held[0])
		}
		heldBefore = held
		if t, err = r.replan(ctx); err != nil {
			return err
		}
	}
	if err := t.removeAll(ctx, r.ledger.unwanted("")); err != nil {
		return err
	}
	for _, tidy := range r.Catalog.Tidiers {
		if err := tidy(ctx, r.owner(), r.resumed); err != nil {
			return err
		}
	}
	return t.computeOutputs(ctx)
}
