package sandbox

import "strings"

const routerInterface = "network:router_interface"

var routerType = collection{
	kind:    routers,
	missing: missingAs("RouterNotFound", "Router %s could not be found"),
	fields: neutronFields.and(fields{
		"name":                    mutable(shortText, ""),
		"admin_state_up":          mutable(boolean, true),
		"external_gateway_info":   mutable(gatewayInfo, nil),
		"routes":                  mutable(routeList, none).on(onUpdate),
		"availability_zone_hints": fixed(networkZones, none),
		"flavor_id":               fixed(unsimulated.check, nil),
		"distributed":             adminOnly,
		"ha":                      adminOnly,
		"status":                  readOnly("ACTIVE"),
		"availability_zones":      readOnly(none),
	}),
	create: func(r *request, router object) error { return setGateway(r, onCreate, nil, router) },
	update: func(r *request, old, given, router object) error {
		if given.has("external_gateway_info") {
			if err := setGateway(r, onUpdate, old, router); err != nil {
				return err
			}
		}
		for _, route := range given.children("routes") {
			if subnetHolding(routedSubnets(r, router), addressOf(route, "nexthop")) == nil {
				return rejected("InvalidRoutes", "Invalid format for routes: %s via %s, the nexthop is not connected with router", route["destination"], route["nexthop"])
			}
		}
		return nil
	},
	remove: func(r *request, router object) error {
		if attached := interfacesOf(r, router); len(attached) > 0 {
			return clash("RouterInUse", "Router %s has ports still attached: %s", router.id(), strings.Join(each(attached, object.id), ", "))
		}
		r.dropWhere(ports, "_router", router.id())
		return nil
	},
}

// gatewayInfo reads null and {} alike as no gateway.
func gatewayInfo(value any) (any, error) {
	if info := objectOf(value); value == nil || info != nil && len(info) == 0 {
		return nil, nil
	}
	return record(fields{
		"network_id": required(identifier), "enable_snat": optional(boolean), "external_fixed_ips": optional(anything),
	})(value)
}

func setGateway(r *request, v verb, old, router object) error {
	info, before := router.child("external_gateway_info"), old.child("external_gateway_info")
	for _, name := range []string{"enable_snat", "external_fixed_ips"} {
		if info.has(name) {
			return disallowedField(v, routers, "external_gateway_info:"+name)
		}
	}
	if info["network_id"] == before["network_id"] {
		router["external_gateway_info"] = old["external_gateway_info"]
		return nil
	}
	if before != nil {
		if r.count(floatingIPs, "router_id", router.id()) > 0 {
			return clash("RouterExternalGatewayInUseByFloatingIp", "Gateway cannot be updated for router %s, since a gateway to external network %s is required by one or more floating IPs.", router.id(), before["network_id"])
		}
		r.dropWhere(ports, "_router", router.id())
	}
	if info == nil {
		return nil
	}
	network, err := r.find(networks, info.text("network_id"))
	if err != nil {
		return err
	}
	if !network.flag("router:external") {
		return badRouterRequest("Network %s is not an external network", network.id())
	}
	for _, subnet := range r.where(subnets, "network_id", network.id()) {
		if err := checkRoutable(r, router, subnet); err != nil {
			return err
		}
	}
	port, err := r.as(operator).insert(ports, object{"network_id": network.id(), "device_id": router.id(), "device_owner": "network:router_gateway", "_router": router.id()})
	if err != nil {
		return err
	}
	router["external_gateway_info"] = object{"network_id": network.id(), "enable_snat": true, "external_fixed_ips": port["fixed_ips"]}
	return nil
}

func isRouterInterface(r *request, port object) bool {
	return port["device_owner"] == routerInterface && r.get(routers, port.text("device_id")) != nil
}

func interfacesOf(r *request, router object) []object {
	return keep(r.where(ports, "device_id", router.id()), func(port object) bool { return port["device_owner"] == routerInterface })
}

// routedSubnets are those of a router's interfaces and gateway.
func routedSubnets(r *request, router object) []object {
	var routed []object
	for _, port := range r.where(ports, "device_id", router.id()) {
		for _, id := range port.texts("fixed_ips.subnet_id") {
			routed = append(routed, r.get(subnets, id))
		}
	}
	return routed
}

func checkRoutable(r *request, router, subnet object) error {
	for _, other := range routedSubnets(r, router) {
		if other.id() == subnet.id() {
			return badRouterRequest("Router already has a port on subnet %s", subnet.id())
		}
		if prefixOf(other).Overlaps(prefixOf(subnet)) {
			return badRouterRequest("Cidr %s of subnet %s overlaps with cidr %s of subnet %s", subnet["cidr"], subnet.id(), other["cidr"], other.id())
		}
	}
	return nil
}

func badRouterRequest(format string, args ...any) error {
	return rejected("BadRequest", "Bad router request: "+format+".", args...)
}
