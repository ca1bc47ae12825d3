package neutron

import (
	"context"
	"fmt"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var associationSchema = resource.Schema{
	Name: "OS::Neutron::FloatingIPAssociation", Doc: "Leads an existing floating IP to a port.",
	Dependent: true,
	Properties: []resource.Property{
		{Name: "floatingip_id", Type: resource.String, Required: true, Lookup: "neutron.floatingip", Doc: "The floating IP, by id or address."},
		{Name: "port_id", Type: resource.String, Required: true, Lookup: "neutron.port", Doc: "The port to lead to."},
		fixedIPAddress,
	},
	Attributes: []resource.Attribute{plain.Show},
	Claims: func(in value.Value) []resource.Claim {
		return append(plain.Claim("floatingip_id", FloatingUse, in.Get("floatingip_id")),
			ClaimFloatingPort("port_id", in.Get("port_id"), in.Get("fixed_ip_address"))...)
	},
	After: afterRouting,
}

// association can carry no marker: it is the pair of an address and a port, and
// is ours because Prepare saw the address free. Another pair is another object,
// so a run that stops half-way always knows which of them it holds.
type association struct {
	*Client
	plain.Needs
}

func (association) Schema() *resource.Schema { return &associationSchema }

func pairOf(obj resource.Object) (address, port string) {
	return obj.Inputs.Get("floatingip_id").Str(), obj.Inputs.Get("port_id").Str()
}

func (a association) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	id, _ := pairOf(obj)
	address, err := a.FloatingIPs.Need(ctx, id)
	if !address.Get("port_id").IsZero() {
		err = inUse(address)
	}
	return value.Null, err
}

func (a association) Create(ctx context.Context, obj resource.Object) (string, error) {
	address, port := pairOf(obj)
	return created(ctx, address+":"+port, a.Associate(ctx, address, port, obj.Inputs.Get("fixed_ip_address")))
}

func (a association) Find(ctx context.Context, obj resource.Object) (string, error) {
	address, port := pairOf(obj)
	return findAs(ctx, a, obj, address+":"+port)
}

func (a association) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	address, port := pairOf(obj)
	return finishByReading(ctx, a, obj, fmt.Sprintf("floating IP %s no longer leads to port %s", address, port))
}

func (a association) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	address, port := pairOf(obj)
	if err := a.Associate(ctx, address, port, obj.Inputs.Get("fixed_ip_address")); err != nil {
		return value.Null, err
	}
	return a.Finish(ctx, obj)
}

func (a association) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	addresses, err := hostsOf(ctx, a.FloatingIPs, objs, "floatingip_id")
	if err != nil {
		return nil, err
	}
	found := map[string]resource.Observation{}
	for _, obj := range objs {
		if id, port := pairOf(obj); port != "" && addresses[id].Get("port_id").Str() == port {
			found[obj.ID] = showing(addresses[id])
		}
	}
	return found, nil
}

func (a association) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	address, port := pairOf(obj)
	return a.Dissociate(ctx, address, port)
}
