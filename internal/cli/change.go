package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/source"
	"anneal/internal/state"
)

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan NAME [-t FILE]",
		Short: "Show what up would change",
		Long: `Read the cloud and show what up would change, down to every nested stack and
group member. Nothing is written. Without -t the stored template is used.`,
		Example: `  anneal plan web -t stack.yaml -e env.yaml
  anneal plan web -p count=5 --detailed-exitcode`,
	}
	op := a.newOperation(cmd)
	op.registerPlanning(cmd)
	detailed := cmd.Flags().Bool("detailed-exitcode", false, "exit with 2 if there are changes")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		e, request, err := op.start(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		plan, err := e.Plan(cmd.Context(), request)
		if err == nil {
			err = op.foresee(cmd.Context(), plan)
		}
		if err != nil {
			return err
		}
		a.aimMoves(plan)
		view.Diagnostics(a.stderr, plan.Warnings)
		err = a.report(plan, func(w io.Writer) { view.Plan(w, plan) })
		if err == nil && *detailed && len(plan.Changes)+len(plan.Undecided) > 0 {
			return exitCode(2)
		}
		return err
	}
	return cmd
}

func (a *app) upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up NAME [-t FILE]",
		Short: "Create or update a stack, or finish doing so",
		Long: `Show the plan, ask, and carry it out. With -t, the command line is the stack's
whole definition. Without it the stored one is used, with any -p on top.

Ctrl-C stops cleanly. After a stop, a failure or a crash, run up again.`,
		Example: `  anneal up web -t stack.yaml -e env.yaml -p flavor=m1.small
  anneal up web -p count=5 --yes --rollback
  anneal up web --repair
  anneal up nodes -t nodes.yaml --from net -p Subnet=@net.SubnetIds[0]`,
	}
	op := a.newOperation(cmd)
	op.registerPlanning(cmd)
	rollback := op.registerApplying(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return op.up(cmd.Context(), args[0], *rollback, nil) }
	return cmd
}

// up plans, asks, applies and reports. scaling may be nil.
func (op *operation) up(ctx context.Context, name string, rollback bool, scaling *engine.Scaling) error {
	outliveReaders()
	if err := op.listen(ctx); err != nil {
		return err
	}
	e, request, err := op.start(ctx, name)
	if err != nil {
		return err
	}
	request.Rollback, request.Scale = rollback, scaling
	stack, err := e.Up(ctx, request)
	if err := op.finish(err, "up", name); err != nil {
		return err
	}
	if stack.Reason != "" {
		view.Note(op.stderr, stack.Reason)
	}
	warnings := op.review(ctx)
	var report view.StackReport
	if op.json { // it reads every object again
		if report, err = describeStack(ctx, e.Store, stack); err != nil {
			return err
		}
	}
	return op.report(outcome{report, op.plan.Changes, warnings}, func(w io.Writer) { view.Outputs(w, stack.Name, stack.Outputs) })
}

// outcome is the JSON result of up, scale and down.
type outcome struct {
	view.StackReport
	Changes  []engine.Change    `json:"changes"`
	Warnings source.Diagnostics `json:"warnings,omitempty"`
}

func (a *app) downCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "down NAME",
		Short: "Delete a stack",
		Long: `Show what would be deleted, ask, and delete it. Resources whose deletion policy is
Retain stay in the cloud. It needs no template, and a stack that is gone already
is a success.`,
		Example: "  anneal down web --yes",
	}
	op := a.newOperation(cmd)
	registerYes(cmd, &op.yes)
	op.registerResponseBucket(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		outliveReaders()
		ctx, name := cmd.Context(), args[0]
		op.plan = &engine.Plan{Changes: []engine.Change{}}
		e, request, err := op.start(ctx, name)
		if err == nil {
			err = e.Down(ctx, request)
		}
		if isAbsent(err) {
			err = op.whyAbsent(ctx, name)
		}
		if errors.Is(err, errNoStack) {
			view.Note(a.stderr, "Nothing to delete: "+err.Error())
			err = nil
		}
		if err := op.finish(err, "down", name); err != nil {
			return err
		}
		gone := &state.Stack{Name: name, Scope: op.scope(), Action: state.Delete, Outcome: state.Complete}
		return a.report(outcome{view.NewStackReport(gone, nil), op.plan.Changes, op.plan.Warnings}, func(io.Writer) {})
	}
	return cmd
}
