package awslab

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	alarms "anneal/internal/provider/aws/cloudwatch"
)

// Holdings returns what the account has gained since the test got it, sorted, each
// as "VpcId vpc-1". What cannot outlive its parent, such as a route, is not listed.
func (a *Account) Holdings(t *testing.T) []string {
	t.Helper()
	return slices.DeleteFunc(a.inventory(t), func(entry string) bool { return slices.Contains(a.before, entry) })
}

// Adopt counts all that the account holds now as having been there before.
func (a *Account) Adopt(t *testing.T) {
	t.Helper()
	a.before = a.inventory(t)
}

// listing is a call that lists objects, and the path to their ids in its reply.
type listing struct {
	call func(context.Context) (any, error)
	path string
}

func list[In, Out, Option any](call func(context.Context, *In, ...Option) (*Out, error), path string, request ...*In) listing {
	return listing{func(ctx context.Context) (any, error) { return call(ctx, append(request, new(In))[0]) }, path}
}

func listings(cfg aws.Config) []listing {
	compute, access, scaling := ec2.NewFromConfig(cfg), iam.NewFromConfig(cfg), autoscaling.NewFromConfig(cfg)
	balancing := elasticloadbalancingv2.NewFromConfig(cfg)
	return []listing{
		list(compute.DescribeVpcs, "Vpcs.VpcId"),
		list(compute.DescribeSubnets, "Subnets.SubnetId"),
		list(compute.DescribeInternetGateways, "InternetGateways.InternetGatewayId"),
		list(compute.DescribeEgressOnlyInternetGateways, "EgressOnlyInternetGateways.EgressOnlyInternetGatewayId"),
		list(compute.DescribeCarrierGateways, "CarrierGateways.CarrierGatewayId"),
		list(compute.DescribeNatGateways, "NatGateways.NatGatewayId"),
		list(compute.DescribeRouteTables, "RouteTables.RouteTableId"),
		list(compute.DescribeNetworkAcls, "NetworkAcls.NetworkAclId", &ec2.DescribeNetworkAclsInput{ // moto keeps a VPC's own after the VPC
			Filters: []types.Filter{{Name: new("default"), Values: []string{"false"}}},
		}),
		list(compute.DescribeVpcEndpoints, "VpcEndpoints.VpcEndpointId"),
		list(compute.DescribeVpcPeeringConnections, "VpcPeeringConnections.VpcPeeringConnectionId"),
		list(compute.DescribeFlowLogs, "FlowLogs.FlowLogId"),
		list(compute.DescribeDhcpOptions, "DhcpOptions.DhcpOptionsId"),
		list(compute.DescribeAddresses, "Addresses.AllocationId"),
		list(compute.DescribeSecurityGroups, "SecurityGroups.GroupId"),
		list(compute.DescribeNetworkInterfaces, "NetworkInterfaces.NetworkInterfaceId"),
		list(compute.DescribeInstances, "Reservations.Instances.InstanceId"),
		list(compute.DescribeVolumes, "Volumes.VolumeId"),
		list(compute.DescribeKeyPairs, "KeyPairs.KeyPairId"),
		list(compute.DescribePlacementGroups, "PlacementGroups.GroupName"),
		list(compute.DescribeLaunchTemplates, "LaunchTemplates.LaunchTemplateId"),
		list(balancing.DescribeLoadBalancers, "LoadBalancers.LoadBalancerArn"),
		list(balancing.DescribeTargetGroups, "TargetGroups.TargetGroupArn"),
		list(elasticloadbalancing.NewFromConfig(cfg).DescribeLoadBalancers, "LoadBalancerDescriptions.LoadBalancerName"),
		list(route53.NewFromConfig(cfg).ListHostedZones, "HostedZones.Id"),
		list(access.ListRoles, "Roles.RoleName"),
		list(access.ListInstanceProfiles, "InstanceProfiles.InstanceProfileName"),
		list(access.ListPolicies, "Policies.PolicyName", &iam.ListPoliciesInput{Scope: "Local"}),
		list(scaling.DescribeAutoScalingGroups, "AutoScalingGroups.AutoScalingGroupName"),
		list(scaling.DescribeLaunchConfigurations, "LaunchConfigurations.LaunchConfigurationName"),
		list(cloudwatch.NewFromConfig(cfg, alarms.InJSON).DescribeAlarms, "MetricAlarms.AlarmName"),
		list(cloudwatchlogs.NewFromConfig(cfg).DescribeLogGroups, "LogGroups.LogGroupName"),
		list(lambda.NewFromConfig(cfg).ListFunctions, "Functions.FunctionName"),
		list(s3.NewFromConfig(cfg).ListBuckets, "Buckets.Name"),
		list(ssm.NewFromConfig(cfg).DescribeParameters, "Parameters.Name"),
	}
}

// inventory leaves out what AWS makes by itself: a function's log group, public
// parameters, service roles, and a NAT gateway's or instance's own interface, which moto keeps for good.
func (a *Account) inventory(t *testing.T) (entries []string) {
	t.Helper()
	gateways, err := ec2.NewFromConfig(a.Config).DescribeNatGateways(context.WithoutCancel(t.Context()), nil)
	if err != nil {
		t.Fatal(err)
	}
	var implicit []string
	for _, gateway := range gateways.NatGateways {
		implicit = append(implicit, Dig(gateway.NatGatewayAddresses, "NetworkInterfaceId")...)
	}
	primaries, err := ec2.NewFromConfig(a.Config).DescribeNetworkInterfaces(context.WithoutCancel(t.Context()), &ec2.DescribeNetworkInterfacesInput{
		Filters: []types.Filter{{Name: new("description"), Values: []string{"Primary network interface"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	implicit = append(implicit, Dig(primaries, "NetworkInterfaces.NetworkInterfaceId")...)
	groups, err := ec2.NewFromConfig(a.Config).DescribeSecurityGroups(context.WithoutCancel(t.Context()), &ec2.DescribeSecurityGroupsInput{
		Filters: by("group-name", "default_elb_*"), // for classic balancers that name none
	})
	if err != nil {
		t.Fatal(err)
	}
	implicit = append(implicit, Dig(groups, "SecurityGroups.GroupId")...)
	for _, l := range listings(a.Config) {
		reply, err := l.call(context.WithoutCancel(t.Context()))
		if err != nil {
			t.Fatal(err)
		}
		path := strings.Split(l.path, ".")
		for _, id := range Dig(reply, l.path) {
			if !strings.HasPrefix(id, "/aws/lambda/") && !strings.HasPrefix(id, "/aws/service/") && !strings.HasPrefix(id, "AWSServiceRoleFor") && !slices.Contains(implicit, id) {
				entries = append(entries, path[len(path)-1]+" "+id)
			}
		}
	}
	slices.Sort(entries)
	return entries
}

// Dig returns the text of what lies along a path of fields in one of the SDK's replies,
// through every list on the way. It passes over objects that AWS lists after they are gone.
func Dig(reply any, path string) []string {
	text, _ := json.Marshal(reply)
	var tree any
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	_ = decoder.Decode(&tree)
	return dig(tree, strings.Split(path, "."))
}

func dig(tree any, path []string) (found []string) {
	switch node := tree.(type) {
	case nil:
	case []any:
		for _, item := range node {
			found = append(found, dig(item, path)...)
		}
	case map[string]any:
		if len(path) > 0 && !isGone(node) {
			return dig(node[path[0]], path[1:])
		}
	default:
		if len(path) == 0 {
			return []string{fmt.Sprint(node)}
		}
	}
	return found
}

func isGone(object map[string]any) bool {
	states := slices.Concat(dig(object["State"], nil), dig(object["State"], []string{"Name"}), dig(object["Status"], []string{"Code"}))
	return slices.ContainsFunc(states, func(state string) bool { return strings.EqualFold(state, "deleted") || state == "terminated" })
}
