package builtin

import (
	"anneal/internal/resource"
	"anneal/internal/value"
)

type alarm struct{}

var comparisons = []any{"le", "ge", "eq", "lt", "gt", "ne"}

const noQueues = "anneal does not post to Zaqar; use the matching *_actions property"

var alarmSchema = resource.Schema{
	Name:    "OS::Ceilometer::Alarm",
	Aliases: []string{"OS::Aodh::Alarm"},
	Doc:     "A threshold on a meter. Aodh no longer has this kind of alarm, so anneal stores it. Nothing evaluates it yet.",
	Caveat:  "this alarm is stored, but nothing evaluates it yet, so it will not fire",
	Properties: append(updatable(
		resource.Property{Name: "threshold", Doc: "The value to compare with.", Type: resource.Number, Required: true},
		resource.Property{Name: "comparison_operator", Doc: "How to compare.", Type: resource.String, Allowed: comparisons},
		resource.Property{Name: "statistic", Doc: "How to combine samples.", Type: resource.String, Allowed: []any{"count", "avg", "sum", "min", "max"}},
		resource.Property{Name: "period", Doc: "Seconds of samples to combine.", Type: resource.Integer},
		resource.Property{Name: "evaluation_periods", Doc: "How many periods in a row must agree.", Type: resource.Integer},
		resource.Property{Name: "matching_metadata", Doc: "The metadata of the servers to watch.", Type: resource.Map},
		resource.Property{
			Name: "query", Doc: "More conditions on the samples.",
			Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
				{Name: "field", Doc: "What to look at.", Type: resource.String},
				{Name: "op", Doc: "How to compare.", Type: resource.String, Allowed: comparisons},
				{Name: "value", Doc: "What to compare with.", Type: resource.String},
				{Name: "type", Doc: "How to read the value.", Type: resource.String, Default: "string", Allowed: []any{"integer", "float", "string", "boolean", "datetime"}},
			}},
		},
		resource.Property{Name: "alarm_actions", Doc: "URLs to post to when the threshold is crossed.", Type: resource.List},
		resource.Property{Name: "ok_actions", Doc: "URLs to post to when it no longer is.", Type: resource.List},
		resource.Property{Name: "insufficient_data_actions", Doc: "URLs to post to when samples are lacking.", Type: resource.List},
		resource.Property{Name: "repeat_actions", Doc: "Whether to post at each evaluation, or only on a change.", Type: resource.Boolean, Default: true},
		resource.Property{Name: "enabled", Doc: "Whether the alarm is on.", Type: resource.Boolean, Default: true},
		resource.Property{Name: "severity", Doc: "How grave it is.", Type: resource.String, Default: "low", Allowed: []any{"low", "moderate", "critical"}},
		resource.Property{Name: "description", Doc: "A remark.", Type: resource.String},
		resource.Property{Name: "alarm_queues", Type: resource.List, Refused: noQueues},
		resource.Property{Name: "ok_queues", Type: resource.List, Refused: noQueues},
		resource.Property{Name: "insufficient_data_queues", Type: resource.List, Refused: noQueues},
		resource.Property{Name: "time_constraints", Type: resource.List, Refused: "anneal's alarms have no schedule"},
	), resource.Property{Name: "meter_name", Doc: "The meter to watch.", Type: resource.String, Required: true}),
	Attributes: []resource.Attribute{{Name: resource.Show, Doc: "The alarm's properties."}},
}

func updatable(properties ...resource.Property) []resource.Property {
	for i := range properties {
		properties[i].OnChange = resource.Update
	}
	return properties
}

func (alarm) Schema() *resource.Schema { return &alarmSchema }

func (alarm) Attributes(obj resource.Object, _ resource.Place) value.Value {
	return value.Null.With(resource.Show, obj.Inputs)
}
