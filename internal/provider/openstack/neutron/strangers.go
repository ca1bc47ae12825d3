package neutron

import (
	"context"
	"slices"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// strangersOnNetwork names what Neutron deletes with a network: its subnets, and
// of an external one the floating IPs that lead nowhere.
func (c *Client) strangersOnNetwork(ctx context.Context, obj resource.Object, network value.Value) ([]string, error) {
	subnets, err := c.Subnets.GetAll(ctx, network.Get("subnets").Strings())
	var names []string
	for _, subnet := range subnets {
		names = append(names, plain.Strangers(c.Subnets, Marking, obj, subnet)...)
	}
	if err != nil || !network.Get("router:external").Bool() {
		return names, err
	}
	addresses, err := c.FloatingIPs.Where(ctx, "floating_network_id", obj.ID)
	return append(names, plain.Strangers(c.FloatingIPs, Marking, obj, addresses...)...), err
}

// strangersRules names what Neutron deletes with a group: its rules, and those
// of other groups that have it at their other end.
func (c *Client) strangersRules(ctx context.Context, obj resource.Object, group value.Value) ([]string, error) {
	elsewhere, err := c.Rules.Where(ctx, "remote_group_id", obj.ID)
	elsewhere = slices.DeleteFunc(elsewhere, func(rule value.Value) bool { return rule.Get("security_group_id").Str() == obj.ID })
	added := slices.DeleteFunc(group.Get("security_group_rules").Items(), func(rule value.Value) bool {
		return ownsRule(obj, rule) || c.cameWith(ctx, group, rule)
	})
	return plain.Strangers(c.Rules, Marking, obj, append(added, elsewhere...)...), err
}

// cameWith reports whether Neutron made a rule together with its group. Where the
// operator can choose those rules, only their age tells.
func (c *Client) cameWith(ctx context.Context, group, rule value.Value) bool {
	if isOpenEgress(rule) {
		return true
	}
	born, err := time.Parse(time.RFC3339, group.Get("created_at").Str())
	made, _ := time.Parse(time.RFC3339, rule.Get("created_at").Str())
	return err == nil && Marking.Of(rule) == "" && made.Sub(born).Abs() <= time.Second &&
		c.Rules.Session.Offers(ctx, api.Need{Service: api.Neutron, Extension: "security-groups-default-rules"}) == nil
}

// strangersForwardings names what Neutron deletes with a floating IP.
func (c *Client) strangersForwardings(ctx context.Context, obj resource.Object, address value.Value) ([]string, error) {
	forwardings, err := c.forwardingsOf(ctx, address)
	return plain.Strangers(c.forwardings, Marking, obj, forwardings...), err
}
