//go:build lab

package aws

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"anneal/internal/engine"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/state"
)

func (w *world) forget(name resource.Address) {
	w.Helper()
	must("", w.engine.Edit(w.ctx, &engine.StateEdit{Stack: w.stack, Action: state.Forget, Address: name}, func() error { return nil }))(w)
}

func (w *world) tryImport(text string, name resource.Address, id string) (err error) {
	w.Helper()
	writes := w.wire.WritesDuring(func() {
		err = w.engine.Import(w.ctx, w.request(text), []engine.Importation{{Address: name, ID: id}}, func(*engine.Inheritance) error { return nil })
	})
	if len(writes) > 0 {
		w.Errorf("import wrote %q", writes)
	}
	return err
}

// reimport forgets a resource, and imports it by what Ref gives, which is CloudFormation's physical id.
func (w *world) reimport(text string, name resource.Address) {
	w.Helper()
	id := w.ref(string(name))
	w.forget(name)
	must("", w.tryImport(text, name, id))(w)
}

// importing takes an object with no marker through its stages, up to the first that replaces it. What is
// there by then is imported too, with the marker of the stack that has forgotten it, and deleted.
func (s scenario) importing(w *world) {
	settle := func(st stage) {
		w.reimport(s.template(st), "It")
		if writes := w.wire.WritesDuring(func() { w.up(s.template(st)) }); len(writes)+len(w.plan.Changes) > 0 {
			w.Errorf("an up after the import planned %v and wrote %q", w.plan.Changes, writes)
		}
	}
	w.up(s.template(s.stages[0]))
	if it := w.object("It").Object; s.typ == "AWS::S3::Bucket" { // moto's S3 keeps no empty tag
		must(client(w, s3.NewFromConfig).DeleteBucketTagging(w.ctx, &s3.DeleteBucketTaggingInput{Bucket: new(w.ref("It"))}))(w)
	} else if s.schema().Tagged {
		it.Adopted, it.Parts, it.Marker = true, []string{string(it.Marker)}, ""
		s.meddle(w, it, it.Inputs, it.Inputs, []string{resource.StackTags})
		if marker := plain.HeldTags(s.tags(w))[plain.MarkerKey]; resource.MarkerIn(marker) != "" {
			w.Errorf("it still bears %s", marker)
		}
	}
	settle(s.stages[0])
	i := 0
	for ; i+1 < len(s.stages) && w.object("It").Adopted; i++ {
		s.step(w, i, i+1)
	}
	settle(s.stages[i])
	w.down()
}

func TestAnImportedGroupKeepsTheRulesThatItDoesNotList(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(groupVPC))
	request := &ec2.CreateSecurityGroupInput{GroupName: new("legacy"), Description: new("it"), VpcId: new(w.ref("VPC"))}
	id := must(client(w, ec2.NewFromConfig).CreateSecurityGroup(w.ctx, request))(w).GroupId
	for _, port := range []int32{22, 443} {
		rule := &ec2.AuthorizeSecurityGroupIngressInput{GroupId: id, IpPermissions: []types.IpPermission{tcpFrom(port, "10.0.0.0/8")}}
		must(client(w, ec2.NewFromConfig).AuthorizeSecurityGroupIngress(w.ctx, rule))(w)
	}
	text := stackOf(groupVPC, groupWith(`SecurityGroupIngress: [{`+groupSSH+`}, {IpProtocol: 50, CidrIp: 10.0.0.0/8}]`))
	for _, pattern := range []string{"leg*", "legac?"} {
		failsWith(w, w.tryImport(text, "It", pattern), pattern)
	}
	must("", w.tryImport(text, "It", "legacy"))(w)
	w.up(text)
	groupAllows("It", allowsExit, allowsSSH, "in 50 -1 -1 10.0.0.0/8", "in tcp 443 443 10.0.0.0/8")(w)
	w.expectDrift()
	w.up(stackOf(groupVPC, groupWith("")))
	groupAllows("It", allowsExit, "in tcp 443 443 10.0.0.0/8")(w)
	w.down()
}

func TestImportSaysWhatIsWrongWithAnID(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ typ, properties, id, want string }{
		{"Custom::Thing", `ServiceToken: "arn:aws:lambda:us-east-1:123456789012:function:f"`, "x", "a custom resource cannot be imported"},
		{"AWS::Logs::LogGroup", "", "arn:aws:logs:us-east-1:123456789012:log-group:x", "give its name"},
		{"AWS::ElasticLoadBalancingV2::TargetGroup", "TargetType: lambda", "web", "give its ARN"},
		{"AWS::EC2::SecurityGroupIngress", "GroupId: sg-1, " + groupSSH, "sg-1", "starts with sgr-"},
		{"AWS::EC2::Route", "RouteTableId: rtb-1, DestinationCidrBlock: 0.0.0.0/0, GatewayId: igw-1", "rtb-2|0.0.0.0/0", "describes rtb-1|0.0.0.0/0"},
		{"AWS::Route53::RecordSet", "HostedZoneId: Z1, Name: a.test, Type: A, TTL: 1, ResourceRecords: [10.0.0.1]", "b.test", "describes the record"},
		{"AWS::S3::BucketPolicy", "Bucket: a, PolicyDocument: {}", "b", "give the bucket's name"},
		{"AWS::IAM::ManagedPolicy", "PolicyDocument: {}", "arn:aws:iam::aws:policy/ReadOnlyAccess", "AWS's own"},
	} {
		failsWith(w, w.tryImport(stackOf("It: {Type: '"+c.typ+"', Properties: {"+c.properties+"}}"), "It", c.id), c.want)
	}
}
