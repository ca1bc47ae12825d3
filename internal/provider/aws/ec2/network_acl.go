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
)

func (s service) networkACL() resource.Type {
	id := func(acl types.NetworkAcl) *string { return acl.NetworkAclId }
	return tagged(s, listing[types.NetworkAcl]{list: s.listNetworkACLs, id: id}, plain.Type[types.NetworkAcl]{
		Schema: resource.Schema{
			Name: "AWS::EC2::NetworkAcl", Doc: "A stateless filter for subnets, which denies whatever its entries do not allow.",
			Properties: slices.Concat(plain.Required(plain.Text("VpcId")), plain.TagsProperty("Tags")),
			Attributes: plain.Attributes("Id"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := s.CreateNetworkAcl(ctx, &ec2.CreateNetworkAclInput{
				VpcId: api.Text(obj.Inputs.Get("VpcId")), ClientToken: new(string(obj.Marker)), TagSpecifications: tagsFor(obj, types.ResourceTypeNetworkAcl),
			})
			if err != nil {
				return "", err
			}
			return aws.ToString(out.NetworkAcl.NetworkAclId), nil
		},
		Read: func(ctx context.Context, objs []resource.Object) (map[string]types.NetworkAcl, error) {
			acls, err := s.networkACLsByID(ctx, plain.IDs(objs))
			return plain.Index(acls, id), err
		},
		Describe: idAs[types.NetworkAcl]("Id"),
		Found:    plain.Fields[types.NetworkAcl]("VpcId"),
		Delete: func(ctx context.Context, e plain.Edit[types.NetworkAcl]) error {
			return api.Err(s.DeleteNetworkAcl(ctx, &ec2.DeleteNetworkAclInput{NetworkAclId: &e.ID}))
		},
	})
}

func (s service) networkACLsByID(ctx context.Context, ids []string) ([]types.NetworkAcl, error) {
	return askByID(ids, func(ids []string) ([]types.NetworkAcl, error) {
		return api.Pages(ctx, ec2.NewDescribeNetworkAclsPaginator(s, &ec2.DescribeNetworkAclsInput{NetworkAclIds: ids}),
			func(page *ec2.DescribeNetworkAclsOutput) []types.NetworkAcl { return page.NetworkAcls })
	})
}
