package nova

import (
	"context"
	"errors"
	"fmt"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Nova once had floating IPs of its own. Their two types are built on Neutron.

var routing = plain.Feature{Need: api.Need{Service: api.Neutron, Extension: "router"}}

// floatingIP is OS::Nova::FloatingIP.
type floatingIP struct {
	*plain.Type
	network *neutron.Client
}

func newFloatingIP(network *neutron.Client) floatingIP {
	inPool := func(own, network value.Value) bool { return plain.MayName(own.Get("pool"), network) }
	return floatingIP{network: network, Type: &plain.Type{
		Collection: network.FloatingIPs, Marking: neutron.Marking,
		Features: []plain.Feature{routing, {Need: api.Need{Service: api.Neutron, Extension: "standard-attr-description"}}},
		Declared: resource.Schema{
			Name: "OS::Nova::FloatingIP", Kind: "neutron.floatingip", Doc: "Retired: an address on an external network, made in Neutron.",
			Caveat: "OS::Nova::FloatingIP is retired, so anneal makes the address in Neutron, as OS::Neutron::FloatingIP would",
			Properties: []resource.Property{
				{Name: "pool", Type: resource.String, Lookup: "neutron.network", Doc: "The external network; by default the only one."},
			},
			Attributes: []resource.Attribute{{Name: "ip", Doc: "The address."}, {Name: "pool", Doc: "The id of the external network."}, plain.Show},
			After: []resource.Ordering{
				{Type: neutron.SubnetType, When: func(own, subnet value.Value) bool { return inPool(own, subnet.Get("network")) }},
			},
		},
		Rename:  map[string]string{"pool": "floating_network_id"},
		Related: map[string]plain.Relation{"ip": plain.Field("floating_ip_address"), "pool": plain.Field("floating_network_id")},
	}}
}

func noOnePool(networks []value.Value) string {
	return fmt.Sprintf(`with no "pool" the cloud must have one external network, and it has %d`, len(networks))
}

// Vet also sees that a pool that is left out can be told.
func (f floatingIP) Vet(ctx context.Context, inputs value.Value) ([]resource.Problem, error) {
	problems, err := f.Type.Vet(ctx, inputs)
	if err != nil || len(problems) > 0 || inputs.IsNull() || !inputs.Get("pool").IsZero() {
		return problems, err
	}
	networks, err := api.Recall(ctx, f.Collection.Session, "external networks", f.network.ExternalNetworks)
	if err != nil || len(networks) == 1 {
		return nil, err
	}
	return plain.Problem("pool", noOnePool(networks), "name one of `openstack network list --external`"), nil
}

func (f floatingIP) Create(ctx context.Context, obj resource.Object) (string, error) {
	if obj.Inputs.Get("pool").IsZero() {
		networks, err := f.network.ExternalNetworks(ctx)
		if err != nil {
			return "", err
		}
		if len(networks) != 1 {
			return "", errors.New(noOnePool(networks))
		}
		obj.Inputs = obj.Inputs.With("pool", networks[0].Get("id"))
	}
	return f.Type.Create(ctx, obj)
}
