//go:build lab

package aws

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/value"
	"anneal/test/awslab"
)

var _ = depart("AWS::EC2::VPCGatewayAttachment.InternetGatewayId",
	"the calls are the same, a detach and an attach, and as a replacement each is journaled")

var _ = register(
	withEC2Tags(scenario{
		typ:    "AWS::EC2::InternetGateway",
		stages: []stage{{check: netShows(netGatewayCalled("It"), "InternetGatewayId=@It", "Attachments.VpcId=")}},
	}),
	scenario{
		typ: "AWS::EC2::VPCGatewayAttachment", support: netVPCs + "Old: {Type: AWS::EC2::InternetGateway}\nNew: {Type: AWS::EC2::InternetGateway}",
		stages: []stage{
			{properties: `VpcId: !Ref VPC, InternetGatewayId: !Ref Old`, check: func(w *world) {
				netShows(netGatewayCalled("Old"), "Attachments.VpcId=@VPC")(w)
				if got, want := w.ref("It"), "IGW|"+w.ref("VPC"); got != want {
					w.Errorf("Ref gives %s, want %s", got, want)
				}
			}},
			{properties: `VpcId: !Ref VPC, InternetGatewayId: !Ref New`, replaces: true, check: func(w *world) {
				netShows(netGatewayCalled("Old"), "Attachments.VpcId=")(w)
				netShows(netGatewayCalled("New"), "Attachments.VpcId=@VPC")(w)
			}},
			{properties: `VpcId: !Ref Other, InternetGatewayId: !Ref New`, replaces: true, check: netShows(netGatewayCalled("New"), "Attachments.VpcId=@Other")},
		},
	},
	withEC2Tags(scenario{typ: "AWS::EC2::EgressOnlyInternetGateway", support: netVPCs, stages: netMoves(func(w *world) any {
		request := &ec2.DescribeEgressOnlyInternetGatewaysInput{EgressOnlyInternetGatewayIds: []string{w.ref("It")}}
		return must(netClient(w).DescribeEgressOnlyInternetGateways(w.ctx, request))(w).EgressOnlyInternetGateways
	}, "Attachments.VpcId")}),
	withEC2Tags(scenario{typ: "AWS::EC2::CarrierGateway", support: netVPCs, stages: netMoves(func(w *world) any {
		return must(netClient(w).DescribeCarrierGateways(w.ctx, &ec2.DescribeCarrierGatewaysInput{CarrierGatewayIds: []string{w.ref("It")}}))(w).CarrierGateways
	}, "VpcId")}),
	withEC2Tags(scenario{
		typ: "AWS::EC2::NatGateway", support: netVPC + netSubnet + netInternet + "Address: {Type: AWS::EC2::EIP}",
		stages: []stage{
			{
				properties: `SubnetId: !Ref A, AllocationId: !GetAtt Address.AllocationId`,
				check:      netShows(netNATGateway, "State=available", "SubnetId=@A", "ConnectivityType=public", "NatGatewayAddresses.PublicIp=@Address"),
			},
			{
				properties: `SubnetId: !Ref A, ConnectivityType: private`, replaces: true,
				check: netShows(netNATGateway, "State=available", "ConnectivityType=private", "NatGatewayAddresses.PublicIp="),
			},
		},
	}),
	withEC2Tags(scenario{typ: "AWS::EC2::RouteTable", support: netVPCs, stages: netMoves(func(w *world) any { return netTable(w, "It") }, "VpcId")}),
	scenario{
		typ: "AWS::EC2::Route",
		support: netVPCs + netIPv6 + netInternet + netTables + `Out: {Type: AWS::EC2::EgressOnlyInternetGateway, Properties: {VpcId: !Ref VPC}}
Peering: {Type: AWS::EC2::VPCPeeringConnection, Properties: {VpcId: !Ref VPC, PeerVpcId: !Ref Other}}`,
		stages: []stage{
			{
				properties: `RouteTableId: !Ref First, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway`,
				check:      netShows(netRoutes, "DestinationCidrBlock=0.0.0.0/0", "GatewayId=@Gateway"),
			},
			{
				properties: `RouteTableId: !Ref First, DestinationCidrBlock: 0.0.0.0/0, VpcPeeringConnectionId: !Ref Peering`,
				check:      netShows(netRoutes, "GatewayId=", "VpcPeeringConnectionId=@Peering"),
			},
			{
				properties: `RouteTableId: !Ref First, DestinationIpv6CidrBlock: "::/0", EgressOnlyInternetGatewayId: !Ref Out`, replaces: true,
				check: netShows(netRoutes, "DestinationCidrBlock=", "DestinationIpv6CidrBlock=::/0", "EgressOnlyInternetGatewayId=@Out"),
			},
			{
				properties: `RouteTableId: !Ref First, DestinationCidrBlock: 192.0.2.7/24, GatewayId: !Ref Gateway`, replaces: true,
				check: netShows(netRoutes, "DestinationCidrBlock=192.0.2.0/24", "DestinationIpv6CidrBlock="),
			},
		},
	},
	scenario{
		typ: "AWS::EC2::SubnetRouteTableAssociation", support: netVPC + netSubnet + netTables,
		stages: []stage{
			{properties: `SubnetId: !Ref A, RouteTableId: !Ref First`, check: netShows(netTableOfA, "RouteTableId=@First", "Associations.RouteTableAssociationId=@It")},
			{properties: `SubnetId: !Ref A, RouteTableId: !Ref Second`, replaces: true, check: netShows(netTableOfA, "RouteTableId=@Second")},
		},
	},
	withEC2Tags(scenario{
		typ: "AWS::EC2::VPCEndpoint", support: netVPC + netTables, unset: []string{"DnsEntries", "NetworkInterfaceIds"},
		stages: []stage{
			{properties: netEndpointTo("s3"), check: netShows(netEndpoint, "VpcEndpointType=Gateway", "VpcId=@VPC", "RouteTableIds=")},
			{properties: netEndpointTo("dynamodb") + `, RouteTableIds: [!Ref First, !Ref Second]`, replaces: true, check: netShows(netEndpoint, "RouteTableIds=@First,@Second")},
			{
				properties: netEndpointTo("dynamodb") + `, RouteTableIds: [!Ref Second],
					PolicyDocument: {Version: 2012-10-17, Statement: [{Effect: Allow, Principal: "*", Action: "dynamodb:GetItem", Resource: "*"}]}`,
				check: func(w *world) {
					netShows(netEndpoint, "RouteTableIds=@Second")(w)
					policy := must(value.ParseJSON([]byte(awslab.Dig(netEndpoint(w), "PolicyDocument")[0])))(w)
					w.expect(policy, "Statement.Action", "dynamodb:GetItem")
				},
			},
		},
	}),
	withEC2Tags(scenario{
		typ: "AWS::EC2::VPCEndpoint", variant: "interface",
		support: twoSubnets + "Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref VPC, GroupDescription: endpoint}}",
		stages: []stage{
			{properties: netEndpointTo("ssm") + `, VpcEndpointType: Interface, SubnetIds: [!Ref A]`, check: netShows(netEndpoint, "SubnetIds=@A", "PrivateDnsEnabled=false")},
			{
				properties: netEndpointTo("ssm") + `, VpcEndpointType: Interface, SubnetIds: [!Ref B], SecurityGroupIds: [!Ref Group]`,
				check:      netShows(netEndpoint, "SubnetIds=@B", "Groups.GroupId=@Group"),
			},
			{
				properties: netEndpointTo("sts") + `, VpcEndpointType: Interface, SubnetIds: [!Ref A, !Ref B], PrivateDnsEnabled: true`, replaces: true,
				check: netShows(netEndpoint, "SubnetIds=@A,@B", "PrivateDnsEnabled=true"),
			},
		},
	}),
)

func netEndpointTo(service string) string {
	return `VpcId: !Ref VPC, ServiceName: !Sub "com.amazonaws.${AWS::Region}.` + service + `"`
}

func netEndpoint(w *world) any {
	return must(netClient(w).DescribeVpcEndpoints(w.ctx, &ec2.DescribeVpcEndpointsInput{VpcEndpointIds: []string{w.ref("It")}}))(w).VpcEndpoints
}

func netGatewayCalled(name string) func(*world) any {
	return func(w *world) any {
		return must(netClient(w).DescribeInternetGateways(w.ctx, &ec2.DescribeInternetGatewaysInput{InternetGatewayIds: []string{w.ref(name)}}))(w).InternetGateways
	}
}

func netNATGateway(w *world) any {
	return must(netClient(w).DescribeNatGateways(w.ctx, &ec2.DescribeNatGatewaysInput{NatGatewayIds: []string{w.ref("It")}}))(w).NatGateways
}

func netTable(w *world, name string) types.RouteTable {
	return must(netClient(w).DescribeRouteTables(w.ctx, &ec2.DescribeRouteTablesInput{RouteTableIds: []string{w.ref(name)}}))(w).RouteTables[0]
}

// netRoutes leaves out the local routes.
func netRoutes(w *world) any {
	return slices.DeleteFunc(netTable(w, "First").Routes, func(r types.Route) bool { return r.Origin != types.RouteOriginCreateRoute })
}

func netTableOfA(w *world) any {
	return must(netClient(w).DescribeRouteTables(w.ctx, &ec2.DescribeRouteTablesInput{Filters: netFilter("association.subnet-id", w.ref("A"))}))(w).RouteTables
}
