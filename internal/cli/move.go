package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
)

func (a *app) moveCommand() *cobra.Command {
	return a.editCommand(state.Move, 3, 3, &cobra.Command{
		Use:   "move NAME OLD NEW",
		Short: "Give a resource, group or nested stack another address",
		Long: `Change an address in the state, so that a template that renames or rearranges a
resource keeps its object. It needs no cloud, and changes nothing there.

Then run up with the new template. Until that completes, anneal refuses any plan
that would undo the move.`,
		Example: `  anneal move web server frontend        # it was renamed
  anneal move web db storage/db          # into a nested stack
  anneal move web worker workers/0       # into a group
  anneal up web -t stack.yaml`,
	})
}

func (a *app) forgetCommand() *cobra.Command {
	cmd := a.editCommand(state.Forget, 2, 2, &cobra.Command{
		Use:   "forget NAME ADDRESS | NAME --all",
		Short: "Take a resource out of a stack, and leave it in the cloud",
		Long: `Take a resource, or a group or nested stack with all that is in it, out of the
state. Its objects stay in the cloud, and anneal never touches them again.

Then run up with a template that lacks it. Until that completes, anneal refuses to
make it again from the stored definition. With --all, the stack itself is forgotten.`,
		Example: `  anneal forget web data_volume
  anneal up web -t stack.yaml`,
	})
	all, withAddress := cmd.Flags().Bool("all", false, "forget the whole stack"), cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *all {
			return takes(1, 1)(cmd, args)
		}
		return withAddress(cmd, args)
	}
	return cmd
}

func (a *app) protectCommand() *cobra.Command {
	return a.editCommand(state.Protect, 1, 2, &cobra.Command{
		Use:   "protect NAME [ADDRESS]",
		Short: "Forbid deleting or replacing a stack or a resource",
		Long: `Refuse every plan that would delete, replace or erase a resource, or anything in a
group or nested stack. With no address, that holds for the whole stack. Other
updates and new resources are allowed. It binds anneal, and not the cloud's own tools.`,
		Example: `  anneal protect web db
  anneal protect web`,
	})
}

func (a *app) unprotectCommand() *cobra.Command {
	return a.editCommand(state.Unprotect, 1, 2, &cobra.Command{
		Use:     "unprotect NAME [ADDRESS]",
		Short:   "Lift a protection",
		Long:    "Lift what protect set with the same arguments. `anneal show` lists the protections.",
		Example: "  anneal unprotect web db",
	})
}

// editCommand completes a command that changes the state alone. Its arguments are a stack and then addresses.
func (a *app) editCommand(action state.Action, least, most int, cmd *cobra.Command) *cobra.Command {
	var yes bool
	registerYes(cmd, &yes)
	cmd.ValidArgsFunction = a.completeAddress
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && len(args) < least {
			return fmt.Errorf("an address is missing: anneal %s", cmd.Use)
		}
		return takes(least, most)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var addresses [2]resource.Address
		for i, arg := range args[1:] {
			if addresses[i] = resource.Address(strings.Trim(strings.TrimSpace(arg), resource.Separator)); addresses[i] == "" {
				return fmt.Errorf("%q is no address; `anneal show %s` lists them", arg, args[0])
			}
		}
		return a.edit(cmd.Context(), &engine.StateEdit{Stack: args[0], Action: action, Address: addresses[0], To: addresses[1]}, yes)
	}
	return cmd
}

func (a *app) edit(ctx context.Context, edit *engine.StateEdit, yes bool) error {
	store, stack, err := a.findStack(ctx, edit.Stack)
	if err != nil {
		return err
	}
	e := &engine.Engine{Store: store, Scope: stack.Scope, Catalog: offline(stack.Scope.Provider).catalog()}
	err = e.Edit(ctx, edit, func() error {
		view.Diagnostics(a.stderr, edit.Warnings)
		return a.showAndAsk(ctx, yes, func(w io.Writer) { view.StateEdit(w, edit) })
	})
	if err != nil {
		return err
	}
	view.StateEdited(a.stderr, edit, stack.Name+a.sameTarget())
	return a.report(edit, func(io.Writer) {})
}

// aimMoves gives the commands that a plan suggests the flags that reach its stack.
func (a *app) aimMoves(plan *engine.Plan) {
	mover := *a
	mover.aws.ResponseBucket = "" // which move does not take
	for i := range plan.Twins {
		command := &plan.Twins[i].Command
		words, _, _ := strings.Cut(*command, " -- ")
		*command = words + mover.sameTarget() + (*command)[len(words):]
	}
}
