package ec2

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// inlineRules brings about the rules that a group lists. They bear the group's marker, and
// only those that do, or that a repair names, are revoked. That comes first, so that a full group has room.
func (s service) inlineRules(d direction) plain.Step[types.SecurityGroup] {
	return plain.Step[types.SecurityGroup]{Properties: []string{d.property}, AfterCreate: true, Apply: func(ctx context.Context, e groupEdit) error {
		wanted, err := s.resolveRules(ctx, e, d)
		if err != nil {
			return err
		}
		listed, err := s.rulesOf(ctx, e.ID, d, expectedRules(e, d)...)
		if err != nil {
			return err
		}
		rules := slices.Collect(maps.Values(listed))
		ours := func(rule types.SecurityGroupRule) bool {
			listed := slices.ContainsFunc(e.Ever(d.property), func(w value.Value) bool { return d.written(w) == permissionOf(rule) })
			return markerOfRule(rule) == e.Marker || listed && isGroups(e.Object, rule)
		}
		strays := plain.Each(value.List(e.Dropped(d.property)...).Reveal(), ruleID).Strings()
		first := len(wanted) > 0 && !slices.ContainsFunc(rules, ours)
		err = s.revokeWhere(ctx, rules, func(rule types.SecurityGroupRule) bool {
			kept := slices.ContainsFunc(wanted, func(w value.Value) bool { return d.written(w) == permissionOf(rule) })
			return (ours(rule) || slices.Contains(strays, aws.ToString(rule.SecurityGroupRuleId))) && !kept || first && isDefaultRule(rule)
		})
		for _, rule := range wanted {
			if err == nil {
				err = s.ensureRule(ctx, e, d, rule, listed[d.written(rule)])
			}
		}
		return err
	}}
}

// expectedRules are those that may have to be revoked, so a read that lacks them may be stale.
func expectedRules(e groupEdit, d direction) (expected []permission) {
	if d.egress && len(e.Earlier(d.property)) == 0 {
		return allOutbound[:1]
	}
	for _, rule := range e.Dropped(d.property) {
		expected = append(expected, d.written(rule))
	}
	return expected
}

// resolveRules returns the group's rules with its own id in them, and ids for the groups that they name.
func (s service) resolveRules(ctx context.Context, e groupEdit, d direction) ([]value.Value, error) {
	rules := e.Inputs.Get(d.property).Items()
	for i, rule := range rules {
		rules[i] = rule.With("GroupId", value.String(e.ID))
		name := rule.Get("SourceSecurityGroupName")
		if api.IsAbsent(name) || !api.IsAbsent(rule.Get(d.group)) {
			continue
		}
		id, err := s.groupNamed(ctx, aws.ToString(e.Current.VpcId), name)
		if err != nil {
			return nil, err
		}
		rules[i] = rules[i].With(d.group, value.String(id))
	}
	return rules, nil
}

func (s service) groupNamed(ctx context.Context, vpcID string, name value.Value) (string, error) {
	var named []types.SecurityGroup
	err := s.outwaitLag(ctx, "a security group to become visible", func() (_ bool, err error) {
		named, err = s.listSecurityGroups(ctx, filter("vpc-id", vpcID), filter("group-name", name.Str()))
		// A name may hold a *, which a filter takes for a wildcard.
		named = slices.DeleteFunc(named, func(g types.SecurityGroup) bool { return !strings.EqualFold(aws.ToString(g.GroupName), name.Str()) })
		return len(named) > 0, err
	})
	if len(named) == 0 {
		return "", cmp.Or(err, fmt.Errorf("%s has no security group named %s", vpcID, name))
	}
	return aws.ToString(named[0].GroupId), nil
}

// ensureRule asks for a rule even if it is listed, since it may just have been revoked.
func (s service) ensureRule(ctx context.Context, e groupEdit, d direction, rule value.Value, listed types.SecurityGroupRule) error {
	marker, description := markerOfRule(listed), rule.Get("Description").Str()
	if marker == e.Marker && alwaysHad(e, d, rule) && aws.ToString(listed.Description) == description {
		return nil
	}
	tags := map[string]string{plain.MarkerKey: string(e.Marker)}
	_, err := s.authorize(ctx, d, rule, tags)
	if !api.Is(err, "InvalidPermission.Duplicate") {
		return err
	}
	if !marker.Names(e.Stack.Name) && (listed.SecurityGroupRuleId == nil || !isGroups(e.Object, listed)) {
		return nil // it is someone else's, and stays so
	}
	if marker != e.Marker { // it was imported, or the standalone resource that it was is about to be deleted
		if err := s.setTags(ctx, aws.ToString(listed.SecurityGroupRuleId), tags); err != nil {
			return err
		}
	}
	return s.describeRule(ctx, listed, description)
}

// alwaysHad reports whether no update that is known of has gone without the rule.
func alwaysHad(e groupEdit, d direction, rule value.Value) bool {
	lacks := func(rules value.Value) bool {
		return !slices.ContainsFunc(rules.Items(), func(other value.Value) bool { return d.written(other) == d.written(rule) })
	}
	return len(e.Earlier(d.property)) > 1 && !slices.ContainsFunc(e.Earlier(d.property), lacks)
}

// untangleGroup frees a group from those that it names and is named by, as neither could be
// deleted first. The other's half of the knot is cut only if that group is this stack's too.
func (s service) untangleGroup(ctx context.Context, e groupEdit) error {
	own, err := s.listRules(ctx, filter("group-id", e.ID))
	var named []string
	for _, rule := range own {
		if peer := permissionOf(rule).group; peer != "" && peer != e.ID && !slices.Contains(named, peer) {
			named = append(named, peer)
		}
	}
	if len(named) == 0 {
		return err
	}
	theirs, err := s.listRules(ctx, filter("group-id", named...))
	theirs = slices.DeleteFunc(theirs, func(rule types.SecurityGroupRule) bool { return permissionOf(rule).group != e.ID })
	if len(theirs) == 0 {
		return err
	}
	siblings, err := s.listSecurityGroups(ctx, filter("group-id", named...), filter("tag:"+plain.MarkerKey, resource.MarkerPrefix(e.Stack.Name)+"*"))
	if err != nil {
		return err
	}
	knotted := plain.Index(theirs, func(rule types.SecurityGroupRule) *string { return rule.GroupId })
	ours := plain.Index(siblings, func(group types.SecurityGroup) *string { return group.GroupId })
	return s.revokeWhere(ctx, slices.Concat(theirs, own), func(rule types.SecurityGroupRule) bool {
		_, namesKnotted := knotted[permissionOf(rule).group]
		_, inSibling := ours[aws.ToString(rule.GroupId)]
		return namesKnotted || inSibling
	})
}
