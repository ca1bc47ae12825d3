package octavia

import (
	"context"
	"net/http"
	"net/url"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type loadBalancer struct {
	*plain.Type
	client *client
}

func (c *client) loadBalancer() loadBalancer {
	return loadBalancer{client: c, Type: declare("LoadBalancer", plain.Type{
		Collection: c.balancers,
		AlsoTakes: func(value.Value) resource.Amounts { // the port of its address
			return resource.Amounts{neutron.NewClient(c.balancers.Session).Ports.Meter(): 1}
		},
		Declared: resource.Schema{
			Kind: "octavia.loadbalancer", Doc: "A load balancer: one virtual address, to which listeners and pools are added.",
			Properties: []resource.Property{
				plain.Name, description, plain.AdminStateUp, plain.TenantID,
				{Name: "vip_subnet", Type: resource.String, Required: true, Lookup: "neutron.subnet", Doc: "The subnet of its address."},
				{Name: "vip_address", Type: resource.String, Check: plain.CheckIP, Doc: "Its address; by default any that is free."},
				{Name: "provider", Type: resource.String, Doc: "The driver that implements it, such as amphora."},
				{Name: "flavor", Type: resource.String, Lookup: "octavia.flavor", Doc: "Its size and topology."},
				{Name: "availability_zone", Type: resource.String, Doc: "The Octavia zone to run in."},
			},
			Attributes: []resource.Attribute{
				{Name: "vip_address", Doc: "Its address."},
				{Name: "vip_port_id", Doc: "The port that has the address, which a floating IP can lead to."},
				{Name: "vip_subnet_id", Doc: "The subnet of its address."},
				{Name: "flavor_id", Doc: "The id of its flavor."},
				{Name: "pools", Doc: "Its pools, each as a map with an id."},
			},
			Claims: func(in value.Value) []resource.Claim {
				return neutron.ClaimAddress("vip_address", value.Null, in.Get("vip_subnet"), in.Get("vip_address"))
			},
		},
		Rename: map[string]string{"vip_subnet": "vip_subnet_id", "flavor": "flavor_id"},
		Reset:  map[string]any{"description": ""},
		Queue: func(ctx context.Context, obj resource.Object, write func() error) error {
			return c.inTurn(ctx, obj.ID, func(value.Value) error { return write() })
		},
		Blockers: func(ctx context.Context, balancer value.Value) ([]string, error) {
			return c.partsExcept(ctx, balancer, resource.Object{})
		},
	})}
}

// Delete takes the parts of a load balancer in ERROR with it, since Octavia lets
// them go in no other way, but only if all are this stack's.
func (l loadBalancer) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	balancer, err := l.Collection.Get(ctx, obj.ID)
	if err != nil || balancer.IsNull() {
		return err
	}
	if l.Collection.Status(balancer) != "ERROR" {
		return l.Type.Delete(ctx, obj)
	}
	return l.deleteWithParts(ctx, obj, &frozenError{id: obj.ID})
}

// deleteWithParts gives the refusal instead if any part is not this stack's.
func (l loadBalancer) deleteWithParts(ctx context.Context, obj resource.Object, refusal error) error {
	err := l.client.inTurn(ctx, obj.ID, func(balancer value.Value) error {
		if balancer.IsNull() {
			return nil
		}
		strangers, err := l.client.partsExcept(ctx, balancer, obj)
		if err != nil {
			return err
		}
		if len(strangers) > 0 {
			return plain.Blocked(refusal, l.Collection.Noun, strangers)
		}
		_, err = l.Collection.Do(ctx, api.Request{Method: http.MethodDelete, Path: []string{obj.ID}, Query: url.Values{"cascade": {"true"}}})
		if api.Is(err, api.Gone) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return l.AwaitGone(ctx, obj)
}
