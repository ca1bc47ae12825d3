//go:build lab

package aws

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

const (
	computeGateway = `
Gateway: {Type: AWS::EC2::InternetGateway}
Attached: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref VPC, InternetGatewayId: !Ref Gateway}}
`
	computeAddress = "Address: {Type: AWS::EC2::EIP}\n"
	computeCard    = "Card: {Type: AWS::EC2::NetworkInterface, Properties: {SubnetId: !Ref A}}\n"
)

var _ = depart("AWS::EC2::EIP.PublicIpv4Pool", "an address cannot move to another pool")

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::EIP", support: computeSubnet + computeGateway + twoServers,
	stages: []stage{
		{check: addressIsOn("It", "InstanceId", "")},
		{properties: `Domain: vpc, InstanceId: !Ref One`, check: addressIsOn("It", "InstanceId", "One")},
		{properties: `InstanceId: !Ref Two`, check: addressIsOn("It", "InstanceId", "Two")},
		{properties: `InstanceId: !Ref Two, NetworkBorderGroup: !Ref "AWS::Region"`, replaces: true, check: addressIsOn("It", "InstanceId", "Two")},
		{properties: `NetworkBorderGroup: !Ref "AWS::Region"`, check: addressIsOn("It", "InstanceId", "")},
	},
}), scenario{
	typ: "AWS::EC2::EIPAssociation", support: computeSubnet + computeGateway + twoServers + computeAddress + computeCard,
	stages: []stage{
		{properties: `EIP: !Ref Address, InstanceId: !Ref One`, check: addressIsOn("Address", "InstanceId", "One")},
		{properties: `AllocationId: !GetAtt Address.AllocationId, InstanceId: !Ref One`, replaces: true, check: addressIsOn("Address", "InstanceId", "One")},
		{properties: `AllocationId: !GetAtt Address.AllocationId, NetworkInterfaceId: !Ref Card`, replaces: true, check: addressIsOn("Address", "NetworkInterfaceId", "Card")},
	},
})

func addressIsOn(address, field, holder string) func(*world) {
	return func(w *world) {
		w.Helper()
		listed := must(client(w, ec2.NewFromConfig).DescribeAddresses(w.ctx, &ec2.DescribeAddressesInput{PublicIps: []string{w.ref(address)}}))(w)
		if holder == "" {
			w.expect(listed, "Addresses.AssociationId")
		} else {
			w.expect(listed, "Addresses."+field, w.ref(holder))
		}
	}
}

const associatedWithOne = `It: {Type: AWS::EC2::EIPAssociation, Properties: {AllocationId: !GetAtt Address.AllocationId, InstanceId: !Ref One}}`

func TestAnAddressInUseIsNotTakenAway(t *testing.T) {
	w := newWorld(t)
	support := computeSubnet + computeGateway + twoServers + computeAddress
	w.up(stackOf(support))
	c := client(w, ec2.NewFromConfig)
	foreign := must(c.AssociateAddress(w.ctx, &ec2.AssociateAddressInput{AllocationId: new(w.object("Address").ID), InstanceId: new(w.ref("Two"))}))(w)
	failsWith(w, w.try(stackOf(support, associatedWithOne)), "exists already")
	w.up(stackOf(support))
	addressIsOn("Address", "InstanceId", "Two")(w)
	must(c.DisassociateAddress(w.ctx, &ec2.DisassociateAddressInput{AssociationId: foreign.AssociationId}))(w)
	w.down()
}

func TestAnAssociationMovesIntoItsAddressAndBack(t *testing.T) {
	w := newWorld(t)
	support := computeSubnet + computeGateway + twoServers
	apart := stackOf(support, computeAddress, associatedWithOne)
	for _, text := range []string{apart, stackOf(support, `Address: {Type: AWS::EC2::EIP, Properties: {InstanceId: !Ref One}}`), apart} {
		w.up(text)
		addressIsOn("Address", "InstanceId", "One")(w)
	}
	w.down()
}

func TestPublicAddressesComeAfterTheGatewayAndShowOnTheInstance(t *testing.T) {
	w := newWorld(t)
	text := stackOf(computeSubnet, computeGateway, twoServers, computeAddress, associatedWithOne) + "Outputs: {PublicIp: {Value: !GetAtt One.PublicIp}}"
	writes := w.wire.WritesDuring(func() { w.up(text) })
	if got := w.attribute("PublicIp"); got != w.ref("Address") {
		t.Errorf("the instance's PublicIp is %q, want %s", got, w.ref("Address"))
	}
	writes = append(writes, w.wire.WritesDuring(w.down)...)
	attached := writes[slices.Index(writes, "ec2 AttachInternetGateway"):slices.Index(writes, "ec2 DetachInternetGateway")]
	unrelated := func(write string) bool {
		return !strings.HasSuffix(write, "Address") && !strings.HasSuffix(write, "Instances")
	}
	if all := slices.DeleteFunc(slices.Clone(writes), unrelated); !slices.Equal(all, slices.DeleteFunc(slices.Clone(attached), unrelated)) {
		t.Errorf("some of %q came while no gateway was attached: %q", all, writes)
	}
}
