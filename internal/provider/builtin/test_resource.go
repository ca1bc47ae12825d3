package builtin

import (
	"context"
	"errors"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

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
