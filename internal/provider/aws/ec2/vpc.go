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

// vpc is a VPC with the two objects that AWS makes along with it.
type vpc struct {
	types.Vpc
	defaultACL, defaultGroup string
}

func (s service) vpc() resource.Type {
	return tagged(s, listing[vpc]{s.listBareVPCs, "vpc-id", func(v vpc) *string { return v.VpcId }}, plain.Type[vpc]{
		Schema: resource.Schema{
			Name: "AWS::EC2::VPC", Doc: "A private network.",
			Properties: slices.Concat(
				plain.Required(plain.Text("CidrBlock")),
				plain.Default("default", plain.OneOf("InstanceTenancy", "default", "dedicated")),
				plain.Default(true, plain.Boolean("EnableDnsSupport")),
				plain.Default(false, plain.Boolean("EnableDnsHostnames")),
				plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("VpcId", "CidrBlock", "CidrBlockAssociations", "DefaultNetworkAcl", "DefaultSecurityGroup", "Ipv6CidrBlocks"),
			Effect: func(p resource.Property, _, after value.Value) resource.Effect {
				if p.Name == "InstanceTenancy" && after.Get(p.Name).Str() != "default" {
					return resource.Replace // a VPC can only leave dedicated hardware
				}
				return p.OnChange
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := api.Send(ctx, s.CreateVpc, &ec2.CreateVpcInput{TagSpecifications: tagsFor(obj, types.ResourceTypeVpc)},
				api.Pick(obj.Inputs, "CidrBlock", "InstanceTenancy"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.Vpc.VpcId), nil
		},
		Read: s.readVPCs,
		State: func(v vpc) (plain.Phase, string) {
			if v.State != types.VpcStateAvailable || v.defaultACL == "" || v.defaultGroup == "" {
				return plain.Pending, "pending"
			}
			return plain.Ready, ""
		},
		Describe: describeVPC,
		Steps: []plain.Step[vpc]{
			{Properties: []string{"EnableDnsSupport", "EnableDnsHostnames"}, AfterCreate: true, Apply: s.setVPCDNS},
			{Properties: []string{"InstanceTenancy"}, Apply: func(ctx context.Context, e plain.Edit[vpc]) error {
				return api.Err(s.ModifyVpcTenancy(ctx, &ec2.ModifyVpcTenancyInput{VpcId: &e.ID, InstanceTenancy: types.VpcTenancyDefault}))
			}},
		},
		Found: s.foundOnVPC, Compare: plain.Comparison{Spelling: spelling},
		Delete: func(ctx context.Context, e plain.Edit[vpc]) error {
			return api.Err(s.DeleteVpc(ctx, &ec2.DeleteVpcInput{VpcId: &e.ID}))
		},
	})
}

func (s service) listBareVPCs(ctx context.Context, filters ...types.Filter) (vpcs []vpc, err error) {
	listed, err := s.listVPCs(ctx, filters...)
	for _, v := range listed {
		vpcs = append(vpcs, vpc{Vpc: v})
	}
	return vpcs, err
}

func (s service) readVPCs(ctx context.Context, objs []resource.Object) (map[string]vpc, error) {
	within := filter("vpc-id", plain.IDs(objs)...)
	listed, err := s.listVPCs(ctx, within)
	if len(listed) == 0 {
		return nil, err
	}
	acls, err := s.listNetworkACLs(ctx, within, filter("default", "true"))
	if err != nil {
		return nil, err
	}
	groups, err := s.listSecurityGroups(ctx, within, filter("group-name", "default"))
	aclOf := plain.Index(acls, func(acl types.NetworkAcl) *string { return acl.VpcId })
	groupOf := plain.Index(groups, func(group types.SecurityGroup) *string { return group.VpcId })
	vpcs := map[string]vpc{}
	for _, v := range listed {
		id := aws.ToString(v.VpcId)
		vpcs[id] = vpc{v, aws.ToString(aclOf[id].NetworkAclId), aws.ToString(groupOf[id].GroupId)}
	}
	return vpcs, err
}

func describeVPC(_ resource.Object, v vpc) map[string]any {
	associations, blocks := []*string{}, []*string{}
	for _, a := range v.CidrBlockAssociationSet {
		if a.CidrBlockState.State == types.VpcCidrBlockStateCodeAssociated {
			associations = append(associations, a.AssociationId)
		}
	}
	for _, a := range v.Ipv6CidrBlockAssociationSet {
		if a.Ipv6CidrBlockState.State == types.VpcCidrBlockStateCodeAssociated {
			blocks = append(blocks, a.Ipv6CidrBlock)
		}
	}
	return map[string]any{
		"VpcId": v.VpcId, "CidrBlock": v.CidrBlock, "CidrBlockAssociations": associations, "Ipv6CidrBlocks": blocks,
		"DefaultNetworkAcl": v.defaultACL, "DefaultSecurityGroup": v.defaultGroup,
	}
}

// setVPCDNS makes one call for each setting, as EC2 demands. Host names need DNS
// support, so that is turned on first and off last.
func (s service) setVPCDNS(ctx context.Context, e plain.Edit[vpc]) error {
	names := []string{"EnableDnsSupport", "EnableDnsHostnames"}
	if !e.Inputs.Get("EnableDnsSupport").Bool() {
		slices.Reverse(names)
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !e.Changed(name) }) {
		setting := value.Null.With(name, api.Pick(e.Inputs, name+">Value"))
		if _, err := api.Send(ctx, s.ModifyVpcAttribute, &ec2.ModifyVpcAttributeInput{VpcId: &e.ID}, setting); err != nil {
			return err
		}
	}
	return nil
}
