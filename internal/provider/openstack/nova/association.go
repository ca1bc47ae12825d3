package nova

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var associationSchema = resource.Schema{
	Name: "OS::Nova::FloatingIPAssociation", Doc: "Retired: leads a floating IP to a server's first IPv4 address, in Neutron.",
	Dependent: true,
	Caveat:    "OS::Nova::FloatingIPAssociation is retired, so anneal leads the address to the server's first port in Neutron, as OS::Neutron::FloatingIPAssociation would",
	Properties: []resource.Property{
		{Name: "floating_ip", Type: resource.String, Required: true, Lookup: "neutron.floatingip", Doc: "The floating IP, by id or address."},
		{Name: "server_id", Type: resource.String, Required: true, Lookup: "nova.server", Doc: "The server to lead to."},
	},
	Attributes: []resource.Attribute{plain.Show},
	Claims: func(in value.Value) []resource.Claim {
		return append(plain.Claim("floating_ip", neutron.FloatingUse, in.Get("floating_ip")), plain.Claim("server_id", "floating IP on server", in.Get("server_id"))...)
	},
	After: []resource.Ordering{{Type: neutron.RouterInterfaceType}, {Type: neutron.RouterType}},
}

// portAssociation is Neutron's association.
type portAssociation interface {
	resource.Driver
	resource.Preparer
}

// association is Neutron's, with the port that Prepare chose. That is stored,
// since a port can pass to another server and take the address along.
type association struct {
	plain.Needs
	plain.Immutable
	onPort portAssociation
	server *server
}

func (association) Schema() *resource.Schema { return &associationSchema }

func withPort(obj resource.Object) resource.Object {
	obj.Inputs = obj.Private.With("floatingip_id", obj.Inputs.Get("floating_ip"))
	return obj
}

func (a association) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	holder := resource.Object{ID: obj.Inputs.Get("server_id").Str()}
	current, err := a.server.settle(ctx, holder)
	if err != nil {
		return value.Null, err
	}
	ports, err := a.server.attachedPorts(ctx, holder)
	if err != nil {
		return value.Null, err
	}
	if obj.Private = firstIPv4(current, ports); obj.Private.IsNull() {
		return value.Null, fmt.Errorf("server %s has no IPv4 address for the floating IP to lead to", holder.ID)
	}
	_, err = a.onPort.Prepare(ctx, withPort(obj))
	return obj.Private, err
}

// firstIPv4 goes by Nova's list of addresses, which unlike Neutron's of ports is in the order of the interfaces.
func firstIPv4(current value.Value, ports []value.Value) value.Value {
	for _, addresses := range current.Get("addresses").Items() {
		for _, address := range addresses.Items() {
			text := address.Get("addr").Str()
			at := slices.IndexFunc(ports, func(port value.Value) bool { return isOn(address, port) && neutron.HasAddress(port, text) })
			if parsed, _ := netip.ParseAddr(text); at >= 0 && parsed.Is4() {
				return value.Of(api.Fields{"port_id": idOf(ports[at]), "fixed_ip_address": text})
			}
		}
	}
	return value.Null
}

func (a association) Create(ctx context.Context, obj resource.Object) (string, error) {
	return a.onPort.Create(ctx, withPort(obj))
}

func (a association) Find(ctx context.Context, obj resource.Object) (string, error) {
	return a.onPort.Find(ctx, withPort(obj))
}

func (a association) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	return a.onPort.Finish(ctx, withPort(obj))
}

func (a association) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	return a.onPort.Update(ctx, withPort(obj), change)
}

func (a association) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	objs = slices.Clone(objs)
	for i, obj := range objs {
		objs[i] = withPort(obj)
	}
	return a.onPort.Read(ctx, objs)
}

func (a association) Delete(ctx context.Context, obj resource.Object) error {
	return a.onPort.Delete(ctx, withPort(obj))
}
