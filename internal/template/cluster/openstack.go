package cluster

import (
	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

type openstack struct{ *file }

func (openstack) keyPair(name, publicKey value.Value) fields {
	return fields{"name": name, "public_key": publicKey}
}

func (o openstack) ground(top *stack) {
	o.declareNetwork(top)
	top.add(o.pos("ssh"), firewall, "OS::Neutron::SecurityGroup", fixed(fields{
		"description": "Every machine of the cluster",
		"rules":       append(neutronRules(o.clusterRules()), fields{"remote_mode": "remote_group_id"}),
	}))
}

func neutronRules(rules []rule) []any {
	written := []any{}
	for _, r := range rules {
		written = append(written, r.forNeutron(value.String(r.from.String())))
	}
	return written
}

func (p ports) forNeutron(from value.Value) value.Value {
	return present(fields{"remote_ip_prefix": from, "protocol": optional(p.protocol), "port_range_min": optional(p.low), "port_range_max": optional(p.high)})
}

func (o openstack) pool(top *stack, p *pool) (func(scope) fields, []string) {
	top.add(o.pos(p.at("expose")...), p.firewall(), "OS::Neutron::SecurityGroup", func(s scope) fields {
		rules := neutronRules(o.poolRules(p))
		if o.hasBalancer() && p.has(inventory.Master) { // Octavia calls from addresses of the subnet that it does not tell
			rules = append(rules, tcp(o.API.Port).forNeutron(o.subnetRange(s)))
		}
		return fields{"description": "Pool " + p.name, "rules": rules}
	})
	if p.AntiAffinity != "" {
		policy := map[string]string{"hard": "anti-affinity", "soft": "soft-anti-affinity"}[p.AntiAffinity]
		top.add(o.pos(p.at("anti_affinity")...), p.placement(), "OS::Nova::ServerGroup", fixed(fields{"policies": []any{policy}}))
	}
	return func(s scope) fields {
		shared := fields{"network": o.networkID(s), "subnet": o.subnetID(s), "groups": []any{s.id(firewall), s.id(p.firewall())}}
		if o.Network.Name != "" { // a network may have its firewall off by default
			shared["port_security"] = derived(s.chosen(existing, "no_firewall"), func(off value.Value) any { return optional(off) })
		}
		if p.needs.publicIP {
			shared["external"] = s.chosen(external, "id")
		}
		if p.AntiAffinity != "" {
			shared["hints"] = fields{"group": s.id(p.placement())}
		}
		return shared
	}, nil
}

func (o openstack) machine(m *stack, p *pool) func(scope) fields {
	at := o.pos(p.path...)
	m.add(at, "port", "OS::Neutron::Port", func(s scope) fields {
		return fields{
			"name": p.machineName(s), "network": s.shared("network"), "fixed_ips": []any{fields{"subnet": s.shared("subnet")}},
			"security_groups": s.shared("groups"), "port_security_enabled": s.shared("port_security"),
		}
	})
	o.declareServer(m, p)
	for _, v := range p.volumes {
		at := o.pos(p.at("volumes", v.name)...)
		m.add(at, v.resource(), "OS::Cinder::Volume", func(s scope) fields {
			return fields{"name": joined(p.machineName(s), value.String(v.name)), "size": v.gib, "volume_type": optional(v.Type)}
		}).OnDelete = v.onDelete()
		m.add(at, v.attachment(), "OS::Cinder::VolumeAttachment", func(s scope) fields {
			return fields{"instance_uuid": s.id("server"), "volume_id": s.id(v.resource())}
		})
	}

	return o.declareAddress(m, p, addressTypes{
		allocation: "OS::Neutron::FloatingIP", association: "OS::Neutron::FloatingIPAssociation", attribute: "floating_ip_address",
		allocate: func(s scope) fields { return fields{"floating_network": s.shared("external"), "port_id": s.id("port")} },
		associate: func(s scope) fields {
			return fields{"floatingip_id": s.chosen(borrowed, "id"), "port_id": s.id("port")}
		},
	}, fixedAddress)
}

// fixedAddress is the port's in the cluster's subnet. Neutron adds one from each IPv6 subnet that hands them out by itself.
func fixedAddress(s scope) any {
	return derived(s.attribute("port", "fixed_ips"), func(ips value.Value) any {
		return first(ips.Items(), func(ip value.Value) bool { return value.MayEqual(ip.Get("subnet_id"), s.shared("subnet")) }).Get("ip_address")
	})
}

func (o openstack) declareServer(m *stack, p *pool) {
	at := o.pos(o.origin(p, "constraints")...)
	server := m.add(at, "server", "OS::Nova::Server", func(s scope) fields {
		properties := fields{
			"name": p.machineName(s), "flavor": s.chosen("flavor", "id"), "key_name": s.shared("key"),
			"networks": []any{fields{"port": s.id("port")}}, "scheduler_hints": s.shared("hints"),
			"user_data": p.userData(s), "user_data_format": "RAW",
		}
		if p.needs.rootSource == volumeDisk {
			root := fields{"image": s.chosen("image", "id"), "volume_size": p.rootGiB(s), "delete_on_termination": true}
			properties["block_device_mapping_v2"] = []any{root}
		} else {
			properties["image"], properties["image_update_policy"] = s.chosen("image", "id"), "REPLACE"
		}
		if p.runsKubernetes() {
			properties["metadata"] = fields{"KubernetesCluster": s.shared("cluster")}
		}
		return properties
	})
	server.PropertiesSource = places(at, map[string]source.Pos{"key_name": o.pos("ssh", "key_name"), "image": o.pos(o.origin(p, "image")...)})
	server.Metadata = evaluated(at, func(scope) any {
		if len(p.needs.zones) == 0 {
			return placeIn("any")
		}
		return placeIn(p.needs.zones)
	})
}

func (o openstack) balancer(top *stack) expr {
	at, port := o.pos("api", "load_balancer"), o.API.Port
	top.add(at, "api_balancer", "OS::Octavia::LoadBalancer", func(s scope) fields { return fields{"vip_subnet": o.subnetID(s)} })
	top.add(at, "api_listener", "OS::Octavia::Listener", func(s scope) fields {
		clients := []any{o.subnetRange(s)}
		for _, client := range o.apiClients() {
			if client.String() != o.subnetRange(s).Str() {
				clients = append(clients, client.String())
			}
		}
		return fields{"loadbalancer": s.id("api_balancer"), "protocol": "TCP", "protocol_port": port, "allowed_cidrs": clients}
	})
	top.add(at, "api_pool", "OS::Octavia::Pool", func(s scope) fields {
		return fields{"listener": s.id("api_listener"), "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"}
	})
	top.add(at, "api_monitor", "OS::Octavia::HealthMonitor", func(s scope) fields {
		return fields{"pool": s.id("api_pool"), "type": "TCP", "delay": 5, "timeout": 4, "max_retries": 2}
	})
	top.add(at, "api_members", eachType, func(s scope) fields {
		pool := s.id("api_pool")
		return fields{"type": "OS::Octavia::PoolMember", "members": members(s, o.masters(), "address").Transform(func(address value.Value) value.Value {
			return value.Of(fields{"pool": pool, "address": address, "protocol_port": port})
		})}
	})

	vip, public := func(s scope) value.Value { return s.attribute("api_balancer", "vip_port_id") }, func(scope) any { return nil }
	if address := o.API.PublicAddress; address != "" {
		top.choice(o.pos("api", "public_address"), apiBorrowed, value.String(address), func(s scope) any { return borrow(s, address) })
		top.add(at, "api_association", "OS::Neutron::FloatingIPAssociation", func(s scope) fields {
			return fields{"floatingip_id": s.chosen(apiBorrowed, "id"), "port_id": vip(s)}
		})
		public = func(s scope) any { return s.chosen(apiBorrowed, "address") }
	} else if o.balancerIsPublic() {
		top.add(at, "api_address", "OS::Neutron::FloatingIP", func(s scope) fields {
			return fields{"floating_network": s.chosen(external, "id"), "port_id": vip(s)}
		})
		public = func(s scope) any { return s.attribute("api_address", "floating_ip_address") }
	}
	return func(s scope) any {
		return present(fields{"address": s.attribute("api_balancer", "vip_address"), "public_address": public(s)})
	}
}
