package octavia

import (
	"anneal/internal/resource"
)

// The types of LBaaS v1 do not match Octavia's one for one:
//
//	Pool           a load balancer with one listener, its pool and perhaps a monitor
//	PoolMember     a member of that pool
//	LoadBalancer   a member of that pool for each of some servers
//	HealthMonitor  nothing in the cloud: settings, for each pool that names it

func v1Caveat(built string) string { return "Neutron's LBaaS v1 is retired, so anneal " + built }

// borrow returns some of the properties of another type.
func borrow(from resource.Type, names ...string) []resource.Property {
	properties := make([]resource.Property, len(names))
	for i, name := range names {
		properties[i] = *from.Schema().Property(name)
	}
	return properties
}

var (
	v1PoolID     = resource.Property{Name: "pool_id", Type: resource.String, Required: true, Lookup: "octavia.pool", Doc: "The pool."}
	v1TenantID   = resource.Attribute{Name: "tenant_id", Doc: "The id of its project."}
	v1AdminState = resource.Attribute{Name: "admin_state_up", Doc: "Whether it is switched on."}
)
