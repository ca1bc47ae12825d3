package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// heir takes objects that anneal did not make into a run's ledger, and writes nothing.
//
// It goes in rounds. Each plans against the ledger so far, and takes the objects of
// the resources whose dependencies are in. So a row gets the very properties that
// the next plan will compute, and that plan is empty.
type heir struct {
	*run
	waiting map[resource.Address][]resource.Legacy // at each address, oldest first
	taken   []*record
	ousted  []*record // stored rows that those stand in for

	lagging bool     // the objects may not be as the definition says
	unread  []string // values that the user gave for hidden parameters
	notes   findings
}

func newHeir(r *run, objects []resource.Legacy) *heir {
	h := &heir{run: r, waiting: map[resource.Address][]resource.Legacy{}}
	for _, legacy := range objects {
		h.waiting[legacy.Address] = append(h.waiting[legacy.Address], legacy)
	}
	return h
}

// bequest is one object that is being taken. It has no node if the definition has no place for it.
type bequest struct {
	resource.Legacy
	node   *node
	record *record
}

// takeAll returns the tree of the first round that found nothing more to take.
func (h *heir) takeAll(ctx context.Context) (*tree, error) {
	for {
		t := h.expand(ctx)
		due := h.due(t)
		if len(due) == 0 {
			return t, ctx.Err()
		}
		if err := h.take(ctx, t, due); err != nil {
			return nil, err
		}
	}
}

// due returns the waiting objects whose resources need nothing that is still waiting.
func (h *heir) due(t *tree) (due []*bequest) {
	unready := map[resource.Address]bool{} // resources that are waiting, and the containers around them
	for _, n := range t.nodes {
		if len(h.fitting(t, n)) > 0 {
			for at := range n.lineage {
				unready[at.address] = true
			}
		}
	}
	for _, n := range t.nodes {
		blocked := false
		for at := range n.lineage {
			blocked = blocked || at != n && len(h.fitting(t, at)) > 0 || slices.ContainsFunc(at.after, func(other *node) bool { return unready[other.address] })
		}
		if !blocked {
			for _, legacy := range h.fitting(t, n) {
				due = append(due, &bequest{Legacy: legacy, node: n})
			}
		}
	}
	return due
}

// fitting returns the waiting objects at the node's address that are of its type.
func (h *heir) fitting(t *tree, n *node) []resource.Legacy {
	return slices.DeleteFunc(slices.Clone(h.waiting[n.address]), func(legacy resource.Legacy) bool {
		switch {
		case n.form == "" || n.undecided:
			return true
		case legacy.Imported():
			return false
		case n.form != state.Plain || legacy.Name != "":
			return n.form == state.Plain || legacy.Name == ""
		}
		typ, _ := t.typeOf(legacy)
		return typ == nil || typ.Schema() != n.typ.Schema()
	})
}

// typeOf returns what an object's type means in the stack that holds it, or nil.
func (t *tree) typeOf(legacy resource.Legacy) (resource.Type, string) {
	f := t.root
	for _, address := range slices.Backward(slices.Collect(legacy.Address.Ancestors())) {
		n := f.byName[address.Name()]
		if n == nil || n.inner == nil {
			break
		}
		f = n.inner
	}
	registeredAs := legacy.Address.Name()
	if f.owner != nil && f.owner.form == state.Group {
		registeredAs = f.owner.decl.Name
	}
	implementation, _ := f.template.Implement(registeredAs, legacy.Type) // then there is no such type
	return t.Catalog.Type(implementation.Type), implementation.Type
}

// take adds the objects to the ledger, and reads them.
func (h *heir) take(ctx context.Context, t *tree, due []*bequest) error {
	failures := make([]error, len(due))
	var group errgroup.Group
	group.SetLimit(askedAtOnce)
	for i, b := range due {
		group.Go(func() error {
			if err := h.draft(ctx, t, b); err != nil {
				failures[i] = fmt.Errorf("%s: %w", b.Address, err)
			}
			return nil
		})
	}
	if err := errors.Join(append(failures, group.Wait())...); err != nil {
		return stopped(ctx, err)
	}

	var records []*record
	key := h.lastKey()
	for _, b := range due {
		key++
		b.record.Key = key
		h.ledger.add(b.record)
		records = append(records, b.record)
		h.waiting[b.Address] = slices.DeleteFunc(h.waiting[b.Address], func(other resource.Legacy) bool { return other.ID == b.ID })
	}
	h.taken = append(h.taken, records...)
	if err := h.observe(ctx, records); err != nil {
		return err
	}
	for _, rec := range records {
		if name := rec.seen.Attributes.Get(resource.Show).Get("name"); name.Str() != "" && !name.IsSecret() && rec.Inputs.Get("name").IsZero() {
			rec.Name = name.Str() // its maker generated it
		}
		if rec.seen.Broken == "" {
			rec.Fault = "" // the trouble was its maker's
		}
	}
	return nil
}

// lastKey lets new rows follow the stored ones. They get their real keys when they are written.
func (h *heir) lastKey() (key int64) {
	for _, rec := range h.ledger.within("") {
		key = max(key, rec.Key)
	}
	return key
}

// draft makes a bequest's record.
func (h *heir) draft(ctx context.Context, t *tree, b *bequest) (err error) {
	marker := resource.NewMarker(h.stack.Name)
	rec := &record{Object: state.Object{
		Object: resource.Object{
			ID: b.ID, Name: b.Name, Label: b.Address.Name(), Type: b.Type, Marker: marker, Stack: h.owner(),
			CreatedAt: cmp.Or(b.CreatedAt, time.Now()), Adopted: true,
		},
		Address: b.Address, Form: state.Nested, Phase: state.Ready, OnDelete: template.Delete,
	}}
	switch b.record = rec; {
	case b.node != nil:
		n := b.node
		rec.typ, rec.Type, rec.Form, rec.OnDelete = n.typ, n.typeName, n.form, n.facade.OnDelete
		rec.Name, rec.Properties = cmp.Or(b.Name, n.generatedName(marker)), n.step.properties
	case b.Name == "":
		if rec.typ, rec.Type = t.typeOf(b.Legacy); rec.typ == nil {
			return fmt.Errorf("its type %s is unknown or not supported", b.Type)
		}
		rec.Form, rec.Name = state.Plain, b.ID
	}
	if rec.Form == state.Nested {
		return nil
	}
	if rec.OnDelete == template.External {
		rec.Marker, rec.Adopted = "", false
		return nil
	}
	if rec.Properties, err = h.applied(ctx, t, b); err != nil {
		return err
	}
	rec.Inputs, rec.Fault = h.resolved(ctx, t, rec), value.Redact(b.Fault, rec.Properties)
	if rec.Inputs.HasUnknown() && rec.Form == state.Plain {
		return errors.New("its properties depend on something that does not exist yet")
	}
	if rec.Object.Object, err = adopt(ctx, rec.typ, rec.Object.Object, b.Legacy); err != nil {
		return redact(err, rec.Properties)
	}
	return nil
}

// resolved returns a record's inputs. A name that leads nowhere now did once, so it stands for itself.
func (h *heir) resolved(ctx context.Context, t *tree, rec *record) value.Value {
	schema := rec.typ.Schema()
	inputs := schema.ReplaceNames(schema.WithDefaults(rec.Properties), func(n resource.Name) value.Value {
		if id, err := h.lookUp(ctx, name{n.Kind, n.Value.Str()}); err == nil && id != n.Value.Str() {
			return value.String(id)
		}
		return n.Value
	})
	if schema.Embed != nil && rec.Form == state.Plain {
		return schema.Embed(inputs, t.content)
	}
	return inputs
}

func adopt(ctx context.Context, typ resource.Type, obj resource.Object, legacy resource.Legacy) (_ resource.Object, err error) {
	if obj.ID == "" {
		obj.ID = uuid.NewString()
	}
	if adopter, ok := typ.(resource.Adopter); ok {
		return adopter.Adopt(ctx, obj, legacy)
	}
	_, local := typ.(resource.Local)
	if preparer, ok := typ.(resource.Preparer); ok && local {
		obj.Private, err = preparer.Prepare(ctx, obj)
	}
	return obj, err
}

func (h *heir) note(format string, args ...any) {
	h.notes.add(source.Warnf(source.Pos{}, format, args...))
}

// write queues the rows that were taken, with what only the last tree knows of them.
func (h *heir) write(ctx context.Context, t *tree, j *state.Journal) {
	for _, rec := range h.ousted {
		j.Remove(&rec.Object)
	}
	taken := map[resource.Address][]*record{}
	for _, rec := range h.taken {
		rec.Key, taken[rec.Address] = j.NewKey(), append(taken[rec.Address], rec)
	}
	for _, n := range t.nodes {
		n.record = cmp.Or(n.step.keep, n.step.old)
	}
	for _, n := range t.nodes {
		for _, rec := range taken[n.address] {
			rec.DependsOn, rec.Hooks = n.dependencies(), t.deleteHooks(n)
			if reference := t.scope(ctx, n.frame, n).referenceTo(n); rec == n.step.keep && !reference.HasUnknown() {
				rec.Reference = reference
			}
		}
	}
	for _, rec := range h.taken {
		if rec.Form != state.Plain {
			rec.Inputs, rec.Properties, rec.Marker = value.Null, known(rec.Properties), ""
		}
		j.Save(&rec.Object)
	}
}

// known returns a map with null for each entry that is not.
func known(v value.Value) value.Value {
	return v.Transform(func(item value.Value) value.Value {
		if item.HasUnknown() {
			return value.Null
		}
		return item
	})
}
