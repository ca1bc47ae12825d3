package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
)

func (a *app) driftCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift NAME",
		Short: "Show what was changed or deleted outside anneal",
		Long: `Compare each object of the stack with what its last run made of it, property by
property. Nothing is written. It exits with 2 if anything differs, and
up --repair puts that back.`,
		Example: `  anneal drift web
  anneal drift web --json`,
	}
	op := a.newOperation(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := op.drift(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		view.Diagnostics(a.stderr, report.Warnings)
		repair := "anneal up " + report.Stack + a.sameTarget() + " --repair"
		if err := a.report(report, func(w io.Writer) { view.Drift(w, report, repair) }); err != nil || len(report.Findings) == 0 {
			return err
		}
		return exitCode(2)
	}
	return cmd
}

func (op *operation) drift(ctx context.Context, name string) (report *engine.DriftReport, err error) {
	if _, _, err := op.findStack(ctx, name); err != nil { // a slip in the name needs no login
		return nil, err
	}
	e, request, err := op.start(ctx, name)
	if err == nil {
		report, err = e.Drift(ctx, request)
	}
	if isAbsent(err) {
		err = op.whyAbsent(ctx, name)
	}
	return report, err
}
