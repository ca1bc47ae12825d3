package builtin

import (
	"fmt"
	"math"
	"time"

	"anneal/internal/resource"
	"anneal/internal/template"
	"anneal/internal/value"
)

type stack struct{}

const oneLogin = "anneal works with one login; run the template as a stack of its own"

var stackSchema = resource.Schema{
	Name: "OS::Heat::Stack",
	Doc:  "A nested stack, from the text of its template. It is built in the same region and with the same login as the rest.",
	Properties: updatable(
		resource.Property{Name: "template", Doc: "The template: a `get_file`, or text that is written out.", Type: resource.String, Required: true},
		resource.Property{Name: "parameters", Doc: "Values for its parameters.", Type: resource.Map, Default: map[string]any{}},
		resource.Property{Name: "timeout", Doc: "Minutes that building it may take, within the run's own timeout.", Type: resource.Integer, Check: resource.AtLeast(0)},
		resource.Property{Name: "context", Doc: "Where to build it.", Type: resource.Map, Fields: []resource.Property{
			{Name: "region_name", Doc: "The region. Any but the current one is refused.", Type: resource.String},
			{Name: "credential_secret_id", Type: resource.String, Refused: oneLogin},
			{Name: "ca_cert", Type: resource.String, Refused: oneLogin},
			{Name: "insecure", Type: resource.Boolean, Refused: oneLogin},
		}},
	),
	Attributes: []resource.Attribute{
		{Name: "outputs", Doc: "Its outputs, by name."},
		{Name: "stack_name", Doc: "Its generated name."},
		{Name: resource.Show, Doc: "Its `id` and `stack_name`."},
	},
}

func (stack) Schema() *resource.Schema  { return &stackSchema }
func (stack) ParameterProperty() string { return "parameters" }

func (stack) Unwrap(inputs value.Value, region string) (resource.Wrapped, []resource.Problem) {
	wrapped := resource.Wrapped{
		Parameters: withoutNulls(inputs.Get("parameters")),
		Timeout:    time.Duration(min(inputs.Get("timeout").Int(), math.MaxInt64/int64(time.Minute))) * time.Minute,
	}
	if asked := inputs.Get("context").Get("region_name"); region != "" && asked.Str() != "" && asked.Str() != region {
		return wrapped, []resource.Problem{{
			Path:    []string{"context", "region_name"},
			Message: fmt.Sprintf("a stack in the region %s is not supported within one in %q", asked, region),
			Hint:    "run its template as a stack of its own, in that region",
		}}
	}
	return wrapped, nil
}

func (stack) Attribute(path []value.Value, stack template.Stack, outputs value.Value) (value.Value, error) {
	named := value.Null.With("stack_name", stack.Name)
	all := named.With("outputs", outputs)
	switch {
	case len(path) == 0:
		return all, nil
	case stackSchema.Attribute(path[0].Str()) == nil:
		return value.Null, stackSchema.NoSuchAttribute(path[0])
	default:
		return all.With(resource.Show, named.With("id", stack.ID)).Select(path...), nil
	}
}
