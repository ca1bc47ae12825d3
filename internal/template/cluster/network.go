package cluster

import (
	"anneal/internal/template"
	"anneal/internal/value"
)

// The choices that hold what was found of the cloud's networks.
const (
	existing = "existing_network"
	external = "external_network"
)

// askedNetwork is what the file says of a network that exists.
func (f *file) askedNetwork() value.Value {
	return present(fields{"name": optional(f.Network.Name), "subnets": optional(f.Network.Subnets)})
}

// networkID is that of the Neutron network or the VPC.
func (f *file) networkID(s scope) value.Value {
	if f.Network.Name != "" {
		return s.chosen(existing, "id")
	}
	return s.id("cluster_network")
}

func subnetName(subnet template.Subnet) string {
	if subnet.Name == "" {
		return subnet.ID
	}
	return subnet.Name + " (" + subnet.ID + ")"
}

func networkName(network template.Network) string { return network.Name + " (" + network.ID + ")" }

// findNetwork returns the network that the file names, with only the subnets that it names, if any.
func (f *file) findNetwork(s scope) (network template.Network, found bool) {
	name := f.Network.Name
	networks, known := ask[template.Network](s, template.Networks, name)
	switch {
	case !known:
		return network, false
	case len(networks) == 0:
		s.fail("for a new network, give network.cidr in place of network.name", "the cloud has no network %q", name)
		return network, false
	case len(networks) > 1:
		s.fail("give one of these by its id: "+listed(networks, networkName), "%d networks are named %q", len(networks), name)
		return network, false
	}
	if network = networks[0]; len(network.Subnets) == 0 {
		s.fail("", "network %s has no IPv4 subnet", name)
		return network, false
	}
	var named []template.Subnet
	for _, wanted := range f.Network.Subnets {
		matches := matching(network.Subnets, func(subnet template.Subnet) bool { return subnet.Name == wanted || subnet.ID == wanted })
		if len(matches) != 1 {
			s.at(f.pos("network", "subnets")).fail("it has "+listed(network.Subnets, subnetName), "network %s has %d IPv4 subnets named %q", name, len(matches), wanted)
			return network, false
		}
		named = append(named, matches[0])
	}
	if named != nil {
		network.Subnets = distinct(named)
	}
	return network, true
}
