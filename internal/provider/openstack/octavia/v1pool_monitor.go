package octavia

import (
	"context"
	"fmt"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// monitorsOf returns the references in a pool's inputs.
func monitorsOf(pool value.Value) (references []value.Value) {
	for _, reference := range pool.Get("monitors").Items() {
		if !reference.IsZero() {
			references = append(references, reference)
		}
	}
	return references
}

// fitMonitor gives a pool the monitor that it names, or none. Octavia allows a
// pool only one, so a request that lands late cannot make a second.
func (c *client) fitMonitor(ctx context.Context, pool resource.Object, _ value.Value) (wrote bool, err error) {
	monitor := c.monitor()
	monitor.Shape = func(inputs, fields value.Value) value.Value { // v1 had one count for both ways
		return monitorFields(inputs, fields).With("max_retries_down", inputs.Get("max_retries"))
	}
	obj := resource.Object{Marker: pool.Marker}
	if references := monitorsOf(pool.Inputs); len(references) > 0 {
		if obj.Inputs, err = c.v1Monitor().settingsIn(references[0]); err != nil {
			return false, err
		}
	}
	wanted := obj.Inputs.Len() > 0
	obj.Inputs = obj.Inputs.With("pool", value.String(pool.ID))

	err = api.Insist(ctx, func() error {
		held, err := c.monitorOf(ctx, pool.ID)
		ours := marking.Of(held) == pool.Marker
		switch obj.ID = c.monitors.ID(held); {
		case err != nil || !wanted && !ours:
			return err
		case !ours && !held.IsNull():
			return fmt.Errorf("the pool has health monitor %s, which this stack did not make, and Octavia allows only one; remove that and run again", obj.ID)
		case ours && (!value.Equal(held.Get("type"), obj.Inputs.Get("type")) || c.monitors.Status(held) == "ERROR"):
			if err := monitor.Delete(ctx, obj); err != nil || !wanted {
				return err
			}
		case ours:
			_, err = monitor.Update(ctx, obj, resource.Change{Properties: monitorSettings})
			return err
		}
		if obj.ID, err = monitor.Create(ctx, obj); err == nil {
			_, err = monitor.Finish(ctx, obj)
		}
		return err
	})
	return true, err
}

// monitorSettings are the fields of a monitor that can change in place.
var monitorSettings = append(httpDefaults.Keys(), "delay", "timeout", "max_retries", "max_retries_down", "admin_state_up")

// monitorOf returns a pool's monitor once that is at rest, or null.
func (c *client) monitorOf(ctx context.Context, poolID string) (value.Value, error) {
	pool, err := c.pools.Need(ctx, poolID)
	id := pool.Get("healthmonitor_id").Str()
	if id == "" {
		return value.Null, err
	}
	return c.monitors.Await(ctx, id, func(monitor value.Value) string { return plain.Pending(c.monitors, monitor) })
}
