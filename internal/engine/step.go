package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/google/uuid"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// step is what it takes to make one resource match its template. Plan and apply
// decide it with the same code; apply only knows more.
type step struct {
	action state.Action // "" if nothing changes
	reason string
	diffs  []Diff

	keep   *record      // the object that stays, if one does
	old    *record      // the object that a new one stands in for
	object state.Object // of either, as it was stored

	properties, inputs value.Value
	before             value.Value       // the kept object's inputs
	changed            []string          // the properties that the driver is to update
	repairs            map[string]repair // by property

	external externalObject
}

func (st *step) wipes() bool {
	return slices.ContainsFunc(st.diffs, func(d Diff) bool { return d.LosesData })
}

// cost ranks the ways to reach the same end.
func (st *step) cost() int {
	switch {
	case st.keep == nil:
		return 4
	case st.wipes():
		return 3
	case st.action == state.Create:
		return 2
	case st.action == state.Update:
		return 1
	default:
		return 0
	}
}

// decide chooses the node's step. Of several objects at its address, as a failed
// replacement leaves, the one nearest the template stays: going back to the old
// template then brings back the old server, with its data.
func (s *scope) decide(written value.Value) step {
	n, schema := s.node, s.node.typ.Schema()
	if n.isExternal() {
		return s.decideExternal(written)
	}
	properties, problems := schema.Coerce(written)
	s.reportProblems(problems)
	if !n.facade.UpdatePolicy.IsZero() && !schema.Placeholder {
		s.Report(source.Errorf(n.decl.Pos, "%s takes no update_policy", n.typeName))
	}
	if schema.Signalled != nil && schema.Signalled(properties) {
		properties = properties.With(resource.PublicURL, value.String(s.tree.wantedDefinition.PublicURL))
	}
	if tags := n.frame.tags; schema.Tagged && !tags.IsZero() {
		properties = properties.With(resource.StackTags, tags)
	}
	if !n.replaceOn.IsNull() {
		properties = properties.With(resource.ReplaceOn, n.replaceOn)
	}

	best := step{action: state.Create}
	candidates, pinned := s.tree.ledger.candidates(n.address), pins{}
	for _, c := range slices.Backward(candidates) {
		if c.isOf(n) {
			storedInputs(schema, c.Object, pinned)
		}
	}
	for _, c := range candidates {
		if c.Form != state.Plain {
			continue
		}
		if option := s.stepFrom(c, properties, maps.Clone(pinned)); best.object.Key == 0 || option.cost() < best.cost() {
			best = option
		}
	}
	if best.properties = properties; best.keep == nil {
		best.inputs = s.inputs(properties, nil)
	}
	return best
}

// stepFrom returns the step that starts from one stored object.
func (s *scope) stepFrom(c candidate, properties value.Value, pinned pins) step {
	n, broken := s.node, c.record.seen.Broken
	anew := func(action state.Action, reason string, diffs ...Diff) step {
		return step{action: action, reason: reason, diffs: diffs, old: c.record, object: c.Object}
	}
	switch {
	case c.OnDelete == template.External && c.Marker == "":
		return anew(state.Replace, "it had an external_id")
	case c.record.gone:
		return anew(state.Create, "it was deleted outside anneal")
	case !c.isOf(n):
		return anew(state.Replace, "its type was "+c.Type)
	case c.Unhealthy != "":
		return anew(state.Replace, "it was marked unhealthy: "+c.Unhealthy)
	case c.Phase == state.Deleting:
		return anew(state.Replace, "an earlier run began to delete it")
	case broken != "" && (c.Phase == state.Creating || c.Fault != ""):
		return anew(state.Replace, "it has failed: "+broken)
	}

	st := step{keep: c.record, object: c.Object, before: storedInputs(n.typ.Schema(), c.Object, pinned)}
	st.inputs = s.inputs(properties, pinned)
	st.object.Unsettled = union(c.Unsettled, c.record.seen.Lacking, n.lapsed(c.Object))
	st.startFrom(c.record.drifts)
	st.compare(n.typ.Schema(), properties)
	switch {
	case slices.ContainsFunc(st.diffs, func(d Diff) bool { return d.Replaces }):
		return anew(state.Replace, st.reason, st.diffs...)
	case c.Phase == state.Creating && len(st.diffs) > 0:
		// What it was created with may be what stops it from finishing.
		return anew(state.Replace, "it was never finished", st.diffs...)
	case c.Phase == state.Creating:
		st.action, st.reason = state.Create, "an earlier run began it"
	case len(c.Unsettled) > 0:
		st.reason = "an earlier run left it part-way"
	case len(c.record.seen.Lacking) > 0:
		st.reason = "a part of it was deleted outside anneal"
	case len(st.object.Unsettled) > 0 && st.reason == "":
		st.reason = "something that it names was made again"
	}
	st.comparePolicy(n.facade.OnDelete)
	return st
}

// compare finds the properties whose inputs differ, or may differ in the cloud.
func (st *step) compare(schema *resource.Schema, properties value.Value) {
	// The plan shows what the template wrote, where it wrote anything.
	defaults := schema.WithDefaults(value.Map()).Entries()
	shownBefore := value.Map(slices.Concat(defaults, st.object.Properties.Entries())...)
	shownAfter := value.Map(slices.Concat(defaults, properties.Entries())...)
	for _, key := range union(st.before.Keys(), st.inputs.Keys(), st.object.Unsettled, slices.Sorted(maps.Keys(st.repairs))) {
		before, after := st.before.Get(key), st.inputs.Get(key)
		mend, drifted := st.repairs[key]
		if value.Equal(before, after) && !drifted && !slices.Contains(st.object.Unsettled, key) {
			continue
		}
		effect := schema.EffectOf(key, st.before, st.inputs)
		if effect == resource.Ignore {
			continue
		} else if mend.inPlace {
			effect = resource.Update
		}
		if drifted {
			before, after = mend.found, mend.wanted
		} else if !value.Equal(shownBefore.Get(key), shownAfter.Get(key)) { // else one name now has another id
			before, after = shownBefore.Get(key), shownAfter.Get(key)
		}
		diff := newDiff(key, before, after)
		diff.Replaces, diff.LosesData, diff.Drifted = effect == resource.Replace, effect == resource.Wipe, drifted
		st.action, st.diffs, st.changed = state.Update, append(st.diffs, diff), append(st.changed, key)
	}
}

func (st *step) comparePolicy(policy template.Policy) {
	if st.object.OnDelete != policy {
		st.action = cmp.Or(st.action, state.Update)
		st.diffs = append(st.diffs, newDiff("deletion_policy", value.String(string(st.object.OnDelete)), value.String(string(policy))))
	}
}

// planObject decides a plain resource's step, and what others can know of it before that is taken.
func (t *tree) planObject(s *scope, properties value.Value) {
	n, schema := s.node, s.node.typ.Schema()
	n.step = s.decide(properties)
	st := &n.step
	if n.isExternal() {
		n.publishExternal()
		return
	}

	object := resource.Object{Private: value.Unknown()}
	n.attributes = value.Unknown()
	if st.keep != nil {
		object = st.object.Object
	}
	if st.keep != nil && st.action != state.Create && (!schema.Remembers && !schema.AnyAttribute || len(st.changed) == 0) {
		n.attributes = st.keep.seen.Attributes
		for _, attribute := range schema.Attributes {
			if attribute.ChangedBy(st.changed) {
				n.attributes = n.attributes.With(attribute.Name, value.Unknown())
			}
		}
	}
	object.Inputs = st.inputs
	if object.ID == "" {
		n.attributes = n.unbornAttributes()
	}
	n.publish(object, n.attributes)
	t.offerContent(n)
	t.noteClaims(n)
	t.noteAlterations(n)

	if text := st.inputs.Get("name").Str(); st.keep == nil && schema.Kind != "" && text != "" && !n.sample {
		t.fresh[name{schema.Kind, text}] = n
	}
	t.warnOfStep(s)
}

// warnOfStep says what a planned step will not do as the template expects.
func (t *tree) warnOfStep(s *scope) {
	n, st, schema := s.node, &s.node.step, s.node.typ.Schema()
	caveat := schema.Caveat
	if n.typeName != schema.Name {
		caveat = cmp.Or(schema.AliasCaveat, caveat)
	}
	if caveat != "" && (st.action != "" || t.offline) {
		s.Report(source.Warnf(n.decl.Pos, "%s", caveat))
	}
	if schema.Warn != nil && (st.action != "" || t.offline) {
		for _, warning := range schema.Warn(st.inputs) {
			s.Report(source.Warnf(n.locate(warning.Path...), "%s", warning.Message).WithHint(warning.Hint))
		}
	}
	if reason := n.unbuildable(); reason != "" {
		s.Report(source.Warnf(n.decl.Pos, "up will refuse %q: %s", n.decl.Name, reason))
		t.refusals = append(t.refusals, source.Errorf(n.decl.Pos, "%q (%s) cannot be built: %s", n.decl.Name, n.typeName, reason))
	}
	s.warnOfIrreparable()
	if st.keep != nil && st.keep.seen.Broken != "" && len(st.repairs) == 0 {
		s.Report(source.Warnf(n.decl.Pos, "%s (%s) has failed in the cloud: %s", n.address, st.object.ID, st.keep.seen.Broken).
			WithHint("anneal leaves it alone; repair it, or delete it to have it made again"))
	}
}

// unbornAttributes are all unknown, but those that hold the id say whose it is.
func (n *node) unbornAttributes() value.Value {
	declared := n.typ.Schema().Attributes
	if !slices.ContainsFunc(declared, func(a resource.Attribute) bool { return a.IsID }) {
		return value.Unknown()
	}
	entries := make([]value.Entry, len(declared))
	for i, attribute := range declared {
		if entries[i] = (value.Entry{Key: attribute.Name, Value: value.Unknown()}); attribute.IsID {
			entries[i].Value = value.UnknownID(string(n.address))
		}
	}
	return value.Map(entries...)
}

// unbuildable says why the node's step cannot be taken, or gives "".
func (n *node) unbuildable() string {
	if why := n.typ.Schema().Unbuildable; why != nil && !n.isExternal() && (n.step.keep == nil || len(n.step.changed) > 0) {
		return why(n.step.inputs)
	}
	return ""
}

// publish sets what other resources see of the node's object.
func (n *node) publish(object resource.Object, attributes value.Value) {
	if local, ok := n.typ.(resource.Local); ok {
		attributes = local.Attributes(object, n.place())
	}
	n.attributes = attributes
	switch reference := n.typ.Schema().Reference; {
	case reference != nil && !n.isExternal():
		n.reference = reference(object.Inputs, attributes)
	case object.ID == "":
		n.reference = value.UnknownID(string(n.address))
	default:
		n.reference = value.String(object.ID)
		if uuid.Validate(object.ID) != nil { // it may be a name that was given in secret
			n.reference = value.Taint(n.reference, object.Inputs)
		}
	}
}
