// Package neutron declares the network types. Their objects carry the marker in
// the description, the one field that every Neutron object takes at creation.
package neutron

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Client is Neutron's collections in one session.
type Client struct {
	Networks, Subnets, Ports, Routers, Groups, Rules, FloatingIPs api.Collection

	segments, subnetPools, addressScopes, trunks, qosPolicies, rbacPolicies, forwardings api.Collection

	turns sync.Map // see inTurn
}

// NewClient returns the collections of a session.
func NewClient(session *api.Session) *Client {
	collection := func(noun, one string) api.Collection {
		path := strings.ReplaceAll(one, "_", "-") + "s"
		return api.Collection{Session: session, Service: api.Neutron, Noun: noun, Path: path, One: one, Many: one + "s"}
	}
	c := &Client{
		Networks:      collection("network", "network"),
		Subnets:       collection("subnet", "subnet"),
		Ports:         collection("port", "port"),
		Routers:       collection("router", "router"),
		Groups:        collection("security group", "security_group"),
		Rules:         collection("security group rule", "security_group_rule"),
		FloatingIPs:   collection("floating IP", "floatingip"),
		segments:      collection("segment", "segment"),
		subnetPools:   collection("subnet pool", "subnetpool"),
		addressScopes: collection("address scope", "address_scope"),
		trunks:        collection("trunk", "trunk"),
		qosPolicies:   collection("QoS policy", "policy"),
		rbacPolicies:  collection("RBAC policy", "rbac_policy"),
		forwardings:   collection("port forwarding", "port_forwarding"),
	}
	c.FloatingIPs.NameField = "floating_ip_address"
	c.qosPolicies.Path, c.qosPolicies.Many = "qos/policies", "policies"
	c.rbacPolicies.Path, c.rbacPolicies.Many = "rbac-policies", "rbac_policies"
	c.forwardings.Path, c.forwardings.Parent = "port_forwardings", &c.FloatingIPs
	return c
}

// Register adds the types, lookups and facts to a catalog.
func Register(catalog *resource.Catalog, session *api.Session) {
	c := NewClient(session)
	catalog.Add(c.network(), c.providerNet(), c.subnet(), c.subnetPool(), c.Port(), c.trunk(), c.securityGroup(), c.securityGroupRule())
	catalog.Add(c.router(), c.extraRoute(), c.extraRouteSet())
	catalog.Add(routerInterface{Client: c, Needs: c.needing(routing)}, routerGateway{Client: c, Needs: c.needing(routing)})
	catalog.Add(c.floatingIP(), association{c, c.needing(routing)}, c.portForward(), c.rbacPolicy(), c.qosPolicy())
	catalog.Add(c.qosRules()...)
	c.registerFacts(catalog)
	catalog.Quotas[api.Neutron.Name] = plain.QuotaReader(c.quotas)
	maps.Copy(catalog.Lookups, map[string]resource.Lookup{
		"neutron.network":        c.Networks.Lookup,
		"neutron.subnet":         c.Subnets.Lookup,
		"neutron.port":           c.Ports.Lookup,
		"neutron.router":         c.Routers.Lookup,
		"neutron.security_group": c.Groups.LookupOwnFirst,
		"neutron.floatingip":     c.FloatingIPs.Lookup,
		"neutron.segment":        c.segments.Lookup,
		"neutron.subnetpool":     c.subnetPools.Lookup,
		"neutron.address_scope":  c.addressScopes.Lookup,
		"neutron.qos_policy":     c.qosPolicies.Lookup,
	})
}

// Marking is where Neutron's objects carry the marker.
var Marking plain.InDescription

// declare adds what all of Neutron's plain types have in common.
func declare(t plain.Type) *plain.Type {
	t.Marking, t.Features = Marking, append([]plain.Feature{described}, t.Features...)
	t.Declared.Attributes = append(t.Declared.Attributes, plain.Show)
	if t.Declared.Property("tags") != nil { // no creating request takes them
		t.Unsent, t.Features = append(t.Unsent, "tags"), append(t.Features, tagged)
		followUps := map[string]plain.FollowUp{"tags": setTags(t.Collection)}
		maps.Copy(followUps, t.FollowUps)
		t.FollowUps = followUps
	}
	if specs := t.Declared.Property(plain.ValueSpecs); specs != nil {
		specs.Check = checkValueSpecs(t.Declared.Properties)
	}
	return plain.Declare(t)
}

func setTags(c api.Collection) plain.FollowUp {
	return func(ctx context.Context, obj resource.Object, current value.Value) (bool, error) {
		tags := plain.TagSet(obj.Inputs.Get("tags"))
		if plain.SameTags(tags, current.Get("tags")) {
			return false, nil
		}
		_, err := c.Do(ctx, api.Request{Method: http.MethodPut, Path: []string{obj.ID, "tags"}, Body: value.Null.With("tags", tags)})
		return true, err
	}
}

func checkValueSpecs(properties []resource.Property) func(value.Value) error {
	return func(specs value.Value) error {
		for _, key := range specs.Keys() {
			if slices.ContainsFunc(properties, func(p resource.Property) bool { return p.Name == key }) {
				return fmt.Errorf("%q is a property of its own, so set it there", key)
			}
			if key == "shared" || key == "tenant_id" {
				return fmt.Errorf("%q may not be set this way", key)
			}
		}
		return plain.CheckDescription(specs.Get("description"))
	}
}

func checkDomain(v value.Value) error {
	if !strings.HasSuffix(v.Str(), ".") {
		return errors.New("a domain ends in a dot, as example.org. does")
	}
	return nil
}

var (
	tags       = plain.Tags(plain.AtMost(255))
	valueSpecs = resource.Property{Name: plain.ValueSpecs, Type: resource.Map, Default: api.Fields{}, OnChange: resource.Update,
		Check: checkValueSpecs(nil),
		Doc:   "More fields for the request. Removing a key leaves its value in the cloud, except for description."}
	qosPolicy = resource.Property{Name: "qos_policy", Type: resource.String, Lookup: "neutron.qos_policy", OnChange: resource.Update,
		Doc: "The QoS policy to apply."}
	description = resource.Property{Name: "description", Type: resource.String, OnChange: resource.Update, Check: plain.CheckDescription, Doc: "What it is for."}
	zoneHints   = resource.Property{Name: "availability_zone_hints", Type: resource.List, Items: &resource.Property{Type: resource.String},
		Doc: "The network zones that may host it."}

	bySpecs = []string{plain.ValueSpecs}
)

const noAgents = "anneal does not place objects on agents; remove it, and let Neutron's scheduler choose"

// OnSubnet reports whether a port has an address in the subnet.
func OnSubnet(port value.Value, subnet string) bool {
	return slices.ContainsFunc(port.Get("fixed_ips").Items(), func(ip value.Value) bool { return ip.Get("subnet_id").Str() == subnet })
}

// HasAddress reports whether a port has the address, however it is spelled.
func HasAddress(port value.Value, address string) bool {
	return slices.ContainsFunc(port.Get("fixed_ips").Items(), func(ip value.Value) bool { return sameAddress(ip.Get("ip_address").Str(), address) })
}

func sameAddress(a, b string) bool {
	left, _ := netip.ParseAddr(a) // both are checked already
	right, _ := netip.ParseAddr(b)
	return left == right
}
