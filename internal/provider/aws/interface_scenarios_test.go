//go:build lab

package aws

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::NetworkInterface", support: computeSubnet + groupPeer, unset: []string{"SecondaryPrivateIpAddresses"},
	stages: []stage{
		{properties: `SubnetId: !Ref A`, check: cardHas("default", "true", 0)},
		{
			properties: `SubnetId: !Ref A, Description: spare, GroupSet: [!Ref Peer], SourceDestCheck: false, SecondaryPrivateIpAddressCount: 2`,
			check: func(w *world) {
				cardHas("peer", "false", 2)(w)
				w.expect(cardCalled(w, "It"), "Description", "spare")
			},
		},
		{properties: `SubnetId: !Ref A, SecondaryPrivateIpAddressCount: 1`, check: cardHas("default", "true", 1)},
		{
			properties: `SubnetId: !Ref A, PrivateIpAddresses: [{PrivateIpAddress: 10.0.1.9, Primary: true}, {PrivateIpAddress: 10.0.1.10, Primary: false}]`, replaces: true,
			check: func(w *world) {
				w.expect(cardCalled(w, "It"), "PrivateIpAddresses.PrivateIpAddress", "10.0.1.9", "10.0.1.10")
			},
		},
		{
			properties: `SubnetId: !Ref A, PrivateIpAddresses: [{PrivateIpAddress: 10.0.1.9, Primary: true}, {PrivateIpAddress: 10.0.1.11, Primary: false}]`,
			check: func(w *world) {
				w.expect(cardCalled(w, "It"), "PrivateIpAddresses.PrivateIpAddress", "10.0.1.9", "10.0.1.11")
			},
		},
	},
}), scenario{
	typ: "AWS::EC2::NetworkInterfaceAttachment", support: computeSubnet + twoServers + computeCard,
	stages: []stage{
		{properties: `NetworkInterfaceId: !Ref Card, InstanceId: !Ref One, DeviceIndex: 1`, check: cardIsIn("One")},
		{properties: `NetworkInterfaceId: !Ref Card, InstanceId: !Ref Two, DeviceIndex: 1`, replaces: true, check: cardIsIn("Two")},
	},
})

func cardCalled(w *world, name string) types.NetworkInterface {
	request := &ec2.DescribeNetworkInterfacesInput{NetworkInterfaceIds: []string{w.ref(name)}}
	return must(client(w, ec2.NewFromConfig).DescribeNetworkInterfaces(w.ctx, request))(w).NetworkInterfaces[0]
}

func cardHas(group, checked string, secondaries int) func(*world) {
	return func(w *world) {
		w.Helper()
		card := cardCalled(w, "It")
		w.expect(card, "Groups.GroupName", group)
		w.expect(card, "SourceDestCheck", checked)
		w.expect(card, "PrivateIpAddresses.Primary", append(slices.Repeat([]string{"false"}, secondaries), "true")...)
		w.expect(card, "PrivateIpAddresses.PrivateIpAddress", strings.Split(strings.TrimSuffix(w.attribute("PrimaryPrivateIpAddress")+","+w.attribute("SecondaryPrivateIpAddresses"), ","), ",")...)
	}
}

func cardIsIn(instance string) func(*world) {
	return func(w *world) {
		card := cardCalled(w, "Card")
		w.expect(card, "Attachment.InstanceId", w.ref(instance))
		w.expect(card, "Attachment.AttachmentId", w.ref("It"))
		w.expect(card, "Attachment.DeviceIndex", "1")
	}
}

func TestAnInterfaceKeepsTheAddressesOfOthers(t *testing.T) {
	w := newWorld(t)
	const subnet = groupVPC + `
Block: {Type: AWS::EC2::VPCCidrBlock, Properties: {VpcId: !Ref VPC, AmazonProvidedIpv6CidrBlock: true}}
A: {Type: AWS::EC2::Subnet, DependsOn: Block, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, Ipv6CidrBlock: !Select [0, !Cidr [!Select [0, !GetAtt VPC.Ipv6CidrBlocks], 1, 64]]}}`
	card := func(properties string) string {
		return stackOf(subnet, `It: {Type: AWS::EC2::NetworkInterface, Properties: {SubnetId: !Ref A, PrivateIpAddress: 10.0.1.9, `+properties+`}}`)
	}
	w.up(card(`Ipv6AddressCount: 1, PrivateIpAddresses: []`))
	w.up(card(`Ipv6AddressCount: 2, PrivateIpAddresses: [{PrivateIpAddress: 10.0.1.10, Primary: false}]`))
	if got := cardCalled(w, "It").Ipv6Addresses; len(got) != 2 {
		t.Errorf("it has %d IPv6 addresses, want 2", len(got))
	}
	request := &ec2.AssignPrivateIpAddressesInput{NetworkInterfaceId: new(w.ref("It")), PrivateIpAddresses: []string{"10.0.1.77"}}
	must(client(w, ec2.NewFromConfig).AssignPrivateIpAddresses(w.ctx, request))(w)
	w.up(card(""))
	w.expect(cardCalled(w, "It"), "PrivateIpAddresses.PrivateIpAddress", "10.0.1.9", "10.0.1.77")
	w.expect(cardCalled(w, "It"), "Ipv6Addresses.Ipv6Address")
	w.down()
}

// Moto does not show it, so the requests are the witness.
func TestAnAttachmentSetsDeleteOnTermination(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ property, want string }{{"", "true"}, {"DeleteOnTermination: false", "false"}} {
		attachment := `Plug: {Type: AWS::EC2::NetworkInterfaceAttachment, Properties: {NetworkInterfaceId: !Ref Card, InstanceId: !Ref It, DeviceIndex: 1, ` + c.property + `}}`
		calls := computeCalls(w, nil, func() { w.up(serverWith("InstanceType: t3.micro", computeCard, attachment)) })
		computeSent(w, calls, "ModifyNetworkInterfaceAttribute", "Attachment.AttachmentId", w.ref("Plug"), "Attachment.DeleteOnTermination", c.want)
	}
	w.down()
}
