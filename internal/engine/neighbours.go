package engine

import (
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

// checkNeighbours holds the plan against the other stacks: an export is one stack's
// alone, and while it is imported it can neither change nor go.
func (t *tree) checkNeighbours() (found source.Diagnostics) {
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
		case t.mends(before) || after.value.HasUnknown() && t.onlyUpdates():
			found = append(found, source.Warnf(after.pos, "the export %q may change; run up on %s afterwards", name, importers))
		default:
			diff := newDiff(name, before, after.value)
			found = append(found, source.Errorf(after.pos, "the export %q would change from %s to %s, but it is imported by %s", name, diff.Before, diff.After, importers).
				WithHint("export the new value under another name, and move "+importers+" over to it"))
		}
	}
	return append(found, t.warnOfFed()...)
}

// mends reports whether an export changes only because the run undoes a failure, or
// catches up with what has happened outside anneal. To refuse that would wedge the stack.
func (t *tree) mends(exported value.Value) bool {
	gone := t.ledger.collect("", func(rec *record) bool { return rec.gone && rec.ID != "" })
	if t.undoing || slices.ContainsFunc(gone, func(rec *record) bool { return strings.Contains(value.Text(exported), rec.ID) }) {
		return true
	}
	asBefore := t.revision == nil && t.stack.Revision == t.stack.GoodRevision
	return len(t.plan.Changes) == 0 && !t.plan.Redefined || asBefore && (len(gone) > 0 || t.resumed)
}

// onlyUpdates reports whether every object stays, so that what is not known yet will most likely be as it was.
func (t *tree) onlyUpdates() bool {
	return !slices.ContainsFunc(t.plan.Changes, func(c Change) bool { return c.Action != state.Update })
}

// warnOfFed names the stacks that may hold what the run takes away.
func (t *tree) warnOfFed() source.Diagnostics {
	fed := strings.Join(t.neighbours.Names(func(other *state.Stack) bool { return slices.Contains(other.FedBy, t.stack.Name) }), ", ")
	changing := slices.DeleteFunc(t.stack.Outputs.Keys(), func(name string) bool { return value.Equal(t.stack.Outputs.Get(name), t.outputs.Get(name)) })
	switch {
	case fed == "":
	case t.stack.Action == state.Delete:
		return source.Diagnostics{source.Warnf(source.Pos{}, "the outputs of %s feed the parameters of %s", t.stack.Name, fed).
			WithHint("what was built from them may break, or hold this delete up; run down there first")}
	case len(changing) > 0:
		return source.Diagnostics{source.Warnf(source.Pos{}, "this stack feeds %s, and its outputs %s may change", fed, strings.Join(changing, ", ")).
			WithHint("run up there afterwards; until then, what was built from an old object may hold its delete up")}
	}
	return nil
}
