package builtin

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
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

type testResource struct{ cloudless }

const loadsHeat = "it only puts load on Heat itself; remove it"

var testResourceSchema = resource.Schema{
	Name: "OS::Heat::TestResource",
	Doc:  "Holds a value, and is as slow or as faulty as it is told to be. It is for trying out templates.",
	Properties: append(updatable(
		resource.Property{Name: "value", Doc: "Any text.", Type: resource.String, Default: "test_string"},
		resource.Property{Name: "update_replace", Doc: "Whether a new `value` replaces it.", Type: resource.Boolean, Default: false},
		resource.Property{Name: "fail", Doc: "Whether creating it, or changing `value`, fails.", Type: resource.Boolean, Default: false},
		resource.Property{Name: "wait_secs", Doc: "Seconds that each step takes. Below 0 it never ends.", Type: resource.Number, Default: 0},
		resource.Property{Name: "action_wait_secs", Doc: "Seconds for single steps, in place of `wait_secs`.", Type: resource.Map, Fields: []resource.Property{
			{Name: "create", Doc: "For creating it.", Type: resource.Number},
			{Name: "update", Doc: "For changing `value`.", Type: resource.Number},
			{Name: "delete", Doc: "For deleting it.", Type: resource.Number},
		}},
		resource.Property{Name: "attr_wait_secs", Type: resource.Number, Refused: loadsHeat},
		resource.Property{Name: "constraint_prop_secs", Type: resource.Number, Refused: loadsHeat},
		resource.Property{Name: "client_name", Type: resource.String, Refused: loadsHeat},
		resource.Property{Name: "entity_name", Type: resource.String, Refused: loadsHeat},
	), resource.Property{Name: "update_replace_value", Doc: "Change this to replace it.", Type: resource.String}),
	Attributes: []resource.Attribute{{Name: "output", Doc: "The value.", ChangesWith: []string{"value"}}, showAttribute},
	Effect: func(p resource.Property, _, after value.Value) resource.Effect {
		if p.Name == "value" && !after.Get("update_replace").IsZero() {
			return resource.Replace
		}
		return p.OnChange
	},
}

func (testResource) Schema() *resource.Schema { return &testResourceSchema }

func testOutput(obj resource.Object) value.Value {
	return value.Null.With("output", obj.Inputs.Get("value"))
}

func (testResource) act(ctx context.Context, inputs value.Value, step string) error {
	seconds := inputs.Get("wait_secs")
	if own := inputs.Get("action_wait_secs"); own.Has(step) {
		seconds = own.Get(step)
	}
	if err := pause(ctx, seconds.Float()); err != nil || step == "delete" || !inputs.Get("fail").Bool() {
		return err
	}
	return errors.New("it fails because its property fail is true")
}

func (r testResource) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	return testOutput(obj), r.act(ctx, obj.Inputs, "create")
}

func (r testResource) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	if !slices.Contains(change.Properties, "value") {
		return testOutput(obj), nil
	}
	return testOutput(obj), r.act(ctx, obj.Inputs, "update")
}

func (testResource) Read(_ context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	return observeAll(objs, testOutput), nil
}

func (r testResource) Delete(ctx context.Context, obj resource.Object) error {
	return r.act(ctx, obj.Inputs, "delete")
}
