// Package elb holds load balancers of both generations.
package elb

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	elbv1 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const longestName = 32

type service struct {
	*elbv2.Client
	cloud *api.Cloud
}

// Register adds the package's types to a catalog.
func Register(catalog *resource.Catalog, cloud *api.Cloud) {
	s := service{elbv2.NewFromConfig(cloud.Config), cloud}
	catalog.Add(s.balancer(), s.targetGroup(), s.listener(), s.rule(), classic{elbv1.NewFromConfig(cloud.Config), cloud}.balancer())
}

// orderings are what a balancer of either generation waits for. AWS tries a write to the
// bucket when logs are turned on, and will not detach a gateway that a balancer's addresses use.
var orderings = []resource.Ordering{
	{Type: "AWS::EC2::VPCGatewayAttachment", When: func(own, other value.Value) bool {
		return own.Get("Scheme").Str() != "internal" && other.Has("InternetGatewayId")
	}},
	{Type: "AWS::S3::BucketPolicy", When: func(own, other value.Value) bool {
		for _, attribute := range own.Get("LoadBalancerAttributes").Items() {
			if value.MayEqual(attribute.Get("Value"), other.Get("Bucket")) {
				return true
			}
		}
		return own.Has("AccessLoggingPolicy")
	}},
}

// securityGroups returns the groups that a balancer is to have: with none named, its VPC's default one.
func securityGroups(ctx context.Context, cloud *api.Cloud, inputs value.Value, vpc *string) ([]string, error) {
	if named := inputs.Get("SecurityGroups").Strings(); len(named) > 0 {
		return named, nil
	}
	out, err := ec2.NewFromConfig(cloud.Config).DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{Filters: []ec2types.Filter{
		{Name: new("vpc-id"), Values: []string{aws.ToString(vpc)}}, {Name: new("group-name"), Values: []string{"default"}},
	}})
	if err != nil {
		return nil, err
	}
	if len(out.SecurityGroups) == 0 {
		return nil, fmt.Errorf("%s has no default security group to return to; give SecurityGroups", aws.ToString(vpc))
	}
	return []string{aws.ToString(out.SecurityGroups[0].GroupId)}, nil
}

// comesOrGoes reports whether a list is empty on one side of a change only.
func comesOrGoes(name string, before, after value.Value) bool {
	return before.Get(name).IsZero() != after.Get(name).IsZero()
}

// oneOf is the Validate of a type that needs exactly one of two lists.
func oneOf(first, second string) func(value.Value) []resource.Problem {
	return func(inputs value.Value) []resource.Problem {
		switch a, b := inputs.Get(first), inputs.Get(second); {
		case a.IsZero() && b.IsZero():
			return []resource.Problem{{Message: fmt.Sprintf("it needs %s or %s", first, second)}}
		case a.Len() > 0 && b.Len() > 0:
			return []resource.Problem{{Path: []string{second}, Message: fmt.Sprintf("%s and %s cannot both be given", first, second), Hint: "keep one"}}
		}
		return nil
	}
}
