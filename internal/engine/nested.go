package engine

import (
	"context"
	"time"

	"github.com/google/uuid"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// A nested stack or a group is a container: a row that gives it a lasting id,
// and two barriers. Its contents start when it opens, after all that it depends
// on. What refers to it starts when it closes, after all of its contents.

// planContainer finds the container's row, or drafts one.
func (t *tree) planContainer(n *node) {
	marker := resource.NewMarker(t.stack.Name)
	n.step = step{action: state.Create, object: state.Object{
		Object: resource.Object{ID: uuid.NewString(), Name: n.generatedName(marker)},
		Phase:  state.Creating, Address: n.address, Form: n.form,
	}}
	for _, c := range t.ledger.candidates(n.address) {
		if c.isOf(n) {
			n.step.keep, n.step.object = c.record, c.Object
			break
		}
	}
	if n.step.object.Phase == state.Ready {
		n.step.action = ""
		n.step.comparePolicy(n.facade.OnDelete)
	}
	n.inner.stack = t.identity(n.step.object.ID, n.step.object.Name)
	n.reference = n.inner.stack.ID
}

func (t *tree) planNested(s *scope, properties value.Value) {
	n := s.node
	t.planContainer(n)
	n.step.properties = s.bindNested(properties)
	t.declare(n.inner, n.inner.template.Resources)
	s.inside(n).runChecks()
	t.visitAll(s.ctx, n.inner)
	s.inside(n).outputs()
}

// openContainer passes the container its values, and stores a new one's row.
func (t *tree) openContainer(s *scope, properties value.Value) error {
	n := s.node
	if n.form == state.Nested {
		n.step.properties = s.bindNested(properties)
	} else if !s.rearrange(properties) {
		return n.hold()
	}
	if err := s.err(); err != nil {
		return t.fail(n.event(), err)
	}
	if n.record = n.step.keep; n.record == nil {
		n.record = &record{Object: n.step.object, typ: n.typ, ours: true}
		n.record.Key, n.record.Type, n.record.CreatedAt = t.journal.NewKey(), n.typeName, time.Now()
		n.record.OnDelete = n.facade.OnDelete
		t.ledger.add(n.record)
		t.journal.Save(&n.record.Object)
	}
	t.ledger.decide(n.record, kept)
	t.announce(n.event(), state.InProgress)
	return nil
}

// closeContainer stores the container as done. Until now a group's row has held
// its old layout, so a failed run that is undone finds its members as they were.
func (t *tree) closeContainer(ctx context.Context, n *node) error {
	updated := n.record.Object
	updated.Properties, updated.Reference = n.step.properties, t.scope(ctx, n.frame, n).referenceTo(n)
	if n.group != nil {
		updated.Private = t.memorize(n.group, updated.Private)
	}
	t.store(n, updated)
	t.announce(n.event(), state.Complete)
	return t.pauseNode(ctx, n, "post")
}
