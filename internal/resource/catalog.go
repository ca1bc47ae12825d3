package resource

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// ErrNoSuchName marks a Lookup that found nothing.
var ErrNoSuchName = errors.New("not found")

// Lookup resolves a name or id to the id of exactly one object, and writes
// nothing. For no match the error is ErrNoSuchName, wrapped with what is near.
// The engine asks once a run for each name.
type Lookup func(ctx context.Context, nameOrID string) (id string, err error)

// Catalog is the types and lookups that a run can use.
type Catalog struct {
	types   map[string]Type
	Lookups map[string]Lookup      // by kind: "neutron.network"
	Quotas  map[string]QuotaReader // by service
}

// NewCatalog returns an empty catalog.
func NewCatalog() *Catalog {
	return &Catalog{types: map[string]Type{}, Lookups: map[string]Lookup{}, Quotas: map[string]QuotaReader{}}
}

// Add makes types available under their names and aliases.
func (c *Catalog) Add(types ...Type) {
	for _, t := range types {
		c.types[t.Schema().Name] = t
		for _, alias := range t.Schema().Aliases {
			c.types[alias] = t
		}
	}
}

// Type returns the type with the name or alias, or nil.
func (c *Catalog) Type(name string) Type { return c.types[name] }

// Names returns every name and alias, sorted.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(c.types)) }
