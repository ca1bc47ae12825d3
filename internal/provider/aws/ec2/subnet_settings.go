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
	wanted := e.Inputs.Get("Ipv6CidrBlock")
	for _, b := range ipv6BlocksOf(e.Current.Subnet) {
		if b.isHeld() && b.is(wanted) {
			return nil
		}
		if !slices.ContainsFunc(e.Earlier("Ipv6CidrBlock"), b.is) {
			continue
		}
		if b.isHeld() {
			if err := api.IgnoringNotFound(s.dropSubnetBlock(ctx, b)); err != nil {
				return err
			}
		}
		if _, err := s.awaitSubnetBlock(ctx, e.ID, b.id, plain.Gone); err != nil {
			return err
		}
	}
	if wanted.Str() == "" {
		return nil
	}
	out, err := s.AssociateSubnetCidrBlock(ctx, &ec2.AssociateSubnetCidrBlockInput{SubnetId: &e.ID, Ipv6CidrBlock: api.Text(wanted)})
	if err != nil {
		return err
	}
	b, err := s.awaitSubnetBlock(ctx, e.ID, out.Ipv6CidrBlockAssociation.AssociationId, plain.Ready)
	if b.isSpent() {
		return fmt.Errorf("its IPv6 range is %s", b.why)
	}
	return err
}

// awaitSubnetBlock waits until a range is in a phase, or has failed.
func (s service) awaitSubnetBlock(ctx context.Context, subnetID string, association *string, wanted plain.Phase) (b addressBlock, err error) {
	err = s.cloud.Await(ctx, "its IPv6 range to change", func() (bool, error) {
		blocks, err := s.listSubnetBlocks(ctx, filter("subnet-id", subnetID))
		var listed bool
		if b, listed = indexBlocks(blocks)[aws.ToString(association)]; !listed {
			b.phase = plain.Gone
		}
		return b.phase == wanted || b.isSpent(), err
	})
	return b, err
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
