package neutron

import (
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// The names of the types that others wait for.
const (
	SubnetType          = "OS::Neutron::Subnet"
	RouterType          = "OS::Neutron::Router"
	RouterInterfaceType = "OS::Neutron::RouterInterface"
	RouterGatewayType   = "OS::Neutron::RouterGateway"
	TrunkType           = "OS::Neutron::Trunk"

	rbacType              = "OS::Neutron::RBACPolicy"
	minimumBandwidthType  = "OS::Neutron::QoSMinimumBandwidthRule"
	minimumPacketRateType = "OS::Neutron::QoSMinimumPacketRateRule"
)

// afterRouting is what leading a floating IP to a port waits for. Which subnet
// the port is on is rarely known, so any route may be the one that it needs.
var afterRouting = []resource.Ordering{{Type: RouterInterfaceType}, {Type: RouterType}, {Type: RouterGatewayType}}

// afterSame waits for the objects of a type whose property names what a path in our own inputs does.
func afterSame(typ, theirs string, ours ...string) resource.Ordering {
	return resource.Ordering{Type: typ, When: func(own, other value.Value) bool {
		for _, key := range ours {
			own = own.Get(key)
		}
		return plain.MayName(own, other.Get(theirs))
	}}
}

// afterExternal waits until the network at a path has addresses to give, and is external.
func afterExternal(network ...string) []resource.Ordering {
	return []resource.Ordering{afterSame(SubnetType, "network", network...), afterSame(rbacType, "object_id", network...)}
}

// afterGuarantees waits for a policy's minimum rates, which Neutron lets nobody
// add or remove while a server has a port under that policy.
var afterGuarantees = []resource.Ordering{
	afterSame(minimumBandwidthType, "policy", qosPolicy.Name), afterSame(minimumPacketRateType, "policy", qosPolicy.Name),
}
