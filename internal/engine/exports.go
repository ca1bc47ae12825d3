package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	case !t.applying:
		t.imports = append(t.imports, name.Str())
	}
	return exporter.Exports.Get(name.Str()), nil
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

// checkLinks holds the plan against the other stacks: an export is one stack's alone,
// and while it is imported it can neither change nor go.
func (t *tree) checkLinks() (found source.Diagnostics) {
	for name, e := range t.exports {
		if other := t.neighbours.Exporter(name); other != nil {
			found = append(found, source.Errorf(e.pos, "the stack %s exports %q already", other.Name, name).WithHint("give this export another name"))
		}
	}
	for name, before := range t.stack.Exports.All() {
		importers := strings.Join(t.neighbours.Importers(name), ", ")
		switch after, stays := t.exports[name]; {
		case importers == "" || stays && value.Equal(before, after.value):
		case !stays:
			found = append(found, source.Errorf(source.Pos{}, "the export %q cannot go while it is imported by %s", name, importers).
				WithHint("take the import out, or run down on "+importers+", first"))
		case t.mends():
			found = append(found, source.Warnf(after.pos, "the export %q may change; run up on %s afterwards", name, importers))
		default:
			found = append(found, source.Errorf(after.pos, "the export %q would change from %s to %s, but it is imported by %s", name, before.SecretIf(after.value.HasSecret()), after.value, importers).
				WithHint("export the new value under another name, and move "+importers+" over to it"))
		}
	}
	fed := t.neighbours.Names(func(other *state.Stack) bool { return slices.Contains(other.FedBy, t.stack.Name) })
	if t.stack.Action == state.Delete && len(fed) > 0 {
		found = append(found, source.Warnf(source.Pos{}, "the outputs of %s feed the parameters of %s", t.stack.Name, strings.Join(fed, ", ")).
			WithHint("what was built from them may break, or hold this delete up; run down there first"))
	}
	return found
}

// mends reports whether the run only undoes a failure, or catches up with what has
// happened outside anneal. To refuse that would wedge the stack.
func (t *tree) mends() bool {
	if t.undoing || t.revision != nil || t.stack.Revision != t.stack.GoodRevision {
		return t.undoing
	}
	remakes := slices.ContainsFunc(t.nodes, func(n *node) bool { return n.step.old != nil && n.step.old.gone })
	return remakes || t.resumed || len(t.plan.Changes) == 0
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
