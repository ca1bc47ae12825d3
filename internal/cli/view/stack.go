package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// StackSummary is a stack's line in the list. Its JSON fields are a promise.
type StackSummary struct {
	Name   string `json:"name"`
	ID     string `json:"id"`
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	state.Scope
	CreatedAt time.Time `json:"created_at,omitzero"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}

// StackReport is a whole stack, with secrets masked. Its JSON fields are a promise.
type StackReport struct {
	StackSummary
	Resources []ResourceReport `json:"resources"`
	Outputs   value.Value      `json:"outputs"`
	Waiting   []Wait           `json:"waiting,omitempty"`

	Protected []resource.Address `json:"protected,omitempty"` // "" is the whole stack
	Pending   []Departure        `json:"pending,omitempty"`
}

// Departure is a move or a forget that the stack's definition has yet to follow.
type Departure struct {
	Action  state.Action     `json:"action"`
	Address resource.Address `json:"address"`
	To      resource.Address `json:"to,omitempty"`
}

// Wait is what a run under way is waiting for.
type Wait struct {
	Address resource.Address `json:"address"`
	For     string           `json:"for"`
}

// ResourceReport is one object of a stack.
type ResourceReport struct {
	Address resource.Address `json:"address"`
	Type    string           `json:"type"`
	ID      string           `json:"id"`
	Status  string           `json:"status"`
	Reason  string           `json:"reason,omitempty"`

	Protected bool `json:"protected,omitempty"`
}

// NewStackSummary summarises a stack.
func NewStackSummary(stack *state.Stack) StackSummary {
	return StackSummary{
		Name: stack.Name, ID: stack.ID, Status: state.Status(stack.Action, stack.Outcome), Reason: stack.Reason,
		Scope: stack.Scope, CreatedAt: stack.CreatedAt, UpdatedAt: stack.UpdatedAt,
	}
}

// NewStackReport describes a stack and its objects.
func NewStackReport(stack *state.Stack, objects []state.Object) StackReport {
	report := StackReport{StackSummary: NewStackSummary(stack), Resources: []ResourceReport{}, Outputs: masked(value.Map(stack.Outputs.Entries()...))}
	for _, o := range inTreeOrder(objects) {
		action, outcome := o.Progress()
		if outcome == state.InProgress && stack.Outcome != state.InProgress {
			outcome = state.Interrupted
		}
		report.Resources = append(report.Resources, ResourceReport{
			Address: o.Address, Type: o.Type, ID: o.ID, Status: state.Status(action, outcome), Reason: cmp.Or(o.Fault, o.Unhealthy),
			Protected: len(stack.Settings.Protected.Covering(o.Address)) > 0,
		})
	}
	for _, p := range stack.Settings.Protected {
		report.Protected = append(report.Protected, p.Address)
	}
	for _, d := range stack.Settings.Departures {
		action := state.Move
		if d.To == "" {
			action = state.Forget
		}
		report.Pending = append(report.Pending, Departure{action, d.From, d.To})
	}
	return report
}

// masked makes a secret that is unknown, for want of the key, print like any other.
func masked(v value.Value) value.Value {
	if v.IsSecret() {
		return value.Null.AsSecret()
	}
	return v.Transform(masked)
}

// inTreeOrder sorts objects by address, less the creates that were given up.
func inTreeOrder(objects []state.Object) []state.Object {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o state.Object) bool { return o.Phase == state.Lost && o.ID == "" })
	slices.SortStableFunc(objects, func(a, b state.Object) int { return a.Address.Compare(b.Address) })
	return objects
}

// Stacks prints a list of stacks.
func Stacks(w io.Writer, stacks []StackSummary) {
	rows := [][]string{{"NAME", "STATUS", "UPDATED", "WHERE"}}
	for _, stack := range stacks {
		rows = append(rows, []string{stack.Name, stack.Status, stack.UpdatedAt.Format(time.DateTime), Scope(stack.Scope)})
	}
	table(w, rows)
}

// Stack prints one stack.
func Stack(w io.Writer, stack StackReport) {
	fmt.Fprintf(w, "%s  %s\nid %s, in %s, last run %s\n",
		strong.Render(stack.Name), stack.Status, stack.ID, oneLine(Scope(stack.Scope)), stack.UpdatedAt.Format(time.DateTime))
	if stack.Reason != "" {
		fmt.Fprintln(w, bad.Render("reason:"), indent(inert(stack.Reason), "        "))
	}
	for _, wait := range stack.Waiting {
		fmt.Fprintln(w, caution.Render("waiting:"), oneLine(string(wait.Address)+", for "+wait.For))
	}
	for _, address := range stack.Protected {
		fmt.Fprintln(w, good.Render("protected:"), oneLine(cmp.Or(string(address), "the whole stack")))
	}
	for _, d := range stack.Pending {
		what := string(d.Address) + " was forgotten"
		if d.Action == state.Move {
			what = fmt.Sprintf("%s was moved to %s", d.Address, d.To)
		}
		fmt.Fprintln(w, caution.Render("pending:"), oneLine(what)+", and no up has completed since")
	}
	rows := [][]string{{"ADDRESS", "TYPE", "STATUS", "ID"}}
	for _, r := range stack.Resources {
		rows = append(rows, []string{string(r.Address), r.Type, r.Status, r.ID})
	}
	fmt.Fprintln(w)
	table(w, rows)
	Outputs(w, stack.Name, stack.Outputs)
}

// Outputs prints a stack's outputs, if it has any, with secrets masked.
func Outputs(w io.Writer, stack string, outputs value.Value) {
	if outputs.Len() == 0 {
		return
	}
	fmt.Fprintf(w, "\n%s\n", strong.Render("Outputs:"))
	Values(w, "  ", outputs)
	if outputs.HasSecret() {
		fmt.Fprintln(w, faint.Render("`anneal output "+stack+"` shows the secret ones."))
	}
}

// Values prints each entry of a map on a line. A long map within it gets a line for each of its own.
func Values(w io.Writer, margin string, values value.Value) {
	const long = 160
	for key, v := range values.All() {
		if text := v.String(); len(text) > long && v.Kind() == value.KindMap && !v.IsSecret() {
			fmt.Fprintf(w, "%s%s:\n", margin, oneLine(key))
			Values(w, margin+"  ", v)
		} else {
			fmt.Fprintf(w, "%s%s: %s\n", margin, oneLine(key), oneLine(text))
		}
	}
}

// Bare returns one value for a script: a string exactly as it is, anything else as JSON.
func Bare(v value.Value) string {
	if v.Kind() == value.KindString && !v.IsSecret() {
		return v.Str()
	}
	return v.String()
}

// Receipt prints what came of a signal.
func Receipt(w io.Writer, address resource.Address, reason string) {
	fmt.Fprintln(w, oneLine(string(address)+": "+reason))
}

// Events prints a stack's history.
func Events(w io.Writer, stack string, events []state.Event) {
	steps := newTracker(stack)
	for _, event := range events {
		fmt.Fprintln(w, faint.Render(event.Time.Format(time.DateTime)), steps.track(event))
	}
}
