package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// bindTop gives the top stack's parameters their values.
func (t *tree) bindTop(s *scope) {
	s.checkConstraints(t.template.Parameters)
	t.root.parameters = map[string]value.Value{}
	for _, p := range t.template.Parameters {
		v := value.Unknown().SecretIf(p.Hidden)
		switch given := t.given(p); {
		case !given.IsNull():
			v = s.convert(p, given, cmp.Or(p.GivenAt, p.Pos), false)
		case !p.Default.IsNull():
			v = s.convert(p, p.Default, cmp.Or(p.DefaultAt, p.Pos), false)
		case !t.offline:
			s.Report(source.Errorf(p.Pos, "parameter %q has no value and no default", p.Name).
				WithHint(fmt.Sprintf("give it with -p %s=VALUE, or in a file with -e", p.Name)))
		}
		t.root.parameters[p.Name] = v
		if stored := t.stack.Parameters.Get(p.Name); t.stack.GoodRevision > 0 && t.stack.Action == state.Update && !stored.IsNull() {
			s.holdImmutable(p, stored.Get("value"), v, cmp.Or(p.GivenAt, p.Pos))
		}
	}
}

// bindNested gives a nested stack's parameters the values of its resource's
// properties. It returns the values that may never change.
func (s *scope) bindNested(properties value.Value) (immutable value.Value) {
	n, declared := s.node, s.node.inner.template.Parameters
	properties = s.unwrap(properties)
	if !properties.IsNull() && !properties.IsUnknown() && properties.Kind() != value.KindMap {
		s.Report(source.Errorf(n.decl.Pos, "properties must be a map, not %s", properties.Kind()))
		properties = value.Unknown()
	}
	s.checkConstraints(declared)
	n.inner.parameters = make(map[string]value.Value, len(declared))
	names := make([]string, len(declared))
	for i, p := range declared {
		v := value.Unknown()
		switch {
		case properties.Has(p.Name) || properties.IsUnknown():
			v = s.convert(p, properties.Get(p.Name), n.locateParameter(p.Name), n.wrapping == nil)
		case !p.Default.IsNull():
			v = s.convert(p, p.Default, cmp.Or(p.DefaultAt, p.Pos), false)
		default:
			s.Report(source.Errorf(n.decl.Pos, "%s needs property %q", n.decl.Type, p.Name).
				WithHint(fmt.Sprintf("it is a parameter with no default, at %s", p.Pos)))
		}
		names[i], n.inner.parameters[p.Name] = p.Name, v
		if !p.Immutable {
			continue
		}
		immutable = immutable.With(p.Name, v)
		if stored := n.step.object; stored.Phase == state.Ready && stored.Properties.Has(p.Name) {
			s.holdImmutable(p, stored.Properties.Get(p.Name), v, n.locateParameter(p.Name))
		}
	}
	for key := range properties.All() {
		if !slices.Contains(names, key) {
			s.Report(source.Errorf(n.locateParameter(key), "%s has no parameter %s", n.decl.Type, value.String(key).SecretIf(properties.IsSecret())).
				WithHint(source.Suggest(key, names)))
		}
	}
	return immutable
}

// checkConstraints refuses the constraints that no provider can check.
func (s *scope) checkConstraints(parameters []*template.Parameter) {
	known := s.tree.Catalog.Lookups
	for _, p := range parameters {
		for _, kind := range p.Lookups {
			if known[kind] == nil {
				s.Report(source.Errorf(p.Pos, "parameter %q: the constraint %q is unknown or not supported", p.Name, kind).
					WithHint(source.Suggest(kind, slices.Collect(maps.Keys(known)))))
			}
		}
	}
}

func (s *scope) holdImmutable(p *template.Parameter, before, after value.Value, pos source.Pos) {
	if p.Immutable && !value.MayEqual(before, after) {
		s.Report(source.Errorf(pos, "parameter %q is immutable and cannot change from %s to %s", p.Name, before.SecretIf(p.Hidden), after))
	}
}

// convert checks a parameter's value against its type, its constraints and the cloud.
func (s *scope) convert(p *template.Parameter, raw value.Value, pos source.Pos, nested bool) value.Value {
	v, err := p.Convert(raw, nested)
	if err != nil {
		diagnostic := template.Diagnose(pos, err)
		diagnostic.Message = fmt.Sprintf("parameter %q: %s", p.Name, diagnostic.Message)
		s.Report(diagnostic)
		return value.Unknown().SecretIf(p.Hidden)
	}
	for _, kind := range p.Lookups {
		if s.tree.Catalog.Lookups[kind] == nil {
			continue // checkConstraints has said so
		}
		for item := range v.Leaves() {
			// An object in use has passed before, and its name may since have gone or doubled.
			if item.Str() != "" && !s.tree.applying && !s.tree.index.pinned[name{kind, item.Str()}] {
				s.resolve(resource.Name{Kind: kind, Value: item}, nil, pos)
			}
		}
	}
	return v
}

// storedParameters returns the top stack's parameters as the state keeps them.
func (t *tree) storedParameters() value.Value {
	if t.root == nil {
		return t.stack.Parameters
	}
	return t.outline().Parameters()
}

// resets lists the parameters that were given last time and now fall back to a different default.
func (t *tree) resets() []Diff {
	var resets []Diff
	for key, now := range t.storedParameters().All() {
		before := t.stack.Parameters.Get(key)
		if before.Get("given").Bool() && !now.Get("given").Bool() && !value.Equal(before.Get("value"), now.Get("value")) {
			resets = append(resets, newDiff(key, before.Get("value"), now.Get("value")))
		}
	}
	return resets
}
