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

func (s service) natGateway() resource.Type {
	id := func(g types.NatGateway) *string { return g.NatGatewayId }
	driver := tagged(s, listing[types.NatGateway]{sifted(s.listNATGateways), "nat-gateway-id", id}, plain.Type[types.NatGateway]{
		Schema: resource.Schema{
			Name: "AWS::EC2::NatGateway",
			Doc:  "A way out of private subnets, in one zone. A replacement that keeps the address deletes the old gateway first, so traffic stops for some minutes.",
			Properties: slices.Concat(
				plain.Required(plain.Text("SubnetId")),
				plain.Text("AllocationId", "PrivateIpAddress"),
				plain.Default("public", plain.OneOf("ConnectivityType", "public", "private")),
				plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("NatGatewayId", "EniId"),
			Validate:   validateNATGateway,
			Claims:     natGatewayClaims,
			After:      afterGateway,
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateNatGatewayInput{ClientToken: new(string(obj.Marker)), TagSpecifications: tagsFor(obj, types.ResourceTypeNatgateway)}
			out, err := api.Send(ctx, s.CreateNatGateway, request, api.Pick(obj.Inputs, "SubnetId", "AllocationId", "PrivateIpAddress", "ConnectivityType"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.NatGateway.NatGatewayId), nil
		},
		State: func(g types.NatGateway) (plain.Phase, string) {
			return usualPhase(g.State), withReason(g.State, g.FailureMessage)
		},
		Describe: func(_ resource.Object, g types.NatGateway) map[string]any {
			attributes := map[string]any{"NatGatewayId": g.NatGatewayId}
			for _, address := range g.NatGatewayAddresses { // they are all on one interface
				attributes["EniId"] = address.NetworkInterfaceId
			}
			return attributes
		},
		Found: foundOnNATGateway,
		Delete: func(ctx context.Context, e plain.Edit[types.NatGateway]) error {
			return api.Err(s.DeleteNatGateway(ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: &e.ID}))
		},
	})
	// AWS removes a gateway that failed by itself, in about an hour.
	return sparing[types.NatGateway]{driver, func(g types.NatGateway) bool { return g.State == types.NatGatewayStateFailed }}
}

func validateNATGateway(inputs value.Value) []resource.Problem {
	switch address := inputs.Get("AllocationId"); inputs.Get("ConnectivityType").Str() {
	case "public":
		return oneAtLeast(inputs, "AllocationId")
	case "private":
		if address.Str() != "" {
			return []resource.Problem{{Path: []string{"AllocationId"}, Message: "a private NAT gateway has no Elastic IP address", Hint: "remove it, or make ConnectivityType public"}}
		}
	}
	return nil
}

func natGatewayClaims(inputs value.Value) []resource.Claim {
	return append(claimOn("association", "AllocationId", inputs.Get("AllocationId")),
		claimOn("private address", "PrivateIpAddress", inputs.Get("SubnetId"), inputs.Get("PrivateIpAddress"))...)
}

func (s service) listNATGateways(ctx context.Context, filters ...types.Filter) ([]types.NatGateway, error) {
	return api.Pages(ctx, ec2.NewDescribeNatGatewaysPaginator(s, &ec2.DescribeNatGatewaysInput{Filter: filters}),
		func(page *ec2.DescribeNatGatewaysOutput) []types.NatGateway { return page.NatGateways })
}
