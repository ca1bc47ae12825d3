package ec2

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) gatewayAttachment() resource.Type {
	return plain.New(s.cloud, plain.Type[types.InternetGatewayAttachment]{
		Schema: resource.Schema{
			Name:       "AWS::EC2::VPCGatewayAttachment",
			Doc:        "Attaches an internet gateway to a VPC. A change of gateway detaches the old one first, which AWS refuses while the VPC has public addresses.",
			Properties: plain.Required(plain.Text("VpcId", "InternetGatewayId")),
			Attributes: plain.Attributes("AttachmentType"),
			Dependent:  true,
			Reference: func(inputs, _ value.Value) value.Value {
				vpc := inputs.Get("VpcId")
				if vpc.IsUnknown() {
					return value.Unknown()
				}
				return value.String(joinID("IGW", vpc.Str())).SecretIf(vpc.IsSecret())
			},
			Claims: func(inputs value.Value) []resource.Claim {
				return append(plain.Unique("a VPC's internet gateway", "VpcId")(inputs), plain.Unique("an internet gateway's VPC", "InternetGatewayId")(inputs)...)
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			if _, err := api.Send(ctx, s.AttachInternetGateway, &ec2.AttachInternetGatewayInput{}, obj.Inputs); err != nil {
				return "", err
			}
			return gatewayAttachmentID(obj.Inputs), nil
		},
		Occupant: occupantAt(gatewayAttachmentID, s.readGatewayAttachments),
		Read:     s.readGatewayAttachments,
		State:    gatewayAttachmentState,
		Describe: func(resource.Object, types.InternetGatewayAttachment) map[string]any {
			return map[string]any{"AttachmentType": "IGW"}
		},
		Identify: byPlace(gatewayAttachmentID),
		Delete: func(ctx context.Context, e plain.Edit[types.InternetGatewayAttachment]) error {
			gateway, vpc, _ := strings.Cut(e.ID, "|")
			_, err := s.DetachInternetGateway(ctx, &ec2.DetachInternetGatewayInput{InternetGatewayId: &gateway, VpcId: &vpc})
			return api.Ignoring(err, "Gateway.NotAttached")
		},
	})
}

func gatewayAttachmentID(inputs value.Value) string {
	return joinID(inputs.Get("InternetGatewayId").Str(), inputs.Get("VpcId").Str())
}

func gatewayAttachmentState(a types.InternetGatewayAttachment) (plain.Phase, string) {
	switch a.State {
	case types.AttachmentStatusAttaching:
		return plain.Pending, string(a.State)
	case types.AttachmentStatusDetaching:
		return plain.Leaving, string(a.State)
	}
	return plain.Ready, "" // EC2 says "available", which the SDK does not list
}

func (s service) readGatewayAttachments(ctx context.Context, objs []resource.Object) (map[string]types.InternetGatewayAttachment, error) {
	gateways, err := s.listInternetGateways(ctx, filter("internet-gateway-id", firstParts(objs)...))
	found := map[string]types.InternetGatewayAttachment{}
	for _, g := range gateways {
		for _, a := range g.Attachments {
			if a.State != types.AttachmentStatusDetached {
				found[joinID(aws.ToString(g.InternetGatewayId), aws.ToString(a.VpcId))] = a
			}
		}
	}
	return found, err
}
