//go:build lab && corpus

package awse2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/route53"

	"anneal/test/awslab"
)

// The sets of OpenShift's templates.
const (
	current     = "openshift-upi"
	beforeFix   = "openshift-upi-2019/before-fix"
	afterPR1590 = "openshift-upi-2019/after-pr1590"
	afterPR1620 = "openshift-upi-2019/after-pr1620"

	clusterName        = "demo"
	infrastructureName = "demo-x7k2p"
)

func corpus(t *testing.T, path ...string) string {
	if os.Getenv("ANNEAL_CFN_CORPUS") == "" {
		t.Fatal("set ANNEAL_CFN_CORPUS to the folder of templates")
	}
	return filepath.Join(os.Getenv("ANNEAL_CFN_CORPUS"), filepath.Join(path...))
}

// openShift returns a set's six stacks in order: vpc, infra, security, bootstrap, masters
// and worker. All that they need of each other comes from their outputs.
func (w *world) openShift(set, zones string) []stack {
	zone := must(route53.NewFromConfig(w.Config).CreateHostedZone(w.ctx, &route53.CreateHostedZoneInput{Name: new("example.com"), CallerReference: new(w.dir)}))(w)
	w.Adopt(w.T)
	private := func(i int) string {
		return "@vpc.PrivateSubnetIds[" + min(string(rune('0'+i)), string(zones[0]-1)) + "]"
	}
	values := map[string]string{
		"ClusterName": clusterName, "InfrastructureName": infrastructureName, "AvailabilityZoneCount": zones, "RhcosAmi": w.image(),
		"HostedZoneId": strings.TrimPrefix(*zone.HostedZone.Id, "/hostedzone/"), "PrivateHostedZoneName": clusterName + ".example.com",
		"PublicSubnets": "@vpc.PublicSubnetIds", "PrivateSubnets": "@vpc.PrivateSubnetIds", "PublicSubnet": "@vpc.PublicSubnetIds[0]",
		"Master0Subnet": private(0), "Master1Subnet": private(1), "Master2Subnet": private(2), "Subnet": private(0), "WorkerSubnet": private(0),
		"RegisterNlbIpTargetsLambdaArn": "@infra.RegisterNlbIpTargetsLambda",
		"MasterInstanceProfileName":     "@security.MasterInstanceProfile", "WorkerInstanceProfileName": "@security.WorkerInstanceProfile",
	}
	var stacks []stack
	for i, file := range []string{"01_vpc", "02_cluster_infra", "03_cluster_security", "04_cluster_bootstrap", "05_cluster_master_nodes", "06_cluster_worker_node"} {
		path := corpus(w.T, set, file+".yaml")
		s := stack{[]string{"vpc", "infra", "security", "bootstrap", "masters", "worker"}[i], []string{"-t", path}}
		parameters, _, _ := strings.Cut(string(must(os.ReadFile(path))(w)), "\nMetadata:")
		for key, text := range values {
			if strings.Contains(parameters, "\n  "+key+":") {
				s.flags = append(s.flags, "-p", key+"="+text)
			}
		}
		for _, earlier := range stacks[:min(i, 3)] {
			s.flags = append(s.flags, "--from", earlier.name)
		}
		stacks = append(stacks, s)
	}
	return stacks
}

func TestOpenShiftDeploys(t *testing.T) {
	for _, set := range []string{current, afterPR1620} {
		t.Run(filepath.Base(set), func(t *testing.T) {
			w := newWorld(t)
			var early awslab.Injected
			w.wire.Inject(early.Order(w.Account))
			stacks := w.openShift(set, "3")
			w.up(stacks...)
			w.succeeds("down", "bootstrap", "--yes")

			w.equal("subnets that the function tagged", len(w.subnetsTagged("kubernetes.io/cluster/"+infrastructureName)), 6)
			masters := w.addressesIn(w.output("security", "MasterSecurityGroupId"))
			w.equal("masters", len(masters), 3)
			for _, group := range []string{"ExternalApiTargetGroupArn", "InternalApiTargetGroupArn", "InternalServiceTargetGroupArn"} {
				w.equal(group, w.targets(w.output("infra", group)), masters)
			}
			for _, s := range slices.Delete(stacks, 3, 4) {
				w.expectSettled(s)
			}
			w.downAll()
			w.equal("calls that AWS would have refused as too early", early.Load(), int64(0))
		})
	}
}

func TestOpenShiftSurvivesWhatMotoHides(t *testing.T) {
	w := newWorld(t)
	stacks := w.openShift(current, "1")
	w.survives(stacks, func() {
		w.equal("masters and bootstrap", len(w.targets(w.output("infra", "InternalApiTargetGroupArn"))), 4)
	})
}

func TestOpenShiftKilledAtAnyWrite(t *testing.T) {
	for i, name := range []string{"vpc", "infra", "security", "masters"} {
		t.Run(name, func(t *testing.T) {
			sweep(t, func(w *world) stack {
				stacks := slices.Delete(w.openShift(current, "1"), 3, 4)
				w.up(stacks[:i]...)
				return stacks[i]
			})
		})
	}
}

// addressesIn returns the private addresses of the instances in a security group.
func (w *world) addressesIn(group string) (addresses []string) {
	for _, reservation := range must(ec2.NewFromConfig(w.Config).DescribeInstances(w.ctx, nil))(w).Reservations {
		for _, instance := range reservation.Instances {
			if slices.Contains(awslab.Dig(instance, "NetworkInterfaces.Groups.GroupId"), group) {
				addresses = append(addresses, *instance.PrivateIpAddress)
			}
		}
	}
	return sorted(addresses)
}
