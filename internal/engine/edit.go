package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
)

// StateEdit is a change to the state alone: a move, a forget, or the setting or lifting of a protection.
// It is plain data, and needs neither the cloud nor the templates.
type StateEdit struct {
	Stack   string           `json:"stack"`
	Action  state.Action     `json:"action"`
	Address resource.Address `json:"address"` // "" is the whole stack
	To      resource.Address `json:"to,omitempty"`

	// Engine.Edit sets these. Idle means that the state is as asked already.
	Objects  []Edited           `json:"objects"`
	Idle     bool               `json:"unchanged,omitempty"`
	Pending  bool               `json:"-"` // the stack's definition has yet to follow
	Warnings source.Diagnostics `json:"warnings,omitempty"`
}

// Edited is one object that an edit bears on.
type Edited struct {
	Address resource.Address `json:"address"`
	To      resource.Address `json:"to,omitempty"`
	Type    string           `json:"type"`
	ID      string           `json:"id"`
}

// editing is an edit, worked out against a stack's rows.
type editing struct {
	*run
	*StateEdit

	placed     map[*record]bool // their addresses or dependencies have changed
	dropped    []*record
	moved      []Edited // each address once, in an order that frees a target before it is taken
	protected  state.Protections
	departures []state.Departure
}

// Edit works an edit out, lets approve see it, and stores it in one transaction.
func (e *Engine) Edit(ctx context.Context, edit *StateEdit, approve func() error) error {
	return e.withStack(ctx, Request{Stack: edit.Stack}, func(ctx context.Context, r *run) error {
		ed := &editing{run: r, StateEdit: edit, placed: map[*record]bool{}, protected: r.stack.Settings.Protected, departures: r.stack.Settings.Departures}
		edit.Objects = []Edited{}
		workOut := map[state.Action]func() error{state.Move: ed.move, state.Forget: ed.forgetAll, state.Protect: ed.protect, state.Unprotect: ed.unprotect}
		if err := workOut[edit.Action](); err != nil || edit.Idle {
			return err
		}
		slices.SortStableFunc(edit.Objects, func(a, b Edited) int { return a.Address.Compare(b.Address) })
		edit.Pending = len(ed.departures) > 0
		if err := approve(); err != nil {
			return err
		}
		return r.request.Lock.Edit(ctx, r.stack, func(w state.Editor) error { return ed.write(ctx, w) })
	})
}

func (ed *editing) write(ctx context.Context, w state.Editor) error {
	if (len(ed.placed)+len(ed.dropped) > 0 || ed.erases()) && slices.ContainsFunc(w.Operations, func(op *state.Operation) bool { return op.Adjustment == nil }) {
		return fmt.Errorf("a server has been asked to %s stack %s, so nothing was changed; try again when that has ended", w.Stack.Action, ed.stack.Name)
	}
	if ed.erases() {
		return w.Erase(ctx)
	}
	for rec := range ed.placed {
		if err := w.Place(ctx, &rec.Object); err != nil {
			return err
		}
	}
	for _, rec := range ed.dropped {
		if err := w.Drop(ctx, &rec.Object); err != nil {
			return err
		}
	}
	if err := ed.writeStandings(ctx, w); err != nil {
		return err
	}
	settings := w.Stack.Settings
	settings.Protected, settings.Departures = ed.protected, ed.departures
	settings.Origins = ed.origins()
	if err := w.Configure(ctx, settings); err != nil {
		return err
	}
	return w.Note(ctx, ed.event())
}

func (ed *editing) writeStandings(ctx context.Context, w state.Editor) error {
	for _, rec := range ed.dropped {
		if ed.Address.Holds(rec.Address) {
			if err := w.DropStanding(ctx, rec.Address); err != nil {
				return err
			}
		}
	}
	for _, m := range ed.moved {
		if err := w.DropStanding(ctx, m.To); err != nil {
			return err
		}
		if err := w.MoveStanding(ctx, m.Address, m.To); err != nil {
			return err
		}
	}
	return nil
}

func (ed *editing) event() state.Event {
	event := state.Event{Address: ed.Address, Action: ed.Action, Outcome: state.Complete}
	if len(ed.Objects) > 0 && ed.Objects[0].Address == ed.Address {
		event.Type, event.ID = ed.Objects[0].Type, ed.Objects[0].ID
	}
	if ed.Action == state.Move {
		event.Address, event.Message = ed.To, "it was "+string(ed.Address)
	}
	return event
}

// find returns the records at the edit's address and within it, or says what there is instead.
func (ed *editing) find() ([]*record, error) {
	if records := ed.ledger.within(ed.Address); ed.Address == "" || slices.ContainsFunc(records, exists) {
		return records, nil
	}
	missing := fmt.Sprintf("stack %s has nothing at %q", ed.stack.Name, ed.Address)
	for _, d := range ed.departures {
		if d.From == ed.Address && d.To == "" {
			return nil, errors.New(missing + "; it was forgotten")
		} else if d.From == ed.Address {
			return nil, fmt.Errorf("%s; it was moved to %s", missing, d.To)
		}
	}
	var all, fitting []string
	for _, rec := range ed.ledger.collect("", exists) {
		if all = append(all, string(rec.Address)); endsWith(rec.Address, string(ed.Address)) || rec.ID == string(ed.Address) {
			fitting = append(fitting, string(rec.Address))
		}
	}
	hint := source.Guess(string(ed.Address), union(all))
	if len(fitting) > 0 {
		hint = "give the whole address: " + enumerate(union(fitting))
	} else if hint == "" {
		hint = "`anneal show " + ed.stack.Name + "` lists the addresses"
	}
	return nil, errors.New(missing + "; " + hint)
}

func exists(rec *record) bool { return !rec.phantom() }

func (ed *editing) list(rec *record, to resource.Address) {
	if exists(rec) {
		ed.Objects = append(ed.Objects, Edited{rec.Address, to, rec.Type, rec.ID})
	}
}

func (ed *editing) warn(hint, format string, args ...any) {
	ed.Warnings = append(ed.Warnings, source.Warnf(source.Pos{}, format, args...).WithHint(hint))
}

// addressesOf lists where the records are, each address once.
func addressesOf(records []*record) string {
	var addresses []resource.Address
	for _, rec := range records {
		addresses = append(addresses, rec.Address)
	}
	slices.SortFunc(addresses, resource.Address.Compare)
	return enumerate(slices.Compact(addresses))
}

// command returns one of anneal's, on a stack, as it would be typed.
func command(verb state.Action, stack string, addresses ...resource.Address) string {
	words := []string{"anneal", string(verb), stack}
	if slices.ContainsFunc(addresses, func(a resource.Address) bool { return strings.HasPrefix(string(a), "-") }) {
		words = append(words, "--")
	}
	for _, address := range addresses {
		if address != "" {
			words = append(words, string(address))
		}
	}
	return shellescape.QuoteCommand(words)
}
