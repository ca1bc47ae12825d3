package iam

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
)

type policyEdit = plain.Edit[types.Policy]

func (s service) managedPolicy() resource.Type {
	return plain.New(s.cloud, plain.Type[types.Policy]{
		Schema: resource.Schema{
			Name: "AWS::IAM::ManagedPolicy",
			Doc:  "A policy of its own. A sixth version drops the oldest. It is not deleted while anything that it does not list has it attached.",
			Properties: slices.Concat(
				plain.Required(plain.Document("PolicyDocument")),
				plain.Text("ManagedPolicyName", "Description"),
				plain.Default("/", plain.Text("Path")),
				plain.TextList(holderLists...),
			),
			Attributes: slices.Concat(
				plain.Attributes("PolicyArn", "PolicyId", "CreateDate", "IsAttachable"),
				plain.ChangingWith([]string{"*"}, "DefaultVersionId", "UpdateDate", "AttachmentCount", "PermissionsBoundaryUsageCount"),
			),
		},
		Name: plain.Name{Property: "ManagedPolicyName", Longest: 128},
		Occupant: func(ctx context.Context, obj resource.Object) (string, error) {
			arn := s.policyARN(obj, obj.Inputs.Get("ManagedPolicyName").Str())
			if _, err := s.getPolicy(ctx, arn); err != nil {
				return "", api.IgnoringNotFound(err)
			}
			return arn, nil
		},
		Owns: func(obj resource.Object, p types.Policy) bool { return plain.Marked(obj, p.Tags) },
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &iam.CreatePolicyInput{PolicyDocument: api.Document(obj.Inputs.Get("PolicyDocument")), Tags: plain.TagList[types.Tag](plain.Tags(obj))}
			out, err := api.Send(ctx, s.CreatePolicy, request, api.Pick(obj.Inputs, "ManagedPolicyName>PolicyName", "Description", "Path"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.Policy.Arn), nil
		},
		Read: plain.OneByOne(func(ctx context.Context, obj resource.Object) (*types.Policy, error) { return s.getPolicy(ctx, obj.ID) }),
		Describe: func(_ resource.Object, p types.Policy) map[string]any {
			return map[string]any{
				"PolicyArn": p.Arn, "PolicyId": p.PolicyId, "CreateDate": p.CreateDate, "UpdateDate": p.UpdateDate,
				"IsAttachable": p.IsAttachable, "DefaultVersionId": p.DefaultVersionId,
				"AttachmentCount": aws.ToInt32(p.AttachmentCount), "PermissionsBoundaryUsageCount": aws.ToInt32(p.PermissionsBoundaryUsageCount),
			}
		},
		// Those that are to lose the policy never get its new document, nor newcomers the old.
		Steps: []plain.Step[types.Policy]{
			{Properties: holderLists, Apply: func(ctx context.Context, e policyEdit) error {
				return each(holdersIn(e.Dropped), func(h holder) error { return s.detach(ctx, h, e.ID) })
			}},
			{Properties: []string{"PolicyDocument"}, Apply: s.addVersion},
			{Properties: holderLists, AfterCreate: true, Apply: func(ctx context.Context, e policyEdit) error {
				return each(holdersOf(e.Inputs), func(h holder) error { return s.attach(ctx, h, e.ID) })
			}},
		},
		Tags: &plain.Tagging[types.Policy]{
			Set: func(ctx context.Context, e policyEdit, tags map[string]string) error {
				return api.Err(s.TagPolicy(ctx, &iam.TagPolicyInput{PolicyArn: &e.ID, Tags: plain.TagList[types.Tag](tags)}))
			},
			Unset: func(ctx context.Context, e policyEdit, keys []string) error {
				return api.Err(s.UntagPolicy(ctx, &iam.UntagPolicyInput{PolicyArn: &e.ID, TagKeys: keys}))
			},
		},
		Found: s.foundOnManagedPolicy, Compare: plain.Comparison{Shared: holderLists, Spelling: spelling}, Identify: s.identifyManagedPolicy,
		Delete: s.deletePolicy,
	})
}

func (s service) policyARN(obj resource.Object, name string) string {
	return fmt.Sprintf("arn:%s:iam::%s:policy%s%s", s.cloud.Partition, s.cloud.Account, cmp.Or(obj.Inputs.Get("Path").Str(), "/"), name)
}

func (s service) getPolicy(ctx context.Context, arn string) (*types.Policy, error) {
	out, err := s.GetPolicy(ctx, &iam.GetPolicyInput{PolicyArn: &arn})
	if err != nil {
		return nil, err
	}
	return out.Policy, nil
}

// deletePolicy takes no permission away from a holder that someone else gave it to.
func (s service) deletePolicy(ctx context.Context, e policyEdit) error {
	if err := each(holdersIn(e.Ever), func(h holder) error { return s.detach(ctx, h, e.ID) }); err != nil {
		return err
	}
	var others []holder
	free, err := s.cloud.Soon(ctx, "it to be detached", func() (free bool, err error) {
		others, err = s.attachedTo(ctx, e.ID)
		return len(others) == 0, err
	})
	if err != nil {
		return err
	}
	if !free {
		return fmt.Errorf("it is attached to %s, which it does not list; detach it there first", others[0])
	}
	spare, err := s.spareVersions(ctx, e.ID)
	if err != nil {
		return err
	}
	if err := s.deleteVersions(ctx, e.ID, spare); err != nil {
		return err
	}
	return api.Err(s.DeletePolicy(ctx, &iam.DeletePolicyInput{PolicyArn: &e.ID}))
}

func (s service) attachedTo(ctx context.Context, arn string) ([]holder, error) {
	return api.Pages(ctx, iam.NewListEntitiesForPolicyPaginator(s, &iam.ListEntitiesForPolicyInput{PolicyArn: &arn}),
		func(page *iam.ListEntitiesForPolicyOutput) (holders []holder) {
			for _, role := range page.PolicyRoles {
				holders = append(holders, holder{roles, aws.ToString(role.RoleName)})
			}
			for _, user := range page.PolicyUsers {
				holders = append(holders, holder{users, aws.ToString(user.UserName)})
			}
			for _, group := range page.PolicyGroups {
				holders = append(holders, holder{groups, aws.ToString(group.GroupName)})
			}
			return holders
		})
}
