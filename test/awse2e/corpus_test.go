//go:build lab && corpus

package awse2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

var namedRefusal = regexp.MustCompile(`(is|are) (unknown or )?not supported`)

// invalid are the templates that CloudFormation would reject too, with why.
var invalid = map[string]string{"troposphere/EC2Conditions.template": `there is no condition "ConditionNameEqualsFoo"`}

func TestCorpusValidatesOrIsRefusedByName(t *testing.T) {
	w, valid, all := newWorld(t), 0, 0
	must("", fs.WalkDir(os.DirFS(corpus(t)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, ".md") {
			return err
		}
		var report struct {
			Valid       bool
			Diagnostics []struct{ Severity, Message string }
		}
		err = json.Unmarshal([]byte(w.run("validate", "--json", "--offline", "-t", corpus(t, path)).stdout), &report)
		if all++; report.Valid {
			valid++
		}
		for _, d := range report.Diagnostics {
			if d.Severity == "error" && !namedRefusal.MatchString(d.Message) && (invalid[path] == "" || !strings.Contains(d.Message, invalid[path])) {
				t.Errorf("%s: %s", path, d.Message)
			}
		}
		return err
	}))(w)
	if t.Logf("%d of %d validate", valid, all); valid < 50 {
		t.Error("that is under 50")
	}
}

// fixture has what templates expect of an account, under the names that their parameters have.
const fixture = `
Resources:
  VPC: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  A: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Select [0, !GetAZs ""]}}
  B: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.2.0/24, AvailabilityZone: !Select [1, !GetAZs ""]}}
  Routes: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref VPC}}
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref VPC, GroupDescription: fixture}}
  Key: {Type: AWS::EC2::KeyPair, Properties: {KeyName: fixture}}
  Zone: {Type: AWS::Route53::HostedZone, Properties: {Name: example.com}}
  Peer: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.9.0.0/16}}
  Peering: {Type: AWS::EC2::VPCPeeringConnection, Properties: {VpcId: !Ref VPC, PeerVpcId: !Ref Peer}}
Outputs:
  VpcId: {Value: !Ref VPC}
  VPC: {Value: !Ref VPC}
  VPCID: {Value: !Ref VPC}
  SubnetId: {Value: !Ref A}
  Subnet: {Value: !Ref A}
  Subnets: {Value: !Ref A}
  Subnet1: {Value: !Ref A}
  Subnet2: {Value: !Ref B}
  KeyName: {Value: !Ref Key}
  InstanceAZ: {Value: !GetAtt A.AvailabilityZone}
  ZoneName: {Value: !GetAtt A.AvailabilityZone}
  AvailabilityZone1: {Value: !GetAtt A.AvailabilityZone}
  AvailabilityZone2: {Value: !GetAtt B.AvailabilityZone}
  AvailabilityZones: {Value: !Sub "${A.AvailabilityZone},${B.AvailabilityZone}"}
  RouteTableIds: {Value: !Ref Routes}
  PublicRouteTableId: {Value: !Ref Routes}
  PrivateRouteTableId: {Value: !Ref Routes}
  SecurityGroupIds: {Value: !Ref Group}
  VPCPeeringConnectionId: {Value: !Ref Peering}
`

// deployable are templates that name nothing of their authors' accounts, with any parameters that the fixture does
// not give. One with a ParentVPCStack imports from a stack of widdix/vpc/vpc-2azs.yaml.
var deployable = map[string]string{
	"aws-samples/EC2/EIP_With_Association.yaml":                                  "",
	"aws-samples/EC2/SingleENIwithMultipleEIPs.yaml":                             "",
	"aws-samples/ElasticLoadBalancing/NetworkLoadBalancerWithEIPs.yaml":          "",
	"aws-samples/Solutions/VPCFlowLogs/templates/VPCFlowLogsCloudWatch.cfn.yaml": "VPCFlowLogsCloudWatchKMSKey=",
	"aws-samples/Solutions/VPCPeering/templates/VPCPeering-Updates.cfn.yaml":     "NumberOfRouteTables=1 NumberOfSecurityGroups=1 PeerName=peer PeerVPCCIDR=10.9.0.0/16",
	"aws-samples/VPC/FindInMapAZs.yaml":                                          "",
	"aws-samples/VPC/VPC_EC2_Instance_With_Multiple_Static_IPAddresses.yaml":     "PrimaryIPAddress=10.0.1.10 SecondaryIPAddress=10.0.1.11",
	"aws-samples/VPC/VPC_With_Managed_NAT_And_Private_Subnet.yaml":               "",
	"ecs-refarch/infrastructure/vpc.yaml":                                        "EnvironmentName=test",
	"openshift-upi/01_vpc_01_carrier_gateway.yaml":                               "ClusterName=demo",
	"quickstart-vpc/aws-vpc.template.yaml":                                       "",
	"startup-kit/vpc.cfn.yml":                                                    "",
	"troposphere/EC2InstanceSample.template":                                     "",
	"troposphere/EC2_Remove_Ephemeral_Drive.template":                            "",
	"troposphere/ELBSample.template":                                             "",
	"troposphere/NatGateway.template":                                            "",
	"troposphere/Route53_CNAME.template":                                         "HostedZone=example.com",
	"troposphere/VPC_EC2_Instance_With_Multiple_Dynamic_IPAddresses.template":    "",
	"widdix/state/client-sg.yaml":                                                "ParentVPCStack=parent",
	"widdix/vpc/vpc-2azs.yaml":                                                   "",
	"widdix/vpc/vpc-3azs.yaml":                                                   "",
	"widdix/vpc/vpc-4azs.yaml":                                                   "",
	"widdix/vpc/vpc-flow-logs-s3.yaml":                                           "ParentVPCStack=parent",
	"widdix/vpc/vpc-flow-logs.yaml":                                              "ParentVPCStack=parent",
	"widdix/vpc/vpc-no-bastion.yaml":                                             "ParentVPCStack=parent",
}

func TestCorpusDeploysAndGoesDownClean(t *testing.T) {
	for path, parameters := range deployable {
		t.Run(strings.ReplaceAll(path, "/", " "), func(t *testing.T) {
			w := newWorld(t)
			w.up(stack{"fixture", []string{"-t", w.file("fixture.yaml", fixture)}})
			if strings.Contains(parameters, "ParentVPCStack") {
				w.up(stack{"parent", []string{"-t", corpus(t, "widdix/vpc/vpc-2azs.yaml")}})
			}
			s := stack{"subject", []string{"--offline", "--from", "fixture", "--tags", "suite=corpus", "-t", corpus(t, path)}}
			for parameter := range strings.FieldsSeq(parameters) {
				s.flags = append(s.flags, "-p", parameter)
			}
			w.up(s)
			w.expectSettled(s)
			w.downAll()
		})
	}
}
