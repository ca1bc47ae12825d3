package autoscaling

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

var groupComparison = plain.Comparison{
	Shared:    []string{"LoadBalancerNames", "TargetGroupARNs"},
	Unaudited: []string{"DesiredCapacity", "MetricsCollection", "NotificationConfigurations"},
	Spelling: map[string]func(string) string{
		"DefaultInstanceWarmup": orUnset, "MinHealthyPercentage": orUnset, "MaxHealthyPercentage": orUnset,
		"SpotMaxPrice": plain.Price,
	},
}

// orUnset allows for -1, which takes a setting away.
func orUnset(text string) string { return strings.TrimPrefix(text, "-1") }

// foundOnGroup leaves out DesiredCapacity, which policies and autoscalers move.
func foundOnGroup(_ context.Context, g plain.Subject[group]) (value.Value, error) {
	found := plain.Merge(
		plain.Held(g.Current, "LaunchConfigurationName", "LaunchTemplate", "MixedInstancesPolicy", "LoadBalancerNames", "TargetGroupARNs",
			"PlacementGroup", "MaxInstanceLifetime", "DefaultInstanceWarmup", "InstanceMaintenancePolicy", "CapacityRebalance"),
		plain.Told(plain.Held(g.Current, "AutoScalingGroupName", "MinSize", "MaxSize", "DefaultCooldown>Cooldown",
			"HealthCheckType", "HealthCheckGracePeriod", "NewInstancesProtectedFromScaleIn", "TerminationPolicies")))
	if g.Inputs.Get("VPCZoneIdentifier").IsZero() {
		return plain.Merge(found, plain.Held(g.Current, "AvailabilityZones")), nil
	}
	// A template may write several subnets in one item.
	subnets := func(joined string) []string {
		return slices.Sorted(strings.FieldsFuncSeq(joined, func(c rune) bool { return c == ',' || c == ' ' }))
	}
	if held := subnets(aws.ToString(g.Current.VPCZoneIdentifier)); !slices.Equal(held, slices.Compact(subnets(strings.Join(g.Inputs.Get("VPCZoneIdentifier").Strings(), ",")))) {
		found = found.With("VPCZoneIdentifier", value.Of(held))
	}
	return found, nil
}
