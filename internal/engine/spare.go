package engine

import (
	"context"
	"fmt"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
)

// Two things come before a delete, to spare data: a snapshot if the policy asks
// for one, and the hand-over of whatever another object is to have.

// snapshot copies an object's data. The copy's marker is stored first, so that a
// run that is killed leaves one copy. It is dropped if the object stays after
// all, since the copy would then grow stale.
func (r *run) snapshot(ctx context.Context, rec *record) error {
	snapshotter, can := rec.typ.(resource.Snapshotter)
	if !can || !rec.copied || rec.Phase != state.Ready {
		return nil
	}
	if rec.CopyMarker == "" {
		rec.CopyMarker = resource.NewMarker(r.stack.Name)
	}
	r.journal.SaveProgress(&rec.Object)
	if err := r.journal.Commit(ctx); err != nil {
		return err
	}
	object := rec.Object.Object
	object.Marker = rec.CopyMarker
	if err := snapshotter.Snapshot(ctx, object); err != nil {
		return fmt.Errorf("it was not deleted, as its snapshot failed: %w", err)
	}
	return nil
}

// noteClaims records that the node's object needs what it claims.
func (r *run) noteClaims(n *node) {
	for key := range claims(n.typ.Schema(), n.step.inputs) {
		r.claimed.Store(key, true)
	}
}

// eachBequest calls f for each of a record's claims that some node needs.
func (r *run) eachBequest(rec *record, f func(resource.Bequeather, resource.Claim) error) error {
	bequeather, can := rec.typ.(resource.Bequeather)
	if !can || rec.gone || rec.retained || rec.ID == "" {
		return nil
	}
	for key, claim := range claims(rec.typ.Schema(), rec.Inputs) {
		if _, needed := r.claimed.Load(key); needed {
			if err := f(bequeather, claim); err != nil {
				return redact(err, rec.Inputs, rec.Private)
			}
		}
	}
	return nil
}

func (r *run) bequeath(ctx context.Context, rec *record) error {
	return r.eachBequest(rec, func(b resource.Bequeather, claim resource.Claim) error {
		return b.Bequeath(ctx, rec.Object.Object, claim)
	})
}

// vetBequests refuses a plan in which deleting the record would destroy what another needs.
func (t *tree) vetBequests(ctx context.Context, rec *record, found *findings) {
	err := t.eachBequest(rec, func(b resource.Bequeather, claim resource.Claim) error {
		return b.CanBequeath(ctx, rec.Object.Object, claim)
	})
	if err == nil {
		return
	}
	var pos source.Pos
	for _, n := range t.nodes {
		if n.address == rec.Address {
			pos = n.decl.Pos
		}
	}
	found.add(source.Errorf(pos, "the old %s cannot go: %v", rec.Address, err))
}
