package openstack

var novaScenarios = []scenario{
	{name: "minimal", typ: "Nova::KeyPair", unmarked: true, path: "nova/os-keypairs/$it", creates: "/os-keypairs", stages: []stage{{
		properties: `{name: $stack-generated}`, cloud: `{name: $stack-generated}`, attributes: `{private_key: ""}`,
	}}, replaced: `{name: $stack-generated, public_key: ` + publicKey + `}`},
	{name: "imported", typ: "Nova::KeyPair", unmarked: true, path: "nova/os-keypairs/$it", creates: "/os-keypairs", stages: []stage{{
		properties: `{name: $stack two words, type: ssh, save_private_key: true, public_key: ` + publicKey + `}`,
		cloud:      `{name: $stack two words, public_key: ` + publicKey + `}`, attributes: `{private_key: "", public_key: ` + publicKey + `}`,
	}}},
	{name: "dotted", typ: "Nova::KeyPair", unmarked: true, path: "nova/os-keypairs/$it", creates: "/os-keypairs", stages: []stage{{
		properties: `{name: $stack@example.org, public_key: ` + publicKey + `}`, cloud: `{name: $stack@example.org}`,
	}}},

	{name: "minimal", typ: "Nova::Server", path: "nova/servers/$it", creates: "/servers", stages: []stage{{
		properties: `{` + small + `, networks: [{uuid: $net, fixed_ip: 10.77.0.30}]}`,
		cloud:      `{name: $stack-it, status: ACTIVE, flavor: {id: "$t1"}, image: {id: $cirros}}`,
		attributes: `{name: $stack-it, first_address: 10.77.0.30, tags: [], networks: {$net: [10.77.0.30], $stack-net: [10.77.0.30]},
			addresses: {$net: [{addr: 10.77.0.30, version: 4, subnets: [{id: $subnet}], network: {id: $net}}]}}`,
	}}, replaced: `{` + small + `, networks: [{uuid: $net, fixed_ip: 10.77.0.30}], user_data: other}`, lookalike: true},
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
	{name: "on a new volume", typ: "Nova::Server", path: "nova/servers/$it", creates: "/servers", stages: []stage{{
		properties: `{flavor: t1, ` + offline + `, user_data_format: SOFTWARE_CONFIG,
			block_device_mapping_v2: [{image_id: cirros, volume_size: 1, delete_on_termination: true, device_type: disk, disk_bus: virtio}]}`,
		cloud:      `{status: ACTIVE, image: "", "os-extended-volumes:volumes_attached": [{delete_on_termination: true}]}`,
		attributes: `{os_collect_config: {collectors: [ec2, request, local]}}`,
	}}},
	{
		name: "with named volumes", typ: "Nova::Server", path: "nova/servers/$it", creates: "/servers",
		given: []fixture{{"Cinder::Volume", "root", `{size: 1, image: cirros}`}, {"Cinder::Volume", "data", `{size: 1}`}},
		stages: []stage{{
			properties: `{flavor: t1, ` + offline + `,
				block_device_mapping: [{device_name: vda, volume_id: $root}, {device_name: vdb, volume_id: $data, delete_on_termination: true}]}`,
			cloud: `{status: ACTIVE, image: "",
				"os-extended-volumes:volumes_attached": [{id: $root, delete_on_termination: false}, {id: $data, delete_on_termination: true}]}`,
		}},
	},

	{name: "minimal", typ: "Nova::ServerGroup", unmarked: true, path: "nova/os-server-groups/$it", creates: "/os-server-groups", stages: []stage{{
		properties: `{}`, cloud: `{name: $stack-it, policies: [anti-affinity]}`,
	}}, replaced: `{policies: [affinity]}`},
	{name: "soft", typ: "Nova::ServerGroup", unmarked: true, path: "nova/os-server-groups/$it", creates: "/os-server-groups", stages: []stage{{
		properties: `{name: $stack-soft, policies: [soft-affinity]}`, cloud: `{name: $stack-soft, policies: [soft-affinity]}`,
	}}},

	{name: "minimal", typ: "Nova::Flavor", only: onLab, account: "admin", path: "nova/flavors/$it", creates: "/flavors", stages: []stage{{
		properties: `{ram: 64, vcpus: 1}`, cloud: `{name: $stack-it, ram: 64, vcpus: 1, disk: 0}`, attributes: `{is_public: true, extra_specs: {}}`,
	}}, replaced: `{ram: 128, vcpus: 1}`},
	{name: "full", typ: "Nova::Flavor", only: onLab, account: "admin", path: "nova/flavors/$it", creates: "/flavors", stages: []stage{{
		properties: `{` + fixedFlavor + `, extra_specs: {"hw:a": 1, b: x}}`,
		cloud:      `{id: $stack-id, name: $stack-f, disk: 1, swap: 8, "OS-FLV-EXT-DATA:ephemeral": 2, rxtx_factor: 1.5}`,
		elsewhere:  map[string]string{itsProjects: `[{tenant_id: $project}]`},
		attributes: `{is_public: false, extra_specs: {"hw:a": "1", b: x}}`,
	}, {
		properties: `{` + fixedFlavor + `, extra_specs: {b: y}, tenants: [demo]}`,
		cloud:      `{extra_specs: {"hw:a": null, b: y}}`, elsewhere: map[string]string{itsProjects: `[{tenant_id: $member_project}]`},
	}, {
		properties: `{` + fixedFlavor + `}`,
		cloud:      `{extra_specs: {b: null}}`, elsewhere: map[string]string{itsProjects: `[{tenant_id: $project}]`},
	}}},

	{name: "minimal", typ: "Nova::FloatingIP", path: "neutron/floatingips/$it", creates: "/floatingips", stages: []stage{{
		properties: `{}`, cloud: `{floating_network_id: $external}`, attributes: `{pool: $external}`,
	}}, replaced: `{pool: ext-net}`, lookalike: true},
	{
		name: "minimal", typ: "Nova::FloatingIPAssociation", unmarked: true, path: "neutron/floatingips/$address", creates: "/floatingips/$address",
		remove: [2]string{"PUT neutron/floatingips/$address", `{floatingip: {port_id: null}}`}, gone: `{port_id: null}`,
		given: []fixture{
			{"Nova::FloatingIP", "address", `{pool: ext-net}`}, {"Nova::FloatingIP", "other", `{pool: ext-net}`},
			{"Nova::Server", "server", `{` + small + `, networks: [{network: $net, fixed_ip: 10.77.0.34}, {network: $net, fixed_ip: 10.77.0.33}]}`},
		},
		stages:   []stage{{properties: `{server_id: $server, floating_ip: $address}`, cloud: `{fixed_ip_address: 10.77.0.34}`}},
		replaced: `{server_id: $server, floating_ip: $other}`,
	},
}

const (
	offline     = `networks: [{allocate_network: none}]`
	fixedFlavor = `name: $stack-f, flavorid: $stack-id, ram: 64, vcpus: 2, disk: 1, swap: 8, ephemeral: 2, rxtx_factor: 1.5, is_public: false`
	itsProjects = "nova/flavors/$it/os-flavor-access"
)

var (
	balancer = fixture{"Octavia::LoadBalancer", "lb", `{vip_subnet: $subnet}`}
	listener = fixture{"Octavia::Listener", "listener", `{loadbalancer: $lb, protocol: HTTP, protocol_port: 80}`}
	pool     = fixture{"Octavia::Pool", "pool", `{loadbalancer: $lb, protocol: HTTP, lb_algorithm: ROUND_ROBIN}`}
)
