package ec2

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/value"
)

// setSubnetBlock swaps a subnet's IPv6 range. It has one at most, so the old one goes first.
func (s service) setSubnetBlock(ctx context.Context, e plain.Edit[subnet]) error {
	wanted := e.Inputs.Get("Ipv6CidrBlock").Str()
	for _, a := range ipv6BlocksOf(e.Current.Subnet) {
		block := canonicalBlock(aws.ToString(a.Ipv6CidrBlock))
		if block == canonicalBlock(wanted) {
			return nil
		}
		if slices.ContainsFunc(e.Earlier("Ipv6CidrBlock"), func(earlier value.Value) bool { return canonicalBlock(earlier.Str()) == block }) {
			if err := s.dropSubnetBlock(ctx, e.Current.Subnet, a.AssociationId); err != nil {
				return err
			}
		}
	}
	if wanted == "" {
		return nil
	}
	out, err := s.AssociateSubnetCidrBlock(ctx, &ec2.AssociateSubnetCidrBlockInput{SubnetId: &e.ID, Ipv6CidrBlock: &wanted})
	if err != nil {
		return err
	}
	return s.awaitSubnetBlock(ctx, e.ID, out.Ipv6CidrBlockAssociation.AssociationId, plain.Ready)
}

// dropSubnetBlock takes a range from a subnet, which may not go on handing out its addresses.
func (s service) dropSubnetBlock(ctx context.Context, n types.Subnet, association *string) error {
	if aws.ToBool(n.AssignIpv6AddressOnCreation) {
		if err := s.switchSubnet(ctx, *n.SubnetId, "AssignIpv6AddressOnCreation", false); err != nil {
			return err
		}
	}
	if _, err := s.DisassociateSubnetCidrBlock(ctx, &ec2.DisassociateSubnetCidrBlockInput{AssociationId: association}); api.IgnoringNotFound(err) != nil {
		return err
	}
	return s.awaitSubnetBlock(ctx, *n.SubnetId, association, plain.Gone)
}

func (s service) awaitSubnetBlock(ctx context.Context, subnetID string, association *string, wanted plain.Phase) error {
	return s.cloud.Await(ctx, "its IPv6 range to change", func() (bool, error) {
		subnets, err := s.listSubnets(ctx, filter("subnet-id", subnetID))
		if len(subnets) == 0 {
			return true, err
		}
		phase, why := plain.Gone, ""
		for _, a := range subnets[0].Ipv6CidrBlockAssociationSet {
			if aws.ToString(a.AssociationId) == aws.ToString(association) {
				phase, why = blockState(a.Ipv6CidrBlockState.State, a.Ipv6CidrBlockState.StatusMessage)
			}
		}
		if phase == plain.Broken {
			return false, fmt.Errorf("its IPv6 range could not be changed: %s", why)
		}
		return phase == wanted, nil
	})
}

// setSubnetSwitches makes one call for each setting, as EC2 demands.
func (s service) setSubnetSwitches(ctx context.Context, e plain.Edit[subnet]) error {
	for _, name := range []string{"MapPublicIpOnLaunch", "EnableDns64", "AssignIpv6AddressOnCreation"} {
		on := cmp.Or(e.Inputs.Get(name), e.Inputs.Get("Ipv6Native")).Bool() // only the last can be absent
		offWithOldBlock := name == "AssignIpv6AddressOnCreation" && on && e.Changed("Ipv6CidrBlock")
		if e.Changed(name) || offWithOldBlock {
			if err := s.switchSubnet(ctx, e.ID, name, on); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s service) switchSubnet(ctx context.Context, id, name string, on bool) error {
	return api.Err(api.Send(ctx, s.ModifySubnetAttribute, &ec2.ModifySubnetAttributeInput{SubnetId: &id}, value.Of(map[string]any{name: map[string]any{"Value": on}})))
}

// setSubnetHostnames sets how instances are named. With no IPv4, the default is by id, with an AAAA record.
func (s service) setSubnetHostnames(ctx context.Context, e plain.Edit[subnet]) error {
	options, native := e.Inputs.Get("PrivateDnsNameOptionsOnLaunch"), e.Inputs.Get("Ipv6Native")
	usual := types.HostnameTypeIpName
	if native.Bool() {
		usual = types.HostnameTypeResourceName
	}
	hostnames := cmp.Or(types.HostnameType(options.Get("HostnameType").Str()), usual)
	if _, err := s.ModifySubnetAttribute(ctx, &ec2.ModifySubnetAttributeInput{SubnetId: &e.ID, PrivateDnsHostnameTypeOnLaunch: hostnames}); err != nil {
		return err
	}
	if err := s.switchSubnet(ctx, e.ID, "EnableResourceNameDnsARecordOnLaunch", options.Get("EnableResourceNameDnsARecord").Bool()); err != nil {
		return err
	}
	return s.switchSubnet(ctx, e.ID, "EnableResourceNameDnsAAAARecordOnLaunch", cmp.Or(options.Get("EnableResourceNameDnsAAAARecord"), native).Bool())
}
