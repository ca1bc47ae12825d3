package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
)

func (a *app) historyCommand() *cobra.Command {
	return a.stackCommand(&cobra.Command{
		Use:   "history NAME",
		Short: "List a stack's revisions",
		Long: `List each definition that a stack has been given, oldest first, and how it differs
from the one before. Secrets are masked, and the text of files is not shown.
It needs no cloud.`,
		Example: "  anneal history web",
	}, func(ctx context.Context, store *state.Store, stack *state.Stack) error {
		revisions, err := offline(stack.Scope.Provider).engine(store).History(ctx, stack)
		if err != nil {
			return err
		}
		if err := store.RequireKey(); err != nil {
			view.Diagnostics(a.stderr, source.Diagnostics{source.Warnf(source.Pos{}, "what changed cannot be shown: %v", err)})
		}
		report := view.HistoryReport{Name: stack.Name, Status: state.Status(stack.Action, stack.Outcome), Revisions: revisions}
		return a.report(report, func(w io.Writer) { view.History(w, report) })
	})
}

func (a *app) revertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revert NAME REVISION",
		Short: "Take a stack back to an earlier revision",
		Long: `Run up with the template, files and parameters of a revision that history lists,
and any -p on top. It shows the plan, asks, and stores a new revision.

Sizes set by scale or by signals stay, as does the public URL. Other stacks'
outputs are read afresh. What was deleted since is made anew, without its data.`,
		Example: `  anneal revert web 3
  anneal revert web 3 -p image=debian-12 --yes --rollback`,
	}
	op := a.newOperation(cmd)
	op.registerPlanningWithoutFiles(cmd)
	rollback := op.registerApplying(cmd)
	cmd.Args = takes(1, 2)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, name := cmd.Context(), args[0]
		number, err := strconv.ParseUint(strings.TrimSpace(strings.Join(args[1:], "")), 10, 31)
		if err != nil {
			return fmt.Errorf("give the number of a revision; `anneal history %s` lists them", name+a.sameTarget())
		}
		op.definition.base = func(stored *template.Definition) (*template.Definition, error) {
			return op.revision(ctx, name, int(number), stored)
		}
		err = op.up(ctx, name, *rollback, nil)
		if isAbsent(err) {
			return op.whyAbsent(ctx, name)
		}
		return err
	}
	return cmd
}

// revision returns the definition to go back to, and warns of the sizes that do not.
func (op *operation) revision(ctx context.Context, name string, number int, stored *template.Definition) (*template.Definition, error) {
	definition, unreverted, err := op.cloud.engine(op.store).Revert(ctx, name, number, stored)
	for _, edit := range unreverted {
		view.Diagnostics(op.stderr, source.Diagnostics{
			source.Warnf(source.Pos{}, "%s has been scaled since revision %d, and revert does not undo that", edit.Name, number).
				WithHint("`anneal scale` sets its size"),
		})
	}
	return definition, err
}
