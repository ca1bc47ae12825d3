package awslab

import (
	"context"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
)

// Order refuses the calls that come too early, which moto accepts and AWS does not.
func (i *Injected) Order(a *Account) Fault {
	o := order{ec2.NewFromConfig(a.Config), elasticloadbalancingv2.NewFromConfig(a.Config)}
	return func(call Call, forward func() (*http.Response, error)) (*http.Response, error) {
		ctx, form := call.Request.Context(), call.Form()
		var code string
		switch call.Operation {
		case "DeleteSubnet":
			code = when(slices.Contains(o.subnetsInUse(ctx), form.Get("SubnetId")), "DependencyViolation")
		case "DeleteSecurityGroup":
			code = when(o.groupInUse(ctx, form.Get("GroupId")), "DependencyViolation")
		case "DetachInternetGateway":
			code = when(o.hasPublicAddresses(ctx, form.Get("VpcId")), "DependencyViolation")
		case "ReleaseAddress":
			code = when(slices.Contains(Dig(reply(o.DescribeNatGateways(ctx, nil)), "NatGateways.NatGatewayAddresses.AllocationId"), form.Get("AllocationId")), "AuthFailure")
		case "CreateRoute":
			gateways := reply(o.DescribeInternetGateways(ctx, &ec2.DescribeInternetGatewaysInput{Filters: by("internet-gateway-id", form.Get("GatewayId"))}))
			code = when(form.Has("GatewayId") && len(Dig(gateways, "InternetGateways.InternetGatewayId")) > len(Dig(gateways, "InternetGateways.Attachments.VpcId")), "InvalidParameterValue")
		}
		if code != "" {
			return i.refuse(call, http.StatusBadRequest, code, call.Operation+" came too early.")
		}
		return forward()
	}
}

type order struct {
	*ec2.Client
	balancing *elasticloadbalancingv2.Client
}

func when(condition bool, code string) string {
	if condition {
		return code
	}
	return ""
}

// reply panics on an error, which the proxy turns into a broken connection and a line in the log.
func reply[T any](out T, err error) T {
	if err != nil {
		panic(err)
	}
	return out
}

func by(name, text string) []types.Filter {
	return []types.Filter{{Name: &name, Values: []string{text}}}
}

func (o order) subnetsInUse(ctx context.Context) []string {
	return slices.Concat(
		Dig(reply(o.DescribeInstances(ctx, nil)), "Reservations.Instances.SubnetId"),
		Dig(reply(o.DescribeNatGateways(ctx, nil)), "NatGateways.SubnetId"),
		Dig(reply(o.balancing.DescribeLoadBalancers(ctx, nil)), "LoadBalancers.AvailabilityZones.SubnetId"))
}

func (o order) groupInUse(ctx context.Context, id string) bool {
	others := slices.DeleteFunc(reply(o.DescribeSecurityGroups(ctx, nil)).SecurityGroups, func(g types.SecurityGroup) bool { return *g.GroupId == id })
	return slices.Contains(slices.Concat(
		Dig(reply(o.DescribeInstances(ctx, nil)), "Reservations.Instances.NetworkInterfaces.Groups.GroupId"),
		Dig(reply(o.balancing.DescribeLoadBalancers(ctx, nil)), "LoadBalancers.SecurityGroups"),
		Dig(others, "IpPermissions.UserIdGroupPairs.GroupId"), Dig(others, "IpPermissionsEgress.UserIdGroupPairs.GroupId")), id)
}

func (o order) hasPublicAddresses(ctx context.Context, vpc string) bool {
	instances := reply(o.DescribeInstances(ctx, &ec2.DescribeInstancesInput{Filters: by("vpc-id", vpc)}))
	return len(Dig(instances, "Reservations.Instances.PublicIpAddress")) > 0 ||
		slices.Contains(Dig(reply(o.DescribeNatGateways(ctx, nil)), "NatGateways.VpcId"), vpc)
}
