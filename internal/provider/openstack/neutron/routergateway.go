package neutron

import (
	"context"
	"fmt"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var routerGatewaySchema = resource.Schema{
	Name: RouterGatewayType, Doc: "Joins a router to an external network, as a router's own external_gateway_info does.",
	Dependent: true,
	Properties: []resource.Property{
		{Name: "router_id", Type: resource.String, Required: true, Lookup: "neutron.router", Doc: "The router."},
		{Name: "network", OldNames: []string{"network_id"}, Type: resource.String, Required: true, Lookup: "neutron.network", Doc: "The external network."},
	},
	Attributes: []resource.Attribute{plain.Show},
	Unmarked:   true,
	Claims: func(in value.Value) []resource.Claim {
		return plain.Claim("router_id", "gateway of router", in.Get("router_id"))
	},
	After: append(afterExternal("network"), afterSame(RouterInterfaceType, "router", "router_id")),
}

// routerGateway can carry no marker: it is ours because Prepare saw that the
// router had none. One that was there already, on the same network, is only borrowed.
type routerGateway struct {
	*Client
	plain.Needs
	plain.Immutable
}

func (routerGateway) Schema() *resource.Schema { return &routerGatewaySchema }

func endsOf(obj resource.Object) (router, network string) {
	return obj.Inputs.Get("router_id").Str(), obj.Inputs.Get("network").Str()
}

func wayOut(router value.Value) string { return router.Get(gateway).Get("network_id").Str() }

func checkWayOut(router value.Value, network string) error {
	if other := wayOut(router); other != "" && other != network {
		return fmt.Errorf("router %s already has a gateway on network %s that this resource did not set: remove either that or the resource", router.Get("id").Str(), other)
	}
	return nil
}

func (g routerGateway) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	id, network := endsOf(obj)
	router, err := g.Routers.Need(ctx, id)
	if err != nil {
		return value.Null, err
	}
	return value.Of(api.Fields{"borrowed": wayOut(router) == network}), checkWayOut(router, network)
}

func (g routerGateway) Create(ctx context.Context, obj resource.Object) (string, error) {
	id, network := endsOf(obj)
	return created(ctx, id+":"+network, g.revise(ctx, g.Routers, id, regardless, func(router value.Value) (api.Fields, error) {
		if wayOut(router) != "" {
			return nil, checkWayOut(router, network)
		}
		return api.Fields{gateway: api.Fields{"network_id": network}}, nil
	}))
}

func (g routerGateway) Find(ctx context.Context, obj resource.Object) (string, error) {
	router, network := endsOf(obj)
	return findAs(ctx, g, obj, router+":"+network)
}

func (g routerGateway) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	router, network := endsOf(obj)
	return finishByReading(ctx, g, obj, fmt.Sprintf("router %s no longer has a gateway on network %s", router, network))
}

func (g routerGateway) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return g.Finish(ctx, obj) // every change replaces it
}

func (g routerGateway) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	routers, err := hostsOf(ctx, g.Routers, objs, "router_id")
	if err != nil {
		return nil, err
	}
	found := map[string]resource.Observation{}
	for _, obj := range objs {
		if id, network := endsOf(obj); wayOut(routers[id]) == network {
			found[obj.ID] = showing(routers[id].Get(gateway))
		}
	}
	return found, nil
}

func (g routerGateway) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" || obj.Private.Get("borrowed").Bool() {
		return nil
	}
	id, network := endsOf(obj)
	err := api.Outlast(ctx, "router gateway", func() error {
		return g.revise(ctx, g.Routers, id, regardless, func(router value.Value) (fields api.Fields, _ error) {
			if wayOut(router) == network {
				fields = api.Fields{gateway: api.Fields{}}
			}
			return fields, nil
		})
	})
	if !api.Is(err, api.Conflict) {
		return err
	}
	return plain.Blocked(err, "router gateway", g.addressesThrough(ctx, id, everything))
}
