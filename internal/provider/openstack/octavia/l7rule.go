package octavia

import (
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *client) rule() part {
	return c.declarePart("L7Rule", plain.Type{
		Collection: c.rules, Parent: "l7policy",
		Declared: resource.Schema{
			Doc: "One condition that an HTTP request must meet for an L7 policy to apply.",
			Properties: []resource.Property{
				plain.AdminStateUp,
				{Name: "l7policy", Type: resource.String, Required: true, Lookup: "octavia.l7policy", Doc: "Its policy."},
				{Name: "type", Type: resource.String, Required: true, OnChange: resource.Update,
					Allowed: []any{"HOST_NAME", "PATH", "FILE_TYPE", "HEADER", "COOKIE"}, Doc: "The part of the request to look at."},
				{Name: "key", Type: resource.String, Check: plain.AtMost(255), OnChange: resource.Update, Doc: "The name of the header or cookie."},
				{Name: "compare_type", Type: resource.String, Required: true, OnChange: resource.Update,
					Allowed: []any{"REGEX", "STARTS_WITH", "ENDS_WITH", "CONTAINS", "EQUAL_TO"}, Doc: "How to compare."},
				{Name: "value", Type: resource.String, Required: true, Check: plain.AtMost(255), OnChange: resource.Update, Doc: "What to compare with."},
				{Name: "invert", Type: resource.Boolean, Default: false, OnChange: resource.Update, Doc: "Matches when the comparison fails."},
			},
			Validate: validateRule,
		},
	})
}

func validateRule(in value.Value) []resource.Problem {
	switch kind, comparison := in.Get("type").Str(), in.Get("compare_type").Str(); {
	case (kind == "HEADER" || kind == "COOKIE") && in.Get("key").IsZero():
		return plain.Problem("type", `a HEADER or COOKIE rule needs "key"`, "name the header or cookie there")
	case kind == "FILE_TYPE" && comparison != "" && comparison != "EQUAL_TO" && comparison != "REGEX":
		return plain.Problem("compare_type", "Octavia compares a FILE_TYPE only by EQUAL_TO or REGEX", "choose one of those")
	default:
		return nil
	}
}
