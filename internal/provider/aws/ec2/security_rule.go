package ec2

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) ingressRule() resource.Type {
	t := s.standaloneRule(inbound, plain.Text("GroupId", "GroupName"))
	t.Doc = "A rule that lets traffic into a security group."
	t.Validate = func(inputs value.Value) []resource.Problem {
		return append(inbound.validate(inputs), oneAtLeast(inputs, "GroupId", "GroupName")...)
	}
	return tagged(s, s.ruleListing(), t)
}

func (s service) egressRule() resource.Type {
	t := s.standaloneRule(outbound, plain.Required(plain.Text("GroupId")))
	t.Doc = "A rule that lets traffic out of a security group. It takes away the group's default rule, which lets all traffic out."
	authorize := t.Create
	t.Create = func(ctx context.Context, obj resource.Object) (string, error) {
		if p := outbound.written(obj.Inputs); slices.Contains(allOutbound, p) { // the default rule would be its duplicate
			if err := s.cloud.Repeat(ctx, func() error { return s.revokeDefaults(ctx, obj, p) }); err != nil {
				return "", err
			}
		}
		return authorize(ctx, obj)
	}
	return followed[types.SecurityGroupRule]{tagged(s, s.ruleListing(), t), s.cloud, func(ctx context.Context, obj resource.Object) error {
		return s.revokeDefaults(ctx, obj, outbound.written(obj.Inputs))
	}}
}

func (s service) standaloneRule(d direction, group []resource.Property) plain.Type[types.SecurityGroupRule] {
	return plain.Type[types.SecurityGroupRule]{
		Schema: resource.Schema{
			Name: "AWS::EC2::" + d.property, Properties: slices.Concat(group, d.fields()), Attributes: plain.Attributes("Id"),
			Validate: d.validate, Claims: d.claims,
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			id, err := s.authorize(ctx, d, obj.Inputs, plain.Tags(obj))
			if api.Is(err, "InvalidPermission.Duplicate") {
				return s.takeOverInline(ctx, d, obj, err)
			}
			return id, err
		},
		// A rule that a template moves into its group's own list passes to the group, under the same id.
		Owns: func(obj resource.Object, rule types.SecurityGroupRule) bool {
			return plain.Marked(obj, rule.Tags) || markerOfRule(rule) == ""
		},
		Describe: idAs[types.SecurityGroupRule]("Id"),
		Steps: []plain.Step[types.SecurityGroupRule]{{Properties: []string{"Description"}, Apply: func(ctx context.Context, e plain.Edit[types.SecurityGroupRule]) error {
			return s.describeRule(ctx, e.Current, e.Inputs.Get("Description").Str())
		}}},
		Found: d.foundOnRule, Identify: s.identifyRule(d),
		Compare: plain.Comparison{Alterable: true, Exact: []string{"CidrIp", "CidrIpv6", d.group, d.prefixList}},
		Delete: func(ctx context.Context, e plain.Edit[types.SecurityGroupRule]) error {
			return s.revoke(ctx, e.Current)
		},
	}
}

// takeOverInline lets a standalone rule repeat one that its group in this stack lists, as CloudFormation does.
func (s service) takeOverInline(ctx context.Context, d direction, obj resource.Object, duplicate error) (string, error) {
	groupID, wanted := obj.Inputs.Get("GroupId").Str(), d.written(obj.Inputs)
	rules, err := s.rulesOf(ctx, groupID, d, wanted)
	marker := markerOfRule(rules[wanted])
	if err != nil || !marker.Names(obj.Stack.Name) {
		return "", duplicate
	}
	if groups, err := s.listSecurityGroups(ctx, filter("group-id", groupID), filter("tag:"+plain.MarkerKey, string(marker))); len(groups) == 0 {
		return "", cmp.Or(err, duplicate)
	}
	id := aws.ToString(rules[wanted].SecurityGroupRuleId)
	if description := obj.Inputs.Get("Description").Str(); description != "" {
		if err := s.describeRule(ctx, rules[wanted], description); err != nil {
			return "", err
		}
	}
	return id, s.setTags(ctx, id, plain.Tags(obj))
}

func (d direction) claims(inputs value.Value) []resource.Claim {
	if inputs.Without("Description").HasUnknown() {
		return nil
	}
	allowed := value.String(fmt.Sprint(d.written(inputs)))
	return claimOn(d.property, "IpProtocol", api.Pick(inputs, "GroupId", "GroupName", "SourceSecurityGroupName"), allowed)
}

func markerOfRule(rule types.SecurityGroupRule) resource.Marker {
	return plain.MarkerAmong(rule.Tags)
}

func isDefaultRule(rule types.SecurityGroupRule) bool {
	return aws.ToBool(rule.IsEgress) && slices.Contains(allOutbound, permissionOf(rule)) && markerOfRule(rule) == ""
}

func (s service) ruleListing() listing[types.SecurityGroupRule] {
	return listing[types.SecurityGroupRule]{s.listRules, "security-group-rule-id", func(r types.SecurityGroupRule) *string { return r.SecurityGroupRuleId }}
}

// revokeDefaults takes the default rules from the group of a standalone rule. It goes
// by their ids, so it cannot hit a like rule that another resource adds meanwhile.
func (s service) revokeDefaults(ctx context.Context, obj resource.Object, expected permission) error {
	rules, err := s.rulesOf(ctx, obj.Inputs.Get("GroupId").Str(), outbound, expected)
	if err != nil {
		return err
	}
	return s.revokeWhere(ctx, slices.Collect(maps.Values(rules)), isDefaultRule)
}
