package engine

import (
	"cmp"
	"context"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// Where ids are names, an object that is made again has its old id. The inputs of its
// users then read as before, though what they set up may have gone with the old one.

// remadeSince returns the uniquely named objects that the node depends on, and
// that are newer than the given object of its own.
func (n *node) remadeSince(object state.Object) (remade []*record) {
	for at := range n.lineage {
		for _, dependency := range at.after {
			rec := cmp.Or(dependency.record, dependency.step.keep)
			if rec != nil && rec.Form == state.Plain && rec.typ.Schema().Claims != nil &&
				object.Phase == state.Ready && rec.Key > object.Key && !slices.Contains(object.DependsOn, rec.Key) {
				remade = append(remade, rec)
			}
		}
	}
	return remade
}

// lapsed returns the properties that name such an object, and that an update can set up again.
func (n *node) lapsed(object state.Object) (properties []string) {
	for _, rec := range n.remadeSince(object) {
		for name, v := range object.Inputs.All() {
			names := slices.ContainsFunc(slices.Collect(v.Leaves()), func(leaf value.Value) bool { return leaf.Str() == rec.ID })
			if p := n.typ.Schema().Property(name); names && p != nil && p.OnChange == resource.Update {
				properties = append(properties, name)
			}
		}
	}
	return properties
}

// recheck reads again an object that the plan expected to replace, and that now
// seems fit to stay. It may have gone with the object that it belonged to.
func (t *tree) recheck(ctx context.Context, n *node) (gone bool, err error) {
	if n.record == nil || n.planned != state.Replace || len(n.remadeSince(n.step.object)) == 0 {
		return false, nil
	}
	if err := t.observe(ctx, []*record{n.record}); err != nil || !n.record.gone {
		return false, err
	}
	t.ledger.reopen(n.record)
	return true, nil
}
