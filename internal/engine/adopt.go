package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
)

// Estate is a stack that another orchestrator has built.
type Estate struct {
	ID        string
	CreatedAt time.Time
	Settings  state.Settings
	Objects   []resource.Legacy // of those at one address, the oldest first

	// Lagging is set if its last run did not complete, so that its objects may not be as its definition says.
	Lagging bool

	// Unread are the values that the user gave for parameters that the orchestrator hides; "" if one is no text.
	Unread []string
}

// Inheritance is what an adoption or an import would store. It changes nothing in the cloud.
type Inheritance struct {
	Stack   string    `json:"stack"`
	ID      string    `json:"id"`
	Objects []Adopted `json:"resources"` // in the order of their addresses

	// Signalled are the objects whose signal URLs will be anneal's, and Holders those that were given the old ones.
	Signalled []resource.Address `json:"new_signal_urls,omitempty"`
	Holders   []resource.Address `json:"hold_old_signal_urls,omitempty"`

	// Next is the plan that up would show afterwards. It is nil if the definition has mistakes.
	Next     *Plan              `json:"next,omitempty"`
	Warnings source.Diagnostics `json:"warnings,omitempty"`
}

// Adopted is one object of an Inheritance.
type Adopted struct {
	Address resource.Address `json:"address"`
	Type    string           `json:"type"`
	ID      string           `json:"id"`
}

// Adopt stores the whole of an estate as a stack, or none of it. It may stand in
// for an earlier adoption of the same estate that no run has acted on.
func (e *Engine) Adopt(ctx context.Context, request Request, estate Estate, approve func(*Inheritance) error) error {
	return e.withLock(ctx, request, func(ctx context.Context, request Request) error {
		r, ousted, err := e.prepareAdoption(ctx, request, estate)
		if err != nil {
			return err
		}
		h := newHeir(r, estate.Objects)
		h.ousted, h.lagging, h.unread = ousted, estate.Lagging, estate.Unread
		t, err := h.takeEstate(ctx)
		if err == nil {
			err = h.checkUnowned(ctx)
		}
		if err != nil {
			return err
		}
		inheritance := h.describe(t)
		if err := approve(inheritance); err != nil {
			return err
		}
		return h.store(ctx, t, inheritance, adoptedFrom+estate.Settings.HeldBy)
	})
}

// adoptedFrom begins the message of an adoption's event.
const adoptedFrom = "from "

// Untouched reports whether a stack is as its adoption left it.
func (e *Engine) Untouched(ctx context.Context, stack *state.Stack) (bool, error) {
	events, err := e.Store.Events(ctx, stack)
	return stack.Settings.HeldBy != "" && !slices.ContainsFunc(events, func(event state.Event) bool {
		return event.Action != state.Adopt || !strings.HasPrefix(event.Message, adoptedFrom)
	}), err
}

// prepareAdoption starts a run on an empty ledger, and returns the rows of an earlier adoption.
func (e *Engine) prepareAdoption(ctx context.Context, request Request, estate Estate) (*run, []*record, error) {
	r, err := e.prepare(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	if r.mistakes.HasErrors() {
		return nil, nil, r.mistakes.Sorted()
	}
	var ousted []*record
	if r.stack.Revision > 0 {
		if untouched, err := e.Untouched(ctx, r.stack); err != nil {
			return nil, nil, err
		} else if !untouched || r.stack.ID != estate.ID {
			return nil, nil, fmt.Errorf("this state has a stack named %s already; adopt into another with --state", request.Stack)
		}
		ousted, r.ledger = r.ledger.within(""), newLedger()
		r.stack.GoodRevision = 0
	}
	r.stack.ID, r.stack.CreatedAt, r.stack.Action = estate.ID, estate.CreatedAt, state.Update
	if len(ousted) == 0 {
		r.stack.Settings = estate.Settings
	}
	r.stack.Settings.HeldAsOf = estate.Settings.HeldAsOf
	return r, ousted, nil
}

// takeEstate takes every object, and returns the tree that follows from them.
func (h *heir) takeEstate(ctx context.Context) (*tree, error) {
	ctx, cancel := h.withTimeout(ctx)
	defer cancel()
	t, err := h.takeAll(ctx)
	if err != nil {
		return nil, err
	}
	var strays []*bequest
	for _, address := range slices.SortedFunc(maps.Keys(h.waiting), resource.Address.Compare) {
		for _, legacy := range h.waiting[address] {
			strays = append(strays, &bequest{Legacy: legacy})
		}
	}
	switch {
	case t.diagnostics.HasErrors() && (!h.lagging || len(strays) > 0):
		return nil, t.diagnostics.Sorted()
	case len(t.refusals) > 0:
		return nil, t.refusals.Sorted()
	case len(strays) == 0:
		return t, nil
	case !h.lagging:
		return nil, fmt.Errorf("the stack has %s (%s), which its template does not account for", strays[0].Address, strays[0].Type)
	}
	if err := h.take(ctx, t, strays); err != nil { // an update that failed was to delete them
		return nil, err
	}
	return h.expand(ctx), nil
}

func (h *heir) describe(t *tree) *Inheritance {
	inheritance := &Inheritance{Stack: h.stack.Name, ID: h.stack.ID, Objects: []Adopted{}, Warnings: h.notes.diagnostics}
	for _, rec := range slices.SortedStableFunc(slices.Values(h.taken), func(a, b *record) int { return a.Address.Compare(b.Address) }) {
		inheritance.Objects = append(inheritance.Objects, Adopted{rec.Address, rec.Type, rec.ID})
		if rec.Inputs.Has(resource.PublicURL) {
			inheritance.Signalled = append(inheritance.Signalled, rec.Address)
		}
		if _, inCloud := rec.typ.(resource.Driver); inCloud && h.holdsSignalURL(rec.Inputs.Without(resource.PublicURL)) {
			inheritance.Holders = append(inheritance.Holders, rec.Address)
		}
	}
	if !t.diagnostics.HasErrors() {
		t.describe()
		inheritance.Next = t.plan
	}
	for _, d := range t.diagnostics {
		d.Severity = source.Warning // up will refuse, until it is given a better definition
		inheritance.Warnings = append(inheritance.Warnings, d)
	}
	inheritance.Warnings = inheritance.Warnings.Sorted()
	return inheritance
}

// store commits what was taken.
func (h *heir) store(ctx context.Context, t *tree, inheritance *Inheritance, note string) error {
	if err := h.revise(); err != nil {
		return err
	}
	takeover := state.Takeover{Stack: h.stack, Definition: h.revision, Note: note, Write: func(j *state.Journal) { h.write(ctx, t, j) }}
	h.stack.Settings.Departures = slices.DeleteFunc(slices.Clone(h.stack.Settings.Departures), func(d state.Departure) bool {
		return d.To == "" && len(h.ledger.candidates(d.From)) > 0 // what was forgotten is back
	})
	h.stack.Parameters, h.stack.Description, h.stack.Links = t.storedParameters(), h.template.Description, t.linksDuring()
	if next := inheritance.Next; next == nil || len(next.Changes)+len(next.Undecided) > 0 {
		takeover.Shortfall = "its objects are not yet all as its definition says; run up"
	}
	if h.stack.Outputs = known(t.outputs); takeover.Shortfall == "" {
		t.settleLinks(t.scope(ctx, t.root, nil))
	}
	return h.request.Lock.TakeOver(ctx, takeover)
}
