package view

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"anneal/internal/engine"
	"anneal/internal/state"
	"anneal/internal/value"
)

// HistoryReport is a stack's revisions. Its JSON fields are a promise.
type HistoryReport struct {
	Name      string            `json:"name"`
	Status    string            `json:"status"`
	Revisions []engine.Revision `json:"revisions"`
}

// History prints revisions, with a line for each change.
func History(w io.Writer, report HistoryReport) {
	rows := [][]string{{"REVISION", "STORED", "NOTE", "CHANGES"}}
	for _, r := range report.Revisions {
		row := []string{strconv.Itoa(r.Number), r.Time.Format(time.DateTime), revisionNotes(r, report.Status)}
		if len(r.Edits) == 0 {
			rows = append(rows, row)
		}
		for _, edit := range r.Edits {
			rows, row = append(rows, append(row, Edit(edit))), make([]string, len(row))
		}
	}
	table(w, rows)
}

func revisionNotes(r engine.Revision, status string) string {
	var notes []string
	switch {
	case r.Current && r.LastGood:
		notes = append(notes, "current, last good")
	case r.Current:
		notes = append(notes, "current, "+status)
	case r.LastGood:
		notes = append(notes, "last good")
	}
	if r.Automatic {
		notes = append(notes, "by a signal")
	}
	if r.SameAs != 0 {
		notes = append(notes, fmt.Sprintf("same as %d", r.SameAs))
	}
	return strings.Join(notes, ", ")
}

// Edit puts a difference between two definitions in a few words.
func Edit(edit engine.Edit) string {
	brief := func(v value.Value) string { return ansi.Truncate(shown(v), valueWidth, "...") }
	what := strings.TrimSpace(strings.ReplaceAll(string(edit.Subject), "_", " ") + " " + edit.Name)
	switch {
	case edit.Subject == engine.OfSize && edit.Action != state.Delete:
		return fmt.Sprintf("%s scaled to %s", edit.Name, edit.After)
	case edit.Subject == engine.OfRemovals && edit.Action != state.Delete:
		return fmt.Sprintf("%s is without the members %s", edit.Name, brief(edit.After))
	case edit.Action == state.Delete:
		return what + " removed"
	case edit.Action == state.Create && edit.After.IsNull():
		return what + " added"
	case edit.Action == state.Create:
		return what + ": " + brief(edit.After)
	case edit.Before.IsNull() && edit.After.IsNull():
		return what + " changed"
	default:
		return what + ": " + brief(edit.Before) + " -> " + brief(edit.After)
	}
}
