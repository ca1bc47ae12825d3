package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/provider/builtin"
	"anneal/internal/resource"
	"anneal/internal/server/work"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

func (a *app) signalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "signal NAME ADDRESS [--data JSON]",
		Short: "Send a signal by hand",
		Long: `Signal a wait condition's handle, a deployment or a scaling policy, or clear a hook.
It goes straight into the state, so it needs no server. A scaling is carried out
here, within the policy's cooldown and bounds, unless a server takes it first.`,
		Example: `  anneal signal web handle
  anneal signal web handle --data '{"status": "FAILURE", "reason": "no disk"}'
  anneal signal web grow
  anneal signal web server --data '{"unset_hook": "pre-create"}'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return fmt.Errorf("give the resource's address too, as `anneal show` prints it: anneal %s", cmd.Use)
			}
			return takes(2, 2)(cmd, args)
		},
	}
	data := cmd.Flags().String("data", "", "the signal's body, a `JSON` object")
	return a.stackCommand(cmd, func(ctx context.Context, store *state.Store, stack *state.Stack) error {
		if body, err := value.ParseJSON([]byte(*data)); *data != "" && (err != nil || body.Kind() != value.KindMap) {
			return errors.New(`--data must be a JSON object, such as '{"status": "SUCCESS"}'`)
		}
		return a.signal(ctx, store, builtin.Signal{Stack: stack, Body: []byte(*data), Trusted: true}, cmd.Flags().Arg(1))
	})
}

func (a *app) signal(ctx context.Context, store *state.Store, signal builtin.Signal, address string) error {
	outliveReaders()
	at, err := findResource(ctx, store, signal.Stack, resource.Address(strings.Trim(address, resource.Separator)))
	if err != nil {
		return err
	}
	var e *engine.Engine
	if signal.Address, signal.Object = at.Address, at.Object; at.Type == builtin.ScalingPolicyType {
		if e, err = a.engineOf(ctx, signal.Stack); err != nil { // before the signal is stored, and has to be carried out
			return err
		}
	}
	receipt, err := signal.Send(ctx, store)
	if err != nil {
		return err
	}
	if !receipt.Accepted && e != nil {
		if err := a.finishScalings(ctx, e, signal.Stack); err != nil {
			return err
		}
	}
	if !receipt.Accepted && !a.json {
		return fmt.Errorf("the signal to %s is refused: %s", at.Address, receipt.Reason)
	}
	if err := a.report(receipt, func(w io.Writer) { view.Receipt(w, at.Address, receipt.Reason) }); err != nil {
		return err
	}
	switch {
	case !receipt.Accepted:
		return exitCode(1)
	case receipt.Queued:
		return a.attend(ctx, e, signal.Stack)
	default:
		return nil
	}
}

func findResource(ctx context.Context, store *state.Store, stack *state.Stack, address resource.Address) (*state.Standing, error) {
	if err := store.RequireKey(); err != nil {
		return nil, err
	}
	standings, err := store.Standings(ctx, stack)
	if err != nil {
		return nil, err
	}
	addresses := make([]string, len(standings))
	for i, at := range standings {
		if addresses[i] = string(at.Address); at.Address == address {
			return at, nil
		}
	}
	return nil, withHint(fmt.Errorf("stack %s has no resource %q", stack.Name, address), source.Suggest(string(address), addresses))
}

// engineOf logs in to where a stack is.
func (a *app) engineOf(ctx context.Context, stack *state.Stack) (*engine.Engine, error) {
	c, err := a.connectTo(ctx, stack)
	if err != nil {
		return nil, err
	}
	return a.newEngine(ctx, c)
}

// finishScalings carries out any that were cut short. With no server they would shut out every later signal.
func (a *app) finishScalings(ctx context.Context, e *engine.Engine, stack *state.Stack) error {
	due, err := e.Store.Operations(ctx, stack)
	if len(due) == 0 || slices.ContainsFunc(due, func(op *state.Operation) bool { return op.Adjustment == nil }) {
		return err
	}
	view.Note(a.stderr, "An earlier scaling has yet to finish.")
	return a.attend(ctx, e, stack)
}

// attend carries out what is in a stack's inbox, as a server would.
func (a *app) attend(ctx context.Context, e *engine.Engine, stack *state.Stack) error {
	progress, failed := view.Lines(a.stderr, stack.Name), false
	if a.json {
		progress = view.JSONLines(a.stderr)
	}
	defer progress.Close()
	operator := work.Operator{
		Store:   e.Store,
		Connect: func(context.Context, *state.Stack) (*engine.Engine, error) { return e, nil },
		Observe: func(_ *state.Stack, event state.Event) {
			failed = failed || event.Outcome == state.Failed
			progress.Observe(event)
		},
	}
	err := operator.Attend(ctx, stack.Scope, stack.Name)
	if locked, taken := errors.AsType[*state.LockedError](err); taken {
		view.Note(a.stderr, "It is left to "+locked.Holder+".")
		return nil
	} else if err == nil && failed {
		return exitCode(1)
	}
	return err
}
