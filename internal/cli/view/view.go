// Package view turns plans, events and stacks into text for people. It always
// writes colour, which the writers that it is given drop where they must.
package view

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"charm.land/lipgloss/v2"

	"anneal/internal/source"
	"anneal/internal/state"
)

var (
	plain   = lipgloss.NewStyle()
	strong  = plain.Bold(true)
	faint   = plain.Faint(true)
	good    = plain.Foreground(lipgloss.Green)
	caution = plain.Foreground(lipgloss.Yellow)
	grave   = plain.Foreground(lipgloss.Magenta)
	bad     = plain.Foreground(lipgloss.Red)
	alarm   = bad.Bold(true)
)

// inert spells out control characters, so that a name in a template or a cloud's
// message cannot drive the terminal. Line breaks and tabs stay.
func inert(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' && r != '\t' {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// oneLine is inert, for text that must not start a line or a column of its own.
func oneLine(text string) string { return spellBreaks.Replace(inert(text)) }

var spellBreaks = strings.NewReplacer("\n", `\n`, "\t", `\t`)

func indent(text, prefix string) string { return strings.ReplaceAll(text, "\n", "\n"+prefix) }

// Note prints a remark.
func Note(w io.Writer, text string) { fmt.Fprintln(w, inert(text)) }

// Error prints a failure.
func Error(w io.Writer, err error) {
	fmt.Fprintln(w, alarm.Render("error:"), indent(inert(strings.TrimSpace(err.Error())), "       "))
}

// Diagnostics prints mistakes and warnings, each after its position.
func Diagnostics(w io.Writer, diagnostics source.Diagnostics) {
	for _, d := range diagnostics {
		style := alarm
		if d.Severity == source.Warning {
			style = caution.Bold(true)
		}
		if d.File != "" {
			fmt.Fprint(w, strong.Render(oneLine(d.Pos.String())+":"), " ")
		}
		fmt.Fprintln(w, style.Render(string(d.Severity)+":"), indent(inert(d.Message), "  "))
		if d.Hint != "" {
			fmt.Fprintln(w, "  "+indent(inert(d.Hint), "  "))
		}
	}
}

// Scope says where a stack is.
func Scope(scope state.Scope) string {
	switch scope.Provider {
	case "sandbox":
		return "the sandbox"
	case "none":
		return "no cloud"
	case "aws":
		return fmt.Sprintf("AWS account %s (%s)", scope.Project, scope.Region)
	default:
		return fmt.Sprintf("project %s (%s)", scope.Project, scope.Region)
	}
}

// table prints rows in aligned columns.
func table(w io.Writer, rows [][]string) {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(aligned, oneLine(cell), "\t")
		}
		fmt.Fprintln(aligned)
	}
	aligned.Flush()
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}
