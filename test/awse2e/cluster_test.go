//go:build lab

package awse2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/test/awslab"
)

// cluster is an OpenStack example with its cloud and image changed, and pairs of other texts.
func (w *world) cluster(name string, edits ...string) stack {
	w.Helper()
	text := string(must(os.ReadFile(filepath.Join("..", "..", "examples", "cluster", name)))(w))
	text = strings.NewReplacer("cloud: openstack", "cloud: aws", "cirros", w.image(), "Ubuntu 16.04 LTS", w.image(),
		"az-full,az2", w.Config.Region+"a,"+w.Config.Region+"b").Replace(text)
	for edit := range slices.Chunk(edits, 2) {
		w.equal(name+" holds "+edit[0], strings.Contains(text, edit[0]), true)
		text = strings.Replace(text, edit[0], edit[1], 1)
	}
	return stack{"demo", []string{"-t", w.file(name, text)}}
}

// machines returns the running instances by name.
func (w *world) machines() map[string]types.Instance {
	found := map[string]types.Instance{}
	request := &ec2.DescribeInstancesInput{Filters: []types.Filter{{Name: new("instance-state-name"), Values: []string{"running"}}}}
	for _, reservation := range must(ec2.NewFromConfig(w.Config).DescribeInstances(w.ctx, request))(w).Reservations {
		for _, instance := range reservation.Instances {
			found[*instance.Tags[slices.IndexFunc(instance.Tags, func(tag types.Tag) bool { return *tag.Key == "Name" })].Value] = instance
		}
	}
	return found
}

func (w *world) expectBalanced(groups int, names ...string) {
	w.Helper()
	var want []string
	for _, name := range names {
		want = append(want, *w.machines()[name].PrivateIpAddress)
	}
	for _, held := range w.Holdings(w.T) {
		if group, isGroup := strings.CutPrefix(held, "TargetGroupArn "); isGroup {
			w.equal("behind the load balancer", w.targets(group), sorted(want))
			groups--
		}
	}
	w.equal("target groups that are missing", groups, 0)
}

// fullZone turns every instance away from the subnets of one zone.
func (w *world) fullZone(zone string, struck *awslab.Injected) awslab.Fault {
	return func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation != "RunInstances" {
			return forward()
		}
		request := &ec2.DescribeSubnetsInput{Filters: []types.Filter{{Name: new("availability-zone"), Values: []string{zone}}}}
		subnets, err := ec2.NewFromConfig(w.Config).DescribeSubnets(w.ctx, request)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(awslab.Dig(subnets, "Subnets.SubnetId"), func(id string) bool { return strings.Contains(call.Body, id) }) {
			return struck.FullZone("", 1)(call, forward)
		}
		return forward()
	}
}

func TestTheExampleClusterMovesToAWS(t *testing.T) {
	w := newWorld(t)
	var full, throttled, lagged, lingered, early awslab.Injected
	fullZone := w.Config.Region + "a"
	w.wire.Inject(throttled.Throttle(9), w.fullZone(fullZone, &full), lingered.Linger(1), early.Order(w.Account), lagged.Lag(time.Second))
	demo := w.cluster("cluster.yaml")
	w.equal("warnings", strings.Contains(w.succeeds(demo.up()...).stderr, "warning"), false)
	w.equal("the full zone was tried", full.Load() > 0, true)
	born := w.machines()
	w.equal("machines", slices.Sorted(maps.Keys(born)), []string{"demo-control-0", "demo-control-1", "demo-control-2", "demo-workers-0", "demo-workers-1"})
	for name, machine := range born {
		w.equal(name+" is in the full zone", *machine.Placement.AvailabilityZone == fullZone, false)
	}
	w.expectBalanced(1, "demo-control-0", "demo-control-1", "demo-control-2")
	for _, controller := range []string{"cloud-provider-aws", "aws-load-balancer-controller"} {
		w.equal("check saw the nodes", strings.Contains(w.succeeds("check", "demo", "--controller", controller).stdout, "5 nodes"), true)
	}
	w.expectSettled(demo)

	w.succeeds("scale", "demo", "control", "3", "--remove", "1", "--yes")
	w.expectBalanced(1, "demo-control-0", "demo-control-2", "demo-control-3")
	w.up(w.cluster("cluster.yaml", "load_balancer: managed", "hostname: api.example.test"))
	w.expectBalanced(0)
	for _, name := range []string{"demo-control-0", "demo-control-2", "demo-workers-0", "demo-workers-1"} {
		w.equal("the id of "+name, w.machines()[name].InstanceId, born[name].InstanceId)
	}
	w.downAll()
	w.equal("calls that AWS would have refused as too early", early.Load(), int64(0))
}

func TestAPrivateClusterOnAWSKeepsItsDisks(t *testing.T) {
	w := newWorld(t)
	w.up(network)
	compute := ec2.NewFromConfig(w.Config)
	lent := must(compute.AllocateAddress(w.ctx, &ec2.AllocateAddressInput{Domain: types.DomainTypeVpc}))(w)
	edits := []string{"demo-net", w.output("net", "VpcId"), "root-disk=2G", "root-disk=20G", "roles: [master]", "roles: [master]\n    public_addresses: {0: " + *lent.PublicIp + "}"}
	demo := w.cluster("private.yaml", edits...)
	w.up(demo)
	born := w.machines()
	public, private, _ := strings.Cut(w.output("net", "SubnetIds"), ",")
	for name, subnet := range map[string]string{"demo-bastion-0": public, "demo-control-0": public, "demo-workers-0": private} {
		w.equal("the subnet of "+name, *born[name].SubnetId, subnet)
	}
	w.equal("the master's public address", born["demo-control-0"].PublicIpAddress, lent.PublicIp)
	w.expectBalanced(2, "demo-control-0")
	w.succeeds("check", "demo")
	w.expectSettled(demo)

	disk := func(machine types.Instance) string {
		i := slices.IndexFunc(machine.BlockDeviceMappings, func(m types.InstanceBlockDeviceMapping) bool { return *m.DeviceName == "/dev/sdf" })
		w.equal("a data volume is attached", i >= 0, true)
		return *machine.BlockDeviceMappings[i].Ebs.VolumeId
	}
	demo = w.cluster("private.yaml", append(edits, "python3", "python3, curl", "data: 1G", "cache: 1G\n      data: 1G")...)
	w.up(demo)
	now := w.machines()
	for name, machine := range born {
		w.equal(name+" was replaced", *now[name].InstanceId != *machine.InstanceId, true)
	}
	w.equal("the worker's disk", disk(now["demo-workers-1"]), disk(born["demo-workers-1"]))
	w.equal("the master's public address", now["demo-control-0"].PublicIpAddress, lent.PublicIp)
	w.expectBalanced(2, "demo-control-0")
	w.expectSettled(demo)

	w.succeeds(demo.down()...)
	must(compute.ReleaseAddress(w.ctx, &ec2.ReleaseAddressInput{AllocationId: lent.AllocationId}))(w) // it is still there
	w.downAll()
}

func TestAClusterKilledAtAnyWrite(t *testing.T) {
	sweep(t, func(w *world) stack {
		return stack{"demo", []string{"-t", w.file("cluster.yaml", fmt.Sprintf(`{anneal_cluster_version: 1, cloud: aws, image: %s, api: {load_balancer: managed},
  pools: {control: {roles: [master], constraints: zones=%sa allocate-public-ip=true, anti_affinity: hard, volumes: {data: 1G}}}}`, w.image(), w.Config.Region))}}
	})
}
