package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"anneal/internal/dag"
	"anneal/internal/resource"
	"anneal/internal/state"
)

// A rolling update is edges in the graph. A member's nodes start only when the
// batch before it is built and cleaned up, so until its turn nothing of it is
// evaluated for real or written, and old properties never meet a new file.
//
//	spares → [member 0] → clean up → pause → [member 1] → clean up → delete spares

// planBatches sorts a group's members into new and changing ones, and adds the
// temporary members that keep enough in service while a batch is out.
func (t *tree) planBatches(s *scope) {
	g := s.node.group
	if g.layout.Create.Size == 0 && g.layout.Update.Size == 0 {
		return
	}
	sound := map[string]bool{}
	for _, existing := range g.roster.Existing {
		sound[existing.Name] = !existing.Unsound
	}
	capacity := len(g.members)
	for _, member := range g.members {
		switch {
		case member.step.action == state.Create:
			g.added = append(g.added, member)
		case t.changes(member):
			g.changed = append(g.changed, member)
		}
		delete(sound, member.decl.Name)
	}
	for _, leavingButSound := range sound {
		if leavingButSound {
			capacity++ // it serves until the run's clean-up
		}
	}

	policy := g.layout.Update
	needed := min(policy.MinInService, len(g.members)) + min(policy.Size, len(g.changed))
	if len(g.changed) > 0 && needed > capacity {
		g.spares = t.addMembers(s, g.layout.Spares(needed-capacity), func(spare *node) { spare.temporary = true })
	}
}

// changes reports whether anything within a member will be touched.
func (t *tree) changes(member *node) bool {
	var acts func(*node) bool
	acts = func(n *node) bool {
		return n.step.action != "" || n.undecided || n.group != nil && n.group.layout.Undecided ||
			n.inner != nil && slices.ContainsFunc(n.inner.nodes, acts)
	}
	return acts(member) || len(t.doomedWithin(member.address)) > 0
}

// orderBatches adds the edges that pace a group.
func (t *tree) orderBatches(n *node) {
	g := n.group
	t.chain(n, n.start, g.added, g.layout.Create)
	if len(g.changed) == 0 {
		return
	}
	ready := n.start
	if g.layout.Update.MinInService > 0 {
		ready = t.join(string(n.address), slices.Concat(g.added, g.spares), nil)
		ready.After(n.start, dag.Required)
	}
	rolled := t.chain(n, ready, g.changed, g.layout.Update)

	dismiss := t.graph.Add(string(n.address), func(ctx context.Context) error {
		var records []*record
		for _, spare := range g.spares {
			t.ledger.reopen(t.ledger.within(spare.address)...)
			records = append(records, t.ledger.unwanted(spare.address)...)
		}
		return t.removeAll(ctx, records)
	})
	dismiss.After(rolled, dag.Required)
	n.end.After(dismiss, dag.Required)
}

// chain makes each batch of members wait for the one before, and returns the task that ends the last.
func (t *tree) chain(n *node, previous *dag.Task, members []*node, policy resource.Batching) *dag.Task {
	if policy.Size == 0 {
		return previous
	}
	batches := slices.Collect(slices.Chunk(members, policy.Size))
	for i, batch := range batches {
		for _, member := range batch {
			member.start.After(previous, dag.Required)
		}
		previous = t.join(string(n.address), batch, func(ctx context.Context) error {
			if err := t.removeAll(ctx, t.leftByBatch(batch)); err != nil || i == len(batches)-1 || policy.Pause == 0 {
				return err
			}
			pause := n.event()
			pause.Message = fmt.Sprintf("the pause of %v after batch %d of %d", policy.Pause, i+1, len(batches))
			pause.Outcome = state.Waiting
			t.emit(pause)
			return sleep(ctx, policy.Pause)
		})
	}
	n.end.After(previous, dag.Required)
	return previous
}

// join adds a task that runs after the nodes.
func (t *tree) join(name string, nodes []*node, run func(context.Context) error) *dag.Task {
	task := t.graph.Add(name, run)
	for _, n := range nodes {
		task.After(n.end, dag.Required)
	}
	return task
}

// leftByBatch returns what the members have not kept. A member whose old
// objects are used from outside it waits for the run's own clean-up, as those
// users move only when the whole group is done.
func (t *tree) leftByBatch(batch []*node) []*record {
	var records []*record
	for _, member := range batch {
		unwanted := t.doomedWithin(member.address)
		usedOutside := slices.ContainsFunc(unwanted, func(rec *record) bool {
			return slices.ContainsFunc(t.index.users[rec], func(user *record) bool {
				_, inCloud := user.typ.(resource.Driver)
				return inCloud && !member.address.Holds(user.Address)
			})
		})
		if !usedOutside {
			records = append(records, unwanted...)
		}
	}
	return records
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
