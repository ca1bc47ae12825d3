package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
)

// run is one operation on one stack, from its plan to its last write.
type run struct {
	*Engine
	request    Request
	offline    bool // there is no cloud to ask and parameters may be missing
	undoing    bool // it is a rollback, even if it deletes the stack
	undoReason string

	undoneSince time.Time // when the definitions that a rollback undoes were first tried
	storedFiles bool      // the request brings no templates of its own

	stack      *state.Stack
	stored     bool // the stack has a row
	resumed    bool // its last run did not complete
	suspended  bool
	neighbours state.Neighbours
	ledger     *ledger
	adopted    map[string]bool // by id, as the stack was loaded
	lookups    sync.Map        // each question to the cloud → the function that asks it once
	claimed    sync.Map        // the keys of the claims that must outlive their holders
	approval   approval
	placement  placement
	overtaken  []*state.Operation
	toScale    *state.Object // the group that the request is to scale, until the plan reaches it

	wantedDefinition *template.Definition
	template         *template.Template // nil in a delete, or if nothing compiled
	mistakes         source.Diagnostics // found by the compiler
	storedText       []byte             // the definition last tried
	revision         []byte             // the definition to store, unless it is stored already

	journal      *state.Journal
	observing    sync.Mutex
	touchedCloud atomic.Bool
}

func newRun(e *Engine, request Request, stack *state.Stack) *run {
	return &run{Engine: e, request: request, stack: stack, ledger: newLedger(), adopted: map[string]bool{}}
}

// load reads a stack and its objects, or starts a stack that is not stored.
func (e *Engine) load(ctx context.Context, request Request) (*run, error) {
	r := newRun(e, request, &state.Stack{ID: uuid.NewString(), Name: request.Stack, CreatedAt: time.Now()})
	var err error
	if r.neighbours, err = e.Store.Neighbours(ctx, e.Scope, request.Stack); err != nil {
		return nil, err
	}
	stack, err := e.Store.Stack(ctx, e.Scope, request.Stack)
	if stack == nil {
		return r, err
	}
	objects, err := e.Store.Objects(ctx, stack)
	if err != nil {
		return nil, err
	}
	if r.stored = true; !stack.Deleted() {
		r.stack, r.resumed, r.suspended = stack, stack.Outcome != state.Complete || stack.Revision != stack.GoodRevision, stack.Suspended()
	}
	for _, object := range objects {
		typ := e.Catalog.Type(object.Type)
		if object.Form == state.Nested {
			typ = nil
		} else if typ == nil {
			return nil, fmt.Errorf("%s has the type %s, which this anneal lacks; upgrade anneal", object.Address, object.Type)
		}
		if object.Adopted {
			r.adopted[object.ID] = true
		}
		object.Label, object.Stack = object.Address.Name(), r.owner()
		r.ledger.add(&record{Object: object, typ: typ, origin: stack.Settings.Origins[object.ID]})
	}
	return r, nil
}

func (r *run) owner() resource.Stack {
	return resource.Stack{ID: r.stack.ID, Name: r.stack.Name, Adopted: r.adopted}
}

func (r *run) define(definition *template.Definition) {
	r.template, r.mistakes = r.Compile(definition)
	r.wantedDefinition = definition
}

func (r *run) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, r.request.Timeout, fmt.Errorf("timed out after %v", r.request.Timeout))
}

// firstPlan reads the cloud and plans against it.
func (r *run) firstPlan(ctx context.Context) (*tree, error) {
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	if err := r.refresh(ctx); err != nil {
		return nil, stopped(ctx, err)
	}
	t, err := r.replan(ctx)
	if err != nil {
		return nil, stopped(ctx, err)
	}
	if r.toScale != nil {
		return nil, fmt.Errorf("%s cannot be scaled, since the stored definition lacks it or decides on it only during apply; run up first", r.toScale.Address)
	}
	unwinding := r.stack.Action == state.Delete || r.stack.Action == state.Rollback
	if !unwinding {
		if err := r.revise(); err != nil {
			return nil, err
		}
		t.plan.Redefined = r.revision != nil
	}
	if t.plan.Warnings = slices.Concat(t.plan.Warnings, t.checkNeighbours(), r.warnOfHolder()).Sorted(); t.plan.Warnings.HasErrors() {
		return nil, t.plan.Warnings
	}
	t.checkProtection()
	t.checkDepartures()
	if unwinding {
		return t, nil // there is no better course, whatever the cloud might say
	}
	t.plan.Twins = t.twins()
	var survey sync.WaitGroup
	var namesakes source.Diagnostics
	if r.stack.Revision == 0 {
		survey.Go(func() { namesakes = t.surveyNamesakes(ctx) })
	}
	t.plan.Warnings = t.preflight(ctx)
	survey.Wait()
	overtaken, err := r.overtake(ctx)
	if t.plan.Warnings = slices.Concat(t.plan.Warnings, namesakes, overtaken); t.plan.Warnings.HasErrors() {
		return nil, stopped(ctx, t.plan.Warnings)
	}
	return t, stopped(ctx, err)
}

// revise notes the definition if it is new. Only after a plan has it read all its files.
func (r *run) revise() (err error) {
	if r.revision, err = json.Marshal(r.wantedDefinition); bytes.Equal(r.revision, r.storedText) {
		r.revision = nil
	}
	return err
}

// replan plans against what the ledger knows.
func (r *run) replan(ctx context.Context) (*tree, error) {
	r.ledger.reopen(r.ledger.within("")...)
	t := r.expand(ctx)
	if t.diagnostics.HasErrors() {
		return nil, t.diagnostics.Sorted()
	}
	t.describe()
	return t, nil
}

// stopped prefers the reason that a context ended to the errors that followed from it.
func stopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// execute plans, asks and applies.
func (r *run) execute(ctx context.Context) error {
	if err := CheckDeletable(r.stack); err != nil && r.stack.Action == state.Delete {
		return err
	}
	t, err := r.firstPlan(ctx)
	if err != nil {
		return err
	}
	if len(t.refusals) > 0 {
		return t.refusals.Sorted()
	}
	if err := r.request.Approve(t.plan); err != nil {
		return err
	}
	r.approval = t.destruction()
	r.stack.Parameters, r.stack.Links = t.storedParameters(), t.linksDuring()
	if r.template != nil {
		r.stack.Description = r.template.Description
	}
	err = r.conduct(ctx, func() error {
		if err := r.dropOvertaken(ctx); err != nil {
			return err
		}
		t.foresee()
		return r.apply(ctx, t)
	})
	if err != nil {
		return err
	}
	return r.settleDepartures(ctx)
}
