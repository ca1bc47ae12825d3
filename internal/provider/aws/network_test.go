//go:build lab

package aws

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"anneal/internal/provider/aws/plain"
	"anneal/test/awslab"
)

func netIt(typ, properties string) string {
	return fmt.Sprintf("It: {Type: AWS::EC2::%s, Properties: {%s}}\n", typ, properties)
}

// netSent runs a template, and returns the parameters of its calls of one operation, all together.
func netSent(w *world, operation, text string) url.Values {
	w.Helper()
	var mu sync.Mutex
	sent := url.Values{}
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation == operation {
			mu.Lock()
			maps.Copy(sent, call.Form())
			mu.Unlock()
		}
		return forward()
	})
	defer w.wire.Inject()
	w.up(text)
	return sent
}

// netExpectSent takes pairs as netShows does, with an underscore for each dot in a parameter's name.
func netExpectSent(w *world, sent url.Values, pairs ...string) {
	w.Helper()
	flat := map[string][]string{}
	for name, values := range sent {
		flat[strings.ReplaceAll(name, ".", "_")] = values
	}
	netShows(func(*world) any { return flat }, pairs...)(w)
}

// netEditReplies passes the replies to one operation through a function.
func netEditReplies(operation string, edit func(string) string) awslab.Fault {
	return func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		response, err := forward()
		if call.Operation != operation || err != nil {
			return response, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		edited := *response
		edited.Body, edited.ContentLength = io.NopCloser(strings.NewReader(edit(string(body)))), -1
		return &edited, err
	}
}

// netWhole has no DependsOn but the one that reading the VPC's IPv6 range needs.
var netWhole = stackOf(netVPCs, netIPv6, netSubnet, netInternet, netTables, netACLs, netDHCPSets, `
Wider: {Type: AWS::EC2::VPCCidrBlock, Properties: {VpcId: !Ref VPC, CidrBlock: 10.2.0.0/16}}
B: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.2.1.0/24}}
C: {Type: AWS::EC2::Subnet, DependsOn: Six, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.3.0/24, Ipv6CidrBlock: `+netRange(2)+`}}
Address: {Type: AWS::EC2::EIP}
NAT: {Type: AWS::EC2::NatGateway, Properties: {SubnetId: !Ref A, AllocationId: !GetAtt Address.AllocationId}}
Route: {Type: AWS::EC2::Route, Properties: {RouteTableId: !Ref First, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}}
Routed: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {SubnetId: !Ref A, RouteTableId: !Ref First}}
Entry: {Type: AWS::EC2::NetworkAclEntry, Properties: {NetworkAclId: !Ref Open, RuleNumber: 1, RuleAction: allow, Protocol: -1, CidrBlock: 0.0.0.0/0}}
Filtered: {Type: AWS::EC2::SubnetNetworkAclAssociation, Properties: {SubnetId: !Ref A, NetworkAclId: !Ref Open}}
Peering: {Type: AWS::EC2::VPCPeeringConnection, Properties: {VpcId: !Ref VPC, PeerVpcId: !Ref Other}}
Named: {Type: AWS::EC2::VPCDHCPOptionsAssociation, Properties: {VpcId: !Ref VPC, DhcpOptionsId: !Ref Blue}}`)

func TestANetworkIsMadeAndDeletedInTheOrderThatAWSDemands(t *testing.T) {
	w := newWorld(t)
	w.up(netWhole)
	netHasRange("C", 2)(w)
	for _, pair := range [][2]string{{"Attachment", "Route"}, {"Attachment", "NAT"}, {"Wider", "B"}, {"Entry", "Filtered"}} {
		if !slices.Contains(w.object(pair[1]).DependsOn, w.object(pair[0]).Key) {
			t.Errorf("%s does not wait for %s", pair[1], pair[0])
		}
	}
	if writes := w.wire.WritesDuring(func() { w.up(netWhole) }); len(writes)+len(w.plan.Changes) > 0 {
		t.Errorf("an unchanged up planned %v and wrote %q", w.plan.Changes, writes)
	}

	var lingered atomic.Int32
	const lingers = 5
	home := w.ref("A")
	w.wire.Inject(
		netEditReplies("DescribeNatGateways", func(reply string) string {
			if strings.Contains(reply, ">deleted<") && lingered.Add(1) <= lingers {
				return strings.ReplaceAll(reply, ">deleted<", ">deleting<")
			}
			return reply
		}),
		func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
			needed := call.Operation == "ReleaseAddress" || call.Operation == "DetachInternetGateway" ||
				call.Operation == "DeleteSubnet" && call.Form().Get("SubnetId") == home
			if needed && lingered.Load() <= lingers {
				t.Errorf("%s was sent while the NAT gateway stood", call.Operation)
			}
			return forward()
		},
	)
	w.down()
}

func TestAPlaceInANetworkThatAnotherStackHoldsIsRefused(t *testing.T) {
	w := newWorld(t)
	w.up(netWhole)
	var ids []string
	for _, name := range []string{"VPC", "Other", "Gateway", "First", "Second", "Open", "Shut", "Green", "A", "C"} {
		ids = append(ids, "@"+name, w.ref(name))
	}
	for _, rival := range [][2]string{
		{"VPCGatewayAttachment", "VpcId: @VPC, InternetGatewayId: @Gateway"},
		{"Route", "RouteTableId: @First, DestinationCidrBlock: 0.0.0.0/0, GatewayId: @Gateway"},
		{"SubnetRouteTableAssociation", "SubnetId: @A, RouteTableId: @Second"},
		{"NetworkAclEntry", "NetworkAclId: @Open, RuleNumber: 1, RuleAction: deny, Protocol: -1, CidrBlock: 0.0.0.0/0"},
		{"SubnetNetworkAclAssociation", "SubnetId: @A, NetworkAclId: @Shut"},
		{"VPCCidrBlock", "VpcId: @VPC, CidrBlock: 10.2.0.0/16"},
		{"VPCCidrBlock", "VpcId: @VPC, AmazonProvidedIpv6CidrBlock: true"},
		{"SubnetCidrBlock", `SubnetId: @C, Ipv6CidrBlock: "2001:db8::/64"`},
		{"VPCPeeringConnection", "VpcId: @Other, PeerVpcId: @VPC"},
		{"VPCDHCPOptionsAssociation", "VpcId: @VPC, DhcpOptionsId: @Green"},
	} {
		w.stack = "rival"
		writes := w.wire.WritesDuring(func() {
			err := w.try(stackOf(netIt(rival[0], strings.NewReplacer(ids...).Replace(rival[1]))))
			if err == nil || !strings.Contains(err.Error(), "is not this stack's") {
				t.Errorf("%s: got %v, want a refusal", rival[0], err)
			}
			if err := w.engine.Down(w.ctx, w.request("")); err != nil {
				t.Error(err)
			}
		})
		if len(writes) > 0 {
			t.Errorf("%s: wrote %q", rival[0], writes)
		}
	}
	w.stack = "test"
	w.down()
}

func TestASubnetReturnsToTheDefaultACL(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(netVPC, netSubnet, netACLs, netIt("SubnetNetworkAclAssociation", "SubnetId: !Ref A, NetworkAclId: !Ref Open")))
	w.up(stackOf(netVPC, netSubnet, netACLs))
	netShows(netACLOfA, "IsDefault=true")(w)
	w.down()
}

func TestANATGatewayThatFailsSaysWhyAndIsNotWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.wire.Inject(netEditReplies("DescribeNatGateways", strings.NewReplacer(
		"<state>available</state>", "<state>failed</state><failureMessage>the subnet is full</failureMessage>").Replace))
	err := w.try(stackOf(netVPC, netSubnet, netIt("NatGateway", "SubnetId: !Ref A, ConnectivityType: private")))
	if err == nil || !strings.Contains(err.Error(), "the subnet is full") {
		t.Errorf("got %v, want AWS's reason", err)
	}
	for _, g := range must(netClient(w).DescribeNatGateways(w.ctx, &ec2.DescribeNatGatewaysInput{}))(w).NatGateways {
		if plain.MarkerAmong(g.Tags) != "" {
			must(netClient(w).DeleteNatGateway(w.ctx, &ec2.DeleteNatGatewayInput{NatGatewayId: g.NatGatewayId}))(w)
		}
	}
	w.wire.Inject(netEditReplies("DescribeNatGateways", strings.NewReplacer(">deleted<", ">failed<", ">deleting<", ">failed<").Replace))
	w.down()
}

func TestMistakesInANetworkAreRefusedBeforeAnyChange(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ typ, properties, want string }{
		{"Subnet", "VpcId: !Ref VPC", "CidrBlock or Ipv6CidrBlock"},
		{"Subnet", "VpcId: !Ref VPC, CidrBlock: 10.0.1.0", "IPv4 range"},
		{"Route", `RouteTableId: rtb-1, DestinationCidrBlock: "::/0", GatewayId: igw-1`, "IPv4 range"},
		{"Route", "RouteTableId: rtb-1, DestinationCidrBlock: 0.0.0.0/0, GatewayId: igw-1, NatGatewayId: nat-1", "cannot both be set"},
		{"NatGateway", "SubnetId: subnet-1", "needs AllocationId"},
		{"NetworkAclEntry", "NetworkAclId: acl-1, RuleNumber: 32767, RuleAction: deny, Protocol: -1, CidrBlock: 0.0.0.0/0", "1 to 32766"},
		{"VPCEndpoint", netEndpointTo("ssm") + ", SubnetIds: [subnet-1]", "takes no SubnetIds"},
		{"VPCCidrBlock", "VpcId: !Ref VPC, AmazonProvidedIpv6CidrBlock: false", "needs CidrBlock"},
		{"FlowLog", "ResourceType: VPC, ResourceId: !Ref VPC, TrafficType: ALL, LogGroupName: flows", "needs DeliverLogsPermissionArn"},
	} {
		var err error
		writes := w.wire.WritesDuring(func() { err = w.try(stackOf(netVPC, netIt(c.typ, c.properties))) })
		if err == nil || !strings.Contains(err.Error(), c.want) || len(writes) > 0 {
			t.Errorf("%s {%s}: got %v after writing %q, want %q", c.typ, c.properties, err, writes, c.want)
		}
	}
}

func TestANetworkIsMadeThroughLagAndThrottling(t *testing.T) {
	w := newWorld(t)
	var lagged, throttled, early awslab.Injected
	w.wire.Inject(throttled.Throttle(7), lagged.Lag(w.cloud.Lag/2), early.Order(w.Account))
	w.up(netWhole)
	netShows(netACLOfA, "NetworkAclId=@Open")(w)
	netShows(netRoutes, "GatewayId=@Gateway")(w)
	w.down()
	if lagged.Load() == 0 || throttled.Load() == 0 || early.Load() > 0 {
		t.Errorf("%d calls lagged, %d were throttled and %d came too early", lagged.Load(), throttled.Load(), early.Load())
	}
}
