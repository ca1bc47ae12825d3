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

// noDHCPOptions stands for the id of a set where a VPC has none.
const noDHCPOptions = "default"

func (s service) dhcpAssociation() resource.Type {
	return plain.New(s.cloud, plain.Type[types.Vpc]{
		Schema: resource.Schema{
			Name:       "AWS::EC2::VPCDHCPOptionsAssociation",
			Doc:        "Gives a VPC a set of DHCP options, in place of the region's stock set and of no other. Deleting it leaves the VPC with none.",
			Properties: plain.Required(plain.Text("VpcId", "DhcpOptionsId")),
			Dependent:  true,
			Claims:     plain.Unique("a VPC's DHCP options", "VpcId"),
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			if _, err := api.Send(ctx, s.AssociateDhcpOptions, &ec2.AssociateDhcpOptionsInput{}, obj.Inputs); err != nil {
				return "", err
			}
			return wantedDHCPAssociationID(obj.Inputs), nil
		},
		Occupant: s.dhcpOccupant,
		Owns: func(obj resource.Object, v types.Vpc) bool {
			return mayName(obj.Inputs.Get("DhcpOptionsId"), v.DhcpOptionsId)
		},
		Read: func(ctx context.Context, objs []resource.Object) (map[string]types.Vpc, error) {
			vpcs, err := s.listVPCs(ctx, underParents(objs, "VpcId", "vpc-id")...)
			return plain.Index(vpcs, func(v types.Vpc) *string { return new(dhcpAssociationID(v)) }), err
		},
		Identify: byPlace(wantedDHCPAssociationID),
		Delete: func(ctx context.Context, e plain.Edit[types.Vpc]) error {
			return api.Err(s.AssociateDhcpOptions(ctx, &ec2.AssociateDhcpOptionsInput{VpcId: e.Current.VpcId, DhcpOptionsId: new(noDHCPOptions)}))
		},
	})
}

func wantedDHCPAssociationID(inputs value.Value) string {
	return joinID(inputs.Get("DhcpOptionsId").Str(), inputs.Get("VpcId").Str())
}

func dhcpAssociationID(v types.Vpc) string {
	return joinID(aws.ToString(v.DhcpOptionsId), aws.ToString(v.VpcId))
}

// dhcpOccupant passes over the stock set, which a new VPC has from the start.
func (s service) dhcpOccupant(ctx context.Context, obj resource.Object) (string, error) {
	vpcs, err := s.listVPCs(ctx, filter("vpc-id", obj.Inputs.Get("VpcId").Str()))
	if len(vpcs) == 0 || aws.ToString(vpcs[0].DhcpOptionsId) == noDHCPOptions {
		return "", err
	}
	sets, err := s.listDHCPOptions(ctx, filter("dhcp-options-id", aws.ToString(vpcs[0].DhcpOptionsId)))
	if len(sets) == 0 || s.isStockDHCP(sets[0]) {
		return "", err
	}
	return dhcpAssociationID(vpcs[0]), nil
}

// isStockDHCP goes by a set's content, since EC2 does not say which one it made.
func (s service) isStockDHCP(set types.DhcpOptions) bool {
	stock := []string{"AmazonProvidedDNS", "ec2.internal", s.cloud.Region + ".compute.internal"}
	for _, configuration := range set.DhcpConfigurations {
		if slices.ContainsFunc(configuration.Values, func(v types.AttributeValue) bool { return !slices.Contains(stock, aws.ToString(v.Value)) }) {
			return false
		}
	}
	return plain.MarkerAmong(set.Tags) == ""
}
