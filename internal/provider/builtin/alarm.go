package builtin

import (
	"anneal/internal/resource"
	"anneal/internal/value"
)

type alarm struct{}

var comparisons = []any{"le", "ge", "eq", "lt", "gt", "ne"}

const noQueues = "anneal does not post to Zaqar; use the matching *_actions property"

var alarmSchema = resource.Schema{
	Name:        "OS::Ceilometer::Alarm",
	Aliases:     []string{"OS::Aodh::Alarm"},
	Doc:         "A threshold on a meter. Aodh no longer has this kind of alarm, so `anneal serve` evaluates it, from Prometheus.",
	Caveat:      "this alarm fires only while `anneal serve --prometheus URL` runs on this state",
	Unbuildable: unbuildableAlarm,
	Properties: append(updatable(
		resource.Property{Name: "threshold", Doc: "The value to compare with.", Type: resource.Number, Required: true},
		resource.Property{Name: "comparison_operator", Doc: "How to compare.", Type: resource.String, Allowed: comparisons},
		resource.Property{Name: "statistic", Doc: "How to combine samples.", Type: resource.String, Allowed: []any{"count", "avg", "sum", "min", "max"}},
		resource.Property{Name: "period", Doc: "Seconds of samples to combine; by default 60.", Type: resource.Integer, Check: resource.Between(1, 86400)},
		resource.Property{Name: "evaluation_periods", Doc: "How many periods in a row must agree.", Type: resource.Integer, Check: periodCount},
		resource.Property{Name: "matching_metadata", Doc: "The metadata of the servers to watch.", Type: resource.Map},
		resource.Property{
			Name: "query", Doc: "More conditions, with `eq` or `ne`, on `resource_id` or `metadata.user_metadata.KEY`.",
			Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
				{Name: "field", Doc: "What to look at.", Type: resource.String},
				{Name: "op", Doc: "How to compare.", Type: resource.String, Allowed: comparisons},
				{Name: "value", Doc: "What to compare with.", Type: resource.String},
				{Name: "type", Doc: "How to read the value.", Type: resource.String, Default: "string", Allowed: []any{"integer", "float", "string", "boolean", "datetime"}},
			}},
		},
		resource.Property{Name: "alarm_actions", Doc: "Signal URLs of anneal to call when the threshold is crossed.", Type: resource.List},
		resource.Property{Name: "ok_actions", Doc: "Those to call when it no longer is.", Type: resource.List},
		resource.Property{Name: "insufficient_data_actions", Doc: "It must be empty: anneal never acts on missing data.", Type: resource.List},
		resource.Property{Name: "repeat_actions", Doc: "Whether to post at each evaluation, or only on a change.", Type: resource.Boolean, Default: true},
		resource.Property{Name: "enabled", Doc: "Whether the alarm is on.", Type: resource.Boolean, Default: true},
		resource.Property{Name: "severity", Doc: "How grave it is.", Type: resource.String, Default: "low", Allowed: []any{"low", "moderate", "critical"}},
		resource.Property{Name: "description", Doc: "A remark.", Type: resource.String},
		resource.Property{Name: "alarm_queues", Type: resource.List, Refused: noQueues},
		resource.Property{Name: "ok_queues", Type: resource.List, Refused: noQueues},
		resource.Property{Name: "insufficient_data_queues", Type: resource.List, Refused: noQueues},
		resource.Property{Name: "time_constraints", Type: resource.List, Refused: "anneal's alarms have no schedule"},
	), resource.Property{Name: "meter_name", Doc: "`cpu_util`, `memory.usage`, `network.incoming.bytes.rate` or `network.outgoing.bytes.rate`.", Type: resource.String, Required: true}),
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
