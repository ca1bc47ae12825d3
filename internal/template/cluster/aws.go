package cluster

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

type aws struct{ *file }

func (aws) keyPair(name, publicKey value.Value) fields {
	return fields{"KeyName": name, "PublicKeyMaterial": publicKey}
}

// tags returns a name for the console and, unless cluster is null, the tag that Kubernetes looks for.
func tags(name, cluster value.Value, more ...any) []any {
	all := []any{fields{"Key": "Name", "Value": name}}
	if !cluster.IsNull() {
		key := derived(cluster, func(cluster value.Value) any { return "kubernetes.io/cluster/" + cluster.Str() })
		all = append(all, fields{"Key": key, "Value": "owned"})
	}
	return append(all, more...)
}

func named(s scope, what string) value.Value { return joined(clusterName(s), value.String(what)) }

func (p ports) forEC2(from string, source any) fields {
	switch p.protocol {
	case "":
		return fields{"IpProtocol": "-1", from: source}
	case "icmp":
		return fields{"IpProtocol": p.protocol, "FromPort": -1, "ToPort": -1, from: source}
	default:
		return fields{"IpProtocol": p.protocol, "FromPort": p.low, "ToPort": p.high, from: source}
	}
}

func ec2Rules(rules []rule) []any {
	written := []any{}
	for _, r := range rules {
		written = append(written, r.forEC2("CidrIp", r.from.String()))
	}
	return written
}

// ground tags one group alone for the cluster, since Kubernetes has to know which to add its rules to.
func (a aws) ground(top *stack) {
	a.declareNetwork(top)
	top.add(a.pos("ssh"), firewall, "AWS::EC2::SecurityGroup", func(s scope) fields {
		return fields{
			"GroupDescription": "Every machine of the cluster", "VpcId": a.networkID(s),
			"SecurityGroupIngress": ec2Rules(a.clusterRules()), "Tags": tags(clusterName(s), clusterName(s)),
		}
	})
	top.add(a.pos("ssh"), "cluster_members", "AWS::EC2::SecurityGroupIngress", func(s scope) fields {
		return fields{"GroupId": s.id(firewall), "SourceSecurityGroupId": s.id(firewall), "IpProtocol": "-1"}
	})
}

func (a aws) pool(top *stack, p *pool) (func(scope) fields, []string) {
	top.add(a.pos(p.at("expose")...), p.firewall(), "AWS::EC2::SecurityGroup", func(s scope) fields {
		rules := ec2Rules(a.poolRules(p))
		if a.hasBalancer() && p.has(inventory.Master) {
			rules = append(rules, tcp(a.API.Port).forEC2("SourceSecurityGroupId", s.id("api_firewall")))
		}
		return fields{"GroupDescription": "Pool " + p.name, "VpcId": a.networkID(s), "SecurityGroupIngress": rules, "Tags": tags(named(s, p.name), value.Null)}
	})
	if p.AntiAffinity != "" {
		strategy := map[string]fields{"hard": {"Strategy": "spread"}, "soft": {"Strategy": "partition", "PartitionCount": 7}}[p.AntiAffinity]
		top.add(a.pos(p.at("anti_affinity")...), p.placement(), "AWS::EC2::PlacementGroup", fixed(strategy))
	}
	return func(s scope) fields {
		shared := fields{"vpc": a.networkID(s), publicTier: a.subnets(s, publicTier), privateTier: a.subnets(s, privateTier), "groups": []any{s.id(firewall), s.id(p.firewall())}}
		if p.AntiAffinity != "" {
			shared["placement"] = s.id(p.placement())
		}
		return shared
	}, append(a.wayOut(p), "cluster_members")
}

func (p *pool) tier(s scope) string {
	if p.borrows(s) || p.allocates(s) {
		return publicTier
	}
	return privateTier
}

// volumeZone returns the zone of a machine's data volumes, or null if it has none yet. They cannot move.
func (p *pool) volumeZone(s scope) value.Value {
	for _, v := range p.volumes {
		if stored := s.stored(p.within(s, v.resource())); len(stored) > 0 {
			return stored[0].Get("AvailabilityZone")
		}
	}
	return value.Null
}

// zones returns those that a machine may stand in.
func (p *pool) zones(s scope) value.Value {
	subnets, wanted := s.shared(p.tier(s)), p.needs.zones
	if zone := p.volumeZone(s); !zone.IsNull() {
		wanted = []string{zone.Str()}
	}
	lacking := slices.IndexFunc(wanted, func(zone string) bool { return !subnets.Has(zone) })
	switch {
	case subnets.IsUnknown():
		return subnets
	case subnets.Len() == 0:
		return s.fail("a public address needs one with a route to an internet gateway", "the network has no public subnet for pool %s", p.name)
	case lacking >= 0:
		return s.fail(source.Suggest(wanted[lacking], subnets.Keys()), "the network has no %s subnet in zone %q", p.tier(s), wanted[lacking])
	case len(wanted) == 0:
		return value.Of(subnets.Keys())
	default:
		return value.Of(wanted)
	}
}

func (a aws) machine(m *stack, p *pool) func(scope) fields {
	a.declareInstance(m, p)
	a.declareVolumes(m, p)
	return a.declareAddress(m, p, addressTypes{
		allocation: "AWS::EC2::EIP", association: "AWS::EC2::EIPAssociation", attribute: "PublicIp",
		allocate: func(s scope) fields {
			return fields{"Domain": "vpc", "InstanceId": s.id("server"), "Tags": tags(p.machineName(s), value.Null)}
		},
		associate: func(s scope) fields {
			return fields{"AllocationId": s.chosen(borrowed, "id"), "InstanceId": s.id("server")}
		},
	}, func(s scope) any { return s.attribute("server", "PrivateIp") })
}

func (a aws) declareInstance(m *stack, p *pool) {
	at := a.pos(a.origin(p, "constraints")...)
	server := m.add(at, "server", "AWS::EC2::Instance", func(s scope) fields {
		cluster := s.shared("cluster")
		if slices.Equal(p.Roles, []string{inventory.Bastion}) {
			cluster = value.Null
		}
		properties := fields{
			"ImageId": s.chosen("image", "id"), "InstanceType": s.chosen("flavor", "id"), "KeyName": s.shared("key"),
			"SecurityGroupIds": s.shared("groups"), "PlacementGroupName": s.shared("placement"), "IamInstanceProfile": optional(p.needs.instanceRole),
			"Tags": tags(p.machineName(s), cluster), "MetadataOptions": fields{"HttpTokens": "required"},
			"UserData": derived(p.userData(s), func(text value.Value) any { return base64.StdEncoding.EncodeToString([]byte(text.Str())) }),
		}
		if p.needs.rootGiB > 0 {
			properties["BlockDeviceMappings"] = []any{fields{"DeviceName": s.chosen("image", "root_device"), "Ebs": fields{"VolumeSize": p.rootGiB(s)}}}
		}
		return properties
	})
	server.PropertiesSource = places(at, map[string]source.Pos{"KeyName": a.pos("ssh", "key_name")})
	server.Metadata = evaluated(at, func(s scope) any { return placeIn(p.zones(s)) })
	server.PerZone = evaluated(at, func(s scope) any {
		return s.shared(p.tier(s)).Transform(func(subnet value.Value) value.Value { return value.Null.With("SubnetId", subnet) })
	})
	// EC2 would take new user data in place, but cloud-init would not run it.
	server.ReplaceOn = evaluated(at, func(s scope) any {
		return fields{"network": s.shared("vpc"), "subnet": p.tier(s), "cloud_init": fingerprint(p.cloudConfig)}
	})
}

func (a aws) declareVolumes(m *stack, p *pool) {
	if len(p.volumes) == 0 {
		return
	}
	names, devices := namesOf(p.volumes, func(v volume) string { return v.name }), make([]value.Value, 2*mostVolumes-1)
	for i := range devices { // twice as many, since a new volume comes before an old one goes
		devices[i] = value.String(fmt.Sprintf("/dev/sd%c", 'f'+i))
	}
	m.choice(a.pos(p.at("volumes")...), "devices", value.Null, func(s scope) any {
		held, _ := withSlots(s.last(p.within(s, "devices")), names, devices)
		return held.Without(matching(held.Keys(), func(name string) bool { return !slices.Contains(names, name) })...)
	})
	for _, v := range p.volumes {
		at := a.pos(p.at("volumes", v.name)...)
		m.add(at, v.resource(), "AWS::EC2::Volume", func(s scope) fields {
			zone := p.volumeZone(s)
			if zone.IsNull() {
				zone = s.attribute("server", "AvailabilityZone")
			}
			return fields{
				"AvailabilityZone": zone, "Size": v.gib, "VolumeType": cmp.Or(v.Type, "gp3"),
				"Tags": tags(joined(p.machineName(s), value.String(v.name)), value.Null),
			}
		}).OnDelete = v.onDelete()
		m.add(at, v.attachment(), "AWS::EC2::VolumeAttachment", func(s scope) fields {
			return fields{"InstanceId": s.id("server"), "VolumeId": s.id(v.resource()), "Device": s.chosen("devices", v.name)}
		})
	}
}

// balancer is an internal one for the cluster itself, and a second one for the internet, if that is let in.
func (a aws) balancer(top *stack) expr {
	top.add(a.pos("api", "allow"), "api_firewall", "AWS::EC2::SecurityGroup", func(s scope) fields {
		port := tcp(a.API.Port)
		rules := append(ec2Rules(rulesFor(port, a.apiClients())), port.forEC2("SourceSecurityGroupId", s.id(firewall)))
		return fields{"GroupDescription": "The API load balancer", "VpcId": a.networkID(s), "SecurityGroupIngress": rules, "Tags": tags(named(s, "api"), value.Null)}
	})
	a.declareBalancer(top, "api", "internal", privateTier)
	if a.balancerIsPublic() {
		a.declareBalancer(top, "api_public", "internet-facing", publicTier)
	}
	return func(s scope) any {
		addresses := fields{"address": s.attribute("api_balancer", "DNSName")}
		if a.balancerIsPublic() {
			addresses["public_address"] = s.attribute("api_public_balancer", "DNSName")
		}
		return addresses
	}
}

func (a aws) declareBalancer(top *stack, prefix, scheme, tier string) {
	const family = "AWS::ElasticLoadBalancingV2::"
	at, port := a.pos("api", "load_balancer"), a.API.Port
	balancer := top.add(at, prefix+"_balancer", family+"LoadBalancer", func(s scope) fields {
		subnets := derived(a.subnets(s, tier), func(byZone value.Value) any { return value.List(byZone.Items()...) })
		if subnets.IsZero() {
			subnets = s.fail("allow only private ranges in api.allow", "the network has no public subnet for the API's load balancer")
		}
		return fields{
			"Type": "network", "Scheme": scheme, "Subnets": subnets, "SecurityGroups": []any{s.id("api_firewall")},
			"LoadBalancerAttributes": []any{fields{"Key": "load_balancing.cross_zone.enabled", "Value": "true"}},
		}
	})
	balancer.ReplaceOn = evaluated(at, func(s scope) any { return a.networkID(s) })
	// Targets are addresses, for which the balancer calls from its own. So a master can reach itself through it.
	top.add(at, prefix+"_targets", family+"TargetGroup", func(s scope) fields {
		targets := members(s, a.masters(), "address").Transform(func(address value.Value) value.Value { return value.Null.With("Id", address) })
		return fields{"VpcId": a.networkID(s), "Protocol": "TCP", "Port": port, "TargetType": "ip", "Targets": value.List(targets.Items()...)}
	})
	top.add(at, prefix+"_listener", family+"Listener", func(s scope) fields {
		return fields{
			"LoadBalancerArn": s.id(prefix + "_balancer"), "Protocol": "TCP", "Port": port,
			"DefaultActions": []any{fields{"Type": "forward", "TargetGroupArn": s.id(prefix + "_targets")}},
		}
	})
}
