package iam

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type roleEdit = plain.Edit[types.Role]

type roleDriver struct {
	*plain.Driver[types.Role]
	s service
}

func (s service) role() resource.Type {
	return roleDriver{s: s, Driver: plain.ByName(s.cloud, s.getRole, func(r types.Role) any { return r.Tags }, plain.Type[types.Role]{
		Schema: resource.Schema{
			Name: "AWS::IAM::Role", Doc: "An identity that services and people assume. Policies that others put on it stay through updates, but for a repair, and go with it.",
			Properties: slices.Concat(
				plain.Required(plain.Document("AssumeRolePolicyDocument")),
				plain.Text("RoleName", "Description", "PermissionsBoundary"),
				plain.Default("/", plain.Text("Path")),
				plain.Default(3600, plain.Integer("MaxSessionDuration")),
				plain.TextList("ManagedPolicyArns"),
				plain.Structs("Policies", plain.Required(plain.Text("PolicyName"), plain.Document("PolicyDocument"))),
				plain.TagsProperty("Tags"),
			),
			Attributes: plain.Attributes("Arn", "RoleId"),
		},
		Name: plain.Name{Property: "RoleName", Longest: 64},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &iam.CreateRoleInput{
				RoleName: api.Text(obj.Inputs.Get("RoleName")), Tags: plain.TagList[types.Tag](plain.Tags(obj)),
				AssumeRolePolicyDocument: api.Document(obj.Inputs.Get("AssumeRolePolicyDocument")),
			}
			fields := api.Pick(obj.Inputs, "Path", "Description", "MaxSessionDuration", "PermissionsBoundary")
			return *request.RoleName, api.Err(api.Send(ctx, s.CreateRole, request, fields))
		},
		Describe: func(_ resource.Object, r types.Role) map[string]any {
			return map[string]any{"Arn": r.Arn, "RoleId": r.RoleId}
		},
		Steps: []plain.Step[types.Role]{
			{Properties: []string{"PermissionsBoundary"}, Apply: s.setBoundary},
			{Properties: []string{"AssumeRolePolicyDocument"}, Apply: func(ctx context.Context, e roleEdit) error {
				document := api.Document(e.Inputs.Get("AssumeRolePolicyDocument"))
				return api.Err(s.UpdateAssumeRolePolicy(ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: &e.ID, PolicyDocument: document}))
			}},
			{Properties: []string{"Description", "MaxSessionDuration"}, Apply: func(ctx context.Context, e roleEdit) error {
				return api.Err(s.UpdateRole(ctx, &iam.UpdateRoleInput{
					RoleName: &e.ID, Description: new(e.Inputs.Get("Description").Str()), MaxSessionDuration: api.Int32(e.Inputs.Get("MaxSessionDuration")),
				}))
			}},
			{Properties: []string{"ManagedPolicyArns"}, AfterCreate: true, Apply: s.setManagedPolicies},
			{Properties: []string{"Policies"}, AfterCreate: true, Apply: s.setInlinePolicies},
		},
		Tags: &plain.Tagging[types.Role]{
			Set: func(ctx context.Context, e roleEdit, tags map[string]string) error {
				return api.Err(s.TagRole(ctx, &iam.TagRoleInput{RoleName: &e.ID, Tags: plain.TagList[types.Tag](tags)}))
			},
			Unset: func(ctx context.Context, e roleEdit, keys []string) error {
				return api.Err(s.UntagRole(ctx, &iam.UntagRoleInput{RoleName: &e.ID, TagKeys: keys}))
			},
		},
		Found: s.foundOnRole, Compare: plain.Comparison{Exact: []string{"ManagedPolicyArns", "Policies"}, Spelling: spelling}, Additions: s.addedPolicies,
		Delete: s.deleteRole,
	})}
}

// Reserve implements resource.Reserver.
func (d roleDriver) Reserve(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	if err := d.s.reserve(ctx, obj, change, func(inputs value.Value) []slot { return roleSlots(obj.ID, inputs.Get("Policies")) }); err != nil {
		return value.Null, err
	}
	return d.Driver.Reserve(ctx, obj, change)
}

func roleSlots(role string, policies value.Value) (slots []slot) {
	for _, policy := range policies.Items() {
		slots = append(slots, slot{holder{roles, role}, policy.Get("PolicyName").Str()})
	}
	return slots
}

func (s service) getRole(ctx context.Context, name string) (*types.Role, error) {
	out, err := s.GetRole(ctx, &iam.GetRoleInput{RoleName: &name})
	if err != nil {
		return nil, err
	}
	return out.Role, nil
}

func (s service) setBoundary(ctx context.Context, e roleEdit) error {
	if arn := api.Text(e.Inputs.Get("PermissionsBoundary")); arn != nil {
		return api.Err(s.PutRolePermissionsBoundary(ctx, &iam.PutRolePermissionsBoundaryInput{RoleName: &e.ID, PermissionsBoundary: arn}))
	}
	return api.IgnoringNotFound(api.Err(s.DeleteRolePermissionsBoundary(ctx, &iam.DeleteRolePermissionsBoundaryInput{RoleName: &e.ID})))
}

// setManagedPolicies detaches first, since a role has room for only a few.
func (s service) setManagedPolicies(ctx context.Context, e roleEdit) error {
	role := holder{roles, e.ID}
	if err := each(e.Dropped("ManagedPolicyArns"), func(arn value.Value) error { return s.detach(ctx, role, arn.Str()) }); err != nil {
		return err
	}
	return each(e.Inputs.Get("ManagedPolicyArns").Strings(), func(arn string) error { return s.attach(ctx, role, arn) })
}

// setInlinePolicies deletes first, since a role's inline policies share one limit of size.
func (s service) setInlinePolicies(ctx context.Context, e roleEdit) error {
	policies := e.Inputs.Get("Policies")
	slots := roleSlots(e.ID, policies)
	stale := without(roleSlots(e.ID, value.List(e.Dropped("Policies")...)), slots)
	if err := each(stale, func(at slot) error { return s.deleteInline(ctx, at) }); err != nil {
		return err
	}
	for i, at := range slots {
		if err := s.putInline(ctx, at, policies.Index(i).Get("PolicyDocument")); err != nil {
			return err
		}
	}
	return nil
}

// deleteRole first takes off all that IAM would refuse the delete for.
func (s service) deleteRole(ctx context.Context, e roleEdit) error {
	role := holder{roles, e.ID}
	profiles, err := api.Pages(ctx, iam.NewListInstanceProfilesForRolePaginator(s, &iam.ListInstanceProfilesForRoleInput{RoleName: &e.ID}),
		func(page *iam.ListInstanceProfilesForRoleOutput) []types.InstanceProfile {
			return page.InstanceProfiles
		})
	if err != nil {
		return err
	}
	attached, inline, err := s.policiesOf(ctx, e.ID)
	if err != nil {
		return err
	}
	if err := each(profiles, func(p types.InstanceProfile) error { return s.removeRole(ctx, *p.InstanceProfileName, e.ID) }); err != nil {
		return err
	}
	if err := each(attached, func(arn string) error { return s.detach(ctx, role, arn) }); err != nil {
		return err
	}
	if err := each(inline, func(name string) error { return s.deleteInline(ctx, slot{role, name}) }); err != nil {
		return err
	}
	return api.Err(s.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: &e.ID}))
}
