package builtin

import (
	"anneal/internal/resource"
	"anneal/internal/value"
)

// ScalingPolicyType is the one type whose signals start a run.
const ScalingPolicyType = "OS::Heat::ScalingPolicy"

type scalingPolicy struct{ signalled }

var scalingPolicySchema = resource.Schema{
	Name:      ScalingPolicyType,
	Doc:       "A way to resize an AutoScalingGroup, behind a secret URL.",
	Signalled: resource.Always,
	Properties: []resource.Property{
		{Name: "auto_scaling_group_id", Doc: "The group.", Type: resource.String, Required: true},
		{
			Name: "adjustment_type", Doc: "What `scaling_adjustment` means.", Type: resource.String, Required: true, OnChange: resource.Update,
			Allowed: []any{"change_in_capacity", "exact_capacity", "percent_change_in_capacity"},
		},
		{Name: "scaling_adjustment", Doc: "A number of members, or a percentage.", Type: resource.Number, Required: true, OnChange: resource.Update},
		{
			Name: "min_adjustment_step", Doc: "The fewest members that a percentage adds or removes.",
			Type: resource.Integer, Check: resource.AtLeast(0), OnChange: resource.Update,
		},
		{Name: "cooldown", Doc: "Seconds after this policy acts in which signals are ignored.", Type: resource.Number, OnChange: resource.Update},
	},
	Attributes: []resource.Attribute{
		{Name: "alarm_url", Doc: "The URL for an alarm to post to."},
		{Name: "signal_url", Doc: "The same signal, as a route of Heat's API."},
		showAttribute,
	},
	Validate: func(inputs value.Value) []resource.Problem {
		kind := inputs.Get("adjustment_type")
		if inputs.Has("min_adjustment_step") && !value.MayEqual(kind, value.String("percent_change_in_capacity")) {
			return problem("min_adjustment_step", "min_adjustment_step needs the adjustment_type percent_change_in_capacity")
		}
		return nil
	},
}

func (scalingPolicy) Schema() *resource.Schema { return &scalingPolicySchema }

func (scalingPolicy) Attributes(obj resource.Object, at resource.Place) value.Value {
	to := addressee{obj, at}
	return value.Null.With("alarm_url", to.secret(to.alarmURL())).With("signal_url", to.secret(to.signalURL()))
}
