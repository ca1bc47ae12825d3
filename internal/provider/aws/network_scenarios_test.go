//go:build lab

package aws

import (
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/test/awslab"
)

const (
	netVPC  = "VPC: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}\n"
	netVPCs = netVPC + "Other: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.1.0.0/16}}\n"
	netIPv6 = "Six: {Type: AWS::EC2::VPCCidrBlock, Properties: {VpcId: !Ref VPC, AmazonProvidedIpv6CidrBlock: true}}\n"

	netSubnet   = "A: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24}}\n"
	netInternet = `Gateway: {Type: AWS::EC2::InternetGateway}
Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref VPC, InternetGatewayId: !Ref Gateway}}
`
	netTables = `First: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref VPC}}
Second: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref VPC}}
`
	netACLs = `Open: {Type: AWS::EC2::NetworkAcl, Properties: {VpcId: !Ref VPC}}
Shut: {Type: AWS::EC2::NetworkAcl, Properties: {VpcId: !Ref VPC}}
`
)

// netRange is the Nth /64 of the VPC's IPv6 range.
func netRange(n int) string {
	return fmt.Sprintf("!Select [%d, !Cidr [!Select [0, !GetAtt VPC.Ipv6CidrBlocks], 4, 64]]", n)
}

func netFilter(name string, values ...string) []types.Filter {
	return []types.Filter{{Name: &name, Values: values}}
}

func netClient(w *world) *ec2.Client { return client(w, ec2.NewFromConfig) }

// netShows returns a check of a description against "Path=a,b" pairs, in which @Name stands for a resource's Ref.
func netShows(describe func(*world) any, pairs ...string) func(*world) {
	return func(w *world) {
		w.Helper()
		reply := describe(w)
		for _, pair := range pairs {
			path, list, _ := strings.Cut(pair, "=")
			want := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
			for i, text := range want {
				if name, isRef := strings.CutPrefix(text, "@"); isRef {
					want[i] = w.ref(name)
				}
			}
			w.expect(reply, path, want...)
		}
	}
}

// netMoves is the stages of a type that has only a VPC to change.
func netMoves(describe func(*world) any, path string) []stage {
	return []stage{
		{properties: `VpcId: !Ref VPC`, check: netShows(describe, path+"=@VPC")},
		{properties: `VpcId: !Ref Other`, replaces: true, check: netShows(describe, path+"=@Other")},
	}
}

func netSubnetCalled(name string) func(*world) any {
	return func(w *world) any {
		return must(netClient(w).DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{w.ref(name)}}))(w).Subnets
	}
}

func netTheVPC(w *world) any {
	return must(netClient(w).DescribeVpcs(w.ctx, &ec2.DescribeVpcsInput{VpcIds: []string{w.ref("VPC")}}))(w).Vpcs
}

// netHeld returns the ranges along a path, less those that AWS lists after they are gone.
func netHeld(reply any, set, field string) (ranges []string) {
	for _, a := range api.ValueOf(reply).Index(0).Get(set).Items() {
		if !strings.HasPrefix(a.Get(field+"State").Get("State").Str(), "disassociat") {
			ranges = append(ranges, a.Get(field).Str())
		}
	}
	return ranges
}

// netHasRange checks that a subnet's one IPv6 range is the Nth of its VPC's, or with -1 that it has none.
func netHasRange(subnet string, n int, more ...string) func(*world) {
	return func(w *world) {
		w.Helper()
		var want []string
		if n >= 0 {
			address := netip.MustParsePrefix(netHeld(netTheVPC(w), "Ipv6CidrBlockAssociationSet", "Ipv6CidrBlock")[0]).Addr().As16()
			address[7] += byte(n)
			want = []string{netip.PrefixFrom(netip.AddrFrom16(address), 64).String()}
		}
		w.expect(map[string]any{"IPv6": netHeld(netSubnetCalled(subnet)(w), "Ipv6CidrBlockAssociationSet", "Ipv6CidrBlock")}, "IPv6", want...)
		netShows(netSubnetCalled(subnet), more...)(w)
	}
}

func netVPCRanges(w *world) any {
	v := netTheVPC(w)
	return map[string]any{"IPv4": netHeld(v, "CidrBlockAssociationSet", "CidrBlock"), "IPv6": len(netHeld(v, "Ipv6CidrBlockAssociationSet", "Ipv6CidrBlock"))}
}

var _ = register(
	withEC2Tags(scenario{
		typ: "AWS::EC2::Subnet", support: netVPC, unset: []string{"Ipv6CidrBlocks", "OutpostArn"},
		stages: []stage{
			{
				properties: `VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Sub "${AWS::Region}a"`,
				check:      netShows(netSubnetCalled("It"), "VpcId=@VPC", "CidrBlock=10.0.1.0/24", "MapPublicIpOnLaunch=false"),
			},
			{
				properties: `VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Sub "${AWS::Region}a", MapPublicIpOnLaunch: true`,
				check:      netShows(netSubnetCalled("It"), "MapPublicIpOnLaunch=true"),
			},
			{
				properties: `VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Sub "${AWS::Region}a"`,
				check:      netShows(netSubnetCalled("It"), "MapPublicIpOnLaunch=false"),
			},
			{
				properties: `VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Sub "${AWS::Region}b"`, replaces: true,
				check: func(w *world) {
					netShows(netSubnetCalled("It"), "AvailabilityZone="+w.cloud.Region+"b", "CidrBlock=10.0.1.0/24")(w)
				},
			},
		},
	}),
	withEC2Tags(scenario{
		typ: "AWS::EC2::Subnet", variant: "ipv6", support: netVPC + netIPv6, unset: []string{"Ipv6CidrBlocks", "OutpostArn"},
		stages: []stage{
			{properties: `VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24`, check: netHasRange("It", -1)},
			{
				properties: `VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AssignIpv6AddressOnCreation: true,
					Tags: [{Key: waits-for, Value: !Ref Six}], Ipv6CidrBlock: ` + netRange(1),
				check: netHasRange("It", 1, "AssignIpv6AddressOnCreation=true"),
			},
			{
				properties: `VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AssignIpv6AddressOnCreation: true, Ipv6CidrBlock: ` + netRange(2),
				check:      netHasRange("It", 2, "AssignIpv6AddressOnCreation=true"),
			},
			{properties: `VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24`, check: netHasRange("It", -1, "AssignIpv6AddressOnCreation=false")},
		},
	}),
	scenario{
		typ: "AWS::EC2::VPCCidrBlock", support: netVPC, unset: []string{"IpSource", "Ipv6AddressAttribute"},
		stages: []stage{
			{properties: `VpcId: !Ref VPC, CidrBlock: 10.1.0.0/16`, check: netShows(netVPCRanges, "IPv4=10.0.0.0/16,10.1.0.0/16", "IPv6=0")},
			{properties: `VpcId: !Ref VPC, AmazonProvidedIpv6CidrBlock: true`, replaces: true, check: netShows(netVPCRanges, "IPv4=10.0.0.0/16", "IPv6=1")},
		},
	},
	withEC2Tags(scenario{
		typ: "AWS::EC2::VPCPeeringConnection", support: netVPCs,
		stages: []stage{
			{
				properties: `VpcId: !Ref VPC, PeerVpcId: !Ref Other`,
				check:      netShows(netPeerings, "Status.Code=active", "RequesterVpcInfo.VpcId=@VPC", "AccepterVpcInfo.VpcId=@Other"),
			},
			{
				properties: `VpcId: !Ref Other, PeerVpcId: !Ref VPC, PeerOwnerId: !Ref AWS::AccountId, PeerRegion: !Ref AWS::Region`, replaces: true,
				check: netShows(netPeerings, "Status.Code=active", "RequesterVpcInfo.VpcId=@Other", "AccepterVpcInfo.VpcId=@VPC"),
			},
		},
	}),
	withEC2Tags(scenario{
		typ: "AWS::EC2::DHCPOptions", mend: netTagNewDHCPOptions,
		stages: []stage{
			{properties: `DomainName: example.test`, check: netShows(netDHCPOptions, "Key=domain-name", "Values.Value=example.test")},
			{
				properties: `DomainNameServers: [10.0.0.2, 10.0.0.3], NtpServers: [10.0.0.4], NetbiosNameServers: [10.0.0.5], NetbiosNodeType: 2`, replaces: true,
				check: netShows(netDHCPOptions,
					"Key=domain-name-servers,ntp-servers,netbios-name-servers,netbios-node-type", "Values.Value=10.0.0.2,10.0.0.3,10.0.0.4,10.0.0.5,2"),
			},
		},
	}),
	scenario{
		typ: "AWS::EC2::VPCDHCPOptionsAssociation", support: netVPC + netDHCPSets,
		stages: []stage{
			{properties: `VpcId: !Ref VPC, DhcpOptionsId: !Ref Blue`, check: netShows(netTheVPC, "DhcpOptionsId=@Blue")},
			{properties: `VpcId: !Ref VPC, DhcpOptionsId: !Ref Green`, replaces: true, check: netShows(netTheVPC, "DhcpOptionsId=@Green")},
		},
	},
	scenario{
		typ: "AWS::EC2::NetworkAclEntry", support: netVPC + netACLs,
		stages: []stage{
			{
				properties: `NetworkAclId: !Ref Open, RuleNumber: 100, RuleAction: allow, Protocol: -1, CidrBlock: 0.0.0.0/0`,
				check:      netShows(netACLEntries, "RuleNumber=100", "Egress=false", "RuleAction=allow", "Protocol=-1", "CidrBlock=0.0.0.0/0"),
			},
			{
				properties: `NetworkAclId: !Ref Open, RuleNumber: 100, RuleAction: DENY, Protocol: 6, Ipv6CidrBlock: "::/0", PortRange: {From: 0, To: 1023}`,
				check:      netShows(netACLEntries, "RuleAction=deny", "Protocol=6", "Ipv6CidrBlock=::/0", "PortRange.To=1023"),
			},
			{
				properties: `NetworkAclId: !Ref Open, RuleNumber: 100, RuleAction: allow, Protocol: 1, CidrBlock: 10.0.0.0/8, Icmp: {Type: 3, Code: 4}`,
				check:      netShows(netACLEntries, "Protocol=1", "CidrBlock=10.0.0.0/8", "PortRange.To="),
			},
			{
				properties: `NetworkAclId: !Ref Open, RuleNumber: 100, Egress: true, RuleAction: allow, Protocol: -1, CidrBlock: 0.0.0.0/0`, replaces: true,
				check: netShows(netACLEntries, "RuleNumber=100", "Egress=true"),
			},
		},
	},
	withEC2Tags(scenario{typ: "AWS::EC2::NetworkAcl", support: netVPCs, stages: netMoves(func(w *world) any { return netACL(w, "It") }, "VpcId")}),
	scenario{
		typ: "AWS::EC2::SubnetNetworkAclAssociation", support: netVPC + netSubnet + netACLs,
		stages: []stage{
			{properties: `SubnetId: !Ref A, NetworkAclId: !Ref Open`, check: netShows(netACLOfA, "NetworkAclId=@Open", "Associations.NetworkAclAssociationId=@It")},
			{properties: `SubnetId: !Ref A, NetworkAclId: !GetAtt VPC.DefaultNetworkAcl`, replaces: true, check: netShows(netACLOfA, "IsDefault=true")},
			{properties: `SubnetId: !Ref A, NetworkAclId: !Ref Shut`, replaces: true, check: netShows(netACLOfA, "NetworkAclId=@Shut")},
		},
	},
	scenario{
		typ: "AWS::EC2::SubnetCidrBlock", unset: []string{"IpSource", "Ipv6AddressAttribute"},
		support: netVPC + netIPv6 + "A: {Type: AWS::EC2::Subnet, DependsOn: Six, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24}}",
		stages: []stage{
			{properties: `SubnetId: !Ref A, Ipv6CidrBlock: ` + netRange(0), check: netHasRange("A", 0)},
			{properties: `SubnetId: !Ref A, Ipv6CidrBlock: ` + netRange(3), replaces: true, check: netHasRange("A", 3)},
		},
	},
)

const netDHCPSets = `Blue: {Type: AWS::EC2::DHCPOptions, Properties: {DomainName: blue.test}}
Green: {Type: AWS::EC2::DHCPOptions, Properties: {DomainName: green.test}}
`

func netPeerings(w *world) any {
	request := &ec2.DescribeVpcPeeringConnectionsInput{VpcPeeringConnectionIds: []string{w.ref("It")}}
	return must(netClient(w).DescribeVpcPeeringConnections(w.ctx, request))(w).VpcPeeringConnections
}

// netTagNewDHCPOptions gives a new set the tags of its request, which moto drops.
func netTagNewDHCPOptions(w *world) awslab.Fault {
	return func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		return netEditReplies("CreateDhcpOptions", func(reply string) string {
			request := &ec2.CreateTagsInput{Resources: regexp.MustCompile(`dopt-\w+`).FindAllString(reply, 1)}
			for name, keys := range call.Form() {
				if tag, isKey := strings.CutSuffix(name, ".Key"); isKey && strings.HasPrefix(tag, "TagSpecification.") {
					request.Tags = append(request.Tags, types.Tag{Key: &keys[0], Value: new(call.Form().Get(tag + ".Value"))})
				}
			}
			if _, err := netClient(w).CreateTags(w.ctx, request); err != nil {
				w.Error(err)
			}
			return reply
		})(call, forward)
	}
}

func netDHCPOptions(w *world) any {
	return must(netClient(w).DescribeDhcpOptions(w.ctx, &ec2.DescribeDhcpOptionsInput{DhcpOptionsIds: []string{w.ref("It")}}))(w).DhcpOptions[0].DhcpConfigurations
}

func netACL(w *world, name string) types.NetworkAcl {
	return must(netClient(w).DescribeNetworkAcls(w.ctx, &ec2.DescribeNetworkAclsInput{NetworkAclIds: []string{w.ref(name)}}))(w).NetworkAcls[0]
}

// netACLEntries leaves out the entries that AWS ends every ACL with.
func netACLEntries(w *world) any {
	return slices.DeleteFunc(netACL(w, "Open").Entries, func(entry types.NetworkAclEntry) bool { return *entry.RuleNumber > 32766 })
}

func netACLOfA(w *world) any {
	return must(netClient(w).DescribeNetworkAcls(w.ctx, &ec2.DescribeNetworkAclsInput{Filters: netFilter("association.subnet-id", w.ref("A"))}))(w).NetworkAcls
}

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::FlowLog",
	support: netVPC + netSubnet + `Logs: {Type: AWS::Logs::LogGroup}
Bucket: {Type: AWS::S3::Bucket}
Role: {Type: AWS::IAM::Role, Properties: {AssumeRolePolicyDocument: {Version: 2012-10-17,
  Statement: [{Effect: Allow, Principal: {Service: vpc-flow-logs.amazonaws.com}, Action: "sts:AssumeRole"}]}}}`,
	stages: []stage{
		{
			properties: `ResourceType: VPC, ResourceId: !Ref VPC, TrafficType: ALL, LogGroupName: !Ref Logs, DeliverLogsPermissionArn: !GetAtt Role.Arn`,
			check:      netShows(netFlowLogs, "ResourceId=@VPC", "TrafficType=ALL", "LogGroupName=@Logs", "MaxAggregationInterval=600"),
		},
		{
			properties: `ResourceType: VPC, ResourceId: !Ref VPC, TrafficType: ALL, LogGroupName: !Ref Logs, DeliverLogsPermissionArn: !GetAtt Role.Arn,
				MaxAggregationInterval: 60, LogFormat: "${srcaddr} ${dstaddr}"`, replaces: true,
			check: netShows(netFlowLogs, "MaxAggregationInterval=60", "LogFormat=${srcaddr} ${dstaddr}"),
		},
		{
			properties: `ResourceType: Subnet, ResourceId: !Ref A, TrafficType: REJECT, LogDestinationType: s3, LogDestination: !GetAtt Bucket.Arn`, replaces: true,
			check: netShows(netFlowLogs, "ResourceId=@A", "TrafficType=REJECT", "LogDestinationType=s3"),
		},
	},
}))

func netFlowLogs(w *world) any {
	return must(netClient(w).DescribeFlowLogs(w.ctx, &ec2.DescribeFlowLogsInput{FlowLogIds: []string{w.ref("It")}}))(w).FlowLogs
}
