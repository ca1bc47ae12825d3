//go:build lab

package awse2e

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"anneal/test/awslab"
)

func sorted(texts []string) []string { return slices.Sorted(slices.Values(texts)) }

// image returns one that both moto and AWS have.
func (w *world) image() string {
	return w.setting("/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2")
}

func (w *world) setting(name string) string {
	w.Helper()
	return *must(ssm.NewFromConfig(w.Config).GetParameter(w.ctx, &ssm.GetParameterInput{Name: &name}))(w).Parameter.Value
}

func (w *world) subnetsTagged(key string) []string {
	request := &ec2.DescribeSubnetsInput{Filters: []types.Filter{{Name: new("tag-key"), Values: []string{key}}}}
	return awslab.Dig(must(ec2.NewFromConfig(w.Config).DescribeSubnets(w.ctx, request))(w), "Subnets.SubnetId")
}

func (w *world) targets(group string) []string {
	health := must(elasticloadbalancingv2.NewFromConfig(w.Config).DescribeTargetHealth(w.ctx, &elasticloadbalancingv2.DescribeTargetHealthInput{TargetGroupArn: &group}))(w)
	var ids []string
	for _, target := range health.TargetHealthDescriptions {
		if state := target.TargetHealth; state.State != "draining" && state.Reason != "Target.NotRegistered" {
			ids = append(ids, *target.Target.Id)
		}
	}
	return sorted(ids)
}

// census counts the account's objects by kind, and the parts within them that stacks add.
func (w *world) census() map[string]int {
	counts, compute := map[string]int{}, ec2.NewFromConfig(w.Config)
	dns, balancing := route53.NewFromConfig(w.Config), elasticloadbalancingv2.NewFromConfig(w.Config)
	for _, entry := range w.Holdings(w.T) {
		kind, id, _ := strings.Cut(entry, " ")
		switch counts[kind]++; kind {
		case "TargetGroupArn":
			counts["target"] += len(w.targets(id))
		case "LoadBalancerArn":
			counts["listener"] += len(must(balancing.DescribeListeners(w.ctx, &elasticloadbalancingv2.DescribeListenersInput{LoadBalancerArn: &id}))(w).Listeners)
		}
	}
	for _, zone := range must(dns.ListHostedZones(w.ctx, nil))(w).HostedZones {
		counts["record"] += len(must(dns.ListResourceRecordSets(w.ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: zone.Id}))(w).ResourceRecordSets)
	}
	tables := must(compute.DescribeRouteTables(w.ctx, nil))(w)
	counts["route"] = len(awslab.Dig(tables, "RouteTables.Routes.DestinationCidrBlock"))
	counts["association"] = len(awslab.Dig(tables, "RouteTables.Associations.SubnetId"))
	groups := must(compute.DescribeSecurityGroups(w.ctx, nil))(w)
	counts["rule"] = len(awslab.Dig(groups, "SecurityGroups.IpPermissions.UserIdGroupPairs.GroupId")) + len(awslab.Dig(groups, "SecurityGroups.IpPermissions.IpRanges.CidrIp"))
	counts["subnet tag"] = len(awslab.Dig(must(compute.DescribeSubnets(w.ctx, nil))(w), "Subnets.Tags.Key"))
	return counts
}
