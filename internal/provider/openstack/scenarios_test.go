package openstack

import "slices"

var scenarios = slices.Concat(neutronScenarios, novaScenarios, octaviaScenarios)

const (
	openEgress = `{direction: egress, ethertype: IPv4, protocol: null}, {direction: egress, ethertype: IPv6, protocol: null}`
	publicKey  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8g test"
)

var ownNetwork = fixture{"Neutron::Net", "own", `{}`}

var neutronScenarios = []scenario{
	{name: "minimal", typ: "Neutron::Net", path: "neutron/networks/$it", creates: "/networks", stages: []stage{{
		properties: `{}`,
		cloud:      `{name: $stack-it, description: $marker, admin_state_up: true, shared: false}`,
		attributes: `{name: $stack-it, status: ACTIVE, subnets: [], tenant_id: $project, segments: [], show: {id: $it, description: ""}}`,
	}}},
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
	}}},
	{name: "full", typ: "Neutron::Subnet", given: []fixture{ownNetwork}, path: "neutron/subnets/$it", creates: "/subnets", stages: []stage{{
		properties: `{network: $own, cidr: 10.1.0.0/24, name: $stack-a, gateway_ip: 10.1.0.9, enable_dhcp: false, dns_nameservers: [10.1.0.3], tags: [a],
			allocation_pools: [{start: 10.1.0.20, end: 10.1.0.30}], host_routes: [{destination: 10.9.0.0/16, nexthop: 10.1.0.4}], value_specs: {description: x}}`,
		cloud: `{name: $stack-a, gateway_ip: 10.1.0.9, enable_dhcp: false, dns_nameservers: [10.1.0.3], tags: [a], description: x $marker,
			allocation_pools: [{start: 10.1.0.20, end: 10.1.0.30}], host_routes: [{destination: 10.9.0.0/16, nexthop: 10.1.0.4}]}`,
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24, gateway_ip: 10.1.0.25}`,
		cloud: `{name: $stack-it, gateway_ip: 10.1.0.25, enable_dhcp: true, dns_nameservers: [], host_routes: [], tags: [],
			allocation_pools: [{start: 10.1.0.1, end: 10.1.0.24}, {start: 10.1.0.26, end: 10.1.0.254}]}`,
		rewrites: true, // Neutron lists the pools in any order
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24, gateway_ip: null}`,
		cloud:      `{gateway_ip: null, allocation_pools: [{start: 10.1.0.1, end: 10.1.0.254}]}`,
	}, {
		properties: `{network: $own, cidr: 10.1.0.0/24}`,
		cloud:      `{gateway_ip: 10.1.0.1, allocation_pools: [{start: 10.1.0.2, end: 10.1.0.254}]}`,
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
	}}},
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
	}}},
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
		given: []fixture{ownNetwork, {"Neutron::Subnet", "range", `{network: $own, cidr: 10.2.0.0/24}`}, {"Neutron::Router", "hop", `{}`}},
		path:  "neutron/ports?device_id=$hop", creates: "/ports", gone: `[]`,
		remove: [2]string{"PUT neutron/routers/$hop/remove_router_interface", `{subnet_id: $range}`},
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
	}}},
	{name: "full", typ: "Neutron::SecurityGroupRule", path: "neutron/security-group-rules/$it", creates: "/security-group-rules", stages: []stage{{
		properties: `{security_group: $group, description: dns, direction: egress, ethertype: IPv6, protocol: udp, port_range_min: 53, port_range_max: 54, remote_group: $group}`,
		cloud:      `{description: dns $marker, direction: egress, ethertype: IPv6, protocol: udp, port_range_min: 53, port_range_max: 54, remote_group_id: $group}`,
	}}},

	{name: "minimal", typ: "Neutron::FloatingIP", path: "neutron/floatingips/$it", creates: "/floatingips", stages: []stage{{
		properties: `{floating_network_id: ext-net}`, cloud: `{floating_network_id: $external, port_id: null}`, attributes: `{router_id: null}`,
	}}},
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
		given: []fixture{{"Neutron::Port", "port", `{network: $net}`}, {"Neutron::FloatingIP", "address", `{floating_network: ext-net}`}},
		path:  "neutron/floatingips/$address", creates: "/$address", gone: `{port_id: null}`,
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

var novaScenarios = []scenario{
	{name: "minimal", typ: "Nova::KeyPair", unmarked: true, path: "nova/os-keypairs/$it", creates: "/os-keypairs", stages: []stage{{
		properties: `{name: $stack-generated}`, cloud: `{name: $stack-generated}`, attributes: `{private_key: ""}`,
	}}},
	{name: "imported", typ: "Nova::KeyPair", unmarked: true, path: "nova/os-keypairs/$it", creates: "/os-keypairs", stages: []stage{{
		properties: `{name: $stack two words, type: ssh, save_private_key: true, public_key: ` + publicKey + `}`,
		cloud:      `{name: $stack two words, public_key: ` + publicKey + `}`, attributes: `{private_key: "", public_key: ` + publicKey + `}`,
	}}},

	{name: "minimal", typ: "Nova::Server", path: "nova/servers/$it", creates: "/servers", stages: []stage{{
		properties: `{` + small + `, networks: [{uuid: $net, fixed_ip: 10.77.0.30}]}`,
		cloud:      `{name: $stack-it, status: ACTIVE, flavor: {id: "$t1"}, image: {id: $cirros}}`,
		attributes: `{name: $stack-it, first_address: 10.77.0.30, tags: [], networks: {$net: [10.77.0.30], $stack-net: [10.77.0.30]},
			addresses: {$net: [{addr: 10.77.0.30, version: 4, subnets: [{id: $subnet}], network: {id: $net}}]}}`,
	}}},
	{
		name: "full", typ: "Nova::Server", path: "nova/servers/$it", creates: "/servers",
		given: []fixture{{"Nova::KeyPair", "key", `{name: $stack-key, public_key: ` + publicKey + `}`}},
		stages: []stage{{
			properties: `{` + small + `, ` + fixedServer + `, name: $stack-s, tags: [a, b], metadata: {text: x, number: 1, list: [true, null]},
				admin_pass: first-secret, user_data: "#!/bin/sh", user_data_update_policy: REBUILD}`,
			cloud: `{name: $stack-s, key_name: $key, config_drive: "True", "OS-DCF:diskConfig": AUTO, tags: [a, b],
				metadata: {text: x, number: "1", list: "[true, null]"}}`,
			elsewhere:  map[string]string{itsPorts: `[{security_groups: [$group]}]`},
			attributes: `{tags: [a, b], show: {metadata: {text: x}}}`,
		}, {
			properties: `{flavor: m1.tiny, image: Ubuntu 16.04 LTS, ` + fixedServer + `, tags: [c], metadata: {text: y}, admin_pass: first-secret, user_data: "#!/bin/sh"}`,
			cloud:      `{name: $stack-it, status: ACTIVE, flavor: {id: "$tiny"}, image: {id: $ubuntu}, tags: [c], metadata: {text: y, number: null}}`,
		}, {
			properties: `{flavor: m1.tiny, image: Ubuntu 16.04 LTS, ` + fixedServer + `, admin_pass: second-secret, user_data: "#!/bin/sh",
				flavor_update_policy: REPLACE, image_update_policy: REPLACE}`,
			cloud: `{status: ACTIVE, tags: [], metadata: {text: null}}`, rewrites: true,
		}, {
			properties: `{flavor: m1.tiny, image: Ubuntu 16.04 LTS, ` + fixedServer + `, user_data: other, user_data_update_policy: REBUILD}`,
			cloud:      `{status: ACTIVE, image: {id: $ubuntu}}`, rewrites: true,
		}},
	},
	{
		name: "rewired", typ: "Nova::Server", path: "nova/servers/$it", creates: "/servers",
		given: []fixture{{"Neutron::Port", "port", `{network: $net}`}, {"Neutron::FloatingIP", "address", `{floating_network: ext-net}`}},
		stages: []stage{{
			properties: `{` + small + `, networks: [{network: $net}, {subnet: $subnet, fixed_ip: 10.77.0.31, floating_ip: $address,
				port_extra_properties: {mac_address: "fa:16:3e:77:00:02", allowed_address_pairs: [{ip_address: 10.8.0.1}]}}]}`,
			cloud: `{status: ACTIVE}`,
			elsewhere: map[string]string{
				itsPorts:                       `[{description: $marker, mac_address: "fa:16:3e:77:00:02", allowed_address_pairs: [{ip_address: 10.8.0.1}]}, {description: ""}]`,
				"neutron/floatingips/$address": `{fixed_ip_address: 10.77.0.31}`,
			},
		}, {
			properties: `{` + small + `, networks: [{port: $port, floating_ip: $address}, {subnet: $subnet, fixed_ip: 10.77.0.31}]}`,
			cloud:      `{status: ACTIVE}`,
			elsewhere: map[string]string{
				itsPorts:                       `[{id: $port}, {mac_address: "fa:16:3e:77:00:02", allowed_address_pairs: []}]`,
				"neutron/floatingips/$address": `{port_id: $port}`,
			},
		}, {
			properties: `{` + small + `, networks: [{network: $net, fixed_ip: 10.77.0.32}]}`,
			cloud:      `{status: ACTIVE}`, attributes: `{first_address: 10.77.0.32, networks: {$net: [10.77.0.32]}}`,
			elsewhere: map[string]string{
				"neutron/ports?description=$marker": `[{device_id: $it, fixed_ips: [{ip_address: 10.77.0.32}]}]`,
				"neutron/ports/$port":               `{device_id: ""}`,
				"neutron/floatingips/$address":      `{port_id: null}`,
			},
		}},
	},
	{name: "unplugged", typ: "Nova::Server", path: "nova/servers/$it", creates: "/servers", stages: []stage{{
		properties: `{` + small + `, availability_zone: az2, security_groups: [$group], networks: [{allocate_network: none}]}`,
		cloud:      `{status: ACTIVE, "OS-EXT-AZ:availability_zone": az2}`, elsewhere: map[string]string{itsPorts: `[]`}, attributes: `{first_address: ""}`,
	}, {
		properties: `{` + small + `, availability_zone: az2, security_groups: [$group], networks: [{network: $net}]}`,
		cloud:      `{status: ACTIVE}`, elsewhere: map[string]string{itsPorts: `[{security_groups: [$group]}]`},
	}}},
}

var (
	balancer = fixture{"Octavia::LoadBalancer", "lb", `{vip_subnet: $subnet}`}
	listener = fixture{"Octavia::Listener", "listener", `{loadbalancer: $lb, protocol: HTTP, protocol_port: 80}`}
	pool     = fixture{"Octavia::Pool", "pool", `{loadbalancer: $lb, protocol: HTTP, lb_algorithm: ROUND_ROBIN}`}
)

var octaviaScenarios = []scenario{
	{name: "minimal", typ: "Neutron::LBaaS::LoadBalancer", path: "octavia/lbaas/loadbalancers/$it", creates: "/loadbalancers", stages: []stage{{
		properties: `{vip_subnet: $subnet}`, cloud: `{name: $stack-it, provisioning_status: ACTIVE, tags: [$marker]}`,
		attributes: `{vip_subnet_id: $subnet, pools: [], show: {tags: []}}`,
	}}},
	{name: "full", typ: "Octavia::LoadBalancer", path: "octavia/lbaas/loadbalancers/$it", creates: "/loadbalancers", stages: []stage{{
		properties: `{vip_subnet: $subnet, vip_address: 10.77.0.40, provider: amphora, tenant_id: $project, name: $stack-lb, description: x, admin_state_up: false}`,
		cloud:      `{vip_address: 10.77.0.40, provider: amphora, name: $stack-lb, description: x, admin_state_up: false}`,
		attributes: `{vip_address: 10.77.0.40}`,
	}, {
		properties: `{vip_subnet: $subnet, vip_address: 10.77.0.40, provider: amphora, tenant_id: $project}`,
		cloud:      `{name: $stack-it, description: "", admin_state_up: true, provisioning_status: ACTIVE}`,
	}}},

	{name: "minimal", typ: "Neutron::LBaaS::Listener", given: []fixture{balancer}, path: "octavia/lbaas/listeners/$it", creates: "/listeners", stages: []stage{{
		properties: `{loadbalancer: $lb, protocol: TCP, protocol_port: "22"}`, cloud: `{protocol: TCP, protocol_port: 22, connection_limit: -1}`,
		attributes: `{loadbalancers: [{id: $lb}], default_pool_id: null}`,
	}}},
	{name: "full", typ: "Octavia::Listener", given: []fixture{balancer, pool}, path: "octavia/lbaas/listeners/$it", creates: "/listeners", stages: []stage{{
		properties: `{loadbalancer: $lb, protocol: HTTP, protocol_port: 80, default_pool: $pool, name: $stack-l, description: x, admin_state_up: false,
			connection_limit: 9, allowed_cidrs: [10.0.0.0/8]}`,
		cloud: `{default_pool_id: $pool, name: $stack-l, description: x, admin_state_up: false, connection_limit: 9, allowed_cidrs: [10.0.0.0/8]}`,
	}, {
		properties: `{loadbalancer: $lb, protocol: HTTP, protocol_port: 80}`,
		cloud:      `{default_pool_id: null, name: $stack-it, description: "", admin_state_up: true, connection_limit: -1, allowed_cidrs: null}`,
	}}},

	{name: "minimal", typ: "Neutron::LBaaS::Pool", given: []fixture{balancer, listener}, path: "octavia/lbaas/pools/$it", creates: "/pools", stages: []stage{{
		properties: `{listener: $listener, protocol: HTTP, lb_algorithm: ROUND_ROBIN}`, cloud: `{loadbalancers: [{id: $lb}]}`,
		attributes: `{listeners: [{id: $listener}], members: []}`,
	}}},
	{name: "full", typ: "Octavia::Pool", given: []fixture{balancer}, path: "octavia/lbaas/pools/$it", creates: "/pools", stages: []stage{{
		properties: `{loadbalancer: $lb, protocol: HTTP, lb_algorithm: SOURCE_IP, name: $stack-p, description: x, admin_state_up: false, tls_enabled: true,
			session_persistence: {type: APP_COOKIE, cookie_name: id}}`,
		cloud: `{lb_algorithm: SOURCE_IP, name: $stack-p, description: x, admin_state_up: false, tls_enabled: true, session_persistence: {type: APP_COOKIE, cookie_name: id}}`,
	}, {
		properties: `{loadbalancer: $lb, protocol: HTTP, lb_algorithm: ROUND_ROBIN, session_persistence: {type: SOURCE_IP}}`,
		cloud:      `{lb_algorithm: ROUND_ROBIN, name: $stack-it, description: "", admin_state_up: true, tls_enabled: false, session_persistence: {type: SOURCE_IP, cookie_name: null}}`,
		rewrites:   true,
	}, {
		properties: `{loadbalancer: $lb, protocol: HTTP, lb_algorithm: ROUND_ROBIN}`, cloud: `{session_persistence: null}`,
	}}},

	{name: "minimal", typ: "Neutron::LBaaS::PoolMember", given: []fixture{balancer, pool}, path: "octavia/lbaas/pools/$pool/members/$it", creates: "/members", stages: []stage{{
		properties: `{pool: $pool, address: 10.77.0.50, protocol_port: 80}`, cloud: `{address: 10.77.0.50, protocol_port: 80, weight: 1}`,
		attributes: `{address: 10.77.0.50, pool_id: $pool}`,
	}}},
	{name: "full", typ: "Octavia::PoolMember", given: []fixture{balancer, pool}, path: "octavia/lbaas/pools/$pool/members/$it", creates: "/members", stages: []stage{{
		properties: `{pool: $pool, address: 10.77.0.50, protocol_port: 80, subnet: $subnet, monitor_address: 10.77.0.51, monitor_port: 81, weight: 0, admin_state_up: false, tags: [z]}`,
		cloud:      `{subnet_id: $subnet, monitor_address: 10.77.0.51, monitor_port: 81, weight: 0, admin_state_up: false, tags: [z, $marker]}`,
		attributes: `{show: {tags: [z]}}`,
	}, {
		properties: `{pool: $pool, address: 10.77.0.50, protocol_port: 80, subnet: $subnet, monitor_address: 10.77.0.51, monitor_port: 81}`,
		cloud:      `{weight: 1, admin_state_up: true, tags: [$marker]}`,
	}}},

	{name: "minimal", typ: "Neutron::LBaaS::HealthMonitor", given: []fixture{balancer, pool}, path: "octavia/lbaas/healthmonitors/$it", creates: "/healthmonitors", stages: []stage{{
		properties: `{pool: $pool, type: TCP, delay: 5, timeout: 5, max_retries: 3, url_path: /}`, cloud: `{type: TCP, url_path: null}`,
		attributes: `{pools: [{id: $pool}]}`,
	}}},
	{name: "full", typ: "Octavia::HealthMonitor", given: []fixture{balancer, pool}, path: "octavia/lbaas/healthmonitors/$it", creates: "/healthmonitors", stages: []stage{{
		properties: `{pool: $pool, type: HTTP, delay: 5, timeout: 4, max_retries: 3, http_method: HEAD, url_path: /up, expected_codes: 200-204, admin_state_up: false}`,
		cloud:      `{delay: 5, timeout: 4, max_retries: 3, http_method: HEAD, url_path: /up, expected_codes: 200-204, admin_state_up: false}`,
	}, {
		properties: `{pool: $pool, type: HTTP, delay: 9, timeout: 8, max_retries: 7}`,
		cloud:      `{delay: 9, timeout: 8, max_retries: 7, http_method: GET, url_path: /, expected_codes: "200", admin_state_up: true}`,
	}}},
}
