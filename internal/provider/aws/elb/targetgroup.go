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

type groupEdit = plain.Edit[types.TargetGroup]

func (s service) targetGroup() resource.Type {
	return tagged(s, plain.Type[types.TargetGroup]{
		Schema: resource.Schema{
			Name: "AWS::ElasticLoadBalancingV2::TargetGroup", HeldByUsers: true,
			Doc: "The targets that a load balancer forwards to. An update leaves alone those that something else registered.",
			Properties: slices.Concat(
				plain.Text("Name", "Protocol", "ProtocolVersion", "VpcId", "IpAddressType", "HealthCheckProtocol", "HealthCheckPort", "HealthCheckPath"),
				plain.Default("instance", plain.OneOf("TargetType", "instance", "ip", "lambda", "alb")),
				plain.Integer("Port", "HealthCheckIntervalSeconds", "HealthCheckTimeoutSeconds", "HealthyThresholdCount", "UnhealthyThresholdCount"),
				plain.Boolean("HealthCheckEnabled"),
				plain.Struct("Matcher", plain.Text("HttpCode", "GrpcCode")),
				plain.Structs("Targets", plain.Required(plain.Text("Id")), plain.Integer("Port"), plain.Text("AvailabilityZone")),
				attributesProperty("TargetGroupAttributes", targetGroupDefaults),
				plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("TargetGroupArn", "TargetGroupName", "TargetGroupFullName", "LoadBalancerArns"),
			Validate:   validateTargetGroup,
			After: []resource.Ordering{{Type: "AWS::Lambda::Permission", When: func(own, _ value.Value) bool {
				return own.Get("TargetType").Str() == "lambda"
			}}},
		},
		Name: plain.Name{Property: "Name", Longest: longestName},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			fields := append([]string{"Name", "TargetType", "Protocol", "ProtocolVersion", "Port", "VpcId", "IpAddressType"}, healthCheckProperties...)
			out, err := api.Send(ctx, s.CreateTargetGroup, &elbv2.CreateTargetGroupInput{Tags: tagsFor(obj)}, api.Pick(obj.Inputs, fields...))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.TargetGroups[0].TargetGroupArn), nil
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := s.DescribeTargetGroups(ctx, &elbv2.DescribeTargetGroupsInput{Names: []string{obj.Inputs.Get("Name").Str()}})
			if err != nil || len(out.TargetGroups) == 0 {
				return "", api.IgnoringNotFound(err)
			}
			return aws.ToString(out.TargetGroups[0].TargetGroupArn), nil
		},
		Read: s.listTargetGroups, Survey: survey(s.listTargetGroups, s.describeTags),
		Describe: func(obj resource.Object, g types.TargetGroup) map[string]any {
			return map[string]any{
				"TargetGroupArn": obj.ID, "TargetGroupName": g.TargetGroupName, "TargetGroupFullName": obj.ID[strings.LastIndex(obj.ID, ":")+1:],
				"LoadBalancerArns": append([]string{}, g.LoadBalancerArns...),
			}
		},
		Steps: []plain.Step[types.TargetGroup]{
			{Properties: healthCheckProperties, Apply: s.setHealthCheck},
			attributesStep("TargetGroupAttributes", targetGroupDefaults, func(ctx context.Context, e groupEdit, attributes map[string]string) error {
				return api.Err(s.ModifyTargetGroupAttributes(ctx, &elbv2.ModifyTargetGroupAttributesInput{
					TargetGroupArn: &e.ID, Attributes: plain.TagList[types.TargetGroupAttribute](attributes),
				}))
			}),
			{Properties: []string{"Targets"}, AfterCreate: true, Apply: s.setTargets},
		},
		Found:   s.foundOnTargetGroup,
		Compare: plain.Comparison{Shared: []string{"Targets"}, Verbatim: []string{"TargetGroupAttributes"}, Spelling: spelling},
		Delete: func(ctx context.Context, e groupEdit) error {
			return api.Err(s.DeleteTargetGroup(ctx, &elbv2.DeleteTargetGroupInput{TargetGroupArn: &e.ID}))
		},
	})
}

func validateTargetGroup(inputs value.Value) (problems []resource.Problem) {
	kind := inputs.Get("TargetType")
	for _, name := range []string{"Protocol", "Port", "VpcId"} {
		switch v := inputs.Get(name); {
		case kind.IsUnknown() || v.IsUnknown():
		case kind.Str() == "lambda" && !v.IsZero():
			problems = append(problems, resource.Problem{Path: []string{name}, Message: "a group of TargetType lambda has no " + name, Hint: "remove it"})
		case kind.Str() != "lambda" && v.IsZero():
			problems = append(problems, resource.Problem{Message: "it needs " + name + ", unless its TargetType is lambda"})
		}
	}
	return problems
}

func (s service) listTargetGroups(ctx context.Context, _ []resource.Object) (map[string]types.TargetGroup, error) {
	all, err := api.Pages(ctx, elbv2.NewDescribeTargetGroupsPaginator(s, nil),
		func(page *elbv2.DescribeTargetGroupsOutput) []types.TargetGroup { return page.TargetGroups })
	return plain.Index(all, func(g types.TargetGroup) *string { return g.TargetGroupArn }), err
}

// setTargets deregisters first, since a group has room for only one function or balancer.
// It does so one at a time, so that a target that is gone already holds up no other.
func (s service) setTargets(ctx context.Context, e groupEdit) error {
	for _, target := range e.Dropped("Targets") {
		_, err := api.Send(ctx, s.DeregisterTargets, &elbv2.DeregisterTargetsInput{TargetGroupArn: &e.ID}, value.Null.With("Targets", value.List(target)))
		if api.Ignoring(err, "InvalidTarget") != nil {
			return err
		}
	}
	if e.Inputs.Get("Targets").IsZero() {
		return nil
	}
	return api.Err(api.Send(ctx, s.RegisterTargets, &elbv2.RegisterTargetsInput{TargetGroupArn: &e.ID}, api.Pick(e.Inputs, "Targets")))
}
