package view

import (
	"cmp"
	"fmt"
	"io"

	"anneal/internal/engine"
	"anneal/internal/state"
)

// edits words each change to the state alone: what will become of its objects, and what has.
var edits = map[state.Action]struct{ due, done string }{
	state.Move:      {"to move. Nothing changes in the cloud.", "moved"},
	state.Forget:    {"to forget. Nothing changes in the cloud.", "forgot"},
	state.Protect:   {"to protect from deletion and replacement.", "protected"},
	state.Unprotect: {"to be no longer protected.", "unprotected"},
}

// StateEdit prints what an edit would do.
func StateEdit(w io.Writer, edit *engine.StateEdit) {
	var rows [][]string
	for _, o := range edit.Objects {
		place := string(o.Address)
		if o.To != "" {
			place += " -> " + string(o.To)
		}
		rows = append(rows, []string{place, o.Type, o.ID})
	}
	if table(w, rows); len(rows) > 0 {
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "%s %d %s\n", strong.Render("Plan for "+edit.Stack+":"), len(rows), edits[edit.Action].due)
}

// StateEdited says what came of an edit. target is what names the stack in a later command.
func StateEdited(w io.Writer, edit *engine.StateEdit, target string) {
	subject := cmp.Or(string(edit.Address), "stack "+edit.Stack)
	switch {
	case edit.Idle:
		Note(w, fmt.Sprintf("Nothing to do: %s is %s already.", subject, edits[edit.Action].done))
	case edit.Action == state.Protect || edit.Action == state.Unprotect:
		Note(w, fmt.Sprintf("Done: %s is %s.", subject, edits[edit.Action].done))
	case edit.Pending:
		Note(w, fmt.Sprintf("Done. Now give the stack a template that agrees: `anneal up %s -t FILE`.", target))
	default:
		Note(w, "Done.")
	}
}

// edit words the event of an edit.
func (t *tracker) edit(event state.Event) string {
	line := fmt.Sprintf("%-9s %s", edits[event.Action].done, t.subject(event))
	if detail := cmp.Or(event.Message, event.ID); event.Action == state.Move || event.Action == state.Forget && detail != "" {
		line += ": " + oneLine(detail)
	}
	return line
}
