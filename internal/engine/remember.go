package engine

import (
	"fmt"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// remember keeps attributes that the cloud will not give again. If they show that an
// update has made a new object, the old one gets a row of its own, for the clean-up.
func (t *tree) remember(n *node, updated *state.Object) {
	old := n.record.Object
	updated.Private = updated.Private.With(resource.Remembered, n.attributes)
	if old.Phase != state.Ready || value.Equal(old.Reference, n.reference) {
		return
	}
	old.Key, old.Unsettled, old.Fault = t.journal.NewKey(), nil, ""
	old.ID = fmt.Sprintf("%s-%d", old.ID, old.Key)
	rec := &record{Object: old, typ: n.typ, seen: resource.Observation{Attributes: old.Private.Get(resource.Remembered)}, ours: true, succeeded: true}
	rec.retained = n.onReplace == template.Retain || len(t.protectionsOf(rec)) > 0 // no plan could foresee this
	t.ledger.add(rec)
	t.journal.Save(&rec.Object)
}

// lasting returns the part of a Reserver's Private that outlives an update.
func lasting(private value.Value) value.Value {
	if !private.Has(resource.Remembered) {
		return value.Null
	}
	return value.Null.With(resource.Remembered, private.Get(resource.Remembered))
}

// leftBehindBy returns the rows that remember has split off from a record. What depended on it may have used any.
func (t *tree) leftBehindBy(rec *record) []*record {
	if rec == nil || !rec.remembers() {
		return nil
	}
	return t.ledger.collect(rec.Address, func(other *record) bool { return other != rec && other.Marker == rec.Marker })
}

func (rec *record) remembers() bool { return rec.Form == state.Plain && rec.typ.Schema().Remembers }

// livesOn reports whether the object that stays at a record's address has turned out to be the same one.
func (r *run) livesOn(rec *record) bool {
	if !rec.remembers() || rec.Phase != state.Ready {
		return false
	}
	return len(r.ledger.collect(rec.Address, func(other *record) bool { return other.fate == kept && value.Equal(other.Reference, rec.Reference) })) > 0
}
