package octavia

import (
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *client) listener() part {
	return c.declarePart("Listener", plain.Type{
		Collection: c.listeners,
		Declared: resource.Schema{
			Kind: "octavia.listener", Doc: "A port on which a load balancer takes connections.",
			Properties: []resource.Property{
				plain.Name, description, plain.AdminStateUp, partTenant,
				{Name: "loadbalancer", Type: resource.String, Lookup: "octavia.loadbalancer", Doc: "Its load balancer; by default that of default_pool."},
				{Name: "protocol", Type: resource.String, Required: true, Allowed: protocols, Doc: "The protocol that clients speak."},
				{Name: "protocol_port", Type: resource.Integer, Required: true, Check: checkPort, Doc: "The port."},
				{Name: "default_pool", Type: resource.String, Lookup: "octavia.pool", OnChange: resource.Update, Doc: "The pool to pass connections to."},
				{Name: "connection_limit", Type: resource.Integer, Default: -1, Check: resource.AtLeast(-1), OnChange: resource.Update,
					Doc: "The most connections at once; -1 for no limit."},
				{Name: "allowed_cidrs", Type: resource.List, OnChange: resource.Update, Items: &resource.Property{Type: resource.String, Check: plain.CheckCIDR},
					Doc: "The clients that may connect; by default any."},
				{Name: "default_tls_container_ref", Type: resource.String, OnChange: resource.Update, Doc: "The Barbican URL of its certificate."},
				{Name: "sni_container_refs", Type: resource.List, OnChange: resource.Update, Items: &resource.Property{Type: resource.String},
					Doc: "The Barbican URLs of certificates to choose from by host name."},
			},
			Attributes: []resource.Attribute{
				{Name: "loadbalancers", Doc: "Its load balancer, as a list of one map with an id."},
				{Name: "default_pool_id", ChangesWith: []string{"default_pool"}, Doc: "The pool that it passes connections to."},
			},
			Validate: func(in value.Value) []resource.Problem {
				if in.Get("protocol").Str() == "TERMINATED_HTTPS" && in.Get("default_tls_container_ref").IsZero() {
					return plain.Problem("protocol", "a TERMINATED_HTTPS listener needs a certificate", "set default_tls_container_ref")
				}
				return plain.OneOf(in, "loadbalancer", "default_pool")
			},
			Claims: func(in value.Value) []resource.Claim {
				// UDP and SCTP have port numbers of their own; all else runs over TCP.
				transport := in.Get("protocol")
				if !transport.IsUnknown() && transport.Str() != "UDP" && transport.Str() != "SCTP" {
					transport = value.String("TCP")
				}
				balancer := in.Get("loadbalancer")
				if balancer.IsZero() {
					balancer = in.Get("default_pool") // the nearest that the inputs come to naming it
				}
				return plain.Claim("protocol_port", "listener port", balancer, transport, in.Get("protocol_port"))
			},
		},
		Rename:     map[string]string{"loadbalancer": "loadbalancer_id", "default_pool": "default_pool_id"},
		Reset:      map[string]any{"description": "", "sni_container_refs": []any{}, "allowed_cidrs": []any{}},
		Auditing:   plain.Auditing{Empty: []string{"allowed_cidrs", "sni_container_refs"}},
		Casualties: c.strangersInListener,
	})
}
