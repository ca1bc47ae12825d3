package iam

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// slot is the place of one inline policy.
type slot struct {
	holder holder
	policy string
}

func (at slot) String() string { return fmt.Sprintf("the policy %s of %s", at.policy, at.holder) }

func (s service) putInline(ctx context.Context, at slot, document value.Value) error {
	switch text := api.Document(document); at.holder.kind {
	case roles:
		return api.Err(s.PutRolePolicy(ctx, &iam.PutRolePolicyInput{RoleName: &at.holder.name, PolicyName: &at.policy, PolicyDocument: text}))
	case users:
		return api.Err(s.PutUserPolicy(ctx, &iam.PutUserPolicyInput{UserName: &at.holder.name, PolicyName: &at.policy, PolicyDocument: text}))
	default:
		return api.Err(s.PutGroupPolicy(ctx, &iam.PutGroupPolicyInput{GroupName: &at.holder.name, PolicyName: &at.policy, PolicyDocument: text}))
	}
}

func (s service) deleteInline(ctx context.Context, at slot) (err error) {
	switch at.holder.kind {
	case roles:
		_, err = s.DeleteRolePolicy(ctx, &iam.DeleteRolePolicyInput{RoleName: &at.holder.name, PolicyName: &at.policy})
	case users:
		_, err = s.DeleteUserPolicy(ctx, &iam.DeleteUserPolicyInput{UserName: &at.holder.name, PolicyName: &at.policy})
	default:
		_, err = s.DeleteGroupPolicy(ctx, &iam.DeleteGroupPolicyInput{GroupName: &at.holder.name, PolicyName: &at.policy})
	}
	return api.IgnoringNotFound(err)
}

func (s service) inlineDocument(ctx context.Context, at slot) (_ value.Value, err error) {
	var out any
	switch at.holder.kind {
	case roles:
		out, err = s.GetRolePolicy(ctx, &iam.GetRolePolicyInput{RoleName: &at.holder.name, PolicyName: &at.policy})
	case users:
		out, err = s.GetUserPolicy(ctx, &iam.GetUserPolicyInput{UserName: &at.holder.name, PolicyName: &at.policy})
	default:
		out, err = s.GetGroupPolicy(ctx, &iam.GetGroupPolicyInput{GroupName: &at.holder.name, PolicyName: &at.policy})
	}
	return documentIn(api.Text(api.ValueOf(out).Get("PolicyDocument"))), err
}

func (s service) isFilled(ctx context.Context, at slot) (bool, error) {
	_, err := s.inlineDocument(ctx, at)
	return err == nil, api.IgnoringNotFound(err)
}

// firstFilled returns the first of the slots that has a policy in it, or nil.
func (s service) firstFilled(ctx context.Context, slots []slot) (*slot, error) {
	for _, at := range slots {
		if filled, err := s.isFilled(ctx, at); filled || err != nil {
			return &at, err
		}
	}
	return nil, nil
}

// reserve refuses an update that would write over an inline policy which the object has not put there.
func (s service) reserve(ctx context.Context, obj resource.Object, change resource.Change, slotsOf func(inputs value.Value) []slot) error {
	taken, err := s.firstFilled(ctx, without(slotsOf(obj.Inputs), slotsAmong(append(obj.Private.Items(), change.Before), slotsOf)))
	if taken == nil || err != nil {
		return err
	}
	return fmt.Errorf("%s exists already, and is not this resource's; delete it, or give this one another name", taken)
}

// slotsAmong returns each slot that any of the inputs has, once.
func slotsAmong(inputs []value.Value, slotsOf func(inputs value.Value) []slot) (slots []slot) {
	for _, one := range inputs {
		slots = append(slots, without(slotsOf(one), slots)...)
	}
	return slots
}

func without(slots, others []slot) []slot {
	return slices.DeleteFunc(slices.Clone(slots), func(at slot) bool { return slices.ContainsFunc(others, at.is) })
}

// is compares as IAM does, which ignores case in names.
func (at slot) is(other slot) bool { return strings.EqualFold(at.String(), other.String()) }
