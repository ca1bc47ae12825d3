//go:build lab

package aws

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/route53"

	"anneal/test/awslab"
)

// AWS has these limits and habits, and moto lacks them.

func TestABalancersAttributesGoTwentyAtATime(t *testing.T) {
	w := newWorld(t)
	var attributes []string
	for _, key := range schemas.Type("AWS::ElasticLoadBalancingV2::LoadBalancer").Schema().Property("LoadBalancerAttributes").Items.Fields[0].Allowed {
		attributes = append(attributes, fmt.Sprintf("{Key: %s, Value: x}", key))
	}
	var batches []string
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation != "ModifyLoadBalancerAttributes" {
			return forward()
		}
		batches = append(batches, call.Body)
		return elbAnswer(call, "")
	})
	w.up(stackOf(twoSubnets, strings.Replace(elbBalancer, "Scheme:", "LoadBalancerAttributes: ["+strings.Join(attributes, ", ")+"], Scheme:", 1)))
	if len(batches) != 2 || strings.Count(batches[0], ".Key=") != 20 || strings.Count(batches[1], ".Key=") != len(attributes)-20 || strings.Contains(batches[1], "_logs.") {
		t.Errorf("%d attributes went as %q", len(attributes), batches)
	}
	w.down()
}

func TestALogGroupIsFoundBehindAnEmptyPage(t *testing.T) {
	w := newWorld(t)
	text := stackWith("", "AWS::Logs::LogGroup", "")
	w.up(text)
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation != "DescribeLogGroups" {
			return forward()
		}
		page := `{"logGroups": [], "nextToken": "more"}`
		if strings.Contains(call.Body, "nextToken") {
			page = fmt.Sprintf(`{"logGroups": [{"logGroupName": %q}]}`, w.ref("It"))
		}
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(page))}, nil
	})
	if w.up(text); len(w.plan.Changes) > 0 {
		t.Errorf("it planned %v", w.plan.Changes)
	}
	w.wire.Inject()
	w.down()
}

func TestAStarInAGroupsNameMatchesNoOther(t *testing.T) {
	w := newWorld(t)
	text := stackOf(groupVPC, groupPeer, groupWith(`SecurityGroupIngress: [{IpProtocol: -1, SourceSecurityGroupName: "pe*"}]`))
	w.up(stackOf(groupVPC, groupPeer))
	failsWith(w, w.try(text), `no security group named "pe*"`)
	w.down()
}

func TestAGroupOfRecordsWritesOnlyOneThatHasNotChanged(t *testing.T) {
	w := newWorld(t)
	group := func(last string) string {
		var records []string
		for i, address := range []string{"10.0.0.1", "10.0.0.2", "10.0.0.3", last} {
			records = append(records, fmt.Sprintf("{Name: n%d.anneal-many.test, Type: A, TTL: 60, ResourceRecords: [%s]}", i, address))
		}
		return stackWith("Zone: {Type: AWS::Route53::HostedZone, Properties: {Name: anneal-many.test}}",
			"AWS::Route53::RecordSetGroup", "HostedZoneId: !Ref Zone, RecordSets: ["+strings.Join(records, ", ")+"]")
	}
	w.up(group("10.0.0.4"))
	upserts := 0
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Write {
			upserts += strings.Count(call.Body, "UPSERT")
		}
		return forward()
	})
	w.up(group("10.0.0.9"))
	listed := must(client(w, route53.NewFromConfig).ListResourceRecordSets(w.ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: new(w.ref("Zone"))}))(w)
	held := slices.DeleteFunc(awslab.Dig(listed, "ResourceRecordSets.ResourceRecords.Value"), func(text string) bool { return !strings.HasPrefix(text, "10.") })
	if slices.Sort(held); upserts != 2 || !slices.Equal(held, []string{"10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.0.9"}) {
		t.Errorf("after %d upserts the zone holds %q", upserts, held)
	}
	w.down()
}

func TestABucketsGeneratedNameHasNoReservedPrefix(t *testing.T) {
	w := newWorld(t)
	w.stack = "sthree"
	if w.up(stackWith("", "AWS::S3::Bucket", "")); !strings.HasPrefix(w.ref("It"), "stack-sthree-it-") {
		t.Errorf("it is named %s", w.ref("It"))
	}
	w.down()
}
