package plain

import (
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Edit is an object with the inputs that it should have, and what it is now.
type Edit[T any] struct {
	resource.Object
	Current T

	changed []string
	earlier []value.Value // inputs that it has had, or that a failed update tried to give it
}

// Changed reports whether any of the properties is to be brought about.
func (e Edit[T]) Changed(properties ...string) bool {
	return slices.ContainsFunc(properties, func(name string) bool { return slices.Contains(e.changed, name) })
}

// Earlier returns each other value of a property that the cloud may still hold.
// What they do not mention is someone else's, and is to be left alone.
func (e Edit[T]) Earlier(property string) []value.Value {
	var values []value.Value
	for _, inputs := range e.earlier {
		if inputs.Has(property) {
			values = append(values, inputs.Get(property))
		}
	}
	return values
}

// Dropped returns the items that a list has had and no longer has.
func (e Edit[T]) Dropped(property string) []value.Value {
	var dropped []value.Value
	kept := e.Inputs.Get(property).Items()
	for _, list := range e.Earlier(property) {
		for _, item := range list.Items() {
			if !slices.ContainsFunc(slices.Concat(kept, dropped), func(other value.Value) bool { return value.Equal(item, other) }) {
				dropped = append(dropped, item)
			}
		}
	}
	return dropped
}

// Stale returns the texts that a list has dropped and the object still holds.
func (e Edit[T]) Stale(property string, held []string) []string {
	return slices.DeleteFunc(value.List(e.Dropped(property)...).Strings(), func(item string) bool { return !slices.Contains(held, item) })
}

// Ever returns the items that a list has or has had.
func (e Edit[T]) Ever(property string) []value.Value {
	return append(e.Inputs.Get(property).Items(), e.Dropped(property)...)
}
