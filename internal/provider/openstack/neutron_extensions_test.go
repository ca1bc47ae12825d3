package openstack

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

const admin = "admin"

// A VLAN can be had once in the whole cloud, which other runs may share.
var vlan, otherVLAN = strconv.Itoa(1000 + rand.N(1500)), strconv.Itoa(2500 + rand.N(1500))

var (
	policy       = fixture{"Neutron::QoSPolicy", "policy", `{}`}
	addressScope = fixture{"neutron/address-scopes", "scope", `{address_scope: {name: $stack-scope, ip_version: 6}}`}
	twoPolicies  = []fixture{policy, {policy.typ, "other", `{}`}}
	trunkPorts   = []fixture{{"Neutron::Port", "parent", `{network: $net}`}, {"Neutron::Port", "one", `{network: $net}`}, {"Neutron::Port", "two", `{network: $net}`}}
)

// ownExternal is external to the administrator's project alone, so that no other test sees it.
var ownExternal = []fixture{
	{"Neutron::ProviderNet", "outside", `{network_type: vxlan, shared: false}`},
	{"Neutron::RBACPolicy", "way", `{object_type: network, object_id: $outside, action: access_as_external, target_tenant: $project}`},
	{"Neutron::Subnet", "first", `{network: $outside, cidr: 10.5.0.0/24}`}, {"Neutron::Subnet", "second", `{network: $outside, cidr: 10.6.0.0/24}`},
}

func subport(port, tag string) string {
	return `{port: $` + port + `, segmentation_type: vlan, segmentation_id: ` + tag + `}`
}

// qosRuleScenario takes a kind of rule from one set of fields to another, and back.
func qosRuleScenario(typ, kind, first, defaults, second string) scenario {
	path := "neutron/qos/policies/$policy/" + kind + "_rules/$it"
	return scenario{
		name: "minimal", typ: "Neutron::QoS" + typ + "Rule", unmarked: true, given: twoPolicies, account: admin, path: path, creates: "_rules",
		stages: []stage{
			{properties: `{policy: $policy, ` + first + `}`, cloud: `{` + first + defaults + `}`, attributes: `{show: {id: $it}}`},
			{properties: `{policy: $policy, ` + second + `}`, cloud: `{` + second + `}`},
			{properties: `{policy: $policy, ` + first + `}`, cloud: `{` + first + defaults + `}`},
		},
		replaced: `{policy: $other, tenant_id: $project, ` + first + `}`,
	}
}

// extensionScenarios need what the sandbox does not simulate.
var extensionScenarios = onlyOnLab([]scenario{
	{
		name: "minimal", typ: "Neutron::Trunk", given: trunkPorts[:2], path: "neutron/trunks/$it", creates: "/trunks",
		stages:   []stage{{properties: `{port: $parent}`, cloud: `{name: $stack-it, port_id: $parent, sub_ports: []}`, attributes: `{port_id: $parent}`}},
		replaced: `{port: $one}`,
	},
	{name: "full", typ: "Neutron::Trunk", given: trunkPorts, path: "neutron/trunks/$it", creates: "/trunks", stages: []stage{{
		properties: `{port: $parent, name: $stack-t, description: x, admin_state_up: false, sub_ports: [` + subport("one", "1") + `]}`,
		cloud:      `{name: $stack-t, description: x $marker, admin_state_up: false, sub_ports: [{port_id: $one, segmentation_id: 1}]}`,
	}, {
		properties: `{port: $parent, admin_state_up: false, sub_ports: [` + subport("one", "2") + `, ` + subport("two", "1") + `]}`,
		cloud:      `{name: $stack-it, description: $marker, admin_state_up: false, sub_ports: [{port_id: $one, segmentation_id: 2}, {port_id: $two, segmentation_id: 1}]}`,
	}, {
		properties: `{port: $parent}`, cloud: `{admin_state_up: true, sub_ports: []}`,
	}, {
		properties: `{port: $parent, admin_state_up: false, sub_ports: [` + subport("two", "3") + `]}`, cloud: `{admin_state_up: false, sub_ports: [{port_id: $two}]}`,
	}}},

	{
		name: "minimal", typ: "Neutron::ProviderNet", account: admin, path: "neutron/networks/$it", creates: "/networks",
		stages: []stage{{properties: `{network_type: vxlan}`, cloud: `{"provider:network_type": vxlan, shared: true, "router:external": false}`,
			attributes: `{status: ACTIVE, subnets: [], segments: [{network_type: vxlan}]}`}},
		replaced: `{network_type: flat, physical_network: $stack, shared: false}`,
	},
	{name: "full", typ: "Neutron::ProviderNet", account: admin, path: "neutron/networks/$it", creates: "/networks", stages: []stage{{
		properties: `{network_type: vlan, physical_network: physnet2, segmentation_id: ` + vlan + `, name: $stack-wire, admin_state_up: false, shared: false,
			port_security_enabled: false, router_external: true, dns_domain: example.org., tags: [a]}`,
		cloud: `{"provider:network_type": vlan, "provider:physical_network": physnet2, "provider:segmentation_id": ` + vlan + `, name: $stack-wire, admin_state_up: false,
			shared: false, port_security_enabled: false, "router:external": true, dns_domain: example.org., tags: [a]}`,
	}, {
		properties: `{network_type: vlan, physical_network: physnet2, segmentation_id: ` + otherVLAN + `, shared: false}`,
		cloud:      `{"provider:segmentation_id": ` + otherVLAN + `, name: $stack-it, admin_state_up: true, port_security_enabled: true, "router:external": false, dns_domain: "", tags: []}`,
	}, {
		properties: `{network_type: vlan, physical_network: physnet2}`, cloud: `{"provider:segmentation_id": ` + otherVLAN + `, shared: true}`,
	}}},

	{
		name: "minimal", typ: "Neutron::SubnetPool", path: "neutron/subnetpools/$it", creates: "/subnetpools",
		stages:   []stage{{properties: `{prefixes: [10.8.0.0/16]}`, cloud: `{name: $stack-it, prefixes: [10.8.0.0/16], min_prefixlen: "8", shared: false}`}},
		replaced: `{prefixes: [10.8.0.0/17]}`,
	},
	{name: "full", typ: "Neutron::SubnetPool", account: admin, given: []fixture{addressScope}, path: "neutron/subnetpools/$it", creates: "/subnetpools", stages: []stage{{
		properties: `{prefixes: ["fd00:8::/48"], name: $stack-p, tenant_id: $project, shared: true, tags: [a], default_quota: 4, min_prefixlen: 52, default_prefixlen: 60, max_prefixlen: 64}`,
		cloud:      `{name: $stack-p, shared: true, tags: [a], default_quota: 4, min_prefixlen: "52", default_prefixlen: "60", max_prefixlen: "64"}`,
	}, {
		properties: `{prefixes: ["fd00:8::/49", "fd00:8:0:8000::/49", "fd00:9::/48"], tenant_id: $project, shared: true, min_prefixlen: 56, is_default: true, address_scope: $stack-scope}`,
		cloud: `{name: $stack-it, prefixes: ["fd00:8::/48", "fd00:9::/48"], tags: [], default_quota: 0, min_prefixlen: "56", default_prefixlen: "56", max_prefixlen: "128",
			is_default: true, address_scope_id: $scope}`,
		rewrites: true, // Neutron merges the prefixes
	}, {
		properties: `{prefixes: ["fd00:8::/48", "fd00:9::/48"], tenant_id: $project, shared: true}`,
		cloud:      `{min_prefixlen: "64", default_prefixlen: "64", is_default: false, address_scope_id: null}`,
		rewrites:   true, // and shows the lengths as text
	}}},
	{
		name: "from a pool", typ: "Neutron::Subnet", path: "neutron/subnets/$it", creates: "/subnets",
		given:  []fixture{ownNetwork, {"Neutron::SubnetPool", "ranges", `{prefixes: [10.8.0.0/16]}`}},
		stages: []stage{{properties: `{network: $own, subnetpool: $stack-ranges, prefixlen: 26}`, cloud: `{subnetpool_id: $ranges, cidr: 10.8.0.0/26}`}},
	},

	{
		name: "minimal", typ: "Neutron::RBACPolicy", unmarked: true, given: []fixture{ownNetwork}, path: "neutron/rbac-policies/$it", creates: "/rbac-policies",
		stages: []stage{
			{properties: `{object_type: network, object_id: $own, action: access_as_shared, target_tenant: one}`, cloud: `{object_id: $own, action: access_as_shared, target_tenant: one}`},
			{properties: `{object_type: network, object_id: $own, action: access_as_shared, target_tenant: two}`, cloud: `{target_tenant: two}`},
		},
		replaced: `{object_type: network, object_id: $own, action: access_as_external, target_tenant: one}`,
	},
	{
		name: "of a QoS policy", typ: "Neutron::RBACPolicy", unmarked: true, account: admin, path: "neutron/rbac-policies/$it", creates: "/rbac-policies",
		given: []fixture{{policy.typ, "lent", `{}`}},
		stages: []stage{{properties: `{object_type: qos_policy, object_id: $stack-lent, action: access_as_shared, target_tenant: $member_project, tenant_id: $project}`,
			cloud: `{object_type: qos_policy, object_id: $lent, target_tenant: $member_project}`}},
	},

	{name: "minimal", typ: policy.typ, account: admin, path: "neutron/qos/policies/$it", creates: "/policies", replaced: `{tenant_id: $project}`, lookalike: true, stages: []stage{
		{properties: `{}`, cloud: `{name: $stack-it, description: $marker, shared: false}`, attributes: `{rules: []}`},
		{properties: `{name: $stack-q, description: x, shared: true}`, cloud: `{name: $stack-q, description: x $marker, shared: true}`},
		{properties: `{}`, cloud: `{name: $stack-it, description: $marker, shared: false}`},
	}},
	qosRuleScenario("BandwidthLimit", "bandwidth_limit", `max_kbps: 0`, `, max_burst_kbps: 0, direction: egress`, `max_kbps: 900, max_burst_kbps: 90, direction: ingress`),
	qosRuleScenario("DscpMarking", "dscp_marking", `dscp_mark: 0`, ``, `dscp_mark: 46`),
	qosRuleScenario("MinimumBandwidth", "minimum_bandwidth", `min_kbps: 100`, `, direction: egress`, `min_kbps: 200, direction: ingress`),
	qosRuleScenario("MinimumPacketRate", "minimum_packet_rate", `min_kpps: 1`, `, direction: egress`, `min_kpps: 2, direction: any`),

	{name: "with QoS and DNS", typ: "Neutron::Net", account: admin, given: twoPolicies, path: "neutron/networks/$it", creates: "/networks", stages: []stage{
		{properties: `{qos_policy: $policy, dns_domain: a.example.}`, cloud: `{qos_policy_id: $policy, dns_domain: a.example.}`, attributes: `{qos_policy_id: $policy, l2_adjacency: true}`},
		{properties: `{qos_policy: $other, dns_domain: b.example., shared: true}`, cloud: `{qos_policy_id: $other, dns_domain: b.example., shared: true}`},
		{properties: `{}`, cloud: `{qos_policy_id: null, dns_domain: "", shared: false}`},
	}},
	{name: "with QoS and DNS", typ: "Neutron::Port", account: admin, given: twoPolicies, path: "neutron/ports/$it", creates: "/ports", stages: []stage{
		{properties: `{network: $net, qos_policy: $policy, dns_name: a}`, cloud: `{qos_policy_id: $policy, dns_name: a}`, attributes: `{dns_assignment: [{hostname: a}]}`},
		{properties: `{network: $net, qos_policy: $other, dns_name: b}`, cloud: `{qos_policy_id: $other, dns_name: b}`},
		{properties: `{network: $net}`, cloud: `{qos_policy_id: null, dns_name: ""}`},
	}},
	{
		name: "as an administrator", typ: "Neutron::FloatingIP", account: admin, path: "neutron/floatingips/$it", creates: "/floatingips",
		given: append([]fixture{policy}, ownExternal...),
		stages: []stage{{properties: `{floating_network: $outside, floating_subnet: $second, floating_ip_address: 10.6.0.9, value_specs: {qos_policy_id: $policy}}`,
			cloud: `{floating_ip_address: 10.6.0.9, qos_policy_id: $policy}`}},
	},
	{name: "as an administrator", typ: "Neutron::Router", account: admin, given: ownExternal, path: "neutron/routers/$it", creates: "/routers", stages: []stage{{
		properties: `{distributed: false, ha: false, external_gateway_info: {network: $outside, enable_snat: false, external_fixed_ips: [{subnet: $second, ip_address: 10.6.0.9}]}}`,
		cloud:      `{distributed: false, ha: false, external_gateway_info: {enable_snat: false, external_fixed_ips: [{ip_address: 10.6.0.9}]}}`,
	}, {
		properties: `{distributed: false, ha: false, external_gateway_info: {network: $outside, external_fixed_ips: [{ip_address: 10.5.0.9}]}}`,
		cloud:      `{external_gateway_info: {enable_snat: true, external_fixed_ips: [{ip_address: 10.5.0.9}]}}`,
		rewrites:   true,
	}}},
})

func onlyOnLab(scenarios []scenario) []scenario {
	scenarios = slices.Clone(scenarios)
	for i := range scenarios {
		scenarios[i].only = onLab
	}
	return scenarios
}
