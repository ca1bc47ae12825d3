package engine

import (
	"context"
	"errors"
	"slices"

	"anneal/internal/dag"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// applyNode evaluates a node whose dependencies are done, and takes its step.
func (t *tree) applyNode(ctx context.Context, n *node) error {
	s := t.scope(ctx, n.frame, n)
	if present := s.condition().Bool(); n.undecided || present == n.absent {
		return n.hold()
	}
	if n.absent {
		return nil
	}
	if err := t.pauseNode(ctx, n, "pre"); err != nil {
		return err
	}
	properties := s.declaration()
	s.checkPolicy()
	if n.form != state.Plain {
		return t.openContainer(s, properties)
	}
	if err := t.applyObject(s, properties); err != nil {
		return err
	}
	return t.pauseNode(ctx, n, "post")
}

func (t *tree) applyObject(s *scope, properties value.Value) error {
	n := s.node
	if err := t.commitToStep(s, properties); err != nil {
		return t.fail(n.event(), err)
	}
	if n.step.action == "" {
		t.settle(n, n.record.seen.Attributes)
		return nil
	}
	return t.perform(s.ctx, n.event(), []value.Value{n.step.inputs, n.step.before}, func(ctx context.Context) (string, error) {
		err := t.takeStep(ctx, n)
		if n.record == nil {
			return "", err
		}
		return n.record.ID, t.noteFault(ctx, n.record, err, n.step.inputs)
	})
}

func (n *node) hold() error {
	n.held = true
	return dag.ErrHold
}

// commitToStep decides the node's step for good, and keeps the object that it needs.
func (t *tree) commitToStep(s *scope, properties value.Value) error {
	n := s.node
	for {
		n.step = s.decide(properties)
		if err := s.err(); err != nil {
			return err
		}
		if n.step.inputs.HasUnknown() {
			return errors.New("a property is still unknown after all that it depends on was built")
		}
		if reason := n.unbuildable(); reason != "" {
			return errors.New(reason)
		}
		if err := t.approval.checkStep(&n.step, t.ledger.candidates(n.address)); err != nil {
			return err
		}
		// Another node may have just evicted the object, in which case there is a new choice to make.
		if n.record = n.step.keep; n.record != nil && !t.ledger.decide(n.record, kept) {
			continue
		}
		if gone, err := t.recheck(s.ctx, n); err != nil {
			return err
		} else if !gone {
			break
		}
	}
	t.noteClaims(n)
	if n.step.keep == nil && n.planned == state.Replace {
		n.step.action = state.Replace // even if the old object has gone first
	}
	return nil
}

func (t *tree) takeStep(ctx context.Context, n *node) (err error) {
	if err := t.makeRoom(ctx, n); err != nil {
		return err
	}
	var attributes value.Value
	driver, inCloud := n.typ.(resource.Driver)
	switch isNew := n.record == nil || n.record.Phase == state.Creating; {
	case n.isExternal():
		if n.record == nil {
			t.takeNote(n)
		}
		attributes = n.record.seen.Attributes
	case isNew && n.zoneSetter() != nil:
		attributes, err = t.buildInAnyZone(ctx, n, n.zoneSetter())
	case isNew:
		attributes, err = t.build(ctx, n, "")
		err = n.withZoneAdvice(err)
	case inCloud && len(n.step.changed) > 0:
		attributes, err = t.update(ctx, n, driver)
	default:
		attributes = n.record.seen.Attributes
	}
	if err == nil {
		t.settle(n, attributes)
	}
	return err
}

// update stores which properties are in motion before it moves them.
func (t *tree) update(ctx context.Context, n *node, driver resource.Driver) (value.Value, error) {
	rec := n.record
	object, change := rec.Object.Object, resource.Change{Properties: n.step.changed, Before: n.step.before, Repairs: n.step.restored()}
	object.Inputs, object.Metadata = n.step.inputs, n.metadata()
	reserver, reserves := driver.(resource.Reserver)
	if reserves {
		var err error
		if object.Private, err = reserver.Reserve(ctx, object, change); err != nil {
			return value.Null, err
		}
		rec.Private = object.Private
	}
	rec.Fault, rec.Unsettled = "", union(rec.Unsettled, n.step.journaled())
	rec.DependsOn, rec.OnDelete = union(rec.DependsOn, n.dependencies()), n.sparing(rec.OnDelete)
	t.journal.Save(&rec.Object)
	if err := t.journal.Commit(ctx); err != nil {
		return value.Null, err
	}
	attributes, err := driver.Update(ctx, object, change)
	if reserves && err == nil {
		rec.Private = lasting(rec.Private)
	}
	return attributes, err
}

// settle records that the node's object now matches the template.
func (t *tree) settle(n *node, attributes value.Value) {
	updated := n.record.Object
	updated.Properties, updated.Inputs = n.step.properties, n.step.inputs
	n.record.seen.Attributes, n.record.seen.Lacking = value.Taint(attributes, updated.Inputs, updated.Private), nil
	n.record.drifts = nil
	n.publish(updated.Object, n.record.seen.Attributes)
	t.offerContent(n)
	if updated.Reference = n.reference; n.typ.Schema().Remembers {
		t.remember(n, &updated)
	}
	t.store(n, updated)
}

// store makes the node's record ready, and writes it if anything has changed.
func (t *tree) store(n *node, updated state.Object) {
	rec, dependsOn, hooks := n.record, n.dependencies(), t.deleteHooks(n)
	unchanged := rec.Phase == state.Ready && rec.Fault == "" && len(rec.Unsettled) == 0 && rec.CopyMarker == "" &&
		rec.Type == n.typeName && rec.OnDelete == n.facade.OnDelete && slices.Equal(rec.DependsOn, dependsOn) && slices.Equal(rec.Hooks, hooks) &&
		identical(rec.Properties, updated.Properties) && identical(rec.Inputs, updated.Inputs) &&
		identical(rec.Private, updated.Private) && identical(rec.Reference, updated.Reference)
	if unchanged {
		return
	}
	rec.Phase, rec.Fault, rec.Unsettled, rec.CopyMarker = state.Ready, "", nil, ""
	rec.Type, rec.OnDelete, rec.DependsOn, rec.Hooks = n.typeName, n.facade.OnDelete, dependsOn, hooks
	rec.Properties, rec.Inputs, rec.Private, rec.Reference = updated.Properties, updated.Inputs, updated.Private, updated.Reference
	t.journal.Save(&rec.Object)
}

// identical reports whether two values are equal, and secret in the same places.
func identical(a, b value.Value) bool {
	return value.Equal(a, b) && (!a.HasSecret() && !b.HasSecret() || a.String() == b.String())
}

// noteFault stores why a step failed, unless the run was only told to stop.
func (r *run) noteFault(ctx context.Context, rec *record, err error, attempted ...value.Value) error {
	if err == nil {
		return nil
	}
	err = redact(err, append(attempted, rec.Inputs, rec.Private)...)
	if !errors.Is(ctx.Err(), context.Canceled) {
		rec.Fault = err.Error()
		r.journal.SaveProgress(&rec.Object)
	}
	return err
}
