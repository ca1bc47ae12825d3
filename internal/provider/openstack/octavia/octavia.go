// Package octavia declares the load balancer types, which also answer to the
// names of the retired Neutron LBaaS v2. Their objects carry the marker as a tag.
//
// A load balancer takes one change at a time, to any of its parts. This package
// queues its own writes for each, and so does not race with itself.
package octavia

import (
	"maps"
	"sync"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// client is Octavia's collections in one session.
type client struct {
	balancers, listeners, pools, members, monitors, flavors api.Collection

	queues     sync.Map // a channel with room for one writer, by load balancer
	balancerOf sync.Map // by listener or pool
}

// Register adds the types and lookups to a catalog.
func Register(catalog *resource.Catalog, session *api.Session) {
	collection := func(noun, one string) api.Collection {
		return api.Collection{Session: session, Service: api.Octavia, Noun: noun, Path: "lbaas/" + one + "s", One: one, Many: one + "s"}
	}
	c := &client{
		balancers: collection("load balancer", "loadbalancer"),
		listeners: collection("listener", "listener"),
		pools:     collection("pool", "pool"),
		members:   collection("pool member", "member"),
		monitors:  collection("health monitor", "healthmonitor"),
		flavors:   collection("load balancer flavor", "flavor"),
	}
	c.members.Parent, c.members.Path = &c.pools, "members"

	catalog.Add(c.loadBalancer(), c.listener(), c.pool(), c.member(), c.monitor())
	catalog.Quotas[api.Octavia.Name] = plain.QuotaReader(c.quotas)
	maps.Copy(catalog.Lookups, map[string]resource.Lookup{
		"octavia.loadbalancer": c.balancers.Lookup, "neutron.lbaas.loadbalancer": c.balancers.Lookup,
		"octavia.listener": c.listeners.Lookup, "neutron.lbaas.listener": c.listeners.Lookup,
		"octavia.pool": c.pools.Lookup, "neutron.lbaas.pool": c.pools.Lookup,
		"octavia.flavor": c.flavors.Lookup,
	})
}

var marking plain.InTags

// declare adds what all of Octavia's types have in common.
func declare(name string, t plain.Type) *plain.Type {
	t.Declared.Name, t.Declared.Aliases = "OS::Octavia::"+name, []string{"OS::Neutron::LBaaS::" + name}
	t.Declared.Attributes = append(t.Declared.Attributes, plain.Show)
	t.Marking, t.Lingers = marking, true
	t.Rename["tenant_id"] = "project_id"
	return &t
}

var (
	description = resource.Property{Name: "description", Type: resource.String, Default: "", OnChange: resource.Update,
		Check: plain.AtMost(255), Doc: "What it is for."}
	partTenant = resource.Property{Name: "tenant_id", Type: resource.String, Doc: "The id of its project, which is that of its load balancer."}
	protocols  = []any{"TCP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROXY", "UDP", "SCTP"}
	checkPort  = resource.Between(1, 65535)
)

// idsIn returns the ids in one of an object's lists of related objects.
func idsIn(object value.Value, field string) []string {
	return object.Get(field).Transform(func(item value.Value) value.Value { return item.Get("id") }).Strings()
}
