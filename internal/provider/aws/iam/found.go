package iam

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// spelling allows for IAM, which ignores case in names.
var spelling = map[string]func(string) string{
	"RoleName": strings.ToLower, "InstanceProfileName": strings.ToLower, "ManagedPolicyName": strings.ToLower, "PolicyName": strings.ToLower,
	"ManagedPolicyArns": strings.ToLower, "PermissionsBoundary": strings.ToLower, roles: strings.ToLower, users: strings.ToLower, groups: strings.ToLower,
}

// documentIn returns the JSON text of a policy that IAM has sent, which is escaped as for a URL.
func documentIn(escaped *string) value.Value {
	text, _ := url.PathUnescape(aws.ToString(escaped)) // what cannot be read is not ours
	return value.String(text)
}

func (s service) foundOnRole(ctx context.Context, r plain.Subject[types.Role]) (value.Value, error) {
	attached, inline, err := s.policiesOf(ctx, r.ID)
	if err != nil {
		return value.Null, err
	}
	attached = slices.DeleteFunc(attached, func(arn string) bool { return !listsManaged(r.Object, arn) && isAccountedFor(r, arn) })
	var policies []value.Value
	for _, name := range slices.DeleteFunc(inline, func(name string) bool { return !listsInline(r.Object, name) && isAccountedFor(r, name) }) {
		document, err := s.inlineDocument(ctx, slot{holder{roles, r.ID}, name})
		if err != nil {
			return value.Null, err
		}
		policies = append(policies, value.Null.With("PolicyName", value.String(name)).With("PolicyDocument", document))
	}
	return plain.Held(r.Current, "RoleName", "Path", "Description", "MaxSessionDuration", "PermissionsBoundary.PermissionsBoundaryArn>PermissionsBoundary").
		With("AssumeRolePolicyDocument", documentIn(r.Current.AssumeRolePolicyDocument)).
		With("ManagedPolicyArns", value.Of(attached)).With("Policies", value.List(policies...)), nil
}

func listsManaged(role resource.Object, arn string) bool {
	return slices.ContainsFunc(role.Inputs.Get("ManagedPolicyArns").Strings(), func(listed string) bool { return strings.EqualFold(listed, arn) })
}

func listsInline(role resource.Object, name string) bool {
	return slices.ContainsFunc(roleSlots(role.ID, role.Inputs.Get("Policies")), slot{holder{roles, role.ID}, name}.is)
}

// isAccountedFor reports whether a policy, by its ARN or name, was on a role when that was imported, or is put there by a resource of the stack.
func isAccountedFor(r plain.Subject[types.Role], policy string) bool {
	return slices.Contains(r.Parts, policy) || slices.ContainsFunc(r.Siblings, func(other resource.Object) bool {
		return (other.ID == policy || strings.EqualFold(other.Inputs.Get("PolicyName").Str(), policy)) &&
			slices.ContainsFunc(other.Inputs.Get(roles).Strings(), func(role string) bool { return strings.EqualFold(role, r.ID) })
	})
}

// addedPolicies are those of an imported role that its template does not list. They may be imported next.
func (s service) addedPolicies(ctx context.Context, r plain.Subject[types.Role]) ([]string, error) {
	attached, inline, err := s.policiesOf(ctx, r.ID)
	return slices.DeleteFunc(append(attached, inline...), func(policy string) bool { return listsManaged(r.Object, policy) || listsInline(r.Object, policy) }), err
}

// policiesOf returns the ARNs of a role's managed policies, and the names of its inline ones.
func (s service) policiesOf(ctx context.Context, role string) (attached, inline []string, err error) {
	attached, err = api.Pages(ctx, iam.NewListAttachedRolePoliciesPaginator(s, &iam.ListAttachedRolePoliciesInput{RoleName: &role}),
		func(page *iam.ListAttachedRolePoliciesOutput) []string {
			return plain.Each(page.AttachedPolicies, "PolicyArn").Strings()
		})
	if err != nil {
		return nil, nil, err
	}
	inline, err = api.Pages(ctx, iam.NewListRolePoliciesPaginator(s, &iam.ListRolePoliciesInput{RoleName: &role}),
		func(page *iam.ListRolePoliciesOutput) []string { return page.PolicyNames })
	return attached, inline, err
}

func foundOnProfile(_ context.Context, p plain.Subject[types.InstanceProfile]) (value.Value, error) {
	return plain.Held(p.Current, "InstanceProfileName", "Path").With(roles, plain.Each(p.Current.Roles, "RoleName")), nil
}

// foundInSlots gives the first copy of an inline policy that differs. Read tells of one that is missing.
func (s service) foundInSlots(ctx context.Context, p plain.Subject[slot]) (value.Value, error) {
	for _, at := range inlineSlots(p.Inputs) {
		switch document, err := s.inlineDocument(ctx, at); {
		case api.IgnoringNotFound(err) != nil:
			return value.Null, err
		case err == nil && !plain.SamePolicy(p.Inputs.Get("PolicyDocument"), document):
			return value.Null.With("PolicyDocument", document), nil
		}
	}
	return value.Null, nil
}

func (s service) foundOnManagedPolicy(ctx context.Context, p plain.Subject[types.Policy]) (value.Value, error) {
	out, err := s.GetPolicyVersion(ctx, &iam.GetPolicyVersionInput{PolicyArn: &p.ID, VersionId: p.Current.DefaultVersionId})
	if err != nil {
		return value.Null, err
	}
	found := plain.Held(p.Current, "PolicyName>ManagedPolicyName", "Path", "Description").With("PolicyDocument", documentIn(out.PolicyVersion.Document))
	holders, err := s.attachedTo(ctx, p.ID)
	names := map[string][]string{}
	for _, h := range holders {
		names[h.kind] = append(names[h.kind], h.name)
	}
	for _, kind := range holderLists {
		found = found.With(kind, value.Of(names[kind]))
	}
	return found, err
}

// identifyManagedPolicy takes an ARN, or a name under the template's Path.
func (s service) identifyManagedPolicy(_ context.Context, obj resource.Object) (string, error) {
	switch {
	case !strings.HasPrefix(obj.ID, "arn:"):
		return s.policyARN(obj, obj.ID), nil
	case strings.Contains(obj.ID, ":iam::aws:"):
		return "", errors.New("that policy is AWS's own; list it in a role's ManagedPolicyArns instead")
	}
	return obj.ID, nil
}
