package octavia

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// v1Monitor stands alone, and an Octavia monitor cannot. So a reference to it
// spells out its settings, and each pool that names it makes a monitor of its
// own from them. A change of settings thus reaches the pools as their update.
type v1Monitor struct {
	plain.Needs
	schema resource.Schema
}

const monitorScheme = "monitor:"

func (c *client) v1Monitor() *v1Monitor {
	monitor := c.monitor()
	schema := resource.Schema{
		Name: "OS::Neutron::HealthMonitor", Doc: "A health check of the retired LBaaS v1. Each pool that names it gets an Octavia monitor with these settings.",
		Caveat:     v1Caveat("builds an Octavia health monitor for each pool that names this"),
		Properties: borrow(monitor, "type", "delay", "timeout", "max_retries", "http_method", "url_path", "expected_codes", "admin_state_up"),
		Attributes: []resource.Attribute{v1TenantID, {Name: resource.Show, ChangesWith: []string{"*"}, Doc: "All of its settings."}},
		Validate:   monitor.Declared.Validate,
		Reference:  func(inputs, _ value.Value) value.Value { return monitorReference(inputs) },
	}
	schema.Property("type").Allowed = []any{"PING", "TCP", "HTTP", "HTTPS"}
	schema.Property("max_retries").Doc = "Checks in a row that a member must fail to be dropped, or pass to return."
	for _, p := range schema.Properties {
		schema.Attributes = append(schema.Attributes, resource.Attribute{Name: p.Name, Doc: p.Doc})
	}
	return &v1Monitor{monitor.Needed(), schema}
}

func (m *v1Monitor) Schema() *resource.Schema { return &m.schema }

func (*v1Monitor) Attributes(obj resource.Object, at resource.Place) value.Value {
	settings := monitorFields(obj.Inputs, obj.Inputs).With("tenant_id", value.String(at.Project))
	return settings.With(resource.Show, settings)
}

// monitorReference has no comma, so that it passes through a nested stack's list parameter.
func monitorReference(inputs value.Value) value.Value {
	if inputs.HasUnknown() {
		return value.Unknown().SecretIf(inputs.HasSecret())
	}
	settings := url.Values{}
	for name, setting := range inputs.All() {
		settings.Set(name, value.Text(setting))
	}
	return value.String(monitorScheme + settings.Encode()).SecretIf(inputs.HasSecret())
}

// settingsIn undoes monitorReference.
func (m *v1Monitor) settingsIn(reference value.Value) (value.Value, error) {
	query, marked := strings.CutPrefix(reference.Str(), monitorScheme)
	written, err := url.ParseQuery(query)
	settings := value.Map()
	for name := range written {
		if text := written.Get(name); text != "" {
			settings = settings.With(name, value.String(text).SecretIf(reference.IsSecret()))
		}
	}
	settings, problems := m.schema.Coerce(settings)
	if !marked || err != nil || len(problems) > 0 {
		return value.Null, errors.New("it must come from get_resource of an OS::Neutron::HealthMonitor, since an Octavia monitor cannot be shared by id")
	}
	return m.schema.WithDefaults(settings), nil
}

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
