package ec2

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type groupEdit = plain.Edit[types.SecurityGroup]

func (s service) securityGroup() resource.Type {
	l := listing[types.SecurityGroup]{s.listSecurityGroups, "group-id", func(g types.SecurityGroup) *string { return g.GroupId }}
	return tagged(s, l, plain.Type[types.SecurityGroup]{
		Schema: resource.Schema{
			Name: "AWS::EC2::SecurityGroup", HeldByUsers: true,
			Doc: "A firewall. Ref gives its id if VpcId is set, and otherwise its name. Egress rules take the place of the default one, " +
				"which does not come back. Rules that others add are left alone, but by a repair. To replace a group that is in use, change its GroupName too, if it has one.",
			Properties: slices.Concat(
				plain.Required(plain.Text("GroupDescription")), plain.Text("GroupName", "VpcId"),
				plain.Structs(inbound.property, inbound.fields()), plain.Structs(outbound.property, outbound.fields()),
				plain.TagsProperty("Tags"),
			),
			Attributes: []resource.Attribute{{Name: "GroupId", IsID: true}, {Name: "Id", IsID: true}, {Name: "VpcId"}},
			Validate:   validateGroup,
			Reference: func(inputs, attributes value.Value) value.Value {
				switch {
				case !isAbsent(inputs.Get("VpcId")):
					return attributes.Get("GroupId")
				case attributes.Has("GroupName"):
					return attributes.Get("GroupName")
				default:
					return value.Unknown()
				}
			},
			Claims: func(inputs value.Value) []resource.Claim {
				return claimOn("security group", "GroupName", api.Pick(inputs, "VpcId"), inputs.Get("GroupName"))
			},
		},
		Create: func(ctx context.Context, obj resource.Object) (string, error) {
			request := &ec2.CreateSecurityGroupInput{GroupName: new(generatedGroupName(obj)), TagSpecifications: tagsFor(obj, types.ResourceTypeSecurityGroup)}
			out, err := api.Send(ctx, s.CreateSecurityGroup, request, api.Pick(obj.Inputs, "GroupName", "GroupDescription>Description", "VpcId"))
			if err != nil {
				return "", err
			}
			return aws.ToString(out.GroupId), nil
		},
		Describe: func(_ resource.Object, g types.SecurityGroup) map[string]any {
			return map[string]any{"GroupId": g.GroupId, "Id": g.GroupId, "GroupName": g.GroupName, "VpcId": g.VpcId}
		},
		Steps: []plain.Step[types.SecurityGroup]{s.inlineRules(inbound), s.inlineRules(outbound)},
		Found: s.foundOnGroup, Compare: plain.Comparison{Verbatim: []string{inbound.property, outbound.property}},
		Identify: l.idOr("sg-", "group-name"), Additions: s.addedRules,
		Delete: func(ctx context.Context, e groupEdit) error {
			if err := s.untangleGroup(ctx, e); err != nil {
				return err
			}
			return api.Err(s.DeleteSecurityGroup(ctx, &ec2.DeleteSecurityGroupInput{GroupId: &e.ID}))
		},
	})
}

// generatedGroupName keeps the end of a long name, which makes it unique. No name may start as an id does.
func generatedGroupName(obj resource.Object) string {
	const longest = 255
	name := obj.Name[max(0, len(obj.Name)-longest):]
	if strings.HasPrefix(strings.ToLower(name), "sg-") {
		return strings.Replace(name, "-", "_", 1)
	}
	return name
}

func validateGroup(inputs value.Value) (problems []resource.Problem) {
	for _, d := range []direction{inbound, outbound} {
		for i, rule := range inputs.Get(d.property).Items() {
			problems = append(problems, problemsUnder(d.validate(rule), d.property, strconv.Itoa(i))...)
		}
	}
	return problems
}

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
		if isAbsent(name) || !isAbsent(rule.Get(d.group)) {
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
