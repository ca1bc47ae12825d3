package ec2

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

// A subnet always has one ACL, so an association is made and deleted by swapping it with another.
func (s service) aclAssociation() resource.Type {
	driver := plain.New(s.cloud, plain.Type[subnet]{
		Schema: resource.Schema{
			Name:       "AWS::EC2::SubnetNetworkAclAssociation",
			Doc:        "Puts a subnet under a network ACL. Without one, as for a moment while the ACL is changed, the subnet is under its VPC's default ACL.",
			Properties: plain.Required(plain.Text("SubnetId", "NetworkAclId")),
			Attributes: plain.Attributes("AssociationId"),
			Claims:     plain.Unique("a subnet's network ACL", "SubnetId"),
			Alters:     alters("SubnetId", "NetworkAclAssociationId"),
			// An ACL with no entries yet, or none left, would cut the subnet off.
			After: []resource.Ordering{{Type: "AWS::EC2::NetworkAclEntry", When: plain.Same("NetworkAclId", "NetworkAclId")}},
		},
		Create: s.associateACL,
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			subnets, err := s.listSubnetsWithACLs(ctx, filter("subnet-id", obj.Inputs.Get("SubnetId").Str()))
			if len(subnets) == 0 || subnets[0].isUnderDefaultACL() {
				return "", err
			}
			return aws.ToString(subnets[0].acl.NetworkAclAssociationId), err
		},
		Owns: func(obj resource.Object, n subnet) bool {
			return mayName(obj.Inputs.Get("NetworkAclId"), n.acl.NetworkAclId)
		},
		Read: func(ctx context.Context, objs []resource.Object) (map[string]subnet, error) {
			subnets, err := s.listSubnetsWithACLs(ctx, underParents(objs, "SubnetId", "subnet-id")...)
			return plain.Index(subnets, func(n subnet) *string { return n.acl.NetworkAclAssociationId }), err
		},
		Describe: idAs[subnet]("AssociationId"),
		Found:    plain.Fields[subnet]("SubnetId"),
		Delete: func(ctx context.Context, e plain.Edit[subnet]) error {
			return api.Err(s.ReplaceNetworkAclAssociation(ctx, &ec2.ReplaceNetworkAclAssociationInput{AssociationId: &e.ID, NetworkAclId: e.Current.defaultACL}))
		},
	})
	return sparing[subnet]{driver, subnet.isUnderDefaultACL}
}

// associateACL swaps out the default ACL, and never another. A read may still show
// an association that was deleted a moment ago, or not yet show the subnet.
func (s service) associateACL(ctx context.Context, obj resource.Object) (string, error) {
	var current *string
	id, start := obj.Inputs.Get("SubnetId").Str(), time.Now()
	err := s.cloud.Await(ctx, "the subnet to show under its default ACL", func() (bool, error) {
		subnets, err := s.listSubnetsWithACLs(ctx, filter("subnet-id", id))
		switch {
		case len(subnets) > 0 && subnets[0].isUnderDefaultACL():
			current = subnets[0].acl.NetworkAclAssociationId
		case err == nil && time.Since(start) > 3*s.cloud.Lag:
			err = fmt.Errorf("the subnet %s does not exist, or has been put under another network ACL", id)
		}
		return current != nil, err
	})
	if err != nil {
		return "", err
	}
	out, err := s.ReplaceNetworkAclAssociation(ctx, &ec2.ReplaceNetworkAclAssociationInput{AssociationId: current, NetworkAclId: api.Text(obj.Inputs.Get("NetworkAclId"))})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.NewAssociationId), nil
}
