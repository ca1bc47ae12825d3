//go:build lab

package awse2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/test/awslab"
)

const (
	prodKey, otherKey = "kubernetes.io/cluster/prod", "kubernetes.io/cluster/other"

	// The pieces of templates, which all take the same parameters.
	checkHead = `
Parameters:
  Image: {Type: String}
  Subnet: {Type: String, Default: ""}
  NodeKey: {Type: String, Default: kubernetes.io/cluster/prod}
  SubnetKey: {Type: String, Default: kubernetes.io/cluster/prod}
  Routed: {Type: String, Default: "yes"}
Conditions:
  Routed: !Equals [!Ref Routed, "yes"]
Resources:`
	checkNetwork = `
  VPC: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Gateway: {Type: AWS::EC2::InternetGateway}
  Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref VPC, InternetGatewayId: !Ref Gateway}}
  Table: {Type: AWS::EC2::RouteTable, Properties: {VpcId: !Ref VPC}}
  Out:
    Type: AWS::EC2::Route
    Condition: Routed
    Properties: {RouteTableId: !Ref Table, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway}
  Join: {Type: AWS::EC2::SubnetRouteTableAssociation, Properties: {SubnetId: !Ref Public, RouteTableId: !Ref Table}}
  Public:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.0.0/28, AvailabilityZone: !Select [0, !GetAZs ""], Tags: [{Key: !Ref SubnetKey, Value: shared}]}
  Private:
    Type: AWS::EC2::Subnet
    Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.1.0/24, AvailabilityZone: !Select [0, !GetAZs ""]}`
	checkOutputs = `
Outputs:
  VPC: {Value: !Ref VPC}
  Public: {Value: !Ref Public}
  Subnet: {Value: !Ref Private}`
	checkNode = `
  Node:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      NetworkInterfaces: [{DeviceIndex: 0, SubnetId: !Ref %s, GroupSet: [%s]}]
      Tags: [{Key: !Ref NodeKey, Value: owned}]`
	checkGroups = `
  A: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: a, VpcId: !Ref VPC}}
  B: {Type: AWS::EC2::SecurityGroup, Properties: {GroupDescription: b, VpcId: !Ref VPC}}`
)

func (w *world) stackOf(name, resources string, flags ...string) stack {
	return stack{name, append([]string{"-t", w.file(name+".yaml", checkHead+resources), "-p", "Image=" + w.image()}, flags...)}
}

func (s stack) with(flags ...string) stack { return stack{s.name, slices.Concat(s.flags, flags)} }

type finding struct{ Address, Message string }

// check runs the command, which must write nothing and exit as its findings say.
func (w *world) check(args ...string) []finding {
	w.Helper()
	r := w.run(append([]string{"check", "--json"}, args...)...)
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil || report.Findings == nil {
		w.Fatalf("check: exit %d: %v\n%s%s", r.code, err, r.stdout, r.stderr)
	}
	w.equal("exit code of check", r.code, min(len(report.Findings), 1)*2)
	w.equal("writes of check", r.writes, []string{})
	return report.Findings
}

// checkWithNoState checks a VPC, and expects no state to be made.
func (w *world) checkWithNoState(vpc string, flags ...string) []finding {
	w.Helper()
	dir := w.TempDir()
	findings := w.check(append([]string{"--vpc", vpc, "--state", filepath.Join(dir, "state.db")}, flags...)...)
	w.equal("files of state", len(must(os.ReadDir(dir))(w)), 0)
	return findings
}

// warnings returns those of a plan or an up that are about Kubernetes, each with its line for an address.
func (w *world) warnings(args ...string) (found []finding) {
	w.Helper()
	var report struct {
		Warnings []struct {
			Line    int
			Message string
		}
	}
	must("", json.Unmarshal([]byte(w.succeeds(append(args, "--json")...).stdout), &report))(w)
	for _, warning := range report.Warnings {
		if strings.Contains(warning.Message, "To fix it") || strings.Contains(warning.Message, "Kubernetes") {
			found = append(found, finding{fmt.Sprint("line ", warning.Line), warning.Message})
		}
	}
	return found
}

// expectOne expects one finding, whose address and message have all the words between them.
func (w *world) expectOne(findings []finding, words ...string) {
	w.Helper()
	if len(findings) != 1 || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(findings[0].Address+": "+findings[0].Message, word) }) {
		w.Fatalf("want one finding with %q, got %q", words, findings)
	}
}

func (w *world) expectNone(findings []finding) {
	w.Helper()
	w.equal("findings", findings, []finding{})
}

func (w *world) callsDuring(f func()) int64 {
	var calls atomic.Int64
	w.wire.Inject(func(_ awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		calls.Add(1)
		return forward()
	})
	defer w.wire.Inject()
	f()
	return calls.Load()
}

func TestCheckComparesKeysAcrossStacks(t *testing.T) {
	w := newWorld(t)
	network := w.stackOf("net", checkNetwork+checkOutputs, "-p", "SubnetKey="+otherKey)
	nodes := w.stackOf("nodes", fmt.Sprintf(checkNode, "Subnet", ""), "--from", "net")
	w.expectNone(w.warnings(network.up()...))
	w.expectNone(w.check("net"))

	w.expectOne(w.warnings(nodes.plan()...), "line 11:", prodKey, otherKey)
	w.expectOne(w.warnings(nodes.up()...), prodKey, otherKey)
	byName, vpc := w.check("nodes"), w.output("net", "VPC")
	w.expectOne(byName, "Public: ", prodKey, otherKey)
	w.equal("by the VPC", w.check("--vpc", vpc), byName)
	w.equal("with no state", w.checkWithNoState(vpc), []finding{{w.output("net", "Public"), byName[0].Message}})
	w.fails("there is no VPC vpc-00000000", "check", "--vpc", "vpc-00000000")

	// A stack that is no cluster is told nothing, and is spared the listings.
	web := nodes.with("-p", "NodeKey=Name")
	web.name = "web"
	w.expectNone(w.warnings(web.plan()...))
	w.equal("calls that being a cluster adds", w.callsDuring(func() { w.succeeds(web.with("--cluster-name", "prod").plan()...) })-w.callsDuring(func() { w.succeeds(web.plan()...) }), int64(7))

	network = network.with("-p", "SubnetKey="+prodKey)
	w.expectNone(w.warnings(network.up()...))
	w.expectNone(w.check("net", "nodes"))
	w.expectOne(w.warnings(network.with("-p", "Routed=no").plan()...), "no subnet there has a route to an internet gateway")
	w.expectOne(w.warnings(network.with("-p", "SubnetKey="+otherKey).plan()...), "line 20:", otherKey)

	// A terminated node counts no more.
	w.succeeds(network.with("-p", "Routed=no").up()...)
	w.expectOne(w.check("net"), "stay pending")
	w.succeeds(nodes.down()...)
	w.expectNone(w.check("net"))
	w.downAll()
}

func TestCheckSeesWhatOthersDidToTheCloud(t *testing.T) {
	w := newWorld(t)
	w.expectNone(w.warnings(w.stackOf("all", checkNetwork+fmt.Sprintf(checkNode, "Private", "")+checkOutputs).up()...))
	w.expectNone(w.check("all", "--controller", "aws-load-balancer-controller"))

	client := ec2.NewFromConfig(w.Config)
	var hoarders []*string
	for range 4 {
		hoarders = append(hoarders, must(client.CreateNetworkInterface(w.ctx, &ec2.CreateNetworkInterfaceInput{SubnetId: new(w.output("all", "Public"))}))(w).NetworkInterface.NetworkInterfaceId)
	}
	w.expectOne(w.check("all"), "Public: ", "8 free addresses")
	w.expectOne(w.check("all", "--controller", "aws-load-balancer-controller"), "Public: ", "8 free addresses")
	for _, id := range hoarders {
		must(client.DeleteNetworkInterface(w.ctx, &ec2.DeleteNetworkInterfaceInput{NetworkInterfaceId: id}))(w)
	}

	must(client.DeleteTags(w.ctx, &ec2.DeleteTagsInput{Resources: []string{w.output("all", "Public")}, Tags: []types.Tag{{Key: new(prodKey)}}}))(w)
	w.expectNone(w.check("all"))
	w.expectOne(w.check("all", "--kubernetes-version", "1.20"), "before 1.21", prodKey)
	w.expectOne(w.warnings("plan", "all", "--kubernetes-version", "1.20"), "before 1.21")
	w.downAll()
}

func TestOneTemplateWarnsOnceAndKeepsItsSecret(t *testing.T) {
	w := newWorld(t)
	text := strings.Replace(checkHead, "NodeKey: {", "NodeKey: {NoEcho: true, ", 1) + checkNetwork + checkGroups + fmt.Sprintf(checkNode, "Private", "!Ref A, !GetAtt B.GroupId")
	all := stack{"all", []string{"-t", w.file("all.yaml", text), "-p", "Image=" + w.image(), "-p", "SubnetKey=" + otherKey}}
	planned := w.warnings(all.plan()...)
	w.expectOne(planned[:1], "line 20:", "Public is tagged "+otherKey)
	w.expectOne(planned[1:], "Node has the groups A and B")

	for _, findings := range [][]finding{w.warnings(all.up()...), w.check("all")} {
		w.equal("findings", len(findings), 2)
		w.expectOne(findings[:1], otherKey, "the nodes are tagged ******")
		w.expectOne(findings[1:], "none is tagged ******")
		w.equal("the secret shows", strings.Contains(fmt.Sprint(findings), "prod"), false)
	}
	w.downAll()
}

func TestAPlanGoesOnIfTheNetworkCannotBeRead(t *testing.T) {
	w := newWorld(t)
	w.up(w.stackOf("net", checkNetwork+checkOutputs))
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation == "DescribeRouteTables" {
			return awslab.Refuse(call, http.StatusForbidden, "UnauthorizedOperation", "no")
		}
		return forward()
	})
	w.expectOne(w.warnings(w.stackOf("nodes", fmt.Sprintf(checkNode, "Subnet", ""), "--from", "net").plan()...), "could not tell", "UnauthorizedOperation")
	w.fails("UnauthorizedOperation", "check", "net")
	w.wire.Inject()
	w.downAll()
}
