// Package neutron declares the network types. Their objects carry the marker in
// the description, the one field that every Neutron object takes at creation.
package neutron

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Client is Neutron's collections in one session.
type Client struct {
	Networks, Subnets, Ports, Routers, Groups, Rules, FloatingIPs api.Collection

	segments, subnetPools, addressScopes, trunks, qosPolicies, rbacPolicies, forwardings api.Collection

	turns sync.Map // see inTurn
}

// NewClient returns the collections of a session.
func NewClient(session *api.Session) *Client {
	collection := func(noun, one string) api.Collection {
		path := strings.ReplaceAll(one, "_", "-") + "s"
		return api.Collection{Session: session, Service: api.Neutron, Noun: noun, Path: path, One: one, Many: one + "s"}
	}
	c := &Client{
		Networks:      collection("network", "network"),
		Subnets:       collection("subnet", "subnet"),
		Ports:         collection("port", "port"),
		Routers:       collection("router", "router"),
		Groups:        collection("security group", "security_group"),
		Rules:         collection("security group rule", "security_group_rule"),
		FloatingIPs:   collection("floating IP", "floatingip"),
		segments:      collection("segment", "segment"),
		subnetPools:   collection("subnet pool", "subnetpool"),
		addressScopes: collection("address scope", "address_scope"),
		trunks:        collection("trunk", "trunk"),
		qosPolicies:   collection("QoS policy", "policy"),
		rbacPolicies:  collection("RBAC policy", "rbac_policy"),
		forwardings:   collection("port forwarding", "port_forwarding"),
	}
	c.FloatingIPs.NameField = "floating_ip_address"
	c.qosPolicies.Path, c.qosPolicies.Many = "qos/policies", "policies"
	c.rbacPolicies.Path, c.rbacPolicies.Many = "rbac-policies", "rbac_policies"
	c.forwardings.Path, c.forwardings.Parent = "port_forwardings", &c.FloatingIPs
	return c
}

// Register adds the types, lookups and facts to a catalog.
func Register(catalog *resource.Catalog, session *api.Session) {
	c := NewClient(session)
	catalog.Add(c.network(), c.providerNet(), c.subnet(), c.subnetPool(), c.Port(), c.trunk(), c.securityGroup(), c.securityGroupRule())
	catalog.Add(c.router(), c.extraRoute(), c.extraRouteSet())
	catalog.Add(routerInterface{Client: c, Needs: c.needing(routing)}, routerGateway{Client: c, Needs: c.needing(routing)})
	catalog.Add(c.floatingIP(), association{c, c.needing(routing)}, c.portForward(), c.rbacPolicy(), c.qosPolicy())
	catalog.Add(c.qosRules()...)
	c.registerFacts(catalog)
	catalog.Quotas[api.Neutron.Name] = plain.QuotaReader(c.quotas)
	maps.Copy(catalog.Lookups, map[string]resource.Lookup{
		"neutron.network":        c.Networks.Lookup,
		"neutron.subnet":         c.Subnets.Lookup,
		"neutron.port":           c.Ports.Lookup,
		"neutron.router":         c.Routers.Lookup,
		"neutron.security_group": c.Groups.LookupOwnFirst,
		"neutron.floatingip":     c.FloatingIPs.Lookup,
		"neutron.segment":        c.segments.Lookup,
		"neutron.subnetpool":     c.subnetPools.Lookup,
		"neutron.address_scope":  c.addressScopes.Lookup,
		"neutron.qos_policy":     c.qosPolicies.Lookup,
	})
}

// OnSubnet reports whether a port has an address in the subnet.
func OnSubnet(port value.Value, subnet string) bool {
	return slices.ContainsFunc(port.Get("fixed_ips").Items(), func(ip value.Value) bool { return ip.Get("subnet_id").Str() == subnet })
}

// HasAddress reports whether a port has the address, however it is spelled.
func HasAddress(port value.Value, address string) bool {
	return slices.ContainsFunc(port.Get("fixed_ips").Items(), func(ip value.Value) bool { return sameAddress(ip.Get("ip_address").Str(), address) })
}

func sameAddress(a, b string) bool {
	left, _ := netip.ParseAddr(a) // both are checked already
	right, _ := netip.ParseAddr(b)
	return left == right
}
