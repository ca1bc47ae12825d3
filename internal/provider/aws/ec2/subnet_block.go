package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) subnetCIDRBlock() resource.Type {
	driver := plain.New(s.cloud, plain.Type[addressBlock]{
		Schema: resource.Schema{
			Name: "AWS::EC2::SubnetCidrBlock", Doc: "Gives a subnet its IPv6 range.",
			Properties: plain.Required(plain.Text("SubnetId"), ipv6Block("Ipv6CidrBlock")),
			Attributes: plain.Attributes("Id", "IpSource", "Ipv6AddressAttribute"),
			Claims: func(inputs value.Value) []resource.Claim {
				return append(plain.Unique("a subnet's IPv6 range", "SubnetId")(inputs), blockClaim("IPv6 range of a subnet", value.Null, inputs.Get("Ipv6CidrBlock"), "Ipv6CidrBlock"))
			},
			Alters: alters("SubnetId", "Ipv6CidrBlocks"),
			After:  []resource.Ordering{{Type: "AWS::EC2::VPCCidrBlock"}},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := api.Send(ctx, s.AssociateSubnetCidrBlock, &ec2.AssociateSubnetCidrBlockInput{}, obj.Inputs)
			if err != nil {
				return "", err
			}
			return aws.ToString(out.Ipv6CidrBlockAssociation.AssociationId), nil
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			blocks, err := s.listSubnetBlocks(ctx, filter("subnet-id", obj.Inputs.Get("SubnetId").Str()))
			if i := slices.IndexFunc(blocks, addressBlock.isHeld); i >= 0 {
				return aws.ToString(blocks[i].id), nil
			}
			return "", err
		},
		Owns: func(obj resource.Object, b addressBlock) bool {
			cidr := obj.Inputs.Get("Ipv6CidrBlock")
			return cidr.Str() == "" || b.is(cidr)
		},
		Read: func(ctx context.Context, objs []resource.Object) (map[string]addressBlock, error) {
			blocks, err := s.listSubnetBlocks(ctx, underParents(objs, "SubnetId", "subnet-id")...)
			return indexBlocks(blocks), err
		},
		State: addressBlock.state, Describe: describeBlock,
		Delete: func(ctx context.Context, e plain.Edit[addressBlock]) error { return s.dropSubnetBlock(ctx, e.Current) },
	})
	return sparing[addressBlock]{driver, addressBlock.isSpent}
}

func (s service) listSubnetBlocks(ctx context.Context, filters ...types.Filter) (blocks []addressBlock, err error) {
	subnets, err := s.listSubnets(ctx, filters...)
	for _, n := range subnets {
		blocks = append(blocks, ipv6BlocksOf(n)...)
	}
	return blocks, err
}

func ipv6BlocksOf(n types.Subnet) (blocks []addressBlock) {
	for _, a := range n.Ipv6CidrBlockAssociationSet {
		state := a.Ipv6CidrBlockState
		blocks = append(blocks, addressBlock{
			id: a.AssociationId, cidr: a.Ipv6CidrBlock, phase: usualPhase(state.State), why: withReason(state.State, state.StatusMessage),
			source: a.IpSource, visibility: a.Ipv6AddressAttribute, subnet: n,
		})
	}
	return blocks
}

// dropSubnetBlock takes a range from a subnet, which must first stop handing out its addresses.
func (s service) dropSubnetBlock(ctx context.Context, b addressBlock) error {
	if aws.ToBool(b.subnet.AssignIpv6AddressOnCreation) {
		if err := s.switchSubnet(ctx, aws.ToString(b.subnet.SubnetId), "AssignIpv6AddressOnCreation", false); err != nil {
			return err
		}
	}
	return api.Err(s.DisassociateSubnetCidrBlock(ctx, &ec2.DisassociateSubnetCidrBlockInput{AssociationId: b.id}))
}
