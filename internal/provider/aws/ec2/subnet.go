package ec2

import (
	"context"
	"maps"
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
	acl        types.NetworkAclAssociation
	defaultACL *string // of its VPC
}

func (n subnet) isUnderDefaultACL() bool {
	return n.defaultACL != nil && aws.ToString(n.acl.NetworkAclId) == *n.defaultACL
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
			for _, b := range ipv6BlocksOf(n.Subnet) {
				if b.isHeld() {
					blocks = append(blocks, b.cidr)
				}
			}
			return map[string]any{
				"SubnetId": n.SubnetId, "VpcId": n.VpcId, "CidrBlock": aws.ToString(n.CidrBlock), "Ipv6CidrBlocks": blocks,
				"AvailabilityZone": n.AvailabilityZone, "AvailabilityZoneId": n.AvailabilityZoneId,
				"NetworkAclAssociationId": n.acl.NetworkAclAssociationId, "OutpostArn": aws.ToString(n.OutpostArn),
			}
		},
		Steps: []plain.Step[subnet]{
			{Properties: []string{"Ipv6CidrBlock"}, Apply: s.setSubnetBlock},
			{Properties: []string{"MapPublicIpOnLaunch", "AssignIpv6AddressOnCreation", "EnableDns64", "Ipv6CidrBlock"}, AfterCreate: true, Apply: s.setSubnetSwitches},
			{Properties: []string{"PrivateDnsNameOptionsOnLaunch"}, AfterCreate: true, Apply: s.setSubnetHostnames},
		},
		Found: foundOnSubnet, Compare: plain.Comparison{Spelling: spelling},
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
	if phase := usualPhase(n.State); phase != plain.Ready {
		return phase, string(n.State)
	}
	if n.acl.NetworkAclId == nil || slices.ContainsFunc(ipv6BlocksOf(n.Subnet), func(b addressBlock) bool { return b.phase == plain.Pending }) {
		return plain.Pending, "pending"
	}
	return plain.Ready, ""
}

func (s service) listSubnetsWithACLs(ctx context.Context, filters ...types.Filter) ([]subnet, error) {
	listed, err := s.listSubnets(ctx, filters...)
	if len(listed) == 0 {
		return nil, err
	}
	vpcs := plain.Index(listed, func(n types.Subnet) *string { return n.VpcId })
	acls, err := s.listNetworkACLs(ctx, filter("vpc-id", slices.Sorted(maps.Keys(vpcs))...))
	if err != nil {
		return nil, err
	}
	associations, defaults := map[string]types.NetworkAclAssociation{}, map[string]*string{}
	for _, acl := range acls {
		maps.Copy(associations, plain.Index(acl.Associations, func(a types.NetworkAclAssociation) *string { return a.SubnetId }))
		if aws.ToBool(acl.IsDefault) {
			defaults[aws.ToString(acl.VpcId)] = acl.NetworkAclId
		}
	}
	subnets := make([]subnet, len(listed))
	for i, n := range listed {
		subnets[i] = subnet{n, associations[aws.ToString(n.SubnetId)], defaults[aws.ToString(n.VpcId)]}
	}
	return subnets, nil
}
