//go:build lab

package aws

import (
	"slices"
	"testing"

	elbv1 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing/types"

	"anneal/test/awslab"
)

const (
	classicBase = `Scheme: internal, SecurityGroups: [!Ref Guard], `
	classicWeb  = `{LoadBalancerPort: 80, InstancePort: 80, Protocol: HTTP}`
)

var _ = register(scenario{
	typ: "AWS::ElasticLoadBalancing::LoadBalancer", support: elbNetwork, unset: []string{"CanonicalHostedZoneName", "CanonicalHostedZoneNameID"},
	stages: []stage{
		{properties: classicBase + `Subnets: [!Ref A], Listeners: [` + classicWeb + `]`, check: func(w *world) {
			w.expect(classicDescribe(w), "Subnets", w.ref("A"))
			w.expect(classicDescribe(w), "SecurityGroups", w.ref("Guard"))
			w.expect(classicDescribe(w), "ListenerDescriptions.Listener.InstancePort", "80")
		}},
		{
			properties: classicBase + `Subnets: [!Ref B, !Ref C], CrossZone: true, ConnectionSettings: {IdleTimeout: 30}, ConnectionDrainingPolicy: {Enabled: true},
				Listeners: [{LoadBalancerPort: 80, InstancePort: 8080, Protocol: HTTP, PolicyNames: [sticky]}, {LoadBalancerPort: 25, InstancePort: 25, Protocol: TCP}],
				HealthCheck: {Target: "HTTP:8080/", Interval: 10, Timeout: 5, HealthyThreshold: 3, UnhealthyThreshold: 5},
				LBCookieStickinessPolicy: [{PolicyName: sticky, CookieExpirationPeriod: 30}]`,
			check: func(w *world) {
				b := classicDescribe(w)
				w.expect(b, "Subnets", w.ref("B"), w.ref("C"))
				w.expect(b, "ListenerDescriptions.Listener.InstancePort", "8080", "25")
				w.expect(b, "ListenerDescriptions.PolicyNames", "sticky")
				w.expect(b, "Policies.LBCookieStickinessPolicies.CookieExpirationPeriod", "30")
				w.expect(b, "HealthCheck.Target", "HTTP:8080/")
				classicAttributesAre(w, "true", "30", "true")
			},
		},
		{
			properties: classicBase + `Subnets: [!Ref B], AppCookieStickinessPolicy: [{PolicyName: sticky, CookieName: session}],
				Listeners: [{LoadBalancerPort: 80, InstancePort: 8080, Protocol: HTTP, PolicyNames: [sticky]}],
				Policies: [{PolicyName: proxy, PolicyType: ProxyProtocolPolicyType, Attributes: [{Name: ProxyProtocol, Value: true}]}]`,
			check: func(w *world) {
				b := classicDescribe(w)
				w.expect(b, "ListenerDescriptions.PolicyNames", "sticky")
				w.expect(b, "Policies.LBCookieStickinessPolicies.PolicyName")
				w.expect(b, "Policies.AppCookieStickinessPolicies.CookieName", "session")
				w.expect(b, "Policies.OtherPolicies", "proxy")
				if slices.Contains(awslab.Dig(b, "HealthCheck.Target"), "HTTP:8080/") {
					w.Error("it still has its health check")
				}
				classicAttributesAre(w, "false", "60", "false")
			},
		},
		{properties: classicBase + `LoadBalancerName: anneal-test, Subnets: [!Ref A], Listeners: [` + classicWeb + `]`, replaces: true, check: func(w *world) {
			w.expect(classicDescribe(w), "LoadBalancerName", "anneal-test")
		}},
	},
	tags: func(w *world) any {
		return must(client(w, elbv1.NewFromConfig).DescribeTags(w.ctx, &elbv1.DescribeTagsInput{LoadBalancerNames: []string{w.ref("It")}}))(w).TagDescriptions[0].Tags
	},
	addTag: func(w *world, key, text string) {
		must(client(w, elbv1.NewFromConfig).AddTags(w.ctx, &elbv1.AddTagsInput{LoadBalancerNames: []string{w.ref("It")}, Tags: []types.Tag{{Key: &key, Value: &text}}}))(w)
	},
})

func classicDescribe(w *world) types.LoadBalancerDescription {
	request := &elbv1.DescribeLoadBalancersInput{LoadBalancerNames: []string{w.ref("It")}}
	return must(client(w, elbv1.NewFromConfig).DescribeLoadBalancers(w.ctx, request))(w).LoadBalancerDescriptions[0]
}

func classicAttributesAre(w *world, crossZone, idle, draining string) {
	w.Helper()
	request := &elbv1.DescribeLoadBalancerAttributesInput{LoadBalancerName: new(w.ref("It"))}
	attributes := must(client(w, elbv1.NewFromConfig).DescribeLoadBalancerAttributes(w.ctx, request))(w).LoadBalancerAttributes
	w.expect(attributes, "CrossZoneLoadBalancing.Enabled", crossZone)
	w.expect(attributes, "ConnectionSettings.IdleTimeout", idle)
	w.expect(attributes, "ConnectionDraining.Enabled", draining)
}

func TestClassicELBKeepsWhatOthersAdded(t *testing.T) {
	w := newWorld(t)
	with := func(properties string) string {
		const server = ": {Type: AWS::EC2::Instance, Properties: {ImageId: " + anyImage + ", InstanceType: t3.nano, SubnetId: !Ref A}}\n"
		return stackOf(elbNetwork, "Ours"+server, "Theirs"+server, "It: {Type: AWS::ElasticLoadBalancing::LoadBalancer, Properties: {"+classicBase+"Subnets: [!Ref A], "+properties+"}}")
	}
	w.up(with("Instances: [!Ref Ours], Listeners: [" + classicWeb + "]"))
	w.expect(classicDescribe(w), "Instances.InstanceId", w.ref("Ours"))
	c, name := client(w, elbv1.NewFromConfig), new(w.ref("It"))
	must(c.RegisterInstancesWithLoadBalancer(w.ctx, &elbv1.RegisterInstancesWithLoadBalancerInput{LoadBalancerName: name, Instances: []types.Instance{{InstanceId: new(w.ref("Theirs"))}}}))(w)
	must(c.CreateLoadBalancerListeners(w.ctx, &elbv1.CreateLoadBalancerListenersInput{
		LoadBalancerName: name, Listeners: []types.Listener{{LoadBalancerPort: 25, InstancePort: new(int32(25)), Protocol: new("TCP")}},
	}))(w)

	w.up(with("Listeners: [{LoadBalancerPort: 8080, InstancePort: 80, Protocol: HTTP}]"))
	w.expect(classicDescribe(w), "Instances.InstanceId", w.ref("Theirs"))
	w.expect(classicDescribe(w), "ListenerDescriptions.Listener.LoadBalancerPort", "8080", "25")
	w.down()
}

func TestClassicELBChangesZones(t *testing.T) {
	w := newWorld(t)
	in := func(index string) string {
		return stackOf(`It: {Type: AWS::ElasticLoadBalancing::LoadBalancer, Properties: {Listeners: [` + classicWeb + `], AvailabilityZones: [!Select [` + index + `, !GetAZs ""]]}}`)
	}
	w.up(in("0"))
	w.up(in("1"))
	w.expect(classicDescribe(w), "AvailabilityZones", w.object("It").Inputs.Get("AvailabilityZones").Strings()...)
	if err := w.engine.Down(w.ctx, w.request("")); err != nil { // the default VPC keeps the security group that AWS made
		t.Fatal(err)
	}
}
