package sandbox

import (
	"math"
	"strings"
)

const maxMTU = 1450

var networkType = collection{
	kind:    networks,
	missing: missingAs("NetworkNotFound", "Network %s could not be found."),
	fields: neutronFields.and(fields{
		"name":                      mutable(shortText, ""),
		"admin_state_up":            mutable(boolean, true),
		"port_security_enabled":     mutable(boolean, true),
		"mtu":                       mutable(mtu, maxMTU),
		"availability_zone_hints":   fixed(networkZones, none),
		"shared":                    mutable(boolean, false).forAdmin(onCreate | onUpdate),
		"router:external":           mutable(boolean, false).forAdmin(onCreate | onUpdate),
		"is_default":                mutable(boolean, false).forAdmin(onCreate | onUpdate),
		"provider:network_type":     adminOnly,
		"provider:physical_network": adminOnly,
		"provider:segmentation_id":  adminOnly,
		"segments":                  adminOnly,
		"status":                    readOnly("ACTIVE"),
		"subnets":                   readOnly(absent),
		"availability_zones":        readOnly(none),
		"ipv4_address_scope":        readOnly(nil),
		"ipv6_address_scope":        readOnly(nil),
	}),
	remove: func(r *request, network object) error {
		if inUse := r.where(ports, "network_id", network.id()); len(inUse) > 0 {
			return clash("NetworkInUse",
				"Unable to complete operation on network %s. There are one or more ports still in use on the network, id for these ports is: %s.",
				network.id(), strings.Join(each(inUse, object.id), ","))
		}
		r.dropWhere(subnets, "network_id", network.id())
		return nil
	},
	view: func(r *request, network, shown object) {
		shown["subnets"] = each(r.where(subnets, "network_id", network.id()), object.id)
	},
}

func mtu(value any) (any, error) {
	size, err := integer(0, math.MaxInt32)(value)
	switch n, _ := size.(int); {
	case err != nil:
		return nil, err
	case n > maxMTU:
		return nil, invalidInput("Requested MTU is too big, maximum is %d", maxMTU)
	case n == 0:
		return maxMTU, nil
	}
	return size, nil
}

// networkZones accepts only the empty list: with no agents, Neutron has no zones.
var networkZones = list(func(zone any) (any, error) {
	return nil, missingAs("AvailabilityZoneNotFound", "AvailabilityZone %s could not be found.")(textOf(zone))
})

// ownNetwork finds the network on which the caller wants to make an object of kind k.
func ownNetwork(r *request, id string, k kind) (object, error) {
	network, err := r.find(networks, id)
	if err == nil && !r.owns(network) {
		return nil, forbidden("Tenant %s not allowed to create %s on this network", r.account.projectID, k)
	}
	return network, err
}
