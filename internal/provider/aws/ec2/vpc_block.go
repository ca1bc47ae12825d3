package ec2

import (
	"cmp"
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

func (s service) vpcCIDRBlock() resource.Type {
	driver := plain.New(s.cloud, plain.Type[addressBlock]{
		Schema: resource.Schema{
			Name: "AWS::EC2::VPCCidrBlock", Doc: "Gives a VPC another IPv4 range, or an IPv6 range of Amazon's, of which anneal makes one for a VPC at most.",
			Properties: slices.Concat(
				plain.Required(plain.Text("VpcId")), ipv4Block("CidrBlock"), plain.Default(false, plain.Boolean("AmazonProvidedIpv6CidrBlock")),
			),
			Attributes: plain.Attributes("Id", "IpSource", "Ipv6AddressAttribute"),
			Validate: func(inputs value.Value) []resource.Problem {
				return oneExactly(vpcBlockFields(inputs), "CidrBlock", "AmazonProvidedIpv6CidrBlock")
			},
			Claims: func(inputs value.Value) []resource.Claim {
				if inputs.Get("CidrBlock").IsZero() {
					return plain.Unique("a VPC's IPv6 range", "VpcId", "AmazonProvidedIpv6CidrBlock")(inputs)
				}
				return []resource.Claim{blockClaim("VPC range", inputs.Get("VpcId"), inputs.Get("CidrBlock"), "CidrBlock")}
			},
			Alters: alters("VpcId", "Ipv6CidrBlocks", "CidrBlockAssociations"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			switch out, err := api.Send(ctx, s.AssociateVpcCidrBlock, &ec2.AssociateVpcCidrBlockInput{}, vpcBlockFields(obj.Inputs)); {
			case err != nil:
				return "", err
			case out.Ipv6CidrBlockAssociation != nil:
				return aws.ToString(out.Ipv6CidrBlockAssociation.AssociationId), nil
			default:
				return aws.ToString(out.CidrBlockAssociation.AssociationId), nil
			}
		},
		Occupant: s.vpcBlockOccupant,
		Read: func(ctx context.Context, objs []resource.Object) (map[string]addressBlock, error) {
			blocks, err := s.listVPCBlocks(ctx, underParents(objs, "VpcId", "vpc-id")...)
			return indexBlocks(blocks), err
		},
		State: addressBlock.state, Describe: describeBlock,
		Found: foundOnBlock("CidrBlock"), Compare: plain.Comparison{Spelling: spelling}, Identify: firstPart,
		Delete: func(ctx context.Context, e plain.Edit[addressBlock]) error {
			return api.Err(s.DisassociateVpcCidrBlock(ctx, &ec2.DisassociateVpcCidrBlockInput{AssociationId: &e.ID}))
		},
	})
	return sparing[addressBlock]{driver, addressBlock.isSpent}
}

func vpcBlockFields(inputs value.Value) value.Value {
	if value.Equal(inputs.Get("AmazonProvidedIpv6CidrBlock"), value.Bool(false)) {
		return api.Pick(inputs, "VpcId", "CidrBlock")
	}
	return api.Pick(inputs, "VpcId", "CidrBlock", "AmazonProvidedIpv6CidrBlock")
}

// vpcBlockOccupant takes any of the region's own ranges for the one that Amazon would provide, since nothing tells them apart.
func (s service) vpcBlockOccupant(ctx context.Context, obj resource.Object) (string, error) {
	blocks, err := s.listVPCBlocks(ctx, filter("vpc-id", obj.Inputs.Get("VpcId").Str()))
	for _, b := range blocks {
		matches := b.is(obj.Inputs.Get("CidrBlock"))
		if obj.Inputs.Get("AmazonProvidedIpv6CidrBlock").Bool() {
			matches = b.pool == "Amazon" && cmp.Or(b.borderGroup, s.cloud.Region) == s.cloud.Region
		}
		if matches && b.isHeld() {
			return aws.ToString(b.id), nil
		}
	}
	return "", err
}

func (s service) listVPCBlocks(ctx context.Context, filters ...types.Filter) (blocks []addressBlock, err error) {
	vpcs, err := s.listVPCs(ctx, filters...)
	for _, v := range vpcs {
		for _, a := range v.CidrBlockAssociationSet {
			state := a.CidrBlockState
			blocks = append(blocks, addressBlock{id: a.AssociationId, cidr: a.CidrBlock, phase: usualPhase(state.State), why: withReason(state.State, state.StatusMessage)})
		}
		for _, a := range v.Ipv6CidrBlockAssociationSet {
			state := a.Ipv6CidrBlockState
			blocks = append(blocks, addressBlock{
				id: a.AssociationId, cidr: a.Ipv6CidrBlock, phase: usualPhase(state.State), why: withReason(state.State, state.StatusMessage),
				pool: aws.ToString(a.Ipv6Pool), borderGroup: aws.ToString(a.NetworkBorderGroup), source: a.IpSource, visibility: a.Ipv6AddressAttribute,
			})
		}
	}
	return blocks, err
}
