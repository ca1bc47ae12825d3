package cluster

import (
	"slices"

	"anneal/internal/template"
	"anneal/internal/value"
)

func (o openstack) declareNetwork(top *stack) {
	n, at := o.Network, o.pos("network")
	if n.Name != "" {
		top.pin(o.pos("network", "name"), existing, o.askedNetwork(), o.chooseSubnet)
	}
	if n.Name == "" || n.External != "" || o.allocatesAddresses() {
		asked := present(fields{"name": optional(n.External), "for": optional(o.askedNetwork())})
		top.choice(o.pos("network", "external"), external, optional(asked), func(s scope) any {
			if earlier := value.List(s.earlier(external, optional(asked))...).Index(0); !earlier.IsNull() { // unlike pin, it asks again if there was none
				return earlier
			}
			return o.chooseExternal(s)
		})
	}
	if n.Name != "" {
		return
	}

	top.add(at, "cluster_network", "OS::Neutron::Net", func(s scope) fields { return fields{"name": clusterName(s)} }).
		ReplaceOn = evaluated(at, func(scope) any { return n.prefix.String() }) // its subnet cannot overlap the old one
	top.add(at, "cluster_subnet", "OS::Neutron::Subnet", func(s scope) fields {
		return fields{"name": clusterName(s), "network": o.networkID(s), "cidr": n.prefix.String(), "dns_nameservers": optional(n.DNS)}
	})
	routed := evaluated(at, func(s scope) any {
		return derived(s.chosen(external), func(network value.Value) any { return !network.IsNull() })
	})
	router := top.add(at, "cluster_router", "OS::Neutron::Router", func(s scope) fields {
		return fields{"name": clusterName(s), "external_gateway_info": fields{"network": s.chosen(external, "id")}}
	})
	router.Condition, router.ReplaceOn = routed, evaluated(at, func(scope) any { return n.prefix.String() })
	top.add(at, "cluster_route", "OS::Neutron::RouterInterface", func(s scope) fields {
		return fields{"router": s.id("cluster_router"), "subnet": o.subnetID(s)}
	}).Condition = routed
}

func (o openstack) allocatesAddresses() bool {
	return slices.ContainsFunc(o.pools, func(p *pool) bool { return p.needs.publicIP }) ||
		o.hasBalancer() && o.balancerIsPublic() && o.API.PublicAddress == ""
}

func (o openstack) subnetID(s scope) value.Value {
	if o.Network.Name != "" {
		return s.chosen(existing, "subnet")
	}
	return s.id("cluster_subnet")
}

func (o openstack) subnetRange(s scope) value.Value {
	if o.Network.Name != "" {
		return s.chosen(existing, "cidr")
	}
	return value.String(o.Network.prefix.String())
}

func (o openstack) chooseSubnet(s scope) any {
	network, found := o.findNetwork(s)
	if !found {
		return value.Unknown()
	}
	if len(network.Subnets) > 1 {
		return s.fail("name one in network.subnets: "+listed(network.Subnets, subnetName), "network %s has %d IPv4 subnets", o.Network.Name, len(network.Subnets))
	}
	subnet := network.Subnets[0]
	return brief(fields{"id": network.ID, "subnet": subnet.ID, "cidr": subnet.CIDR, "gateway_network": subnet.External, "no_firewall": network.NoFirewall})
}

// chooseExternal never guesses: it takes the network that is named, or that the subnet is routed
// to, or the cloud's default, or its only one. It is null if there is none and none is needed.
func (o openstack) chooseExternal(s scope) value.Value {
	name := o.Network.External
	if name == "" && o.Network.Name != "" {
		name = s.chosen(existing, "gateway_network").Str()
	}
	all, known := ask[template.Network](s, template.ExternalNetworks, "")
	candidates := matching(all, func(n template.Network) bool { return name == "" || n.Name == name || n.ID == name })
	if defaults := matching(candidates, func(n template.Network) bool { return n.Default }); name == "" && len(defaults) == 1 {
		candidates = defaults
	}
	switch {
	case !known:
		return value.Unknown()
	case len(candidates) == 1:
		return value.Of(fields{"id": candidates[0].ID, "name": candidates[0].Name})
	case len(candidates) > 1:
		return s.fail("name one in network.external: "+listed(candidates, networkName), "the cloud has %d external networks", len(candidates))
	case len(all) > 0:
		return s.fail("it has "+listed(all, networkName), "the cloud has no external network %q", name)
	case name != "" || o.allocatesAddresses():
		return s.fail("do without public addresses, on a network that you can reach", "the cloud has no external network")
	default:
		return value.Null
	}
}
