package elb

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv1 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

func (c classic) steps() []plain.Step[classicBalancer] {
	return []plain.Step[classicBalancer]{
		{Properties: []string{"AvailabilityZones"}, Apply: c.setZones},
		{Properties: []string{"Subnets"}, Apply: c.setSubnets},
		{Properties: []string{"SecurityGroups"}, Apply: func(ctx context.Context, e classicEdit) error {
			groups, err := securityGroups(ctx, c.cloud, e.Inputs, e.Current.VPCId)
			if err != nil {
				return err
			}
			return api.Err(c.ApplySecurityGroupsToLoadBalancer(ctx, &elbv1.ApplySecurityGroupsToLoadBalancerInput{LoadBalancerName: &e.ID, SecurityGroups: groups}))
		}},
		{Properties: []string{"Listeners"}, Apply: c.setListeners},
		{Properties: append([]string{"Listeners"}, policyLists...), AfterCreate: true, Apply: c.setPolicies},
		{Properties: []string{"HealthCheck"}, AfterCreate: true, Apply: c.setHealthCheck},
		{Properties: []string{"CrossZone", "AccessLoggingPolicy", "ConnectionDrainingPolicy", "ConnectionSettings"}, AfterCreate: true, Apply: c.setAttributes},
		{Properties: []string{"Instances"}, AfterCreate: true, Apply: c.setInstances},
	}
}

func (c classic) setZones(ctx context.Context, e classicEdit) error {
	if wanted := e.Inputs.Get("AvailabilityZones").Strings(); len(wanted) > 0 {
		_, err := c.EnableAvailabilityZonesForLoadBalancer(ctx, &elbv1.EnableAvailabilityZonesForLoadBalancerInput{LoadBalancerName: &e.ID, AvailabilityZones: wanted})
		if err != nil {
			return err
		}
	}
	if gone := e.Stale("AvailabilityZones", e.Current.AvailabilityZones); len(gone) > 0 {
		return api.Err(c.DisableAvailabilityZonesForLoadBalancer(ctx, &elbv1.DisableAvailabilityZonesForLoadBalancerInput{LoadBalancerName: &e.ID, AvailabilityZones: gone}))
	}
	return nil
}

// setSubnets attaches before it detaches, but for a subnet whose zone an old one has yet to leave.
func (c classic) setSubnets(ctx context.Context, e classicEdit) error {
	attach := func(subnets ...string) error {
		return api.Err(c.AttachLoadBalancerToSubnets(ctx, &elbv1.AttachLoadBalancerToSubnetsInput{LoadBalancerName: &e.ID, Subnets: subnets}))
	}
	var later []string
	for _, subnet := range e.Inputs.Get("Subnets").Strings() {
		if slices.Contains(e.Current.Subnets, subnet) {
			continue
		}
		if err := attach(subnet); api.Is(err, "InvalidConfigurationRequest") {
			later = append(later, subnet)
		} else if err != nil {
			return err
		}
	}
	if gone := e.Stale("Subnets", e.Current.Subnets); len(gone) > 0 {
		if _, err := c.DetachLoadBalancerFromSubnets(ctx, &elbv1.DetachLoadBalancerFromSubnetsInput{LoadBalancerName: &e.ID, Subnets: gone}); err != nil {
			return err
		}
	}
	if len(later) == 0 {
		return nil
	}
	return attach(later...)
}

func (c classic) setHealthCheck(ctx context.Context, e classicEdit) error {
	check := e.Inputs.Get("HealthCheck")
	if check.IsNull() {
		port := e.Inputs.Get("Listeners").Index(0).Get("InstancePort").Reveal()
		check = value.Of(map[string]any{"Target": "TCP:" + value.Text(port), "Interval": 30, "Timeout": 5, "HealthyThreshold": 10, "UnhealthyThreshold": 2})
	}
	return api.Err(api.Send(ctx, c.ConfigureHealthCheck, &elbv1.ConfigureHealthCheckInput{LoadBalancerName: &e.ID}, value.Null.With("HealthCheck", check)))
}

func (c classic) setAttributes(ctx context.Context, e classicEdit) error {
	attributes := &types.LoadBalancerAttributes{}
	if e.Changed("CrossZone") {
		attributes.CrossZoneLoadBalancing = &types.CrossZoneLoadBalancing{Enabled: e.Inputs.Get("CrossZone").Bool()}
	}
	if e.Changed("AccessLoggingPolicy") {
		attributes.AccessLog = &types.AccessLog{}
	}
	if e.Changed("ConnectionDrainingPolicy") {
		attributes.ConnectionDraining = &types.ConnectionDraining{}
	}
	if e.Changed("ConnectionSettings") {
		attributes.ConnectionSettings = &types.ConnectionSettings{IdleTimeout: aws.Int32(60)}
	}
	if err := api.Fill(attributes, api.Pick(e.Inputs, "AccessLoggingPolicy>AccessLog", "ConnectionDrainingPolicy>ConnectionDraining", "ConnectionSettings")); err != nil {
		return err
	}
	return api.Err(c.ModifyLoadBalancerAttributes(ctx, &elbv1.ModifyLoadBalancerAttributesInput{LoadBalancerName: &e.ID, LoadBalancerAttributes: attributes}))
}

func (c classic) setInstances(ctx context.Context, e classicEdit) error {
	var present []string
	for _, instance := range e.Current.Instances {
		present = append(present, aws.ToString(instance.InstanceId))
	}
	asRequest := func(ids []string) value.Value {
		return value.Null.With("Instances", wrapEach("InstanceId", value.Of(ids)))
	}
	if added := slices.DeleteFunc(e.Inputs.Get("Instances").Strings(), func(id string) bool { return slices.Contains(present, id) }); len(added) > 0 {
		if _, err := api.Send(ctx, c.RegisterInstancesWithLoadBalancer, &elbv1.RegisterInstancesWithLoadBalancerInput{LoadBalancerName: &e.ID}, asRequest(added)); err != nil {
			return err
		}
	}
	if gone := e.Stale("Instances", present); len(gone) > 0 {
		return api.Err(api.Send(ctx, c.DeregisterInstancesFromLoadBalancer, &elbv1.DeregisterInstancesFromLoadBalancerInput{LoadBalancerName: &e.ID}, asRequest(gone)))
	}
	return nil
}
