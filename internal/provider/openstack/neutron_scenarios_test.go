package openstack

import "slices"

var neutronScenarios = slices.Concat(coreNetworkScenarios, routingScenarios, extensionScenarios)

var coreNetworkScenarios = []scenario{
	{name: "minimal", typ: "Neutron::Net", path: "neutron/networks/$it", creates: "/networks", stages: []stage{{
		properties: `{}`,
		cloud:      `{name: $stack-it, description: $marker, admin_state_up: true, shared: false}`,
		attributes: `{name: $stack-it, status: ACTIVE, subnets: [], tenant_id: $project, segments: [], show: {id: $it, description: ""}}`,
	}}, replaced: `{tenant_id: $project}`, lookalike: true},
	{name: "full", typ: "Neutron::Net", path: "neutron/networks/$it", creates: "/networks", stages: []stage{{
		properties: `{name: "$stack a&b=c/d?", admin_state_up: false, port_security_enabled: false, tags: [b, a, a], tenant_id: $project,
			value_specs: {mtu: 1400, description: for tests}}`,
		cloud:      `{name: "$stack a&b=c/d?", admin_state_up: false, port_security_enabled: false, tags: [a, b], mtu: 1400, description: for tests $marker}`,
		attributes: `{mtu: 1400, admin_state_up: false, show: {description: for tests}}`,
	}, {
		properties: `{name: $stack-b, tags: [c], tenant_id: $project, port_security_enabled: false, value_specs: {mtu: 1300, description: other}}`,
		cloud:      `{name: $stack-b, admin_state_up: true, tags: [c], mtu: 1300, description: other $marker}`,
	}, {
		properties: `{tenant_id: $project}`,
		cloud:      `{name: $stack-it, port_security_enabled: true, tags: [], description: $marker}`,
	}}},

	{name: "minimal", typ: "Neutron::Subnet", given: []fixture{ownNetwork}, path: "neutron/subnets/$it", creates: "/subnets", stages: []stage{{
		properties: `{network_id: $own, cidr: 10.1.0.0/24}`,
		cloud:      `{network_id: $own, gateway_ip: 10.1.0.1, enable_dhcp: true, allocation_pools: [{start: 10.1.0.2, end: 10.1.0.254}]}`,
		attributes: `{cidr: 10.1.0.0/24, ip_version: 4, network_id: $own}`,
	}}, replaced: `{network_id: $own, cidr: 10.1.1.0/24}`},
	{name: "full", typ: "Neutron::Subnet", given: []fixture{ownNetwork}, path: "neutron/subnets/$it", creates: "/subnets", stages: []stage{{
		properties: `{network: $own, cidr: 10.1.0.0/24, name: $stack-a, gateway_ip: 10.1.0.9, enable_dhcp: false, dns_nameservers: [10.1.0.3], tags: [a],
			allocation_pools: [{start: 10.1.0.20, end: 10.1.0.30}], host_routes: [{destination: 10.9.0.0/16, nexthop: 10.1.0.4}], value_specs: {description: x}}`,
		cloud: `{name: $stack-a, gateway_ip: 10.1.0.9, enable_dhcp: false, dns_nameservers: [10.1.0.3], tags: [a], description: x $marker,
			allocation_pools: [{start: 10.1.0.20, end: 10.1.0.30}], host_routes: [{destination: 10.9.0.0/16, nexthop: 10.1.0.4}]}`,
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24, gateway_ip: 10.1.0.25}`,
		cloud:      `{name: $stack-it, gateway_ip: 10.1.0.25, enable_dhcp: true, dns_nameservers: [], host_routes: [], tags: [], allocation_pools: []}`,
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24, gateway_ip: 10.1.0.30}`,
		cloud:      `{gateway_ip: 10.1.0.30, allocation_pools: [{start: 10.1.0.1, end: 10.1.0.29}, {start: 10.1.0.31, end: 10.1.0.254}]}`,
		rewrites:   true, // Neutron lists the pools in any order
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24, gateway_ip: null}`,
		cloud:      `{gateway_ip: null, allocation_pools: [{start: 10.1.0.1, end: 10.1.0.254}]}`,
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24}`,
		cloud:      `{gateway_ip: 10.1.0.1, allocation_pools: [{start: 10.1.0.2, end: 10.1.0.254}]}`,
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24, gateway_ip: 10.1.0.254}`,
		cloud:      `{gateway_ip: 10.1.0.254}`,
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24}`,
		cloud:      `{gateway_ip: null}`,
	}}},
	{name: "IPv6", typ: "Neutron::Subnet", given: []fixture{ownNetwork}, path: "neutron/subnets/$it", creates: "/subnets", stages: []stage{{
		properties: `{network: $own, cidr: "fd00:1::/64", ip_version: 6, ipv6_ra_mode: dhcpv6-stateful, ipv6_address_mode: dhcpv6-stateful, gateway_ip: ""}`,
		cloud:      `{ip_version: 6, ipv6_ra_mode: dhcpv6-stateful, gateway_ip: null, allocation_pools: [{start: "fd00:1::1", end: "fd00:1::ffff:ffff:ffff:ffff"}]}`,
	}, {
		properties: `{network: $own, cidr: "fd00:1::/64", ip_version: 6, ipv6_ra_mode: dhcpv6-stateful, ipv6_address_mode: dhcpv6-stateful}`,
		cloud:      `{gateway_ip: "fd00:1::1", allocation_pools: [{start: "fd00:1::2", end: "fd00:1::ffff:ffff:ffff:ffff"}]}`,
	}}},

	{name: "minimal", typ: "Neutron::Port", path: "neutron/ports/$it", creates: "/ports", stages: []stage{{
		properties: `{network_id: $net, fixed_ips: []}`,
		cloud:      `{name: $stack-it, fixed_ips: [{subnet_id: $subnet}], security_groups: [$default]}`,
		attributes: `{network_id: $net, subnets: [{id: $subnet, cidr: 10.77.0.0/24}], network: {name: $stack-net}}`,
	}}, replaced: `{network_id: $net, fixed_ips: [], mac_address: "fa:16:3e:77:00:03"}`},
	{name: "full", typ: "Neutron::Port", path: "neutron/ports/$it", creates: "/ports", stages: []stage{{
		properties: `{network: $net, mac_address: "fa:16:3e:77:00:01", name: $stack-p, admin_state_up: false, fixed_ips: [{subnet_id: $subnet, ip_address: 10.77.0.10}],
			security_groups: [$group], allowed_address_pairs: [{ip_address: 10.8.0.0/24}], device_id: x, device_owner: y, tags: [a], value_specs: {description: x},
			"binding:vnic_type": direct}`,
		cloud: `{mac_address: "fa:16:3e:77:00:01", name: $stack-p, admin_state_up: false, fixed_ips: [{ip_address: 10.77.0.10}], security_groups: [$group],
			allowed_address_pairs: [{ip_address: 10.8.0.0/24}], device_id: x, device_owner: y, tags: [a], "binding:vnic_type": direct}`,
	}, {
		properties: `{network: $net, mac_address: "fa:16:3e:77:00:01", fixed_ips: [{ip_address: 10.77.0.11}]}`,
		cloud: `{name: $stack-it, admin_state_up: true, fixed_ips: [{ip_address: 10.77.0.11}], security_groups: [$default], allowed_address_pairs: [],
			device_id: "", device_owner: "", tags: [], "binding:vnic_type": normal}`,
		rewrites: true,
	}, {
		properties: `{network: $net, mac_address: "fa:16:3e:77:00:01", no_fixed_ips: true, port_security_enabled: false}`,
		cloud:      `{fixed_ips: [], port_security_enabled: false, security_groups: []}`,
	}, {
		properties: `{network: $net, mac_address: "fa:16:3e:77:00:01"}`,
		cloud:      `{fixed_ips: [{subnet_id: $subnet}], port_security_enabled: true, security_groups: [$default]}`,
	}}},

	{name: "minimal", typ: "Neutron::Router", path: "neutron/routers/$it", creates: "/routers", stages: []stage{{
		properties: `{}`, cloud: `{name: $stack-it, external_gateway_info: null}`, attributes: `{status: ACTIVE}`,
	}}, replaced: `{availability_zone_hints: []}`, lookalike: true},
	{name: "full", typ: "Neutron::Router", path: "neutron/routers/$it", creates: "/routers", stages: []stage{{
		properties: `{name: $stack-r, admin_state_up: false, tags: [a], value_specs: {description: x}}`,
		cloud:      `{name: $stack-r, admin_state_up: false, tags: [a], description: x $marker}`,
	}, {
		properties: `{external_gateway_info: {network: ext-net, external_fixed_ips: []}}`,
		cloud:      `{name: $stack-it, admin_state_up: true, tags: [], external_gateway_info: {network_id: $external}}`,
		attributes: `{external_gateway_info: {network_id: $external, external_fixed_ips: [{}]}}`,
		rewrites:   true,
	}, {
		properties: `{}`, cloud: `{external_gateway_info: null}`,
	}}},

	{
		name: "minimal", typ: "Neutron::RouterInterface", unmarked: true,
		given: []fixture{ownNetwork, {"Neutron::Subnet", "range", `{network: $own, cidr: 10.2.0.0/24}`}, {"Neutron::Router", "hop", `{}`}, {"Neutron::Router", "other", `{}`}},
		path:  "neutron/ports?device_id=$hop", creates: "/ports", gone: `[]`,
		replaced: `{router_id: $other, subnet_id: $range}`,
		remove:   [2]string{"PUT neutron/routers/$hop/remove_router_interface", `{subnet_id: $range}`},
		stages: []stage{{properties: `{router_id: $hop, subnet_id: $range}`,
			cloud: `[{fixed_ips: [{ip_address: 10.2.0.1}], name: "", description: $marker, device_owner: "network:router_interface",
				port_security_enabled: false, security_groups: [], admin_state_up: true}]`}},
	},
	{
		name: "of IPv6", typ: "Neutron::RouterInterface", unmarked: true,
		given: []fixture{ownNetwork, {"Neutron::Subnet", "range", `{network: $own, ip_version: 6, cidr: "fd00:2::/64"}`}, {"Neutron::Router", "hop", `{}`}},
		path:  "neutron/ports?device_id=$hop", creates: "/add_router_interface", gone: `[]`,
		stages: []stage{{properties: `{router: $hop, subnet: $range}`, cloud: `[{fixed_ips: [{subnet_id: $range}]}]`}},
	},
	{
		name: "by port", typ: "Neutron::RouterInterface", unmarked: true,
		given: []fixture{{"Neutron::Port", "port", `{network: $net}`}, {"Neutron::Router", "hop", `{}`}},
		path:  "neutron/ports?device_id=$hop", creates: "/add_router_interface", gone: `[]`,
		stages: []stage{{properties: `{router: $hop, port: $port}`, cloud: `[{id: $port, device_owner: "network:router_interface"}]`}},
	},

	{name: "minimal", typ: "Neutron::SecurityGroup", path: "neutron/security-groups/$it", creates: "/security-groups", stages: []stage{{
		properties: `{}`, cloud: `{name: $stack-it, security_group_rules: [` + openEgress + `]}`,
	}}},
	{name: "full", typ: "Neutron::SecurityGroup", path: "neutron/security-groups/$it", creates: "/security-groups", stages: []stage{{
		properties: `{name: $stack-g, description: web, rules: [{protocol: tcp, port_range_min: "80", port_range_max: 80, remote_ip_prefix: 0.0.0.0/0},
			{protocol: icmp}, {protocol: icmp}, {remote_mode: remote_group_id}, {remote_mode: remote_group_id, remote_group_id: $group, protocol: udp}]}`,
		cloud: `{name: $stack-g, description: web $marker, security_group_rules: [` + openEgress + `, {protocol: tcp, port_range_min: 80}, {protocol: icmp},
			{remote_group_id: $it}, {remote_group_id: $group, protocol: udp}]}`,
		attributes: `{show: {description: web}}`,
	}, {
		properties: `{description: closed, rules: [{protocol: 6, port_range_min: 80, port_range_max: 80}, {direction: egress, protocol: udp, port_range_min: 1, port_range_max: 65535},
			{protocol: icmp, ethertype: IPv6, remote_ip_prefix: "fd00::/8"}, {remote_ip_prefix: 10.0.0.7}, {remote_ip_prefix: 10.3.0.7/16}]}`,
		cloud: `{name: $stack-it, description: closed $marker, security_group_rules: [{protocol: tcp, port_range_min: 80}, {direction: egress, protocol: udp},
			{ethertype: IPv6, remote_ip_prefix: "fd00::/8"}, {remote_ip_prefix: 10.0.0.7/32}, {direction: ingress, protocol: null}]}`,
	}, {
		properties: `{}`, cloud: `{description: $marker, security_group_rules: [` + openEgress + `]}`,
	}}},

	{name: "minimal", typ: "Neutron::SecurityGroupRule", path: "neutron/security-group-rules/$it", creates: "/security-group-rules", stages: []stage{{
		properties: `{security_group: $group}`, cloud: `{security_group_id: $group, protocol: tcp, direction: ingress, ethertype: IPv4}`,
	}}, replaced: `{security_group: $group, protocol: sctp}`},
	{name: "full", typ: "Neutron::SecurityGroupRule", path: "neutron/security-group-rules/$it", creates: "/security-group-rules", stages: []stage{{
		properties: `{security_group: $group, description: dns, direction: egress, ethertype: IPv6, protocol: udp, port_range_min: 53, port_range_max: 54, remote_group: $group}`,
		cloud:      `{description: dns $marker, direction: egress, ethertype: IPv6, protocol: udp, port_range_min: 53, port_range_max: 54, remote_group_id: $group}`,
	}}},

	{name: "minimal", typ: "Neutron::FloatingIP", path: "neutron/floatingips/$it", creates: "/floatingips", stages: []stage{{
		properties: `{floating_network_id: ext-net}`, cloud: `{floating_network_id: $external, port_id: null}`, attributes: `{router_id: null}`,
	}}, replaced: `{floating_network_id: ext-net, value_specs: {description: other}}`},
	{
		name: "full", typ: "Neutron::FloatingIP", path: "neutron/floatingips/$it", creates: "/floatingips",
		given: []fixture{{"Neutron::Port", "one", `{network: $net}`}, {"Neutron::Port", "two", `{network: $net, fixed_ips: [{ip_address: 10.77.0.20}, {ip_address: 10.77.0.21}]}`}},
		stages: []stage{
			{properties: `{floating_network: ext-net, port_id: $one}`, cloud: `{port_id: $one}`, attributes: `{router_id: $router, port_id: $one}`},
			{properties: `{floating_network: ext-net, port_id: $two, fixed_ip_address: 10.77.0.21}`, cloud: `{port_id: $two, fixed_ip_address: 10.77.0.21}`},
			{properties: `{floating_network: ext-net, port_id: $two, fixed_ip_address: 10.77.0.20}`, cloud: `{port_id: $two, fixed_ip_address: 10.77.0.20}`},
			{properties: `{floating_network: ext-net}`, cloud: `{port_id: null, fixed_ip_address: null}`},
		},
	},

	{
		name: "minimal", typ: "Neutron::FloatingIPAssociation", unmarked: true,
		given:    []fixture{{"Neutron::Port", "port", `{network: $net}`}, {"Neutron::Port", "other", `{network: $net}`}, {"Neutron::FloatingIP", "address", `{floating_network: ext-net}`}},
		replaced: `{floatingip_id: $address, port_id: $other}`,
		path:     "neutron/floatingips/$address", creates: "/$address", gone: `{port_id: null}`,
		remove: [2]string{"PUT neutron/floatingips/$address", `{floatingip: {port_id: null}}`},
		stages: []stage{{properties: `{floatingip_id: $address, port_id: $port}`, cloud: `{port_id: $port}`}},
	},
	{
		name: "full", typ: "Neutron::FloatingIPAssociation", unmarked: true,
		given: []fixture{
			{"Neutron::Port", "port", `{network: $net, fixed_ips: [{ip_address: 10.77.0.22}, {ip_address: 10.77.0.23}]}`},
			{"Neutron::FloatingIP", "address", `{floating_network: ext-net}`},
		},
		path: "neutron/floatingips/$address", creates: "/$address", gone: `{port_id: null}`,
		stages: []stage{
			{properties: `{floatingip_id: $address, port_id: $port, fixed_ip_address: 10.77.0.23}`, cloud: `{port_id: $port, fixed_ip_address: 10.77.0.23}`},
			{properties: `{floatingip_id: $address, port_id: $port, fixed_ip_address: 10.77.0.22}`, cloud: `{port_id: $port, fixed_ip_address: 10.77.0.22}`},
		},
	},
}

const (
	small       = `flavor: t1, image: cirros`
	fixedServer = `key_name: $key, security_groups: [$group], config_drive: true, diskConfig: AUTO, networks: [{network: $net}]`
	itsPorts    = "neutron/ports?device_id=$it"
)
