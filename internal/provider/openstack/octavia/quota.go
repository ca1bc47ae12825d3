package octavia

import (
	"context"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// quotas counts what is used, which Octavia does not tell, but only where there
// is a limit. A null limit stands for a default that cannot be seen here.
func (c *client) quotas(ctx context.Context) (map[string]resource.Quota, error) {
	session := c.balancers.Session
	limits, err := session.Fetch(ctx, api.Octavia, "quota", "lbaas", "quotas", session.ProjectID)
	if err != nil {
		return nil, err
	}
	quotas, lists := map[string]resource.Quota{}, map[string][]value.Value{}
	for name, counted := range map[string]api.Collection{
		"load_balancer": c.balancers, "listener": c.listeners, "pool": c.pools, "member": c.members, "health_monitor": c.monitors,
		"l7policy": c.policies, "l7rule": c.rules,
	} {
		if !limits.Get(name).IsNumber() {
			continue
		}
		quota := resource.Quota{Limit: limits.Get(name).Int()}
		if quota.Limit >= 0 {
			if quota.Used, err = count(ctx, counted, lists); err != nil {
				return nil, err
			}
		}
		quotas[counted.Meter().Unit] = quota
	}
	return quotas, nil
}

// count finds members in their pools and rules in their policies, which list them. It keeps each list that it reads.
func count(ctx context.Context, counted api.Collection, lists map[string][]value.Value) (total int64, err error) {
	listed := counted
	if counted.Parent != nil {
		listed = *counted.Parent
	}
	objects, known := lists[listed.Path]
	if !known {
		if objects, err = listed.Own(ctx); err != nil {
			return 0, err
		}
		lists[listed.Path] = objects
	}
	if counted.Parent == nil {
		return int64(len(objects)), nil
	}
	for _, parent := range objects {
		total += int64(parent.Get(counted.Many).Len())
	}
	return total, nil
}
