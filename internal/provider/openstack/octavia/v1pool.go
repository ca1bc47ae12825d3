package octavia

import (
	"cmp"
	"context"
	"errors"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// v1Pool is an Octavia pool, with a load balancer and a listener as its helpers.
// All carry the same marker, and so does its monitor.
type v1Pool struct {
	*plain.Type
	client   *client
	balancer loadBalancer
}

func (c *client) v1Pool() v1Pool {
	balancer := c.loadBalancer()
	return v1Pool{client: c, balancer: balancer, Type: &plain.Type{
		Declared: c.v1PoolSchema(), Collection: c.pools, Marking: marking, Auditing: c.v1PoolAuditing(),
		Rename:    map[string]string{"lb_method": "lb_algorithm"},
		Reset:     map[string]any{"description": ""},
		Unsent:    []string{"subnet", "provider", "vip", "monitors"},
		FollowUps: map[string]plain.FollowUp{"monitors": c.fitMonitor},
		Queue: func(ctx context.Context, obj resource.Object, write func() error) error {
			return c.queuePart(ctx, resource.Object{Inputs: value.Null.With("pool", value.String(obj.ID))}, write)
		},
		Related: map[string]plain.Relation{
			"lb_method": plain.Field("lb_algorithm"), "tenant_id": plain.Field("project_id"), "subnet_id": inputNamed("subnet"),
			"vip": c.describeVIP,
			"provider": func(ctx context.Context, _ resource.Object, pool value.Value) (value.Value, error) {
				balancer, err := c.observeBalancerOf(ctx, pool)
				return balancer.Get("provider"), err
			},
		},
		AlsoTakes: func(in value.Value) resource.Amounts {
			amounts := balancer.AlsoTakes(in)
			amounts[c.balancers.Meter()], amounts[c.listeners.Meter()], amounts[c.monitors.Meter()] = 1, 1, int64(len(monitorsOf(in)))
			return amounts
		},
	}}
}

// Create makes the load balancer and the listener, and then asks for the pool.
// Octavia can make all three in one request, but in Zed that leaves the listener
// and the pool pending for ever.
func (p v1Pool) Create(ctx context.Context, obj resource.Object) (string, error) {
	in, vip := obj.Inputs, obj.Inputs.Get("vip")
	helper := func(inputs api.Fields) resource.Object {
		inputs["name"] = vip.Get("name")
		return resource.Object{Name: obj.Name + ".vip", Marker: obj.Marker, Inputs: value.Of(inputs)}
	}
	balancer, err := build(ctx, p.balancer, helper(api.Fields{
		"description": vip.Get("description"), "admin_state_up": vip.Get("admin_state_up"), "provider": in.Get("provider"),
		"vip_subnet": vipSubnet(in), "vip_address": vip.Get("address"),
	}))
	if err != nil {
		return "", err
	}
	listener, err := build(ctx, p.client.listener(), helper(api.Fields{
		"loadbalancer": balancer, "protocol": in.Get("protocol"), "protocol_port": vip.Get("protocol_port"), "connection_limit": vip.Get("connection_limit"),
	}))
	if err != nil {
		return "", err
	}
	pool := p.client.pool()
	pool.Shape = func(_, fields value.Value) value.Value {
		return fields.With("tags", value.Of([]string{memberSubnetTag + in.Get("subnet").Str()}))
	}
	obj.Inputs = in.With("listener", value.String(listener)).With("lb_algorithm", in.Get("lb_method")).With(persistence, orElse(vip.Get(persistence), value.Null))
	return pool.Create(ctx, obj)
}

// build makes a helper and waits for it. If a lost request has not landed, the
// doubt stands: asking again under the same marker could make two.
func build(ctx context.Context, driver resource.Driver, obj resource.Object) (id string, err error) {
	obj.ID, err = driver.Create(ctx, obj)
	if errors.Is(err, resource.ErrOutcomeUnknown) {
		if obj.ID, _ = driver.Find(ctx, obj); obj.ID != "" {
			err = nil
		}
	}
	if err == nil {
		_, err = driver.Finish(ctx, obj)
	}
	return obj.ID, err
}

// Read also finds a pool broken if its helpers are.
func (p v1Pool) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	pools, err := p.Type.Read(ctx, objs)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, seen := range pools {
		ids = append(ids, idsIn(seen.Attributes.Get(resource.Show), "loadbalancers")...)
	}
	balancers, err := p.client.balancers.GetAll(ctx, ids)
	if err != nil {
		return nil, err
	}
	for id, seen := range pools {
		switch balancer := balancers[seen.Attributes.Get("vip").Get("id").Str()]; {
		case p.client.balancers.Status(balancer) == "ERROR":
			seen.Broken = "Octavia has its load balancer in state ERROR"
		case seen.Attributes.Get(resource.Show).Get("listeners").Len() == 0:
			seen.Broken = "its listener was deleted"
		}
		pools[id] = seen
	}
	return pools, nil
}

// Delete finds the load balancer by the marker, since the pool may be gone, or not made yet.
func (p v1Pool) Delete(ctx context.Context, obj resource.Object) (err error) {
	if obj.ID, err = p.balancer.Find(ctx, obj); err != nil || obj.ID == "" {
		return err
	}
	return p.balancer.deleteWithParts(ctx, obj, errors.New("it goes with its pool, and would take all its parts along"))
}

func (c *client) observeBalancerOf(ctx context.Context, pool value.Value) (value.Value, error) {
	return c.balancers.Observe(ctx, cmp.Or(idsIn(pool, "loadbalancers")...))
}

// describeVIP tells of a pool's load balancer in the words of LBaaS v1.
func (c *client) describeVIP(ctx context.Context, obj resource.Object, pool value.Value) (value.Value, error) {
	balancer, err := c.observeBalancerOf(ctx, pool)
	written := obj.Inputs.Get("vip")
	return value.Of(api.Fields{
		"id": balancer.Get("id"), "name": balancer.Get("name"), "description": balancer.Get("description"),
		"admin_state_up": balancer.Get("admin_state_up"), "tenant_id": balancer.Get("project_id"),
		"address": balancer.Get("vip_address"), "port_id": balancer.Get("vip_port_id"), "subnet_id": balancer.Get("vip_subnet_id"),
		"pool_id": pool.Get("id"), "protocol": pool.Get("protocol"), "protocol_port": written.Get("protocol_port"),
		"connection_limit": written.Get("connection_limit"), persistence: written.Get(persistence),
	}), err
}
