//go:build lab

package aws

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"anneal/internal/engine"
	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// unseen names, by type and stage, the properties whose undoing is no drift.
var unseen = map[string][]string{
	// The stage before means the same, or the object does not keep it.
	"EC2::EIP 1": {"Domain"}, "Route53::HostedZone 1": {"Name"}, "Route53::RecordSetGroup 1": {"Comment"}, "EC2::Volume 1": {"Iops", "Throughput"},
	"ElasticLoadBalancingV2::LoadBalancer 2": {"Subnets"},
	// moto keeps what a group launched beside what it launches now.
	"AutoScaling::AutoScalingGroup 1": {"LaunchTemplate"}, "AutoScaling::AutoScalingGroup 2": {"LaunchConfigurationName"},
	// The undoing changes the protocol, and that is what is found.
	"EC2::NetworkAclEntry 1": {"PortRange"}, "EC2::NetworkAclEntry 2": {"Icmp"},
	// Others may add to the list.
	"ElasticLoadBalancingV2::TargetGroup 2": {"Targets"}, "ElasticLoadBalancing::LoadBalancer 2": {"Listeners"},
	"EC2::Instance 2":       {"Volumes"},
	"Route53::HostedZone 4": {"VPCs"}, "EC2::NetworkInterface 4": {"PrivateIpAddresses"}, "EC2::VPCEndpoint 2": {"RouteTableIds", "PolicyDocument"},
	// Neither AWS nor moto goes back to dedicated hardware, and moto clears no description, nor the policy above.
	"EC2::VPC 1": {"InstanceTenancy"}, "EC2::NetworkInterface 1": {"Description"},
}

// moves are the stages that put an object in another place. To undo one would make another object.
var moves = []string{"IAM::Policy 2", "IAM::Policy 3", "Route53::RecordSet 1", "Route53::RecordSet 2", "Route53::RecordSetGroup 2"}

func (s scenario) stageName(i int) string {
	return fmt.Sprint(strings.TrimPrefix(s.typ, "AWS::"), " ", i)
}

func (s scenario) driver(w *world) resource.Driver {
	return w.engine.Catalog.Type(s.typ).(resource.Driver)
}

// expectNoDrift audits It as if it were imported, so that what cannot change is compared too.
func (s scenario) expectNoDrift(w *world) {
	w.Helper()
	it, stack := w.object("It").Object, []resource.Object{}
	for _, object := range must(w.engine.Store.Objects(w.ctx, w.stored()))(w) {
		stack = append(stack, object.Object)
	}
	it.Adopted = true
	drifts, exists := must(s.driver(w).(resource.Auditor).Audit(w.ctx, []resource.Object{it}, stack))(w)[it.ID]
	if !exists {
		w.Error("the audit misses it")
	}
	for _, drift := range drifts {
		w.Errorf("false drift: %s is %s, and should be %s", drift.Property, drift.Found, it.Inputs.Get(drift.Property))
	}
}

func (w *world) drift() (findings []engine.Finding) {
	w.Helper()
	if writes := w.wire.WritesDuring(func() { findings = must(w.engine.Drift(w.ctx, w.request("")))(w).Findings }); len(writes) > 0 {
		w.Errorf("drift wrote %q", writes)
	}
	return findings
}

func (w *world) expectDrift(want ...string) {
	w.Helper()
	var got []string
	for _, finding := range w.drift() {
		got = append(got, string(finding.Address)+" "+finding.Message)
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		w.Errorf("the drift is %q, want %q", got, want)
	}
}

func (w *world) repair(text string) {
	w.Helper()
	request := w.request(text)
	request.Repair, w.repaired = true, true
	must(w.engine.Up(w.ctx, request))(w)
}

// meddle changes properties of an object behind the engine's back.
func (s scenario) meddle(w *world, obj resource.Object, from, to value.Value, properties []string) {
	w.Helper()
	change := resource.Change{Properties: properties, Before: from}
	obj.Inputs = to
	obj.Private = must(s.driver(w).(resource.Reserver).Reserve(w.ctx, obj, change))(w)
	must(s.driver(w).Update(w.ctx, obj, change))(w)
}

// drifting undoes each update from outside, and sees that this is found and repaired.
func (s scenario) drifting(w *world) {
	if s.schema().Tagged {
		w.tags = map[string]string{"team": "a"}
	}
	w.up(s.template(s.stages[0]))
	if s.schema().Tagged {
		s.addTag(w, "kubernetes.io/cluster/other", "shared")
		s.addTag(w, "team", "b")
		w.expectDrift(`It stack_tags.team is "b"`)
		w.repair(s.template(s.stages[0]))
	}
	w.expectDrift()
	for i := 1; i < len(s.stages); i++ {
		earlier := w.object("It").Inputs
		w.Logf("stage %d", i)
		if w.up(s.template(s.stages[i])); !s.stages[i].replaces && !slices.Contains(moves, s.stageName(i)) {
			s.undoAndRepair(w, i, earlier)
		}
	}
	w.expectDrift()
	w.down()
}

func (s scenario) undoAndRepair(w *world, i int, earlier value.Value) {
	it := w.object("It").Object
	changed := earlier.Without(it.Inputs.Keys()...).Keys()
	for name, v := range it.Inputs.All() {
		if !value.Equal(v, earlier.Get(name)) {
			changed = append(changed, name)
		}
	}
	s.meddle(w, it, it.Inputs, earlier, changed)

	findings, excused := w.drift(), unseen[s.stageName(i)]
	if partial, ok := s.driver(w).(resource.PartialAuditor); ok {
		excused = slices.Concat(excused, partial.Unaudited())
	}
	var left []string // what a repair leaves undone
	for _, name := range changed {
		if !it.Inputs.Has(name) || slices.Contains(excused, name) {
			left = append(left, name)
		} else if !slices.ContainsFunc(findings, func(f engine.Finding) bool { return f.Property == name }) {
			w.Errorf("no drift: %s is %s, and should be %s", name, earlier.Get(name), it.Inputs.Get(name))
		}
	}
	w.repair(s.template(s.stages[i]))
	if s.expectNoDrift(w); len(left) > 0 {
		s.meddle(w, w.object("It").Object, plain.Merge(it.Inputs, api.Pick(earlier, left...)), it.Inputs, left)
		w.up(s.template(s.stages[i])) // for its attributes
	}
	s.stages[i].check(w)
}

func TestARuleThatNothingAccountsForIsDrift(t *testing.T) {
	w := newWorld(t)
	const standalone = `Rule: {Type: AWS::EC2::SecurityGroupIngress, Properties: {GroupId: !Ref It, IpProtocol: udp, FromPort: 1, ToPort: 2, CidrIp: 10.0.0.0/8}}`
	text := stackOf(groupVPC, standalone, groupWith(""))
	w.up(text)
	forBalancer := tcpFrom(30080, "10.0.0.0/8")
	forBalancer.IpRanges[0].Description = new("kubernetes.io/rule/nlb/client=a1")
	letIn(w, "It", forBalancer)
	w.expectDrift()

	letIn(w, "It", tcpFrom(22, "0.0.0.0/0"))
	widened := &types.SecurityGroupRuleRequest{IpProtocol: new("udp"), FromPort: new(int32(1)), ToPort: new(int32(9)), CidrIpv4: new("10.0.0.0/8")}
	must(client(w, ec2.NewFromConfig).ModifySecurityGroupRules(w.ctx, &ec2.ModifySecurityGroupRulesInput{
		GroupId: new(w.ref("It")), SecurityGroupRules: []types.SecurityGroupRuleUpdate{{SecurityGroupRuleId: new(w.ref("Rule")), SecurityGroupRule: widened}},
	}))(w)
	w.expectDrift(`It SecurityGroupIngress has gained {"IpProtocol": "tcp", "FromPort": 22`, "Rule ToPort is 9")
	w.repair(text)
	groupAllows("It", allowsExit, "in udp 1 2 10.0.0.0/8", "in tcp 30080 30080 10.0.0.0/8 kubernetes.io/rule/nlb/client=a1")(w)
	w.expectDrift()
	w.down()
}

func TestAPolicyThatNothingAccountsForIsDrift(t *testing.T) {
	w := newWorld(t)
	const document = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}]}`
	text := stackOf(
		`It: {Type: AWS::IAM::Role, Properties: {AssumeRolePolicyDocument: {Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ec2.amazonaws.com}}]}}}`,
		`Inline: {Type: AWS::IAM::Policy, Properties: {PolicyName: ours, Roles: [!Ref It], PolicyDocument: `+document+`}}`,
		`Managed: {Type: AWS::IAM::ManagedPolicy, Properties: {Roles: [!Ref It], PolicyDocument: `+document+`}}`,
	)
	w.up(text)
	w.expectDrift()
	roles, name := client(w, iam.NewFromConfig), new(w.ref("It"))
	must(roles.PutRolePolicy(w.ctx, &iam.PutRolePolicyInput{RoleName: name, PolicyName: new("stray"), PolicyDocument: new(document)}))(w)
	w.expectDrift(`It Policies has gained {"PolicyName": "stray"`)
	w.repair(text)
	w.expect(must(roles.ListRolePolicies(w.ctx, &iam.ListRolePoliciesInput{RoleName: name}))(w), "PolicyNames", "ours")
	w.expect(must(roles.ListAttachedRolePolicies(w.ctx, &iam.ListAttachedRolePoliciesInput{RoleName: name}))(w), "AttachedPolicies.PolicyArn", w.ref("Managed"))
	w.down()
}
