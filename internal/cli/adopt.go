package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/provider/openstack/heat"
	"anneal/internal/state"
	"anneal/internal/template"
)

const heatName = "Heat"

// adoption is one run of adopt.
type adoption struct {
	*operation
	release bool
	saveTo  string

	engine  *engine.Engine
	request engine.Request
	result  view.Adoption
}

func (a *app) adoptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt NAME --from-heat [--release]",
		Short: "Take a live stack over from Heat",
		Long: `Read a stack's definition and objects from Heat, show them, ask, and store them as
a stack of anneal's. Nothing is written to the cloud, and all of it is taken or none.

With --release, Heat is then made to forget the stack without deleting any object.
That can be done later, and after a stop or a crash the same command finishes it.`,
		Example: `  anneal adopt web --from-heat --save web/
  anneal adopt web --from-heat --release`,
	}
	ad := &adoption{operation: a.newOperation(cmd)}
	cmd.ValidArgsFunction, ad.definition.cmd = cobra.NoFileCompletions, cmd
	flags := cmd.Flags()
	fromHeat := flags.Bool("from-heat", false, "take the stack of that name in the project's Heat")
	flags.BoolVar(&ad.release, "release", false, "have Heat forget the stack afterwards")
	flags.StringVar(&ad.saveTo, "save", "", "write the template, the environment and their files into this `folder`")
	flags.StringArrayVarP(&ad.definition.parameters, "parameter", "p", nil, "a parameter that Heat hides, as `KEY=VALUE`; repeat it; any other is asked for")
	flags.StringArrayVarP(&ad.definition.environments, "environment", "e", nil, "a Heat environment `file` to take the hidden parameters from; repeat it")
	flags.StringVar(&ad.definition.publicURL, "public-url", defaultPublicURL, "the `URL` that the new signal URLs start with")
	registerYes(cmd, &ad.yes)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !*fromHeat:
			return errors.New("say where the stack is now: add --from-heat")
		case a.chosenProvider() != "" && a.chosenProvider() != openstackProvider:
			return errors.New("only a real OpenStack has a Heat to adopt from; choose one with --os-cloud")
		}
		outliveReaders()
		if err := ad.run(cmd.Context(), args[0]); err != nil {
			return err
		}
		return a.report(ad.result, func(w io.Writer) { view.Adopted(w, ad.result, a.sameTarget()) })
	}
	return cmd
}

func (ad *adoption) run(ctx context.Context, name string) error {
	stored, held, err := ad.find(ctx, name)
	if err != nil {
		return err
	}
	ad.result = view.Adoption{Stack: name, HeldByHeat: stored == nil || stored.Settings.HeldBy != ""}
	if !ad.result.HeldByHeat && ad.saveTo != "" {
		return errors.New("--save reads Heat's copy of the stack, and Heat has none")
	} else if !ad.result.HeldByHeat {
		return nil
	}
	takes := stored == nil
	if stored != nil && held != nil && held.ChangedAt().After(stored.Settings.HeldAsOf) && !held.Releasing() {
		if takes, err = ad.engine.Untouched(ctx, stored); err != nil {
			return err
		}
		view.Note(ad.stderr, "Heat has changed the stack since it was adopted.")
	}
	switch {
	case takes:
		err = ad.take(ctx, held)
	case ad.saveTo != "":
		_, _, err = ad.unpack(ctx, held)
	}
	if err != nil || !ad.release {
		return err
	}
	if !takes { // or else it has been asked
		if err := ad.showAndAsk(ctx, ad.yes, func(w io.Writer) { view.Release(w, name) }); err != nil {
			return err
		}
	}
	err = ad.engine.Release(ctx, ad.request, func(ctx context.Context, stack *state.Stack) error { return ad.letGo(ctx, stack, held) })
	ad.result.HeldByHeat = err != nil
	return err
}

// find logs in, and returns the stack as the state has it and as Heat does. One of them may be nil.
func (ad *adoption) find(ctx context.Context, name string) (stored *state.Stack, held *heat.Stack, err error) {
	if err := errors.Join(engine.CheckName(name), ad.definition.checkValues()); err != nil {
		return nil, nil, err
	}
	ctx, cancel := within(ctx, ad.timeout)
	defer cancel()
	if ad.cloud, err = ad.connect(ctx, openstackProvider); err != nil {
		return nil, nil, err
	}
	if ad.engine, err = ad.newEngine(ctx, ad.cloud); err != nil {
		return nil, nil, err
	}
	ad.request = engine.Request{Stack: name, Timeout: ad.timeout}
	if stored, err = ad.store.Stack(ctx, ad.cloud.scope, name); err != nil {
		return nil, nil, err
	}
	field, text := "name", name
	if stored != nil && stored.Deleted() {
		stored = nil
	} else if stored != nil && stored.Settings.HeldBy != "" {
		field, text = "id", stored.ID
	}
	switch held, err = ad.cloud.openstack.Heat().Read(ctx, field, text); {
	case errors.Is(err, heat.ErrNoSuchStack) && stored != nil:
		return stored, nil, nil
	case errors.Is(err, heat.ErrNoSuchStack):
		return nil, nil, fmt.Errorf("there is no stack %s in the Heat of %s; see `openstack stack list`", name, view.Scope(ad.cloud.scope))
	case err == nil && stored != nil && stored.ID != held.ID:
		return nil, nil, fmt.Errorf("this state has another stack named %s already; adopt into another with --state", name)
	}
	return stored, held, err
}

// take stores Heat's stack as ours.
func (ad *adoption) take(ctx context.Context, held *heat.Stack) error {
	if err := held.CheckAtRest(); err != nil {
		return err
	}
	folder, read, err := ad.unpack(ctx, held)
	if err != nil {
		return err
	}
	definition, unread, err := ad.complete(ctx, folder, read.Hidden)
	if err != nil {
		return err
	}
	ad.request.Define = func(*template.Definition) (*template.Definition, error) { return definition, nil }
	estate := engine.Estate{
		ID: held.ID, CreatedAt: held.CreatedAt(), Objects: held.Objects(), Lagging: held.Lagging(), Unread: unread,
		Settings: state.Settings{HeldBy: heatName, HeldAsOf: held.ChangedAt()},
	}
	estate.Settings.Tags, estate.Settings.Timeout, estate.Settings.Rollback = held.Options()
	err = ad.engine.Adopt(ctx, ad.request, estate, func(inheritance *engine.Inheritance) error {
		ad.result.Inheritance, ad.result.HeatStatus, ad.result.Dropped = inheritance, held.Status, read.Dropped
		view.Diagnostics(ad.stderr, inheritance.Warnings)
		err := ad.showAndAsk(ctx, ad.yes, func(w io.Writer) { view.AdoptionPlan(w, ad.result, ad.release) })
		if err == nil {
			err = ad.checkUnchanged(ctx, held)
		}
		return err
	})
	if _, declined := errors.AsType[exitCode](err); err != nil && !declined && ad.result.Inheritance == nil {
		view.Note(ad.stderr, "anneal cannot take all of "+held.Name+", so it takes none. --save writes the files that these lines are in.")
	}
	return err
}

// checkUnchanged sees that Heat did not scale or update the stack while it was read, or while the user thought.
func (ad *adoption) checkUnchanged(ctx context.Context, held *heat.Stack) error {
	ctx, cancel := within(ctx, ad.timeout)
	defer cancel()
	now, err := ad.cloud.openstack.Heat().Read(ctx, "id", held.ID)
	if err == nil && (now.CheckAtRest() != nil || now.ChangedAt().Sub(held.ChangedAt()) >= time.Second) {
		err = errors.New("the stack has changed in Heat meanwhile, so nothing was stored; run the command again")
	}
	return err
}
