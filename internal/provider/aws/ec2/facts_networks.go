package ec2

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/template"
)

func nameTag(tags []types.Tag) string { return plain.HeldTags(tags)["Name"] }

// networks returns the VPCs with an id or a Name tag, and for "default" the region's default one too.
func (s service) networks(ctx context.Context, subject string) (networks []template.Network, err error) {
	vpcs, err := s.listVPCs(ctx) // a region has few, and a filter would take * and ? for wildcards
	for _, vpc := range vpcs {
		network := template.Network{ID: aws.ToString(vpc.VpcId), Name: nameTag(vpc.Tags)}
		if named := network.ID == subject || network.Name == subject || subject == "default" && aws.ToBool(vpc.IsDefault); !named || subject == "" {
			continue
		}
		if network.Subnets, err = s.subnetFacts(ctx, network.ID); err != nil {
			return nil, err
		}
		networks = append(networks, network)
	}
	return networks, err
}

func (s service) subnetFacts(ctx context.Context, vpc string) (facts []template.Subnet, err error) {
	subnets, err := s.listSubnets(ctx, filter("vpc-id", vpc))
	if err != nil {
		return nil, err
	}
	tables, err := s.listRouteTables(ctx, filter("vpc-id", vpc))
	for _, subnet := range subnets {
		if id := aws.ToString(subnet.SubnetId); aws.ToString(subnet.CidrBlock) != "" {
			facts = append(facts, template.Subnet{
				ID: id, Name: nameTag(subnet.Tags), CIDR: aws.ToString(subnet.CidrBlock), Zone: aws.ToString(subnet.AvailabilityZone),
				Public: slices.ContainsFunc(routesOf(id, tables), leadsToTheInternet),
			})
		}
	}
	slices.SortFunc(facts, func(a, b template.Subnet) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.CIDR, b.CIDR))
	})
	return facts, err
}

// routesOf returns the routes of a subnet's own table, or else those of its VPC's main one.
func routesOf(subnet string, tables []types.RouteTable) (routes []types.Route) {
	for _, table := range tables {
		for _, association := range table.Associations {
			switch state := association.AssociationState; {
			case state != nil && state.State == types.RouteTableAssociationStateCodeDisassociated:
			case aws.ToString(association.SubnetId) == subnet:
				return table.Routes
			case aws.ToBool(association.Main):
				routes = table.Routes
			}
		}
	}
	return routes
}

func leadsToTheInternet(route types.Route) bool {
	return aws.ToString(route.DestinationCidrBlock) == "0.0.0.0/0" && strings.HasPrefix(aws.ToString(route.GatewayId), "igw-") && route.State != types.RouteStateBlackhole
}

func (s service) publicAddresses(ctx context.Context, subject string) (found []template.PublicAddress, err error) {
	listed, err := s.listAddresses(ctx)
	for _, address := range listed {
		fact := template.PublicAddress{
			ID: aws.ToString(address.AllocationId), Address: aws.ToString(address.PublicIp),
			Holder: cmp.Or(aws.ToString(address.InstanceId), aws.ToString(address.NetworkInterfaceId)),
		}
		if subject != "" && (fact.ID == subject || fact.Address == subject) {
			found = append(found, fact)
		}
	}
	return found, err
}
