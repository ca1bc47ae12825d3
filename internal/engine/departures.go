package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
)

// After a move or a forget, the stored definition still has the old address. Running it
// would delete what was moved and make what was forgotten, perhaps at a signal and with nobody
// watching. So each edit leaves a departure, and plans are held against it until a run completes.

// depart notes the edit, and makes the earlier ones follow it. A move back cancels a move.
func (ed *editing) depart(follow func(resource.Address) resource.Address) {
	departures := slices.Clone(ed.departures)
	if !slices.ContainsFunc(departures, func(d state.Departure) bool { return d.To == ed.Address }) {
		departures = append(departures, state.Departure{From: ed.Address, To: ed.Address})
	}
	for i := range departures {
		if d := &departures[i]; d.To != "" && follow(d.To) != d.To {
			d.To, d.Revision = follow(d.To), ed.stack.Revision
		}
	}
	ed.departures = slices.DeleteFunc(departures, func(d state.Departure) bool { return d.From == d.To })
}

// reusesFiles reports whether a request brings no templates of its own. Giving
// the same ones again counts as bringing them only if someone sees the plan.
func (r Request) reusesFiles(stored, wanted *template.Definition) bool {
	if stored == nil || stored.Files == wanted.Files {
		return stored != nil
	}
	before, _ := json.Marshal(stored.Files) // only text
	after, _ := json.Marshal(wanted.Files)
	return (r.Unseen || r.Operation != nil) && bytes.Equal(before, after)
}

// predates reports whether the run's templates are those from before a departure.
func (r *run) predates(d state.Departure) bool {
	return r.undoing || r.storedFiles && r.stack.Revision == d.Revision
}

// checkDepartures refuses a plan that would undo a move or a forget.
func (t *tree) checkDepartures() {
	if t.stack.Action == state.Delete || len(t.stack.Settings.Departures) == 0 {
		return
	}
	nodes := map[resource.Address]*node{}
	for _, n := range t.nodes {
		if !n.absent {
			nodes[n.address] = n
		}
	}
	var followed []state.Departure
	for _, d := range t.stack.Settings.Departures {
		if t.checkDeparture(d, nodes[d.From], nodes[d.To]) && !t.predates(d) {
			followed = append(followed, d)
		}
	}
	rollsBack := t.request.Rollback || t.request.Operation != nil && t.request.Operation.Rollback
	if rollsBack && len(followed) > 0 && len(t.plan.Changes) > 0 && t.stack.GoodRevision > 0 {
		t.refuse("run this one update without a rollback", "%s, so the last good definition no longer fits, and cannot be rolled back to", departed(followed[0]))
	}
}

// checkDeparture is given the nodes, if any, at the old and the new address. It reports whether the plan passes.
func (t *tree) checkDeparture(d state.Departure, from, to *node) bool {
	var harmed []*record
	if d.To != "" {
		harmed = t.ledger.collect(d.To, func(rec *record) bool { return rec.Form == state.Plain && t.harm(rec) != "" })
	}
	remade := from != nil && from.step.action == state.Create && from.step.keep == nil
	hint := "run up with -t and a template that lacks it, or has it on purpose"
	if d.To != "" {
		hint = fmt.Sprintf("run up with -t and a template that has %s, or go back with `%s`", d.To, command(state.Move, t.stack.Name, d.To, d.From))
	}
	switch {
	case len(harmed) > 0 && to == nil:
		t.refuse(hint, "%s, which this definition lacks, so it would be deleted", departed(d))
	case len(harmed) > 0 && t.predates(d):
		t.refuse(hint, "%s, and the stored definition would destroy %s", departed(d), addressesOf(harmed))
	case remade && t.predates(d):
		t.refuse(hint, "%s, and the stored definition would make it again", departed(d))
	case remade && d.To == "":
		t.plan.Warnings = append(t.plan.Warnings, source.Warnf(from.decl.Pos, "%s, and the template still has it, so a new one is made", departed(d)))
		return true
	default:
		return true
	}
	return false
}

func departed(d state.Departure) string {
	if d.To == "" {
		return string(d.From) + " was forgotten"
	}
	return fmt.Sprintf("%s was moved to %s", d.From, d.To)
}

// settleDepartures drops them, once a definition that passed their checks is applied in full.
func (r *run) settleDepartures(ctx context.Context) error {
	if len(r.stack.Settings.Departures) == 0 || r.stack.Action == state.Delete {
		return nil
	}
	ctx, r.stack.Settings.Departures = context.WithoutCancel(ctx), nil
	return r.Store.Amend(ctx, r.stack, func(in *state.Inbox) error {
		in.Stack.Settings.Departures = nil
		return in.Configure(ctx, in.Stack.Settings)
	})
}
