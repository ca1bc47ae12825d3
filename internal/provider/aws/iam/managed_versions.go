package iam

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// mostVersions is how many IAM keeps of one policy.
const mostVersions = 5

// addVersion makes the document the default version, unless an earlier try has.
func (s service) addVersion(ctx context.Context, e policyEdit) error {
	document := api.Document(e.Inputs.Get("PolicyDocument"))
	inForce := func() (bool, error) { return s.isInForce(ctx, e.ID, aws.ToString(document)) }
	if done, err := inForce(); done || err != nil {
		return err
	}
	spare, err := s.spareVersions(ctx, e.ID)
	if err != nil {
		return err
	}
	if err := s.deleteVersions(ctx, e.ID, spare[:max(0, len(spare)+2-mostVersions)]); err != nil { // 2: the default, and the new one
		return err
	}
	_, err = s.CreatePolicyVersion(ctx, &iam.CreatePolicyVersionInput{PolicyArn: &e.ID, PolicyDocument: document, SetAsDefault: true})
	if err != nil && !errors.Is(err, resource.ErrOutcomeUnknown) {
		return err
	}
	// A stale read would mislead the repeat that follows a lost reply, and the attributes otherwise.
	_, failure := s.cloud.Soon(ctx, "its new version to become visible", inForce)
	return cmp.Or(failure, err)
}

func (s service) isInForce(ctx context.Context, arn, document string) (bool, error) {
	policy, err := s.getPolicy(ctx, arn)
	if err != nil {
		return false, api.IgnoringNotFound(err)
	}
	out, err := s.GetPolicyVersion(ctx, &iam.GetPolicyVersionInput{PolicyArn: &arn, VersionId: policy.DefaultVersionId})
	if err != nil {
		return false, api.IgnoringNotFound(err)
	}
	theirs, _ := value.ParseJSON([]byte(documentIn(out.PolicyVersion.Document).Str()))
	ours, malformed := value.ParseJSON([]byte(document))
	return malformed == nil && value.Equal(ours, theirs), nil
}

// spareVersions returns all but the default one, oldest first.
func (s service) spareVersions(ctx context.Context, arn string) ([]types.PolicyVersion, error) {
	versions, err := api.Pages(ctx, iam.NewListPolicyVersionsPaginator(s, &iam.ListPolicyVersionsInput{PolicyArn: &arn}),
		func(page *iam.ListPolicyVersionsOutput) []types.PolicyVersion { return page.Versions })
	slices.SortFunc(versions, func(a, b types.PolicyVersion) int { // v9 comes before v10
		return cmp.Or(cmp.Compare(len(*a.VersionId), len(*b.VersionId)), cmp.Compare(*a.VersionId, *b.VersionId))
	})
	return slices.DeleteFunc(versions, func(v types.PolicyVersion) bool { return v.IsDefaultVersion }), err
}

func (s service) deleteVersions(ctx context.Context, arn string, versions []types.PolicyVersion) error {
	return each(versions, func(v types.PolicyVersion) error {
		return api.IgnoringNotFound(api.Err(s.DeletePolicyVersion(ctx, &iam.DeletePolicyVersionInput{PolicyArn: &arn, VersionId: v.VersionId})))
	})
}
