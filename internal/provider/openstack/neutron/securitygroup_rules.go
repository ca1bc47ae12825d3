package neutron

import (
	"context"
	"errors"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// inlineRules returns a group's rules in Neutron's words.
func inlineRules(obj resource.Object) []value.Value {
	var rules []value.Value
	for _, rule := range obj.Inputs.Get("rules").Items() {
		switch {
		case rule.Get("remote_mode").Str() != "remote_group_id":
			rule = rule.Without("remote_group_id")
		case rule.Get("remote_group_id").IsZero():
			rule = rule.Without("remote_ip_prefix").With("remote_group_id", value.String(obj.ID))
		default:
			rule = rule.Without("remote_ip_prefix")
		}
		entries := slices.DeleteFunc(rule.Without("remote_mode").Entries(), func(e value.Entry) bool { return value.Text(e.Value) == "" })
		rules = append(rules, value.Map(entries...))
	}
	return rules
}

// openEgress is the rules that Neutron gives a new group.
var openEgress = []value.Value{
	value.Of(api.Fields{"direction": "egress", "ethertype": "IPv4"}),
	value.Of(api.Fields{"direction": "egress", "ethertype": "IPv6"}),
}

func isOpenEgress(held value.Value) bool {
	return held.Get("description").IsZero() && slices.ContainsFunc(openEgress, sameRuleAs(held))
}

func withOpenEgress(inline []value.Value) []value.Value {
	if slices.ContainsFunc(inline, func(rule value.Value) bool { return rule.Get("direction").Str() == "egress" }) {
		return inline
	}
	return slices.Concat(inline, openEgress)
}

// countRules is the number of rules that a finished group surely has. Twins are one
// rule, and one whose direction is not known may take the place of the open two.
func countRules(inputs value.Value) int64 {
	given := inputs.Get("rules")
	known := slices.DeleteFunc(given.Items(), func(rule value.Value) bool { return rule.Get("direction").IsUnknown() })
	rules := inlineRules(resource.Object{ID: "itself", Inputs: inputs.With("rules", value.List(known...))})
	if !given.IsUnknown() && len(known) == given.Len() {
		rules = withOpenEgress(rules)
	}
	var distinct []value.Value
	for _, rule := range rules {
		if !slices.ContainsFunc(distinct, sameRuleAs(rule)) {
			distinct = append(distinct, rule)
		}
	}
	return int64(len(distinct))
}

// setRules adds the rules that a group lacks, and then removes those of its own
// that are no longer wanted, so that no allowed traffic is cut off in between.
// Its own are those with its marker or among its Parts, and the two that it was born with.
func (c *Client) setRules(ctx context.Context, obj resource.Object, group value.Value) (wrote bool, err error) {
	inline := inlineRules(obj)
	wanted := withOpenEgress(inline)
	held := group.Get("security_group_rules").Items()
	keep := map[string]bool{}
	for i, rule := range wanted {
		if at := slices.IndexFunc(held, sameRuleAs(rule)); at >= 0 {
			id, marker := held[at].Get("id").Str(), Marking.Of(held[at])
			// A rule that moves here from a resource of its own would be deleted with
			// that resource, and Neutron allows no twin: it has to change hands.
			if moved := i < len(inline) && marker != obj.Marker && plain.SameStack(marker, obj.Marker); !moved {
				keep[id] = true
				continue
			}
			if err := c.Rules.Delete(ctx, id); err != nil {
				return true, err
			}
		}
		wrote = true
		if err := c.addRule(ctx, obj, rule, held, keep); err != nil {
			return true, err
		}
	}
	for _, rule := range held {
		ours := isOpenEgress(rule) || ownsRule(obj, rule)
		if id := rule.Get("id").Str(); ours && !keep[id] {
			wrote = true
			if err := c.Rules.Delete(ctx, id); err != nil {
				return true, err
			}
		}
	}
	return wrote, nil
}

// addRule can be repeated, since Neutron refuses a twin. The refusal names the
// rule that is in the way, which is then one to keep.
func (c *Client) addRule(ctx context.Context, group resource.Object, rule value.Value, held []value.Value, keep map[string]bool) error {
	body := c.Rules.Wrap(Marking.Put(rule.With("security_group_id", value.String(group.ID)), group.Marker))
	err := api.Insist(ctx, func() error {
		_, err := c.Rules.Create(ctx, body)
		return err
	})
	failure, ok := errors.AsType[*api.Error](err)
	if !ok || failure.Type != "SecurityGroupRuleExists" {
		return err
	}
	for _, twin := range held {
		if id := twin.Get("id").Str(); strings.Contains(failure.Message, id) {
			keep[id] = true
		}
	}
	return nil
}

// ownsRule reports whether a rule is one of the group's inline ones.
func ownsRule(group resource.Object, rule value.Value) bool {
	return group.Marker != "" && Marking.Of(rule) == group.Marker || slices.Contains(group.Parts, rule.Get("id").Str())
}
