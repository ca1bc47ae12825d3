package elb

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const attributesAtOnce = 20

type balancerEdit = plain.Edit[types.LoadBalancer]

func (s service) balancer() resource.Type {
	return tagged(s, plain.Type[types.LoadBalancer]{
		Schema: resource.Schema{
			Name: "AWS::ElasticLoadBalancingV2::LoadBalancer",
			Doc:  "An application, network or gateway load balancer. A network one is replaced to gain its first security group or lose its last.",
			Properties: slices.Concat(
				plain.Text("Name"),
				plain.Default("application", plain.OneOf("Type", "application", "network", "gateway")),
				plain.Default("internet-facing", plain.OneOf("Scheme", "internet-facing", "internal")),
				plain.Default("ipv4", plain.OneOf("IpAddressType", "ipv4", "dualstack", "dualstack-without-public-ipv4")),
				plain.TextList("Subnets", "SecurityGroups"),
				plain.Structs("SubnetMappings", plain.Required(plain.Text("SubnetId")), plain.Text("AllocationId", "PrivateIPv4Address", "IPv6Address")),
				attributesProperty("LoadBalancerAttributes", balancerDefaults),
				plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("LoadBalancerArn", "LoadBalancerName", "LoadBalancerFullName", "DNSName", "CanonicalHostedZoneID", "SecurityGroups"),
			Validate:   oneOf("Subnets", "SubnetMappings"),
			Effect: func(p resource.Property, before, after value.Value) resource.Effect {
				if p.Name == "SecurityGroups" && after.Get("Type").Str() == "network" && comesOrGoes(p.Name, before, after) {
					return resource.Replace
				}
				return p.OnChange
			},
			Claims: addressClaims,
			After:  orderings,
		},
		Name:   plain.Name{Property: "Name", Longest: longestName, Reserved: []string{"internal-"}},
		Create: s.createBalancer,
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := s.DescribeLoadBalancers(ctx, &elbv2.DescribeLoadBalancersInput{Names: []string{obj.Inputs.Get("Name").Str()}})
			if err != nil || len(out.LoadBalancers) == 0 {
				return "", api.IgnoringNotFound(err)
			}
			return aws.ToString(out.LoadBalancers[0].LoadBalancerArn), nil
		},
		Read: s.listBalancers, Survey: survey(s.listBalancers, s.describeTags), State: balancerState,
		Describe: func(obj resource.Object, b types.LoadBalancer) map[string]any {
			_, fullName, _ := strings.Cut(obj.ID, ":loadbalancer/")
			return map[string]any{
				"LoadBalancerArn": obj.ID, "LoadBalancerName": b.LoadBalancerName, "LoadBalancerFullName": fullName,
				"DNSName": b.DNSName, "CanonicalHostedZoneID": b.CanonicalHostedZoneId, "SecurityGroups": append([]string{}, b.SecurityGroups...),
			}
		},
		Steps: s.balancerSteps(),
		Found: s.foundOnBalancer, Compare: plain.Comparison{Verbatim: []string{"LoadBalancerAttributes"}},
		Delete: func(ctx context.Context, e balancerEdit) error {
			return api.Err(s.DeleteLoadBalancer(ctx, &elbv2.DeleteLoadBalancerInput{LoadBalancerArn: &e.ID}))
		},
	})
}

func (s service) createBalancer(ctx context.Context, obj resource.Object) (string, error) {
	fields := api.Pick(obj.Inputs, "Name", "Type", "Scheme", "IpAddressType", "Subnets", "SubnetMappings", "SecurityGroups")
	if fields.Get("Type").Str() == "gateway" {
		fields = fields.Without("Scheme") // it can have none
	}
	out, err := api.Send(ctx, s.CreateLoadBalancer, &elbv2.CreateLoadBalancerInput{Tags: tagsFor(obj)}, fields)
	if err != nil {
		return "", err
	}
	return aws.ToString(out.LoadBalancers[0].LoadBalancerArn), nil
}

// listBalancers lists them all, since a request that names some fails if one is gone.
func (s service) listBalancers(ctx context.Context, _ []resource.Object) (map[string]types.LoadBalancer, error) {
	all, err := api.Pages(ctx, elbv2.NewDescribeLoadBalancersPaginator(s, nil),
		func(page *elbv2.DescribeLoadBalancersOutput) []types.LoadBalancer { return page.LoadBalancers })
	return plain.Index(all, func(b types.LoadBalancer) *string { return b.LoadBalancerArn }), err
}

func balancerState(b types.LoadBalancer) (plain.Phase, string) {
	switch {
	case b.State == nil || b.State.Code == types.LoadBalancerStateEnumProvisioning:
		return plain.Pending, "provisioning"
	case b.State.Code == types.LoadBalancerStateEnumFailed:
		return plain.Broken, strings.TrimSuffix("failed: "+aws.ToString(b.State.Reason), ": ")
	}
	return plain.Ready, ""
}

func addressClaims(inputs value.Value) (claims []resource.Claim) {
	for _, mapping := range inputs.Get("SubnetMappings").Items() {
		if id := mapping.Get("AllocationId"); !id.IsZero() {
			claims = append(claims, resource.Claim{Key: value.List(value.String("association"), id), Property: "SubnetMappings"})
		}
		if address := mapping.Get("PrivateIPv4Address"); !address.IsZero() {
			claims = append(claims, resource.Claim{Key: value.List(value.String("private address"), mapping.Get("SubnetId"), address), Property: "SubnetMappings"})
		}
	}
	return claims
}

func (s service) balancerSteps() []plain.Step[types.LoadBalancer] {
	return []plain.Step[types.LoadBalancer]{
		{Properties: []string{"Subnets", "SubnetMappings"}, Apply: func(ctx context.Context, e balancerEdit) error {
			return api.Err(api.Send(ctx, s.SetSubnets, &elbv2.SetSubnetsInput{LoadBalancerArn: &e.ID}, api.Pick(e.Inputs, "Subnets", "SubnetMappings")))
		}},
		{Properties: []string{"IpAddressType"}, Apply: func(ctx context.Context, e balancerEdit) error {
			return api.Err(api.Send(ctx, s.SetIpAddressType, &elbv2.SetIpAddressTypeInput{LoadBalancerArn: &e.ID}, api.Pick(e.Inputs, "IpAddressType")))
		}},
		{Properties: []string{"SecurityGroups"}, Apply: func(ctx context.Context, e balancerEdit) error {
			if e.Current.Type != types.LoadBalancerTypeEnumApplication && e.Inputs.Get("SecurityGroups").IsZero() {
				return nil // it has never had any
			}
			groups, err := securityGroups(ctx, s.cloud, e.Inputs, e.Current.VpcId)
			if err != nil {
				return err
			}
			return api.Err(s.SetSecurityGroups(ctx, &elbv2.SetSecurityGroupsInput{LoadBalancerArn: &e.ID, SecurityGroups: groups}))
		}},
		attributesStep("LoadBalancerAttributes", balancerDefaults, func(ctx context.Context, e balancerEdit, attributes map[string]string) error {
			// In the order of their keys, the settings of each log, which AWS checks together, are all in the first batch.
			return api.InBatches(plain.TagList[types.LoadBalancerAttribute](attributes), attributesAtOnce, func(some []types.LoadBalancerAttribute) error {
				return api.Err(s.ModifyLoadBalancerAttributes(ctx, &elbv2.ModifyLoadBalancerAttributesInput{LoadBalancerArn: &e.ID, Attributes: some}))
			})
		}),
	}
}
