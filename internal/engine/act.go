package engine

import (
	"context"
	"errors"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Act checks, suspends or resumes the objects that a stack has. It plans nothing, and can be repeated.
func (e *Engine) Act(ctx context.Context, request Request, action state.Action) error {
	return e.withStack(ctx, request, func(ctx context.Context, r *run) error {
		r.stack.Action = action
		return r.conduct(ctx, func() error {
			ctx, cancel := r.withTimeout(ctx)
			defer cancel()
			records := r.ledger.collect("", func(rec *record) bool { return rec.Phase != state.Lost })
			if action == state.Check {
				return r.checkAll(ctx, records)
			}
			return r.expand(ctx).inStoredOrder(ctx, records, action == state.Suspend, r.switchOver)
		})
	})
}

// Fail ends an operation that cannot be run, and leaves the stack failed for that reason.
func (e *Engine) Fail(ctx context.Context, request Request, cause error) error {
	op := *request.Operation
	op.Rollback, request.Operation = false, &op
	return e.withStack(ctx, request, func(ctx context.Context, r *run) error {
		r.stack.Action = op.Action
		if err := r.begin(ctx); err != nil {
			return err
		}
		return r.end(ctx, cause)
	})
}

func (rec *record) event(action state.Action) state.Event {
	return state.Event{Address: rec.Address, Type: rec.Type, ID: rec.ID, Action: action}
}

func (r *run) switchOver(ctx context.Context, rec *record) error {
	return r.perform(ctx, rec.event(r.stack.Action), []value.Value{rec.Inputs, rec.Private}, func(ctx context.Context) (string, error) {
		switch suspender, can := rec.typ.(resource.Suspender); {
		case !can || rec.Phase != state.Ready || rec.OnDelete == template.External:
			return rec.ID, nil
		case r.stack.Action == state.Suspend:
			return rec.ID, suspender.Suspend(ctx, rec.Object.Object)
		default:
			return rec.ID, suspender.Resume(ctx, rec.Object.Object)
		}
	})
}

func (r *run) checkAll(ctx context.Context, records []*record) error {
	if err := r.observe(ctx, records); err != nil {
		return err
	}
	var failures []error
	ailing := map[resource.Address]bool{}
	slices.SortStableFunc(records, func(a, b *record) int { return b.Address.Compare(a.Address) }) // a container after its contents
	for _, rec := range records {
		complaint := rec.complaint()
		if complaint == "" && ailing[rec.Address] {
			complaint = "a resource within it has failed the check"
		}
		err := r.perform(ctx, rec.event(state.Check), nil, func(context.Context) (string, error) {
			if complaint == "" {
				return rec.ID, nil
			}
			ailing[rec.Address.Parent()] = true
			return rec.ID, errors.New(complaint)
		})
		if rec.Form == state.Plain {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// complaint says what is wrong with an object that has been observed, or gives "".
func (rec *record) complaint() string {
	switch {
	case rec.gone:
		return "it was deleted outside anneal; an update makes it again"
	case rec.seen.Broken != "":
		return rec.seen.Broken
	case rec.Unhealthy != "":
		return "it is marked unhealthy: " + rec.Unhealthy
	case len(rec.seen.Lacking) > 0:
		return "a part of it was deleted outside anneal; an update restores it"
	case rec.Form == state.Plain && (rec.Phase != state.Ready || len(rec.Unsettled) > 0):
		return "an earlier run left it part-way; an update finishes it"
	default:
		return ""
	}
}
