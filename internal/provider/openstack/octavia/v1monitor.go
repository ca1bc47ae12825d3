package octavia

import (
	"errors"
	"net/url"
	"strings"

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
