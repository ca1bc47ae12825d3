package openstack

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"anneal/internal/inventory/servers"
	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/nova"
	"anneal/internal/value"
)

// ReadServers is a servers.Read. It takes the addresses from Neutron, since
// Nova's copy of them can be minutes behind.
func (c *Cloud) ReadServers(ctx context.Context, ids []string) (map[string][]servers.Server, error) {
	machines, err := nova.Servers(c.session).GetAll(ctx, ids)
	if err != nil {
		return nil, err
	}
	r := networkReader{Client: neutron.NewClient(c.session)}
	ports := r.where(ctx, r.Ports, "device_id", slices.Collect(maps.Keys(machines)))
	external, floating := map[string]bool{}, map[string]string{}
	for _, network := range r.where(ctx, r.Networks, "id", fields(ports, "network_id")) {
		external[network.Get("id").Str()] = network.Get("router:external").Bool()
	}
	if r.err == nil && !lacks(c.session.Offers(ctx, api.Need{Service: api.Neutron, Extension: "router"})) {
		for _, address := range r.where(ctx, r.FloatingIPs, "port_id", fields(ports, "id")) {
			port, ip := address.Get("port_id").Str(), address.Get("floating_ip_address").Str()
			floating[port] = min(cmp.Or(floating[port], ip), ip) // the same one on every run
		}
	}
	portsOf := map[string][]value.Value{}
	for _, port := range ports {
		portsOf[port.Get("device_id").Str()] = append(portsOf[port.Get("device_id").Str()], port)
	}

	found := map[string][]servers.Server{}
	for id, machine := range machines {
		server := servers.Server{ID: id, Roles: machine.Get("metadata").Get(servers.RolesKey).Str()}
		for _, port := range inBootOrder(portsOf[id], machine) {
			network := port.Get("network_id").Str()
			server.Networks = append(server.Networks, network)
			server.PublicIP = cmp.Or(server.PublicIP, floating[port.Get("id").Str()])
			for _, ip := range fields(port.Get("fixed_ips").Items(), "ip_address") {
				if server.IP == "" || isIPv6(server.IP) && !isIPv6(ip) {
					server.IP = ip
				}
				if external[network] && !isIPv6(ip) {
					server.ExternalIP = cmp.Or(server.ExternalIP, ip)
				}
			}
		}
		found[id] = []servers.Server{server}
	}
	return found, r.err
}

func isIPv6(address string) bool { return strings.Contains(address, ":") }

// inBootOrder sorts a server's ports as Nova lists their addresses, and puts last those that it does not know yet.
func inBootOrder(ports []value.Value, machine value.Value) []value.Value {
	var macs []string
	for _, addresses := range machine.Get("addresses").All() {
		macs = append(macs, fields(addresses.Items(), "OS-EXT-IPS-MAC:mac_addr")...)
	}
	place := func(port value.Value) uint { return uint(slices.Index(macs, port.Get("mac_address").Str())) } //nolint:gosec // -1 is to be last
	return slices.SortedFunc(slices.Values(ports), func(a, b value.Value) int {
		return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a.Get("id").Str(), b.Get("id").Str()))
	})
}
