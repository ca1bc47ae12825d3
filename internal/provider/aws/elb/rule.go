package elb

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) rule() resource.Type {
	return tagged(s, plain.Type[types.Rule]{
		Schema: resource.Schema{
			Name: "AWS::ElasticLoadBalancingV2::ListenerRule",
			Doc:  "What a listener does with the requests that meet some conditions. Two rules cannot swap priorities in one run.",
			Properties: plain.Required(
				plain.Text("ListenerArn"), plain.Integer("Priority"), actionsProperty("Actions"), plain.Structs("Conditions", plain.Like[types.RuleCondition]()),
			),
			Attributes: plain.Attributes("RuleArn", "IsDefault"),
			Claims: func(inputs value.Value) []resource.Claim {
				return append(plain.Unique("rule priority", "ListenerArn", "Priority")(inputs), targetGroupClaims(inputs, "Actions")...)
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			out, err := api.Send(ctx, s.CreateRule, &elbv2.CreateRuleInput{Tags: tagsFor(obj)}, api.Pick(obj.Inputs, "ListenerArn", "Priority", "Actions", "Conditions"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.Rules[0].RuleArn), nil
		},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			rules, err := s.rulesOf(ctx, obj.Inputs.Get("ListenerArn").Str())
			if i := slices.IndexFunc(rules, func(r types.Rule) bool { return hasPriority(r, obj) }); i >= 0 {
				return aws.ToString(rules[i].RuleArn), nil
			}
			return "", err
		},
		Read: byParent(":listener-rule/", ":listener/", s.rulesOf, func(r types.Rule) *string { return r.RuleArn }),
		Describe: func(obj resource.Object, r types.Rule) map[string]any {
			return map[string]any{"RuleArn": obj.ID, "IsDefault": aws.ToBool(r.IsDefault)}
		},
		Steps: []plain.Step[types.Rule]{
			{Properties: []string{"Actions", "Conditions"}, Apply: func(ctx context.Context, e plain.Edit[types.Rule]) error {
				return api.Err(api.Send(ctx, s.ModifyRule, &elbv2.ModifyRuleInput{RuleArn: &e.ID}, api.Pick(e.Inputs, "Actions", "Conditions")))
			}},
			{Properties: []string{"Priority"}, Apply: func(ctx context.Context, e plain.Edit[types.Rule]) error {
				if hasPriority(e.Current, e.Object) {
					return nil
				}
				return api.Err(s.SetRulePriorities(ctx, &elbv2.SetRulePrioritiesInput{
					RulePriorities: []types.RulePriorityPair{{RuleArn: &e.ID, Priority: api.Int32(e.Inputs.Get("Priority"))}},
				}))
			}},
		},
		Found: foundOnRule, Compare: plain.Comparison{Spelling: spelling},
		Delete: func(ctx context.Context, e plain.Edit[types.Rule]) error {
			return api.Err(s.DeleteRule(ctx, &elbv2.DeleteRuleInput{RuleArn: &e.ID}))
		},
	})
}

func hasPriority(r types.Rule, obj resource.Object) bool {
	return aws.ToString(r.Priority) == value.Text(obj.Inputs.Get("Priority").Reveal())
}

func (s service) rulesOf(ctx context.Context, listener string) ([]types.Rule, error) {
	rules, err := api.Pages(ctx, elbv2.NewDescribeRulesPaginator(s, &elbv2.DescribeRulesInput{ListenerArn: &listener}),
		func(page *elbv2.DescribeRulesOutput) []types.Rule { return page.Rules })
	return rules, api.IgnoringNotFound(err)
}
