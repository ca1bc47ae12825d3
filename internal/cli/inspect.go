package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the stacks",
		Long:    "List the stacks in the state, of every project and region. It needs no cloud.",
		Example: "  anneal list --json",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, stacks, err := a.stacks(cmd.Context())
			if err != nil {
				return err
			}
			summaries := make([]view.StackSummary, len(stacks))
			for i, stack := range stacks {
				summaries[i] = view.NewStackSummary(stack)
			}
			if len(stacks) == 0 && !a.json {
				view.Note(a.stderr, "There are no stacks yet. Make one with `anneal up NAME -t FILE`.")
				return nil
			}
			return a.report(summaries, func(w io.Writer) { view.Stacks(w, summaries) })
		},
	}
}

// stackCommand completes a command that reads one stored stack.
func (a *app) stackCommand(cmd *cobra.Command, run func(context.Context, *state.Store, *state.Stack) error) *cobra.Command {
	if cmd.ValidArgsFunction = a.completeStack; cmd.Args == nil {
		cmd.Args = takes(1, 1)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		store, stack, err := a.findStack(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return run(cmd.Context(), store, stack)
	}
	return cmd
}

func describeStack(ctx context.Context, store *state.Store, stack *state.Stack) (view.StackReport, error) {
	objects, err := store.Objects(ctx, stack)
	if err != nil {
		return view.StackReport{}, err
	}
	report := view.NewStackReport(stack, objects)
	waits, err := store.Waits(ctx, stack)
	for _, at := range waits {
		report.Waiting = append(report.Waiting, view.Wait{Address: at.Address, For: at.Awaiting})
	}
	return report, err
}

func (a *app) showCommand() *cobra.Command {
	return a.stackCommand(&cobra.Command{
		Use:     "show NAME",
		Short:   "Show a stack's resources and outputs",
		Long:    "Show a stack as the last run left it, with its secrets masked. It needs no cloud.",
		Example: "  anneal show web",
	}, func(ctx context.Context, store *state.Store, stack *state.Stack) error {
		report, err := describeStack(ctx, store, stack)
		if err != nil {
			return err
		}
		return a.report(report, func(w io.Writer) { view.Stack(w, report) })
	})
}

func (a *app) eventsCommand() *cobra.Command {
	return a.stackCommand(&cobra.Command{
		Use:     "events NAME",
		Short:   "Show what has happened to a stack",
		Long:    "Show the start and end of every step of every run, oldest first. It needs no cloud.",
		Example: "  anneal events web",
	}, func(ctx context.Context, store *state.Store, stack *state.Stack) error {
		events, err := store.Events(ctx, stack)
		if err != nil {
			return err
		}
		return a.report(append([]state.Event{}, events...), func(w io.Writer) { view.Events(w, stack.Name, events) })
	})
}

func (a *app) outputCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "output NAME [KEY]",
		Short: "Print a stack's outputs, secrets included",
		Long: `Print the outputs of the last run that completed. This is the only command that
shows secrets. With a KEY it prints that value alone, and a string with no quotes.`,
		Example: `  anneal output web
  curl "$(anneal output web url)"`,
		Args: takes(1, 2),
	}
	return a.stackCommand(cmd, func(_ context.Context, store *state.Store, stack *state.Stack) error {
		outputs := value.Map(stack.Outputs.Entries()...)
		if stack.GoodRevision == 0 {
			return fmt.Errorf("stack %s has no outputs until a run completes; it is %s", stack.Name, state.Status(stack.Action, stack.Outcome))
		}
		keys := cmd.Flags().Args()[1:]
		for _, key := range keys {
			if !outputs.Has(key) {
				return withHint(fmt.Errorf("stack %s has no output %q", stack.Name, key), source.Suggest(key, outputs.Keys()))
			}
			outputs = outputs.Get(key)
		}
		if err := store.RequireKey(); err != nil && outputs.HasSecret() {
			return err
		}
		if outputs = outputs.Reveal(); len(keys) > 0 && !a.json {
			return printResult(view.Bare(outputs) + "\n")
		}
		return a.report(outputs, func(w io.Writer) { view.Values(w, "", outputs) })
	})
}

func (a *app) graphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph NAME",
		Short: "Draw a stack's dependencies, as Mermaid or DOT",
		Long: `Print a stack's resources as a graph. An arrow points at what a resource waits
for, whether its template says so or its type does. It needs no cloud.`,
		Example: `  anneal graph web
  anneal graph web --format dot | dot -Tsvg > web.svg`,
	}
	formats := map[string]func(*view.Graph, io.Writer){"mermaid": (*view.Graph).Mermaid, "dot": (*view.Graph).DOT}
	format := cmd.Flags().String("format", "mermaid", "mermaid or dot")
	completeFrom(cmd, "format", []string{"mermaid", "dot"})
	return a.stackCommand(cmd, func(ctx context.Context, store *state.Store, stack *state.Stack) error {
		draw := formats[*format]
		if draw == nil {
			return fmt.Errorf("--format must be mermaid or dot, not %q", *format)
		}
		objects, err := store.Objects(ctx, stack)
		if err != nil {
			return err
		}
		graph := view.NewGraph(objects)
		return a.report(graph, func(w io.Writer) { draw(graph, w) })
	})
}
