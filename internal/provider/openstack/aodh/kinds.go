package aodh

import (
	"encoding/json"
	"errors"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var kinds = []kind{
	{
		name: "GnocchiResourcesAlarm", aodh: "gnocchi_resources_threshold",
		doc:  "A threshold on a metric of one resource in Gnocchi.",
		rule: onGnocchi(metric, resourceType, required("resource_id", "The id of the resource to watch.")),
	},
	{
		name: "GnocchiAggregationByMetricsAlarm", aodh: "gnocchi_aggregation_by_metrics_threshold",
		doc: "A threshold on some metrics in Gnocchi, taken together.",
		rule: onGnocchi(resource.Property{Name: "metrics", Type: resource.List, Required: true, OnChange: resource.Update,
			Items: &resource.Property{Type: resource.String}, Doc: "The ids of the metrics."}),
	},
	{
		name: "GnocchiAggregationByResourcesAlarm", aodh: "gnocchi_aggregation_by_resources_threshold",
		doc: "A threshold on a metric of all the resources in Gnocchi that match a query, such as a group's servers.",
		rule: onGnocchi(metric, resourceType, resource.Property{Name: "query", Type: resource.String, Required: true, OnChange: resource.Update,
			Check: checkJSON, Doc: "The search that finds the resources, as JSON text."}),
	},
	{
		name: "PrometheusAlarm", aodh: "prometheus",
		doc:  "A threshold on the result of a Prometheus query. It needs an Aodh that has this kind of alarm.",
		rule: []resource.Property{required("query", "The query, in PromQL."), comparison, threshold},
	},
	{
		name: "EventAlarm", aodh: "event",
		doc: "An alarm that fires when a service announces an event.",
		rule: []resource.Property{
			{Name: "event_type", Type: resource.String, Default: "*", OnChange: resource.Update, Doc: "The type of event, in which * matches anything."},
			{Name: "query", Type: resource.List, OnChange: resource.Update, Doc: "Conditions that the event must meet.",
				Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
					{Name: "field", Type: resource.String, Required: true, Doc: "What to look at, such as traits.instance_id."},
					{Name: "op", Type: resource.String, Default: "eq", Allowed: comparison.Allowed, Doc: "How to compare."},
					{Name: "value", Type: resource.String, Doc: "What to compare with."},
					{Name: "type", Type: resource.String, Default: "string", Allowed: []any{"string", "integer", "float", "boolean"}, Doc: "How to read the value."},
				}}},
		},
	},
	{
		name: "CompositeAlarm", aodh: "composite",
		doc: "An alarm on several thresholds at once.",
		rule: []resource.Property{{Name: "composite_rule", Type: resource.Map, Required: true, OnChange: resource.Update, Doc: "The thresholds, and how they combine.",
			Fields: []resource.Property{
				{Name: "operator", Type: resource.String, Required: true, Allowed: []any{"and", "or"}, Doc: "Whether all must be crossed, or any."},
				{Name: "rules", Type: resource.List, Required: true, Items: &resource.Property{Type: resource.Map}, Check: checkSeveral,
					Doc: "Two or more rules in Aodh's words, each with a type, or a further list under and or or."},
			}}},
		shape: func(rule value.Value) value.Value {
			written := rule.Get("composite_rule")
			return value.Null.With(written.Get("operator").Str(), written.Get("rules"))
		},
		unshape: func(rule value.Value) value.Value {
			operator := "and"
			if rule.Get(operator).IsNull() {
				operator = "or"
			}
			return value.Of(api.Fields{"composite_rule": api.Fields{"operator": operator, "rules": rule.Get(operator)}})
		},
	},
	{
		name: "LBMemberHealthAlarm", aodh: "loadbalancer_member_health",
		doc:    "An alarm that fires when a member of a load balancer's pool is unhealthy.",
		caveat: "a trust+heat action of this alarm asks Heat to heal the group, and so cannot heal one that anneal made",
		rule: []resource.Property{
			{Name: "pool", Type: resource.String, Required: true, Lookup: "octavia.pool", OnChange: resource.Update, Doc: "The pool to watch."},
			{Name: "stack", Type: resource.String, Required: true, Doc: "The stack that holds the members, for the alarm's notices."},
			required("autoscaling_group_id", "The group that holds the members, for the alarm's notices."),
		},
		shape: func(rule value.Value) value.Value {
			return value.Of(api.Fields{"pool_id": rule.Get("pool"), "stack_id": rule.Get("stack"), "autoscaling_group_id": rule.Get("autoscaling_group_id")})
		},
		unshape: func(rule value.Value) value.Value {
			return rule.With("pool", rule.Get("pool_id")).With("stack", rule.Get("stack_id"))
		},
	},
}

var (
	metric       = required("metric", "The name of the metric.")
	resourceType = required("resource_type", "Gnocchi's type of resource, such as instance.")
	threshold    = resource.Property{Name: "threshold", Type: resource.Number, Required: true, OnChange: resource.Update, Doc: "The value to compare with."}
	comparison   = resource.Property{Name: "comparison_operator", Type: resource.String, OnChange: resource.Update,
		Allowed: []any{"lt", "le", "eq", "ne", "ge", "gt"}, Doc: "How the measure must compare with the threshold for the alarm to fire; by default eq."}
)

func required(name, doc string) resource.Property {
	return resource.Property{Name: name, Type: resource.String, Required: true, OnChange: resource.Update, Doc: doc}
}

func onGnocchi(source ...resource.Property) []resource.Property {
	return slices.Concat(source, []resource.Property{
		required("aggregation_method", "How measures are combined, such as mean or rate:mean."), comparison, threshold,
		{Name: "granularity", Type: resource.Integer, Check: resource.AtLeast(1), OnChange: resource.Update,
			Doc: "Seconds in a period, which the metric's archive policy must offer; by default 60."},
		{Name: "evaluation_periods", Type: resource.Integer, Check: resource.AtLeast(1), OnChange: resource.Update,
			Doc: "How many periods in a row must agree; by default 1."},
	})
}

func checkJSON(v value.Value) error {
	if !json.Valid([]byte(v.Str())) {
		return errors.New(`it must be JSON text, such as {"=": {"server_group": "web"}}`)
	}
	return nil
}

func checkSeveral(rules value.Value) error {
	if rules.Len() < 2 {
		return errors.New("it must hold at least two rules")
	}
	return nil
}
