package resource

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"anneal/internal/template"
	"anneal/internal/value"
)

// ErrNoSuchName marks a Lookup that found nothing.
var ErrNoSuchName = errors.New("not found")

// Lookup resolves a name or id to the id of exactly one object, and writes
// nothing. For no match the error is ErrNoSuchName, wrapped with what is near.
// The engine asks once a run for each name.
type Lookup func(ctx context.Context, nameOrID string) (id string, err error)

// FactReader answers one kind of template.Fact, and writes nothing.
type FactReader func(ctx context.Context, subject string) (value.Value, error)

// Tidier removes what a provider needs only while a stack's run is under way. It
// is called when a run has succeeded. resumed is set if the one before had not.
type Tidier func(ctx context.Context, stack Stack, resumed bool) error

// Catalog is the types and lookups that a run can use.
type Catalog struct {
	types   map[string]Type
	Lookups map[string]Lookup      // by kind: "neutron.network"
	Quotas  map[string]QuotaReader // by service
	Facts   map[template.Fact]FactReader
	Tidiers []Tidier

	// OtherTypes tells a user what else to try with a type that is not here.
	OtherTypes string
}

// NewCatalog returns an empty catalog.
func NewCatalog() *Catalog {
	return &Catalog{
		types: map[string]Type{}, Lookups: map[string]Lookup{}, Quotas: map[string]QuotaReader{}, Facts: map[template.Fact]FactReader{},
	}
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

// Type returns the type with the name or alias, or nil. The alias "Family::*"
// stands for every name in that family.
func (c *Catalog) Type(name string) Type {
	if family, member, _ := strings.Cut(name, "::"); c.types[name] == nil && member != "" {
		return c.types[family+"::*"]
	}
	return c.types[name]
}

// Names returns every name and alias, sorted.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(c.types)) }

// Listing is the FactReader of a fact whose answer is a list of structs.
func Listing[T any](list func(ctx context.Context, subject string) ([]T, error)) FactReader {
	return func(ctx context.Context, subject string) (value.Value, error) {
		items, err := list(ctx, subject)
		return value.List(value.Encode(items).Items()...), err
	}
}
