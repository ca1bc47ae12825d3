//go:build lab

package aws

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"anneal/internal/resource"
	"anneal/internal/value"
	"anneal/test/awslab"
)

func iamTrust(service string) string {
	return `AssumeRolePolicyDocument: {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "` + service + `.amazonaws.com"}}]}`
}

func iamAllowing(action string) string {
	return `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "` + action + `", "Resource": "*"}]}`
}

func iamInline(name, action string) string {
	return "PolicyName: " + name + ", PolicyDocument: " + iamAllowing(action)
}

var (
	iamTwoRoles = `
One: {Type: AWS::IAM::Role, Properties: {` + iamTrust("ec2") + `}}
Two: {Type: AWS::IAM::Role, Properties: {` + iamTrust("ec2") + `}}
`
	iamTwoPolicies = `
One: {Type: AWS::IAM::ManagedPolicy, Properties: {PolicyDocument: ` + iamAllowing("s3:GetObject") + `}}
Two: {Type: AWS::IAM::ManagedPolicy, Properties: {PolicyDocument: ` + iamAllowing("s3:PutObject") + `}}
`
)

var _ = register(scenario{
	typ: "AWS::IAM::Role", support: iamTwoPolicies,
	stages: []stage{
		{properties: iamTrust("ec2"), check: func(w *world) { iamRoleIs(w, "ec2", "/", "3600") }},
		{properties: iamTrust("lambda") + `, Description: a role, MaxSessionDuration: 7200, PermissionsBoundary: !Ref Two, ManagedPolicyArns: [!Ref One],
			Policies: [{` + iamInline("a", "s3:GetObject") + `}, {` + iamInline("b", "s3:GetObject") + `}]`, check: func(w *world) {
			role := iamRoleIs(w, "lambda", "/", "7200")
			w.expect(role, "Description", "a role")
			w.expect(role, "PermissionsBoundary.PermissionsBoundaryArn", w.ref("Two"))
			iamRoleHas(w, w.ref("It"), "a s3:GetObject", "b s3:GetObject", w.ref("One"))
		}},
		{properties: iamTrust("lambda") + `, ManagedPolicyArns: [!Ref Two], Policies: [{` + iamInline("b", "s3:PutObject") + `}]`, check: func(w *world) {
			if role := iamRoleIs(w, "lambda", "/", "3600"); role.PermissionsBoundary != nil || role.Description != nil && *role.Description != "" {
				w.Errorf("it keeps its boundary or description: %+v", role)
			}
			iamRoleHas(w, w.ref("It"), "b s3:PutObject", w.ref("Two"))
		}},
		{properties: iamTrust("ec2") + `, RoleName: anneal-test`, replaces: true, check: func(w *world) {
			w.expect(iamRoleIs(w, "ec2", "/", "3600"), "RoleName", "anneal-test")
		}},
		{properties: iamTrust("ec2") + `, RoleName: anneal-test, Path: /team/`, replaces: true, check: func(w *world) { iamRoleIs(w, "ec2", "/team/", "3600") }},
	},
	tags: func(w *world) any {
		return must(client(w, iam.NewFromConfig).ListRoleTags(w.ctx, &iam.ListRoleTagsInput{RoleName: new(w.ref("It"))}))(w).Tags
	},
	addTag: func(w *world, key, text string) {
		must(client(w, iam.NewFromConfig).TagRole(w.ctx, &iam.TagRoleInput{RoleName: new(w.ref("It")), Tags: []types.Tag{{Key: &key, Value: &text}}}))(w)
	},
}, scenario{
	typ: "AWS::IAM::InstanceProfile", support: iamTwoRoles,
	stages: []stage{
		{properties: `Roles: [!Ref One]`, check: func(w *world) { w.expect(iamProfile(w), "Roles.RoleName", w.ref("One")) }},
		{properties: `Roles: [!Ref Two]`, check: func(w *world) { w.expect(iamProfile(w), "Roles.RoleName", w.ref("Two")) }},
		{properties: `Roles: [!Ref Two], InstanceProfileName: !Ref Two, Path: /team/`, replaces: true, check: func(w *world) {
			w.expect(iamProfile(w), "Roles.RoleName", w.ref("It"))
			w.expect(iamProfile(w), "Path", "/team/")
		}},
	},
	tags: func(w *world) any { return iamProfile(w).Tags },
	addTag: func(w *world, key, text string) {
		request := &iam.TagInstanceProfileInput{InstanceProfileName: new(w.ref("It")), Tags: []types.Tag{{Key: &key, Value: &text}}}
		must(client(w, iam.NewFromConfig).TagInstanceProfile(w.ctx, request))(w)
	},
}, scenario{
	typ: "AWS::IAM::Policy", support: iamTwoRoles,
	stages: []stage{
		{properties: iamInline("a", "s3:GetObject") + `, Roles: [!Ref One]`, check: func(w *world) { iamRoleHas(w, w.ref("One"), "a s3:GetObject") }},
		{properties: iamInline("a", "s3:ListBucket") + `, Roles: [!Ref One]`, check: func(w *world) { iamRoleHas(w, w.ref("One"), "a s3:ListBucket") }},
		{properties: iamInline("a", "s3:PutObject") + `, Roles: [!Ref One, !Ref Two]`, check: func(w *world) {
			iamRoleHas(w, w.ref("One"), "a s3:PutObject")
			iamRoleHas(w, w.ref("Two"), "a s3:PutObject")
		}},
		{properties: iamInline("b", "s3:PutObject") + `, Roles: [!Ref Two]`, check: func(w *world) {
			iamRoleHas(w, w.ref("One"))
			iamRoleHas(w, w.ref("Two"), "b s3:PutObject")
		}},
	},
}, scenario{
	typ: "AWS::IAM::ManagedPolicy", support: iamTwoRoles,
	stages: []stage{
		{properties: `Roles: [!Ref One], PolicyDocument: ` + iamAllowing("s3:GetObject"), check: func(w *world) {
			iamPolicyAllows(w, "s3:GetObject")
			iamRoleHas(w, w.ref("One"), w.ref("It"))
		}},
		{properties: `Roles: [!Ref Two], PolicyDocument: '` + iamAllowing("s3:PutObject") + `'`, check: func(w *world) {
			iamPolicyAllows(w, "s3:PutObject")
			iamRoleHas(w, w.ref("One"))
			iamRoleHas(w, w.ref("Two"), w.ref("It"))
		}},
		{properties: `ManagedPolicyName: anneal-test, Path: /team/, Description: a policy, PolicyDocument: ` + iamAllowing("s3:PutObject"), replaces: true, check: func(w *world) {
			policy := iamPolicyAllows(w, "s3:PutObject")
			w.expect(policy, "Arn", "arn:aws:iam::"+w.ID+":policy/team/anneal-test")
			w.expect(policy, "Description", "a policy")
			iamRoleHas(w, w.ref("Two"))
		}},
	},
	tags: func(w *world) any {
		return must(client(w, iam.NewFromConfig).ListPolicyTags(w.ctx, &iam.ListPolicyTagsInput{PolicyArn: new(w.ref("It"))}))(w).Tags
	},
	addTag: func(w *world, key, text string) {
		must(client(w, iam.NewFromConfig).TagPolicy(w.ctx, &iam.TagPolicyInput{PolicyArn: new(w.ref("It")), Tags: []types.Tag{{Key: &key, Value: &text}}}))(w)
	},
})

// iamStatement returns the first statement of a document as IAM gives it.
func iamStatement(w *world, document *string) value.Value {
	return must(value.ParseJSON([]byte(must(url.PathUnescape(*document))(w))))(w).Get("Statement").Index(0)
}

func iamRoleIs(w *world, trusted, path, duration string) *types.Role {
	w.Helper()
	role := must(client(w, iam.NewFromConfig).GetRole(w.ctx, &iam.GetRoleInput{RoleName: new(w.ref("It"))}))(w).Role
	w.expect(iamStatement(w, role.AssumeRolePolicyDocument), "Principal.Service", trusted+".amazonaws.com")
	w.expect(role, "Path", path)
	w.expect(role, "MaxSessionDuration", duration)
	w.expect(role, "Arn", w.attribute("Arn"))
	return role
}

// iamRoleHas takes inline policies as "NAME ACTION", and attached ones as ARNs.
func iamRoleHas(w *world, role string, policies ...string) {
	w.Helper()
	c := client(w, iam.NewFromConfig)
	got := awslab.Dig(must(c.ListAttachedRolePolicies(w.ctx, &iam.ListAttachedRolePoliciesInput{RoleName: &role}))(w), "AttachedPolicies.PolicyArn")
	for _, name := range must(c.ListRolePolicies(w.ctx, &iam.ListRolePoliciesInput{RoleName: &role}))(w).PolicyNames {
		policy := must(c.GetRolePolicy(w.ctx, &iam.GetRolePolicyInput{RoleName: &role, PolicyName: &name}))(w)
		got = append(got, name+" "+iamStatement(w, policy.PolicyDocument).Get("Action").Str())
	}
	w.expect(map[string]any{"Policies": got}, "Policies", policies...)
}

func iamProfile(w *world) *types.InstanceProfile {
	return must(client(w, iam.NewFromConfig).GetInstanceProfile(w.ctx, &iam.GetInstanceProfileInput{InstanceProfileName: new(w.ref("It"))}))(w).InstanceProfile
}

func iamPolicyAllows(w *world, action string) *types.Policy {
	w.Helper()
	c := client(w, iam.NewFromConfig)
	policy := must(c.GetPolicy(w.ctx, &iam.GetPolicyInput{PolicyArn: new(w.ref("It"))}))(w).Policy
	version := must(c.GetPolicyVersion(w.ctx, &iam.GetPolicyVersionInput{PolicyArn: policy.Arn, VersionId: policy.DefaultVersionId}))(w)
	w.expect(iamStatement(w, version.PolicyVersion.Document), "Action", action)
	return policy
}

func iamPutInline(w *world, role, name, action string) {
	request := &iam.PutRolePolicyInput{RoleName: &role, PolicyName: &name, PolicyDocument: new(iamAllowing(action))}
	must(client(w, iam.NewFromConfig).PutRolePolicy(w.ctx, request))(w)
}

func TestIAMRoleKeepsOthersPoliciesUntilItGoes(t *testing.T) {
	w := newWorld(t)
	role := func(policies string) string {
		return stackWith(iamTwoPolicies, "AWS::IAM::Role", iamTrust("ec2")+policies)
	}
	w.up(role(`, ManagedPolicyArns: [!Ref One], Policies: [{` + iamInline("ours", "s3:GetObject") + `}]`))
	c, name, readOnly := client(w, iam.NewFromConfig), w.ref("It"), "arn:aws:iam::aws:policy/ReadOnlyAccess"
	iamPutInline(w, name, "theirs", "ec2:DescribeTags")
	must(c.AttachRolePolicy(w.ctx, &iam.AttachRolePolicyInput{RoleName: &name, PolicyArn: &readOnly}))(w)
	must(c.CreateInstanceProfile(w.ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: &name}))(w)
	must(c.AddRoleToInstanceProfile(w.ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: &name, RoleName: &name}))(w)

	failsWith(w, w.try(role(`, Policies: [{`+iamInline("theirs", "s3:GetObject")+`}]`)), "the policy theirs of role "+name+" exists already")
	w.up(role(""))
	iamRoleHas(w, name, "theirs ec2:DescribeTags", readOnly)

	w.up(scenario{support: iamTwoPolicies}.supportAlone())
	must(c.DeleteInstanceProfile(w.ctx, &iam.DeleteInstanceProfileInput{InstanceProfileName: &name}))(w)
	w.down()
}

func TestIAMInlinePolicyOverwritesNone(t *testing.T) {
	w := newWorld(t)
	policy := func(roles string) string {
		return stackWith(iamTwoRoles, "AWS::IAM::Policy", iamInline("shared", "s3:GetObject")+", Roles: "+roles)
	}
	w.up(scenario{support: iamTwoRoles}.supportAlone())
	iamPutInline(w, w.ref("Two"), "shared", "ec2:DescribeTags")
	failsWith(w, w.try(policy("[!Ref One, !Ref Two]")), "exists already")
	iamRoleHas(w, w.ref("One"))
	w.up(policy("[!Ref One]"))
	failsWith(w, w.try(policy("[!Ref One, !Ref Two]")), "exists already")
	w.up(scenario{support: iamTwoRoles}.supportAlone())
	iamRoleHas(w, w.ref("One"))
	iamRoleHas(w, w.ref("Two"), "shared ec2:DescribeTags")
	w.down()
}

func TestIAMInlinePolicyIsMissedOnAHolderThatLostIt(t *testing.T) {
	w := newWorld(t)
	w.up(stackWith(iamTwoRoles, "AWS::IAM::Policy", iamInline("a", "s3:GetObject")+", Roles: [!Ref One, !Ref Two]"))
	must(client(w, iam.NewFromConfig).DeleteRolePolicy(w.ctx, &iam.DeleteRolePolicyInput{RoleName: new(w.ref("Two")), PolicyName: new("a")}))(w)
	must(w.cloud.Soon(w.ctx, "reads to be trusted", func() (bool, error) { return false, nil }))(w)
	seen := must(w.engine.Catalog.Type("AWS::IAM::Policy").(resource.Driver).Read(w.ctx, []resource.Object{w.object("It").Object}))(w)
	w.expect(seen[w.ref("It")], "Broken", "missing from role "+w.ref("Two"))
	w.down()
}

func TestIAMPoliciesReachUsersAndGroups(t *testing.T) {
	w := newWorld(t)
	c, name := client(w, iam.NewFromConfig), new("anneal-test")
	must(c.CreateUser(w.ctx, &iam.CreateUserInput{UserName: name}))(w)
	must(c.CreateGroup(w.ctx, &iam.CreateGroupInput{GroupName: name}))(w)
	holders := ", Users: [anneal-test], Groups: [anneal-test]"
	w.up(stackWith("Inline: {Type: AWS::IAM::Policy, Properties: {"+iamInline("a", "s3:GetObject")+holders+"}}",
		"AWS::IAM::ManagedPolicy", "PolicyDocument: "+iamAllowing("s3:GetObject")+holders))
	w.expect(must(c.ListUserPolicies(w.ctx, &iam.ListUserPoliciesInput{UserName: name}))(w), "PolicyNames", "a")
	w.expect(must(c.ListGroupPolicies(w.ctx, &iam.ListGroupPoliciesInput{GroupName: name}))(w), "PolicyNames", "a")
	w.expect(must(c.ListAttachedUserPolicies(w.ctx, &iam.ListAttachedUserPoliciesInput{UserName: name}))(w), "AttachedPolicies.PolicyArn", w.ref("It"))
	w.expect(must(c.ListAttachedGroupPolicies(w.ctx, &iam.ListAttachedGroupPoliciesInput{GroupName: name}))(w), "AttachedPolicies.PolicyArn", w.ref("It"))
	w.down()
	w.expect(must(c.ListUserPolicies(w.ctx, &iam.ListUserPoliciesInput{UserName: name}))(w), "PolicyNames")
	w.expect(must(c.ListGroupPolicies(w.ctx, &iam.ListGroupPoliciesInput{GroupName: name}))(w), "PolicyNames")
	must(c.DeleteUser(w.ctx, &iam.DeleteUserInput{UserName: name}))(w)
	must(c.DeleteGroup(w.ctx, &iam.DeleteGroupInput{GroupName: name}))(w)
}

func TestIAMManagedPolicyGainsOneVersionAChange(t *testing.T) {
	w := newWorld(t)
	for i := range 7 {
		w.wire.Inject(awslab.LoseFirstReplies())
		w.up(stackWith("", "AWS::IAM::ManagedPolicy", "PolicyDocument: "+iamAllowing(fmt.Sprintf("s3:Get%d*", i))))
	}
	iamPolicyAllows(w, "s3:Get6*")
	versions := must(client(w, iam.NewFromConfig).ListPolicyVersions(w.ctx, &iam.ListPolicyVersionsInput{PolicyArn: new(w.ref("It"))}))(w)
	w.expect(versions, "Versions.VersionId", "v3", "v4", "v5", "v6", "v7")
	w.down()
}

func TestIAMManagedPolicyStaysWhileAStrangerHasIt(t *testing.T) {
	w := newWorld(t)
	w.up(stackWith(iamTwoRoles, "AWS::IAM::ManagedPolicy", "PolicyDocument: "+iamAllowing("s3:GetObject")))
	c, role, arn := client(w, iam.NewFromConfig), w.ref("One"), w.ref("It")
	must(c.AttachRolePolicy(w.ctx, &iam.AttachRolePolicyInput{RoleName: &role, PolicyArn: &arn}))(w)
	failsWith(w, w.try(scenario{support: iamTwoRoles}.supportAlone()), "it is attached to role "+role)
	iamRoleHas(w, role, arn)
	must(c.DetachRolePolicy(w.ctx, &iam.DetachRolePolicyInput{RoleName: &role, PolicyArn: &arn}))(w)
	w.down()
}

func TestIAMRoleMadeAgainUnderItsNameRegainsItsProfileAndPolicy(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{"/", "/team/"} {
		w.up(stackWith(`
Role: {Type: AWS::IAM::Role, Properties: {RoleName: anneal-test, Path: `+path+`, `+iamTrust("ec2")+`}}
Policy: {Type: AWS::IAM::Policy, Properties: {Roles: [!Ref Role], `+iamInline("a", "s3:GetObject")+`}}`, "AWS::IAM::InstanceProfile", "Roles: [!Ref Role]"))
		w.expect(iamProfile(w), "Roles.Path", path)
		iamRoleHas(w, "anneal-test", "a s3:GetObject")
	}
	w.down()
}
