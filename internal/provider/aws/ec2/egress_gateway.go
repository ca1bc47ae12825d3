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

func (s service) egressOnlyGateway() resource.Type {
	type gateway = types.EgressOnlyInternetGateway
	id := func(g gateway) *string { return g.EgressOnlyInternetGatewayId }
	return tagged(s, listing[gateway]{list: sifted(s.listEgressOnlyGateways), id: id}, plain.Type[gateway]{
		Schema: resource.Schema{
			Name: "AWS::EC2::EgressOnlyInternetGateway", Doc: "A way out to the internet over IPv6 that lets no connection in.",
			Properties: slices.Concat(plain.Required(plain.Text("VpcId")), plain.TagsProperty("Tags")),
			Attributes: plain.Attributes("Id"),
			Claims:     plain.Unique("a VPC's egress-only gateway", "VpcId"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := s.CreateEgressOnlyInternetGateway(ctx, &ec2.CreateEgressOnlyInternetGatewayInput{
				VpcId: api.Text(obj.Inputs.Get("VpcId")), ClientToken: new(string(obj.Marker)),
				TagSpecifications: tagsFor(obj, types.ResourceTypeEgressOnlyInternetGateway),
			})
			if err != nil {
				return "", err
			}
			return aws.ToString(out.EgressOnlyInternetGateway.EgressOnlyInternetGatewayId), nil
		},
		Read: func(ctx context.Context, _ []resource.Object) (map[string]gateway, error) {
			gateways, err := s.listEgressOnlyGateways(ctx) // they have no filter by id, and a VPC has but one
			return plain.Index(gateways, id), err
		},
		State: func(g gateway) (plain.Phase, string) {
			if len(g.Attachments) == 0 || g.Attachments[0].State == types.AttachmentStatusDetached {
				return plain.Gone, "detached"
			}
			return gatewayAttachmentState(g.Attachments[0])
		},
		Describe: idAs[gateway]("Id"),
		Found: func(_ context.Context, g plain.Subject[gateway]) (value.Value, error) {
			return plain.Held(g.Current.Attachments[0], "VpcId"), nil // with none it is gone
		},
		Delete: func(ctx context.Context, e plain.Edit[gateway]) error {
			return api.Err(s.DeleteEgressOnlyInternetGateway(ctx, &ec2.DeleteEgressOnlyInternetGatewayInput{EgressOnlyInternetGatewayId: &e.ID}))
		},
	})
}

func (s service) listEgressOnlyGateways(ctx context.Context, filters ...types.Filter) ([]types.EgressOnlyInternetGateway, error) {
	return api.Pages(ctx, ec2.NewDescribeEgressOnlyInternetGatewaysPaginator(s, &ec2.DescribeEgressOnlyInternetGatewaysInput{Filters: filters}),
		func(page *ec2.DescribeEgressOnlyInternetGatewaysOutput) []types.EgressOnlyInternetGateway {
			return page.EgressOnlyInternetGateways
		})
}
