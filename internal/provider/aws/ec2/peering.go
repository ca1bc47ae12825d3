package ec2

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// peering is a driver that also accepts the connections that it asks for.
type peering struct {
	sparing[types.VpcPeeringConnection]
	s service
}

func (s service) peering() resource.Type {
	type connection = types.VpcPeeringConnection
	id := func(c connection) *string { return c.VpcPeeringConnectionId }
	driver := tagged(s, listing[connection]{sifted(s.listPeerings), "vpc-peering-connection-id", id}, plain.Type[connection]{
		Schema: resource.Schema{
			Name: "AWS::EC2::VPCPeeringConnection",
			Doc:  "Joins two VPCs. anneal accepts it, in another account as PeerRoleArn; with no role, it waits for that account to accept.",
			Properties: slices.Concat(
				plain.Required(plain.Text("VpcId", "PeerVpcId")), plain.Text("PeerOwnerId", "PeerRegion", "PeerRoleArn"), plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("Id"),
			Claims: func(inputs value.Value) []resource.Claim {
				return append(plain.Unique("peering", "VpcId", "PeerVpcId")(inputs), plain.Unique("peering", "PeerVpcId", "VpcId")(inputs)...)
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateVpcPeeringConnectionInput{TagSpecifications: tagsFor(obj, types.ResourceTypeVpcPeeringConnection)}
			out, err := api.Send(ctx, s.CreateVpcPeeringConnection, request, api.Pick(obj.Inputs, "VpcId", "PeerVpcId", "PeerOwnerId", "PeerRegion"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.VpcPeeringConnection.VpcPeeringConnectionId), nil
		},
		Occupant: s.peeringOccupant,
		State:    peeringState,
		Describe: idAs[connection]("Id"),
		Found:    plain.Fields[connection]("RequesterVpcInfo.VpcId", "AccepterVpcInfo.VpcId>PeerVpcId"),
		Delete: func(ctx context.Context, e plain.Edit[connection]) error {
			return api.Err(s.DeleteVpcPeeringConnection(ctx, &ec2.DeleteVpcPeeringConnectionInput{VpcPeeringConnectionId: &e.ID}))
		},
	})
	// One that failed, was rejected or has expired cannot be deleted, and fades by itself.
	return peering{sparing[connection]{driver, func(c connection) bool { return usualPhase(c.Status.Code) == plain.Broken }}, s}
}

func peeringState(c types.VpcPeeringConnection) (plain.Phase, string) {
	return usualPhase(c.Status.Code), withReason(c.Status.Code, c.Status.Message)
}

// peeringOccupant finds a connection between the two VPCs. Asked for a second, EC2 would return the first.
func (s service) peeringOccupant(ctx context.Context, obj resource.Object) (string, error) {
	ends := []string{obj.Inputs.Get("VpcId").Str(), obj.Inputs.Get("PeerVpcId").Str()}
	connections, err := s.listPeerings(ctx, filter("requester-vpc-info.vpc-id", ends...), filter("accepter-vpc-info.vpc-id", ends...))
	for _, c := range connections {
		phase, _ := peeringState(c)
		joins := slices.Contains(ends, aws.ToString(c.RequesterVpcInfo.VpcId)) && slices.Contains(ends, aws.ToString(c.AccepterVpcInfo.VpcId))
		if joins && (phase == plain.Ready || phase == plain.Pending) {
			return aws.ToString(c.VpcPeeringConnectionId), nil
		}
	}
	return "", err
}

// Finish implements resource.Driver.
func (p peering) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	if accepter := p.s.peeringAccepter(obj.Inputs); accepter != nil {
		if err := p.s.cloud.Repeat(ctx, func() error { return p.accept(ctx, obj, accepter) }); err != nil {
			return value.Null, err
		}
	}
	return p.Driver.Finish(ctx, obj)
}

func (p peering) accept(ctx context.Context, obj resource.Object, accepter *ec2.Client) error {
	return p.s.cloud.Await(ctx, "the request to reach its peer", func() (bool, error) {
		c, exists, err := p.Look(ctx, obj)
		if !exists || err != nil {
			return true, err
		}
		if c.Status.Code != types.VpcPeeringConnectionStateReasonCodePendingAcceptance {
			return c.Status.Code != types.VpcPeeringConnectionStateReasonCodeInitiatingRequest, nil
		}
		return true, api.Err(accepter.AcceptVpcPeeringConnection(ctx, &ec2.AcceptVpcPeeringConnectionInput{VpcPeeringConnectionId: &obj.ID}))
	})
}

// peeringAccepter returns a client in the peer's account and region, or nil if anneal has no way in.
func (s service) peeringAccepter(inputs value.Value) *ec2.Client {
	cfg := s.cloud.Config
	if role := inputs.Get("PeerRoleArn").Str(); role != "" {
		cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role))
	} else if !mayName(inputs.Get("PeerOwnerId"), &s.cloud.Account) {
		return nil
	}
	cfg.Region = cmp.Or(inputs.Get("PeerRegion").Str(), cfg.Region)
	return ec2.NewFromConfig(cfg)
}

func (s service) listPeerings(ctx context.Context, filters ...types.Filter) ([]types.VpcPeeringConnection, error) {
	return api.Pages(ctx, ec2.NewDescribeVpcPeeringConnectionsPaginator(s, &ec2.DescribeVpcPeeringConnectionsInput{Filters: filters}),
		func(page *ec2.DescribeVpcPeeringConnectionsOutput) []types.VpcPeeringConnection {
			return page.VpcPeeringConnections
		})
}
