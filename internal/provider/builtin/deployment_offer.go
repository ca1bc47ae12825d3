package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// SignalInput is the input in which the guest's agent looks for the URL to answer at.
const SignalInput = "deploy_signal_id"

var errNoConfig = errors.New("its config is the id of no configuration in this project")

func (d deployment) configFor(ctx context.Context, obj resource.Object) (value.Value, error) {
	if obj.Inputs.Get("config").IsZero() {
		return value.Map(), nil
	}
	config, err := d.Config(ctx, obj.Inputs.Get("config").Str())
	if err == nil && config.IsNull() {
		err = errNoConfig
	}
	return config, err
}

// isFor reports whether a deployment is applied at an action. A component says so itself.
func isFor(action string, obj resource.Object, config value.Value) bool {
	deciders := []value.Value{obj.Inputs}
	if config.Get("group").Str() == "component" {
		deciders = config.Get("config").Get("configs").Items()
	}
	return slices.ContainsFunc(deciders, func(v value.Value) bool { return slices.Contains(v.Get("actions").Strings(), action) })
}

// makeOffer returns a configuration with its inputs' values. The agent applies each id once, so each offer has a new one.
func makeOffer(obj resource.Object, config value.Value, action string) (_ value.Value, err error) {
	inputs, content := offerInputs(obj, config, action), config.Get("config")
	if key := obj.Inputs.Get("input_key"); !key.IsNull() {
		var values value.Value
		for _, input := range inputs {
			values = values.With(input.Get("name").Str(), input.Get("value"))
		}
		content, err = fillInputs(content, key.Str(), values, obj.Inputs.Get("input_values_validate").Str() == "STRICT")
	} else if content.IsNull() {
		content = value.String("")
	}
	name := obj.Inputs.Get("name")
	if name.IsZero() {
		name = value.String(cmp.Or(config.Get("name").Str(), obj.Name))
	}
	return value.Of(map[string]any{
		"id": uuid.NewString(), "name": name, "group": cmp.Or(config.Get("group").Str(), ungrouped), "creation_time": HeatTime(time.Now()),
		"config": content, "inputs": value.List(inputs...), "outputs": value.List(config.Get("outputs").Items()...),
		"options": value.Map(config.Get("options").Entries()...),
	}), err
}

func offerInputs(obj resource.Object, config value.Value, action string) (inputs []value.Value) {
	given := obj.Inputs.Get("input_values")
	for _, declared := range config.Get("inputs").Items() {
		name, v := declared.Get("name").Str(), declared.Get("default")
		if given.Has(name) {
			v, given = given.Get(name), given.Without(name)
		}
		inputs = append(inputs, declared.With("value", v))
	}
	own := map[string]any{
		"deploy_server_id": obj.Inputs.Get("server"), "deploy_action": action, "deploy_resource_name": obj.Label,
		"deploy_stack_id": obj.Stack.Name + "/" + obj.Stack.ID, "deploy_signal_transport": obj.Inputs.Get("signal_transport"),
	}
	if awaitsAnswer(obj) {
		own[SignalInput], own["deploy_signal_verb"] = value.String(obj.SecretURL("signal", obj.Stack.ID, obj.ID)).AsSecret(), "POST"
	}
	for _, entry := range append(given.Entries(), value.Of(own).Entries()...) {
		inputs = append(inputs, value.Of(map[string]any{"name": entry.Key, "type": "String", "value": entry.Value}))
	}
	return inputs
}

// fillInputs replaces each {KEY: NAME} in a structured configuration by that input's value.
func fillInputs(config value.Value, key string, values value.Value, strict bool) (_ value.Value, err error) {
	var fill func(value.Value) value.Value
	fill = func(v value.Value) value.Value {
		name := v.Get(key)
		if v.Len() != 1 || name.Kind() != value.KindString {
			return v.Transform(fill)
		}
		if strict && !values.Has(name.Str()) {
			err = fmt.Errorf("the configuration asks for the input %s; give it in input_values", name)
		}
		return values.Get(name.Str())
	}
	filled := fill(config)
	return filled, err
}
