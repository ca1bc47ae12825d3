//go:build lab

package aws

import (
	"net/http"
	"strings"
	"testing"

	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"anneal/test/awslab"
)

func TestELBLeavesAStrangersTargetGroup(t *testing.T) {
	const named = "Pool: {Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: {Name: anneal-taken, TargetType: lambda}}\n"
	w := newWorld(t)
	c := client(w, elbv2.NewFromConfig)
	theirs := must(c.CreateTargetGroup(w.ctx, &elbv2.CreateTargetGroupInput{Name: new("anneal-taken"), TargetType: "lambda"}))(w).TargetGroups[0].TargetGroupArn
	failsWith(w, w.try(stackOf(named)), "exists already")

	// It takes the name just after that was found free, and AWS answers the create with it.
	created := false
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		switch {
		case call.Operation == "CreateTargetGroup":
			created = true
			return elbAnswer(call, "<TargetGroups><member><TargetGroupArn>"+*theirs+"</TargetGroupArn></member></TargetGroups>")
		case call.Operation == "DescribeTargetGroups" && !created:
			return elbAnswer(call, "")
		}
		return forward()
	})
	failsWith(w, w.try(stackOf(named)), "exists already")
	if err := w.engine.Down(w.ctx, w.request("")); err != nil || !created {
		t.Fatalf("down gave %v, and the create was sent: %v", err, created)
	}
	must(c.DescribeTargetGroups(w.ctx, &elbv2.DescribeTargetGroupsInput{TargetGroupArns: []string{*theirs}}))(w)
	must(c.DeleteTargetGroup(w.ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: theirs}))(w)
}

func TestELBKeepsTargetsThatOthersRegistered(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(twoSubnets, strings.Replace(elbPool, "Port:", "Targets: [{Id: 10.0.1.10}], Port:", 1)))
	request := &elbv2.RegisterTargetsInput{TargetGroupArn: new(w.ref("Pool")), Targets: []types.TargetDescription{{Id: new("10.0.1.99")}}}
	must(client(w, elbv2.NewFromConfig).RegisterTargets(w.ctx, request))(w)
	w.up(stackOf(twoSubnets, elbPool))
	w.expect(elbTargets(w, w.ref("Pool")), "Target.Id", "10.0.1.99")
	w.down()
}

func TestELBOrderings(t *testing.T) {
	w := newWorld(t)
	w.up(stackOf(twoSubnets, elbPool, elbBalancer, elbListener("Front", "80", elbForward)))

	// The balancer is replaced. Its target group and, under a new name, its port are freed first.
	public := strings.Replace(elbBalancer, "internal", "internet-facing", 1)
	writes := w.wire.WritesDuring(func() {
		w.up(stackOf(twoSubnets, elbGateway, elbPool, public, elbListener("Front", "80", elbForward)))
	})
	elbExpectOrder(w, writes, "AttachInternetGateway", "CreateLoadBalancer")
	elbExpectOrder(w, writes, "DeleteListener", "CreateListener")
	writes = w.wire.WritesDuring(func() {
		w.up(stackOf(twoSubnets, elbGateway, elbPool, public, elbListener("Renamed", "80", elbRefusal)))
	})
	elbExpectOrder(w, writes, "DeleteListener", "CreateListener")
	elbExpectOrder(w, w.wire.WritesDuring(w.down), "DeleteLoadBalancer", "DetachInternetGateway")
}

func TestELBListenerReturnsToItsDefaults(t *testing.T) {
	w := newWorld(t)
	with := func(protocol string) string {
		return stackOf(twoSubnets, elbBalancer, strings.Replace(elbListener("Front", "80", elbRefusal), "HTTP", protocol, 1))
	}
	const secure = "HTTPS, Certificates: [{CertificateArn: 'arn:aws:iam::1:server-certificate/a'}]"
	w.up(with("HTTP"))
	elbExpectForm(w, elbIntercept(w, "ModifyListener", with(secure+", SslPolicy: strict, MutualAuthentication: {Mode: passthrough}")), map[string]string{
		"Certificates.member.1.CertificateArn": "arn:aws:iam::1:server-certificate/a", "SslPolicy": "strict", "MutualAuthentication.Mode": "passthrough",
	})
	elbExpectForm(w, elbIntercept(w, "ModifyListener", with(secure)), map[string]string{"SslPolicy": "ELBSecurityPolicy-2016-08", "MutualAuthentication.Mode": "off"})
	failsWith(w, w.try(with("HTTPS")), "exactly one item in Certificates")
	w.down()
}
