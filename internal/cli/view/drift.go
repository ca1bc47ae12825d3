package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"anneal/internal/engine"
	"anneal/internal/words"
)

// Drift prints the findings under their objects, and then what was checked. repair is the command to suggest.
func Drift(w io.Writer, report *engine.DriftReport, repair string) {
	objects := 0
	for rest := report.Findings; len(rest) > 0; objects++ {
		first := rest[0]
		fmt.Fprintf(w, "%s  %s\n", strong.Render(oneLine(string(first.Address))), faint.Render(oneLine(first.Type+"  "+first.ID)))
		for ; len(rest) > 0 && rest[0].Address == first.Address && rest[0].ID == first.ID; rest = rest[1:] {
			finding(w, rest[0])
		}
		fmt.Fprintln(w)
	}
	for _, unchecked := range report.Unchecked {
		what := "anything but that it exists"
		if len(unchecked.Properties) > 0 {
			what = strings.Join(unchecked.Properties, ", ")
		}
		fmt.Fprintln(w, faint.Render(oneLine("Not compared in "+unchecked.Type+": "+what+".")))
	}
	checked := words.Count(report.Checked, "object")
	if objects == 0 {
		fmt.Fprintln(w, good.Render(fmt.Sprintf("No drift found in %s (%s).", report.Stack, checked)))
		return
	}
	fmt.Fprint(w, alarm.Render(fmt.Sprintf("Drift in %d of %s in %s.", objects, checked, report.Stack)))
	if slices.ContainsFunc(report.Findings, func(f engine.Finding) bool { return f.Irreparable == "" }) {
		fmt.Fprintf(w, " To put it back, run `%s`.", oneLine(repair))
	}
	fmt.Fprintln(w)
}

func finding(w io.Writer, f engine.Finding) {
	style := caution
	if f.Kind == engine.Deleted {
		style = bad
	}
	fmt.Fprintln(w, "  "+style.Render(oneLine(f.Message)))
	if f.Irreparable != "" {
		fmt.Fprintln(w, "    "+faint.Render(oneLine("# a repair leaves this: "+f.Irreparable)))
	}
}
