//go:build lab

package aws

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"anneal/test/awslab"
)

// Moto takes these properties and does not show them, so the tests read the requests.

func TestASubnetsNamingIsSetAndReturnsToItsDefault(t *testing.T) {
	w := newWorld(t)
	subnet := func(more string) string {
		return stackOf(netVPC, netIPv6, netIt("Subnet", "VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, Ipv6CidrBlock: "+netRange(0)+more))
	}
	w.up(stackOf(netVPC, netIPv6))
	sent := netSent(w, "ModifySubnetAttribute", subnet(", EnableDns64: true, PrivateDnsNameOptionsOnLaunch: {HostnameType: resource-name, EnableResourceNameDnsARecord: true}"))
	netExpectSent(w, sent, "EnableDns64_Value=true", "PrivateDnsHostnameTypeOnLaunch=resource-name", "EnableResourceNameDnsARecordOnLaunch_Value=true")
	sent = netSent(w, "ModifySubnetAttribute", subnet(""))
	netExpectSent(w, sent, "EnableDns64_Value=false", "PrivateDnsHostnameTypeOnLaunch=ip-name", "EnableResourceNameDnsARecordOnLaunch_Value=false")
	w.down()
}

func TestAnACLEntrySendsItsICMPTypeAndCode(t *testing.T) {
	w := newWorld(t)
	entry := netIt("NetworkAclEntry", "NetworkAclId: !Ref Open, RuleNumber: 1, RuleAction: allow, Protocol: 1, CidrBlock: 0.0.0.0/0, Icmp: {Type: 3, Code: 0}")
	netExpectSent(w, netSent(w, "CreateNetworkAclEntry", stackOf(netVPC, netACLs, entry)), "Icmp_Type=3", "Icmp_Code=0")
	w.down()
}

func TestANATGatewayAsksForItsPrivateAddress(t *testing.T) {
	w := newWorld(t)
	gateway := netIt("NatGateway", "SubnetId: !Ref A, ConnectivityType: private, PrivateIpAddress: 10.0.1.9")
	netExpectSent(w, netSent(w, "CreateNatGateway", stackOf(netVPC, netSubnet, gateway)), "PrivateIpAddress=10.0.1.9")
	w.down()
}

func TestAnEndpointReturnsToItsDefaultsAndKeepsWhatOthersAdded(t *testing.T) {
	w := newWorld(t)
	endpoint := func(more string) string {
		return stackOf(twoSubnets, "Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref VPC, GroupDescription: endpoint}}\n",
			netIt("VPCEndpoint", netEndpointTo("ssm")+", VpcEndpointType: Interface"+more))
	}
	w.up(endpoint(`, SubnetIds: [!Ref A], SecurityGroupIds: [!Ref Group], PrivateDnsEnabled: true,
  PolicyDocument: {Statement: [{Effect: Deny, Principal: "*", Action: "*", Resource: "*"}]}`))
	must(netClient(w).ModifyVpcEndpoint(w.ctx, &ec2.ModifyVpcEndpointInput{VpcEndpointId: new(w.ref("It")), AddSubnetIds: []string{w.ref("B")}}))(w)

	netExpectSent(w, netSent(w, "ModifyVpcEndpoint", endpoint("")), "ResetPolicy=true", "PrivateDnsEnabled=false")
	defaults := &ec2.DescribeSecurityGroupsInput{Filters: append(netFilter("vpc-id", w.ref("VPC")), netFilter("group-name", "default")...)}
	standIn := *must(netClient(w).DescribeSecurityGroups(w.ctx, defaults))(w).SecurityGroups[0].GroupId
	netShows(netEndpoint, "SubnetIds=@B", "Groups.GroupId="+standIn)(w)
	w.up(endpoint(", SecurityGroupIds: [!Ref Group]"))
	netShows(netEndpoint, "Groups.GroupId=@Group")(w)
	w.down()
}

// The role's session is answered here, with the test's own keys.
func TestAPeeringIsAcceptedAsThePeersRole(t *testing.T) {
	w := newWorld(t)
	keys := must(w.Config.Credentials.Retrieve(w.ctx))(w)
	role := "arn:aws:iam::" + w.ID + ":role/peer"
	var assumed atomic.Value
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		switch call.Operation {
		case "AssumeRole":
			assumed.Store(call.Form().Get("RoleArn"))
			reply := fmt.Sprintf(`<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>
				<SessionToken>%s</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
				keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
			return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(reply))}, nil
		case "AcceptVpcPeeringConnection":
			if assumed.Load() != role {
				t.Errorf("it was accepted as %v, want %s", assumed.Load(), role)
			}
		}
		return forward()
	})
	w.up(stackOf(netVPCs, netIt("VPCPeeringConnection", "VpcId: !Ref VPC, PeerVpcId: !Ref Other, PeerRoleArn: "+strconv.Quote(role))))
	netShows(netPeerings, "Status.Code=active")(w)
	w.down()
}

func TestAFlowLogWithNowhereToGoFails(t *testing.T) {
	w := newWorld(t)
	err := w.try(stackOf(netVPC, netIt("FlowLog",
		`ResourceType: VPC, ResourceId: !Ref VPC, TrafficType: ALL, LogDestinationType: s3, LogDestination: !Sub "arn:aws:s3:::missing-${VPC}"`)))
	if err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("got %v, want AWS's reason", err)
	}
	w.down()
}

func TestASubnetMayHaveIPv6Alone(t *testing.T) {
	w := newWorld(t)
	zone := must(netClient(w).DescribeAvailabilityZones(w.ctx, nil))(w).AvailabilityZones[1]
	w.up(stackOf(netVPC, netIPv6))
	// Moto counts the IPv6 addresses as free ones, which overflows the field.
	noneFree := strings.NewReplacer("18446744073709551611", "0").Replace
	w.wire.Inject(netEditReplies("CreateSubnet", noneFree), netEditReplies("DescribeSubnets", noneFree))
	w.up(stackOf(netVPC, netIPv6, netIt("Subnet", "VpcId: !Ref VPC, Ipv6Native: true, AvailabilityZoneId: "+*zone.ZoneId+", Ipv6CidrBlock: "+netRange(1))))
	seen := must(ec2.NewFromConfig(w.cloud.Config).DescribeSubnets(w.ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{w.ref("It")}}))(w)
	netShows(func(*world) any { return seen.Subnets }, "Ipv6Native=true", "CidrBlock=", "AvailabilityZone="+*zone.ZoneName)(w)
	w.down()
}

func TestAFlowLogSendsItsFileOptions(t *testing.T) {
	w := newWorld(t)
	sent := netSent(w, "CreateFlowLogs", stackOf(netVPC, "Bucket: {Type: AWS::S3::Bucket}\n", netIt("FlowLog",
		`ResourceType: VPC, ResourceId: !Ref VPC, TrafficType: ALL, LogDestinationType: s3, LogDestination: !GetAtt Bucket.Arn,
  DestinationOptions: {FileFormat: parquet, HiveCompatiblePartitions: false, PerHourPartition: true}`)))
	netExpectSent(w, sent, "DestinationOptions_FileFormat=parquet", "DestinationOptions_PerHourPartition=true")
	w.down()
}
