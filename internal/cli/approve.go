package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/state"
)

// approve shows a plan and asks, unless there is nothing to ask about.
func (op *operation) approve(ctx context.Context, plan *engine.Plan) error {
	op.plan = plan
	if err := op.foresee(ctx, plan); err != nil {
		return err
	}
	plan.Warnings = append(plan.Warnings, op.warnOfSilence(plan)...)
	op.aimMoves(plan)
	view.Diagnostics(op.stderr, plan.Warnings)
	harmless := len(plan.Changes)+len(plan.Undecided) == 0 && !plan.Redefined && plan.Action != state.Delete
	return op.showAndAsk(ctx, op.yes || harmless, func(w io.Writer) { view.Plan(w, plan) })
}

// showAndAsk shows what a command would do, and fails unless that is agreed to, beforehand or on the terminal.
func (a *app) showAndAsk(ctx context.Context, agreed bool, show func(io.Writer)) error {
	if !a.json {
		show(a.stdout)
	}
	if agreed {
		return nil
	}
	if !isTerminal(os.Stdin) {
		return errors.New("there is no terminal to ask on, so nothing was changed; add --yes to go ahead")
	}
	if a.json || !isTerminal(os.Stdout) {
		show(a.stderr) // nobody is asked to approve what they cannot see
	}

	fmt.Fprint(a.stderr, "\nGo ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the end of input is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
	}
	view.Note(a.stderr, "Nothing was changed.")
	return exitCode(1)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// terminalSize gives zeros for a terminal that does not know its size.
func terminalSize() (width, height int) {
	width, height, _ = term.GetSize(int(os.Stderr.Fd()))
	return width, height
}

// observe shows an event, in a view that starts with the first.
func (op *operation) observe(event state.Event) {
	if op.progress == nil {
		switch {
		case op.json:
			op.progress = view.JSONLines(os.Stderr)
		case isTerminal(os.Stderr) && op.stderr.Profile != colorprofile.NoTTY && len(op.plan.Changes) > 0:
			op.progress = view.Live(op.stderr, terminalSize, op.plan)
		default:
			op.progress = view.Lines(op.stderr, op.plan.Stack)
		}
		op.interrupts.progress.Store(&op.progress)
	}
	op.progress.Observe(event)
}
