package engine

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Plan is what a run would do. It is plain data, and marshals with secrets masked.
type Plan struct {
	Stack   string       `json:"stack"`
	Action  state.Action `json:"action"`
	Changes []Change     `json:"changes"` // in the order of their addresses

	// Redefined is set if the definition differs from the stored one.
	Redefined bool `json:"-"`

	// Resets are stored parameters that would return to their defaults.
	Resets []Diff `json:"reset_parameters,omitempty"`

	// Undecided are the resources whose condition, and the groups whose members,
	// are known only during apply. Apply stops before deleting anything of theirs.
	Undecided []resource.Address `json:"undecided,omitempty"`

	// Twins are deletes and creates that look like a change of address.
	Twins []Twin `json:"suggested_moves,omitempty"`

	Warnings source.Diagnostics `json:"warnings,omitempty"`

	// Containers describes the nested stacks and groups that changes lie in.
	Containers map[resource.Address]Container `json:"-"`

	// Resources are all that the stack will have, changed or not, less its containers.
	Resources []Planned `json:"-"`

	// Only Engine.Plan sets these. Refusals are why Up would not carry the plan out.
	Outline  *Outline           `json:"-"`
	Refusals source.Diagnostics `json:"-"`
}

// Planned is a resource as it will be, as far as that is known.
type Planned struct {
	Address resource.Address
	Type    string // the schema's own name
	Pos     source.Pos
	Action  state.Action // "" if it stays as it is

	// Reference is what other resources' inputs hold for it: usually its id, or for a
	// new object a value.UnknownID. See value.Identity.
	Reference value.Value
	Inputs    value.Value
	Before    value.Value // the inputs of an object that stays
}

// Container is a nested stack or a group.
type Container struct {
	Type    string
	Group   bool
	Rolling resource.Batching // if members that exist will change in batches
}

// Change is one thing done to one resource.
type Change struct {
	Address resource.Address `json:"address"`
	Type    string           `json:"type"`
	Action  state.Action     `json:"action"`
	ID      string           `json:"id,omitempty"` // of the object that exists
	Reason  string           `json:"reason,omitempty"`

	Properties []Diff `json:"properties,omitempty"`

	LosesData   bool `json:"loses_data,omitempty"`
	Retained    bool `json:"retained,omitempty"`     // the old object stays in the cloud
	Snapshot    bool `json:"snapshot,omitempty"`     // its data is copied before it goes
	DeleteFirst bool `json:"delete_first,omitempty"` // the old object goes before the new one comes
	Temporary   bool `json:"temporary,omitempty"`    // part of a member that serves during a rolling update
	Protected   bool `json:"protected,omitempty"`    // so up refuses the plan

	External bool `json:"-"` // the object that it will be is another's
}

// Diff is one property's old and new value.
type Diff struct {
	Name      string      `json:"name"`
	Before    value.Value `json:"before"`
	After     value.Value `json:"after"`
	Replaces  bool        `json:"replaces,omitempty"`
	LosesData bool        `json:"loses_data,omitempty"`
	Drifted   bool        `json:"drifted,omitempty"` // Before is what a repair found in the cloud
}

// newDiff hides on each side what repeats a secret of the other, since a
// parameter may have been hidden, or unhidden, in between.
func newDiff(name string, before, after value.Value) Diff {
	return Diff{Name: name, Before: value.Taint(before, after).SecretIf(after.IsSecret() && !before.IsNull()), After: value.Taint(after, before)}
}

// describe writes the tree's plan.
func (t *tree) describe() {
	t.plan = &Plan{
		Stack: t.stack.Name, Action: t.stack.Action, Changes: []Change{},
		Resets: t.resets(), Warnings: t.diagnostics.Sorted(), Containers: map[resource.Address]Container{},
	}
	doomed := t.doomed()
	t.noteSurvivors(doomed)
	t.early = t.goingFirst()
	for _, n := range t.nodes {
		if n.step.old != nil {
			n.step.old.succeeded = true
		}
		t.describeNode(n)
	}
	for _, rec := range doomed {
		if _, known := t.plan.Containers[rec.Address]; !known && rec.Form != state.Plain {
			t.plan.Containers[rec.Address] = Container{Type: rec.Type, Group: rec.Form == state.Group}
		}
		if !rec.succeeded {
			t.plan.Changes = append(t.plan.Changes, Change{
				Address: rec.Address, Type: rec.Type, Action: state.Delete, ID: rec.ID, Reason: t.whyDeleted(rec),
				LosesData: t.losesData(rec), Retained: rec.retained, Snapshot: rec.copied, DeleteFirst: t.early[rec], Protected: t.forbids(rec),
			})
		}
	}
	slices.SortStableFunc(t.plan.Changes, func(a, b Change) int { return a.Address.Compare(b.Address) })
}

func (t *tree) describeNode(n *node) {
	st := &n.step
	if n.undecided || n.group != nil && n.group.layout.Undecided {
		t.plan.Undecided = append(t.plan.Undecided, n.address)
	}
	if n.inner != nil {
		container := Container{Type: n.typeName, Group: n.group != nil}
		if n.group != nil && len(n.group.changed) > 0 {
			container.Rolling = n.group.layout.Update
		}
		t.plan.Containers[n.address] = container
	}
	if n.form == state.Plain && !n.conditional() {
		t.plan.Resources = append(t.plan.Resources, Planned{
			Address: n.address, Type: n.typ.Schema().Name, Pos: n.decl.Pos, Action: st.action,
			Reference: n.reference, Inputs: st.inputs, Before: st.before,
		})
	}
	if st.action == "" {
		return
	}

	change := Change{
		Address: n.address, Type: n.typeName, Action: st.action, Reason: st.reason,
		Properties: st.diffs, LosesData: st.wipes() && st.keep != nil, Temporary: n.temporary, External: n.isExternal(),
	}
	switch {
	case st.action == state.Create && n.form != state.Nested:
		change.Properties = nil
		for key, v := range st.properties.All() {
			change.Properties = append(change.Properties, Diff{Name: key, After: v})
		}
	case st.action == state.Replace:
		change.LosesData, change.Retained, change.DeleteFirst = t.losesData(st.old), st.old.retained, t.early[st.old]
		change.Snapshot = st.old.copied
	}
	if setter := n.zoneSetter(); setter != nil && st.keep == nil {
		change.Reason = strings.TrimPrefix(change.Reason+"; its zone is chosen from "+setter.ownZones().String(), "; ")
	}
	if st.action != state.Create {
		change.ID, change.Protected = st.object.ID, t.forbids(cmp.Or(st.keep, st.old))
	}
	t.plan.Changes = append(t.plan.Changes, change)
	if n.temporary {
		t.plan.Changes = append(t.plan.Changes, Change{Address: n.address, Type: n.typeName, Action: state.Delete, Temporary: true})
	}
}

// doomed returns the stored objects that the tree has no use for, and notes
// which of them are to stay in the cloud.
func (t *tree) doomed() []*record {
	doomed := t.doomedWithin("")
	retaining := map[resource.Address]bool{} // containers that leave, and take their contents along
	for _, rec := range doomed {
		retaining[rec.Address] = retaining[rec.Address] || t.retains(rec.OnDelete) && rec.Form != state.Plain
	}
	newPolicy := map[*record]template.Policy{}          // it holds for the object being replaced, too
	onReplace := map[resource.Address]template.Policy{} // where there is one, it alone holds
	for _, n := range t.nodes {
		newPolicy[n.step.old] = n.facade.OnDelete
		if n.form == state.Plain {
			onReplace[n.address] = n.onReplace
		}
	}
	for _, rec := range doomed {
		policies := []template.Policy{rec.OnDelete, newPolicy[rec]}
		if policy := onReplace[rec.Address]; policy != "" {
			policies = []template.Policy{policy}
		}
		retain := rec.retained || t.retains(policies...) || rec.OnDelete == template.External
		if _, declared := onReplace[rec.Address]; t.undoing && rec.Adopted && !declared {
			retain = true // the definition from before an import lacks it, but no run made it
		}
		for ancestor := range rec.Address.Ancestors() {
			retain = retain || retaining[ancestor]
		}
		whole := !rec.gone && (rec.Phase == state.Ready || rec.Form != state.Plain)
		_, copies := rec.typ.(resource.Snapshotter)
		rec.retained = retain && whole
		rec.copied = !retain && whole && copies && slices.Contains(policies, template.Snapshot)
	}
	return doomed
}

func (r *run) retains(policies ...template.Policy) bool {
	return slices.Contains(policies, template.Retain) || slices.Contains(policies, template.RetainUnlessUndone) && !r.undoing
}

func (t *tree) dooms(rec *record) bool { return !t.wanted[rec] }

func (t *tree) doomedWithin(address resource.Address) []*record {
	return slices.DeleteFunc(t.ledger.unwanted(address), func(rec *record) bool { return t.wanted[rec] })
}

// goingFirst returns the doomed objects that are known to stand in a new one's way.
func (t *tree) goingFirst() map[*record]bool {
	early := map[*record]bool{}
	for _, n := range t.nodes {
		for _, rec := range t.obstacles(n, t.dooms).evicted {
			early[rec] = true
		}
	}
	return early
}

func (t *tree) whyDeleted(rec *record) string {
	switch {
	case rec.gone:
		return "it is gone from the cloud already"
	case rec.Phase == state.Lost:
		return "a request that an earlier run gave up on has made it after all"
	case len(t.ledger.candidates(rec.Address)) > 1:
		return "an earlier run left it beside another"
	default:
		return ""
	}
}

// losesData reports whether taking the object out of the stack destroys
// something that its template cannot make again.
func (t *tree) losesData(rec *record) bool {
	neverWorked := rec.Phase == state.Lost || rec.Phase == state.Creating && rec.seen.Broken != ""
	return rec.Form == state.Plain && t.holdsData(rec) && !rec.retained && !rec.copied && !rec.gone && !neverWorked
}

func (t *tree) holdsData(rec *record) bool {
	schema := rec.typ.Schema()
	for key, claim := range claims(schema, rec.Inputs) {
		if _, bequeathed := t.claimed.Load(key); claim.Perishes != "" && !bequeathed {
			return true
		}
	}
	return schema.HoldsData != nil && schema.HoldsData(rec.Inputs)
}
