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

// subnet is a subnet with its tie to a network ACL, which it always has.
type subnet struct {
	types.Subnet
	aclAssociation *string
}

func (s service) subnet() resource.Type {
	return tagged(s, listing[subnet]{s.listSubnetsWithACLs, "subnet-id", func(n subnet) *string { return n.SubnetId }}, plain.Type[subnet]{
		Schema: resource.Schema{
			Name: "AWS::EC2::Subnet", Doc: "A range of a VPC's addresses, in one zone.",
			Properties: slices.Concat(
				plain.Required(plain.Text("VpcId")),
				ipv4Block("CidrBlock"), ipv6Block("Ipv6CidrBlock"),
				plain.Text("AvailabilityZone", "AvailabilityZoneId", "OutpostArn"),
				plain.Default(false, plain.Boolean("MapPublicIpOnLaunch", "EnableDns64", "Ipv6Native")),
				plain.Boolean("AssignIpv6AddressOnCreation"),
				plain.Struct("PrivateDnsNameOptionsOnLaunch",
					plain.OneOf("HostnameType", "ip-name", "resource-name"),
					plain.Boolean("EnableResourceNameDnsARecord", "EnableResourceNameDnsAAAARecord")),
				plain.TagsProperty("Tags"),
			),
			Attributes: slices.Concat(
				plain.Attributes("SubnetId", "VpcId", "CidrBlock", "AvailabilityZone", "AvailabilityZoneId", "NetworkAclAssociationId", "OutpostArn"),
				plain.ChangingWith([]string{"Ipv6CidrBlock"}, "Ipv6CidrBlocks"),
			),
			Validate: func(inputs value.Value) []resource.Problem {
				return append(oneAtLeast(inputs, "CidrBlock", "Ipv6CidrBlock"), oneAtMost(inputs, "AvailabilityZone", "AvailabilityZoneId")...)
			},
			Effect: func(p resource.Property, before, _ value.Value) resource.Effect {
				if p.Name == "Ipv6CidrBlock" && before.Get("Ipv6Native").Bool() {
					return resource.Replace // it cannot be without its only range
				}
				return p.OnChange
			},
			Claims: subnetClaims,
			After:  []resource.Ordering{{Type: "AWS::EC2::VPCCidrBlock", When: plain.Same("VpcId", "VpcId")}},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateSubnetInput{TagSpecifications: tagsFor(obj, types.ResourceTypeSubnet)}
			if obj.Inputs.Get("Ipv6Native").Bool() {
				request.Ipv6Native = new(true)
			}
			out, err := api.Send(ctx, s.CreateSubnet, request,
				api.Pick(obj.Inputs, "VpcId", "CidrBlock", "Ipv6CidrBlock", "AvailabilityZone", "AvailabilityZoneId", "OutpostArn"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.Subnet.SubnetId), nil
		},
		State: subnetState,
		Describe: func(_ resource.Object, n subnet) map[string]any {
			blocks := []*string{}
			for _, a := range ipv6BlocksOf(n.Subnet) {
				blocks = append(blocks, a.Ipv6CidrBlock)
			}
			return map[string]any{
				"SubnetId": n.SubnetId, "VpcId": n.VpcId, "CidrBlock": aws.ToString(n.CidrBlock), "Ipv6CidrBlocks": blocks,
				"AvailabilityZone": n.AvailabilityZone, "AvailabilityZoneId": n.AvailabilityZoneId,
				"NetworkAclAssociationId": n.aclAssociation, "OutpostArn": aws.ToString(n.OutpostArn),
			}
		},
		Steps: []plain.Step[subnet]{
			{Properties: []string{"Ipv6CidrBlock"}, Apply: s.setSubnetBlock},
			{Properties: []string{"MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation", "EnableDns64", "Ipv6CidrBlock"}, AfterCreate: true, Apply: s.setSubnetSwitches},
			{Properties: []string{"PrivateDnsNameOptionsOnLaunch"}, AfterCreate: true, Apply: s.setSubnetHostnames},
		},
		Delete: func(ctx context.Context, e plain.Edit[subnet]) error {
			return api.Err(s.DeleteSubnet(ctx, &ec2.DeleteSubnetInput{SubnetId: &e.ID}))
		},
	})
}

func subnetClaims(inputs value.Value) (claims []resource.Claim) {
	for property, block := range api.Pick(inputs, "CidrBlock", "Ipv6CidrBlock").All() {
		claims = append(claims, blockClaim("subnet range", inputs.Get("VpcId"), block, property))
	}
	return claims
}

func subnetState(n subnet) (plain.Phase, string) {
	switch n.State {
	case types.SubnetStateAvailable:
	case types.SubnetStateFailed, types.SubnetStateFailedInsufficientCapacity:
		return plain.Broken, string(n.State)
	default:
		return plain.Pending, string(n.State)
	}
	for _, a := range ipv6BlocksOf(n.Subnet) {
		if phase, why := blockState(a.Ipv6CidrBlockState.State, nil); phase == plain.Pending {
			return phase, why
		}
	}
	if n.aclAssociation == nil {
		return plain.Pending, "pending"
	}
	return plain.Ready, ""
}

// blockState is the State of a range that is associated with a VPC or a subnet.
func blockState[Code ~string](code Code, message *string) (plain.Phase, string) {
	switch code {
	case "associating":
		return plain.Pending, string(code)
	case "disassociating":
		return plain.Leaving, string(code)
	case "disassociated":
		return plain.Gone, string(code)
	case "failing", "failed":
		return plain.Broken, cmp.Or(aws.ToString(message), string(code))
	}
	return plain.Ready, ""
}

// ipv6BlocksOf returns the ranges that a subnet has, or is about to.
func ipv6BlocksOf(n types.Subnet) []types.SubnetIpv6CidrBlockAssociation {
	return slices.DeleteFunc(slices.Clone(n.Ipv6CidrBlockAssociationSet), func(a types.SubnetIpv6CidrBlockAssociation) bool {
		phase, _ := blockState(a.Ipv6CidrBlockState.State, nil)
		return phase != plain.Ready && phase != plain.Pending
	})
}

func (s service) listSubnetsWithACLs(ctx context.Context, filters ...types.Filter) ([]subnet, error) {
	listed, err := s.listSubnets(ctx, filters...)
	if err != nil {
		return nil, err
	}
	var subnets []subnet
	for some := range slices.Chunk(listed, mostFilterValues) {
		ids := make([]string, len(some))
		for i, n := range some {
			ids[i] = aws.ToString(n.SubnetId)
		}
		ties, err := s.aclTiesOf(ctx, ids...)
		if err != nil {
			return nil, err
		}
		for i, n := range some {
			subnets = append(subnets, subnet{n, ties[ids[i]].NetworkAclAssociationId})
		}
	}
	return subnets, nil
}

const mostFilterValues = 200

// aclTie is a subnet's association with a network ACL.
type aclTie struct {
	types.NetworkAclAssociation
	vpc       string
	isDefault bool
}

// aclTiesOf returns the subnets' associations, by subnet.
func (s service) aclTiesOf(ctx context.Context, subnets ...string) (map[string]aclTie, error) {
	acls, err := s.listNetworkACLs(ctx, filter("association.subnet-id", subnets...))
	ties := map[string]aclTie{}
	for _, acl := range acls {
		for _, a := range acl.Associations {
			ties[aws.ToString(a.SubnetId)] = aclTie{a, aws.ToString(acl.VpcId), aws.ToBool(acl.IsDefault)}
		}
	}
	return ties, err
}
