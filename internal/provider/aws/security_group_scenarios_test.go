//go:build lab

package aws

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/test/awslab"
)

const (
	groupVPC   = "VPC: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}\n"
	groupPeer  = "Peer: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: peer, GroupName: peer, VpcId: !Ref VPC}}\n"
	groupHost  = "Host: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: host, VpcId: !Ref VPC}}\n"
	groupSSH   = `IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: 10.0.0.0/8`
	allowsSSH  = "in tcp 22 22 10.0.0.0/8"
	allowsExit = "out -1 -1 -1 0.0.0.0/0"
)

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::SecurityGroup", support: groupVPC + groupPeer,
	stages: []stage{
		{properties: `GroupDescription: web, VpcId: !Ref VPC`, check: groupAllows("It", allowsExit)},
		{
			properties: `GroupDescription: web, VpcId: !Ref VPC,
				SecurityGroupIngress: [{` + groupSSH + `}, {IpProtocol: 50, SourceSecurityGroupId: !Ref Peer}, {IpProtocol: icmp, CidrIpv6: "::/0"}],
				SecurityGroupEgress: [{IpProtocol: udp, FromPort: 53, ToPort: 53, CidrIp: 10.0.0.2/32}]`,
			check: groupAllows("It", allowsSSH, "in 50 -1 -1 Peer", "in icmp -1 -1 ::/0", "out udp 53 53 10.0.0.2/32"),
		},
		{
			properties: `GroupDescription: web, VpcId: !Ref VPC,
				SecurityGroupIngress: [{IpProtocol: 6, FromPort: 22, ToPort: 22, CidrIp: 10.1.2.3/8, Description: ssh}],
				SecurityGroupEgress: [{IpProtocol: -1, CidrIp: 0.0.0.0/0, Description: all}]`,
			check: groupAllows("It", allowsSSH+" ssh", allowsExit+" all"),
		},
		{
			properties: `GroupDescription: other, GroupName: named, VpcId: !Ref VPC`, replaces: true,
			check: func(w *world) {
				groups := must(client(w, ec2.NewFromConfig).DescribeSecurityGroups(w.ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{w.ref("It")}}))(w)
				w.expect(groups, "SecurityGroups.GroupName", "named")
				w.expect(groups, "SecurityGroups.Description", "other")
				w.expect(groups, "SecurityGroups.VpcId", w.ref("VPC"))
			},
		},
		{properties: `GroupDescription: same name, GroupName: named, VpcId: !Ref VPC`, replaces: true, check: groupAllows("It", allowsExit)},
	},
}), withEC2Tags(scenario{
	typ: "AWS::EC2::SecurityGroupIngress", support: groupVPC + groupPeer + groupHost,
	stages: []stage{
		{properties: `GroupId: !Ref Host, ` + groupSSH, check: groupAllows("Host", allowsExit, allowsSSH)},
		{properties: `GroupId: !Ref Host, Description: ssh, ` + groupSSH, check: groupAllows("Host", allowsExit, allowsSSH+" ssh")},
		{properties: `GroupId: !Ref Host, ` + groupSSH, check: groupAllows("Host", allowsExit, allowsSSH)},
		{properties: `GroupId: !Ref Host, IpProtocol: 6, FromPort: 22, ToPort: 22, CidrIp: 10.0.0.0/8`, replaces: true, check: groupAllows("Host", allowsExit, allowsSSH)},
		{properties: `GroupId: !Ref Host, IpProtocol: 50, SourceSecurityGroupId: !Ref Peer`, replaces: true, check: groupAllows("Host", allowsExit, "in 50 -1 -1 Peer")},
	},
}), withEC2Tags(scenario{
	typ: "AWS::EC2::SecurityGroupEgress", support: groupVPC + groupPeer + groupHost,
	stages: []stage{
		{properties: `GroupId: !Ref Host, IpProtocol: -1, CidrIp: 0.0.0.0/0`, check: groupAllows("Host", allowsExit)},
		{properties: `GroupId: !Ref Host, IpProtocol: -1, CidrIp: 0.0.0.0/0, Description: all`, check: groupAllows("Host", allowsExit+" all")},
		{
			properties: `GroupId: !Ref Host, IpProtocol: tcp, FromPort: 80, ToPort: 81, DestinationSecurityGroupId: !Ref Peer`, replaces: true,
			check: groupAllows("Host", "out tcp 80 81 Peer"),
		},
	},
}))

// groupAllows expects a group's rules, in which the id of the group Peer is written as that name.
func groupAllows(name string, want ...string) func(*world) {
	return func(w *world) {
		w.Helper()
		request := &ec2.DescribeSecurityGroupRulesInput{Filters: []types.Filter{{Name: new("group-id"), Values: []string{w.object(name).ID}}}}
		var got []string
		for _, rule := range must(client(w, ec2.NewFromConfig).DescribeSecurityGroupRules(w.ctx, request))(w).SecurityGroupRules {
			words := []string{map[bool]string{false: "in", true: "out"}[*rule.IsEgress]}
			for _, path := range []string{"IpProtocol", "FromPort", "ToPort", "CidrIpv4", "CidrIpv6", "ReferencedGroupInfo.GroupId", "Description"} {
				words = append(words, awslab.Dig(rule, path)...)
			}
			text := strings.TrimSpace(strings.Join(words, " "))
			if rule.ReferencedGroupInfo != nil {
				text = strings.Replace(text, w.object("Peer").ID, "Peer", 1)
			}
			got = append(got, text)
		}
		w.expect(map[string]any{"rules": got}, "rules", want...)
	}
}

func groupWith(rules string) string {
	return "It: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: it, VpcId: !Ref VPC, " + rules + "}}"
}

func letIn(w *world, group string, permission types.IpPermission) {
	request := &ec2.AuthorizeSecurityGroupIngressInput{GroupId: new(w.object(group).ID), IpPermissions: []types.IpPermission{permission}}
	must(client(w, ec2.NewFromConfig).AuthorizeSecurityGroupIngress(w.ctx, request))(w)
}

func tcpFrom(port int32, block string) types.IpPermission {
	return types.IpPermission{IpProtocol: new("tcp"), FromPort: &port, ToPort: &port, IpRanges: []types.IpRange{{CidrIp: &block}}}
}

func TestAGroupRevokesOnlyItsOwnRules(t *testing.T) {
	w := newWorld(t)
	const standalone = `Rule: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: !Ref It, IpProtocol: udp, FromPort: 1, ToPort: 2, CidrIp: 10.0.0.0/8}}`
	w.up(stackOf(groupVPC, standalone, groupWith(`SecurityGroupIngress: [{`+groupSSH+`}]`)))
	letIn(w, "It", tcpFrom(30080, "0.0.0.0/0"))

	// Listing a stranger's rule for a while does not make it ours.
	w.up(stackOf(groupVPC, standalone, groupWith(`SecurityGroupIngress: [{IpProtocol: tcp, FromPort: 30080, ToPort: 30080, CidrIp: 0.0.0.0/0}]`)))
	w.up(stackOf(groupVPC, standalone, groupWith("")))
	groupAllows("It", allowsExit, "in udp 1 2 10.0.0.0/8", "in tcp 30080 30080 0.0.0.0/0")(w)
	w.down()
}

func TestARuleMovesBetweenAGroupAndItsOwnResource(t *testing.T) {
	w := newWorld(t)
	inline := stackOf(groupVPC, groupWith(`SecurityGroupIngress: [{`+groupSSH+`}]`))
	apart := stackOf(groupVPC, groupWith(""), `Rule: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: !Ref It, `+groupSSH+`}}`)
	for _, text := range []string{inline, apart, inline} {
		w.up(text)
		groupAllows("It", allowsExit, allowsSSH)(w)
	}
	w.up(stackOf(groupVPC, groupWith("")))
	groupAllows("It", allowsExit)(w)
	w.down()
}

func TestAStrangersRuleIsNotAdopted(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(groupVPC, groupWith("")))
	letIn(w, "It", tcpFrom(22, "10.0.0.0/8"))
	err := w.try(stackOf(groupVPC, groupWith(""), `Rule: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: !Ref It, `+groupSSH+`}}`))
	failsWith(w, err, "InvalidPermission.Duplicate")
	w.up(stackOf(groupVPC, groupWith("")))
	groupAllows("It", allowsExit, allowsSSH)(w)
	w.down()
}

func TestTheDefaultEgressRuleDoesNotComeBack(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(groupVPC, groupWith(`SecurityGroupEgress: [{`+groupSSH+`}]`)))
	w.up(stackOf(groupVPC, groupWith("")))
	groupAllows("It")(w)
	w.down()
}

func TestAGroupWithNoVPCGoesByName(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(
		`Peer: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: peer}}`,
		`It: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: it, SecurityGroupIngress: [{IpProtocol: -1, SourceSecurityGroupName: !Ref Peer}]}}`,
		`Rule: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupName: !Ref It, IpProtocol: 50, SourceSecurityGroupName: !Ref Peer}}`,
	))
	if ref := w.ref("It"); !strings.HasPrefix(ref, "test-It-") {
		t.Errorf("Ref gives %q", ref)
	}
	groupAllows("It", allowsExit, "in -1 -1 -1 Peer", "in 50 -1 -1 Peer")(w)
	w.down()
}

func TestGroupsThatNameEachOtherAreDeleted(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(groupVPC, groupPeer, groupWith(`SecurityGroupIngress: [{IpProtocol: -1, SourceSecurityGroupId: !Ref Peer}]`)))
	letIn(w, "Peer", types.IpPermission{IpProtocol: new("-1"), UserIdGroupPairs: []types.UserIdGroupPair{{GroupId: new(w.ref("It"))}}})
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation == "DeleteSecurityGroup" { // moto deletes a group that is named
			rules, err := client(w, ec2.NewFromConfig).DescribeSecurityGroupRules(w.ctx, &ec2.DescribeSecurityGroupRulesInput{})
			if id := call.Form().Get("GroupId"); err != nil || slices.Contains(awslab.Dig(rules, "SecurityGroupRules.ReferencedGroupInfo.GroupId"), id) {
				t.Errorf("%s is deleted while a rule names it (%v)", id, err)
			}
		}
		return forward()
	})
	w.down()
}

func TestStandaloneRulesAreReadInOneCall(t *testing.T) {
	w := newWorld(t)
	resources := []string{groupVPC, groupWith("")}
	for port := range 41 {
		resources = append(resources, fmt.Sprintf(
			`R%d: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: !Ref It, IpProtocol: tcp, FromPort: %[1]d, ToPort: %[1]d, CidrIp: 10.0.0.0/8}}`, port))
	}
	w.up(stackOf(resources...))
	if reads := computeCalls(w, nil, func() { w.up(stackOf(resources...)) })["DescribeSecurityGroupRules"]; len(reads) != 1 {
		t.Errorf("the rules were read in %d calls", len(reads))
	}
	w.down()
}

// computeCalls returns the calls made while f ran, by operation. It answers some
// itself, with the inside of a reply that is a success, or of an <Error>.
func computeCalls(w *world, answers map[string]string, f func()) map[string][]url.Values {
	var mu sync.Mutex
	calls := map[string][]url.Values{}
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		mu.Lock()
		calls[call.Operation] = append(calls[call.Operation], call.Form())
		mu.Unlock()
		answer, answered := answers[call.Operation]
		if !answered {
			return forward()
		}
		status, body := http.StatusOK, fmt.Sprintf("<%sResponse><requestId>1</requestId>%s</%[1]sResponse>", call.Operation, answer)
		if strings.HasPrefix(answer, "<Code>") {
			status, body = http.StatusBadRequest, "<Response><Errors><Error>"+answer+"</Error></Errors></Response>"
		}
		return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
	})
	defer w.wire.Inject()
	f()
	return calls
}

func TestMistakesInComputeTypesAreRefused(t *testing.T) {
	w := newWorld(t)
	for properties, want := range map[string]string{
		`SecurityGroup, Properties: {GroupDescription: a, SecurityGroupIngress: [{IpProtocol: tcp, CidrIp: 10.0.0.0/8}]}`: "needs FromPort and ToPort",
		`SecurityGroupIngress, Properties: {GroupId: sg-1, IpProtocol: esp, CidrIp: 10.0.0.0/8}`:                          "a protocol's number",
		`SecurityGroupEgress, Properties: {GroupId: sg-1, IpProtocol: -1}`:                                                "it needs CidrIp or",
		`Instance, Properties: {ImageId: ami-1, UserData: "#!/bin/sh"}`:                                                   "Fn::Base64",
		`Instance, Properties: {ImageId: ami-1, SubnetId: subnet-1, NetworkInterfaces: [{DeviceIndex: 0}]}`:               "cannot both be set",
		`Instance, Properties: {InstanceType: t3.micro}`:                                                                  "ImageId or LaunchTemplate",
		`Volume, Properties: {AvailabilityZone: a, Size: 4, VolumeType: io2}`:                                             "needs Iops",
		`EIPAssociation, Properties: {AllocationId: eipalloc-1}`:                                                          "InstanceId or NetworkInterfaceId",
	} {
		if writes := w.wire.WritesDuring(func() { failsWith(w, w.try(stackOf("It: {Type: AWS::EC2::"+properties+"}")), want) }); len(writes) > 0 {
			t.Errorf("%s wrote %q", properties, writes)
		}
	}
}
