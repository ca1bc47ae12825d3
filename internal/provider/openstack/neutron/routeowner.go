package neutron

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// routeOwner drives the types that own some of a router's routes. A route can carry
// no marker: it is ours because Prepare or Reserve saw that the router lacked it.
// Private holds those that an unfinished update may have added.
type routeOwner struct {
	*Client
	plain.Needs
	schema resource.Schema
	router string // the property that names it
	wanted func(inputs value.Value) routes
}

func (r *routeOwner) Schema() *resource.Schema { return &r.schema }

func (r *routeOwner) routerOf(obj resource.Object) string { return obj.Inputs.Get(r.router).Str() }

// idOf holds the marker's token, since the routes change and may be secret.
func (r *routeOwner) idOf(obj resource.Object) string {
	return r.routerOf(obj) + ":routes=" + string(obj.Marker[strings.LastIndex(string(obj.Marker), ":")+1:])
}

func checkFree(router value.Value, added routes) error {
	if taken := added.within(routesOf(router)); len(taken) > 0 {
		return fmt.Errorf("router %s already has %s, which this resource did not add: remove it from the router or from the template", router.Get("id").Str(), taken)
	}
	return nil
}

func (r *routeOwner) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	router, err := r.Routers.Need(ctx, r.routerOf(obj))
	if err != nil {
		return value.Null, err
	}
	return value.Null, checkFree(router, r.wanted(obj.Inputs))
}

func (r *routeOwner) Reserve(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	router, err := r.Routers.Need(ctx, r.routerOf(obj))
	if err != nil {
		return value.Null, err
	}
	reserved := routes(obj.Private.Items())
	added := r.wanted(obj.Inputs).without(r.wanted(change.Before)).without(reserved)
	return value.List(reserved.with(added)...), checkFree(router, added)
}

// exchange returns the fields that take some routes from a router and give it
// others, in one write. Neutron has only the whole list to set.
func exchange(router value.Value, old, wanted routes) api.Fields {
	held := routesOf(router)
	result := held.without(old.without(wanted)).with(wanted)
	if slices.EqualFunc(held, result, value.Equal) {
		return nil
	}
	return api.Fields{"routes": value.List(result...)}
}

func (r *routeOwner) Create(ctx context.Context, obj resource.Object) (string, error) {
	wanted, sent := r.wanted(obj.Inputs), false
	return created(ctx, r.idOf(obj), r.revise(ctx, r.Routers, r.routerOf(obj), ifUnchanged, func(router value.Value) (api.Fields, error) {
		if err := checkFree(router, wanted); err != nil && !sent { // another resource of this run came first
			return nil, err
		}
		sent = true
		return exchange(router, nil, wanted), nil
	}))
}

func (r *routeOwner) Find(ctx context.Context, obj resource.Object) (string, error) {
	if len(r.wanted(obj.Inputs)) == 0 {
		return "", nil
	}
	return findAs(ctx, r, obj, r.idOf(obj))
}

func (r *routeOwner) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	return finishByReading(ctx, r, obj, fmt.Sprintf("router %s is gone, or no longer has the routes", r.routerOf(obj)))
}

func (r *routeOwner) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	if err := r.swap(ctx, obj, r.wanted(change.Before), r.wanted(obj.Inputs)); err != nil {
		return value.Null, err
	}
	return r.Finish(ctx, obj)
}

func (r *routeOwner) swap(ctx context.Context, obj resource.Object, old, wanted routes) error {
	return r.revise(ctx, r.Routers, r.routerOf(obj), ifUnchanged, func(router value.Value) (api.Fields, error) {
		return exchange(router, old.with(obj.Private.Items()), wanted), nil
	})
}

// Read takes a set for gone only if all its routes are: making it again would
// first take away those that are left.
func (r *routeOwner) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	routers, err := hostsOf(ctx, r.Routers, objs, r.router)
	if err != nil {
		return nil, err
	}
	found := map[string]resource.Observation{}
	for _, obj := range objs {
		router, exists := routers[r.routerOf(obj)]
		wanted, settled := r.wanted(obj.Inputs), obj.Private.IsNull()
		held, lost := wanted.within(routesOf(router)), wanted.without(routesOf(router))
		if !exists || settled && len(held) == 0 && len(lost) > 0 {
			continue
		}
		seen := showing(value.Of(api.Fields{"router_id": router.Get("id"), "routes": value.List(held...)}))
		if settled && len(lost) > 0 {
			seen.Broken = "the router no longer has " + lost.String()
		}
		found[obj.ID] = seen
	}
	return found, nil
}

func (r *routeOwner) Delete(ctx context.Context, obj resource.Object) error {
	switch {
	case obj.ID == "":
		return nil
	case obj.Inputs.HasUnknown() || obj.Private.HasUnknown():
		return errors.New("its routes are secret, and only they tell it from the router's others: run again with the state's key file")
	default:
		return r.swap(ctx, obj, r.wanted(obj.Inputs), nil)
	}
}
