package engine

import (
	"context"
	"fmt"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

// A repair is an ordinary run whose steps start from what the cloud holds, in place
// of the stored inputs. Plan, approval and journal treat it like any other change.

// audit notes how the objects, which have been observed, depart from their inputs.
func (r *run) audit(ctx context.Context) error {
	stack := objectsOf(r.ledger.collect("", func(rec *record) bool { return rec.Form == state.Plain && rec.ID != "" }))
	return forEachType(ctx, r.ledger.collect("", (*record).isWhole), func(ctx context.Context, driver resource.Driver, records []*record) error {
		auditor, ok := driver.(resource.Auditor)
		if !ok {
			return nil
		}
		found, err := auditor.Audit(ctx, objectsOf(records), stack)
		if err != nil {
			for _, rec := range records {
				err = redact(err, rec.Inputs, rec.Private)
			}
			return fmt.Errorf("compare the stack's %s objects with the cloud: %w", driver.Schema().Name, err)
		}
		for _, rec := range records {
			for _, drift := range found[rec.ID] {
				rec.noteDrift(drift)
			}
		}
		return nil
	})
}

func (rec *record) noteDrift(drift resource.Drift) {
	given := rec.Inputs.Get(drift.Property)
	if rec.typ.Schema().EffectOf(drift.Property, rec.Inputs.With(drift.Property, drift.Found), rec.Inputs) == resource.Ignore {
		return
	}
	if drift.Wanted.IsNull() {
		drift.Wanted = given
	}
	drift.Wanted = value.Taint(hiddenLike(drift.Wanted, given), rec.Inputs, rec.Private)
	drift.Found = value.Taint(hiddenLike(drift.Found, drift.Wanted), rec.Inputs, rec.Private)
	rec.drifts = append(rec.drifts, drift)
}

// hiddenLike makes v secret wherever the model is: what took a password's place is likely another.
func hiddenLike(v, model value.Value) value.Value {
	switch {
	case v.IsNull() || !model.HasSecret():
		return v
	case model.IsSecret() || v.Kind() != model.Kind():
		return v.AsSecret()
	case v.Kind() == value.KindMap:
		for key, item := range v.All() {
			v = v.With(key, hiddenLike(item, model.Get(key)))
		}
		return v
	}
	return v.Transform(func(item value.Value) value.Value {
		if i := slices.IndexFunc(model.Items(), equalTo(item)); i >= 0 {
			return model.Index(i)
		}
		return item.AsSecret() // there is no telling which item it stands for
	})
}

func equalTo(v value.Value) func(value.Value) bool {
	return func(other value.Value) bool { return value.Equal(v, other) }
}

// repair is the putting back of one property.
type repair struct {
	found, wanted value.Value // as the plan shows them
	rewritten     bool        // the template, or a run that stopped, has changed it too
	inPlace       bool
}

// startFrom puts what was found in the place of the kept object's inputs.
func (st *step) startFrom(drifts []resource.Drift) {
	st.repairs = map[string]repair{}
	for _, drift := range drifts {
		if drift.Irreparable != "" {
			continue
		}
		name, wanted := drift.Property, st.inputs.Get(drift.Property)
		rewritten := !value.Equal(wanted, st.before.Get(name)) || slices.Contains(st.object.Unsettled, name)
		if st.before = st.before.Without(name); !drift.Found.IsNull() {
			st.before = st.before.With(name, drift.Found)
		}
		switch {
		case !rewritten:
			wanted = drift.Wanted
		case value.Equal(wanted, drift.Found) && !wanted.IsZero():
			continue // the template has come round to it
		}
		st.repairs[name] = repair{hiddenLike(drift.Found, wanted), wanted, rewritten, drift.InPlace && !rewritten}
		st.reason = "it was changed outside anneal"
	}
}

// restored returns the changed properties that only drift has changed.
func (st *step) restored() []string {
	return slices.DeleteFunc(slices.Clone(st.changed), func(name string) bool {
		mend, drifted := st.repairs[name]
		return !drifted || mend.rewritten
	})
}

// journaled returns the changed properties that the next run must take up if this one stops.
func (st *step) journaled() []string {
	return slices.DeleteFunc(slices.Clone(st.changed), func(name string) bool { return st.repairs[name].inPlace })
}

// warnOfIrreparable names the drift that the node's step leaves as it is.
func (s *scope) warnOfIrreparable() {
	n := s.node
	if n.step.keep == nil {
		return
	}
	for _, drift := range n.step.keep.drifts {
		if drift.Irreparable != "" && !slices.Contains(n.step.changed, drift.Property) {
			s.Report(source.Warnf(n.decl.Pos, "%s: %s was changed outside anneal, and is not put back", n.address, drift.Property).
				WithHint(drift.Irreparable))
		}
	}
}
