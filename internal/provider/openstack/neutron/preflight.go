package neutron

import (
	"context"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
)

// The extensions that several types need.
const (
	routing        = "router"
	securityGroups = "security-group"
	portSecurity   = "port-security"
	dns            = "dns-integration"
	qos            = "qos"
)

// extension declares that a property needs an extension, or with none named, the type.
func extension(alias string, property ...string) plain.Feature {
	return plain.Feature{Property: property, Need: api.Need{Service: api.Neutron, Extension: alias}}
}

// Every marker needs a description. No tags are sent for an empty list.
var (
	described = extension("standard-attr-description")
	tagged    = plain.Feature{Property: []string{"tags"}, When: plain.Given, Need: api.Need{Service: api.Neutron, Extension: "standard-attr-tag"}}
)

// PortExtraFeatures returns what PortExtras need, where they stand under a path.
func PortExtraFeatures(path ...string) []plain.Feature {
	features := []plain.Feature{
		extension(qos, "qos_policy"), extension("allowed-address-pairs", "allowed_address_pairs"), extension("binding", "binding:vnic_type"),
		extension(portSecurity, "port_security_enabled"), extension("uplink-status-propagation", "propagate_uplink_status"),
	}
	for i := range features {
		features[i].Property = slices.Concat(path, features[i].Property)
	}
	return features
}

// needing returns the needs of a type that is only a part of another object.
func (c *Client) needing(alias string) plain.Needs {
	return plain.Needs{Session: c.Routers.Session, Features: []plain.Feature{extension(alias)}}
}

// quotas leaves out what is reserved, which is held only while a request runs.
func (c *Client) quotas(ctx context.Context) (map[string]resource.Quota, error) {
	session := c.Networks.Session
	details, err := session.Fetch(ctx, api.Neutron, "quota", "quotas", session.ProjectID, "details")
	if err != nil {
		return nil, err
	}
	quotas := map[string]resource.Quota{}
	for _, counted := range []api.Collection{c.Networks, c.Subnets, c.Ports, c.Routers, c.FloatingIPs, c.Groups, c.Rules, c.subnetPools, c.trunks, c.rbacPolicies} {
		if quota := details.Get(counted.One); quota.Get("limit").IsNumber() {
			quotas[counted.Meter().Unit] = resource.Quota{Limit: quota.Get("limit").Int(), Used: quota.Get("used").Int()}
		}
	}
	return quotas, nil
}
