package engine

import (
	"context"
	"errors"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// removeAll takes records out of the stack, each after those that depended on it.
func (t *tree) removeAll(ctx context.Context, records []*record) error {
	if err := t.approval.checkRemovals(records); err != nil {
		return err
	}
	return t.inStoredOrder(ctx, records, true, t.remove)
}

// remove takes one record out of the stack, and its object out of the cloud
// unless that is retained. Several may ask for it at once.
func (r *run) remove(ctx context.Context, rec *record) error {
	if !r.ledger.decide(rec, leaving) {
		return nil
	}
	if err := rec.busy.Acquire(ctx, 1); err != nil {
		return err
	}
	defer rec.busy.Release(1)
	if r.ledger.withKey(rec.Key) == nil {
		return nil
	}

	event := rec.event(state.Delete)
	event.Bygone = rec.succeeded || r.ledger.shares(rec)
	if err := r.pause(ctx, event, rec.Hooks, "pre-delete"); err != nil {
		return err
	}
	switch {
	case rec.retained:
		event.Message = "retained: it stays in the cloud"
	case rec.succeeded:
		event.Message = ReplacedObject
	}
	return r.perform(ctx, event, []value.Value{rec.Inputs, rec.Private}, func(ctx context.Context) (string, error) {
		if driver, inCloud := rec.typ.(resource.Driver); inCloud && !rec.retained && rec.OnDelete != template.External && !r.livesOn(rec) {
			if err := r.delete(ctx, rec, driver); err != nil {
				return rec.ID, r.noteFault(ctx, rec, err)
			}
		}
		if err := r.pause(ctx, event, rec.Hooks, "post-delete"); err != nil {
			return rec.ID, err
		}
		r.forget(rec)
		return rec.ID, nil
	})
}

// ReplacedObject is the message of events about an object that a new one stands in for.
const ReplacedObject = "the old object"

func (r *run) delete(ctx context.Context, rec *record, driver resource.Driver) (err error) {
	before := rec.Phase
	defer func() {
		if err != nil && ctx.Err() == nil {
			rec.Phase, rec.CopyMarker = before, "" // the cloud would not, so a template may still have it back
		}
	}()
	if err := r.snapshot(ctx, rec); err != nil {
		return err
	}
	if err := r.bequeath(ctx, rec); err != nil {
		return err
	}
	if before == state.Ready {
		rec.Phase, rec.Fault = state.Deleting, ""
	}
	r.journal.SaveProgress(&rec.Object)
	if err := r.journal.Commit(ctx); err != nil {
		return err
	}
	return driver.Delete(ctx, rec.Object.Object)
}

func (r *run) forget(rec *record) {
	r.ledger.remove(rec)
	r.journal.Remove(&rec.Object)
}

// inTheWay is what must give way before a step can be taken.
type inTheWay struct {
	evicted  []*record
	released []holder
}

// obstacles finds what stands in the way of a node's step, among the objects that may go.
func (t *tree) obstacles(n *node, mayGo func(*record) bool) inTheWay {
	var found inTheWay
	evictable := func(rec *record) bool { return !rec.retained && mayGo(rec) }
	// An object that never worked goes first too, or each failed run would leave one more.
	// So does one whose delete has begun, if the new one may turn out to be the same thing.
	phase := n.step.object.Phase
	if old := n.step.old; old != nil && (old.gone || phase == state.Creating || phase == state.Deleting && old.remembers()) && evictable(old) {
		found.evicted = append(found.evicted, old)
	}
	for _, rival := range t.index.rivals(n) {
		switch {
		case rival.releasable && mayGo(rival.record):
			found.released = append(found.released, rival)
		case evictable(rival.record):
			found.evicted = append(found.evicted, t.index.withUsers(rival.record, evictable)...)
		}
	}
	return found
}

// makeRoom frees what the node's step needs and cannot exist twice. It touches
// only what the plan has doomed; if another holds it, the cloud will say so.
func (t *tree) makeRoom(ctx context.Context, n *node) error {
	found := t.obstacles(n, func(rec *record) bool { return t.approval.removals[rec] && t.ledger.decide(rec, leaving) })
	if len(found.evicted) > 0 {
		if err := t.removeAll(ctx, found.evicted); err != nil {
			return errors.Join(errors.New("it cannot be made while an old object is in its way"), err)
		}
	}
	for _, rival := range found.released {
		if err := t.release(ctx, rival); err != nil {
			return redact(err, rival.Inputs, rival.Private)
		}
	}
	return nil
}

func (t *tree) release(ctx context.Context, rival holder) error {
	if err := rival.busy.Acquire(ctx, 1); err != nil {
		return err
	}
	defer rival.busy.Release(1)
	if t.ledger.withKey(rival.Key) == nil {
		return nil
	}
	resource.Waiting(ctx, "the old "+string(rival.Address)+" to give up its "+rival.claim.Property)
	rival.Unsettled = union(rival.Unsettled, []string{rival.claim.Property})
	t.journal.SaveProgress(&rival.Object)
	if err := t.journal.Commit(ctx); err != nil {
		return err
	}
	return rival.typ.(resource.Releaser).Release(ctx, rival.Object.Object, rival.claim)
}
