package ec2

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

// spelling is how EC2 rewrites what it is given.
var spelling = map[string]func(string) string{
	"CidrBlock": canonicalBlock, "Ipv6CidrBlock": canonicalBlock, "Ipv6Address": canonicalAddress, "RuleAction": strings.ToLower,
}

func canonicalAddress(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	return text
}

func (s service) foundOnVPC(ctx context.Context, v plain.Subject[vpc]) (value.Value, error) {
	support, err := s.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &v.ID, Attribute: types.VpcAttributeNameEnableDnsSupport})
	if err != nil {
		return value.Null, err
	}
	names, err := s.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &v.ID, Attribute: types.VpcAttributeNameEnableDnsHostnames})
	return plain.Merge(plain.Held(v.Current, "CidrBlock", "InstanceTenancy"),
		plain.Held(support, "EnableDnsSupport.Value>EnableDnsSupport"), plain.Held(names, "EnableDnsHostnames.Value>EnableDnsHostnames")), err
}

func foundOnBlock(property string) func(context.Context, plain.Subject[addressBlock]) (value.Value, error) {
	return func(_ context.Context, b plain.Subject[addressBlock]) (value.Value, error) {
		return value.Null.With(property, api.ValueOf(b.Current.cidr)), nil
	}
}

func foundOnSubnet(_ context.Context, n plain.Subject[subnet]) (value.Value, error) {
	found := plain.Told(plain.Held(n.Current, "VpcId", "CidrBlock", "AvailabilityZone", "AvailabilityZoneId", "OutpostArn",
		"MapPublicIpOnLaunch", "EnableDns64", "Ipv6Native", "AssignIpv6AddressOnCreation", "PrivateDnsNameOptionsOnLaunch"))
	var block *string
	for _, b := range ipv6BlocksOf(n.Current.Subnet) {
		if b.isHeld() {
			block = b.cidr
		}
	}
	return found.With("Ipv6CidrBlock", api.ValueOf(block)), nil
}

func foundOnDHCPOptions(_ context.Context, o plain.Subject[types.DhcpOptions]) (found value.Value, _ error) {
	for _, pair := range dhcpKeys {
		property, key, _ := strings.Cut(pair, ">")
		for _, configuration := range o.Current.DhcpConfigurations {
			if aws.ToString(configuration.Key) != key {
				continue
			}
			setting := plain.Each(configuration.Values, "Value")
			if !strings.HasSuffix(property, "Servers") {
				setting = value.String(strings.Join(setting.Strings(), " "))
			}
			found = found.With(property, setting)
		}
	}
	return found, nil
}

func foundOnEndpoint(_ context.Context, p plain.Subject[types.VpcEndpoint]) (value.Value, error) {
	told := plain.Told(plain.Held(p.Current, "VpcId", "ServiceName", "VpcEndpointType", "PolicyDocument", "PrivateDnsEnabled", "IpAddressType"))
	if !strings.EqualFold(string(p.Current.State), "available") {
		told = told.Without("PrivateDnsEnabled") // it takes effect once the endpoint is accepted
	}
	return plain.Merge(told, plain.Held(p.Current, "RouteTableIds", "SubnetIds")).With("SecurityGroupIds", plain.Each(p.Current.Groups, "GroupId")), nil
}

func foundOnNATGateway(_ context.Context, g plain.Subject[types.NatGateway]) (value.Value, error) {
	found := plain.Held(g.Current, "SubnetId", "ConnectivityType")
	for _, address := range g.Current.NatGatewayAddresses {
		if aws.ToBool(address.IsPrimary) || len(g.Current.NatGatewayAddresses) == 1 {
			found = plain.Merge(found, plain.Held(address, "AllocationId", "PrivateIp>PrivateIpAddress"))
		}
	}
	return found, nil
}

// foundOnACLEntry leaves out the ports and codes of a protocol that has none, which EC2 drops.
func foundOnACLEntry(_ context.Context, e plain.Subject[types.NetworkAclEntry]) (value.Value, error) {
	var names []string
	switch protocolName(aws.ToString(e.Current.Protocol)) {
	case "tcp", "udp":
		names = append(names, "PortRange")
	case "icmp", "icmpv6":
		names = append(names, "IcmpTypeCode>Icmp")
	}
	return plain.Merge(plain.Held(e.Current, "Protocol", "RuleAction", "CidrBlock", "Ipv6CidrBlock"), plain.Told(plain.Held(e.Current, names...))), nil
}

// foundOnRoute looks for the target under any name: EC2 lists an endpoint as a gateway, and an instance with its interface.
func foundOnRoute(_ context.Context, r plain.Subject[types.Route]) (value.Value, error) {
	targets := plain.Held(r.Current, routeTargets...)
	if slices.Contains(targets.Strings(), api.Pick(r.Inputs, routeTargets...).Index(0).Str()) {
		return value.Null, nil
	}
	return targets, nil
}
