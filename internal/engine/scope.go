package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// scope is a frame as one evaluation sees it. While planning, it turns each
// reference into a dependency of the node being evaluated.
type scope struct {
	ctx   context.Context // expressions take none, and may need the cloud
	tree  *tree
	frame *frame
	node  *node // nil for the top stack's parameters and outputs

	diagnostics *source.Diagnostics
	reported    map[*node]bool // if not nil, collects the nodes whose attributes are read
	misread     *bool          // if not nil, is set when a stack or group lacks what is asked of it
}

func (t *tree) scope(ctx context.Context, f *frame, n *node) *scope {
	s := &scope{ctx: ctx, tree: t, frame: f, node: n, diagnostics: &t.diagnostics}
	if t.applying {
		s.diagnostics = new(source.Diagnostics)
	}
	return s
}

// inside returns the same evaluation, looking into a nested stack.
func (s *scope) inside(n *node) *scope {
	inner := *s
	inner.frame = n.inner
	return &inner
}

// Report implements template.Scope. A resource that may turn out not to exist
// cannot stop the plan.
func (s *scope) Report(d source.Diagnostic) {
	if s.node != nil && !s.tree.applying && s.node.conditional() {
		d.Severity = source.Warning
	}
	*s.diagnostics = append(*s.diagnostics, d)
}

func (s *scope) reportProblems(problems []resource.Problem) {
	for _, problem := range problems {
		s.Report(source.Errorf(s.node.locate(problem.Path...), "%s", problem.Message).WithHint(problem.Hint))
	}
}

// err returns the mistakes of an evaluation made while applying.
func (s *scope) err() error {
	if s.diagnostics.HasErrors() {
		return s.diagnostics.Sorted()
	}
	return nil
}

func (s *scope) eval(expr template.Expr) value.Value {
	if expr == nil {
		return value.Null
	}
	return expr.Eval(s)
}

func (s *scope) runChecks() {
	for _, check := range s.frame.template.Checks {
		s.eval(check)
	}
}

func (s *scope) condition() value.Value { return s.holds(s.node.decl.Condition) }

func (s *scope) holds(condition template.Expr) value.Value {
	if condition == nil {
		return value.Bool(true)
	}
	return s.eval(condition)
}

// declaration evaluates all that the template says of the node, and returns its properties.
func (s *scope) declaration() value.Value {
	decl := s.node.decl
	s.node.facade = template.Facade{
		Metadata:     s.eval(decl.Metadata),
		UpdatePolicy: s.eval(decl.UpdatePolicy),
		OnDelete:     cmp.Or(template.Policy(s.eval(decl.OnDelete).Str()), template.Delete),
	}
	s.node.onReplace = template.Policy(s.eval(decl.OnReplace).Str())
	s.node.replaceOn, s.node.perZone = s.eval(decl.ReplaceOn), s.eval(decl.PerZone)
	if s.node.externalID = s.eval(decl.ExternalID); !s.node.externalID.IsZero() {
		s.node.facade.OnDelete = template.External
	}
	return s.eval(decl.Properties)
}

// Stack implements template.Scope.
func (s *scope) Stack() template.Stack { return s.frame.stack }

// Parameter implements template.Scope.
func (s *scope) Parameter(name string) value.Value { return s.frame.parameters[name] }

// Facade implements template.Scope.
func (s *scope) Facade() (template.Facade, bool) {
	if s.frame.owner == nil {
		return template.Facade{}, false
	}
	return s.frame.owner.facade, true
}

// dependOn returns a resource of the frame, planned.
func (s *scope) dependOn(name string) (*node, error) {
	target := s.frame.byName[name]
	switch {
	case target == nil && s.tree.overflowed():
		return &node{}, nil
	case target == nil:
		return nil, &template.Mistake{
			Message: fmt.Sprintf("there is no resource %q", name),
			Hint:    source.Suggest(name, slices.Collect(maps.Keys(s.frame.byName))),
		}
	case s.node == nil || s.node.frame != s.frame || slices.Contains(s.node.after, target):
		return target, nil // an output, which is read when its whole stack is done
	case s.tree.applying:
		return nil, fmt.Errorf("the plan did not foresee this use of %q; run the command again", name)
	}
	if err := s.tree.visit(s.ctx, target); err != nil {
		return nil, err
	}
	s.node.after = append(s.node.after, target)
	return target, nil
}

// use is dependOn for a resource whose value is needed, so it must exist.
func (s *scope) use(name string) (*node, error) {
	n, err := s.dependOn(name)
	if err == nil && n.absent {
		return nil, &template.Mistake{
			Message: fmt.Sprintf("resource %q does not exist, because its condition is false", name),
			Hint:    "give this the same condition, or choose with an if",
		}
	}
	return n, err
}

// Reference implements template.Scope.
func (s *scope) Reference(name string) (value.Value, error) {
	n, err := s.use(name)
	if err != nil {
		return value.Unknown(), err
	}
	return s.referenceTo(n), nil
}

func (s *scope) referenceTo(n *node) value.Value {
	switch {
	case n.undecided || n.form == "":
		return value.Unknown()
	case n.form == state.Nested:
		return n.inner.template.Reference(s.inside(n))
	default:
		return n.reference
	}
}

// Attribute implements template.Scope.
func (s *scope) Attribute(name string, path []value.Value) (value.Value, error) {
	n, err := s.use(name)
	if err != nil {
		return value.Unknown(), err
	}
	return s.attributeOf(n, path)
}

func (s *scope) attributeOf(n *node, path []value.Value) (v value.Value, err error) {
	switch {
	case n.form == "" || len(path) > 0 && path[0].IsUnknown():
		return value.Unknown(), nil
	case n.form == state.Nested:
		v, err = n.inner.template.Attribute(s.inside(n), path)
	case n.form == state.Group:
		v, err = s.groupAttribute(n, path)
	default:
		v, err = s.objectAttribute(n, path)
	}
	if err != nil && n.form != state.Plain && s.misread != nil {
		*s.misread = true
	}
	if v.Size() > value.MaxSize {
		err = fmt.Errorf("this attribute of %q is over the limit of %d MiB for a value", n.decl.Name, value.MaxSize>>20)
	}
	if err != nil || n.undecided {
		return value.Unknown().SecretIf(v.HasSecret()), err
	}
	return v, nil
}

func (s *scope) objectAttribute(n *node, path []value.Value) (value.Value, error) {
	schema := n.typ.Schema()
	if s.reported != nil {
		s.reported[n] = true
	}
	if len(path) == 0 {
		var all []value.Entry
		for _, attribute := range schema.Attributes {
			if attribute.Name != resource.Show && !attribute.OnDemand {
				all = append(all, value.Entry{Key: attribute.Name, Value: n.attributes.Get(attribute.Name)})
			}
		}
		return value.Map(all...), nil
	}

	switch attribute := schema.Attribute(value.Text(path[0])); {
	case schema.Placeholder:
		return value.Null, nil
	case attribute == nil:
		return value.Null, schema.NoSuchAttribute(path[0])
	case schema.Remembers && n.attributes.Kind() == value.KindMap && !n.attributes.Has(attribute.Name):
		return value.Null, fmt.Errorf("%s was made with no attribute %s", n.address, path[0])
	case s.seesAltered(n, attribute.Name):
		attributes, err := s.reread(n)
		return attributes.Select(path...), err
	case !attribute.OnDemand:
		return n.attributes.Select(path...), nil
	case !s.tree.applying:
		return value.Unknown(), nil
	default:
		return n.typ.(resource.Fetcher).Fetch(s.ctx, n.record.Object.Object, path)
	}
}
