// Package source reads users' files: it owns the set of files that make up a
// stack, their YAML and JSON with positions, and the diagnostics that point
// into them.
package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Pos is a place in a file. Lines and columns count from 1; 0 means not known.
type Pos struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Severity says whether a diagnostic stops the run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one problem in a user's input. It never holds a secret.
type Diagnostic struct {
	Pos
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`        // the cause
	Hint     string   `json:"hint,omitempty"` // the likely fix
}

// Errorf returns an error at pos.
func Errorf(pos Pos, format string, args ...any) Diagnostic {
	return Diagnostic{Pos: pos, Severity: Error, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a warning at pos.
func Warnf(pos Pos, format string, args ...any) Diagnostic {
	return Diagnostic{Pos: pos, Severity: Warning, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns d with the likely fix.
func (d Diagnostic) WithHint(hint string) Diagnostic {
	d.Hint = hint
	return d
}

func (d Diagnostic) String() string {
	text := string(d.Severity) + ": " + d.Message
	if d.File != "" {
		text = d.Pos.String() + ": " + text
	}
	if d.Hint != "" {
		text += "\n  " + d.Hint
	}
	return text
}

// Diagnostics is everything found in one run. It is an error when it has one.
type Diagnostics []Diagnostic

// HasErrors reports whether any diagnostic is more than a warning.
func (ds Diagnostics) HasErrors() bool {
	return slices.ContainsFunc(ds, func(d Diagnostic) bool { return d.Severity == Error })
}

// Sorted returns the diagnostics in the order of their files, each one once.
func (ds Diagnostics) Sorted() Diagnostics {
	return slices.Compact(slices.SortedFunc(slices.Values(ds), func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column),
			cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity))
	}))
}

func (ds Diagnostics) Error() string {
	lines := make([]string, len(ds))
	for i, d := range ds {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}

// Suggest returns a hint for a name that is not among the known ones: the
// nearest if one is near, else the choices if they are few, else "".
func Suggest(name string, known []string) string {
	const few = 8
	if guess := Guess(name, known); guess != "" || len(known) == 0 || len(known) > few || len(name) > longestGuess {
		return guess
	}
	return "choose from: " + strings.Join(slices.Sorted(slices.Values(known)), ", ")
}

const longestGuess = 255 // comparing takes the square of the length

// Guess returns a hint that names the nearest of the known names, or "" if none is near.
func Guess(name string, known []string) string {
	if len(name) > longestGuess {
		return ""
	}
	known = slices.Sorted(slices.Values(known))
	nearest, limit := "", min(len(name)/3, 3)+1
	for _, candidate := range known {
		if len(candidate) > longestGuess {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance <= limit && distance < len(candidate) {
			nearest, limit = candidate, distance-1
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("did you mean %q?", nearest)
}
