package iam

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/iam"

	"anneal/internal/provider/aws/api"
	"anneal/internal/value"
)

// The properties that list the holders of a policy.
const (
	roles  = "Roles"
	users  = "Users"
	groups = "Groups"
)

var holderLists = []string{roles, users, groups}

// holder is a role, a user or a group. IAM has the same calls for each, under three names.
type holder struct{ kind, name string }

func (h holder) String() string {
	return strings.ToLower(strings.TrimSuffix(h.kind, "s")) + " " + h.name
}

// holdersIn returns the holders that list gives for the three properties.
func holdersIn(list func(property string) []value.Value) (holders []holder) {
	for _, kind := range holderLists {
		for _, name := range list(kind) {
			if name.Str() != "" { // without the key, a delete cannot know a secret one
				holders = append(holders, holder{kind, name.Str()})
			}
		}
	}
	return holders
}

func holdersOf(inputs value.Value) []holder {
	return holdersIn(func(property string) []value.Value { return inputs.Get(property).Items() })
}

func (s service) attach(ctx context.Context, h holder, arn string) error {
	switch h.kind {
	case roles:
		return api.Err(s.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: &h.name, PolicyArn: &arn}))
	case users:
		return api.Err(s.AttachUserPolicy(ctx, &iam.AttachUserPolicyInput{UserName: &h.name, PolicyArn: &arn}))
	default:
		return api.Err(s.AttachGroupPolicy(ctx, &iam.AttachGroupPolicyInput{GroupName: &h.name, PolicyArn: &arn}))
	}
}

func (s service) detach(ctx context.Context, h holder, arn string) (err error) {
	switch h.kind {
	case roles:
		_, err = s.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: &h.name, PolicyArn: &arn})
	case users:
		_, err = s.DetachUserPolicy(ctx, &iam.DetachUserPolicyInput{UserName: &h.name, PolicyArn: &arn})
	default:
		_, err = s.DetachGroupPolicy(ctx, &iam.DetachGroupPolicyInput{GroupName: &h.name, PolicyArn: &arn})
	}
	return api.IgnoringNotFound(err)
}

// each does something for every item, up to the first failure.
func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}
