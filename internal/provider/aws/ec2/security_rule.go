package ec2

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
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
	return resource.Marker(plain.TagMap(api.ValueOf(rule.Tags))[plain.MarkerKey])
}

func isDefaultRule(rule types.SecurityGroupRule) bool {
	return aws.ToBool(rule.IsEgress) && slices.Contains(allOutbound, permissionOf(rule)) && markerOfRule(rule) == ""
}

func (s service) ruleListing() listing[types.SecurityGroupRule] {
	return listing[types.SecurityGroupRule]{s.listRules, "security-group-rule-id", func(r types.SecurityGroupRule) *string { return r.SecurityGroupRuleId }}
}

func (s service) listRules(ctx context.Context, filters ...types.Filter) ([]types.SecurityGroupRule, error) {
	return api.Pages(ctx, ec2.NewDescribeSecurityGroupRulesPaginator(s, &ec2.DescribeSecurityGroupRulesInput{Filters: filters}),
		func(page *ec2.DescribeSecurityGroupRulesOutput) []types.SecurityGroupRule {
			return page.SecurityGroupRules
		})
}

// rulesOf lists a group's rules in one direction. It gives those that are expected the time to show.
func (s service) rulesOf(ctx context.Context, groupID string, d direction, expected ...permission) (rules map[permission]types.SecurityGroupRule, err error) {
	err = s.outwaitLag(ctx, "the group's rules to become visible", func() (bool, error) {
		listed, err := s.listRules(ctx, filter("group-id", groupID))
		rules = map[permission]types.SecurityGroupRule{}
		for _, rule := range listed {
			if aws.ToBool(rule.IsEgress) == d.egress {
				rules[permissionOf(rule)] = rule
			}
		}
		return !slices.ContainsFunc(expected, func(p permission) bool { return rules[p].SecurityGroupRuleId == nil }), err
	})
	return rules, err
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

// authorize adds a rule, which names its own group, and returns its id.
func (s service) authorize(ctx context.Context, d direction, rule value.Value, tags map[string]string) (string, error) {
	var added []types.SecurityGroupRule
	groupID := api.Text(rule.Get("GroupId"))
	tagging := []types.TagSpecification{{ResourceType: types.ResourceTypeSecurityGroupRule, Tags: plain.TagList[types.Tag](tags)}}
	if d.egress {
		out, err := s.AuthorizeSecurityGroupEgress(ctx, &ec2.AuthorizeSecurityGroupEgressInput{GroupId: groupID, IpPermissions: d.request(rule), TagSpecifications: tagging})
		if err != nil {
			return "", err
		}
		added = out.SecurityGroupRules
	} else {
		request := &ec2.AuthorizeSecurityGroupIngressInput{GroupId: groupID, IpPermissions: d.request(rule), TagSpecifications: tagging}
		if groupID == nil {
			request.GroupName = api.Text(rule.Get("GroupName"))
		}
		out, err := s.AuthorizeSecurityGroupIngress(ctx, request)
		if err != nil {
			return "", err
		}
		added = out.SecurityGroupRules
	}
	if len(added) == 0 {
		return "", fmt.Errorf("%w: EC2's reply names no rule", resource.ErrOutcomeUnknown)
	}
	return aws.ToString(added[0].SecurityGroupRuleId), nil
}

func (s service) describeRule(ctx context.Context, rule types.SecurityGroupRule, description string) error {
	p := permissionOf(rule)
	return api.Err(s.ModifySecurityGroupRules(ctx, &ec2.ModifySecurityGroupRulesInput{GroupId: rule.GroupId, SecurityGroupRules: []types.SecurityGroupRuleUpdate{{
		SecurityGroupRuleId: rule.SecurityGroupRuleId,
		SecurityGroupRule: &types.SecurityGroupRuleRequest{
			IpProtocol: &p.protocol, FromPort: &p.from, ToPort: &p.to, Description: &description,
			CidrIpv4: rule.CidrIpv4, CidrIpv6: rule.CidrIpv6, PrefixListId: rule.PrefixListId, ReferencedGroupId: api.Text(value.String(p.group)),
		},
	}}}))
}

func (s service) revoke(ctx context.Context, rule types.SecurityGroupRule) error {
	ids := []string{aws.ToString(rule.SecurityGroupRuleId)}
	if aws.ToBool(rule.IsEgress) {
		return api.Err(s.RevokeSecurityGroupEgress(ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: rule.GroupId, SecurityGroupRuleIds: ids}))
	}
	return api.Err(s.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: rule.GroupId, SecurityGroupRuleIds: ids}))
}

// revokeWhere revokes rules one by one, since a batch fails as a whole if one is gone. A rule that
// is not found may only be too new, and must not stay open, so it is asked for while it is still listed.
func (s service) revokeWhere(ctx context.Context, rules []types.SecurityGroupRule, doomed func(types.SecurityGroupRule) bool) error {
	for _, rule := range rules {
		if !doomed(rule) {
			continue
		}
		err := s.outwaitLag(ctx, "a rule to be revoked", func() (bool, error) {
			if err := s.revoke(ctx, rule); !api.IsNotFound(err) {
				return true, err
			}
			listed, err := s.listRules(ctx, filter("security-group-rule-id", aws.ToString(rule.SecurityGroupRuleId)))
			return len(listed) == 0, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
