package octavia

import (
	"context"
	"maps"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func fetch(ctx context.Context, parts api.Collection, ids []string) ([]value.Value, error) {
	found, err := parts.GetAll(ctx, ids)
	return slices.Collect(maps.Values(found)), err
}

// policiesOf names what Octavia deletes with a listener. anneal makes no L7 policy.
func policiesOf(listener value.Value) (names []string) {
	for _, id := range idsIn(listener, "l7policies") {
		names = append(names, "L7 policy "+id)
	}
	return names
}

// strangersInPool names the members and the monitor, which Octavia deletes with a pool.
func (c *client) strangersInPool(ctx context.Context, marker resource.Marker, pool value.Value) (names []string, err error) {
	if pool.Get("members").Len() > 0 {
		members, err := c.members.Under(c.pools.ID(pool)).List(ctx, nil)
		if err != nil {
			return nil, err
		}
		names = plain.Strangers(c.members, marking, marker, members...)
	}
	if id := pool.Get("healthmonitor_id").Str(); id != "" {
		monitors, err := fetch(ctx, c.monitors, []string{id})
		return append(names, plain.Strangers(c.monitors, marking, marker, monitors...)...), err
	}
	return names, nil
}

// strangersOfPool adds the listeners that would lose their pool, but for the one that the template gave it to.
func (c *client) strangersOfPool(ctx context.Context, obj resource.Object, pool value.Value) ([]string, error) {
	names, err := c.strangersInPool(ctx, obj.Marker, pool)
	if err != nil {
		return nil, err
	}
	users := slices.DeleteFunc(idsIn(pool, "listeners"), func(id string) bool { return value.MayEqual(value.String(id), obj.Inputs.Get("listener")) })
	listeners, err := fetch(ctx, c.listeners, users)
	return append(names, plain.Strangers(c.listeners, marking, obj.Marker, listeners...)...), err
}

// partsExcept names all that is under a load balancer, but for what is of the marker's stack.
func (c *client) partsExcept(ctx context.Context, balancer value.Value, marker resource.Marker) ([]string, error) {
	listeners, err := fetch(ctx, c.listeners, idsIn(balancer, "listeners"))
	if err != nil {
		return nil, err
	}
	pools, err := fetch(ctx, c.pools, idsIn(balancer, "pools"))
	if err != nil {
		return nil, err
	}
	names := append(plain.Strangers(c.listeners, marking, marker, listeners...), plain.Strangers(c.pools, marking, marker, pools...)...)
	for _, listener := range listeners {
		if plain.SameStack(marker, marking.Of(listener)) {
			names = append(names, policiesOf(listener)...)
		}
	}
	for _, pool := range pools {
		if plain.SameStack(marker, marking.Of(pool)) {
			within, err := c.strangersInPool(ctx, marker, pool)
			if err != nil {
				return nil, err
			}
			names = append(names, within...)
		}
	}
	return names, nil
}
