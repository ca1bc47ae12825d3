package engine

import (
	"context"
	"slices"
	"strings"

	"anneal/internal/dag"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
)

// order turns the tree into a graph of tasks.
func (t *tree) order() {
	byType, keeper := map[string][]*node{}, map[*record]*node{}
	for _, n := range t.nodes {
		n.start = t.graph.Add(string(n.address), func(ctx context.Context) error { return t.paced(ctx, t.applyInTime(ctx, n)) })
		n.end = n.start
		switch n.form {
		case state.Plain:
			byType[n.typ.Schema().Name] = append(byType[n.typ.Schema().Name], n)
			keeper[n.step.keep] = n
		case state.Nested, state.Group:
			n.end = t.graph.Add(string(n.address), func(ctx context.Context) error { return t.paced(ctx, t.closeContainer(ctx, n)) })
			n.end.After(n.start, dag.Required)
		}
		brief := t.isBrief(n)
		n.start.Brief, n.end.Brief = brief, brief
	}
	for _, n := range t.nodes {
		if owner := n.frame.owner; owner != nil {
			n.start.After(owner.start, dag.Required)
			owner.end.After(n.end, dag.Required)
		}
		for _, dependency := range n.after {
			n.start.After(dependency.end, dag.Required)
		}
		if n.group != nil {
			t.orderBatches(n)
		}
		if n.form == state.Plain {
			n.imply(byType)
		}
		// An object that stays may be about to let go of what this one needs.
		for _, rival := range t.index.rivals(n) {
			if other := keeper[rival.record]; other != nil && other.step.action == state.Update {
				n.start.After(other.end, dag.Guessed)
			}
		}
	}

	if cycle := t.graph.Untangle(); cycle != nil {
		var names []string
		for _, task := range append(cycle, cycle[0]) {
			names = append(names, task.Name)
		}
		t.diagnostics = append(t.diagnostics, source.Errorf(source.Pos{},
			"these resources name each other in a cycle: %s", strings.Join(slices.Compact(names), " -> ")))
	}
	for _, n := range t.nodes {
		n.implied = slices.DeleteFunc(n.implied, func(other *node) bool { return !n.start.WaitsFor(other.end) })
	}
}

// paced passes a task's result on once the journal has caught up.
func (r *run) paced(ctx context.Context, result error) error {
	_ = r.journal.KeepUp(ctx) // the journal keeps a failure for the next to commit
	return result
}

// isBrief reports whether the node's step surely waits for no cloud and no person.
func (t *tree) isBrief(n *node) bool {
	_, inCloud := n.typ.(resource.Driver)
	return !inCloud && n.step.old == nil && len(t.hooksOf(n)) == 0
}

// imply adds the orderings that the node's type declares.
func (n *node) imply(byType map[string][]*node) {
	for _, ordering := range n.typ.Schema().After {
		firmness := dag.Preferred
		if ordering.When == nil {
			firmness = dag.Guessed
		}
		for _, other := range byType[ordering.Type] {
			if other != n && (ordering.When == nil || ordering.When(n.step.inputs, other.step.inputs)) {
				n.implied = append(n.implied, other)
				n.start.After(other.end, firmness)
			}
		}
	}
}

// dependencies returns the keys of all that the node's object must not outlive.
// They include those of the containers around it, whose own rows move on with
// the template while an old object waits to be removed.
func (n *node) dependencies() []int64 {
	var keys []int64
	for at := range n.lineage {
		for _, other := range slices.Concat(at.after, at.implied) {
			if other.record != nil {
				keys = append(keys, other.record.Key)
			}
		}
	}
	return union(keys)
}

// union returns the items of the lists, sorted, each once.
func union[T int64 | string](lists ...[]T) []T {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
