package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"anneal/internal/dag"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// tree is a template expanded against the ledger: every resource of every
// nested stack and group, and the order to build them in.
type tree struct {
	*run
	root  *frame
	nodes []*node // each after those it refers to
	graph dag.Graph
	plan  *Plan
	index index

	applying    bool
	diagnostics source.Diagnostics
	refusals    source.Diagnostics // of what can be planned but not built
	contents    sync.Map           // by the identity of a reference

	byReference map[any][]*node // of the first nodes, as many as are indexed
	indexed     int

	declared int              // nodes so far, visited or not
	path     []*node          // being visited, to name a cycle
	wanted   map[*record]bool // kept by some node, or within a group that is undecided
	wiped    map[*record]bool // kept, but erased by their updates
	early    map[*record]bool // doomed, and in the way of a new object
	fresh    map[name]*node   // nodes that will make an object of this name
	pending  []pendingName
	reported map[*node]bool // the outputs read their attributes
	outputs  value.Value
	exports  map[string]export
	imports  []string
}

// frame is one stack or group, within which names are resolved.
type frame struct {
	owner      *node              // nil at the top
	template   *template.Template // of a group, the one that declares it
	stack      template.Stack
	parameters map[string]value.Value
	tags       value.Value
	nodes      []*node
	byName     map[string]*node
	depth      int
}

// node is one resource.
type node struct {
	address resource.Address
	frame   *frame
	decl    *template.Resource

	// What it is. The form is "" if it is absent or too broken to tell.
	form     state.Form
	typeName string
	typ      resource.Type // nil for a nested stack
	inner    *frame        // of a nested stack or group
	group    *grouping
	wrapping *wrapping

	visited   bool
	absent    bool // its condition is false
	undecided bool // its condition is not known
	sample    bool // it is only there to be checked, as part of an undecided group
	temporary bool // it keeps a group in service during a rolling update
	held      bool // apply left it for the next plan

	after       []*node        // what it refers to
	implied     []*node        // what its type waits for
	namesakes   map[name]*node // objects of this run that it names
	alterations []alteration   // of its attributes, by other nodes
	start, end  *dag.Task
	planned     state.Action

	// As evaluated last, by the plan and then by apply.
	facade     template.Facade
	onReplace  template.Policy // "" if the deletion policy holds for replacements too
	externalID value.Value
	replaceOn  value.Value
	perZone    value.Value
	step       step
	record     *record
	reference  value.Value
	attributes value.Value
}

// expand plans the run's template. With none, the tree wants nothing.
func (r *run) expand(ctx context.Context) *tree {
	t := &tree{
		run: r, diagnostics: slices.Clone(r.mistakes), index: newIndex(r.ledger.within("")),
		wanted: map[*record]bool{}, wiped: map[*record]bool{}, fresh: map[name]*node{}, reported: map[*node]bool{},
	}
	if r.template == nil {
		return t
	}
	t.root = &frame{template: r.template, stack: r.identity(r.stack.ID, r.stack.Name), tags: value.Of(r.wantedDefinition.Tags)}
	s := t.scope(ctx, t.root, nil)
	t.bindTop(s)
	t.declare(t.root, r.template.Resources)
	s.runChecks()
	t.visitAll(ctx, t.root)
	s.reported = t.reported
	t.outputs = s.outputs()
	t.exports = t.evalExports(ctx, &t.diagnostics)
	t.resolvePending()
	if !t.diagnostics.HasErrors() {
		t.order()
	}
	return t
}

func (r *run) identity(id, name string) template.Stack {
	if r.offline {
		return template.Stack{ID: value.Unknown(), Name: value.Unknown(), Project: value.Unknown(), Region: value.Unknown()}
	}
	return template.Stack{ID: value.String(id), Name: value.String(name), Project: value.String(r.Scope.Project), Region: value.String(r.Scope.Region)}
}

// declare adds nodes to a frame, and returns them.
func (t *tree) declare(f *frame, decls []*template.Resource) []*node {
	if f.byName == nil {
		f.byName = make(map[string]*node, len(decls))
	}
	if t.declared += len(decls); t.declared > resource.MaxResources {
		if t.declared-len(decls) <= resource.MaxResources {
			t.diagnostics = append(t.diagnostics, source.Errorf(decls[0].Pos, "the stack has more than the limit of %d resources", resource.MaxResources))
		}
		return nil
	}
	for _, decl := range decls {
		n := &node{address: resource.Address(decl.Name), frame: f, decl: decl}
		if f.owner != nil {
			n.address, n.sample, n.temporary = f.owner.address.Child(decl.Name), f.owner.sample, f.owner.temporary
		}
		f.nodes, f.byName[decl.Name] = append(f.nodes, n), n
	}
	return f.nodes[len(f.nodes)-len(decls):]
}

func (t *tree) overflowed() bool { return t.declared > resource.MaxResources }

func (t *tree) visitAll(ctx context.Context, f *frame) {
	for _, n := range f.nodes {
		_ = t.visit(ctx, n) // only a reference can close a cycle
	}
}

// visit plans a node, once. Evaluating it visits whatever it refers to first.
func (t *tree) visit(ctx context.Context, n *node) error {
	if n.visited {
		return nil
	}
	if i := slices.Index(t.path, n); i >= 0 {
		return cycleOf(append(slices.Clone(t.path[i:]), n))
	}
	t.path = append(t.path, n)
	t.planNode(t.scope(ctx, n.frame, n))
	t.path, n.visited = t.path[:len(t.path)-1], true
	if !n.sample {
		t.nodes = append(t.nodes, n)
	}
	return nil
}

func cycleOf(nodes []*node) error {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.decl.Name
	}
	return &template.Mistake{
		Message: "these resources wait for each other in a cycle: " + strings.Join(names, " -> "),
		Hint:    "remove one of the references or dependencies",
	}
}

func (t *tree) planNode(s *scope) {
	n := s.node
	condition := s.condition()
	if n.undecided = condition.IsUnknown(); !n.undecided && !condition.Bool() {
		n.absent = true
		return
	}
	for _, name := range n.decl.DependsOn {
		if _, err := s.dependOn(name); err != nil {
			s.Report(template.Diagnose(n.decl.Pos, err))
		}
	}
	properties := s.declaration()
	if !t.implement(s) {
		return
	}
	s.checkOwnMetadata()
	s.checkPolicy()
	switch n.form {
	case state.Plain:
		t.planObject(s, properties)
	case state.Nested:
		t.planNested(s, properties)
	case state.Group:
		t.planGroup(s, properties)
	}
	if n.planned = n.step.action; n.step.keep != nil {
		t.wanted[n.step.keep], t.wiped[n.step.keep] = true, n.step.wipes()
	}
}

// implement finds out what a node's type is, and reports whether it could.
func (t *tree) implement(s *scope) bool {
	n, registeredAs := s.node, s.node.decl.Name
	if owner := n.frame.owner; owner != nil && owner.form == state.Group {
		registeredAs = owner.decl.Name
	}
	if strings.ContainsAny(n.decl.Name, resource.Separator+"\x00") || n.decl.Name == "" {
		s.Report(source.Errorf(n.decl.Pos, "a resource's name cannot be empty or hold %q or a zero byte", resource.Separator))
		return false
	}
	implementation, err := n.frame.template.Implement(registeredAs, n.decl.Type)
	if err != nil {
		s.Report(template.Diagnose(n.decl.TypePos, err))
		return false
	}

	form, nested := state.Nested, implementation.Nested
	if n.decl.Nested != nil {
		if nested = n.decl.Nested(s); nested == nil {
			return false
		}
	}
	if n.typeName = n.decl.Type; nested == nil {
		form, n.typeName, n.typ = state.Plain, implementation.Type, t.Catalog.Type(implementation.Type)
		if n.typ == nil {
			s.Report(t.unknownType(n))
			return false
		}
		if _, isGroup := n.typ.(resource.Group); isGroup {
			form, nested = state.Group, n.frame.template
		}
	}
	if wrapper, wraps := t.Catalog.Type(implementation.Type).(resource.Wrapper); wraps {
		n.typeName, nested = implementation.Type, n.wrap(wrapper, nested)
	}
	if form != state.Plain {
		if n.frame.depth == template.MaxDepth {
			s.Report(source.Errorf(n.decl.Pos, "stacks and groups nest deeper than the limit of %d", template.MaxDepth))
			return false
		}
		n.inner = &frame{owner: n, template: nested, tags: n.frame.tags, depth: n.frame.depth + 1}
	}
	n.form = form
	return true
}

func (t *tree) unknownType(n *node) source.Diagnostic {
	hint := source.Guess(n.typeName, t.Catalog.Names())
	if hint == "" {
		hint = strings.TrimSuffix("`anneal types` lists the supported types; "+t.Catalog.OtherTypes, "; ")
	}
	return source.Errorf(n.decl.TypePos, "the resource type %q is unknown or not supported", n.typeName).WithHint(hint)
}

// lineage iterates over a node and the stacks and groups around it, outward.
func (n *node) lineage(yield func(*node) bool) {
	for n != nil && yield(n) {
		n = n.frame.owner
	}
}

// conditional reports whether it is still unknown if the node will exist.
func (n *node) conditional() bool {
	for at := range n.lineage {
		if at.undecided {
			return true
		}
	}
	return false
}

// locate returns the position of a part of the node's properties.
func (n *node) locate(path ...string) source.Pos {
	if len(path) == 0 || n.decl.PropertiesSource == nil {
		return n.decl.Pos
	}
	return n.decl.PropertiesSource.Locate(path...)
}

// generatedName returns a name for a new object, in the form that Heat's have.
func (n *node) generatedName(marker resource.Marker) string {
	const suffix = 12
	return fmt.Sprintf("%s-%s-%s", n.frame.stack.Name.Str(), n.decl.Name, marker[len(marker)-suffix:])
}

// held returns the nodes that apply left for the next plan.
func (t *tree) held() []resource.Address {
	var held []resource.Address
	for _, n := range t.nodes {
		if n.held {
			held = append(held, n.address)
		}
	}
	return held
}
