//go:build lab

package aws

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	alarms "anneal/internal/provider/aws/cloudwatch"
	"anneal/test/awslab"
)

const (
	alarmAbove = `ComparisonOperator: GreaterThanThreshold, EvaluationPeriods: 2, Threshold: 0.5, `
	alarmOnCPU = alarmAbove + `Namespace: AWS/EC2, MetricName: CPUUtilization, Period: 60, Statistic: Average`
)

var _ = depart("AWS::Logs::LogGroup.LogGroupClass", "no call changes the class of a group")

var _ = register(scenario{
	typ: "AWS::CloudWatch::Alarm",
	stages: []stage{
		{properties: alarmOnCPU, check: func(w *world) {
			a := alarmNamed(w, w.ref("It"))
			w.expect(a, "Threshold", "0.5")
			w.expect(a, "ActionsEnabled", "true")
			w.expect(a, "AlarmArn", w.attribute("Arn"))
		}},
		{properties: alarmOnCPU + `, AlarmDescription: busy, ActionsEnabled: false, DatapointsToAlarm: 1, TreatMissingData: breaching,
			Dimensions: [{Name: InstanceId, Value: i-1}], AlarmActions: [!Sub "arn:aws:sns:${AWS::Region}:${AWS::AccountId}:busy"]`, check: func(w *world) {
			a := alarmNamed(w, w.ref("It"))
			w.expect(a, "AlarmDescription", "busy")
			w.expect(a, "ActionsEnabled", "false")
			w.expect(a, "DatapointsToAlarm", "1")
			w.expect(a, "TreatMissingData", "breaching")
			w.expect(a, "Dimensions.Value", "i-1")
			w.expect(a, "AlarmActions", w.cloud.ARN("sns", "busy"))
		}},
		{properties: alarmAbove + `Metrics: [{Id: twice, Expression: cpu*2},
			{Id: cpu, ReturnData: false, MetricStat: {Period: 60, Stat: Average, Metric: {Namespace: AWS/EC2, MetricName: CPUUtilization}}}]`, check: func(w *world) {
			a := alarmNamed(w, w.ref("It"))
			w.expect(a, "Metrics.Expression", "cpu*2")
			w.expect(a, "Metrics.MetricStat.Period", "60")
			w.expect(a, "AlarmActions")
		}},
		{properties: alarmOnCPU + `, AlarmName: anneal test`, replaces: true, check: func(w *world) {
			w.expect(alarmNamed(w, "anneal test"), "AlarmName", w.ref("It"))
		}},
	},
	tags: func(w *world) any {
		return must(alarmClient(w).ListTagsForResource(w.ctx, &cloudwatch.ListTagsForResourceInput{ResourceARN: new(w.attribute("Arn"))}))(w).Tags
	},
	addTag: func(w *world, key, text string) {
		must(alarmClient(w).TagResource(w.ctx, &cloudwatch.TagResourceInput{ResourceARN: new(w.attribute("Arn")), Tags: []types.Tag{{Key: &key, Value: &text}}}))(w)
	},
}, scenario{
	typ: "AWS::Logs::LogGroup",
	stages: []stage{
		{properties: ``, check: logGroupKeeps()},
		{properties: `RetentionInDays: 7`, check: logGroupKeeps("7")},
		{properties: `Tags: [{Key: own, Value: tag}]`, check: logGroupKeeps()},
		{properties: `LogGroupName: /anneal/test, RetentionInDays: "14"`, replaces: true, check: logGroupKeeps("14")},
	},
	tags: func(w *world) any {
		return must(client(w, cloudwatchlogs.NewFromConfig).ListTagsForResource(w.ctx, &cloudwatchlogs.ListTagsForResourceInput{ResourceArn: logGroupARN(w)}))(w).Tags
	},
	addTag: func(w *world, key, text string) {
		request := &cloudwatchlogs.TagResourceInput{ResourceArn: logGroupARN(w), Tags: map[string]string{key: text}}
		must(client(w, cloudwatchlogs.NewFromConfig).TagResource(w.ctx, request))(w)
	},
})

func alarmClient(w *world) *cloudwatch.Client {
	return cloudwatch.NewFromConfig(w.Config, alarms.InJSON)
}

func alarmNamed(w *world, name string) []types.MetricAlarm {
	return must(alarmClient(w).DescribeAlarms(w.ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: []string{name}}))(w).MetricAlarms
}

func logGroupARN(w *world) *string { return new(strings.TrimSuffix(w.attribute("Arn"), ":*")) }

func logGroupKeeps(days ...string) func(*world) {
	return func(w *world) {
		listed := must(client(w, cloudwatchlogs.NewFromConfig).DescribeLogGroups(w.ctx, &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: new(w.ref("It"))}))(w)
		w.expect(listed, "LogGroups.LogGroupName", w.ref("It"))
		w.expect(listed, "LogGroups.RetentionInDays", days...)
	}
}

func TestAlarmOverwritesNone(t *testing.T) {
	w := newWorld(t)
	must(alarmClient(w).PutMetricAlarm(w.ctx, &cloudwatch.PutMetricAlarmInput{
		AlarmName: new("anneal-taken"), ComparisonOperator: "LessThanThreshold", EvaluationPeriods: new(int32(1)), Threshold: new(9.0),
		Namespace: new("theirs"), MetricName: new("load"), Period: new(int32(60)), Statistic: "Sum",
	}))(w)
	failsWith(w, w.try(stackWith("", "AWS::CloudWatch::Alarm", alarmOnCPU+", AlarmName: anneal-taken")), "anneal-taken exists already")
	w.up(stackWith("", "AWS::CloudWatch::Alarm", alarmOnCPU))
	w.expect(alarmNamed(w, "anneal-taken"), "Threshold", "9")
	must(alarmClient(w).DeleteAlarms(w.ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{"anneal-taken"}}))(w)
	w.down()
}

// Moto lacks the calls that change a group's key, so they are answered on the wire.
func TestLogGroupChangesItsKey(t *testing.T) {
	w := newWorld(t)
	w.up(stackWith("", "AWS::Logs::LogGroup", ""))
	var sent []string
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if !strings.HasSuffix(call.Operation, "KmsKey") {
			return forward()
		}
		sent = append(sent, fmt.Sprint(call.Operation, " ", strings.Contains(call.Body, `"kmsKeyId":"the-key"`)))
		return httptest.NewRecorder().Result(), nil
	})
	w.up(stackWith("", "AWS::Logs::LogGroup", "KmsKeyId: the-key"))
	w.up(stackWith("", "AWS::Logs::LogGroup", ""))
	if want := []string{"AssociateKmsKey true", "DisassociateKmsKey false"}; !slices.Equal(sent, want) {
		t.Errorf("it sent %q, want %q", sent, want)
	}
	w.down()
}
