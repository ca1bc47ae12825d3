package cli

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/resource"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import NAME ADDRESS ID [ADDRESS ID]... [-t FILE]",
		Short: "Make objects that exist a stack's own",
		Long: `Show each object against its resource, ask, and store it as the stack's. Nothing is
written to the cloud. The next plan shows where an object differs from its template,
and from then on the stack updates and deletes it.

Give the template that has the resource with -t, unless the stored one does. For a
group or a nested stack, give an id for each resource in it, with commas between.`,
		Example: `  anneal import web database 6c1f0c9e-5a4e-4d0b-8f0a-2b1d1f6e7a31 -t stack.yaml
  anneal import web nodes/0/server old-1 nodes/1/server old-2
  anneal import net Vpc vpc-0a1b2c3d -t vpc.yaml`,
	}
	op := a.newOperation(cmd)
	op.definition.register(cmd)
	registerYes(cmd, &op.yes)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) < 3 || len(args)%2 == 0 || slices.ContainsFunc(args, func(arg string) bool { return strings.TrimSpace(arg) == "" }) {
			return errors.New("give the stack's name, and an address and an id for each object: anneal " + cmd.Use)
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var wanted []engine.Importation
		for pair := range slices.Chunk(args[1:], 2) {
			wanted = append(wanted, engine.Importation{Address: resource.Address(strings.Trim(pair[0], " "+resource.Separator)), ID: pair[1]})
		}
		ctx := cmd.Context()
		e, request, err := op.start(ctx, args[0])
		if err != nil {
			return err
		}
		var result *engine.Inheritance
		err = e.Import(ctx, request, wanted, func(inheritance *engine.Inheritance) error {
			result = inheritance
			view.Diagnostics(a.stderr, inheritance.Warnings)
			return a.showAndAsk(ctx, op.yes, func(w io.Writer) { view.ImportPlan(w, inheritance) })
		})
		if err != nil {
			return err
		}
		return a.report(result, func(w io.Writer) { view.Imported(w, result, a.sameTarget()) })
	}
	return cmd
}
