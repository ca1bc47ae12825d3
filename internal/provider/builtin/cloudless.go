package builtin

import (
	"context"
	"math"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// cloudless begins a Driver that takes time or fails, but makes nothing. Its
// objects go by their generated names, and exist from the moment they are meant to.
type cloudless struct{}

func (cloudless) Create(_ context.Context, obj resource.Object) (string, error) { return obj.Name, nil }
func (cloudless) Find(_ context.Context, obj resource.Object) (string, error)   { return obj.Name, nil }

func observeAll(objs []resource.Object, attributes func(resource.Object) value.Value) map[string]resource.Observation {
	seen := make(map[string]resource.Observation, len(objs))
	for _, obj := range objs {
		seen[obj.ID] = resource.Observation{Attributes: attributes(obj)}
	}
	return seen
}

// pause waits so many seconds, and if they are negative until the context ends.
func pause(ctx context.Context, seconds float64) error {
	if seconds == 0 {
		return nil
	}
	var over <-chan time.Time
	if seconds > 0 {
		over = time.After(time.Duration(min(seconds, math.MaxInt32) * float64(time.Second)))
	}
	resource.Waiting(ctx, "the time that the template sets to pass")
	select {
	case <-over:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
