package neutron

import (
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type portForward struct {
	*plain.Type
	client *Client
}

func (c *Client) portForward() portForward {
	return portForward{client: c, Type: plain.Declare(plain.Type{
		Collection: c.forwardings, Parent: "floating_ip", Marking: Marking, Auditing: forwardingAuditing,
		Features: []plain.Feature{extension("floating-ip-port-forwarding"), extension("floating-ip-port-forwarding-description")},
		Declared: resource.Schema{
			Name: "OS::Neutron::FloatingIPPortForward", Doc: "Leads one TCP or UDP port of a floating IP to an address inside.",
			Properties: []resource.Property{
				{Name: "floating_ip", Type: resource.String, Required: true, Lookup: "neutron.floatingip", Doc: "The floating IP, by id or address. It must lead to no port."},
				{Name: "protocol", Type: resource.String, Required: true, OnChange: resource.Update, Allowed: []any{"tcp", "udp", "icmp", "sctp", "dccp"}, Doc: "The protocol."},
				{Name: "external_port", Type: resource.Integer, Required: true, OnChange: resource.Update, Check: resource.Between(1, 65535), Doc: "The port number on the floating IP."},
				{Name: "internal_port", Type: resource.String, Required: true, OnChange: resource.Update, Lookup: "neutron.port", Doc: "The Neutron port to lead to."},
				{Name: "internal_ip_address", Type: resource.String, Required: true, OnChange: resource.Update, Check: plain.CheckIP, Doc: "Which of its addresses."},
				{Name: "internal_port_number", Type: resource.Integer, OnChange: resource.Update, Check: resource.Between(1, 65535),
					Doc: "The port number there; by default the external one."},
			},
			Attributes: []resource.Attribute{plain.Show},
			Claims: func(in value.Value) []resource.Claim {
				return append(plain.Claim("external_port", "forwarded port", in.Get("floating_ip"), in.Get("protocol"), in.Get("external_port")),
					plain.Claim("internal_port", "end of forwarding", in.Get("internal_port"), in.Get("internal_ip_address"), in.Get("protocol"), innerNumber(in))...)
			},
			After: afterRouting,
		},
		Shape: func(in, _ value.Value) value.Value { return forwardingFields(in) },
		// The last one to go frees the floating IP from its router, and two at once each see the other.
		Queue: c.queueOn("floating_ip"),
	})}
}

func innerNumber(in value.Value) value.Value {
	if in.Has("internal_port_number") {
		return in.Get("internal_port_number")
	}
	return in.Get("external_port")
}

// forwardingFields untangles the names: to Neutron, internal_port is the number.
func forwardingFields(in value.Value) value.Value {
	return in.Without("floating_ip", "internal_port_number").With("internal_port_id", in.Get("internal_port")).With("internal_port", innerNumber(in))
}

// Update sends every field, as Neutron reads those that stay from the request too.
func (f portForward) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	forwardings, fields := f.Collection.Under(obj.Inputs.Get(f.Parent).Str()), forwardingFields(obj.Inputs)
	current, err := forwardings.Need(ctx, obj.ID)
	if err == nil && !agree(current, fields, fields.Keys()) {
		err = f.Queue(ctx, obj, func() error { return forwardings.Update(ctx, obj.ID, fields) })
	}
	if err != nil {
		return value.Null, err
	}
	return f.Finish(ctx, obj)
}

// Survey goes by the floating IPs, since a forwarding names no project.
func (f portForward) Survey(ctx context.Context, stack string) (ids []string, _ error) {
	addresses, err := f.client.FloatingIPs.Own(ctx)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		forwardings, err := f.client.forwardingsOf(ctx, address)
		if err != nil {
			return nil, err
		}
		for _, ours := range slices.DeleteFunc(forwardings, func(one value.Value) bool { return !Marking.Of(one).Names(stack) }) {
			ids = append(ids, f.Collection.ID(ours))
		}
	}
	return ids, nil
}

// forwardingsOf returns whole objects: a floating IP shows its own with no description.
func (c *Client) forwardingsOf(ctx context.Context, address value.Value) ([]value.Value, error) {
	if address.Get("port_forwardings").IsZero() {
		return nil, nil
	}
	return c.forwardings.Under(c.FloatingIPs.ID(address)).List(ctx, nil)
}
