package octavia

import (
	"context"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const persistence = "session_persistence"

func (c *client) pool() part {
	return c.declarePart("Pool", plain.Type{
		Collection: c.pools,
		Declared: resource.Schema{
			Kind: "octavia.pool", Doc: "A set of members that share a load balancer's connections.",
			Properties: []resource.Property{
				plain.Name, description, plain.AdminStateUp,
				{Name: "listener", Type: resource.String, Lookup: "octavia.listener", Doc: "The listener whose default pool it is."},
				{Name: "loadbalancer", Type: resource.String, Lookup: "octavia.loadbalancer", Doc: "Its load balancer; by default that of the listener."},
				{Name: "protocol", Type: resource.String, Required: true, Allowed: protocols, Doc: "The protocol that members speak."},
				{Name: "lb_algorithm", Type: resource.String, Required: true, OnChange: resource.Update,
					Allowed: []any{"ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"}, Doc: "How a member is chosen."},
				{Name: "tls_enabled", Type: resource.Boolean, OnChange: resource.Update, Doc: "Speaks TLS to the members; off by default."},
				{Name: persistence, Type: resource.Map, OnChange: resource.Update, Doc: "Keeps each client on one member.", Fields: []resource.Property{
					{Name: "type", Type: resource.String, Required: true, Allowed: []any{"SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"}, Doc: "How a client is recognised."},
					{Name: "cookie_name", Type: resource.String, Doc: "The application's cookie, for APP_COOKIE."},
				}},
			},
			Attributes: []resource.Attribute{
				{Name: "listeners", Doc: "The listeners that use it, each as a map with an id."},
				{Name: "members", Doc: "Its members, each as a map with an id."},
				{Name: "healthmonitor_id", Doc: "The id of its health monitor."},
			},
			Validate: func(in value.Value) []resource.Problem {
				return append(plain.OneOf(in, "listener", "loadbalancer"), validatePersistence(in.Get(persistence))...)
			},
			Claims: func(in value.Value) []resource.Claim {
				return plain.Claim("listener", "default pool", in.Get("listener"))
			},
		},
		Rename:     map[string]string{"listener": "listener_id", "loadbalancer": "loadbalancer_id"},
		Reset:      map[string]any{"description": "", "tls_enabled": false},
		Casualties: c.strangersOfPool,
		Auditing:   c.poolAuditing(),
		Amend: func(_ context.Context, edit plain.Edit) (value.Value, error) {
			// Octavia merges this map into the old one, which would keep a cookie's name.
			if wanted := edit.Fields.Get(persistence); wanted.Len() > 0 {
				return edit.Fields.With(persistence, wanted.With("cookie_name", wanted.Get("cookie_name"))), nil
			}
			return edit.Fields, nil
		},
	})
}

func validatePersistence(p value.Value) []resource.Problem {
	switch kind, cookie := p.Get("type").Str(), p.Get("cookie_name"); {
	case kind == "APP_COOKIE" && cookie.IsZero():
		return plain.Problem(persistence, "persistence of type APP_COOKIE needs a cookie_name", "name the cookie that the application sets")
	case kind != "APP_COOKIE" && kind != "" && plain.Given(cookie):
		return plain.Problem(persistence, "only persistence of type APP_COOKIE takes a cookie_name", "remove cookie_name")
	default:
		return nil
	}
}
