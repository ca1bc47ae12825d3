package neutron

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"anneal/internal/value"
)

// These name what keeps Neutron from deleting an object. If their own calls fail,
// the refusal alone still stands.

// portsThat names the ports that pass a test, as the blockers of a delete.
func portsThat(ports []value.Value, block func(port value.Value) bool) []string {
	var names []string
	for _, port := range ports {
		owner := port.Get("device_owner").Str()
		if !block(port) || slices.Contains(ownersThatYield, owner) {
			continue
		}
		name := "port " + port.Get("id").Str()
		if device := port.Get("device_id").Str(); device != "" {
			name += fmt.Sprintf(" (of %s %s)", owner, device)
		}
		names = append(names, name)
	}
	return names
}

// ownersThatYield have ports that Neutron removes by itself.
var ownersThatYield = []string{"network:dhcp", "network:distributed"}

func everything(value.Value) bool { return true }

// addressesThrough names the floating IPs on a router that pass a test.
func (c *Client) addressesThrough(ctx context.Context, router string, block func(address value.Value) bool) (names []string) {
	addresses, _ := c.FloatingIPs.Where(ctx, "router_id", router)
	for _, address := range addresses {
		if block(address) {
			names = append(names, "floating IP "+address.Get("floating_ip_address").Str())
		}
	}
	return names
}

// trafficThrough names the floating IPs and routes that lead through a router's port.
func (c *Client) trafficThrough(ctx context.Context, port value.Value) []string {
	subnets, _ := c.SubnetsOf(ctx, port)
	behind := func(text value.Value) bool {
		address, _ := netip.ParseAddr(text.Str())
		return slices.ContainsFunc(subnets.Items(), func(subnet value.Value) bool {
			cidr, _ := netip.ParsePrefix(subnet.Get("cidr").Str())
			return cidr.Contains(address)
		})
	}
	names := c.addressesThrough(ctx, port.Get("device_id").Str(), func(address value.Value) bool {
		return behind(address.Get("fixed_ip_address")) ||
			slices.ContainsFunc(address.Get("port_forwardings").Items(), func(one value.Value) bool { return behind(one.Get("internal_ip_address")) })
	})
	router, _ := c.Routers.Get(ctx, port.Get("device_id").Str())
	for _, route := range routesOf(router) {
		if behind(route.Get("nexthop")) {
			names = append(names, routes{route}.String())
		}
	}
	return names
}
