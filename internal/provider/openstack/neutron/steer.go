package neutron

import (
	"context"
	"fmt"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/value"
)

// Associate leads a floating IP to a port. Neutron would silently take it from
// any other; this takes it only from the ports named in from.
func (c *Client) Associate(ctx context.Context, id, port string, fixedIP value.Value, from ...string) error {
	return c.steer(ctx, id, port, fixedIP, func(address value.Value) (bool, error) {
		if holder := address.Get("port_id").Str(); holder != "" && holder != port && !slices.Contains(from, holder) {
			return false, inUse(address)
		}
		return true, nil
	})
}

// Dissociate frees a floating IP, if it still leads to one of the ports.
func (c *Client) Dissociate(ctx context.Context, id string, from ...string) error {
	return c.steer(ctx, id, "", value.Null, func(address value.Value) (bool, error) {
		return slices.Contains(from, address.Get("port_id").Str()), nil
	})
}

func inUse(address value.Value) error {
	return fmt.Errorf("floating IP %s already leads to port %s, and anneal takes no address that is in use: free it first, or name another",
		address.Get("floating_ip_address").Str(), address.Get("port_id").Str())
}

// steer leads a floating IP to a port, or to none, if allowed says so. The write
// holds only if the address has not changed since allowed saw it.
func (c *Client) steer(ctx context.Context, id, port string, fixedIP value.Value, allowed func(address value.Value) (bool, error)) error {
	fields := api.Fields{"port_id": nil}
	if port != "" {
		fields["port_id"] = port
		if !fixedIP.IsZero() {
			fields["fixed_ip_address"] = fixedIP
		}
	}
	return c.revise(ctx, c.FloatingIPs, id, ifUnchanged, func(address value.Value) (api.Fields, error) {
		switch {
		case address.Get("port_id").Str() == port && (fixedIP.IsZero() || sameAddress(fixedIP.Str(), address.Get("fixed_ip_address").Str())):
			return nil, nil
		case address.IsNull():
			return nil, c.FloatingIPs.Vanished(id)
		}
		if ok, err := allowed(address); !ok {
			return nil, err
		}
		return fields, nil
	})
}
