package octavia

import (
	"slices"

	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *client) v1PoolSchema() resource.Schema {
	monitor := c.v1Monitor()
	vip := slices.Concat([]resource.Property{
		{Name: "name", Type: resource.String, Check: plain.AtMost(255), Doc: "The name of the load balancer and its listener."},
		description, plain.AdminStateUp,
		{Name: "subnet", Type: resource.String, Lookup: "neutron.subnet", Doc: "The subnet of the address; by default that of the members."},
		{Name: "address", Type: resource.String, Check: plain.CheckIP, Doc: "The address; by default any that is free."},
	}, borrow(c.listener(), "protocol_port", "connection_limit"), borrow(c.pool(), persistence))

	return resource.Schema{
		Name: "OS::Neutron::Pool", Kind: "octavia.pool",
		Doc:    "A pool of the retired LBaaS v1 with its virtual address, built as an Octavia load balancer, listener and pool. Its id is that of the pool.",
		Caveat: v1Caveat("builds this as an Octavia load balancer, listener and pool"),
		Properties: []resource.Property{
			plain.Name, description, plain.AdminStateUp,
			{Name: "protocol", Type: resource.String, Required: true, Allowed: []any{"TCP", "HTTP", "HTTPS"}, Doc: "The protocol that clients and members speak."},
			{Name: "subnet", OldNames: []string{"subnet_id"}, Type: resource.String, Required: true, Lookup: "neutron.subnet", Doc: "The subnet of the members."},
			{Name: "lb_method", Type: resource.String, Required: true, OnChange: resource.Update,
				Allowed: []any{"ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP"}, Doc: "How a member is chosen."},
			{Name: "provider", Type: resource.String, Lookup: "neutron.lb.provider", Doc: "The Octavia driver that implements it; haproxy stands for amphora."},
			{Name: "vip", Type: resource.Map, Required: true, Fields: vip, Doc: "Where it takes connections."},
			{Name: "monitors", Type: resource.List, OnChange: resource.Update, Doc: "Its OS::Neutron::HealthMonitor, as a list of at most one.",
				Items: &resource.Property{Type: resource.String, Check: func(reference value.Value) error {
					_, err := monitor.settingsIn(reference)
					return err
				}}},
		},
		Attributes: []resource.Attribute{
			{Name: "vip", Doc: "Where it takes connections: a map with address, port_id for a floating IP, and the load balancer's id."},
			{Name: "name", Doc: "Its name."},
			{Name: "description", Doc: "What it is for."},
			{Name: "protocol", Doc: "The protocol that clients and members speak."},
			{Name: "subnet_id", Doc: "The subnet of the members."},
			{Name: "lb_method", Doc: "How a member is chosen."},
			{Name: "provider", Doc: "The Octavia driver that implements it."},
			v1AdminState, v1TenantID, plain.Show,
		},
		Validate: func(in value.Value) []resource.Problem {
			problems := validatePersistence(in.Get("vip").Get(persistence))
			for i := range problems {
				problems[i].Path = []string{"vip", persistence}
			}
			if len(monitorsOf(in)) > 1 {
				problems = append(problems, plain.Problem("monitors",
					`"monitors" names more than one health monitor, and Octavia allows a pool only one`, "keep the one that tells most")...)
			}
			return problems
		},
		Claims: func(in value.Value) []resource.Claim {
			return neutron.ClaimAddress("vip", value.Null, vipSubnet(in), in.Get("vip").Get("address"))
		},
	}
}

func vipSubnet(inputs value.Value) value.Value {
	return orElse(inputs.Get("vip").Get("subnet"), inputs.Get("subnet"))
}

func orElse(v, fallback value.Value) value.Value {
	if v.IsZero() {
		return fallback
	}
	return v
}
