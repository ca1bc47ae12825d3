package view

import (
	"fmt"
	"io"

	"anneal/internal/check"
	"anneal/internal/words"
)

// Check prints each finding under the object to look at, and then what was checked.
func Check(w io.Writer, report check.Report) {
	for _, f := range report.Findings {
		heading := strong.Render(oneLine(f.Address))
		if f.Stack != "" {
			heading += faint.Render(oneLine(fmt.Sprintf("  %s, in stack %s", f.ID, f.Stack)))
		}
		fmt.Fprintf(w, "%s\n  %s\n  Why: %s.\n  Fix: %s.\n\n", heading, bad.Render(oneLine(f.Effect)+"."), oneLine(f.Cause), oneLine(f.Fix))
	}
	for _, sentence := range report.Checked {
		fmt.Fprintln(w, oneLine(sentence))
	}
	if len(report.Findings) == 0 {
		fmt.Fprintln(w, good.Render("No findings."))
	} else {
		fmt.Fprintln(w, alarm.Render(words.Count(len(report.Findings), "finding")+"."))
	}
}
