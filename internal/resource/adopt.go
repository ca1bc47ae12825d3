package resource

import (
	"context"

	"anneal/internal/value"
)

// Adopter is a Driver or Local that needs more than an id to take on an object
// that another has made. Any other type is only asked to Prepare, if it is Local.
type Adopter interface {
	// Adopt returns the object as it is to be stored, and writes nothing. It is given
	// the inputs and the maker's id, and may set the ID, Name, Private and Parts.
	Adopt(ctx context.Context, obj Object, legacy Legacy) (Object, error)
}

// Legacy is what the orchestrator that made an object tells of it. An import has none.
type Legacy struct {
	// Attribute returns one of the resource's attributes, as that orchestrator has it.
	Attribute func(ctx context.Context, name string) (value.Value, error)
}
