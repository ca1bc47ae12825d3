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

func (s service) carrierGateway() resource.Type {
	id := func(g types.CarrierGateway) *string { return g.CarrierGatewayId }
	return tagged(s, listing[types.CarrierGateway]{sifted(s.listCarrierGateways), "carrier-gateway-id", id}, plain.Type[types.CarrierGateway]{
		Schema: resource.Schema{
			Name: "AWS::EC2::CarrierGateway", Doc: "A way between a VPC's subnets in a Wavelength Zone and the carrier's network.",
			Properties: slices.Concat(plain.Required(plain.Text("VpcId")), plain.TagsProperty("Tags")),
			Attributes: plain.Attributes("CarrierGatewayId", "OwnerId", "State"),
			Claims:     plain.Unique("a VPC's carrier gateway", "VpcId"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := s.CreateCarrierGateway(ctx, &ec2.CreateCarrierGatewayInput{
				VpcId: api.Text(obj.Inputs.Get("VpcId")), ClientToken: new(string(obj.Marker)),
				TagSpecifications: tagsFor(obj, types.ResourceTypeCarrierGateway),
			})
			if err != nil {
				return "", err
			}
			return aws.ToString(out.CarrierGateway.CarrierGatewayId), nil
		},
		State: func(g types.CarrierGateway) (plain.Phase, string) { return usualPhase(g.State), string(g.State) },
		Describe: func(_ resource.Object, g types.CarrierGateway) map[string]any {
			return map[string]any{"CarrierGatewayId": g.CarrierGatewayId, "OwnerId": g.OwnerId, "State": g.State}
		},
		Found: plain.Fields[types.CarrierGateway]("VpcId"),
		Delete: func(ctx context.Context, e plain.Edit[types.CarrierGateway]) error {
			return api.Err(s.DeleteCarrierGateway(ctx, &ec2.DeleteCarrierGatewayInput{CarrierGatewayId: &e.ID}))
		},
	})
}

func (s service) listCarrierGateways(ctx context.Context, filters ...types.Filter) ([]types.CarrierGateway, error) {
	return api.Pages(ctx, ec2.NewDescribeCarrierGatewaysPaginator(s, &ec2.DescribeCarrierGatewaysInput{Filters: filters}),
		func(page *ec2.DescribeCarrierGatewaysOutput) []types.CarrierGateway { return page.CarrierGateways })
}
