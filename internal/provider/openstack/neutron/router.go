package neutron

import (
	"context"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const gateway = "external_gateway_info"

func (c *Client) router() *plain.Type {
	return declare(plain.Type{
		Collection: c.Routers,
		Features: []plain.Feature{
			extension(routing), extension("router_availability_zone", zoneHints.Name), extension("ext-gw-mode", gateway, "enable_snat"),
			extension("dvr", "distributed"), extension("l3-ha", "ha"),
		},
		Declared: resource.Schema{
			Name: RouterType, Kind: "neutron.router", Doc: "A router between subnets, and to an external network.",
			Properties: []resource.Property{
				plain.Name, plain.AdminStateUp, zoneHints, tags, valueSpecs,
				{Name: gateway, Type: resource.Map, OnChange: resource.Update, Doc: "Its way out.", Fields: []resource.Property{
					{Name: "network", Type: resource.String, Required: true, Lookup: "neutron.network", Doc: "The external network."},
					{Name: "enable_snat", Type: resource.Boolean, Doc: "Whether outgoing traffic takes the router's address."},
					{Name: "external_fixed_ips", Type: resource.List, Doc: "Its addresses on that network.",
						Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
							{Name: "subnet", Type: resource.String, Lookup: "neutron.subnet", Doc: "The subnet to take one from."},
							{Name: "ip_address", Type: resource.String, Check: plain.CheckIP, Doc: "The address."},
						}}},
				}},
				{Name: "distributed", Type: resource.Boolean, Doc: "Routes on each compute host; needs an administrator."},
				{Name: "ha", Type: resource.Boolean, Doc: "Runs with standbys; needs an administrator."},
				{Name: "l3_agent_id", Type: resource.String, OnChange: resource.Update, Refused: noAgents, Doc: "The agent to host it."},
				{Name: "l3_agent_ids", Type: resource.List, OnChange: resource.Update, Refused: noAgents, Doc: "The agents to host it."},
			},
			Attributes: []resource.Attribute{
				{Name: "name", Doc: "Its name."},
				{Name: "status", ChangesWith: []string{"*"}, Doc: "Its state, such as ACTIVE."},
				{Name: "admin_state_up", Doc: "Whether it is switched on."},
				{Name: "tenant_id", Doc: "The project that owns it."},
				{Name: gateway, Doc: "Its external network and its addresses there."},
			},
			Claims: func(in value.Value) (claims []resource.Claim) {
				for _, ip := range in.Get(gateway).Get("external_fixed_ips").Items() {
					claims = append(claims, ClaimAddress(gateway, in.Get(gateway).Get("network"), ip.Get("subnet"), ip.Get("ip_address"))...)
				}
				return claims
			},
			After: afterExternal(gateway, "network"),
		},
		Rename:   map[string]string{"network": "network_id", "subnet": "subnet_id"},
		Reset:    map[string]any{gateway: api.Fields{}, "routes": []any{}},
		Unsent:   []string{"l3_agent_id", "l3_agent_ids"},
		Auditing: routerAuditing,
		Amend:    keepOthersRoutes,
		Shape: func(_, fields value.Value) value.Value {
			switch info := fields.Get(gateway); {
			case !info.Has("network_id"):
				return fields.Without(gateway)
			case info.Get("external_fixed_ips").IsZero():
				return fields.With(gateway, info.Without("external_fixed_ips"))
			default:
				return fields
			}
		},
		Blockers: func(ctx context.Context, router value.Value) ([]string, error) {
			ports, err := c.Ports.Where(ctx, "device_id", router.Get("id").Str())
			return portsThat(ports, isInterface), err
		},
	})
}
