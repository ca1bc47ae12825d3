package cloudformation

import (
	"fmt"
	"math"
	"strings"
	"time"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Stack returns AWS::CloudFormation::Stack. The template's language reads TemplateURL.
func Stack() resource.Type { return stack{} }

type stack struct{}

var stackSchema = resource.Schema{
	Name: "AWS::CloudFormation::Stack",
	Doc:  "A nested stack, from a file or from S3. Its resources are part of this stack's plan.",
	Properties: plain.InPlace(
		plain.Required(plain.Text("TemplateURL")),
		plain.Default(map[string]any{}, plain.TextMap("Parameters")),
		plain.TagsProperty("Tags"),
		[]resource.Property{
			{Name: "TimeoutInMinutes", Type: resource.Integer, Check: resource.AtLeast(1)},
			{Name: "NotificationARNs", Type: resource.List, Refused: "only the CloudFormation service publishes a stack's events; `anneal events` shows them"},
		},
	),
	Attributes: plain.Attributes("Outputs.NAME", "StackId"),
}

func (stack) Schema() *resource.Schema  { return &stackSchema }
func (stack) ParameterProperty() string { return "Parameters" }

func (stack) Unwrap(inputs value.Value, _ string) (resource.Wrapped, []resource.Problem) {
	return resource.Wrapped{
		Parameters: inputs.Get("Parameters"),
		Tags:       tagsByKey(inputs.Get("Tags")),
		Timeout:    time.Duration(min(inputs.Get("TimeoutInMinutes").Int(), math.MaxInt64/int64(time.Minute))) * time.Minute,
	}, nil
}

// tagsByKey makes a map of a list of Key and Value. A value that is unknown or secret stays so.
func tagsByKey(tags value.Value) value.Value {
	if tags.IsUnknown() {
		return tags
	}
	entries, secretKey := make([]value.Entry, tags.Len()), false
	for i, tag := range tags.Items() {
		key, text := tag.Get("Key"), tag.Get("Value")
		if key.IsUnknown() {
			return value.Unknown().SecretIf(tags.HasSecret())
		}
		if text.IsNull() {
			text = value.String("")
		}
		entries[i], secretKey = value.Entry{Key: key.Str(), Value: text}, secretKey || key.IsSecret()
	}
	return value.Map(entries...).SecretIf(secretKey)
}

// Attribute picks from what the language gives, which is named as Fn::GetAtt names it.
func (stack) Attribute(path []value.Value, _ template.Stack, attributes value.Value) (value.Value, error) {
	if len(path) == 0 || attributes.Has(path[0].Str()) {
		return attributes.Select(path...), nil
	}
	mistake := &template.Mistake{Message: fmt.Sprintf("the nested stack has no attribute %s", path[0])}
	switch name := path[0].Str(); {
	case path[0].IsSecret():
	case strings.HasPrefix(name, "Outputs."):
		mistake.Message += ": it has no such output, or that output's condition is false"
		mistake.Hint = source.Suggest(name, attributes.Keys())
	default:
		mistake.Hint = "an output is named as Outputs.NAME"
	}
	return value.Null, mistake
}
