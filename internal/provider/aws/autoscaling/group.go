package autoscaling

import (
	"context"
	"maps"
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

type (
	group     = types.AutoScalingGroup
	groupEdit = plain.Edit[group]
)

var launchSources = []string{"LaunchConfigurationName", "LaunchTemplate", "MixedInstancesPolicy"}

func groupSchema() resource.Schema {
	return resource.Schema{
		Name: "AWS::AutoScaling::AutoScalingGroup",
		Doc: "Instances that AWS keeps at a number. That number stands until the template's DesiredCapacity changes, and a change to " +
			"what is launched leaves running instances as they are. The stack's tags pass to new instances.",
		Properties: slices.Concat(
			plain.Required(plain.Integer("MinSize", "MaxSize")),
			plain.Integer("DesiredCapacity", "Cooldown", "DefaultInstanceWarmup", "HealthCheckGracePeriod", "MaxInstanceLifetime"),
			plain.Text("AutoScalingGroupName", "LaunchConfigurationName", "HealthCheckType", "PlacementGroup"),
			plain.Boolean("CapacityRebalance", "NewInstancesProtectedFromScaleIn"),
			plain.TextList("AvailabilityZones", "VPCZoneIdentifier", "LoadBalancerNames", "TargetGroupARNs", "TerminationPolicies"),
			plain.Struct("LaunchTemplate", plain.Like[types.LaunchTemplateSpecification]()),
			plain.Struct("MixedInstancesPolicy",
				plain.Struct("InstancesDistribution", plain.Like[types.InstancesDistribution]()),
				plain.Required(plain.Struct("LaunchTemplate",
					plain.Required(plain.Struct("LaunchTemplateSpecification", plain.Like[types.LaunchTemplateSpecification]())),
					plain.Structs("Overrides", plain.Like[types.LaunchTemplateOverrides]("InstanceRequirements")),
				)),
			),
			plain.Struct("InstanceMaintenancePolicy", plain.Like[types.InstanceMaintenancePolicy]()),
			plain.Structs("MetricsCollection", plain.Required(plain.Text("Granularity")), plain.TextList("Metrics")),
			plain.Structs("NotificationConfigurations", plain.Required(plain.Text("TopicARN"), plain.TextList("NotificationTypes"))),
			plain.TagsProperty("Tags", plain.Required(plain.Boolean("PropagateAtLaunch"))),
		),
		Attributes: plain.Attributes("AutoScalingGroupARN"),
		Validate:   validateGroup,
		// Instances with public addresses hold a gateway to its VPC, and may need it to boot.
		After: []resource.Ordering{{Type: "AWS::EC2::VPCGatewayAttachment"}},
	}
}

func (s service) group() resource.Type {
	l := listing[group]{"AutoScalingGroupName", s.groupsNamed, func(g group) *string { return g.AutoScalingGroupName }}
	return plain.New(s.cloud, plain.Type[group]{
		Schema: groupSchema(),
		Name:   plain.Name{Property: l.property, Longest: longestName},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			name := obj.Inputs.Get(l.property).Str()
			request := &autoscaling.CreateAutoScalingGroupInput{AutoScalingGroupName: &name, Tags: groupTags(obj, name, plain.Tags(obj))}
			fields := asFields(api.Pick(obj.Inputs, append([]string{"LoadBalancerNames", "TargetGroupARNs"}, groupSettings...)...))
			return name, api.Err(api.Send(ctx, s.CreateAutoScalingGroup, request, fields))
		},
		Occupant: l.occupant, Read: l.read, Survey: s.surveyGroups,
		Owns: func(obj resource.Object, g group) bool { return plain.Marked(obj, g.Tags) },
		State: func(g group) (plain.Phase, string) {
			if strings.HasPrefix(aws.ToString(g.Status), "Delete") {
				return plain.Leaving, "being deleted"
			}
			return plain.Ready, "" // even if it is short of instances: an update may be the cure
		},
		Describe: func(_ resource.Object, g group) map[string]any {
			return map[string]any{"AutoScalingGroupARN": g.AutoScalingGroupARN}
		},
		Steps: s.groupSteps(),
		Tags: &plain.Tagging[group]{
			Set: func(ctx context.Context, e groupEdit, tags map[string]string) error {
				return api.Err(s.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: groupTags(e.Object, e.ID, tags)}))
			},
			Unset: func(ctx context.Context, e groupEdit, keys []string) error {
				tags := make([]types.Tag, len(keys))
				for i, key := range keys {
					tags[i] = groupTag(e.ID, key)
				}
				return api.Err(s.DeleteTags(ctx, &autoscaling.DeleteTagsInput{Tags: tags}))
			},
		},
		Found: foundOnGroup, Compare: groupComparison, Identify: plain.ByItsName,
		Delete: s.deleteGroup,
	})
}

func validateGroup(inputs value.Value) (problems []resource.Problem) {
	given := slices.DeleteFunc(slices.Clone(launchSources), func(name string) bool { return inputs.Get(name).IsZero() })
	known := slices.DeleteFunc(slices.Clone(given), func(name string) bool { return inputs.Get(name).IsUnknown() })
	if len(given) == 0 || len(known) > 1 {
		problems = append(problems, resource.Problem{Message: "it needs exactly one of " + strings.Join(launchSources, ", ")})
	}
	if inputs.Get("AvailabilityZones").IsZero() && inputs.Get("VPCZoneIdentifier").IsZero() {
		problems = append(problems, resource.Problem{Message: "it needs VPCZoneIdentifier or AvailabilityZones"})
	}
	for _, pair := range [][2]string{{"MinSize", "MaxSize"}, {"MinSize", "DesiredCapacity"}, {"DesiredCapacity", "MaxSize"}} {
		if low, high := inputs.Get(pair[0]), inputs.Get(pair[1]); low.IsNumber() && high.IsNumber() && low.Int() > high.Int() {
			problems = append(problems, resource.Problem{Path: pair[:1], Message: pair[0] + " is more than " + pair[1]})
		}
	}
	return problems
}

func groupTag(name, key string) types.Tag {
	return types.Tag{ResourceType: new("auto-scaling-group"), ResourceId: &name, Key: &key}
}

// groupTags keeps the marker from the instances, which would then pass for objects of the stack.
func groupTags(obj resource.Object, name string, tags map[string]string) (list []types.Tag) {
	stays := map[string]bool{plain.MarkerKey: true}
	for _, own := range obj.Inputs.Get("Tags").Items() {
		stays[own.Get("Key").Str()] = !own.Get("PropagateAtLaunch").Bool()
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		tag := groupTag(name, key)
		tag.Value, tag.PropagateAtLaunch = new(tags[key]), new(!stays[key])
		list = append(list, tag)
	}
	return list
}

func (s service) groupsNamed(ctx context.Context, names []string) ([]group, error) {
	return s.listGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names})
}

func (s service) listGroups(ctx context.Context, request *autoscaling.DescribeAutoScalingGroupsInput) ([]group, error) {
	return api.Pages(ctx, autoscaling.NewDescribeAutoScalingGroupsPaginator(s, request),
		func(page *autoscaling.DescribeAutoScalingGroupsOutput) []group { return page.AutoScalingGroups })
}

func (s service) surveyGroups(ctx context.Context, stack string) (names []string, err error) {
	groups, err := s.listGroups(ctx, &autoscaling.DescribeAutoScalingGroupsInput{Filters: []types.Filter{{Name: new("tag-key"), Values: []string{plain.MarkerKey}}}})
	for _, g := range groups {
		if plain.MarkerAmong(g.Tags).Names(stack) {
			names = append(names, aws.ToString(g.AutoScalingGroupName))
		}
	}
	return names, err
}
