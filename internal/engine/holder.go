package engine

import (
	"context"
	"time"

	"anneal/internal/source"
	"anneal/internal/state"
)

// Release runs work that has a stack's holder let go of it, and then notes that it has.
func (e *Engine) Release(ctx context.Context, request Request, work func(context.Context, *state.Stack) error) error {
	return e.withStack(ctx, request, func(ctx context.Context, r *run) error {
		if err := work(ctx, r.stack); err != nil {
			return err
		}
		return e.Store.Amend(ctx, r.stack, func(in *state.Inbox) error {
			settings := in.Stack.Settings
			if err := in.Note(ctx, state.Event{ID: r.stack.ID, Action: state.Adopt, Outcome: state.Complete, Message: settings.HeldBy + " has let go"}); err != nil {
				return err
			}
			settings.HeldBy, settings.HeldAsOf = "", time.Time{}
			return in.Configure(ctx, settings)
		})
	})
}

// warnOfHolder says so if the orchestrator that the stack was adopted from has it too.
func (r *run) warnOfHolder() source.Diagnostics {
	holder := r.stack.Settings.HeldBy
	if holder == "" {
		return nil
	}
	return source.Diagnostics{source.Warnf(source.Pos{}, "%s still holds this stack, and an update or delete there would act on the same objects", holder).
		WithHint("have it let go with `anneal adopt " + r.stack.Name + " --from-heat --release`")}
}
