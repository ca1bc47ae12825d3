package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
)

// The listings that more than one type needs. They go by filter, since asking by
// id fails as a whole when one object is missing.

func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: values}
}

func (s service) listVPCs(ctx context.Context, filters ...types.Filter) ([]types.Vpc, error) {
	return api.Pages(ctx, ec2.NewDescribeVpcsPaginator(s, &ec2.DescribeVpcsInput{Filters: filters}),
		func(page *ec2.DescribeVpcsOutput) []types.Vpc { return page.Vpcs })
}

func (s service) listSubnets(ctx context.Context, filters ...types.Filter) ([]types.Subnet, error) {
	return api.Pages(ctx, ec2.NewDescribeSubnetsPaginator(s, &ec2.DescribeSubnetsInput{Filters: filters}),
		func(page *ec2.DescribeSubnetsOutput) []types.Subnet { return page.Subnets })
}

func (s service) listRouteTables(ctx context.Context, filters ...types.Filter) ([]types.RouteTable, error) {
	return api.Pages(ctx, ec2.NewDescribeRouteTablesPaginator(s, &ec2.DescribeRouteTablesInput{Filters: filters}),
		func(page *ec2.DescribeRouteTablesOutput) []types.RouteTable { return page.RouteTables })
}

func (s service) listNetworkACLs(ctx context.Context, filters ...types.Filter) ([]types.NetworkAcl, error) {
	return api.Pages(ctx, ec2.NewDescribeNetworkAclsPaginator(s, &ec2.DescribeNetworkAclsInput{Filters: filters}),
		func(page *ec2.DescribeNetworkAclsOutput) []types.NetworkAcl { return page.NetworkAcls })
}

func (s service) listSecurityGroups(ctx context.Context, filters ...types.Filter) ([]types.SecurityGroup, error) {
	return api.Pages(ctx, ec2.NewDescribeSecurityGroupsPaginator(s, &ec2.DescribeSecurityGroupsInput{Filters: filters}),
		func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
}

func (s service) listNetworkInterfaces(ctx context.Context, filters ...types.Filter) ([]types.NetworkInterface, error) {
	return api.Pages(ctx, ec2.NewDescribeNetworkInterfacesPaginator(s, &ec2.DescribeNetworkInterfacesInput{Filters: filters}),
		func(page *ec2.DescribeNetworkInterfacesOutput) []types.NetworkInterface {
			return page.NetworkInterfaces
		})
}

func (s service) listVolumes(ctx context.Context, filters ...types.Filter) ([]types.Volume, error) {
	return api.Pages(ctx, ec2.NewDescribeVolumesPaginator(s, &ec2.DescribeVolumesInput{Filters: filters}),
		func(page *ec2.DescribeVolumesOutput) []types.Volume { return page.Volumes })
}

func (s service) listInstances(ctx context.Context, filters ...types.Filter) ([]types.Instance, error) {
	return api.Pages(ctx, ec2.NewDescribeInstancesPaginator(s, &ec2.DescribeInstancesInput{Filters: filters}),
		func(page *ec2.DescribeInstancesOutput) (instances []types.Instance) {
			for _, reservation := range page.Reservations {
				instances = append(instances, reservation.Instances...)
			}
			return instances
		})
}

func (s service) listImages(ctx context.Context, filters ...types.Filter) ([]types.Image, error) {
	return api.Pages(ctx, ec2.NewDescribeImagesPaginator(s, &ec2.DescribeImagesInput{Filters: filters, IncludeDeprecated: new(true)}),
		func(page *ec2.DescribeImagesOutput) []types.Image { return page.Images })
}

func (s service) listKeyPairs(ctx context.Context, filters ...types.Filter) ([]types.KeyPairInfo, error) {
	out, err := s.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{Filters: filters})
	if err != nil {
		return nil, err
	}
	return out.KeyPairs, nil
}

func (s service) listZones(ctx context.Context, filters ...types.Filter) ([]types.AvailabilityZone, error) {
	out, err := s.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{Filters: filters})
	if err != nil {
		return nil, err
	}
	return out.AvailabilityZones, nil
}

// listWhere lists the objects that match any of the values, of which there may be none or very many.
func listWhere[T any](ctx context.Context, list func(context.Context, ...types.Filter) ([]T, error), name string, values []string) (all []T, err error) {
	const perRequest = 200 // EC2's limit on filter values
	for chunk := range slices.Chunk(values, perRequest) {
		items, err := list(ctx, filter(name, chunk...))
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}
