package neutron

import (
	"context"
	"fmt"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var fixedIPAddress = resource.Property{Name: "fixed_ip_address", Type: resource.String, OnChange: resource.Update, Check: plain.CheckIP,
	Doc: "Which of the port's addresses to lead to, if it has several."}

type floatingIP struct {
	*plain.Type
	client *Client
}

func (c *Client) floatingIP() floatingIP {
	attached := func(own, _ value.Value) bool { return !own.Get("port_id").IsZero() }
	specs := valueSpecs
	specs.OnChange, specs.Doc = resource.Replace, "More fields for the request."
	return floatingIP{client: c, Type: declare(plain.Type{
		Collection: c.FloatingIPs,
		Features:   []plain.Feature{extension(routing), extension(dns, "dns_name"), extension(dns, "dns_domain")},
		Declared: resource.Schema{
			Name: "OS::Neutron::FloatingIP", Kind: "neutron.floatingip", Doc: "An address on an external network, which can lead to a port.",
			Properties: []resource.Property{
				{Name: "floating_network", OldNames: []string{"floating_network_id"}, Type: resource.String, Required: true, Lookup: "neutron.network", Doc: "The external network."},
				{Name: "floating_subnet", Type: resource.String, Lookup: "neutron.subnet", Doc: "The subnet to take the address from."},
				{Name: "floating_ip_address", Type: resource.String, Check: plain.CheckIP, Doc: "The address to ask for; most clouds let only administrators choose."},
				{Name: "port_id", Type: resource.String, Lookup: "neutron.port", OnChange: resource.Update, Doc: "The port to lead to."},
				{Name: "dns_name", Type: resource.String, Doc: "Its host name in DNS."},
				{Name: "dns_domain", Type: resource.String, Check: checkDomain, Doc: "The DNS zone of that name, ending in a dot."},
				fixedIPAddress, specs,
			},
			Attributes: []resource.Attribute{
				{Name: "floating_ip_address", Doc: "The address."},
				{Name: "floating_network_id", Doc: "The id of the external network."},
				{Name: "tenant_id", Doc: "The project that owns it."},
				{Name: "port_id", Doc: "The port that it leads to."},
				{Name: "fixed_ip_address", ChangesWith: []string{"port_id"}, Doc: "The address that it leads to."},
				{Name: "router_id", ChangesWith: []string{"port_id", "fixed_ip_address"}, Doc: "The router that carries its traffic."},
			},
			Validate: func(in value.Value) []resource.Problem {
				return slices.Concat(needs(in, "fixed_ip_address", "port_id", "name the port that has this address"),
					needs(in, "dns_name", "dns_domain", "name the zone too"), needs(in, "dns_domain", "dns_name", "name the host too"))
			},
			Claims: func(in value.Value) []resource.Claim {
				return append(ClaimAddress("floating_ip_address", in.Get("floating_network"), in.Get("floating_subnet"), in.Get("floating_ip_address")),
					ClaimFloatingPort("port_id", in.Get("port_id"), in.Get("fixed_ip_address"))...)
			},
			// Which subnet a port is on is rarely known here, so any route may be the one it needs.
			After: append(afterExternal("floating_network"),
				resource.Ordering{Type: RouterInterfaceType, When: attached},
				resource.Ordering{Type: RouterType, When: func(own, router value.Value) bool {
					return attached(own, router) || plain.MayName(router.Get(gateway).Get("network"), own.Get("floating_network"))
				}},
				resource.Ordering{Type: RouterGatewayType, When: func(own, way value.Value) bool {
					return attached(own, way) || plain.MayName(way.Get("network"), own.Get("floating_network"))
				}}),
		},
		Rename:     map[string]string{"floating_network": "floating_network_id", "floating_subnet": "subnet_id"},
		Casualties: c.strangersForwardings,
		Auditing:   plain.Auditing{Mutable: bySpecs},
	})}
}

func needs(in value.Value, property, other, hint string) []resource.Problem {
	if plain.Given(in.Get(property)) && in.Get(other).IsZero() {
		return plain.Problem(property, fmt.Sprintf("%q needs %q", property, other), hint)
	}
	return nil
}

// Update moves the address. Neutron wants the port and its address together.
func (f floatingIP) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	if slices.Contains(change.Properties, "port_id") || slices.Contains(change.Properties, "fixed_ip_address") {
		err := f.client.steer(ctx, obj.ID, obj.Inputs.Get("port_id").Str(), obj.Inputs.Get("fixed_ip_address"),
			func(value.Value) (bool, error) { return true, nil })
		if err != nil {
			return value.Null, err
		}
	}
	if slices.Contains(change.Repairs, plain.ValueSpecs) {
		change.Properties = bySpecs
		return f.Type.Update(ctx, obj, change)
	}
	return f.Finish(ctx, obj)
}

// CanRelease is true of the port. The address itself is freed only by deleting it.
func (floatingIP) CanRelease(claim resource.Claim, _ resource.Observation) bool {
	what, _ := plain.Claimed(claim)
	return what == FloatingPort
}

// Release leaves the port.
func (f floatingIP) Release(ctx context.Context, obj resource.Object, claim resource.Claim) error {
	_, port := plain.Claimed(claim)
	return f.client.Dissociate(ctx, obj.ID, port)
}
