package neutron

import (
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Neutron changes no rule, so a changed one is one that is missing and one that was added.
// An added rule is reported with its id, and a repair deletes those ids and no others.

// probeRules leaves out the rules that are resources of their own, in this stack or another of anneal's.
func (c *Client) probeRules(ctx context.Context, a *plain.Audit) error {
	inline, held := inlineRules(a.Object), a.Current.Get("security_group_rules").Items()
	all, wanted := withOpenEgress(inline), a.Inputs.Get("rules").Items()
	var found []value.Value
	for i, rule := range all {
		switch present := slices.ContainsFunc(held, sameRuleAs(rule)); {
		case i < len(inline) && present:
			found = append(found, wanted[i])
		case i >= len(inline) && !present:
			wanted = append(wanted, rule)
		}
	}
	for _, rule := range held {
		id, marker := c.Rules.ID(rule), Marking.Of(rule)
		declared := marker != "" && marker != a.Marker || slices.ContainsFunc(a.Stack, func(other resource.Object) bool { return other.ID == id })
		operators := !isOpenEgress(rule) && !slices.Contains(a.Parts, id) && c.cameWith(ctx, a.Current, rule)
		if !declared && !operators && !slices.ContainsFunc(all, sameRuleAs(rule)) {
			found = append(found, asInline(rule))
		}
	}
	if !slices.EqualFunc(found, wanted, value.Equal) {
		a.Note(resource.Drift{Property: "rules", Found: value.List(found...), Wanted: value.List(wanted...), InPlace: true})
	}
	return nil
}

// asInline says one of Neutron's rules as a template would, with its id.
func asInline(rule value.Value) (inline value.Value) {
	for _, field := range []string{
		"direction", "ethertype", "protocol", "port_range_min", "port_range_max", "remote_ip_prefix", "remote_group_id", "remote_address_group_id", "id",
	} {
		inline = inline.With(field, rule.Get(field))
	}
	if !rule.Get("remote_group_id").IsZero() {
		inline = inline.With("remote_mode", value.String("remote_group_id"))
	}
	return withoutBlanks(inline)
}

// Update takes the rules that an audit found added for the group's own, so that they go unless they are wanted.
func (g securityGroup) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	added := change.Before.Get("rules").Transform(func(rule value.Value) value.Value { return rule.Get("id") })
	obj.Parts = slices.Concat(obj.Parts, added.Strings())
	return g.Type.Update(ctx, obj, change)
}
