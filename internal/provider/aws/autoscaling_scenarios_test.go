//go:build lab

package aws

import (
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/test/awslab"
)

const (
	scalingLaunch = "Launch: {Type: AWS::AutoScaling::LaunchConfiguration, Properties: {ImageId: " + anyImage + ", InstanceType: t3.nano}}\n"
	scalingIdle   = "MinSize: 0, MaxSize: 3, VPCZoneIdentifier: [!Ref A], LaunchConfigurationName: !Ref Launch"
)

var _ = register(
	scenario{
		typ: "AWS::AutoScaling::AutoScalingGroup",
		support: twoSubnets + scalingLaunch + strings.Replace(elbPool, "ip}", "instance}", 1) +
			"Classic: {Type: AWS::ElasticLoadBalancing::LoadBalancer, Properties: {Scheme: internal, Subnets: [!Ref A], SecurityGroups: [!GetAtt VPC.DefaultSecurityGroup], Listeners: [" + classicWeb + "]}}\n" +
			"Template: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: " + anyImage + ", InstanceType: t3.nano}}}\n",
		stages: []stage{
			{properties: scalingIdle, check: func(w *world) {
				w.expect(scalingDescribe(w), "LaunchConfigurationName", w.ref("Launch"))
				w.expect(scalingDescribe(w), "Instances.LifecycleState")
			}},
			{
				properties: `MinSize: 1, MaxSize: 2, DesiredCapacity: 1, VPCZoneIdentifier: [!Ref A, !Ref B], HealthCheckType: ELB, HealthCheckGracePeriod: 900,
					LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber},
					TargetGroupARNs: [!Ref Pool], LoadBalancerNames: [!Ref Classic]`,
				check: func(w *world) {
					g := scalingDescribe(w)
					w.expect(g, "MaxSize", "2")
					w.expect(g, "Instances.LifecycleState", "InService")
					w.expect(g, "LaunchTemplate.LaunchTemplateId", w.ref("Template"))
					w.expect(g, "HealthCheckType", "ELB")
					w.expect(g, "HealthCheckGracePeriod", "900")
					w.expect(g, "TargetGroupARNs", w.ref("Pool"))
					w.expect(g, "LoadBalancerNames", w.ref("Classic"))
					w.expect(map[string]any{"Subnets": strings.Split(*g.VPCZoneIdentifier, ",")}, "Subnets", w.ref("A"), w.ref("B"))
				},
			},
			{properties: scalingIdle, check: func(w *world) {
				w.expect(scalingDescribe(w), "HealthCheckType", "EC2")
				w.expect(scalingDescribe(w), "TargetGroupARNs")
				w.expect(scalingDescribe(w), "LoadBalancerNames")
			}},
			{properties: scalingIdle + ", AutoScalingGroupName: anneal-test, Cooldown: 60, TerminationPolicies: [OldestInstance]", replaces: true, check: func(w *world) {
				w.expect(scalingDescribe(w), "AutoScalingGroupName", "anneal-test")
				w.expect(scalingDescribe(w), "DefaultCooldown", "60")
				w.expect(scalingDescribe(w), "TerminationPolicies", "OldestInstance")
			}},
		},
		tags: func(w *world) any { return scalingDescribe(w).Tags },
		addTag: func(w *world, key, text string) {
			tag := types.Tag{ResourceType: new("auto-scaling-group"), ResourceId: new(w.ref("It")), Key: &key, Value: &text, PropagateAtLaunch: new(false)}
			must(client(w, autoscaling.NewFromConfig).CreateOrUpdateTags(w.ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: []types.Tag{tag}}))(w)
		},
	},
	scenario{
		typ: "AWS::AutoScaling::LaunchConfiguration",
		stages: []stage{
			{properties: `InstanceType: t3.nano, ImageId: ` + anyImage, check: scalingLaunchIs("t3.nano", "true", nil)},
			{
				properties: `LaunchConfigurationName: anneal-test, InstanceType: t3.nano, InstanceMonitoring: false, UserData: !Base64 hello,
					BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 20}}], ImageId: ` + anyImage,
				replaces: true, check: scalingLaunchIs("t3.nano", "false", map[string]string{"UserData": "aGVsbG8=", "BlockDeviceMappings.Ebs.VolumeSize": "20"}),
			},
			{properties: `LaunchConfigurationName: anneal-test, InstanceType: t3.micro, ImageId: ` + anyImage, replaces: true, check: scalingLaunchIs("t3.micro", "true", nil)},
		},
	},
	scenario{
		typ: "AWS::AutoScaling::ScalingPolicy", support: twoSubnets + scalingLaunch + scalingGroup("One", scalingIdle) + scalingGroup("Two", scalingIdle),
		stages: []stage{
			{properties: `AutoScalingGroupName: !Ref One, AdjustmentType: ChangeInCapacity, ScalingAdjustment: 1`, check: scalingPolicyIs("One", "ScalingAdjustment", "1")},
			{properties: `AutoScalingGroupName: !Ref One, AdjustmentType: ChangeInCapacity, ScalingAdjustment: -1, Cooldown: 60`, check: scalingPolicyIs("One", "Cooldown", "60")},
			{
				properties: `AutoScalingGroupName: !Ref Two, PolicyType: TargetTrackingScaling,
					TargetTrackingConfiguration: {TargetValue: 50.5, PredefinedMetricSpecification: {PredefinedMetricType: ASGAverageCPUUtilization}}`,
				replaces: true, check: scalingPolicyIs("Two", "TargetTrackingConfiguration.TargetValue", "50.5"),
			},
		},
	},
)

func scalingGroup(name, properties string) string {
	return name + ": {Type: AWS::AutoScaling::AutoScalingGroup, Properties: {" + properties + "}}\n"
}

func scalingStack(properties string) string {
	return stackOf(twoSubnets, scalingLaunch, scalingGroup("It", properties))
}

func scalingDescribe(w *world) types.AutoScalingGroup {
	request := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{w.ref("It")}}
	return must(client(w, autoscaling.NewFromConfig).DescribeAutoScalingGroups(w.ctx, request))(w).AutoScalingGroups[0]
}

func scalingLaunchIs(instanceType, monitored string, more map[string]string) func(*world) {
	return func(w *world) {
		request := &autoscaling.DescribeLaunchConfigurationsInput{LaunchConfigurationNames: []string{w.ref("It")}}
		found := must(client(w, autoscaling.NewFromConfig).DescribeLaunchConfigurations(w.ctx, request))(w).LaunchConfigurations
		w.expect(found, "InstanceType", instanceType)
		w.expect(found, "InstanceMonitoring.Enabled", monitored)
		for path, want := range more {
			w.expect(found, path, want)
		}
	}
}

func scalingPolicyIs(group, path, want string) func(*world) {
	return func(w *world) {
		request := &autoscaling.DescribePoliciesInput{AutoScalingGroupName: new(w.ref(group))}
		found := must(client(w, autoscaling.NewFromConfig).DescribePolicies(w.ctx, request))(w).ScalingPolicies
		w.expect(found, "PolicyARN", w.ref("It"))
		w.expect(found, path, want)
	}
}

func TestScalingGroupKeepsItsSizeAndDrains(t *testing.T) {
	w := newWorld(t)
	w.tags = map[string]string{"team": "a"}
	const tagged = scalingIdle + ", Tags: [{Key: passes, Value: b, PropagateAtLaunch: true}, {Key: stays, Value: c, PropagateAtLaunch: false}]"
	w.up(scalingStack(tagged + ", DesiredCapacity: 1"))
	request := &ec2.DescribeInstancesInput{InstanceIds: awslab.Dig(scalingDescribe(w), "Instances.InstanceId")}
	tags := plain.TagMap(api.ValueOf(must(client(w, ec2.NewFromConfig).DescribeInstances(w.ctx, request))(w).Reservations[0].Instances[0].Tags))
	if tags["team"] != "a" || tags["passes"] != "b" || tags["stays"]+tags[plain.MarkerKey] != "" {
		t.Errorf("the instance's tags are %v", tags)
	}

	resize := &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: new(w.ref("It")), DesiredCapacity: new(int32(2))}
	must(client(w, autoscaling.NewFromConfig).SetDesiredCapacity(w.ctx, resize))(w)
	w.up(scalingStack(tagged + ", DesiredCapacity: 1, HealthCheckGracePeriod: 10"))
	w.expect(scalingDescribe(w), "DesiredCapacity", "2")
	w.up(scalingStack(tagged + ", DesiredCapacity: 3"))
	w.expect(scalingDescribe(w), "DesiredCapacity", "3")

	// Its instances take a while to go.
	name, lingers := w.ref("It"), -1
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		switch {
		case call.Operation == "UpdateAutoScalingGroup" && call.Form().Get("DesiredCapacity") == "0":
			lingers = 3
		case call.Operation == "DescribeAutoScalingGroups" && lingers > 0:
			lingers--
			return elbAnswer(call, "<AutoScalingGroups><member><AutoScalingGroupName>"+name+
				"</AutoScalingGroupName><Instances><member><LifecycleState>Terminating</LifecycleState></member></Instances></member></AutoScalingGroups>")
		case call.Operation == "DeleteAutoScalingGroup" && lingers != 0:
			t.Error("it was deleted before it had drained")
		}
		return forward()
	})
	w.down()
}

func TestScalingGroupSaysWhyItCannotLaunch(t *testing.T) {
	w := newWorld(t)
	w.up(scalingStack(scalingIdle))
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation == "DescribeScalingActivities" {
			return elbAnswer(call, "<Activities><member><StatusCode>Failed</StatusCode><StatusMessage>no such key pair</StatusMessage></member></Activities>")
		}
		response, err := forward()
		if err != nil {
			return nil, err
		}
		return elbRewrite(response, "InService", "Pending")
	})
	failsWith(w, w.try(scalingStack(scalingIdle+", DesiredCapacity: 1")), "cannot launch instances: no such key pair")
	w.wire.Inject()
	w.down()
}

// moto takes these settings and forgets them, so the requests are the witness.
func TestScalingGroupSettingsComeAndGo(t *testing.T) {
	w := newWorld(t)
	w.up(scalingStack(scalingIdle))
	const settings = ", Cooldown: 60, DefaultInstanceWarmup: 5, MaxInstanceLifetime: 86400, CapacityRebalance: true, TerminationPolicies: [OldestInstance], PlacementGroup: near"
	elbExpectForm(w, elbIntercept(w, "UpdateAutoScalingGroup", scalingStack(scalingIdle+settings)), map[string]string{
		"DefaultCooldown": "60", "DefaultInstanceWarmup": "5", "MaxInstanceLifetime": "86400", "CapacityRebalance": "true",
		"TerminationPolicies.member.1": "OldestInstance", "PlacementGroup": "near",
	})
	elbExpectForm(w, elbIntercept(w, "UpdateAutoScalingGroup", scalingStack(scalingIdle)), map[string]string{
		"DefaultCooldown": "300", "DefaultInstanceWarmup": "-1", "MaxInstanceLifetime": "0", "CapacityRebalance": "false",
		"TerminationPolicies.member.1": "Default", "PlacementGroup": "",
	})

	const mixed = "MinSize: 0, MaxSize: 3, VPCZoneIdentifier: [!Ref A], MixedInstancesPolicy: {InstancesDistribution: {OnDemandBaseCapacity: 1}, " +
		"LaunchTemplate: {LaunchTemplateSpecification: {LaunchTemplateName: t, Version: 1}, Overrides: [{InstanceType: t3.micro}]}}"
	elbExpectForm(w, elbIntercept(w, "UpdateAutoScalingGroup", scalingStack(mixed)), map[string]string{
		"MixedInstancesPolicy.InstancesDistribution.OnDemandBaseCapacity":                "1",
		"MixedInstancesPolicy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity": "100",
		"MixedInstancesPolicy.LaunchTemplate.Overrides.member.1.InstanceType":            "t3.micro",
	})

	w.up(scalingStack(scalingIdle + ", MetricsCollection: [{Granularity: 1Minute, Metrics: [GroupMinSize]}]"))
	w.expect(scalingDescribe(w), "EnabledMetrics.Metric", "GroupMinSize")
	elbExpectForm(w, elbIntercept(w, "DisableMetricsCollection", scalingStack(scalingIdle)), map[string]string{"Metrics.member.1": "GroupMinSize"})

	const notified = ", NotificationConfigurations: [{TopicARN: topic, NotificationTypes: ['autoscaling:EC2_INSTANCE_LAUNCH']}]"
	elbExpectForm(w, elbIntercept(w, "PutNotificationConfiguration", scalingStack(scalingIdle+notified)),
		map[string]string{"TopicARN": "topic", "NotificationTypes.member.1": "autoscaling:EC2_INSTANCE_LAUNCH"})
	elbExpectForm(w, elbIntercept(w, "DeleteNotificationConfiguration", scalingStack(scalingIdle)), map[string]string{"TopicARN": "topic"})
	w.down()
}
