//go:build lab

package aws

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/state"
)

// clusterMember holds what a cluster file asks of the types, around one machine.
const clusterMember = twoSubnets + computeGateway + computeAddress + `
Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref VPC, GroupDescription: members}}
Among: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: !Ref Group, IpProtocol: -1, SourceSecurityGroupId: !Ref Group}}
Apart: {Type: AWS::EC2::PlacementGroup, Properties: {Strategy: spread}}
Machine: {Type: AWS::EC2::Instance, Properties: {` + smallServer + `, PlacementGroupName: !Ref Apart, SecurityGroupIds: [!Ref Group],
  MetadataOptions: {HttpTokens: required}, SourceDestCheck: false, BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20}}]}}
Disk: {Type: AWS::EC2::Volume, Properties: {Size: 1, AvailabilityZone: !GetAtt Machine.AvailabilityZone}}
Mounted: {Type: AWS::EC2::VolumeAttachment, Properties: {VolumeId: !Ref Disk, InstanceId: !Ref Machine, Device: /dev/sdf}}
Public: {Type: AWS::EC2::EIPAssociation, Properties: {AllocationId: !GetAtt Address.AllocationId, InstanceId: !Ref Machine}}
It: {Type: AWS::ElasticLoadBalancingV2::LoadBalancer, Properties: {Type: network, Subnets: [!Ref A, !Ref B], SecurityGroups: [!Ref Group],
  LoadBalancerAttributes: [{Key: load_balancing.cross_zone.enabled, Value: true}]}}
Pool: {Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: {VpcId: !Ref VPC, Port: 6443, Protocol: TCP, TargetType: ip,
  Targets: [{Id: !GetAtt Machine.PrivateIp}], TargetGroupAttributes: [{Key: preserve_client_ip.enabled, Value: false}]}}
Front: {Type: AWS::ElasticLoadBalancingV2::Listener, Properties: {LoadBalancerArn: !Ref It, Port: 6443, Protocol: TCP,
  DefaultActions: [{Type: forward, TargetGroupArn: !Ref Pool}]}}`

func TestAReplacedMachineHandsOverItsVolumeAddressAndTraffic(t *testing.T) {
	w := newWorld(t)
	check := func(rootSize string) {
		t.Helper()
		machine := instanceCalled(w, "Machine")
		w.expect(machine, "Placement.GroupName", w.ref("Apart"))
		w.expect(machine, "MetadataOptions.HttpTokens", "required")
		w.expect(volumesOf(w, "Machine"), "Volumes.Size", rootSize, "1")
		volumeIsIn("Disk", "Machine", "/dev/sdf")(w)
		addressIsOn("Address", "InstanceId", "Machine")(w)
		w.expect(elbTargets(w, w.ref("Pool")), "Target.Id", *machine.PrivateIpAddress)
	}
	w.up(stackOf(clusterMember))
	check("20")
	groups := must(client(w, ec2.NewFromConfig).DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{w.ref("Group")}}))(w)
	w.expect(groups, "SecurityGroups.IpPermissions.UserIdGroupPairs.GroupId", w.ref("Group"))
	w.expect(elbDescribe(w), "SecurityGroups", w.ref("Group"))
	elbAttributeIs(w, "load_balancing.cross_zone.enabled", "true")
	pool := must(client(w, elbv2.NewFromConfig).DescribeTargetGroupAttributes(w.ctx, &elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: new(w.ref("Pool"))}))(w)
	if got := plain.HeldTags(pool.Attributes)["preserve_client_ip.enabled"]; got != "false" {
		t.Errorf("preserve_client_ip.enabled is %q", got)
	}

	disk := w.ref("Disk")
	writes := w.wire.WritesDuring(func() { w.up(stackOf(strings.Replace(clusterMember, "VolumeSize: 20", "VolumeSize: 30", 1))) })
	check("30")
	if w.planned("Machine") != state.Replace || w.planned("Pool") != state.Update || w.ref("Disk") != disk {
		t.Errorf("the plan was %v, and the volume went from %s to %s", w.plan.Changes, disk, w.ref("Disk"))
	}
	elbExpectOrder(w, writes, "DetachVolume", "AttachVolume")
	elbExpectOrder(w, writes, "DisassociateAddress", "AssociateAddress")
	w.down()
}
