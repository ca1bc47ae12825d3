package ec2

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

func (s service) routeTableAssociation() resource.Type {
	type association = types.RouteTableAssociation
	return plain.New(s.cloud, plain.Type[association]{
		Schema: resource.Schema{
			Name:       "AWS::EC2::SubnetRouteTableAssociation",
			Doc:        "Gives a subnet a route table. Without one, as for a moment while the table is changed, the subnet uses its VPC's main table.",
			Properties: plain.Required(plain.Text("SubnetId", "RouteTableId")),
			Attributes: plain.Attributes("Id"),
			Claims:     plain.Unique("a subnet's route table", "SubnetId"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := api.Send(ctx, s.AssociateRouteTable, &ec2.AssociateRouteTableInput{}, obj.Inputs)
			if err != nil {
				return "", err
			}
			return aws.ToString(out.AssociationId), nil
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			subnet := obj.Inputs.Get("SubnetId").Str()
			associations, err := s.listRouteTableAssociations(ctx, filter("association.subnet-id", subnet))
			bySubnet := plain.Index(associations, func(a association) *string { return a.SubnetId })
			return aws.ToString(bySubnet[subnet].RouteTableAssociationId), err
		},
		Owns: func(obj resource.Object, a association) bool {
			return mayName(obj.Inputs.Get("RouteTableId"), a.RouteTableId)
		},
		Read: func(ctx context.Context, objs []resource.Object) (map[string]association, error) {
			associations, err := s.listRouteTableAssociations(ctx, underParents(objs, "RouteTableId", "route-table-id")...)
			return plain.Index(associations, func(a association) *string { return a.RouteTableAssociationId }), err
		},
		State:    routeTableAssociationState,
		Describe: idAs[association]("Id"),
		Found:    plain.Fields[association]("SubnetId"),
		Delete: func(ctx context.Context, e plain.Edit[association]) error {
			return api.Err(s.DisassociateRouteTable(ctx, &ec2.DisassociateRouteTableInput{AssociationId: &e.ID}))
		},
	})
}

func routeTableAssociationState(a types.RouteTableAssociation) (plain.Phase, string) {
	if a.AssociationState == nil {
		return plain.Ready, ""
	}
	return usualPhase(a.AssociationState.State), withReason(a.AssociationState.State, a.AssociationState.StatusMessage)
}

func (s service) listRouteTableAssociations(ctx context.Context, filters ...types.Filter) (associations []types.RouteTableAssociation, err error) {
	tables, err := s.listRouteTables(ctx, filters...)
	for _, table := range tables {
		for _, a := range table.Associations {
			if phase, _ := routeTableAssociationState(a); phase != plain.Gone {
				associations = append(associations, a)
			}
		}
	}
	return associations, err
}
