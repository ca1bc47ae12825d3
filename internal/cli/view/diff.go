package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"anneal/internal/engine"
	"anneal/internal/state"
	"anneal/internal/value"
)

const valueWidth = 72

// detail is one property of a change, or a remark.
type detail struct {
	label, text, mark string
	lines             []string // for a change too long for text
	varies            bool     // between the members that were folded together
}

func describe(diff engine.Diff, action state.Action) detail {
	d := detail{label: oneLine(diff.Name) + ":"}
	switch {
	case diff.Replaces:
		d.mark = grave.Render("(forces replacement)")
	case diff.LosesData:
		d.mark = alarm.Render("(erases its data)")
	}
	if action == state.Create {
		d.text = ansi.Truncate(shown(diff.After), valueWidth, "...")
		return d
	}
	if d.text = shown(diff.Before) + " -> " + shown(diff.After); len(d.text) > valueWidth {
		d.text, d.lines = "", differences(diff.Before, diff.After)
	}
	return d
}

func shown(v value.Value) string {
	if v.IsNull() {
		return "(not set)"
	}
	return oneLine(v.String())
}

// differences lists the parts that only one of two long values has.
func differences(before, after value.Value) []string {
	removed, added := without(parts(before), parts(after)), without(parts(after), parts(before))
	if len(removed)+len(added) == 0 { // only the order changes, or a secret
		removed, added = parts(before), parts(after)
	}
	var lines []string
	for _, part := range removed {
		lines = append(lines, bad.Render("- "+part))
	}
	for _, part := range added {
		lines = append(lines, good.Render("+ "+part))
	}
	return lines
}

// parts splits a value into its items, entries or lines.
func parts(v value.Value) (texts []string) {
	switch {
	case v.IsNull():
	case v.IsSecret():
		texts = append(texts, shown(v))
	case v.Kind() == value.KindList:
		for _, item := range v.Items() {
			texts = append(texts, shown(item))
		}
	case v.Kind() == value.KindMap:
		for key, item := range v.All() {
			texts = append(texts, oneLine(key)+": "+shown(item))
		}
	case strings.Contains(v.Str(), "\n"):
		texts = strings.Split(inert(v.Str()), "\n")
	default:
		texts = append(texts, shown(v))
	}
	return texts
}

// without returns the texts that are left when each of the others has cancelled one.
func without(texts, others []string) (left []string) {
	count := map[string]int{}
	for _, text := range others {
		count[text]++
	}
	for _, text := range texts {
		if count[text]--; count[text] < 0 {
			left = append(left, text)
		}
	}
	return left
}

func (d detail) print(w io.Writer, margin string) {
	line := margin + d.label
	if d.text != "" {
		line += " " + d.text
	}
	if d.varies {
		line += "  " + faint.Render("(the first member's; others differ)")
	}
	if d.mark != "" {
		line += "  " + d.mark
	}
	fmt.Fprintln(w, line)
	for _, line := range d.lines {
		fmt.Fprintln(w, margin+"  "+line)
	}
}
