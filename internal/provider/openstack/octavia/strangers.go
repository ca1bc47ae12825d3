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

// strangersInListener names the L7 policies and rules, which Octavia deletes with a listener.
func (c *client) strangersInListener(ctx context.Context, of resource.Object, listener value.Value) ([]string, error) {
	policies, err := fetch(ctx, c.policies, idsIn(listener, "l7policies"))
	if err != nil {
		return nil, err
	}
	return strangersAmong(ctx, c.policies, of, policies, c.strangersInPolicy)
}

// strangersInPolicy names the rules, which Octavia deletes with an L7 policy.
func (c *client) strangersInPolicy(ctx context.Context, of resource.Object, policy value.Value) ([]string, error) {
	if policy.Get("rules").Len() == 0 {
		return nil, nil
	}
	rules, err := c.rules.Under(c.policies.ID(policy)).List(ctx, nil)
	return plain.Strangers(c.rules, marking, of, rules...), err
}

// strangersInPool names the members and the monitor, which Octavia deletes with a pool.
func (c *client) strangersInPool(ctx context.Context, of resource.Object, pool value.Value) (names []string, err error) {
	if pool.Get("members").Len() > 0 {
		members, err := c.members.Under(c.pools.ID(pool)).List(ctx, nil)
		if err != nil {
			return nil, err
		}
		names = plain.Strangers(c.members, marking, of, members...)
	}
	if id := pool.Get("healthmonitor_id").Str(); id != "" {
		monitors, err := fetch(ctx, c.monitors, []string{id})
		return append(names, plain.Strangers(c.monitors, marking, of, monitors...)...), err
	}
	return names, nil
}

// strangersOfPool adds the listeners that would lose their pool, but for the one that the template gave it to.
func (c *client) strangersOfPool(ctx context.Context, obj resource.Object, pool value.Value) ([]string, error) {
	names, err := c.strangersInPool(ctx, obj, pool)
	if err != nil {
		return nil, err
	}
	users := slices.DeleteFunc(idsIn(pool, "listeners"), func(id string) bool { return value.MayEqual(value.String(id), obj.Inputs.Get("listener")) })
	listeners, err := fetch(ctx, c.listeners, users)
	return append(names, plain.Strangers(c.listeners, marking, obj, listeners...)...), err
}

// partsExcept names all that is under a load balancer, but for what is of an object's stack.
func (c *client) partsExcept(ctx context.Context, balancer value.Value, of resource.Object) ([]string, error) {
	listeners, err := fetch(ctx, c.listeners, idsIn(balancer, "listeners"))
	if err != nil {
		return nil, err
	}
	pools, err := fetch(ctx, c.pools, idsIn(balancer, "pools"))
	if err != nil {
		return nil, err
	}
	names, err := strangersAmong(ctx, c.listeners, of, listeners, c.strangersInListener)
	if err != nil {
		return nil, err
	}
	more, err := strangersAmong(ctx, c.pools, of, pools, c.strangersInPool)
	return append(names, more...), err
}

// strangersAmong names the parts that are not of an object's stack, and the strangers within those that are.
func strangersAmong(ctx context.Context, c api.Collection, of resource.Object, parts []value.Value,
	within func(context.Context, resource.Object, value.Value) ([]string, error),
) ([]string, error) {
	names := plain.Strangers(c, marking, of, parts...)
	for _, part := range parts {
		if plain.Kin(of, c.ID(part), marking.Of(part)) {
			more, err := within(ctx, of, part)
			if err != nil {
				return nil, err
			}
			names = append(names, more...)
		}
	}
	return names, nil
}
