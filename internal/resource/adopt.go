package resource

import (
	"context"
	"time"

	"anneal/internal/value"
)

// Adopter is a type that needs more than an id to take on an object that another
// has made. Any other type is only asked to Prepare, if it is Local.
type Adopter interface {
	// Adopt returns the object as it is to be stored, and writes nothing. It is given the
	// inputs and the maker's id. That the object is gone is no error: Read will tell.
	Adopt(ctx context.Context, obj Object, legacy Legacy) (Object, error)
}

// Legacy is what the orchestrator that made an object tells of it. An import has only the Address and ID.
type Legacy struct {
	Address   Address
	ID        string
	Type      string // as its template wrote it
	CreatedAt time.Time
	Fault     string // why the last step on it failed

	// Name is set for a nested stack or a group, and Members names what is in it, oldest first.
	Name    string
	Members []string

	// Attribute returns one of the resource's attributes, as that orchestrator has it.
	Attribute func(ctx context.Context, name string) (value.Value, error)

	// Applied returns the properties that the object was last given, or null if they are forgotten.
	Applied func(ctx context.Context) (value.Value, error)
}

// Imported reports whether there is no orchestrator to ask.
func (l Legacy) Imported() bool { return l.Attribute == nil }
