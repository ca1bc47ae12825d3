package openstack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"anneal/internal/resource"
)

func TestNetworkMistakesAreFoundWithNoCloud(t *testing.T) {
	for _, c := range [][3]string{
		{"ExtraRoute", `{router_id: r, destination: 10.0.0.5/24, nexthop: 10.1.0.1}`, `write 10.0.0.0/24`},
		{"ExtraRouteSet", `{router: r, routes: [{destination: default, nexthop: 10.1.0.1}]}`, `range of addresses`},
		{"Trunk", `{port: p, sub_ports: [{port: a, segmentation_type: vlan, segmentation_id: 1}, {port: b, segmentation_type: vlan, segmentation_id: "1"}]}`,
			`[sub_ports 1 segmentation_id] two subports`},
		{"Net", `{dns_domain: example.org}`, `ends in a dot`},
		{"FloatingIP", `{floating_network: n, dns_name: www}`, `"dns_name" needs "dns_domain"`},
		{"ProviderNet", `{network_type: flat, segmentation_id: 5}`, `has no segmentation_id`},
		{"ProviderNet", `{network_type: vlan, segmentation_id: five}`, `whole number`},
		{"SubnetPool", `{prefixes: []}`, `at least one`},
		{"SubnetPool", `{prefixes: [10.0.0.0/8, "fd00::/8"]}`, `mix IPv4 and IPv6`},
		{"SubnetPool", `{prefixes: [10.0.0.0/8], default_prefixlen: 28, max_prefixlen: 24}`, `"default_prefixlen" is greater than "max_prefixlen"`},
		{"RBACPolicy", `{object_type: qos_policy, object_id: q, action: access_as_external, target_tenant: t}`, `only a network`},
	} {
		_, problems := offlineCatalog().Type("OS::Neutron::" + c[0]).Schema().Coerce(parseYAML(t, c[1]))
		if len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c[2]) {
			t.Errorf("%s %s: got %v, want one problem with %q", c[0], c[1], problems, c[2])
		}
	}
}

func TestNetworkOrderings(t *testing.T) {
	for _, c := range []pairCase{
		{`Neutron::RouterGateway {router_id: r}`, `Neutron::RouterInterface {router: r}`, true},
		{`Neutron::RouterGateway {router_id: r}`, `Neutron::RouterInterface {router: other}`, false},
		{`Neutron::RouterGateway {network: n}`, `Neutron::Subnet {network: n}`, true},
		{`Neutron::Router {external_gateway_info: {network: n}}`, `Neutron::RBACPolicy {object_id: n}`, true},
		{`Neutron::FloatingIP {floating_network: n}`, `Neutron::RouterGateway {network: n}`, true},
		{`Neutron::FloatingIP {floating_network: n}`, `Neutron::RouterGateway {network: other}`, false},
		{`Neutron::FloatingIPAssociation {}`, `Neutron::RouterGateway {}`, true},
		{`Neutron::FloatingIPPortForward {}`, `Neutron::RouterInterface {}`, true},
		{`Neutron::ExtraRoute {router_id: r}`, `Neutron::RouterGateway {router_id: r}`, true},
		{`Neutron::ExtraRouteSet {router: r}`, `Neutron::RouterInterface {router: r}`, true},
		{`Neutron::ExtraRouteSet {router: r}`, `Neutron::RouterInterface {router: other}`, false},
		{`Neutron::Port {qos_policy: q}`, `Neutron::QoSMinimumBandwidthRule {policy: q}`, true},
		{`Neutron::Port {}`, `Neutron::QoSMinimumBandwidthRule {policy: q}`, false},
		{`Nova::Server {networks: [{port: p}]}`, `Neutron::Trunk {port: p}`, true},
		{`Nova::Server {networks: [{network: n}]}`, `Neutron::Trunk {port: p}`, false},
	} {
		a, aInputs := declared(t, c.a)
		b, bInputs := declared(t, c.b)
		got := slices.ContainsFunc(a.After, func(o resource.Ordering) bool { return o.Type == b.Name && (o.When == nil || o.When(aInputs, bInputs)) })
		if got != c.want {
			t.Errorf("%s waits for %s: %v", c.a, c.b, got)
		}
	}
}

func TestOnlyAPoolThatShrinksIsReplaced(t *testing.T) {
	schema, before := declared(t, `Neutron::SubnetPool {prefixes: [10.0.0.0/24, 10.1.0.7/32]}`)
	for prefixes, want := range map[string]resource.Effect{
		`[10.0.0.0/8]`: resource.Update,
		`[10.0.0.0/25, 10.0.0.128/26, 10.0.0.192/26, 10.1.0.0/24]`: resource.Update,
		`[10.0.0.0/25, 10.0.0.192/26, 10.1.0.0/24]`:                resource.Replace,
		`[10.0.0.0/24]`: resource.Replace,
		`["::/0"]`:      resource.Replace,
	} {
		if got := schema.EffectOf("prefixes", before, parseYAML(t, `{prefixes: `+prefixes+`}`)); got != want {
			t.Errorf("a change to %s has effect %d, want %d", prefixes, got, want)
		}
	}
}
