package ec2

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type placementEdit = plain.Edit[types.PlacementGroup]

// placementGroup is known by its name, which is always generated. Only its tags go by its id.
func (s service) placementGroup() resource.Type {
	l := listing[types.PlacementGroup]{s.listPlacementGroups, "group-name", func(g types.PlacementGroup) *string { return g.GroupName }}
	return tagged(s, l, plain.Type[types.PlacementGroup]{
		Schema: resource.Schema{
			Name: "AWS::EC2::PlacementGroup",
			Doc:  "Keeps instances close together, or on separate hardware. A spread group holds at most seven in each zone.",
			Properties: slices.Concat(
				plain.Default("cluster", plain.OneOf("Strategy", "cluster", "spread", "partition")),
				[]resource.Property{{Name: "PartitionCount", Type: resource.Integer, Check: resource.Between(1, 7)}},
				plain.OneOf("SpreadLevel", "rack", "host"), plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("GroupName"), Validate: validatePlacementGroup,
		},
		Name: plain.Name{Property: "GroupName", Longest: 255},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreatePlacementGroupInput{TagSpecifications: tagsFor(obj, types.ResourceTypePlacementGroup)}
			if _, err := api.Send(ctx, s.CreatePlacementGroup, request, api.Pick(obj.Inputs, "GroupName", "Strategy", "PartitionCount", "SpreadLevel")); err != nil {
				return "", err
			}
			return aws.ToString(request.GroupName), nil
		},
		Tags: &plain.Tagging[types.PlacementGroup]{
			Set: func(ctx context.Context, e placementEdit, tags map[string]string) error {
				return s.setTags(ctx, aws.ToString(e.Current.GroupId), tags)
			},
			Unset: func(ctx context.Context, e placementEdit, keys []string) error {
				return s.unsetTags(ctx, aws.ToString(e.Current.GroupId), keys)
			},
		},
		State:    func(g types.PlacementGroup) (plain.Phase, string) { return usualPhase(g.State), string(g.State) },
		Describe: idAs[types.PlacementGroup]("GroupName"),
		Found:    plain.Fields[types.PlacementGroup]("Strategy", "PartitionCount", "SpreadLevel"),
		Delete: func(ctx context.Context, e placementEdit) error {
			return api.Err(s.DeletePlacementGroup(ctx, &ec2.DeletePlacementGroupInput{GroupName: &e.ID}))
		},
	})
}

func validatePlacementGroup(inputs value.Value) (problems []resource.Problem) {
	for _, only := range []struct{ property, strategy string }{{"PartitionCount", "partition"}, {"SpreadLevel", "spread"}} {
		if v := inputs.Get(only.property); !api.IsAbsent(v) && !v.IsUnknown() && !value.MayEqual(inputs.Get("Strategy"), value.String(only.strategy)) {
			problems = append(problems, resource.Problem{Path: []string{only.property}, Message: only.property + " needs the Strategy " + only.strategy})
		}
	}
	return problems
}

func (s service) listPlacementGroups(ctx context.Context, filters ...types.Filter) ([]types.PlacementGroup, error) {
	out, err := s.DescribePlacementGroups(ctx, &ec2.DescribePlacementGroupsInput{Filters: filters})
	if err != nil {
		return nil, err
	}
	return out.PlacementGroups, nil
}
