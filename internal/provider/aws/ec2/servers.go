package ec2

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/check"
	"anneal/internal/inventory/servers"
	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
)

// ServerReader returns what reads instances, by their ids and by the names of their Auto Scaling groups.
func ServerReader(cloud *api.Cloud) servers.Read {
	s := newService(cloud)
	return func(ctx context.Context, ids []string) (map[string][]servers.Server, error) {
		var own, groups []string
		for _, id := range ids {
			if check.KindOf(id) == "i" {
				own = append(own, id)
			} else {
				groups = append(groups, id)
			}
		}
		instances, err := listWhere(ctx, s.listInstances, "instance-id", own)
		if err != nil {
			return nil, err
		}
		members, err := listWhere(ctx, s.listInstances, "tag:"+check.ScalingGroupKey, groups)
		slices.SortFunc(members, func(a, b types.Instance) int {
			return cmp.Or(aws.ToTime(a.LaunchTime).Compare(aws.ToTime(b.LaunchTime)), cmp.Compare(aws.ToString(a.InstanceId), aws.ToString(b.InstanceId)))
		})
		found := map[string][]servers.Server{}
		add := func(id string, i types.Instance) {
			if isAlive(i) {
				found[id] = append(found[id], asServer(i))
			}
		}
		for _, i := range instances {
			add(aws.ToString(i.InstanceId), i)
		}
		for _, i := range members {
			add(plain.HeldTags(i.Tags)[check.ScalingGroupKey], i)
		}
		return found, err
	}
}

func asServer(i types.Instance) servers.Server {
	tags := plain.HeldTags(i.Tags)
	server := servers.Server{
		ID: aws.ToString(i.InstanceId), Roles: cmp.Or(tags[servers.RolesKey], tags["Roles"]), Networks: []string{aws.ToString(i.VpcId)},
		IP: cmp.Or(aws.ToString(i.PrivateIpAddress), aws.ToString(i.Ipv6Address)), PublicIP: aws.ToString(i.PublicIpAddress),
	}
	for _, nic := range i.NetworkInterfaces { // the instance's own field tells only of the first
		if nic.Association != nil {
			server.PublicIP = cmp.Or(server.PublicIP, aws.ToString(nic.Association.PublicIp))
		}
	}
	return server
}
