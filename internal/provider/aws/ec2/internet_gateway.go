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

func (s service) internetGateway() resource.Type {
	id := func(g types.InternetGateway) *string { return g.InternetGatewayId }
	return tagged(s, listing[types.InternetGateway]{s.listInternetGateways, "internet-gateway-id", id}, plain.Type[types.InternetGateway]{
		Schema: resource.Schema{
			Name: "AWS::EC2::InternetGateway", Doc: "A way to and from the internet, for the VPC that it is attached to.",
			Properties: plain.TagsProperty("Tags"),
			Attributes: plain.Attributes("InternetGatewayId"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := s.CreateInternetGateway(ctx, &ec2.CreateInternetGatewayInput{TagSpecifications: tagsFor(obj, types.ResourceTypeInternetGateway)})
			if err != nil {
				return "", err
			}
			return aws.ToString(out.InternetGateway.InternetGatewayId), nil
		},
		Describe: idAs[types.InternetGateway]("InternetGatewayId"),
		Delete: func(ctx context.Context, e plain.Edit[types.InternetGateway]) error {
			return api.Err(s.DeleteInternetGateway(ctx, &ec2.DeleteInternetGatewayInput{InternetGatewayId: &e.ID}))
		},
	})
}

func (s service) listInternetGateways(ctx context.Context, filters ...types.Filter) ([]types.InternetGateway, error) {
	return api.Pages(ctx, ec2.NewDescribeInternetGatewaysPaginator(s, &ec2.DescribeInternetGatewaysInput{Filters: filters}),
		func(page *ec2.DescribeInternetGatewaysOutput) []types.InternetGateway { return page.InternetGateways })
}
