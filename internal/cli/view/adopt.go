package view

import (
	"fmt"
	"io"

	"anneal/internal/engine"
	"anneal/internal/words"
)

// Adoption is the result of adopt. It has an Inheritance only if this run took the stack.
type Adoption struct {
	*engine.Inheritance
	Stack      string      `json:"stack"`
	HeatStatus string      `json:"heat_status,omitempty"`
	HeldByHeat bool        `json:"held_by_heat"`
	Dropped    []string    `json:"dropped,omitempty"`
	Saved      *SavedFiles `json:"saved,omitempty"`
}

// SavedFiles is where a definition was written.
type SavedFiles struct {
	Template    string   `json:"template"`
	Environment string   `json:"environment"`
	Hidden      []string `json:"hidden_parameters,omitempty"` // that the environment lacks
}

// AdoptionPlan prints what an adoption would take, what it would not, and what is left to do.
func AdoptionPlan(w io.Writer, a Adoption, release bool) {
	const few = 5
	fmt.Fprintf(w, "%s is %s in Heat, with these resources:\n", strong.Render(a.Stack), oneLine(a.HeatStatus))
	inherited(w, a.Inheritance)
	fmt.Fprintln(w, "\n"+caution.Render("These do not carry over:"))
	losses := append([]string{"Heat's events"}, a.Dropped...)
	if len(a.Signalled) > 0 {
		losses = append(losses, "the signal and metadata URLs of "+words.Some(a.Signalled, few)+": they get new ones, and Heat's end with the release")
	}
	if len(a.Holders) > 0 {
		losses = append(losses, "the old URLs within "+words.Some(a.Holders, few)+": a guest keeps those until it is rebuilt; `anneal up --repair` gives an alarm the new ones")
	}
	for _, loss := range losses {
		fmt.Fprintln(w, "  - "+oneLine(loss))
	}
	afterwards(w, a.Inheritance)
	if release {
		fmt.Fprintln(w)
		Release(w, a.Stack)
	}
}

// Release says what a release does.
func Release(w io.Writer, stack string) {
	fmt.Fprintf(w, "Heat will forget %s, and delete none of its objects. That cannot be undone.\n", stack)
}

// Adopted says how an adoption has ended, and how to go on. flags reach the same stack.
func Adopted(w io.Writer, a Adoption, flags string) {
	if a.HeldByHeat {
		fmt.Fprintf(w, "%s Heat holds it too, until you run `anneal adopt %s --from-heat --release%s`.\n", good.Render(a.Stack+" is adopted."), a.Stack, flags)
	} else {
		fmt.Fprintln(w, good.Render(a.Stack+" is anneal's alone."))
	}
	if a.Saved == nil {
		return
	}
	for _, name := range a.Saved.Hidden {
		flags = " -p " + name + "=..." + flags
	}
	fmt.Fprintln(w, oneLine(fmt.Sprintf("To change it, edit the saved files and run `anneal up %s -t %s -e %s%s`.", a.Stack, a.Saved.Template, a.Saved.Environment, flags)))
}

// ImportPlan prints what an import would take, and what is left to do.
func ImportPlan(w io.Writer, inheritance *engine.Inheritance) {
	fmt.Fprintf(w, "These become part of %s, which will update and delete them from now on:\n", strong.Render(inheritance.Stack))
	inherited(w, inheritance)
	afterwards(w, inheritance)
}

// Imported says how an import has ended.
func Imported(w io.Writer, inheritance *engine.Inheritance, flags string) {
	text := good.Render("Imported.")
	if len(inheritance.Next.Changes) > 0 {
		text += fmt.Sprintf(" Run `anneal up %s%s` for the rest.", inheritance.Stack, flags)
	}
	fmt.Fprintln(w, text)
}

// inherited lists the objects, or if they are many, how many there are of each type.
func inherited(w io.Writer, inheritance *engine.Inheritance) {
	const most = 40
	var rows, totals [][]string
	counts := map[string]int{}
	for _, o := range inheritance.Objects {
		rows = append(rows, []string{"  " + string(o.Address), o.Type, o.ID})
		if counts[o.Type]++; counts[o.Type] == 1 {
			totals = append(totals, []string{"", o.Type})
		}
	}
	if len(rows) > most {
		rows = totals
		for _, row := range rows {
			row[0] = fmt.Sprintf("%6d", counts[row[1]])
		}
	}
	table(w, rows)
}

func afterwards(w io.Writer, inheritance *engine.Inheritance) {
	switch next := inheritance.Next; {
	case next == nil:
		fmt.Fprintln(w, "\nIts definition has the mistakes above, so the next up needs another.")
	case len(next.Changes)+len(next.Undecided) == 0:
		fmt.Fprintln(w, "\nNothing is written to the cloud, and the next plan is empty.")
	default:
		fmt.Fprintln(w, "\nNothing is written to the cloud now. The next up would do this:")
		Plan(w, next)
	}
}
