package octavia

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// v1PoolAuditing also looks at the pool's helpers.
func (c *client) v1PoolAuditing() plain.Auditing {
	return plain.Auditing{
		Empty:    []string{"description"},
		Probes:   map[string]plain.Probe{"vip": c.probeVIP, "monitors": c.probeMonitor},
		Restores: map[string]plain.Restore{"vip": c.restoreVIP},
	}
}

// Audit also gives up on a pool whose load balancer takes no change.
func (p v1Pool) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	pools, err := p.Collection.GetAll(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	return plain.AuditAll(ctx, objs, stack, pools, func(ctx context.Context, a *plain.Audit) error {
		if err := p.Compare(ctx, a); err != nil || len(a.Drifts) == 0 {
			return err
		}
		balancer, err := p.client.observeBalancerOf(ctx, a.Current)
		if p.client.balancers.Status(balancer) == "ERROR" {
			a.GiveUp("Octavia has its load balancer in state ERROR, in which it takes no change")
		}
		return err
	})
}

func (c *client) probeVIP(ctx context.Context, a *plain.Audit) error {
	balancer, err := c.observeBalancerOf(ctx, a.Current)
	if err != nil {
		return err
	}
	wanted, id := a.Inputs.Get("vip"), cmp.Or(idsIn(a.Current, "listeners")...)
	if id == "" { // a pool cannot be given another, so it is replaced
		a.Note(resource.Drift{Property: "vip", Found: wanted.Without("protocol_port")})
		return nil
	}
	listener, err := c.listeners.Observe(ctx, id)
	found := wanted
	for key, held := range map[string]value.Value{
		"name": balancer, "description": balancer, "admin_state_up": balancer, "connection_limit": listener, persistence: a.Current,
	} {
		if wanted.Has(key) && (key != "name" || !wanted.Get(key).IsZero()) {
			found = found.With(key, plain.Align(wanted.Get(key), held.Get(key)))
		}
	}
	a.Note(resource.Drift{Property: "vip", Found: found, InPlace: true})
	return err
}

func (c *client) restoreVIP(ctx context.Context, obj resource.Object, pool value.Value) error {
	vip := obj.Inputs.Get("vip")
	for _, helper := range []struct {
		driver     resource.Driver
		id         string
		properties []string
	}{
		{c.loadBalancer(), cmp.Or(idsIn(pool, "loadbalancers")...), []string{"name", "description", "admin_state_up"}},
		{c.listener(), cmp.Or(idsIn(pool, "listeners")...), []string{"connection_limit"}},
		{c.pool(), obj.ID, []string{persistence}},
	} {
		given := slices.DeleteFunc(helper.properties, func(key string) bool { return !vip.Has(key) || key == "name" && vip.Get(key).IsZero() })
		inputs := vip.With("loadbalancer", value.String(cmp.Or(idsIn(pool, "loadbalancers")...)))
		if _, err := helper.driver.Update(ctx, resource.Object{ID: helper.id, Inputs: inputs}, resource.Change{Properties: given}); err != nil {
			return err
		}
	}
	return nil
}

func (c *client) probeMonitor(ctx context.Context, a *plain.Audit) error {
	references := monitorsOf(a.Inputs)
	if len(references) == 0 {
		return nil
	}
	id := a.Current.Get("healthmonitor_id").Str()
	if id == "" {
		a.Note(resource.Drift{Property: "monitors", Found: value.List(), InPlace: true})
		return nil
	}
	settings, err := c.v1Monitor().settingsIn(references[0])
	if err != nil {
		return err
	}
	monitor, err := c.monitors.Observe(ctx, id)
	wanted := monitorFields(settings, settings)
	if found := plain.Align(wanted, monitor); !value.Equal(found, wanted) {
		a.Note(resource.Drift{Property: "monitors", Wanted: value.List(monitorReference(wanted)), Found: value.List(monitorReference(found)), InPlace: true})
	}
	return err
}

// Audit finds the servers that have lost their members.
func (b v1Balancer) Audit(ctx context.Context, objs, _ []resource.Object) (map[string][]resource.Drift, error) {
	drifts := map[string][]resource.Drift{}
	for _, obj := range objs {
		held, err := b.held(ctx, obj)
		if err != nil {
			return nil, err
		}
		a, wanted := plain.Audit{Object: obj}, value.Of(serversIn(obj.Inputs))
		a.Compare("members", wanted, plain.Among(wanted, value.Of(slices.Collect(maps.Keys(held)))))
		drifts[obj.ID] = a.Drifts
	}
	return drifts, nil
}
