package neutron

import (
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type securityGroup struct{ *plain.Type }

func (c *Client) securityGroup() securityGroup {
	return securityGroup{declare(plain.Type{
		Collection: c.Groups,
		Features:   []plain.Feature{extension(securityGroups)},
		AlsoTakes: func(inputs value.Value) resource.Amounts {
			return resource.Amounts{c.Rules.Meter(): countRules(inputs)}
		},
		Declared: resource.Schema{
			Name: "OS::Neutron::SecurityGroup", Kind: "neutron.security_group", Doc: "A set of rules for the traffic that ports allow.",
			Properties: []resource.Property{
				plain.Name, description,
				{Name: "rules", Type: resource.List, Default: []any{}, OnChange: resource.Update,
					Doc: "What to allow. All outgoing traffic is allowed until there is an egress rule.",
					Items: &resource.Property{Type: resource.Map, Fields: append([]resource.Property{
						{Name: "protocol", Type: resource.String, Check: checkProtocol, Doc: "A protocol's name or number; by default any."},
						{Name: "remote_mode", Type: resource.String, Default: "remote_ip_prefix", Allowed: []any{"remote_ip_prefix", "remote_group_id"},
							Doc: "Which of the two properties names the other end."},
						{Name: "remote_group_id", Type: resource.String, Lookup: "neutron.security_group",
							Doc: "In mode remote_group_id, the group at the other end; by default this one."},
					}, ruleProperties...)}},
			},
			Validate: validateGroup,
		},
		Unsent:     []string{"rules"},
		FollowUps:  map[string]plain.FollowUp{"rules": c.setRules},
		Auditing:   plain.Auditing{Probes: map[string]plain.Probe{"rules": c.probeRules}},
		Casualties: c.strangersRules,
		Blockers: func(ctx context.Context, group value.Value) ([]string, error) {
			ports, err := c.Ports.Own(ctx)
			return portsThat(ports, func(port value.Value) bool {
				return slices.Contains(port.Get("security_groups").Strings(), group.Get("id").Str())
			}), err
		},
	})}
}

func validateGroup(in value.Value) (problems []resource.Problem) {
	if in.Get("name").Str() == "default" {
		problems = plain.Problem("name", `Neutron keeps the name "default" for a group of its own`, "choose another")
	}
	for i, rule := range in.Get("rules").Items() {
		problems = append(problems, plain.Within(validateRule(rule), "rules", i)...)
	}
	return problems
}

// Adopt takes the unmarked rules that are as the inputs say for the group's own.
func (g securityGroup) Adopt(ctx context.Context, obj resource.Object, _ resource.Legacy) (resource.Object, error) {
	group, err := g.Collection.Get(ctx, obj.ID)
	wanted := withOpenEgress(inlineRules(obj))
	for _, rule := range group.Get("security_group_rules").Items() {
		if Marking.Of(rule) == "" && slices.ContainsFunc(wanted, sameRuleAs(rule)) {
			obj.Parts = append(obj.Parts, rule.Get("id").Str())
		}
	}
	return obj, err
}
