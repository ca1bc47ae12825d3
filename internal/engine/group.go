package engine

import (
	"errors"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// grouping is what a group's node knows of its members.
type grouping struct {
	resource.Group
	roster resource.Roster
	layout resource.Layout
	lapsed int // the serial of a scale whose size no longer stands, or 0

	members []*node
	added   []*node // members that are new
	changed []*node // members that exist and will change
	spares  []*node
}

func (t *tree) planGroup(s *scope, properties value.Value) {
	n := s.node
	t.planContainer(n)
	g := &grouping{Group: n.typ.(resource.Group), roster: resource.Roster{
		Memory:   t.recall(n.step.object.Private),
		Existing: t.existingMembers(n),
		ID:       n.reference,
		Seed:     t.stack.Name + resource.Separator + string(n.address),
	}}
	n.group = g
	g.layout = s.arrange(properties)
	if t.toScale != nil && t.toScale.ID == n.step.object.ID {
		t.rescale(s, properties)
	}
	t.explainScale(s)
	if n.step.action != state.Create {
		n.step.before = g.Schema().WithDefaults(n.step.object.Properties)
		n.step.compare(g.Schema(), n.step.properties)
	}

	if g.layout.Undecided {
		for _, rec := range t.ledger.within(n.address) {
			t.wanted[rec] = t.wanted[rec] || rec.Address != n.address
		}
		samples := slices.DeleteFunc(g.layout.Spares(1), func(name string) bool { return g.layout.Define(name).Type == "" })
		t.addMembers(s, samples, func(member *node) { member.sample = true })
		return
	}
	g.members = t.addMembers(s, g.layout.Members, func(*node) {})
	t.planBatches(s)
}

// What the engine keeps in a group's row, beside its type's memory.
const (
	lapsedKey = "lapsed_scale"
	undoKey   = "undo"
)

// memorize returns what to store for a group whose layout is complete. The run can
// still fail after that, so it keeps the memory of the last good definition too.
func (r *run) memorize(g *grouping, stored value.Value) value.Value {
	memory, good := g.layout.Memory, r.lastGood(stored)
	if g.lapsed != 0 {
		memory = memory.With(lapsedKey, value.Int(g.lapsed))
	}
	if r.stack.Revision == r.stack.GoodRevision || good.IsNull() || value.Equal(memory, good) {
		return memory
	}
	return memory.With(undoKey, value.Null.With("revision", value.Int(r.stack.GoodRevision)).With("memory", good))
}

// recall returns a group's memory, less what a run that is being undone added to it.
func (r *run) recall(stored value.Value) value.Value {
	if r.stack.Revision == r.stack.GoodRevision {
		return r.lastGood(stored)
	}
	return stored
}

func (r *run) lastGood(stored value.Value) value.Value {
	switch undo := stored.Get(undoKey); {
	case undo.IsNull():
		return stored
	case undo.Get("revision").Int() == int64(r.stack.GoodRevision):
		return undo.Get("memory")
	default:
		return stored.Without(undoKey)
	}
}

// existingMembers describes the group's stored members, oldest first.
func (t *tree) existingMembers(n *node) []resource.Existing {
	var existing []resource.Existing
	for _, rec := range t.ledger.within(n.address) {
		if rec.Address.Parent() != n.address || rec.Phase == state.Lost {
			continue
		}
		unsound := slices.ContainsFunc(t.ledger.within(rec.Address), func(part *record) bool {
			return part.Phase != state.Lost && (part.Phase != state.Ready || part.Fault != "" || part.Unhealthy != "" || part.gone)
		})
		existing = append(existing, resource.Existing{Name: rec.Address.Name(), Reference: rec.Reference, Unsound: unsound})
	}
	return existing
}

// arrange asks the group for its layout.
func (s *scope) arrange(written value.Value) resource.Layout {
	n, g := s.node, s.node.group
	properties, problems := g.Schema().Coerce(written)
	s.reportProblems(problems)

	// The members' own rows say what they are.
	n.step.properties = properties.Without(g.MemberProperty())
	n.step.inputs = g.Schema().WithDefaults(n.step.properties)

	roster := g.roster
	roster.Inputs, roster.UpdatePolicy = s.embed(g.Schema().WithDefaults(properties)), n.facade.UpdatePolicy
	s.applyScale(&roster)
	layout, problems := g.Arrange(roster)
	s.reportProblems(problems)
	return layout
}

// rearrange gives the members their values, if they are still those planned.
func (s *scope) rearrange(written value.Value) bool {
	g := s.node.group
	planned := g.layout
	g.layout = s.arrange(written)
	return s.err() != nil || !planned.Undecided && slices.EqualFunc(g.members, g.layout.Members, func(member *node, name string) bool {
		return member.decl.Name == name && member.decl.Type == g.layout.Define(name).Type
	})
}

// addMembers plans members of the group as resources of its frame.
func (t *tree) addMembers(s *scope, names []string, mark func(*node)) []*node {
	n, g := s.node, s.node.group
	decls := make([]*template.Resource, len(names))
	for i, member := range names {
		part := func(pick func(resource.MemberDefinition) value.Value) template.Expr {
			return computed(func() value.Value { return pick(g.layout.Define(member)) })
		}
		planned, written := g.layout.Define(member), n.decl.PropertiesSource
		for _, key := range planned.PropertiesAt {
			written = written.Get(key)
		}
		decls[i] = &template.Resource{
			Name: member, Type: planned.Type,
			Properties: part(func(d resource.MemberDefinition) value.Value { return d.Properties }),
			Metadata:   part(func(d resource.MemberDefinition) value.Value { return d.Metadata }),
			OnDelete:   part(func(d resource.MemberDefinition) value.Value { return value.String(string(d.OnDelete)) }),

			Pos: n.locate(g.MemberProperty()), TypePos: n.locate(planned.TypeAt...), PropertiesSource: written,
		}
	}
	members := t.declare(n.inner, decls)
	for i, member := range members {
		if g.layout.Chained && i > 0 {
			member.after = append(member.after, members[i-1])
		}
		mark(member)
		_ = t.visit(s.ctx, member) // members refer to nothing
	}
	return members
}

// computed is an expression that its group has evaluated already.
type computed func() value.Value

func (c computed) Eval(template.Scope) value.Value { return c() }

func (s *scope) groupAttribute(n *node, path []value.Value) (value.Value, error) {
	g, nodes := n.group, n.group.members
	if g.layout.Undecided {
		nodes = n.inner.nodes // the sample, which can show that the attribute is misspelt
	}
	members := make([]resource.Member, len(nodes))
	for i, node := range nodes {
		members[i] = member{s, node}
	}
	v, err := g.Attribute(path, members, g.layout.Memory)
	if g.layout.Undecided {
		if errors.Is(err, resource.ErrNoSuchMember) {
			err = nil
		}
		return value.Unknown().SecretIf(v.HasSecret()), err
	}
	return v, err
}

// member implements resource.Member.
type member struct {
	scope *scope
	node  *node
}

func (m member) Name() string           { return m.node.decl.Name }
func (m member) Reference() value.Value { return m.scope.referenceTo(m.node) }

func (m member) Attribute(path []value.Value) (value.Value, error) {
	return m.scope.attributeOf(m.node, path)
}
