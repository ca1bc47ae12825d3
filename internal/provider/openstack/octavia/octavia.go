// Package octavia declares the load balancer types, which also answer to the
// names of the retired Neutron LBaaS v2, and builds the types of LBaaS v1 from
// them. Their objects carry the marker as a tag.
//
// A load balancer takes one change at a time, to any of its parts. This package
// queues its own writes for each, and so does not race with itself.
package octavia

import (
	"context"
	"maps"
	"sync"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// client is Octavia's collections in one session.
type client struct {
	balancers, listeners, pools, members, monitors, policies, rules api.Collection

	queues     sync.Map // a channel with room for one writer, by load balancer
	balancerOf sync.Map // by listener, pool or L7 policy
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
		policies:  collection("L7 policy", "l7policy"),
		rules:     collection("L7 rule", "rule"),
	}
	c.members.Parent, c.members.Path = &c.pools, "members"
	c.policies.Path, c.policies.Many = "lbaas/l7policies", "l7policies"
	c.rules.Parent, c.rules.Path = &c.policies, "rules"
	providers := collection("load balancer provider", "provider")
	providers.IDField, providers.NameField = "name", "name"

	catalog.Add(c.loadBalancer(), c.listener(), c.pool(), c.member(), c.monitor(), c.policy(), c.rule())
	catalog.Add(c.v1Pool(), c.v1Member(), c.v1Monitor(), c.v1Balancer())
	catalog.Quotas[api.Octavia.Name] = plain.QuotaReader(c.quotas)
	maps.Copy(catalog.Lookups, map[string]resource.Lookup{
		"octavia.loadbalancer": c.balancers.Lookup, "neutron.lbaas.loadbalancer": c.balancers.Lookup,
		"octavia.listener": c.listeners.Lookup, "neutron.lbaas.listener": c.listeners.Lookup,
		"octavia.pool": c.pools.Lookup, "neutron.lbaas.pool": c.pools.Lookup,
		"octavia.l7policy":       c.policies.Lookup,
		"octavia.flavor":         collection("load balancer flavor", "flavor").Lookup,
		"octavia.flavorprofile":  collection("flavor profile", "flavorprofile").Lookup,
		"neutron.lbaas.provider": byRetiredName(providers.Lookup), "neutron.lb.provider": byRetiredName(providers.Lookup),
	})
}

// byRetiredName takes Neutron's reference driver to mean Octavia's, which also runs HAProxy.
func byRetiredName(provider resource.Lookup) resource.Lookup {
	return func(ctx context.Context, name string) (string, error) {
		if name == "haproxy" {
			name = "amphora"
		}
		return provider(ctx, name)
	}
}

var marking plain.InTags

// declare adds what all of Octavia's types have in common.
func declare(name string, t plain.Type) *plain.Type {
	t.Declared.Name, t.Declared.Aliases = "OS::Octavia::"+name, []string{"OS::Neutron::LBaaS::" + name}
	t.Declared.Attributes = append(t.Declared.Attributes, plain.Show)
	t.Marking, t.Lingers = marking, true
	t.Auditing.Empty = append(t.Auditing.Empty, "description")
	t.Declared.AliasCaveat = "Neutron's LBaaS v2 is retired, so anneal builds this as " + t.Declared.Name
	if t.Declared.Property("tenant_id") != nil {
		t.Rename["tenant_id"] = "project_id"
	}
	return plain.Declare(t)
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

// inputNamed is the Relation of an attribute that Octavia does not show.
func inputNamed(name string) plain.Relation {
	return func(_ context.Context, obj resource.Object, _ value.Value) (value.Value, error) {
		return obj.Inputs.Get(name), nil
	}
}
