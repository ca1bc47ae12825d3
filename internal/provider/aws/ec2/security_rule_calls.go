package ec2

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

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
