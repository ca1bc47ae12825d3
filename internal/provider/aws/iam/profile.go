package iam

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type profileEdit = plain.Edit[types.InstanceProfile]

func (s service) instanceProfile() resource.Type {
	return plain.ByName(s.cloud, s.getProfile, func(p types.InstanceProfile) any { return p.Tags }, plain.Type[types.InstanceProfile]{
		Schema: resource.Schema{
			Name: "AWS::IAM::InstanceProfile", Doc: "What gives an instance its role.",
			Properties: slices.Concat(plain.Required(plain.TextList(roles)), plain.Text("InstanceProfileName"), plain.Default("/", plain.Text("Path"))),
			Attributes: plain.Attributes("Arn"),
			Validate: func(inputs value.Value) []resource.Problem {
				if list := inputs.Get(roles); list.Len() > 1 {
					return []resource.Problem{{Path: []string{roles}, Message: "an instance profile holds one role at most", Hint: "give one role all the policies"}}
				}
				return nil
			},
		},
		Name: plain.Name{Property: "InstanceProfileName", Longest: 128},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			name := obj.Inputs.Get("InstanceProfileName").Str()
			return name, api.Err(s.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{
				InstanceProfileName: &name, Path: api.Text(obj.Inputs.Get("Path")), Tags: plain.TagList[types.Tag](plain.Tags(obj)),
			}))
		},
		Describe: func(_ resource.Object, p types.InstanceProfile) map[string]any { return map[string]any{"Arn": p.Arn} },
		Steps:    []plain.Step[types.InstanceProfile]{{Properties: []string{roles}, AfterCreate: true, Apply: s.setRole}},
		Tags: &plain.Tagging[types.InstanceProfile]{
			Set: func(ctx context.Context, e profileEdit, tags map[string]string) error {
				return api.Err(s.TagInstanceProfile(ctx, &iam.TagInstanceProfileInput{InstanceProfileName: &e.ID, Tags: plain.TagList[types.Tag](tags)}))
			},
			Unset: func(ctx context.Context, e profileEdit, keys []string) error {
				return api.Err(s.UntagInstanceProfile(ctx, &iam.UntagInstanceProfileInput{InstanceProfileName: &e.ID, TagKeys: keys}))
			},
		},
		Found: foundOnProfile, Compare: plain.Comparison{Spelling: spelling},
		Delete: func(ctx context.Context, e profileEdit) error {
			if err := each(e.Current.Roles, func(r types.Role) error { return s.removeRole(ctx, e.ID, *r.RoleName) }); err != nil {
				return err
			}
			return api.Err(s.DeleteInstanceProfile(ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: &e.ID}))
		},
	})
}

func (s service) getProfile(ctx context.Context, name string) (*types.InstanceProfile, error) {
	out, err := s.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if err != nil {
		return nil, err
	}
	return out.InstanceProfile, nil
}

func (s service) setRole(ctx context.Context, e profileEdit) error {
	stale := slices.DeleteFunc(e.Dropped(roles), func(role value.Value) bool { return !holds(e.Current, role.Str()) })
	if err := each(stale, func(role value.Value) error { return s.removeRole(ctx, e.ID, role.Str()) }); err != nil {
		return err
	}
	return each(e.Inputs.Get(roles).Strings(), func(role string) error { return s.addRole(ctx, e.ID, role) })
}

func holds(p types.InstanceProfile, role string) bool {
	return slices.ContainsFunc(p.Roles, func(r types.Role) bool { return strings.EqualFold(*r.RoleName, role) })
}

// addRole writes before it reads, which may be stale. If the profile is full, an earlier try may be what filled it.
func (s service) addRole(ctx context.Context, profile, role string) error {
	_, refusal := s.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &profile, RoleName: &role})
	if !api.Is(refusal, "LimitExceeded", "EntityAlreadyExists") {
		return refusal
	}
	there, err := s.cloud.Soon(ctx, "its role to become visible", func() (bool, error) {
		p, err := s.getProfile(ctx, profile)
		return err == nil && holds(*p, role), api.IgnoringNotFound(err)
	})
	if there {
		return nil
	}
	return cmp.Or(err, refusal)
}

func (s service) removeRole(ctx context.Context, profile, role string) error {
	_, err := s.RemoveRoleFromInstanceProfile(ctx, &iam.RemoveRoleFromInstanceProfileInput{InstanceProfileName: &profile, RoleName: &role})
	return api.IgnoringNotFound(err)
}
