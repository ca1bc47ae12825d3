package sandbox

import (
	"maps"
	"net/http"
)

var unassociated = object{"port_id": nil, "fixed_ip_address": nil, "router_id": nil}

var floatingIPType = collection{
	kind:    floatingIPs,
	missing: missingAs("FloatingIPNotFound", "Floating IP %s could not be found"),
	fields: neutronFields.and(fields{
		"floating_network_id": required(identifier),
		"subnet_id":           fixed(nullable(identifier), absent),
		"floating_ip_address": fixed(nullable(ipAddress), nil).forAdmin(onCreate),
		"port_id":             mutable(nullable(identifier), nil),
		"fixed_ip_address":    mutable(nullable(ipAddress), nil),
		"router_id":           readOnly(nil),
		"status":              readOnly("DOWN"), // no agent ever reports it up
		"revision_number":     readOnly(0),
	}),
	create: createFloatingIP,
	update: func(r *request, _, given, floating object) error {
		if len(given) > 0 && !given.has("port_id") && !given.has("fixed_ip_address") {
			return nil
		}
		floating["port_id"], floating["fixed_ip_address"] = given["port_id"], given["fixed_ip_address"]
		return associate(r, floating)
	},
	remove: func(r *request, floating object) error {
		r.drop(ports, floating.text("_port"))
		return nil
	},
	view: func(r *request, floating, shown object) {
		shown["port_details"] = nil
		if port := r.get(ports, floating.text("port_id")); port != nil {
			shown["port_details"] = port.only("name", "network_id", "mac_address", "admin_state_up", "status", "device_id", "device_owner")
		}
	},
}

func createFloatingIP(r *request, floating object) error {
	network, err := r.find(networks, floating.text("floating_network_id"))
	if err != nil {
		return err
	}
	if !network.flag("router:external") {
		return badFloatingIPRequest("Network %s is not a valid external network", network.id())
	}
	// The address is held by a port that the project cannot see.
	holder := object{"network_id": network.id(), "device_id": floating.id(), "device_owner": "network:floatingip"}
	if floating["subnet_id"] != nil {
		holder["fixed_ips"] = []object{floating.only("subnet_id")}
	}
	delete(floating, "subnet_id")
	if holder, err = r.as(operator).insert(ports, holder); err != nil {
		return err
	}
	floating["_port"] = holder.id()
	floating["floating_ip_address"] = first(holder.children("fixed_ips"))["ip_address"]
	return associate(r, floating)
}

// associate points floating at its port_id. Like Neutron, it moves an address
// that is attached elsewhere without complaint.
func associate(r *request, floating object) error {
	if floating["port_id"] == nil {
		if floating["fixed_ip_address"] != nil {
			return badFloatingIPRequest("fixed_ip_address cannot be specified without a port_id")
		}
		maps.Copy(floating, unassociated)
		return nil
	}
	port, err := r.find(ports, floating.text("port_id"))
	if err != nil {
		return err
	}
	target, err := floatingTarget(port, floating.text("fixed_ip_address"))
	if err != nil {
		return err
	}
	external := floating.text("floating_network_id")
	router := routerBetween(r, target.text("subnet_id"), external)
	if router == nil {
		return refuse(http.StatusNotFound, "ExternalGatewayForFloatingIPNotFound",
			"External network %s is not reachable from subnet %s.  Therefore, cannot associate Port %s with a Floating IP.", external, target["subnet_id"], port.id())
	}
	if other := lookup(r.where(floatingIPs, "port_id", port.id()), "fixed_ip_address", target.text("ip_address")); other != nil && other.id() != floating.id() {
		return clash("FloatingIPPortAlreadyAssociated",
			"Cannot associate floating IP %s (%s) with port %s using fixed IP %s, as that fixed IP already has a floating IP on external network %s.",
			floating["floating_ip_address"], floating.id(), port.id(), target["ip_address"], external)
	}
	floating["fixed_ip_address"], floating["router_id"] = target["ip_address"], router.id()
	return nil
}

// floatingTarget returns the wanted fixed IP of a port, or else its only IPv4 one.
func floatingTarget(port object, wanted string) (object, error) {
	candidates := keep(port.children("fixed_ips"), func(ip object) bool { return addressOf(ip, "ip_address").Is4() })
	switch {
	case wanted != "":
		if target := lookup(candidates, "ip_address", wanted); target != nil {
			return target, nil
		}
		return nil, badFloatingIPRequest("Port %s does not have fixed ip %s", port.id(), wanted)
	case len(candidates) == 0:
		return nil, badFloatingIPRequest("Cannot add floating IP to port %s that has no fixed IPv4 addresses", port.id())
	case len(candidates) > 1:
		return nil, badFloatingIPRequest("Port %s has multiple fixed IPv4 addresses.  Must provide a specific IPv4 address when assigning a floating IP", port.id())
	}
	return candidates[0], nil
}

func routerBetween(r *request, subnetID, externalID string) object {
	for _, router := range r.where(routers, "external_gateway_info.network_id", externalID) {
		if lookup(routedSubnets(r, router), "id", subnetID) != nil {
			return router
		}
	}
	return nil
}

func badFloatingIPRequest(format string, args ...any) error {
	return rejected("BadRequest", "Bad floatingip request: "+format+".", args...)
}
