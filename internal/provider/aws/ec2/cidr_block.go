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

// addressBlock is a range of either family that is associated with a VPC or a subnet.
type addressBlock struct {
	id, cidr *string
	phase    plain.Phase
	why      string

	pool, borderGroup string
	source            types.IpSource
	visibility        types.Ipv6AddressAttribute
	subnet            types.Subnet // if it is a subnet's
}

func (b addressBlock) state() (plain.Phase, string) { return b.phase, b.why }

func (b addressBlock) isHeld() bool { return b.phase == plain.Ready || b.phase == plain.Pending }

func (b addressBlock) is(cidr value.Value) bool {
	return canonicalBlock(aws.ToString(b.cidr)) == canonicalBlock(cidr.Str())
}

// isSpent reports whether the association failed, and so has nothing to undo.
func (b addressBlock) isSpent() bool { return b.phase == plain.Broken }

func describeBlock(_ resource.Object, b addressBlock) map[string]any {
	return map[string]any{"Id": b.id, "IpSource": b.source, "Ipv6AddressAttribute": b.visibility}
}

func indexBlocks(blocks []addressBlock) map[string]addressBlock {
	return plain.Index(blocks, func(b addressBlock) *string { return b.id })
}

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
