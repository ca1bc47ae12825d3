package elb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv1 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

// spelling is how either generation rewrites what it is given.
var spelling = map[string]func(string) string{
	"Protocol": strings.ToUpper, "InstanceProtocol": strings.ToUpper, "HealthCheckProtocol": strings.ToUpper,
	"Target": func(target string) string { // as in HTTP:80/health
		protocol, rest, _ := strings.Cut(target, ":")
		return strings.ToUpper(protocol) + ":" + rest
	},
}

// attributesFound passes over an attribute that AWS does not list for this kind of object.
func attributesFound(given value.Value, reply any) value.Value {
	held := plain.TagMap(api.ValueOf(reply).Get("Attributes"))
	return given.Transform(func(attribute value.Value) value.Value {
		if text, listed := held[attribute.Get("Key").Str()]; listed && !strings.EqualFold(text, attribute.Get("Value").Str()) {
			return attribute.With("Value", value.String(text))
		}
		return attribute
	})
}

func (s service) foundOnBalancer(ctx context.Context, b plain.Subject[types.LoadBalancer]) (value.Value, error) {
	subnets := plain.Each(b.Current.AvailabilityZones, "SubnetId")
	found := plain.Merge(plain.Told(plain.Held(b.Current, "LoadBalancerName>Name", "Type", "Scheme", "IpAddressType")), plain.Held(b.Current, "SecurityGroups")).
		With("Subnets", subnets).With("SubnetMappings", wrapEach("SubnetId", subnets))
	if !b.Gives("LoadBalancerAttributes") {
		return found, nil
	}
	out, err := s.DescribeLoadBalancerAttributes(ctx, &elbv2.DescribeLoadBalancerAttributesInput{LoadBalancerArn: &b.ID})
	return found.With("LoadBalancerAttributes", attributesFound(b.Inputs.Get("LoadBalancerAttributes"), out)), err
}

func (s service) foundOnTargetGroup(ctx context.Context, g plain.Subject[types.TargetGroup]) (value.Value, error) {
	found := plain.Told(plain.Held(g.Current,
		append([]string{"TargetGroupName>Name", "TargetType", "Protocol", "ProtocolVersion", "Port", "VpcId", "IpAddressType"}, healthCheckProperties...)...))
	if g.Gives("TargetGroupAttributes") {
		out, err := s.DescribeTargetGroupAttributes(ctx, &elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: &g.ID})
		if err != nil {
			return value.Null, err
		}
		found = found.With("TargetGroupAttributes", attributesFound(g.Inputs.Get("TargetGroupAttributes"), out))
	}
	if !g.Gives("Targets") {
		return found, nil
	}
	out, err := s.DescribeTargetHealth(ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &g.ID})
	if err != nil {
		return value.Null, err
	}
	var targets []value.Value
	for _, target := range out.TargetHealthDescriptions {
		if target.TargetHealth == nil || target.TargetHealth.State != types.TargetHealthStateEnumDraining {
			targets = append(targets, plain.Told(plain.Held(target.Target, "Id", "Port")))
		}
	}
	return found.With("Targets", value.List(targets...)), nil
}

// actionsFound keeps an unset TargetGroupArn, which is how an action shows that has come to forward to several groups.
func actionsFound(actions []types.Action) value.Value {
	return api.ValueOf(actions).Transform(func(action value.Value) value.Value {
		return plain.Told(action).With("TargetGroupArn", action.Get("TargetGroupArn"))
	})
}

func foundOnListener(_ context.Context, l plain.Subject[types.Listener]) (value.Value, error) {
	return plain.Told(plain.Held(l.Current, "LoadBalancerArn", "Port", "Protocol", "SslPolicy", "Certificates", "AlpnPolicy", "MutualAuthentication")).
		With("DefaultActions", actionsFound(l.Current.DefaultActions)), nil
}

func foundOnRule(_ context.Context, r plain.Subject[types.Rule]) (value.Value, error) {
	if aws.ToBool(r.Current.IsDefault) {
		return value.Null, errors.New("it is a listener's default rule, which is part of that listener")
	}
	return plain.Told(plain.Held(r.Current, "Priority", "Conditions")).With("Actions", actionsFound(r.Current.Actions)), nil
}

// foundOnClassic passes over listeners on ports that the template does not name.
func (c classic) foundOnClassic(ctx context.Context, b plain.Subject[classicBalancer]) (value.Value, error) {
	listeners := slices.DeleteFunc(plain.Each(b.Current.ListenerDescriptions, "Listener").Items(), func(held value.Value) bool {
		return !slices.ContainsFunc(b.Inputs.Get("Listeners").Items(), func(given value.Value) bool {
			return value.Equal(given.Get("LoadBalancerPort"), held.Get("LoadBalancerPort"))
		})
	})
	found := plain.Held(b.Current, "LoadBalancerName", "Scheme", "AvailabilityZones", "Subnets", "SecurityGroups", "HealthCheck").
		With("Instances", plain.Each(b.Current.Instances, "InstanceId")).With("Listeners", plain.Told(value.List(listeners...)))
	if !b.Gives("CrossZone", "AccessLoggingPolicy", "ConnectionDrainingPolicy", "ConnectionSettings") {
		return found, nil
	}
	out, err := c.DescribeLoadBalancerAttributes(ctx, &elbv1.DescribeLoadBalancerAttributesInput{LoadBalancerName: &b.ID})
	if err != nil {
		return value.Null, err
	}
	return plain.Merge(found, plain.Told(plain.Held(out.LoadBalancerAttributes,
		"CrossZoneLoadBalancing.Enabled>CrossZone", "AccessLog>AccessLoggingPolicy", "ConnectionDraining>ConnectionDrainingPolicy", "ConnectionSettings"))), nil
}
