//go:build lab

package aws

import (
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

var _ = register(withEC2Tags(scenario{
	typ: "AWS::EC2::VPC", unset: []string{"Ipv6CidrBlocks"},
	stages: []stage{
		{properties: `CidrBlock: 10.0.0.0/16, InstanceTenancy: dedicated`, check: vpcIs("10.0.0.0/16", "dedicated", "true", "false")},
		{properties: `CidrBlock: 10.0.0.0/16, EnableDnsHostnames: true`, check: vpcIs("10.0.0.0/16", "default", "true", "true")},
		{properties: `CidrBlock: 10.0.0.0/16, EnableDnsSupport: "false"`, check: vpcIs("10.0.0.0/16", "default", "false", "false")},
		{properties: `CidrBlock: 10.1.0.0/16`, replaces: true, check: vpcIs("10.1.0.0/16", "default", "true", "false")},
	},
}))

func vpcIs(block, tenancy, dns, hostnames string) func(*world) {
	return func(w *world) {
		c, id := client(w, ec2.NewFromConfig), w.ref("It")
		vpcs := must(c.DescribeVpcs(w.ctx, &ec2.DescribeVpcsInput{VpcIds: []string{id}}))(w)
		w.expect(vpcs, "Vpcs.CidrBlock", block)
		w.expect(vpcs, "Vpcs.InstanceTenancy", tenancy)
		w.expect(must(c.DescribeVpcAttribute(w.ctx, &ec2.DescribeVpcAttributeInput{VpcId: &id, Attribute: "enableDnsSupport"}))(w), "EnableDnsSupport.Value", dns)
		w.expect(must(c.DescribeVpcAttribute(w.ctx, &ec2.DescribeVpcAttributeInput{VpcId: &id, Attribute: "enableDnsHostnames"}))(w), "EnableDnsHostnames.Value", hostnames)
	}
}

// withEC2Tags suits a type whose stored id is one that EC2 tags.
func withEC2Tags(s scenario) scenario {
	s.tags = func(w *world) any {
		filters := []types.Filter{{Name: new("resource-id"), Values: []string{w.object("It").ID}}}
		return must(client(w, ec2.NewFromConfig).DescribeTags(w.ctx, &ec2.DescribeTagsInput{Filters: filters}))(w).Tags
	}
	s.addTag = func(w *world, key, text string) {
		request := &ec2.CreateTagsInput{Resources: []string{w.object("It").ID}, Tags: []types.Tag{{Key: &key, Value: &text}}}
		must(client(w, ec2.NewFromConfig).CreateTags(w.ctx, request))(w)
	}
	return s
}
