package engine

import (
	"context"
	"fmt"
	"time"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// An external resource is an object that exists already. The stack reads it and
// has a row for it, but never changes or deletes it.

func (n *node) isExternal() bool { return n.facade.OnDelete == template.External }

// checkPolicy refuses a policy that the node's type cannot carry out.
func (s *scope) checkPolicy() {
	n := s.node
	_, inCloud := n.typ.(resource.Driver)
	_, copies := n.typ.(resource.Snapshotter)
	switch {
	case n.typ != nil && n.typ.Schema().Placeholder:
		n.facade.OnDelete = template.Delete
	case n.isExternal() && !inCloud:
		s.Report(source.Errorf(n.decl.Pos, "%s has no object in the cloud for an external_id to name", n.typeName).WithHint("remove external_id"))
	case n.isExternal() && n.typ.Schema().Dependent:
		s.Report(source.Errorf(n.decl.Pos, "%s cannot have an external_id, since an id alone does not find one", n.typeName).
			WithHint("pass what you need of it as a parameter"))
	case n.facade.OnDelete == template.Snapshot && !copies:
		s.Report(source.Errorf(n.decl.Pos, "%s cannot have the deletion policy Snapshot", n.typeName).WithHint("use Retain to keep it"))
	case n.onReplace == template.Snapshot && !copies:
		s.Report(source.Errorf(n.decl.Pos, "%s cannot have a Snapshot taken when it is replaced", n.typeName).WithHint("use Retain to keep it"))
	}
}

// decideExternal is decide for an external resource.
func (s *scope) decideExternal(written value.Value) step {
	n, st := s.node, step{action: state.Create, reason: "it exists already, and the stack only reads it"}
	if !written.IsZero() {
		s.Report(source.Warnf(n.decl.Pos, "the properties of %q have no effect, since it has an external_id", n.decl.Name))
	}
	driver, inCloud := n.typ.(resource.Driver)
	if s.tree.offline || !inCloud || driver.Schema().Dependent {
		return st
	}
	id := n.externalID
	if id.IsUnknown() || id.IsSecret() {
		s.Report(source.Errorf(n.decl.Pos, "an external_id must be known in advance, and cannot be hidden"))
		return st
	}
	if err := s.findExternal(driver, &st); err != nil {
		s.Report(source.Errorf(n.decl.Pos, "external_id %s: %v", id, err))
		return st
	}

	for _, c := range s.tree.ledger.candidates(n.address) {
		switch {
		case c.isOf(n) && c.ID == st.external.ID:
			// What the stack made it with is kept, so that it can be taken back.
			st = step{keep: c.record, object: c.Object, properties: c.Properties, inputs: c.Inputs, external: st.external}
			st.comparePolicy(template.External)
			return st
		case c.Form == state.Plain && st.old == nil:
			st.action, st.old, st.object = state.Replace, c.record, c.Object
		}
	}
	if owned := s.tree.index.owned[st.external.ID]; owned != nil {
		s.Report(source.Errorf(n.decl.Pos, "external_id %s is this stack's own %s", id, owned.Address).
			WithHint("refer to that resource, or give it the external_id"))
	}
	return st
}

// externalObject is what the cloud says of an external resource.
type externalObject struct {
	ID   string
	seen resource.Observation
}

// findExternal reads the object once a run.
func (s *scope) findExternal(driver resource.Driver, st *step) (err error) {
	type question struct{ typeName, id string }
	schema, id := driver.Schema(), s.node.externalID.Str()
	st.external, err = askOnce(s.tree.run, question{schema.Name, id}, func() (externalObject, error) {
		return s.tree.readExternal(s.ctx, driver, id)
	})
	return err
}

func (r *run) readExternal(ctx context.Context, driver resource.Driver, id string) (_ externalObject, err error) {
	if kind := driver.Schema().Kind; r.Catalog.Lookups[kind] != nil {
		if id, err = r.lookUp(ctx, name{kind, id}); err != nil {
			return externalObject{}, err
		}
	}
	seen, err := driver.Read(ctx, []resource.Object{{ID: id}})
	if _, found := seen[id]; err == nil && !found {
		err = fmt.Errorf("the cloud shows no %s with that id", driver.Schema().Name)
	}
	return externalObject{id, seen[id]}, err
}

func (n *node) publishExternal() {
	n.reference, n.attributes = value.Unknown(), value.Unknown()
	if found := n.step.external; found.ID != "" {
		n.reference, n.attributes = value.String(found.ID), found.seen.Attributes
	}
}

// takeNote gives an external resource its row.
func (t *tree) takeNote(n *node) {
	n.record = &record{typ: n.typ, ours: true, fate: kept, seen: n.step.external.seen, Object: state.Object{
		Object: resource.Object{ID: n.step.external.ID, CreatedAt: time.Now()}, Key: t.journal.NewKey(),
		Address: n.address, Form: state.Plain, OnDelete: template.External,
	}}
	t.ledger.add(n.record)
}
