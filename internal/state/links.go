package state

import (
	"context"
	"fmt"
	"slices"

	"anneal/internal/value"
)

// Links are how a stack bears on the others of its scope.
type Links struct {
	// Exports maps names to values. A null holds a name whose value a run has yet to settle.
	Exports value.Value

	Imports []string // names of exports; during a run, those of both definitions
	FedBy   []string // names of stacks whose outputs fill its parameters
}

// Neighbours are the other stacks of a scope.
type Neighbours []*Stack

// Neighbours returns the stacks of a scope but the named one, less the deleted ones.
func (s *Store) Neighbours(ctx context.Context, scope Scope, name string) (Neighbours, error) {
	stacks, err := query(ctx, s, s.scanStack, selectStacks+`WHERE `+inScope+`AND name != $4 ORDER BY name`, scope.and(name)...)
	return slices.DeleteFunc(stacks, (*Stack).Deleted), err
}

// Exporter returns the stack that holds the name of an export, or nil.
func (n Neighbours) Exporter(name string) *Stack {
	if i := slices.IndexFunc(n, func(s *Stack) bool { return s.Exports.Has(name) }); i >= 0 {
		return n[i]
	}
	return nil
}

// Importers returns the names of the stacks that import an export.
func (n Neighbours) Importers(export string) []string {
	return n.Names(func(s *Stack) bool { return slices.Contains(s.Imports, export) })
}

// Names returns the names of the stacks for which a condition holds.
func (n Neighbours) Names(condition func(*Stack) bool) (names []string) {
	for _, s := range n {
		if condition(s) {
			names = append(names, s.Name)
		}
	}
	return names
}

// saveLinks stores a stack's links as its run begins. Its plan found them sound, but each
// stack has a lock of its own, so only in this transaction can that be known to hold.
func (j *Journal) saveLinks(ctx context.Context, tx *Store, stack *Stack) error {
	others, err := tx.Neighbours(ctx, stack.Scope, stack.Name)
	if err != nil {
		return err
	}
	if name := others.clash(stack.Links); name != "" {
		return fmt.Errorf("another stack has exported, withdrawn or imported %q since the plan was made; run the command again", name)
	}
	exports, err := j.store.seal.encode(stack.Exports)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE stacks SET exports = $2, imports = $3, fed_by = $4 WHERE key = $1`,
		j.stack, exports, toJSON(stack.Imports), toJSON(stack.FedBy))
}

// clash returns an export that two stacks would have, or that one would import and none provide.
func (n Neighbours) clash(own Links) string {
	for name := range own.Exports.All() {
		if n.Exporter(name) != nil {
			return name
		}
	}
	imports := slices.Clone(own.Imports)
	for _, other := range n {
		imports = append(imports, other.Imports...)
	}
	for _, name := range imports {
		exports := own.Exports
		if exporter := n.Exporter(name); exporter != nil {
			exports = exporter.Exports
		}
		if exports.Get(name).IsNull() {
			return name
		}
	}
	return ""
}
