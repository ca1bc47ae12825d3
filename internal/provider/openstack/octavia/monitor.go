package octavia

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// httpDefaults are what Octavia gives an HTTP monitor. Any other refuses these
// fields, though templates for LBaaS spell the defaults out for it.
var httpDefaults = value.Of(map[string]string{"http_method": "GET", "url_path": "/", "expected_codes": "200"})

func speaksHTTP(in value.Value) bool {
	kind := in.Get("type")
	return kind.IsUnknown() || kind.Str() == "HTTP" || kind.Str() == "HTTPS"
}

func (c *client) monitor() part {
	return c.declarePart("HealthMonitor", plain.Type{
		Collection: c.monitors,
		Declared: resource.Schema{
			Doc: "Checks a pool's members, so that those that fail get no connections.",
			Properties: []resource.Property{
				plain.AdminStateUp, partTenant,
				{Name: "pool", Type: resource.String, Required: true, Lookup: "octavia.pool", Doc: "The pool to check."},
				{Name: "type", Type: resource.String, Required: true, Doc: "The kind of check.",
					Allowed: []any{"PING", "TCP", "HTTP", "HTTPS", "TLS-HELLO", "UDP-CONNECT", "SCTP"}},
				{Name: "delay", Type: resource.Integer, Required: true, Check: resource.AtLeast(0), OnChange: resource.Update, Doc: "Seconds between checks."},
				{Name: "timeout", Type: resource.Integer, Required: true, Check: resource.AtLeast(0), OnChange: resource.Update, Doc: "Seconds to wait for an answer."},
				{Name: "max_retries", Type: resource.Integer, Required: true, Check: resource.Between(1, 10), OnChange: resource.Update,
					Doc: "Checks that a member must pass to count as healthy."},
				{Name: "http_method", Type: resource.String, OnChange: resource.Update, Doc: "The method of an HTTP check; by default GET.",
					Allowed: []any{"GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH"}},
				{Name: "url_path", Type: resource.String, OnChange: resource.Update, Check: checkURLPath, Doc: "The path of an HTTP check; by default /."},
				{Name: "expected_codes", Type: resource.String, OnChange: resource.Update, Check: checkCodes,
					Doc: "The statuses that pass: 200 by default, or as in 200,202 or 200-204."},
			},
			Attributes: []resource.Attribute{{Name: "pools", Doc: "Its pool, as a list of one map with an id."}},
			Validate: func(in value.Value) (problems []resource.Problem) {
				for name, usual := range httpDefaults.All() {
					if given := in.Get(name); !speaksHTTP(in) && plain.Given(given) && !value.Equal(given, usual) {
						problems = append(problems, plain.Problem(name, fmt.Sprintf("%q applies only to an HTTP or HTTPS monitor", name), "remove it, or change type")...)
					}
				}
				return problems
			},
			Claims: func(in value.Value) []resource.Claim { return plain.Claim("pool", "monitor of pool", in.Get("pool")) },
		},
		Rename: map[string]string{"pool": "pool_id"},
		Shape:  monitorFields,
	})
}

func monitorFields(inputs, fields value.Value) value.Value {
	if !speaksHTTP(inputs) {
		return fields.Without(httpDefaults.Keys()...)
	}
	return value.Map(append(httpDefaults.Entries(), fields.Entries()...)...)
}

func checkURLPath(v value.Value) error {
	if !strings.HasPrefix(v.Str(), "/") {
		return errors.New("a path starts with a slash")
	}
	return nil
}

var statusCodes = regexp.MustCompile(`^\d{3}(-\d{3}|(\s*,\s*\d{3})*)$`)

func checkCodes(v value.Value) error {
	if !statusCodes.MatchString(v.Str()) {
		return errors.New("it must be one status, a list such as 200,202, or one range such as 200-204")
	}
	return nil
}
