package octavia

import (
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *client) member() part {
	return c.declarePart("PoolMember", plain.Type{
		Collection: c.members, Parent: "pool",
		Declared: resource.Schema{
			Doc: "An address and port to which a pool passes connections.",
			Properties: []resource.Property{
				plain.AdminStateUp, plain.Tags(plain.AtMost(255)),
				{Name: "pool", Type: resource.String, Required: true, Lookup: "octavia.pool", Doc: "Its pool."},
				{Name: "address", Type: resource.String, Required: true, Check: plain.CheckIP, Doc: "The address that serves."},
				{Name: "protocol_port", Type: resource.Integer, Required: true, Check: checkPort, Doc: "The port that serves."},
				{Name: "subnet", Type: resource.String, Lookup: "neutron.subnet", Doc: "The subnet through which it is reached; by default the load balancer's."},
				{Name: "weight", Type: resource.Integer, Default: 1, Check: resource.Between(0, 256), OnChange: resource.Update,
					Doc: "Its share of new connections; 0 for none."},
				{Name: "monitor_address", Type: resource.String, Check: plain.CheckIP, Doc: "Another address for health checks."},
				{Name: "monitor_port", Type: resource.Integer, Check: checkPort, Doc: "Another port for health checks."},
			},
			Attributes: []resource.Attribute{
				{Name: "address", Doc: "The address that serves."},
				{Name: "pool_id", Doc: "The id of its pool."},
			},
			Claims: func(in value.Value) []resource.Claim { return claimMember(in.Get("pool"), in) },
		},
		Rename:   map[string]string{"subnet": "subnet_id"},
		Auditing: plain.Auditing{Mutable: []string{"monitor_address", "monitor_port"}},
		Related:  map[string]plain.Relation{"pool_id": inputNamed("pool")},
	})
}

func claimMember(pool, member value.Value) []resource.Claim {
	return plain.Claim("address", "pool member", pool, member.Get("address"), member.Get("protocol_port"))
}
