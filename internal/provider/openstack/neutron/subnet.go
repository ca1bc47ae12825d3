package neutron

import (
	"context"
	"net/netip"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *Client) subnet() *plain.Type {
	ipv6Modes := []any{"dhcpv6-stateful", "dhcpv6-stateless", "slaac"}
	return declare(plain.Type{
		Collection: c.Subnets,
		Features:   []plain.Feature{extension("segment", "segment")},
		Declared: resource.Schema{
			Name: SubnetType, Kind: "neutron.subnet", Doc: "A range of addresses on a network.",
			Properties: []resource.Property{
				plain.Name, plain.TenantID, tags, valueSpecs,
				{Name: "network", OldNames: []string{"network_id"}, Type: resource.String, Required: true, Lookup: "neutron.network", Doc: "The network it is on."},
				{Name: "cidr", Type: resource.String, Check: plain.CheckCIDR, Doc: "Its range of addresses."},
				{Name: "subnetpool", Type: resource.String, Lookup: "neutron.subnetpool", Doc: "A pool to take the range from, in place of cidr."},
				{Name: "prefixlen", Type: resource.Integer, Check: resource.Between(0, 128), Doc: "The prefix length to ask the pool for."},
				{Name: "ip_version", Type: resource.Integer, Default: 4, Allowed: []any{4, 6}, Doc: "The IP version."},
				{Name: "gateway_ip", Type: resource.String, OnChange: resource.Update, Check: plain.CheckIP,
					Doc: "The gateway: by default the first address; null or empty for none. Removing one that was given leaves none."},
				{Name: "enable_dhcp", Type: resource.Boolean, Default: true, OnChange: resource.Update, Doc: "Whether DHCP serves it."},
				{Name: "dns_nameservers", Type: resource.List, Default: []any{}, OnChange: resource.Update,
					Items: &resource.Property{Type: resource.String}, Doc: "The name servers that DHCP announces."},
				{Name: "allocation_pools", Type: resource.List, OnChange: resource.Update, Doc: "The addresses to hand out; by default all but the gateway. Removing those that were given leaves none.",
					Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
						{Name: "start", Type: resource.String, Required: true, Check: plain.CheckIP, Doc: "The first address."},
						{Name: "end", Type: resource.String, Required: true, Check: plain.CheckIP, Doc: "The last address."},
					}}},
				{Name: "host_routes", Type: resource.List, OnChange: resource.Update, Doc: "The routes that DHCP announces.",
					Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
						{Name: "destination", Type: resource.String, Required: true, Check: plain.CheckCIDR, Doc: "The range to reach."},
						{Name: "nexthop", Type: resource.String, Required: true, Check: plain.CheckIP, Doc: "The address to send it to."},
					}}},
				{Name: "ipv6_ra_mode", Type: resource.String, Allowed: ipv6Modes, Doc: "What router advertisements tell hosts to do."},
				{Name: "ipv6_address_mode", Type: resource.String, Allowed: ipv6Modes, Doc: "How hosts get their IPv6 addresses."},
				{Name: "segment", Type: resource.String, Lookup: "neutron.segment", OnChange: resource.Update,
					Doc: "The network segment it is on. One can be added in place, but not changed."},
			},
			Attributes: []resource.Attribute{
				{Name: "name", Doc: "Its name."},
				{Name: "network_id", Doc: "The id of its network."},
				{Name: "tenant_id", Doc: "The project that owns it."},
				{Name: "cidr", Doc: "Its range of addresses."},
				{Name: "ip_version", Doc: "The IP version."},
				{Name: "gateway_ip", Doc: "The gateway's address."},
				{Name: "allocation_pools", ChangesWith: []string{"gateway_ip"}, Doc: "The addresses that it hands out."},
				{Name: "host_routes", Doc: "The routes that DHCP announces."},
				{Name: "dns_nameservers", Doc: "The name servers that DHCP announces."},
				{Name: "enable_dhcp", Doc: "Whether DHCP serves it."},
			},
			Validate: validateSubnet,
			Effect: func(p resource.Property, before, _ value.Value) resource.Effect {
				if p.Name == "segment" && !before.Get("segment").IsZero() {
					return resource.Replace
				}
				return p.OnChange
			},
			Claims: func(in value.Value) []resource.Claim {
				return plain.Claim("cidr", "range", in.Get("network"), in.Get("cidr"))
			},
		},
		Rename: map[string]string{"network": "network_id", "subnetpool": "subnetpool_id", "segment": "segment_id"},
		Reset:  map[string]any{"host_routes": []any{}},
		Shape: func(inputs, fields value.Value) value.Value {
			if fields.Get("prefixlen").IsZero() {
				fields = fields.Without("prefixlen")
			}
			if inputs.Has("gateway_ip") && !fields.Has("gateway_ip") {
				fields = fields.With("gateway_ip", value.Null)
			}
			return fields
		},
		Amend:    restoreAddressPlan,
		Auditing: subnetAuditing,
		Blockers: func(ctx context.Context, subnet value.Value) ([]string, error) {
			ports, err := c.Ports.Where(ctx, "network_id", subnet.Get("network_id").Str())
			return portsThat(ports, func(port value.Value) bool { return OnSubnet(port, subnet.Get("id").Str()) }), err
		},
	})
}

func validateSubnet(in value.Value) []resource.Problem {
	problems := slices.Concat(plain.OneOf(in, "cidr", "subnetpool"), plain.NotBoth(in, "cidr", "subnetpool"), plain.NotBoth(in, "cidr", "prefixlen"))
	version, advertised, addressed := in.Get("ip_version").Int(), in.Get("ipv6_ra_mode"), in.Get("ipv6_address_mode")
	if cidr, err := netip.ParsePrefix(in.Get("cidr").Str()); err == nil && version != 0 && cidr.Addr().Is4() != (version == 4) {
		problems = append(problems, plain.Problem("cidr", "the range is not of the subnet's IP version", "set ip_version to match it")...)
	}
	if version == 4 && (plain.Given(advertised) || plain.Given(addressed)) {
		problems = append(problems, plain.Problem("ip_version", "an IPv4 subnet has no IPv6 modes", "set ip_version to 6, or remove the modes")...)
	}
	if plain.Given(advertised) && plain.Given(addressed) && !value.Equal(advertised, addressed) {
		problems = append(problems, plain.Problem("ipv6_ra_mode", "the two IPv6 modes differ", "make them equal, or remove one")...)
	}
	return problems
}
