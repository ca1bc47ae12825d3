package resource

import (
	"context"

	"anneal/internal/value"
)

// Before its first write, a run asks whether the cloud can carry it through.
// Nothing here writes. Inputs may hold unknowns, and many objects are asked
// about at once, so an implementation asks the cloud each thing once a run.

// Vetter is a Driver that can tell whether the cloud offers what an object needs:
// its service, and the extensions, versions and zones that its inputs use. It
// names only what is surely missing. An error means that it could not tell.
type Vetter interface {
	Vet(ctx context.Context, inputs value.Value) ([]Problem, error)
}

// ChangeVetter is a Driver whose objects cannot take every update, as a volume
// cannot shrink. It is asked with what Update would be given.
type ChangeVetter interface {
	VetChange(ctx context.Context, obj Object, change Change) ([]Problem, error)
}

// Meter names something that a quota bounds.
type Meter struct {
	Service string // a key of Catalog.Quotas
	Unit    string // for people, in the plural: "servers", "MiB of memory"
}

// Amounts is how much there is of each meter.
type Amounts map[Meter]int64

// Metered is a Driver whose objects count against quotas.
type Metered interface {
	// Usage is what one object takes with its helpers, as far as is known.
	Usage(ctx context.Context, inputs value.Value) (Amounts, error)
}

// Quota is one bound on the project.
type Quota struct {
	Limit, Used int64 // a negative limit is none
}

// QuotaReader returns a service's quotas by unit.
type QuotaReader func(ctx context.Context) (map[string]Quota, error)
