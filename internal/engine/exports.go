package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// export is an output that other stacks can import.
type export struct {
	value value.Value
	pos   source.Pos
}

// Import implements template.Scope.
func (s *scope) Import(name value.Value) (value.Value, error) {
	t, unknown := s.tree, value.Unknown().SecretIf(name.HasSecret())
	if t.offline || name.HasUnknown() {
		return unknown, nil
	}
	exporter := t.neighbours.Exporter(name.Str())
	switch {
	case name.HasSecret():
		return unknown, &template.Mistake{Message: "the name of an export cannot be secret", Hint: "make it from parameters that are not hidden"}
	case t.applying && !slices.Contains(t.stack.Imports, name.Str()):
		return unknown, fmt.Errorf("the plan did not foresee the import of %s; its name cannot depend on a resource", name)
	case exporter == nil:
		var known []string
		for _, other := range t.neighbours {
			known = append(known, other.Exports.Keys()...)
		}
		return unknown, &template.Mistake{
			Message: fmt.Sprintf("no other stack in this state exports %s", name),
			Hint:    cmp.Or(source.Suggest(name.Str(), known), "run up on the stack that does first"),
		}
	case exporter.Exports.Get(name.Str()).IsNull():
		return unknown, &template.Mistake{
			Message: fmt.Sprintf("the export %s has no value until a run of %s completes", name, exporter.Name),
			Hint:    "run `anneal up " + exporter.Name + "` first",
		}
	case !slices.Contains(t.stack.Imports, name.Str()) && t.importsFromUs(exporter, map[*state.Stack]bool{}):
		return unknown, &template.Mistake{
			Message: fmt.Sprintf("%s comes from %s, which imports from this stack, so neither could ever be deleted", name, exporter.Name),
			Hint:    "move what both need into a third stack",
		}
	case !t.applying:
		t.imports = append(t.imports, name.Str())
	}
	return exporter.Exports.Get(name.Str()), nil
}

func (t *tree) importsFromUs(other *state.Stack, seen map[*state.Stack]bool) bool {
	if other == nil || seen[other] {
		return false
	}
	seen[other] = true
	return slices.ContainsFunc(other.Imports, func(name string) bool {
		return t.stack.Exports.Has(name) || t.importsFromUs(t.neighbours.Exporter(name), seen)
	})
}

// evalExports returns what the stack exports, at every depth.
func (t *tree) evalExports(ctx context.Context, diagnostics *source.Diagnostics) map[string]export {
	frames := []*frame{t.root}
	for _, n := range t.nodes {
		if n.form == state.Nested && !n.conditional() {
			frames = append(frames, n.inner)
		}
	}
	exports := map[string]export{}
	for _, f := range frames {
		if !slices.ContainsFunc(f.template.Outputs, func(o *template.Output) bool { return o.Export != nil }) {
			continue
		}
		s := t.scope(ctx, f, nil)
		s.diagnostics, s.reported = diagnostics, t.reported
		outputs := s.outputs()
		for _, output := range f.template.Outputs {
			if outputs.Has(output.Name) && output.Export != nil {
				s.addExport(exports, s.eval(output.Export), export{outputs.Get(output.Name), output.Pos})
			}
		}
	}
	return exports
}

func (s *scope) addExport(exports map[string]export, name value.Value, e export) {
	switch first, twice := exports[name.Str()]; {
	case name.IsNull() || name.IsUnknown() && (s.tree.offline || s.diagnostics.HasErrors()):
	case name.IsUnknown() || name.HasSecret():
		s.Report(source.Errorf(e.pos, "the name of an export cannot be secret or depend on a resource"))
	case twice:
		s.Report(source.Errorf(e.pos, "%s is exported twice; the first is at %s", name, first.pos))
	default:
		exports[name.Str()] = e
	}
}

// linksDuring returns the stack's links for the time of its run, when no stack may
// begin to import what is about to change.
func (t *tree) linksDuring() state.Links {
	links := state.Links{Imports: union(t.stack.Imports, t.imports), FedBy: t.stack.FedBy}
	if t.root != nil {
		links.FedBy = feeders(t.wantedDefinition)
	}
	for _, name := range slices.Sorted(maps.Keys(t.exports)) {
		before := t.stack.Exports.Get(name)
		if !value.Equal(before, t.exports[name].value) && len(t.neighbours.Importers(name)) == 0 {
			before = value.Null
		}
		links.Exports = links.Exports.With(name, before)
	}
	return links
}

// settleLinks sets the stack's links as a run that has succeeded leaves them.
func (t *tree) settleLinks(s *scope) {
	exports := t.evalExports(s.ctx, s.diagnostics)
	for _, name := range t.stack.Exports.Keys() {
		if v := exports[name].value; !v.IsNull() {
			t.stack.Exports = t.stack.Exports.With(name, v)
		}
	}
	t.stack.Imports = union(t.imports)
}
