//go:build lab

package aws

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"anneal/internal/provider/aws/plain"
	"anneal/test/awslab"
)

const (
	elbNetwork = twoSubnets + `C: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref VPC, CidrBlock: 10.0.3.0/24, AvailabilityZone: !Select [2, !GetAZs ""]}}
Guard: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref VPC, GroupDescription: balancer}}
`
	elbGateway = `Gateway: {Type: AWS::EC2::InternetGateway}
Attachment: {Type: AWS::EC2::VPCGatewayAttachment, Properties: {VpcId: !Ref VPC, InternetGatewayId: !Ref Gateway}}
`
	elbPool     = "Pool: {Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: {VpcId: !Ref VPC, Port: 80, Protocol: HTTP, TargetType: ip}}\n"
	elbBalancer = "Balancer: {Type: AWS::ElasticLoadBalancingV2::LoadBalancer, Properties: {Scheme: internal, Subnets: [!Ref A, !Ref B], SecurityGroups: [!GetAtt VPC.DefaultSecurityGroup]}}\n"
	elbForward  = `[{Type: forward, TargetGroupArn: !Ref Pool}]`
	elbRefusal  = `[{Type: fixed-response, FixedResponseConfig: {StatusCode: 404, ContentType: text/plain}}]`
)

var _ = register(
	withELBTags(scenario{
		typ: "AWS::ElasticLoadBalancingV2::LoadBalancer", support: elbNetwork + elbGateway,
		stages: []stage{
			{properties: `Subnets: [!Ref A, !Ref B], SecurityGroups: [!GetAtt VPC.DefaultSecurityGroup]`, check: func(w *world) {
				w.expect(elbDescribe(w), "Scheme", "internet-facing")
				w.expect(elbDescribe(w), "AvailabilityZones.SubnetId", w.ref("A"), w.ref("B"))
				w.expect(elbDescribe(w), "DNSName", w.attribute("DNSName"))
			}},
			{
				properties: `SubnetMappings: [{SubnetId: !Ref A}, {SubnetId: !Ref C}], SecurityGroups: [!Ref Guard],
					LoadBalancerAttributes: [{Key: idle_timeout.timeout_seconds, Value: 30}]`,
				check: func(w *world) {
					w.expect(elbDescribe(w), "AvailabilityZones.SubnetId", w.ref("A"), w.ref("C"))
					w.expect(elbDescribe(w), "SecurityGroups", w.ref("Guard"))
					elbAttributeIs(w, "idle_timeout.timeout_seconds", "30")
				},
			},
			{properties: `Subnets: [!Ref A, !Ref C]`, check: func(w *world) {
				if slices.Contains(elbDescribe(w).SecurityGroups, w.ref("Guard")) {
					w.Error("it still has its security group")
				}
				elbAttributeIs(w, "idle_timeout.timeout_seconds", "60", "") // moto lists no default
			}},
			{properties: `Name: anneal-test, Type: network, Scheme: internal, Subnets: [!Ref A]`, replaces: true, check: func(w *world) {
				w.expect(elbDescribe(w), "LoadBalancerName", "anneal-test")
				w.expect(elbDescribe(w), "Type", "network")
				w.expect(elbDescribe(w), "Scheme", "internal")
			}},
			{properties: `Name: anneal-test, Type: network, Scheme: internal, Subnets: [!Ref A], SecurityGroups: [!Ref Guard]`, replaces: true, check: func(w *world) {
				w.expect(elbDescribe(w), "SecurityGroups", w.ref("Guard"))
			}},
		},
	}),
	withELBTags(scenario{
		typ: "AWS::ElasticLoadBalancingV2::TargetGroup", support: twoSubnets, unset: []string{"LoadBalancerArns"},
		stages: []stage{
			{properties: `VpcId: !Ref VPC, Port: 80, Protocol: HTTP, TargetType: ip`, check: elbPoolIs("80", "/", "30", "200", "300")},
			{
				properties: `VpcId: !Ref VPC, Port: 80, Protocol: HTTP, TargetType: ip, HealthCheckPath: /readyz, HealthCheckIntervalSeconds: 10,
					Matcher: {HttpCode: 204}, Targets: [{Id: 10.0.1.10}, {Id: 10.0.1.11, Port: 8080}],
					TargetGroupAttributes: [{Key: deregistration_delay.timeout_seconds, Value: 0}]`,
				check: elbPoolIs("80", "/readyz", "10", "204", "0", "10.0.1.10", "10.0.1.11"),
			},
			{properties: `VpcId: !Ref VPC, Port: 80, Protocol: HTTP, TargetType: ip, Targets: [{Id: 10.0.1.10}]`, check: elbPoolIs("80", "/", "30", "200", "300", "10.0.1.10")},
			{properties: `VpcId: !Ref VPC, Port: 81, Protocol: HTTP, TargetType: ip, Name: anneal-test`, replaces: true, check: elbPoolIs("81", "/", "30", "200", "300")},
		},
	}),
	withELBTags(scenario{
		typ: "AWS::ElasticLoadBalancingV2::Listener", support: twoSubnets + elbPool + elbBalancer + strings.Replace(elbBalancer, "Balancer:", "Other:", 1),
		stages: []stage{
			{properties: `LoadBalancerArn: !Ref Balancer, Port: 80, Protocol: HTTP, DefaultActions: ` + elbRefusal, check: elbListenerIs("Balancer", "80", "fixed-response")},
			{properties: `LoadBalancerArn: !Ref Balancer, Port: 8080, Protocol: HTTP, DefaultActions: ` + elbForward, check: elbListenerIs("Balancer", "8080", "forward")},
			{properties: `LoadBalancerArn: !Ref Other, Port: 8080, Protocol: HTTP, DefaultActions: ` + elbForward, replaces: true, check: elbListenerIs("Other", "8080", "forward")},
		},
	}),
	withELBTags(scenario{
		typ: "AWS::ElasticLoadBalancingV2::ListenerRule", unset: []string{"IsDefault"}, // it is a boolean
		support: twoSubnets + elbPool + elbBalancer + elbListener("Front", "80", elbRefusal) + elbListener("Back", "81", elbRefusal),
		stages: []stage{
			{
				properties: `ListenerArn: !Ref Front, Priority: 1, Conditions: [{Field: path-pattern, Values: [/a/*]}], Actions: ` + elbRefusal,
				check:      elbRuleIs("Front", "1", "path-pattern", "fixed-response"),
			},
			{
				properties: `ListenerArn: !Ref Front, Priority: 2, Conditions: [{Field: host-header, HostHeaderConfig: {Values: [a.test]}}], Actions: ` + elbForward,
				check:      elbRuleIs("Front", "2", "host-header", "forward"),
			},
			{
				properties: `ListenerArn: !Ref Back, Priority: 2, Conditions: [{Field: path-pattern, Values: [/a/*]}], Actions: ` + elbForward,
				replaces:   true, check: elbRuleIs("Back", "2", "path-pattern", "forward"),
			},
		},
	}),
)

func elbListener(name, port, actions string) string {
	return name + ": {Type: AWS::ElasticLoadBalancingV2::Listener, Properties: {LoadBalancerArn: !Ref Balancer, Protocol: HTTP, Port: " + port + ", DefaultActions: " + actions + "}}\n"
}

func withELBTags(s scenario) scenario {
	s.tags = func(w *world) any {
		return must(client(w, elbv2.NewFromConfig).DescribeTags(w.ctx, &elbv2.DescribeTagsInput{ResourceArns: []string{w.ref("It")}}))(w).TagDescriptions[0].Tags
	}
	s.addTag = func(w *world, key, text string) {
		must(client(w, elbv2.NewFromConfig).AddTags(w.ctx, &elbv2.AddTagsInput{ResourceArns: []string{w.ref("It")}, Tags: []types.Tag{{Key: &key, Value: &text}}}))(w)
	}
	return s
}

func elbDescribe(w *world) types.LoadBalancer {
	return must(client(w, elbv2.NewFromConfig).DescribeLoadBalancers(w.ctx, &elbv2.DescribeLoadBalancersInput{LoadBalancerArns: []string{w.ref("It")}}))(w).LoadBalancers[0]
}

func elbAttributeIs(w *world, key string, allowed ...string) {
	w.Helper()
	out := must(client(w, elbv2.NewFromConfig).DescribeLoadBalancerAttributes(w.ctx, &elbv2.DescribeLoadBalancerAttributesInput{LoadBalancerArn: new(w.ref("It"))}))(w)
	if got := plain.HeldTags(out.Attributes)[key]; !slices.Contains(allowed, got) {
		w.Errorf("%s is %q, want %q", key, got, allowed[0])
	}
}

func elbPoolIs(port, path, interval, codes, delay string, targets ...string) func(*world) {
	return func(w *world) {
		c, arn := client(w, elbv2.NewFromConfig), w.ref("It")
		group := must(c.DescribeTargetGroups(w.ctx, &elbv2.DescribeTargetGroupsInput{TargetGroupArns: []string{arn}}))(w).TargetGroups[0]
		w.expect(group, "Port", port)
		w.expect(group, "HealthCheckPath", path)
		w.expect(group, "HealthCheckIntervalSeconds", interval)
		w.expect(group, "Matcher.HttpCode", codes)
		attributes := must(c.DescribeTargetGroupAttributes(w.ctx, &elbv2.DescribeTargetGroupAttributesInput{TargetGroupArn: &arn}))(w).Attributes
		if got := plain.HeldTags(attributes)["deregistration_delay.timeout_seconds"]; got != delay {
			w.Errorf("the delay is %s, want %s", got, delay)
		}
		w.expect(elbTargets(w, arn), "Target.Id", targets...)
	}
}

func elbTargets(w *world, arn string) []types.TargetHealthDescription {
	all := must(client(w, elbv2.NewFromConfig).DescribeTargetHealth(w.ctx, &elbv2.DescribeTargetHealthInput{TargetGroupArn: &arn}))(w).TargetHealthDescriptions
	return slices.DeleteFunc(all, func(d types.TargetHealthDescription) bool { return d.TargetHealth.State == "draining" })
}

func elbListenerIs(balancer, port, action string) func(*world) {
	return func(w *world) {
		out := must(client(w, elbv2.NewFromConfig).DescribeListeners(w.ctx, &elbv2.DescribeListenersInput{LoadBalancerArn: new(w.ref(balancer))}))(w)
		w.expect(out, "Listeners.ListenerArn", w.ref("It"))
		w.expect(out, "Listeners.Port", port)
		w.expect(out, "Listeners.DefaultActions.Type", action)
	}
}

func elbRuleIs(listener, priority, field, action string) func(*world) {
	return func(w *world) {
		rules := must(client(w, elbv2.NewFromConfig).DescribeRules(w.ctx, &elbv2.DescribeRulesInput{ListenerArn: new(w.ref(listener))}))(w).Rules
		rules = slices.DeleteFunc(rules, func(r types.Rule) bool { return *r.Priority == "default" })
		w.expect(rules, "RuleArn", w.ref("It"))
		w.expect(rules, "Priority", priority)
		w.expect(rules, "Conditions.Field", field)
		w.expect(rules, "Actions.Type", action)
	}
}

// elbAnswer is a reply that a fault gives in AWS's place.
func elbAnswer(call awslab.Call, result string) (*http.Response, error) {
	body := "<R><" + call.Operation + "Result>" + result + "</" + call.Operation + "Result></R>"
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), Request: call.Request}, nil
}

// elbRewrite replaces texts in a reply, given in pairs.
func elbRewrite(response *http.Response, pairs ...string) (*http.Response, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	response.Body, response.ContentLength = io.NopCloser(strings.NewReader(strings.NewReplacer(pairs...).Replace(string(body)))), -1
	return response, err
}

// elbIntercept runs a template, and returns the last request for an operation that it answers itself.
func elbIntercept(w *world, operation, template string) (form url.Values) {
	w.Helper()
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation != operation {
			return forward()
		}
		form = call.Form()
		return elbAnswer(call, "")
	})
	w.up(template)
	w.wire.Inject()
	return form
}

func elbExpectForm(w *world, form url.Values, want map[string]string) {
	w.Helper()
	for key, text := range want {
		if !form.Has(key) || form.Get(key) != text {
			w.Errorf("%s was sent as %q, want %q", key, form[key], text)
		}
	}
}

func elbExpectOrder(w *world, writes []string, first, second string) {
	w.Helper()
	at := func(operation string) int {
		return slices.IndexFunc(writes, func(write string) bool { return strings.HasSuffix(write, " "+operation) })
	}
	if at(first) < 0 || at(first) > at(second) {
		w.Errorf("%s did not come before %s in %q", first, second, writes)
	}
}
