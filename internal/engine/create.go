package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

const (
	createAttempts = 8
	firstPause     = 200 * time.Millisecond
	longestPause   = 5 * time.Second
)

// build makes the node's object, unless an earlier run has, and waits until it is ready.
func (t *tree) build(ctx context.Context, n *node, zone string) (attributes value.Value, err error) {
	if n.record == nil {
		n.record, err = t.create(ctx, n, zone)
	}
	if driver, inCloud := n.typ.(resource.Driver); inCloud && err == nil {
		return driver.Finish(ctx, n.record.Object.Object)
	}
	return value.Null, err
}

// create makes the node's object, and returns its record once the id is on disk.
//
// When a reply is lost, the marker tells whether the request was carried out. If
// it was not, it still may be, so that marker is kept as a phantom and the next
// attempt gets a new one. Should the next attempt be refused, a phantom that has
// landed in the meantime may be the cause.
func (t *tree) create(ctx context.Context, n *node, zone string) (*record, error) {
	var phantoms []*record
	for attempt := 1; ; attempt++ {
		rec, err := t.attempt(ctx, n, zone)
		if err == nil || ctx.Err() != nil || rec != nil && rec.ID != "" {
			return rec, err // if stopped, the next run looks for the marker
		}

		again := errors.Is(err, resource.ErrOutcomeUnknown)
		var failure error
		if again {
			if failure = t.seek(ctx, rec, attempt); failure != nil || rec.ID != "" {
				return rec, failure
			}
			phantoms, failure = append(phantoms, rec), t.abandon(ctx, rec)
		} else if failure = t.withdraw(ctx, rec); failure == nil {
			again, failure = t.deleteLatecomers(ctx, phantoms, nil)
			phantoms = slices.DeleteFunc(phantoms, func(rec *record) bool { return !rec.phantom() })
		}
		if failure != nil || !again || attempt == createAttempts {
			return nil, errors.Join(err, failure)
		}
	}
}

// attempt stores an intent and sends its request. The record is nil if it got no further than preparing.
func (t *tree) attempt(ctx context.Context, n *node, zone string) (*record, error) {
	marker := resource.NewMarker(t.stack.Name)
	rec := &record{typ: n.typ, ours: true, fate: kept, Object: state.Object{
		Object: resource.Object{
			Name: n.generatedName(marker), Label: n.address.Name(), Type: n.typeName, Marker: marker, Zone: zone, Stack: t.owner(),
			CreatedAt: time.Now(), Inputs: n.inputsIn(zone), Metadata: n.metadata(),
		},
		Key: t.journal.NewKey(), Address: n.address, Form: state.Plain, Phase: state.Creating,
		Properties: n.step.properties, OnDelete: n.facade.OnDelete, DependsOn: n.dependencies(),
	}}
	if preparer, ok := n.typ.(resource.Preparer); ok {
		var err error
		if rec.Private, err = preparer.Prepare(ctx, rec.Object.Object); err != nil {
			return nil, err
		}
	}
	driver, inCloud := n.typ.(resource.Driver)
	if !inCloud {
		rec.ID = uuid.NewString()
		t.ledger.add(rec)
		return rec, nil // it is stored when it settles
	}

	t.ledger.add(rec)
	t.journal.Save(&rec.Object)
	if err := t.journal.Commit(ctx); err != nil {
		return rec, err
	}
	id, err := driver.Create(ctx, rec.Object.Object)
	if err != nil {
		return rec, err
	}
	t.ledger.identify(rec, id)
	t.journal.SaveProgress(&rec.Object)
	return rec, t.journal.Commit(ctx)
}

// seek gives a request a moment to land, and then looks for its object.
func (t *tree) seek(ctx context.Context, rec *record, attempt int) error {
	resource.Waiting(ctx, "word of a request whose reply was lost")
	pause := min(firstPause<<(attempt-1), longestPause)
	if err := sleep(ctx, pause/2+rand.N(pause/2)); err != nil {
		return err
	}
	id, err := rec.typ.(resource.Driver).Find(ctx, rec.Object.Object)
	if err != nil || id == "" || t.ledger.holds(rec.typ, id) {
		return err
	}
	t.ledger.identify(rec, id)
	t.journal.SaveProgress(&rec.Object)
	return t.journal.Commit(ctx)
}

// withdraw forgets an intent that the cloud refused, with whatever was prepared for it.
func (t *tree) withdraw(ctx context.Context, rec *record) error {
	if rec == nil {
		return nil
	}
	if err := rec.typ.(resource.Driver).Delete(ctx, rec.Object.Object); err != nil {
		return err
	}
	t.forget(rec)
	return nil
}
