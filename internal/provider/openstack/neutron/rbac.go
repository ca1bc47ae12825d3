package neutron

import (
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (c *Client) rbacPolicy() unique {
	lookups := map[string]string{"network": "neutron.network", "qos_policy": "neutron.qos_policy"}
	return declareUnique(plain.Type{
		Collection: c.rbacPolicies,
		Features:   []plain.Feature{extension("rbac-policies")},
		Declared: resource.Schema{
			Name: rbacType, Doc: "Lets another project use a network or a QoS policy.",
			Properties: []resource.Property{
				plain.TenantID,
				{Name: "object_type", Type: resource.String, Required: true, Allowed: []any{"network", "qos_policy"}, Doc: "The kind of object."},
				{Name: "object_id", Type: resource.String, Required: true, Doc: "The object, by id or name.",
					LookupBy: func(in value.Value) string { return lookups[in.Get("object_type").Str()] }},
				{Name: "action", Type: resource.String, Required: true, Allowed: []any{"access_as_shared", "access_as_external"},
					Doc: "Whether the project uses it as its own, or a network as its way out."},
				{Name: "target_tenant", Type: resource.String, Required: true, OnChange: resource.Update,
					Doc: "The id of the project, or * for all, which needs an administrator."},
			},
			Validate: func(in value.Value) []resource.Problem {
				if in.Get("object_type").Str() == "qos_policy" && in.Get("action").Str() == "access_as_external" {
					return plain.Problem("action", "only a network can be external", "use access_as_shared")
				}
				return nil
			},
		},
	}, "object_id", "action", "target_tenant")
}
