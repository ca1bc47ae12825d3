package autoscaling

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

const balancersAtOnce = 10

// resets holds what an update sends to take a setting away.
var resets = value.Of(map[string]any{
	"Cooldown": 300, "DefaultInstanceWarmup": -1, "HealthCheckGracePeriod": 0, "MaxInstanceLifetime": 0,
	"HealthCheckType": "EC2", "PlacementGroup": "", "CapacityRebalance": false, "NewInstancesProtectedFromScaleIn": false,
	"TerminationPolicies": []string{"Default"}, "VPCZoneIdentifier": []string{},
	"InstanceMaintenancePolicy": map[string]any{"MinHealthyPercentage": -1, "MaxHealthyPercentage": -1},
})

// groupSettings are the properties that both a create and an update take.
var groupSettings = slices.Concat([]string{"MinSize", "MaxSize", "DesiredCapacity", "AvailabilityZones"}, launchSources, resets.Keys())

// asFields gives settings the names and shapes that they have in a request.
func asFields(settings value.Value) value.Value {
	if settings.Has("Cooldown") {
		settings = settings.With("DefaultCooldown", settings.Get("Cooldown")).Without("Cooldown")
	}
	if settings.Has("VPCZoneIdentifier") {
		settings = settings.With("VPCZoneIdentifier", value.String(strings.Join(settings.Get("VPCZoneIdentifier").Strings(), ",")))
	}
	return settings
}

func (s service) groupSteps() []plain.Step[group] {
	return []plain.Step[group]{
		{Properties: groupSettings, Apply: s.updateGroup},
		{Properties: []string{"LoadBalancerNames"}, Apply: s.setBalancers},
		{Properties: []string{"TargetGroupARNs"}, Apply: s.setTargetGroups},
		{Properties: []string{"MetricsCollection"}, AfterCreate: true, Apply: s.setMetrics},
		{Properties: []string{"NotificationConfigurations"}, AfterCreate: true, Apply: s.setNotifications},
		{Properties: []string{"MinSize", "DesiredCapacity"}, AfterCreate: true, Apply: s.awaitCapacity},
	}
}

// updateGroup sends a size only if the template has changed it, since policies and autoscalers move them too.
func (s service) updateGroup(ctx context.Context, e groupEdit) error {
	settings := api.Pick(e.Inputs, launchSources...)
	if e.Changed("AvailabilityZones", "VPCZoneIdentifier") { // AWS holds one against the other
		settings = plain.Merge(settings, api.Pick(e.Inputs, "AvailabilityZones", "VPCZoneIdentifier"))
	}
	for _, name := range groupSettings {
		switch given := api.Pick(e.Inputs, name); {
		case !e.Changed(name):
		case given.Has(name) && !value.Equal(given.Get(name), value.List()):
			settings = plain.Merge(settings, given)
		case resets.Has(name):
			settings = settings.With(name, resets.Get(name))
		}
	}
	if settings.Has("MixedInstancesPolicy") && e.Changed("MixedInstancesPolicy") {
		settings = settings.With("MixedInstancesPolicy", wholeMix(settings.Get("MixedInstancesPolicy")))
	}
	return api.Err(api.Send(ctx, s.UpdateAutoScalingGroup, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &e.ID}, asFields(settings)))
}

// wholeMix spells out a mixed policy's defaults, since what an update omits stays as it is.
func wholeMix(policy value.Value) value.Value {
	distribution := plain.Merge(value.Of(map[string]any{
		"OnDemandAllocationStrategy": "prioritized", "OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": 100,
		"SpotAllocationStrategy": "lowest-price", "SpotMaxPrice": "",
	}), policy.Get("InstancesDistribution"))
	if distribution.Get("SpotAllocationStrategy").Str() == "lowest-price" && !distribution.Has("SpotInstancePools") {
		distribution = distribution.With("SpotInstancePools", value.Int(2))
	}
	launch := plain.Merge(value.Null.With("Overrides", value.List()), policy.Get("LaunchTemplate"))
	return policy.With("InstancesDistribution", distribution).With("LaunchTemplate", launch)
}

// reattach attaches what a list names, and then detaches what it has dropped.
func reattach(e groupEdit, property string, attached []string, attach, detach func([]string) error) error {
	if err := api.InBatches(e.Inputs.Get(property).Strings(), balancersAtOnce, attach); err != nil {
		return err
	}
	return api.InBatches(e.Stale(property, attached), balancersAtOnce, detach)
}

func (s service) setBalancers(ctx context.Context, e groupEdit) error {
	return reattach(e, "LoadBalancerNames", e.Current.LoadBalancerNames, func(names []string) error {
		return api.Err(s.AttachLoadBalancers(ctx, &autoscaling.AttachLoadBalancersInput{AutoScalingGroupName: &e.ID, LoadBalancerNames: names}))
	}, func(names []string) error {
		return api.Err(s.DetachLoadBalancers(ctx, &autoscaling.DetachLoadBalancersInput{AutoScalingGroupName: &e.ID, LoadBalancerNames: names}))
	})
}

func (s service) setTargetGroups(ctx context.Context, e groupEdit) error {
	return reattach(e, "TargetGroupARNs", e.Current.TargetGroupARNs, func(arns []string) error {
		return api.Err(s.AttachLoadBalancerTargetGroups(ctx, &autoscaling.AttachLoadBalancerTargetGroupsInput{AutoScalingGroupName: &e.ID, TargetGroupARNs: arns}))
	}, func(arns []string) error {
		return api.Err(s.DetachLoadBalancerTargetGroups(ctx, &autoscaling.DetachLoadBalancerTargetGroupsInput{AutoScalingGroupName: &e.ID, TargetGroupARNs: arns}))
	})
}

// setMetrics disables first, since an entry that names no metrics stands for all of them.
func (s service) setMetrics(ctx context.Context, e groupEdit) error {
	for _, dropped := range e.Dropped("MetricsCollection") {
		if _, err := api.Send(ctx, s.DisableMetricsCollection, &autoscaling.DisableMetricsCollectionInput{AutoScalingGroupName: &e.ID}, api.Pick(dropped, "Metrics")); err != nil {
			return err
		}
	}
	for _, wanted := range e.Inputs.Get("MetricsCollection").Items() {
		if _, err := api.Send(ctx, s.EnableMetricsCollection, &autoscaling.EnableMetricsCollectionInput{AutoScalingGroupName: &e.ID}, wanted); err != nil {
			return err
		}
	}
	return nil
}

func (s service) setNotifications(ctx context.Context, e groupEdit) error {
	wanted := e.Inputs.Get("NotificationConfigurations").Items()
	for _, configuration := range wanted {
		if _, err := api.Send(ctx, s.PutNotificationConfiguration, &autoscaling.PutNotificationConfigurationInput{AutoScalingGroupName: &e.ID}, configuration); err != nil {
			return err
		}
	}
	for _, dropped := range e.Dropped("NotificationConfigurations") {
		topic := dropped.Get("TopicARN")
		if slices.ContainsFunc(wanted, func(kept value.Value) bool { return value.Equal(kept.Get("TopicARN"), topic) }) {
			continue
		}
		_, err := s.DeleteNotificationConfiguration(ctx, &autoscaling.DeleteNotificationConfigurationInput{AutoScalingGroupName: &e.ID, TopicARN: aws.String(topic.Str())})
		if api.Ignoring(err, "ValidationError") != nil { // which is how it says that there is none
			return err
		}
	}
	return nil
}
