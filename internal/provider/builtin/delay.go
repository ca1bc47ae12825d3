package builtin

import (
	"context"
	"math/rand/v2"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type delay struct{ cloudless }

var delaySchema = resource.Schema{
	Name: "OS::Heat::Delay",
	Doc:  "Holds up what depends on it. A wait that is interrupted starts over.",
	Properties: updatable(
		resource.Property{Name: "min_wait", Doc: "Seconds to wait at least.", Type: resource.Number, Default: 0, Check: resource.AtLeast(0)},
		resource.Property{Name: "max_jitter", Doc: "The most that is added to them at random.", Type: resource.Number, Default: 0, Check: resource.AtLeast(0)},
		resource.Property{Name: "jitter_multiplier", Doc: "Seconds in each unit of `max_jitter`.", Type: resource.Number, Default: 1.0, Check: resource.AtLeast(0)},
		resource.Property{
			Name: "actions", Doc: "When to wait.", Type: resource.List, Default: []any{"CREATE"},
			Items: &resource.Property{Type: resource.String, Allowed: []any{"CREATE", "DELETE", "SUSPEND", "RESUME"}},
		},
	),
	Attributes: []resource.Attribute{showAttribute},
}

func (delay) Schema() *resource.Schema { return &delaySchema }

func (delay) wait(ctx context.Context, inputs value.Value, action string) error {
	if !slices.Contains(inputs.Get("actions").Strings(), action) {
		return nil
	}
	jitter := inputs.Get("max_jitter").Float() * inputs.Get("jitter_multiplier").Float()
	return pause(ctx, inputs.Get("min_wait").Float()+jitter*rand.Float64())
}

func (d delay) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	return value.Map(), d.wait(ctx, obj.Inputs, "CREATE")
}

func (delay) Update(context.Context, resource.Object, resource.Change) (value.Value, error) {
	return value.Map(), nil
}

func (delay) Read(_ context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	return observeAll(objs, func(resource.Object) value.Value { return value.Map() }), nil
}

func (d delay) Delete(ctx context.Context, obj resource.Object) error {
	return d.wait(ctx, obj.Inputs, "DELETE")
}

func (d delay) Suspend(ctx context.Context, obj resource.Object) error {
	return d.wait(ctx, obj.Inputs, "SUSPEND")
}
func (d delay) Resume(ctx context.Context, obj resource.Object) error {
	return d.wait(ctx, obj.Inputs, "RESUME")
}
