package ec2

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type groupSubject = plain.Subject[types.SecurityGroup]

// ruleID is the field by which an audit names a rule that its group does not list. A repair revokes just those.
const ruleID = "SecurityGroupRuleId"

// kubernetesRules are how the descriptions start of the rules that Kubernetes adds for its load balancers.
var kubernetesRules = []string{"kubernetes.io/rule/", "elbv2.k8s.aws/"}

func (s service) foundOnGroup(ctx context.Context, g groupSubject) (value.Value, error) {
	found := plain.Held(g.Current, "Description>GroupDescription", "GroupName", "VpcId")
	rules, err := s.listRules(ctx, filter("group-id", g.ID))
	if err != nil {
		return value.Null, err
	}
	for _, d := range []direction{inbound, outbound} {
		kept, unlisted, err := s.sortRules(ctx, g, d, rules)
		if err != nil {
			return value.Null, err
		}
		for _, rule := range unlisted {
			if isStray(g, rule) {
				kept = append(kept, plain.Told(d.spelt(rule)).With(ruleID, value.String(aws.ToString(rule.SecurityGroupRuleId))))
			}
		}
		found = found.With(d.property, value.List(kept...))
	}
	return found, nil
}

// sortRules returns those of a group's listed rules that it has, and its other rules in that direction.
func (s service) sortRules(ctx context.Context, g groupSubject, d direction, rules []types.SecurityGroupRule) (kept []value.Value, unlisted []types.SecurityGroupRule, err error) {
	wanted, err := s.resolveRules(ctx, groupEdit{Object: g.Object, Current: g.Current}, d)
	held := map[permission]types.SecurityGroupRule{}
	descriptions := map[permission][]string{} // a rule may be listed twice
	for _, rule := range wanted {
		descriptions[d.written(rule)] = append(descriptions[d.written(rule)], rule.Get("Description").Str())
	}
	for _, rule := range rules {
		switch p := permissionOf(rule); {
		case aws.ToBool(rule.IsEgress) != d.egress:
		case descriptions[p] == nil:
			unlisted = append(unlisted, rule)
		default:
			held[p] = rule
		}
	}
	for i, resolved := range wanted {
		rule, has := held[d.written(resolved)]
		given, description := g.Inputs.Get(d.property).Index(i), aws.ToString(rule.Description)
		if isGroups(g.Object, rule) && !slices.Contains(descriptions[d.written(resolved)], description) {
			given = given.With("Description", value.String(description))
		}
		if has {
			kept = append(kept, given)
		}
	}
	return kept, unlisted, err
}

// isGroups reports whether a rule that a group lists, or has listed, is the group's own to change.
func isGroups(group resource.Object, rule types.SecurityGroupRule) bool {
	return plain.Marked(group, rule.Tags) && !slices.Contains(group.Parts, aws.ToString(rule.SecurityGroupRuleId))
}

// isStray reports whether nothing accounts for a rule that its group does not list.
func isStray(g groupSubject, rule types.SecurityGroupRule) bool {
	id := aws.ToString(rule.SecurityGroupRuleId)
	switch {
	case g.HasSibling(id) || slices.Contains(g.Parts, id):
		return false
	case markerOfRule(rule) != "":
		return plain.Marked(g.Object, rule.Tags) // or else it is a resource of another stack
	case isDefaultRule(rule): // when a VPC gains IPv6, AWS adds the second to each group that has the first
		listed := g.Inputs.Get(outbound.property).Items()
		return len(listed) > 0 && !slices.ContainsFunc(listed, func(w value.Value) bool { return outbound.written(w) == allOutbound[0] })
	}
	return !slices.ContainsFunc(kubernetesRules, func(start string) bool { return strings.HasPrefix(aws.ToString(rule.Description), start) })
}

// addedRules are those of an imported group that its template does not list. They may be imported next.
func (s service) addedRules(ctx context.Context, g groupSubject) (ids []string, _ error) {
	rules, err := s.listRules(ctx, filter("group-id", g.ID))
	if err != nil {
		return nil, err
	}
	for _, d := range []direction{inbound, outbound} {
		_, unlisted, err := s.sortRules(ctx, g, d, rules)
		if err != nil {
			return nil, err
		}
		for _, rule := range slices.DeleteFunc(unlisted, isDefaultRule) {
			ids = append(ids, aws.ToString(rule.SecurityGroupRuleId))
		}
	}
	return ids, nil
}

// spelt returns one of the cloud's rules as a template writes it.
func (d direction) spelt(rule types.SecurityGroupRule) value.Value {
	fields := []string{"IpProtocol", "CidrIpv4>CidrIp", "CidrIpv6", "ReferencedGroupInfo.GroupId>" + d.group, "PrefixListId>" + d.prefixList, "Description"}
	if slices.Contains(protocolsWithPorts, permissionOf(rule).protocol) {
		fields = slices.Insert(fields, 1, "FromPort", "ToPort")
	}
	return plain.Held(rule, fields...)
}

func (d direction) foundOnRule(_ context.Context, r plain.Subject[types.SecurityGroupRule]) (value.Value, error) {
	wanted, held := d.written(r.Inputs), permissionOf(r.Current)
	if wanted.group == "" && r.Gives("SourceSecurityGroupName") {
		wanted.group = held.group
	}
	found := plain.Held(r.Current, "Description")
	if wanted != held {
		found = d.spelt(r.Current)
	}
	if strings.HasPrefix(r.Inputs.Get("GroupId").Str(), "sg-") {
		found = plain.Merge(found, plain.Held(r.Current, "GroupId"))
	}
	return found, nil
}

// identifyRule refuses a rule that faces the other way, which has an id of the same kind.
func (s service) identifyRule(d direction) identifier {
	return func(ctx context.Context, obj resource.Object) (string, error) {
		if !strings.HasPrefix(obj.ID, "sgr-") {
			return "", errors.New("give the rule's own id, which starts with sgr-")
		}
		rules, err := s.listRules(ctx, filter("security-group-rule-id", obj.ID))
		if len(rules) > 0 && aws.ToBool(rules[0].IsEgress) != d.egress {
			return "", errors.New("that rule is for traffic in the other direction")
		}
		return obj.ID, err
	}
}
