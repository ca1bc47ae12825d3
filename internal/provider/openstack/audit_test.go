package openstack

import (
	"slices"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

func TestEveryTypeIsAudited(t *testing.T) {
	catalog := offlineCatalog()
	for _, name := range catalog.Names() {
		_, inCloud := catalog.Type(name).(resource.Driver)
		if _, audited := catalog.Type(name).(resource.Auditor); audited != inCloud {
			t.Errorf("%s is audited: %v", name, audited)
		}
	}
}

// audit returns an object's drift, in a stack with the others.
func (w *world) audit(th *thing, others ...*thing) []resource.Drift {
	w.Helper()
	drifts, err := w.tryAudit(th, others...)
	w.must(err)
	return drifts
}

func (w *world) tryAudit(th *thing, others ...*thing) ([]resource.Drift, error) {
	w.Helper()
	stack := []resource.Object{th.obj}
	for _, other := range others {
		stack = append(stack, other.obj)
	}
	var found map[string][]resource.Drift
	var err error
	writes := w.writesDuring(func() { found, err = th.Driver.(resource.Auditor).Audit(w.ctx, stack[:1], stack) })
	if len(writes) > 0 {
		w.Errorf("an audit wrote: %v", writes)
	}
	return found[th.obj.ID], err
}

func drifted(drifts []resource.Drift) (properties []string) {
	for _, drift := range drifts {
		properties = append(properties, drift.Property)
	}
	return slices.Sorted(slices.Values(properties))
}

func (w *world) expectDrift(th *thing, properties ...string) {
	w.Helper()
	if drifts := w.audit(th); !slices.Equal(drifted(drifts), properties) {
		w.Errorf("with %s the drift is %v, want it in %v", th.obj.Inputs, drifts, properties)
	}
}

// asImported has the properties compared that only a new object could change, so a false drift would replace it.
func asImported(th *thing) *thing {
	imported := *th
	imported.obj.Adopted, imported.obj.Importing = true, true
	return &imported
}

// passesFor reports whether an import under other properties would take the object, and find nothing to change.
func (w *world) passesFor(th *thing, properties string) bool {
	w.Helper()
	imported := asImported(th)
	imported.obj.Inputs, imported.obj.Marker, imported.obj.Private = w.inputs(th, properties), resource.NewMarker(w.stack), value.Null
	if adopter, ok := th.Driver.(resource.Adopter); ok {
		var err error
		if imported.obj, err = adopter.Adopt(w.ctx, imported.obj, resource.Legacy{}); err != nil {
			return false
		}
	}
	if _, found := w.read(imported); !found {
		return false
	}
	drifts, err := w.tryAudit(imported)
	if err != nil {
		w.wantError(err, imported.obj.ID+" is not in ") // its parent is another
	}
	return err == nil && len(drifts) == 0
}

// repair puts back all that can be, as the engine would, and expects no more drift.
func (w *world) repair(th *thing, others ...*thing) (properties []string) {
	w.Helper()
	change := resource.Change{Before: th.obj.Inputs}
	for _, drift := range w.audit(th, others...) {
		if drift.Irreparable == "" {
			change.Properties, change.Before = append(change.Properties, drift.Property), change.Before.With(drift.Property, drift.Found)
		}
	}
	change.Repairs = change.Properties
	w.update(th, change)
	for _, drift := range w.audit(th, others...) {
		if drift.Irreparable == "" {
			w.Errorf("after a repair of %v, %s is %s and should be %s", change.Properties, drift.Property, drift.Found, drift.Wanted)
		}
	}
	return change.Properties
}

// expectToShowAsDrift takes an update for another's doing: held against the old inputs,
// each property that went from one value to another must show.
func (w *world) expectToShowAsDrift(th *thing, change resource.Change) {
	w.Helper()
	old := *th
	old.obj.Inputs = change.Before
	found := drifted(w.audit(&old))
	if partial, ok := th.Driver.(resource.PartialAuditor); ok {
		found = append(found, partial.Unaudited()...)
	}
	for _, name := range change.Properties {
		before, after := change.Before.Get(name), th.obj.Inputs.Get(name)
		if mustShow(name, before, after) && !slices.Contains(found, name) {
			w.Errorf("%s going from %s to %s does not show as drift", name, before, after)
		}
	}
}

func mustShow(name string, before, after value.Value) bool {
	dropped := func(item value.Value) bool {
		return !slices.ContainsFunc(after.Items(), func(other value.Value) bool { return value.Equal(item, other) })
	}
	switch {
	case strings.HasSuffix(name, "_update_policy"), name == "software_config_transport", name == "PurgeOnDelete":
		return false // the cloud knows nothing of these
	case after.IsNull(), before.IsZero() && before.Kind() != value.KindBool, name == "no_fixed_ips", before.Index(0).Has("allocate_network"):
		return false // one side leaves the choice to others
	case name == "prefixes":
		return after.Len() >= before.Len() // else two ranges were written as one
	default:
		return before.Kind() != value.KindList || slices.ContainsFunc(before.Items(), dropped)
	}
}
