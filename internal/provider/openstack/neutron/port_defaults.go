package neutron

import (
	"context"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/value"
)

// restorePortDefaults fills in what Neutron works out only when it creates a port.
func (c *Client) restorePortDefaults(ctx context.Context, edit plain.Edit) (value.Value, error) {
	fields, secured := edit.Fields, edit.Current.Get("port_security_enabled")
	if fields.Has("port_security_enabled") {
		if secured = fields.Get("port_security_enabled"); secured.IsNull() {
			network, err := c.Networks.Observe(ctx, edit.Current.Get("network_id").Str())
			if err != nil {
				return value.Null, err
			}
			secured = network.Get("port_security_enabled")
			fields = fields.With("port_security_enabled", secured)
		}
	}
	toggled := !value.Equal(secured, edit.Current.Get("port_security_enabled"))
	if !edit.Inputs.Has("security_groups") && (toggled || edit.Touches("security_groups")) {
		var groups []string
		if secured.IsNull() || secured.Bool() {
			group, err := c.Groups.LookupOwnFirst(ctx, "default")
			if err != nil {
				return value.Null, err
			}
			groups = append(groups, group)
		}
		fields = fields.With("security_groups", value.Of(groups))
	}
	switch {
	case !edit.Touches("fixed_ips", "no_fixed_ips") || fields.Get("fixed_ips").Len() > 0:
		return fields, nil
	case edit.Inputs.Get("no_fixed_ips").Bool():
		return fields.With("fixed_ips", value.List()), nil
	case edit.Current.Get("fixed_ips").Len() > 0: // any address will do, so these stay
		return fields.Without("fixed_ips"), nil
	default:
		addresses, err := c.anyAddresses(ctx, edit.Current.Get("network_id").Str())
		return fields.With("fixed_ips", addresses), err
	}
}

// anyAddresses asks for one address of each IP version that a network has.
func (c *Client) anyAddresses(ctx context.Context, network string) (value.Value, error) {
	subnets, err := c.Subnets.Where(ctx, "network_id", network)
	var addresses []any
	seen := map[int64]bool{}
	for _, subnet := range subnets {
		if version := subnet.Get("ip_version").Int(); !seen[version] {
			seen[version] = true
			addresses = append(addresses, api.Fields{"subnet_id": subnet.Get("id")})
		}
	}
	return value.Of(addresses), err
}
