// Package engine plans and applies stacks. It knows no template language, no
// cloud and no terminal.
//
// One evaluator serves validate, plan and apply. Planning walks the template
// into a tree of nodes, with unknown values for what does not exist yet. Applying
// evaluates each node again when its dependencies are done, and holds the result
// against what was approved. Objects that the tree no longer wants are removed
// last, from stored rows alone.
package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
)

// Engine runs the stacks of one scope.
type Engine struct {
	Store   *state.Store
	Scope   state.Scope
	Catalog *resource.Catalog
	Compile template.Compiler
}

// Request is one operation on one stack.
type Request struct {
	Stack string

	// Define returns the definition wanted, given the stored one or nil.
	Define func(stored *template.Definition) (*template.Definition, error)

	// Scale, if set, changes a group of the definition that Define returns.
	Scale *Scaling

	// Approve sees the plan before anything is written. An error ends the operation.
	Approve func(*Plan) error

	// Observe gets each event, one at a time.
	Observe func(state.Event)

	// Rollback returns the stack to its last good definition if the run fails.
	Rollback bool

	// Repair makes the plan put back what was changed outside anneal.
	Repair bool

	// IgnoreQuota makes a quota that the run would exceed a warning.
	IgnoreQuota bool

	// Unseen says that nobody will see the plan. An Operation implies it.
	Unseen bool

	// Timeout bounds the plan, the apply and a rollback, each on its own.
	Timeout time.Duration

	// Lock is the stack's, if the caller holds it, and Operation what the run carries out for a server.
	Lock      *state.Lock
	Operation *state.Operation
}

// ErrNoSuchStack is returned by Down, and by a scaling, for a stack that is not stored.
var ErrNoSuchStack = errors.New("no such stack")

// RunError is the failure of a run that had begun to change things.
type RunError struct {
	Err         error
	Interrupted bool
	RolledBack  bool
}

func (e *RunError) Error() string { return e.Err.Error() }
func (e *RunError) Unwrap() error { return e.Err }

// Validate finds the mistakes in a definition that show without a cloud or a
// state. Parameters may be missing.
func Validate(ctx context.Context, catalog *resource.Catalog, compile template.Compiler, definition *template.Definition) source.Diagnostics {
	_, diagnostics := Study(ctx, catalog, compile, definition)
	return diagnostics
}

// Study is Validate with the outline too, which is nil if nothing compiled.
func Study(ctx context.Context, catalog *resource.Catalog, compile template.Compiler, definition *template.Definition) (*Outline, source.Diagnostics) {
	r := newRun(&Engine{Catalog: catalog, Compile: compile}, Request{}, &state.Stack{})
	r.offline = true
	r.define(definition)
	r.feed()
	t := r.expand(ctx)
	return t.outline(), t.diagnostics.Sorted()
}

// Plan says what Up would do, and writes nothing. A mistake in the definition
// comes back as source.Diagnostics.
func (e *Engine) Plan(ctx context.Context, request Request) (*Plan, error) {
	r, err := e.prepare(ctx, request)
	if err != nil {
		return nil, err
	}
	t, err := r.firstPlan(ctx)
	if err != nil {
		return nil, err
	}
	t.plan.Outline, t.plan.Refusals = t.outline(), t.refusals.Sorted()
	return t.plan, nil
}

// Up creates or updates a stack, or finishes an earlier attempt to.
func (e *Engine) Up(ctx context.Context, request Request) (stack *state.Stack, err error) {
	err = e.withLock(ctx, request, func(ctx context.Context, request Request) error {
		r, err := e.prepareToChange(ctx, request)
		if err != nil {
			return err
		}
		stack = r.stack
		err = r.execute(ctx)
		if failure, ok := errors.AsType[*RunError](err); ok && request.Rollback && !failure.Interrupted {
			if err := e.Undo(ctx, request, stack.Reason); err != nil {
				failure.Err = errors.Join(failure.Err, fmt.Errorf("the rollback failed too: %w", err))
			} else {
				failure.RolledBack = true
			}
		}
		return err
	})
	return stack, err
}

// Down deletes a stack. It needs neither its templates nor the state's key.
func (e *Engine) Down(ctx context.Context, request Request) error {
	return e.withStack(ctx, request, func(ctx context.Context, r *run) error {
		r.stack.Action = state.Delete
		return r.execute(ctx)
	})
}

// Undo applies the last good definition. A stack that has had none is deleted or,
// in an operation, emptied, so that whoever asked for it can learn the reason.
func (e *Engine) Undo(ctx context.Context, request Request, reason string) error {
	request.Approve = func(*Plan) error { return nil } // approving the run approved undoing it
	return e.withStack(ctx, request, func(ctx context.Context, r *run) error {
		r.stack.Action, r.undoing, r.undoReason = state.Rollback, true, reason
		switch {
		case r.stack.GoodRevision > 0:
			good, _, err := e.definition(ctx, r.stack, r.stack.GoodRevision)
			if err != nil {
				return err
			}
			if r.undoneSince, err = e.Store.UnsettledSince(ctx, r.stack); err != nil {
				return err
			}
			r.stack.Revision = r.stack.GoodRevision
			r.define(good)
		case request.Operation == nil:
			r.stack.Action = state.Delete
		}
		return r.execute(ctx)
	})
}

// withLock does work with a request that holds the stack's lock, for as long as it does.
func (e *Engine) withLock(ctx context.Context, request Request, work func(context.Context, Request) error) (err error) {
	if request.Lock == nil {
		if request.Lock, err = e.Store.Lock(ctx, e.Scope, request.Stack); err != nil {
			return err
		}
		defer request.Lock.Release()
	}
	ctx, stop := request.Lock.Guard(ctx)
	defer stop()
	return work(ctx, request)
}

// withStack is withLock for a stack that must be stored. One that has no definition
// yet gets the operation's, so that it can be shown and updated however the run ends.
func (e *Engine) withStack(ctx context.Context, request Request, work func(context.Context, *run) error) error {
	return e.withLock(ctx, request, func(ctx context.Context, request Request) error {
		r, err := e.load(ctx, request)
		if err != nil {
			return err
		} else if !r.stored {
			return ErrNoSuchStack
		}
		if r.stack.Revision == 0 && request.Operation != nil {
			if r.revision, err = e.Store.DefinitionOf(ctx, request.Operation); err != nil {
				return err
			}
		}
		return work(ctx, r)
	})
}

var stackName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_.-]{0,254}$`)

// CheckName says why a stack cannot have a name.
func CheckName(name string) error {
	if !stackName.MatchString(name) {
		return fmt.Errorf("%q cannot name a stack: start with a letter, then use up to 254 letters, digits, _ . and -", name)
	}
	return nil
}

func (e *Engine) prepareToChange(ctx context.Context, request Request) (*run, error) {
	r, err := e.prepare(ctx, request)
	if err == nil && r.suspended {
		return nil, fmt.Errorf("stack %s is suspended; resume it first, with `openstack stack resume`", r.stack.Name)
	}
	return r, err
}

// prepare loads a stack and compiles the definition that it should have.
func (e *Engine) prepare(ctx context.Context, request Request) (*run, error) {
	if err := CheckName(request.Stack); err != nil {
		return nil, err
	}
	if err := e.Store.RequireKey(); err != nil {
		return nil, err
	}
	r, err := e.load(ctx, request)
	if err != nil {
		return nil, err
	}
	var stored *template.Definition
	stored, r.storedText, err = e.definition(ctx, r.stack, r.stack.Revision)
	if err != nil {
		return nil, err
	}
	wanted, err := request.Define(stored)
	if err != nil {
		return nil, err
	}
	r.storedFiles = request.reusesFiles(stored, wanted)
	r.define(wanted)
	if err := r.inheritScales(stored); err != nil {
		return nil, err
	}
	r.feed()
	switch r.stack.Action = state.Update; {
	case request.Operation != nil:
		r.stack.Action = request.Operation.Action // which its client is waiting to see
	case r.stack.GoodRevision == 0:
		r.stack.Action = state.Create
	}
	return r, nil
}

func (e *Engine) definition(ctx context.Context, stack *state.Stack, revision int) (*template.Definition, []byte, error) {
	if revision == 0 {
		return nil, nil, nil
	}
	var definition template.Definition
	text, err := e.Store.Definition(ctx, stack, revision)
	if err == nil {
		err = json.Unmarshal(text, &definition)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("read the stored definition of %s: %w", stack.Name, err)
	}
	return &definition, text, nil
}
