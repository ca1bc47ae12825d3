package resource

import (
	"context"

	"anneal/internal/value"
)

// Placer is a Driver whose objects stand in a zone that anneal may choose. Create
// then finds the choice in Object.Zone.
type Placer interface {
	// Zones returns every zone of the cloud, and whether it is available.
	Zones(ctx context.Context) (map[string]bool, error)

	// FixedBy names the property that leaves no choice of zone, or is "".
	FixedBy(inputs value.Value) (property string)
}

// ZoneError is a failure of Create or Finish that another zone might not have.
type ZoneError struct {
	Err  error
	Full bool // the zone would turn the next object away too
}

func (e *ZoneError) Error() string { return e.Err.Error() }
func (e *ZoneError) Unwrap() error { return e.Err }
