//go:build lab

package awse2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"anneal/internal/value"
)

func TestInstancesAndThoseOfScalingGroupsAreListed(t *testing.T) {
	w := newWorld(t)
	w.up(w.stackOf("web", checkNetwork+`
  Gate:
    Type: AWS::EC2::Instance
    Properties: {ImageId: !Ref Image, InstanceType: t3.micro, SubnetId: !Ref Public, Tags: [{Key: roles, Value: "master,etcd"}]}
  Address: {Type: AWS::EC2::EIP, Properties: {Domain: vpc}}
  Link: {Type: AWS::EC2::EIPAssociation, Properties: {AllocationId: !GetAtt Address.AllocationId, InstanceId: !Ref Gate}}
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties: {LaunchTemplateData: {ImageId: !Ref Image, InstanceType: t3.micro}}
  Pool:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 2
      MaxSize: 2
      VPCZoneIdentifier: [!Ref Private]
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}
      Tags: [{Key: roles, Value: node, PropagateAtLaunch: true}]
Outputs:
  Public: {Value: !Ref Address}
  Private: {Value: !GetAtt Gate.PrivateIp}`))

	r := w.succeeds("inventory", "web", "--json", "--layout", "kubespray")
	w.equal("writes of inventory", r.writes, []string{})
	all := must(value.ParseJSON([]byte(r.stdout)))(w).Get("all")
	hosts := maps.Collect(all.Get("hosts").All())
	w.equal("the gate's SSH address", hosts["web-gate"].Get("ansible_host").Str(), w.output("web", "Public"))
	w.equal("the gate's own address", hosts["web-gate"].Get("ip").Str(), w.output("web", "Private"))

	delete(hosts, "web-gate")
	members := slices.Sorted(maps.Keys(hosts))
	w.equal("members of the pool", len(members), 2)
	for _, name := range members {
		w.equal(name+" is named for its instance", strings.HasPrefix(name, "web-pool-i-"), true)
	}
	groups := all.Get("children")
	w.equal("the pool's group", slices.Sorted(slices.Values(groups.Get("Pool").Get("hosts").Keys())), members)
	nodes := groups.Get("k8s_cluster").Get("children").Get("kube_node")
	w.equal("nodes", slices.Sorted(slices.Values(nodes.Get("hosts").Keys())), members)
	w.downAll()
}
