package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/value"
)

// config is a boot configuration: a record that never changes, and whose content
// goes wherever its id is embedded.
//
// The content is rendered once and stored, so that a later anneal that renders
// differently replaces no server.
type config struct {
	schema resource.Schema
	render func(inputs value.Value) (value.Value, error)
}

var configs = []*config{&softwareConfig, &structuredConfig, &cloudConfig, &multipartMime, &softwareComponent}

const ungrouped = "Heat::Ungrouped"

func (c *config) Schema() *resource.Schema { return &c.schema }

func (c *config) Prepare(_ context.Context, obj resource.Object) (value.Value, error) {
	content, err := c.render(obj.Inputs)
	return content.AsSecret(), err // sealed, since a parameter in it may be hidden later
}

func (c *config) Attributes(obj resource.Object, _ resource.Place) value.Value {
	content, err := c.render(obj.Inputs)
	switch stored := obj.Private; {
	case !stored.IsUnknown() && !value.Equal(stored, content):
		content = stored.Reveal().SecretIf(obj.Inputs.HasSecret())
	case err != nil: // Prepare will say why
		content = value.Unknown()
	}
	id, name := value.String(obj.ID), value.String(obj.Name)
	if obj.ID == "" {
		id, name = value.Unknown(), value.Unknown()
	}
	show := obj.Inputs.With("id", id).With("name", name).With(c.schema.Content, content)
	return value.Null.With(c.schema.Content, content).With(resource.Show, show)
}

// given renders a property as it is.
func given(property string) func(value.Value) (value.Value, error) {
	return func(inputs value.Value) (value.Value, error) { return inputs.Get(property), nil }
}

// asText renders text from inputs once they are all known.
func asText(write func(inputs value.Value) (string, error)) func(value.Value) (value.Value, error) {
	return func(inputs value.Value) (value.Value, error) {
		if inputs.HasUnknown() {
			return value.Unknown().SecretIf(inputs.HasSecret()), nil
		}
		text, err := write(inputs)
		if len(text) > value.MaxSize {
			return value.Null, fmt.Errorf("the configuration is over the limit of %d MiB for a value", value.MaxSize>>20)
		}
		return value.String(text).SecretIf(inputs.HasSecret()), err
	}
}

var (
	groupProperty = resource.Property{
		Name: "group", Doc: "The tool in the guest that is to apply it.", Type: resource.String, Default: ungrouped,
	}
	toolProperties = []resource.Property{
		{Name: "options", Doc: "Settings for the tool.", Type: resource.Map},
		{
			Name: "inputs", Doc: "What a deployment passes in.", Type: resource.List, Items: configPort(
				resource.Property{Name: "default", Doc: "Its value if the deployment gives none.", Type: resource.Any},
				resource.Property{Name: "replace_on_change", Doc: "Whether a new value has the deployment applied as a `CREATE`, and not an `UPDATE`.", Type: resource.Boolean, Default: false},
			),
		},
		{
			Name: "outputs", Doc: "What a deployment reports back.", Type: resource.List, Items: configPort(
				resource.Property{Name: "error_output", Doc: "Whether a value here means failure.", Type: resource.Boolean, Default: false},
			),
		},
	}
	showConfig = resource.Attribute{Name: resource.Show, Doc: "Its id, name, properties and content."}
)

// configPort declares an input or an output of a configuration.
func configPort(more ...resource.Property) *resource.Property {
	return &resource.Property{Type: resource.Map, Fields: append([]resource.Property{
		{Name: "name", Doc: "Its name.", Type: resource.String, Required: true},
		{Name: "description", Doc: "A remark.", Type: resource.String},
		{
			Name: "type", Doc: "The type of its value.", Type: resource.String, Default: "String",
			Allowed: []any{"String", "Number", "CommaDelimitedList", "Json", "Boolean"},
		},
	}, more...)}
}

var softwareConfig = config{render: given("config"), schema: resource.Schema{
	Name: "OS::Heat::SoftwareConfig", Content: "config",
	Doc: "A script or other text, for a server's `user_data`, a MultipartMime or a deployment.",
	Properties: append([]resource.Property{
		{Name: "config", Doc: "The text.", Type: resource.String}, groupProperty,
	}, toolProperties...),
	Attributes: []resource.Attribute{{Name: "config", Doc: "The text."}, showConfig},
}}

var structuredConfig = config{render: given("config"), schema: resource.Schema{
	Name: "OS::Heat::StructuredConfig", Content: "config",
	Doc: "A configuration that is a map, for a StructuredDeployment.",
	Properties: append([]resource.Property{
		{Name: "config", Doc: "The map.", Type: resource.Map}, groupProperty,
	}, toolProperties...),
	Attributes: []resource.Attribute{{Name: "config", Doc: "The map."}, showConfig},
}}

var cloudConfig = config{
	schema: resource.Schema{
		Name: "OS::Heat::CloudConfig", Content: "config",
		Doc:        "Settings for cloud-init, for a server's `user_data` or a MultipartMime.",
		Properties: []resource.Property{{Name: "cloud_config", Doc: "The settings.", Type: resource.Map}},
		Attributes: []resource.Attribute{{Name: "config", Doc: "The line `#cloud-config`, and the settings as YAML."}, showConfig},
	},
	render: asText(func(inputs value.Value) (string, error) {
		settings, err := source.WriteYAML(inputs.Get("cloud_config"))
		return "#cloud-config\n" + settings, err
	}),
}

var softwareComponent = config{render: given("configs"), schema: resource.Schema{
	Name: "OS::Heat::SoftwareComponent", Content: "configs",
	Doc: "A script for each step in the life of one piece of software, for a deployment.",
	Properties: append([]resource.Property{{
		Name: "configs", Doc: "The scripts.", Type: resource.List, Required: true, Check: notEmpty,
		Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
			{
				Name: "actions", Doc: "The steps that it is for.", Type: resource.List, Default: []any{"CREATE", "UPDATE"},
				Items: &resource.Property{Type: resource.String}, Check: notEmpty,
			},
			{Name: "config", Doc: "The text.", Type: resource.String},
			{Name: "tool", Doc: "The tool in the guest that is to apply it.", Type: resource.String, Required: true},
		}},
	}}, toolProperties...),
	Attributes: []resource.Attribute{{Name: "configs", Doc: "The scripts."}, {Name: "config", Doc: "Always null."}, showConfig},
	Validate: func(inputs value.Value) []resource.Problem {
		var taken []value.Value
		for _, script := range inputs.Get("configs").Items() {
			actions := script.Get("actions").Items()
			for _, action := range actions {
				if slices.ContainsFunc(taken, func(other value.Value) bool { return value.Equal(action, other) }) {
					return problem("configs", "two of the configs are for the action %s", action)
				}
			}
			taken = append(taken, actions...)
		}
		return nil
	},
}}

func notEmpty(list value.Value) error {
	if list.Len() == 0 {
		return errors.New("it needs at least one item")
	}
	return nil
}
