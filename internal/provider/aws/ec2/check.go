package ec2

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"golang.org/x/sync/errgroup"

	"anneal/internal/check"
	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
)

// Reader returns what reads VPCs for a check: six listings, and one for each kind of clue.
func Reader(cloud *api.Cloud) check.ReadAWS {
	s := newService(cloud)
	return func(ctx context.Context, clues []string) (*check.AWS, error) {
		vpcs, err := s.vpcsAround(ctx, clues)
		if err != nil {
			return nil, err
		}
		return s.readForCheck(ctx, vpcs)
	}
}

func (s service) vpcsAround(ctx context.Context, clues []string) ([]string, error) {
	byKind := map[string][]string{}
	for _, clue := range clues {
		byKind[check.KindOf(clue)] = append(byKind[check.KindOf(clue)], clue)
	}
	var found [5][]string
	group, ctx := errgroup.WithContext(ctx)
	locate := func(into *[]string, vpcs func() ([]string, error)) {
		group.Go(func() (err error) {
			*into, err = vpcs()
			return err
		})
	}
	locate(&found[0], vpcsOf(ctx, s.listSubnets, "subnet-id", byKind["subnet"]))
	locate(&found[1], vpcsOf(ctx, s.listSecurityGroups, "group-id", byKind["sg"]))
	locate(&found[2], vpcsOf(ctx, s.listRouteTables, "route-table-id", byKind["rtb"]))
	locate(&found[3], vpcsOf(ctx, s.listInstances, "instance-id", byKind["i"]))
	locate(&found[4], vpcsOf(ctx, s.listInstances, "tag:"+check.ScalingGroupKey, byKind[""]))
	err := group.Wait()
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Concat(found[:]...), byKind["vpc"]...)))), err
}

func vpcsOf[T any](ctx context.Context, list func(context.Context, ...types.Filter) ([]T, error), name string, values []string) func() ([]string, error) {
	return func() (vpcs []string, err error) {
		items, err := listWhere(ctx, list, name, values)
		for _, item := range items {
			if id := api.ValueOf(item).Get("VpcId").Str(); id != "" {
				vpcs = append(vpcs, id)
			}
		}
		return vpcs, err
	}
}

func listInto[T any](ctx context.Context, into *[]T, list func(context.Context, ...types.Filter) ([]T, error), name string, values []string) func() error {
	return func() (err error) {
		*into, err = listWhere(ctx, list, name, values)
		return err
	}
}

func (s service) readForCheck(ctx context.Context, ids []string) (*check.AWS, error) {
	var (
		vpcs      []types.Vpc
		gateways  []types.InternetGateway
		subnets   []types.Subnet
		tables    []types.RouteTable
		groups    []types.SecurityGroup
		instances []types.Instance
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(listInto(ctx, &vpcs, s.listVPCs, "vpc-id", ids))
	group.Go(listInto(ctx, &gateways, s.listInternetGateways, "attachment.vpc-id", ids))
	group.Go(listInto(ctx, &subnets, s.listSubnets, "vpc-id", ids))
	group.Go(listInto(ctx, &tables, s.listRouteTables, "vpc-id", ids))
	group.Go(listInto(ctx, &groups, s.listSecurityGroups, "vpc-id", ids))
	group.Go(listInto(ctx, &instances, s.listInstances, "vpc-id", ids))
	if err := group.Wait(); err != nil {
		return nil, err
	}

	model := check.NewAWS()
	for _, v := range vpcs {
		attached := func(a types.InternetGatewayAttachment) bool { return aws.ToString(a.VpcId) == aws.ToString(v.VpcId) }
		model.VPCs[aws.ToString(v.VpcId)] = &check.VPC{InternetGateway: slices.ContainsFunc(gateways, func(g types.InternetGateway) bool {
			return slices.ContainsFunc(g.Attachments, attached)
		})}
	}
	for _, subnet := range subnets {
		model.Subnets[aws.ToString(subnet.SubnetId)] = &check.Subnet{
			VPC: aws.ToString(subnet.VpcId), Zone: aws.ToString(subnet.AvailabilityZone), Tags: plain.HeldTags(subnet.Tags),
			Free: int(aws.ToInt32(subnet.AvailableIpAddressCount)), Outpost: aws.ToString(subnet.OutpostArn) != "",
		}
	}
	for _, table := range tables {
		addTable(model, table)
	}
	for _, g := range groups {
		model.Groups[aws.ToString(g.GroupId)] = checkGroup(g)
	}
	for _, i := range instances {
		if isAlive(i) {
			model.Instances[aws.ToString(i.InstanceId)] = checkInstance(i)
		}
	}
	return model, nil
}

func addTable(model *check.AWS, table types.RouteTable) {
	id, routes := aws.ToString(table.RouteTableId), check.Routes{}
	for _, route := range table.Routes {
		routes[api.Pick(api.ValueOf(route), routeDestinations...).Index(0).Str()] =
			strings.HasPrefix(aws.ToString(route.GatewayId), "igw") && route.State != types.RouteStateBlackhole
	}
	model.Routes[id] = routes
	for _, association := range table.Associations {
		if state := association.AssociationState; state != nil && state.State == types.RouteTableAssociationStateCodeDisassociated {
			continue
		}
		if vpc := model.VPCs[aws.ToString(table.VpcId)]; vpc != nil && aws.ToBool(association.Main) {
			vpc.MainTable = id
		}
		if subnet := model.Subnets[aws.ToString(association.SubnetId)]; subnet != nil {
			subnet.Table = id
		}
	}
}

func checkGroup(g types.SecurityGroup) *check.SecurityGroup {
	group := &check.SecurityGroup{Tags: plain.HeldTags(g.Tags), Default: aws.ToString(g.GroupName) == "default"}
	for _, permission := range g.IpPermissions {
		for _, pair := range permission.UserIdGroupPairs {
			group.Admits = append(group.Admits, aws.ToString(pair.GroupId))
		}
	}
	return group
}

func checkInstance(i types.Instance) *check.Instance {
	instance := &check.Instance{Subnets: []string{aws.ToString(i.SubnetId)}, Tags: plain.HeldTags(i.Tags)}
	if i.IamInstanceProfile != nil {
		instance.Profile = check.ProfileName(aws.ToString(i.IamInstanceProfile.Arn))
	}
	groups := i.SecurityGroups
	for _, nic := range i.NetworkInterfaces {
		if nic.Attachment != nil && aws.ToInt32(nic.Attachment.DeviceIndex) == 0 && aws.ToInt32(nic.Attachment.NetworkCardIndex) == 0 && len(nic.Groups) > 0 {
			groups = nic.Groups
		}
	}
	for _, group := range groups {
		instance.Groups = append(instance.Groups, aws.ToString(group.GroupId))
	}
	return instance
}
