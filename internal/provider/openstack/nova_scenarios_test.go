package openstack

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
				flavor_update_policy: REPLACE, image_update_policy: REPLACE, software_config_transport: POLL_SERVER_HEAT}`,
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
