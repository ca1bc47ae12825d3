package cluster

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// A new VPC's range is cut into eight: a public and a private subnet for each of four zones at most.
const (
	publicTier  = "public"
	privateTier = "private"

	mostZones, usualZones = 4, 3
	zoneSlots             = "cluster_zones"
)

// subnets returns a tier's subnet for each zone.
func (a aws) subnets(s scope, tier string) value.Value {
	if a.Network.Name != "" {
		return s.chosen(existing, tier)
	}
	return s.attribute(tier + "_subnets")
}

func (a aws) needsNAT() bool {
	return slices.ContainsFunc(a.pools, func(p *pool) bool { return !p.needs.publicIP })
}

// wayOut names what a pool's machines need at boot, to reach the internet and its name servers.
func (a aws) wayOut(p *pool) (resources []string) {
	if a.Network.Name != "" {
		return nil
	}
	if resources = []string{"public_route"}; !p.needs.publicIP {
		resources = append(resources, "private_route")
	}
	if len(a.Network.DNS) > 0 {
		resources = append(resources, "cluster_dns")
	}
	return resources
}

func (a aws) declareNetwork(top *stack) {
	n, at := a.Network, a.pos("network")
	if n.Name != "" {
		top.pin(a.pos("network", "name"), existing, a.askedNetwork(), a.chooseSubnets)
		return
	}
	top.choice(a.pos("pools"), zoneSlots, value.Null, a.chooseZones)
	top.add(at, "cluster_network", "AWS::EC2::VPC", func(s scope) fields {
		return fields{"CidrBlock": n.prefix.String(), "EnableDnsHostnames": true, "Tags": tags(clusterName(s), clusterName(s))}
	})
	top.add(at, "cluster_gateway", "AWS::EC2::InternetGateway", func(s scope) fields { return fields{"Tags": tags(clusterName(s), value.Null)} }).
		ReplaceOn = evaluated(at, func(scope) any { return n.prefix.String() }) // the old VPC's machines need theirs to the last
	top.add(at, "cluster_attachment", "AWS::EC2::VPCGatewayAttachment", func(s scope) fields {
		return fields{"VpcId": a.networkID(s), "InternetGatewayId": s.id("cluster_gateway")}
	})
	top.nested["subnet"] = subnetStack(at)
	a.declareTier(top, publicTier, "elb", 0)
	a.declareTier(top, privateTier, "internal-elb", mostZones)
	top.add(at, "public_route", "AWS::EC2::Route", func(s scope) fields {
		return fields{"RouteTableId": s.id("public_routes"), "DestinationCidrBlock": anywhere.String(), "GatewayId": s.id("cluster_gateway")}
	}).DependsOn = []string{"cluster_attachment"}

	if a.needsNAT() {
		top.add(at, "nat_address", "AWS::EC2::EIP", func(s scope) fields { return fields{"Domain": "vpc", "Tags": tags(named(s, "nat"), value.Null)} })
		top.add(at, "nat_gateway", "AWS::EC2::NatGateway", func(s scope) fields {
			return fields{"SubnetId": a.subnets(s, publicTier).Index(0), "AllocationId": s.attribute("nat_address", "AllocationId"), "Tags": tags(clusterName(s), value.Null)}
		}).DependsOn = []string{"public_route"}
		top.add(at, "private_route", "AWS::EC2::Route", func(s scope) fields {
			return fields{"RouteTableId": s.id("private_routes"), "DestinationCidrBlock": anywhere.String(), "NatGatewayId": s.id("nat_gateway")}
		})
	}
	if len(n.DNS) > 0 {
		top.add(a.pos("network", "dns"), "cluster_dhcp", "AWS::EC2::DHCPOptions", fixed(fields{"DomainNameServers": n.DNS}))
		top.add(a.pos("network", "dns"), "cluster_dns", "AWS::EC2::VPCDHCPOptionsAssociation", func(s scope) fields {
			return fields{"VpcId": a.networkID(s), "DhcpOptionsId": s.id("cluster_dhcp")}
		})
	}
}

func subnetStack(at source.Pos) *template.Template {
	st := newStack("properties", "routes")
	st.add(at, "subnet", "AWS::EC2::Subnet", nil).Properties = evaluated(at, func(s scope) any { return s.Parameter("properties") })
	st.add(at, "routing", "AWS::EC2::SubnetRouteTableAssociation", func(s scope) fields {
		return fields{"SubnetId": s.id("subnet"), "RouteTableId": s.Parameter("routes")}
	})
	st.reference = func(s scope) any { return s.id("subnet") }
	return &st.Template
}

func (a aws) declareTier(top *stack, tier, role string, firstSlot int64) {
	at := a.pos("network")
	top.add(at, tier+"_routes", "AWS::EC2::RouteTable", func(s scope) fields {
		return fields{"VpcId": a.networkID(s), "Tags": tags(named(s, tier), value.Null)}
	})
	top.add(at, tier+"_subnets", eachType, func(s scope) fields {
		return fields{"type": "subnet", "members": derived(s.chosen(zoneSlots), func(slots value.Value) any {
			var subnets value.Value
			for zone, slot := range slots.All() {
				subnets = subnets.With(zone, value.Of(fields{"routes": s.id(tier + "_routes"), "properties": fields{
					"VpcId": a.networkID(s), "AvailabilityZone": zone, "CidrBlock": eighth(a.Network.prefix, firstSlot+slot.Int()).String(),
					"Tags": tags(named(s, tier+"-"+zone), clusterName(s), fields{"Key": "kubernetes.io/role/" + role, "Value": "1"}),
				}}))
			}
			return subnets
		})}
	})
}

func eighth(whole netip.Prefix, index int64) netip.Prefix {
	bits, start := whole.Bits()+3, whole.Addr().As4()
	binary.BigEndian.PutUint32(start[:], binary.BigEndian.Uint32(start[:])+uint32(index)<<(32-bits))
	return netip.PrefixFrom(netip.AddrFrom4(start), bits)
}

// chooseZones gives each zone its place in the range. A zone keeps it for good, since machines may stand there.
func (a aws) chooseZones(s scope) any {
	offered, known := ask[string](s, template.Zones, "")
	if !known {
		return value.Unknown()
	}
	slots, held := value.Of([]any{0, 1, 2, 3}).Items(), s.last(zoneSlots)
	for _, p := range a.pools {
		here := s.at(a.pos(a.origin(p, "constraints")...))
		for _, zone := range p.needs.zones {
			if !held.Has(zone) && !slices.Contains(offered, zone) {
				return here.fail(source.Suggest(zone, offered), "the region has no zone %q", zone)
			}
		}
		var fits bool
		if held, fits = withSlots(held, p.needs.zones, slots); !fits {
			return here.fail("keep to "+strings.Join(held.Keys(), ", ")+", or use a network that exists",
				"a new network has room for %d zones", mostZones)
		}
	}
	if slices.ContainsFunc(a.pools, func(p *pool) bool { return len(p.needs.zones) == 0 }) {
		for _, zone := range offered {
			if held.Len() < usualZones {
				held, _ = withSlots(held, []string{zone}, slots)
			}
		}
	}
	return held
}

// chooseSubnets takes a subnet of each tier in each zone. A VPC with no private ones has its public ones serve as both.
func (a aws) chooseSubnets(s scope) any {
	network, found := a.findNetwork(s)
	if !found {
		return value.Unknown()
	}
	public, private := fields{}, fields{}
	for _, subnet := range network.Subnets {
		tier := map[bool]fields{true: public, false: private}[subnet.Public]
		if other, taken := tier[subnet.Zone]; taken {
			return s.fail("name a public and a private one at most for each zone in network.subnets; it has "+listed(network.Subnets, subnetName),
				"subnets %s and %s of network %s would serve alike in zone %s", other, subnet.ID, a.Network.Name, subnet.Zone)
		}
		tier[subnet.Zone] = subnet.ID
	}
	if len(private) == 0 {
		private = public
	}
	return fields{"id": network.ID, publicTier: public, privateTier: private}
}
