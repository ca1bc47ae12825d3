package neutron

import (
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// The kinds of claim that types of several services make.
const (
	FixedIP      = "fixed IP"
	MACAddress   = "MAC address"
	AttachedPort = "attached port"
	FloatingUse  = "use of floating IP"
	FloatingPort = "floating IP on port"
)

// ClaimAddress claims a fixed IP. Some types know only its network and some only
// its subnet, so it is claimed under each that is known.
func ClaimAddress(property string, network, subnet, address value.Value) []resource.Claim {
	return append(plain.Claim(property, FixedIP, network, address), plain.Claim(property, FixedIP, subnet, address)...)
}

// ClaimFloatingPort claims the one floating IP that each address of a port can have.
func ClaimFloatingPort(property string, port, fixedIP value.Value) []resource.Claim {
	if fixedIP.IsZero() {
		fixedIP = value.String("first")
	}
	return plain.Claim(property, FloatingPort, fixedIP, port)
}
