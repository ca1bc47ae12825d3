package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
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
		return fmt.Errorf("it was not deleted, as its snapshot failed (to do without one, run up with another deletion policy): %w", err)
	}
	return nil
}

// pledgePolicies stores at once each policy that newly spares an object. The run may
// fail before that object's turn, and a down after that has only the rows to go by.
func (t *tree) pledgePolicies() {
	for _, n := range t.nodes {
		if rec := cmp.Or(n.step.keep, n.step.old); rec != nil && !n.conditional() {
			pledged := rec.Object
			if pledged.OnDelete = n.sparing(rec.OnDelete); pledged.OnDelete != rec.OnDelete {
				t.journal.Save(&pledged)
			}
		}
	}
}

// sparing returns the policy to store until the node's step is done: its own, unless that would spare less.
func (n *node) sparing(stored template.Policy) template.Policy {
	if stored == template.Delete && !n.isExternal() {
		return n.facade.OnDelete
	}
	return stored
}

// noteClaims records that the node's object needs what it claims.
func (r *run) noteClaims(n *node) {
	for key := range claims(n.typ.Schema(), n.step.inputs) {
		r.claimed.Store(key, true)
	}
}

// noteSurvivors adds to the claims that are needed the data that has to outlive a
// doomed holder: an object of the stack that stays, is retained or is copied first,
// and in a rollback anything from outside the stack.
func (t *tree) noteSurvivors(doomed []*record) {
	for _, holder := range doomed {
		if holder.Form != state.Plain {
			continue
		}
		for key, claim := range claims(holder.typ.Schema(), holder.Inputs) {
			data := t.ledger.withID(claim.Perishes)
			if data == nil && t.undoing && claim.Perishes != "" || data != nil && (t.wanted[data] || data.retained || data.copied) {
				t.claimed.Store(key, true)
			}
		}
	}
}

// eachBequest calls f for each of a record's claims that is needed.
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

// vetRivals refuses a step that needs what an old object will never give up.
func (t *tree) vetRivals(n *node, found *findings) {
	for _, rival := range t.index.rivals(n) {
		if rival.releasable || !t.dooms(rival.record) {
			continue
		}
		why, hint := "is retained", "run up with the policy Delete for it first, or give the new one another "+rival.claim.Property
		if n.onReplace != "" && rival.Address == n.address {
			hint = "have it deleted when it is replaced, or give the new one another " + rival.claim.Property
		}
		if !rival.retained {
			user := t.lastingUser(rival.record)
			if user == nil {
				continue
			}
			why, hint = "cannot go while "+string(user.Address)+" uses it", "give the new one another "+rival.claim.Property+", or none"
		}
		mistake := source.Errorf(n.decl.Pos, "%s needs what the old %s holds by its %s, but that one %s", n.address, rival.Address, rival.claim.Property, why).WithHint(hint)
		if n.step.inputs.HasUnknown() && rival.record == n.step.old { // it may not be replaced after all
			mistake.Severity = source.Warning
		}
		found.add(mistake)
	}
}

// lastingUser returns an object that stays and keeps the record's from being deleted, or nil.
func (t *tree) lastingUser(rec *record) *record {
	users := t.index.users[rec]
	if i := slices.IndexFunc(users, func(user *record) bool { return t.wanted[user] }); i >= 0 && !rec.gone && rec.typ.Schema().HeldByUsers {
		return users[i]
	}
	return nil
}
