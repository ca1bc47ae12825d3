package plain

import (
	"context"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Declare returns a type with what follows from its declaration filled in.
func Declare(t Type) *Type {
	t.Declared.Dependent = t.Parent != "" // its path holds more than its id
	return &t
}

// Field is the Relation of an attribute that is a field under another name.
func Field(name string) Relation {
	return func(_ context.Context, _ resource.Object, current value.Value) (value.Value, error) {
		return current.Get(name), nil
	}
}

// Immutable is the resource.Auditor of a type whose objects are either as they were made, or gone.
type Immutable struct{}

// Audit finds nothing.
func (Immutable) Audit(context.Context, []resource.Object, []resource.Object) (map[string][]resource.Drift, error) {
	return nil, nil
}
