package autoscaling

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var policySettings = []string{
	"PolicyType", "AdjustmentType", "ScalingAdjustment", "Cooldown", "MinAdjustmentMagnitude", "MetricAggregationType",
	"EstimatedInstanceWarmup", "StepAdjustments", "TargetTrackingConfiguration", "PredictiveScalingConfiguration",
}

func (s service) policy() resource.Type {
	l := listing[types.ScalingPolicy]{"PolicyName", s.listPolicies, func(p types.ScalingPolicy) *string { return p.PolicyName }}
	return plain.New(s.cloud, plain.Type[types.ScalingPolicy]{
		Schema: resource.Schema{
			Name: "AWS::AutoScaling::ScalingPolicy", Doc: "How a scaling group grows and shrinks.",
			Properties: slices.Concat(
				plain.Required(plain.Text("AutoScalingGroupName")),
				plain.Default("SimpleScaling", plain.OneOf("PolicyType", "SimpleScaling", "StepScaling", "TargetTrackingScaling", "PredictiveScaling")),
				plain.Text("AdjustmentType", "MetricAggregationType"),
				plain.Integer("ScalingAdjustment", "Cooldown", "MinAdjustmentMagnitude", "EstimatedInstanceWarmup"),
				plain.Structs("StepAdjustments", plain.Like[types.StepAdjustment]()),
				plain.Struct("TargetTrackingConfiguration", plain.Like[types.TargetTrackingConfiguration]()),
				plain.Struct("PredictiveScalingConfiguration", plain.Like[types.PredictiveScalingConfiguration]()),
			),
			Attributes: plain.Attributes("Arn", "PolicyName"),
			Reference:  func(_, attributes value.Value) value.Value { return attributes.Get("Arn") },
			Validate:   validatePolicy,
			Claims: func(inputs value.Value) []resource.Claim {
				metric := inputs.Get("TargetTrackingConfiguration").Without("TargetValue", "DisableScaleIn")
				if metric.Len() == 0 {
					return nil
				}
				key := value.List(value.String("tracked metric"), inputs.Get("AutoScalingGroupName"), metric)
				return []resource.Claim{{Key: key, Property: "TargetTrackingConfiguration"}}
			},
		},
		// No template gives the name, and a generated one holds the marker's token.
		Name:   plain.Name{Property: l.property, Longest: longestName},
		Create: s.putPolicy, Find: l.occupant, Read: s.readPolicies,
		Describe: func(_ resource.Object, p types.ScalingPolicy) map[string]any {
			return map[string]any{"Arn": p.PolicyARN, "PolicyName": p.PolicyName}
		},
		Steps: []plain.Step[types.ScalingPolicy]{{Properties: policySettings, Apply: func(ctx context.Context, e plain.Edit[types.ScalingPolicy]) error {
			e.Inputs = e.Inputs.With(l.property, api.ValueOf(e.Current.PolicyName))
			return api.Err(s.putPolicy(ctx, e.Object))
		}}},
		Found: func(_ context.Context, p plain.Subject[types.ScalingPolicy]) (value.Value, error) {
			// AWS drops the settings that the kind of policy has no use for.
			return plain.Told(plain.Held(p.Current, append([]string{"AutoScalingGroupName"}, policySettings...)...)), nil
		},
		Identify: identifyPolicy,
		Delete: func(ctx context.Context, e plain.Edit[types.ScalingPolicy]) error {
			return api.Err(s.DeletePolicy(ctx, &autoscaling.DeletePolicyInput{AutoScalingGroupName: e.Current.AutoScalingGroupName, PolicyName: e.Current.PolicyName}))
		},
	})
}

func validatePolicy(inputs value.Value) (problems []resource.Problem) {
	kind := inputs.Get("PolicyType")
	needs := map[string][]string{
		"SimpleScaling": {"AdjustmentType", "ScalingAdjustment"}, "StepScaling": {"AdjustmentType", "StepAdjustments"},
		"TargetTrackingScaling": {"TargetTrackingConfiguration"}, "PredictiveScaling": {"PredictiveScalingConfiguration"},
	}
	for _, name := range needs[kind.Str()] {
		if inputs.Get(name).IsNull() {
			problems = append(problems, resource.Problem{Message: "a policy of PolicyType " + kind.String() + " needs " + name})
		}
	}
	return problems
}

func (s service) putPolicy(ctx context.Context, obj resource.Object) (string, error) {
	fields := api.Pick(obj.Inputs, append([]string{"AutoScalingGroupName", "PolicyName"}, policySettings...)...)
	return obj.Inputs.Get("PolicyName").Str(), api.Err(api.Send(ctx, s.PutScalingPolicy, &autoscaling.PutScalingPolicyInput{}, fields))
}

// identifyPolicy takes an ARN, or a name in the template's group. A name that anneal did not
// generate may be in use in other groups too, so the id of an imported policy is GROUP:NAME.
func identifyPolicy(_ context.Context, obj resource.Object) (string, error) {
	if _, place, isARN := strings.Cut(obj.ID, ":autoScalingGroupName/"); isARN {
		return strings.Replace(place, ":policyName/", ":", 1), nil
	}
	return obj.Inputs.Get("AutoScalingGroupName").Str() + ":" + policyName(obj.ID), nil
}

func policyName(id string) string { return id[strings.LastIndex(id, ":")+1:] }

func (s service) readPolicies(ctx context.Context, objs []resource.Object) (map[string]types.ScalingPolicy, error) {
	found := map[string]types.ScalingPolicy{}
	for names := range slices.Chunk(plain.IDs(objs), namesAtOnce) {
		for i, id := range names {
			names[i] = policyName(id)
		}
		policies, err := s.listPolicies(ctx, names)
		if err != nil {
			return nil, err
		}
		for _, p := range policies {
			found[*p.PolicyName], found[aws.ToString(p.AutoScalingGroupName)+":"+*p.PolicyName] = p, p
		}
	}
	return found, nil
}

func (s service) listPolicies(ctx context.Context, names []string) ([]types.ScalingPolicy, error) {
	return api.Pages(ctx, autoscaling.NewDescribePoliciesPaginator(s, &autoscaling.DescribePoliciesInput{PolicyNames: names}),
		func(page *autoscaling.DescribePoliciesOutput) []types.ScalingPolicy { return page.ScalingPolicies })
}
