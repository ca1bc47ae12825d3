package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
	"anneal/internal/words"
)

// Importation names an object that exists, and the resource that it is to be.
// For a group of plain members, ID has one for each member, with commas between.
type Importation struct {
	Address resource.Address
	ID      string
}

// Import takes objects into a stack, which may be new: all of them, or none. They are
// stored as the cloud has them, so the next plan shows where they depart from the definition.
func (e *Engine) Import(ctx context.Context, request Request, wanted []Importation, approve func(*Inheritance) error) error {
	return e.withLock(ctx, request, func(ctx context.Context, request Request) error {
		r, err := e.prepareToChange(ctx, request)
		if err != nil {
			return err
		}
		r.stack.Action = state.Update
		h := newHeir(r, nil)
		t, err := h.takeImports(ctx, wanted)
		if err != nil {
			return err
		}
		inheritance := h.describe(t)
		inheritance.Signalled, inheritance.Holders = nil, nil
		if err := approve(inheritance); err != nil {
			return err
		}
		var addresses []resource.Address
		for _, importation := range wanted {
			addresses = append(addresses, importation.Address)
		}
		return h.store(ctx, t, inheritance, "imported "+enumerate(addresses))
	})
}

func (h *heir) takeImports(ctx context.Context, wanted []Importation) (*tree, error) {
	ctx, cancel := h.withTimeout(ctx)
	defer cancel()
	if err := h.refresh(ctx); err != nil {
		return nil, err
	}
	t, err := h.replan(ctx)
	if err != nil {
		return nil, err
	}
	for _, importation := range wanted {
		if err := h.await(ctx, t, importation); err != nil {
			return nil, err
		}
	}
	if _, err := h.takeAll(ctx); err != nil {
		return nil, err
	}
	for address, left := range h.waiting {
		if len(left) > 0 {
			return nil, fmt.Errorf("%s is no longer in the stack once the other objects are", address)
		}
	}
	if err := h.checkImported(ctx); err != nil {
		return nil, err
	}
	if t, err = h.replan(ctx); err != nil {
		return nil, err
	}
	if clashes := t.checkNeighbours(); clashes.HasErrors() {
		return nil, clashes
	}
	return t, nil
}

// await adds an object to those waiting, with the stacks and groups around it that have no row yet.
func (h *heir) await(ctx context.Context, t *tree, importation Importation) error {
	n, err := t.nodeAt(importation.Address)
	switch {
	case err != nil:
		return err
	case n.form != state.Plain:
		return h.awaitMembers(ctx, t, n, strings.Split(importation.ID, ","))
	}
	if err := h.checkImportable(n); err != nil {
		return fmt.Errorf("%s cannot be imported: %w", n.address, err)
	}
	id := strings.TrimSpace(importation.ID)
	if kind := n.typ.Schema().Kind; h.Catalog.Lookups[kind] != nil {
		if id, err = h.lookUp(ctx, name{kind, id}); err != nil {
			return fmt.Errorf("%s: %w", n.address, err)
		}
	}
	for _, c := range h.ledger.candidates(n.address) { // all are gone, and where ids are names, deleting one would hit the import
		h.ousted = append(h.ousted, c.record)
		h.ledger.remove(c.record)
	}
	h.waiting[n.address] = []resource.Legacy{{Address: n.address, ID: id}}
	for at := range n.frame.owner.lineage {
		if at.step.keep == nil {
			h.waiting[at.address] = []resource.Legacy{{Address: at.address, ID: at.step.object.ID, Name: at.step.object.Name}}
		}
	}
	return nil
}

func (h *heir) awaitMembers(ctx context.Context, t *tree, n *node, ids []string) error {
	var open []resource.Address
	for _, inner := range t.nodes {
		if n.address.Holds(inner.address) && inner.form == state.Plain && !inner.temporary && h.checkImportable(inner) == nil {
			open = append(open, inner.address)
		}
	}
	slices.SortFunc(open, resource.Address.Compare)
	if len(open) == 0 {
		return fmt.Errorf("nothing within %s lacks an object that could be imported", n.address)
	}
	if len(ids) != len(open) {
		return fmt.Errorf("%s takes %s with commas between, for %s in that order; or name the ones to import", n.address, words.Count(len(open), "id"), enumerate(open))
	}
	for i, address := range open {
		if err := h.await(ctx, t, Importation{address, ids[i]}); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) nodeAt(address resource.Address) (*node, error) {
	var addresses []string
	for _, n := range t.nodes {
		switch {
		case n.address != address:
			addresses = append(addresses, string(n.address))
		case n.absent || n.conditional():
			return nil, fmt.Errorf("the condition of %s is false, or not known yet", address)
		default:
			return n, nil
		}
	}
	hint := cmp.Or(source.Guess(string(address), addresses), "add it to the template, and give that with -t")
	return nil, fmt.Errorf("the definition has no resource %q; %s", address, hint)
}

func (h *heir) checkImportable(n *node) error {
	_, inCloud := n.typ.(resource.Driver)
	switch {
	case !inCloud:
		return fmt.Errorf("%s has no object in the cloud", n.typeName)
	case n.isExternal():
		return errors.New("it has an external_id")
	case len(h.waiting[n.address]) > 0:
		return errors.New("it is named twice")
	}
	for _, c := range h.ledger.candidates(n.address) {
		if !c.record.gone {
			return fmt.Errorf("it has the object %s already; `anneal forget` lets go of that", c.ID)
		}
	}
	return nil
}

// checkImported sees that each object exists and is no stack's, and stores it as it is.
func (h *heir) checkImported(ctx context.Context) error {
	objects := slices.DeleteFunc(slices.Clone(h.taken), func(rec *record) bool { return rec.Form != state.Plain })
	for _, rec := range objects {
		if rec.gone {
			return fmt.Errorf("%s: the cloud shows no %s with the id %s that fits the resource's properties", rec.Address, rec.Type, rec.ID)
		}
		rec.Importing = true
	}
	if err := h.checkUnowned(ctx); err != nil {
		return err
	}
	if err := h.audit(ctx); err != nil {
		return err
	}
	for _, rec := range objects {
		for _, drift := range rec.drifts {
			rec.Properties, rec.Inputs = withOrWithout(rec.Properties, drift.Property, drift.Found), withOrWithout(rec.Inputs, drift.Property, drift.Found)
		}
	}
	for _, rec := range h.ledger.within("") {
		rec.drifts = nil
	}
	return nil
}

func withOrWithout(v value.Value, key string, item value.Value) value.Value {
	if item.IsNull() {
		return v.Without(key)
	}
	return v.With(key, item)
}

// checkUnowned refuses an object, or a part of one, that a stack of this scope has already.
func (h *heir) checkUnowned(ctx context.Context) error {
	type owner struct {
		*state.Object
		stack string
	}
	owners := map[string][]owner{} // by the ids of their objects and parts
	note := func(o owner) {
		for _, id := range append(slices.Clip(o.Parts), o.ID) {
			owners[id] = append(owners[id], o)
		}
	}
	for _, stack := range h.neighbours {
		objects, err := h.Store.Objects(ctx, stack)
		if err != nil {
			return err
		}
		for i := range objects {
			note(owner{&objects[i], stack.Name})
		}
	}
	for _, rec := range h.ledger.collect("", func(rec *record) bool { return !rec.gone && !h.lagging }) {
		note(owner{&rec.Object, h.stack.Name})
	}
	for _, rec := range h.taken {
		for _, id := range append(slices.Clip(rec.Parts), rec.ID) {
			i := slices.IndexFunc(owners[id], func(o owner) bool { return h.collide(rec, o.Object) })
			switch {
			case i < 0:
			case owners[id][i].stack == h.stack.Name:
				return fmt.Errorf("%s: %s is this stack's %s; `anneal move` gives an object another address", rec.Address, id, owners[id][i].Address)
			default:
				other := owners[id][i]
				return fmt.Errorf("%s: %s belongs to the stack %s; run `%s` first", rec.Address, id, other.stack, command(state.Forget, other.stack, other.Address))
			}
		}
	}
	return nil
}

// collide reports whether two objects that have an id in common would both delete it. Where ids are names, types can share one.
func (h *heir) collide(rec *record, other *state.Object) bool {
	own, inCloud := rec.typ.(resource.Driver)
	others, _ := h.Catalog.Type(other.Type).(resource.Driver)
	return other != &rec.Object && inCloud && others != nil && rec.OnDelete != template.External && other.OnDelete != template.External &&
		(rec.ID != other.ID || own.Schema() == others.Schema())
}
