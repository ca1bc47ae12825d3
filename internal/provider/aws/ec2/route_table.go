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

func (s service) routeTable() resource.Type {
	id := func(t types.RouteTable) *string { return t.RouteTableId }
	return tagged(s, listing[types.RouteTable]{s.listRouteTables, "route-table-id", id}, plain.Type[types.RouteTable]{
		Schema: resource.Schema{
			Name: "AWS::EC2::RouteTable", Doc: "A set of routes, for the subnets that are associated with it.",
			Properties: slices.Concat(plain.Required(plain.Text("VpcId")), plain.TagsProperty("Tags")),
			Attributes: plain.Attributes("RouteTableId"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := s.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{
				VpcId: api.Text(obj.Inputs.Get("VpcId")), ClientToken: new(string(obj.Marker)), TagSpecifications: tagsFor(obj, types.ResourceTypeRouteTable),
			})
			if err != nil {
				return "", err
			}
			return aws.ToString(out.RouteTable.RouteTableId), nil
		},
		Describe: idAs[types.RouteTable]("RouteTableId"),
		Found:    plain.Fields[types.RouteTable]("VpcId"),
		Delete: func(ctx context.Context, e plain.Edit[types.RouteTable]) error {
			return api.Err(s.DeleteRouteTable(ctx, &ec2.DeleteRouteTableInput{RouteTableId: &e.ID}))
		},
	})
}
