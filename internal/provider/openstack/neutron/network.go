package neutron

import (
	"cmp"
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *Client) network() *plain.Type {
	return c.declareNetwork(plain.Type{
		Features: []plain.Feature{extension(qos, "qos_policy")},
		Declared: resource.Schema{
			Name: "OS::Neutron::Net", Doc: "A layer 2 network.",
			Properties: []resource.Property{
				plain.TenantID, qosPolicy, valueSpecs,
				{Name: "shared", Type: resource.Boolean, Default: false, OnChange: resource.Update, Doc: "Lets every project use it."},
				{Name: "dhcp_agent_ids", Type: resource.List, OnChange: resource.Update, Refused: noAgents, Doc: "The DHCP agents to serve it."},
			},
			Attributes: []resource.Attribute{
				{Name: "name", Doc: "Its name."},
				{Name: "admin_state_up", Doc: "Whether it is switched on."},
				{Name: "tenant_id", Doc: "The project that owns it."},
				{Name: "mtu", ChangesWith: bySpecs, Doc: "The largest packet, in bytes."},
				{Name: "port_security_enabled", Doc: "Whether its new ports filter traffic."},
				{Name: "qos_policy_id", ChangesWith: []string{"qos_policy", plain.ValueSpecs}, Doc: "The id of its QoS policy."},
				{Name: "l2_adjacency", Doc: "Whether all its ports share one layer 2 domain."},
			},
			After: afterGuarantees,
		},
		Rename: map[string]string{"qos_policy": "qos_policy_id"},
		Unsent: []string{"dhcp_agent_ids"},
	}, plain.ValueSpecs)
}

// declareNetwork adds what both types of network have. One property can change the segments.
func (c *Client) declareNetwork(t plain.Type, segmentsBy string) *plain.Type {
	t.Collection, t.Declared.Kind = c.Networks, "neutron.network"
	t.Features = append(t.Features,
		extension("network_availability_zone", zoneHints.Name), extension(portSecurity, "port_security_enabled"), extension(dns, "dns_domain"))
	t.Declared.Properties = append([]resource.Property{
		plain.Name, plain.AdminStateUp, zoneHints, tags,
		{Name: "port_security_enabled", Type: resource.Boolean, OnChange: resource.Update, Doc: "Whether its new ports filter traffic."},
		{Name: "dns_domain", Type: resource.String, OnChange: resource.Update, Check: checkDomain, Doc: "The DNS zone for its ports' names, ending in a dot."},
	}, t.Declared.Properties...)
	t.Declared.Attributes = append(t.Declared.Attributes,
		resource.Attribute{Name: "status", ChangesWith: []string{"admin_state_up"}, Doc: "Its state, such as ACTIVE."},
		resource.Attribute{Name: "subnets", Doc: "The ids of its subnets."},
		resource.Attribute{Name: "segments", ChangesWith: []string{segmentsBy}, Doc: "Its segments, the unnamed first."})
	t.Reset = map[string]any{"port_security_enabled": true, "dns_domain": ""}
	t.Related = map[string]plain.Relation{"segments": c.segmentsOf}
	t.Casualties, t.Auditing = c.strangersOnNetwork, networkAuditing
	t.Blockers = func(ctx context.Context, network value.Value) ([]string, error) {
		ports, err := c.Ports.Where(ctx, "network_id", network.Get("id").Str())
		return portsThat(ports, everything), err
	}
	return declare(t)
}

func (c *Client) segmentsOf(ctx context.Context, obj resource.Object, network value.Value) (value.Value, error) {
	if !network.Has("l2_adjacency") { // it comes with the extension that lists segments
		return value.List(), nil
	}
	segments, err := c.segments.Where(ctx, "network_id", obj.ID)
	// Templates take the first for the one that came with the network, which has no name.
	slices.SortStableFunc(segments, func(a, b value.Value) int { return cmp.Compare(a.Get("name").Str(), b.Get("name").Str()) })
	return value.List(segments...), err
}
