package sandbox

import (
	"net/http"
	"slices"
)

// interfaceRequest reads a call to add or remove an interface.
func interfaceRequest(r *request) (router object, subnetID, portID string, err error) {
	if router, err = r.find(routers, r.http.PathValue("id")); err != nil {
		return nil, "", "", err
	}
	subnetID, portID = r.body.text("subnet_id"), r.body.text("port_id")
	if subnetID == "" && portID == "" {
		err = badRouterRequest("Either subnet_id or port_id must be specified")
	}
	return router, subnetID, portID, err
}

func interfaceReply(r *request, router, port object) (reply, error) {
	r.revise(routers, router.id(), nil)
	subnetIDs := port.texts("fixed_ips.subnet_id")
	return replyOK(object{
		"id": router.id(), "tenant_id": port["tenant_id"], "port_id": port.id(), "network_id": port["network_id"],
		"subnet_id": first(port.children("fixed_ips"))["subnet_id"], "subnet_ids": subnetIDs,
	})
}

func addRouterInterface(r *request) (reply, error) {
	router, subnetID, portID, err := interfaceRequest(r)
	var port object
	switch {
	case err != nil:
	case subnetID != "" && portID != "":
		err = badRouterRequest("Cannot specify both subnet-id and port-id")
	case subnetID != "":
		port, err = plugSubnet(r, router, subnetID)
	default:
		port, err = plugPort(r, router, portID)
	}
	if err != nil {
		return reply{}, err
	}
	return interfaceReply(r, router, port)
}

func plugSubnet(r *request, router object, subnetID string) (object, error) {
	subnet, err := r.find(subnets, subnetID)
	if err != nil {
		return nil, err
	}
	if subnet["gateway_ip"] == nil {
		return nil, badRouterRequest("Subnet for router interface must have a gateway IP")
	}
	if subnet["ipv6_ra_mode"] == nil && subnet["ipv6_address_mode"] != nil {
		return nil, badRouterRequest("IPv6 subnet %s configured to receive RAs from an external router cannot be added to Neutron Router", subnetID)
	}
	if err := checkRoutable(r, router, subnet); err != nil {
		return nil, err
	}
	return r.insert(ports, object{
		"network_id": subnet["network_id"], "device_id": router.id(), "device_owner": routerInterface,
		"fixed_ips": []object{fixedIP(subnet, addressOf(subnet, "gateway_ip"))},
	})
}

func plugPort(r *request, router object, portID string) (object, error) {
	port, err := r.find(ports, portID)
	if err != nil {
		return nil, err
	}
	if port.text("device_id") != "" {
		return nil, clash("PortInUse", "Unable to complete operation on port %s for network %s. Port already has an attached device %s.", portID, port["network_id"], port["device_id"])
	}
	subnetIDs := port.texts("fixed_ips.subnet_id")
	if len(subnetIDs) == 0 {
		return nil, badRouterRequest("Router port must have at least one fixed IP")
	}
	for _, id := range subnetIDs {
		if err := checkRoutable(r, router, r.get(subnets, id)); err != nil {
			return nil, err
		}
	}
	return r.revise(ports, portID, object{"device_id": router.id(), "device_owner": routerInterface}), nil
}

// removeRouterInterface deletes the interface's port, even one that the caller made.
func removeRouterInterface(r *request) (reply, error) {
	router, subnetID, portID, err := interfaceRequest(r)
	if err != nil {
		return reply{}, err
	}
	onSubnet := func(port object) bool { return slices.Contains(port.texts("fixed_ips.subnet_id"), subnetID) }
	port := first(keep(interfacesOf(r, router), onSubnet))
	if portID != "" {
		if port = lookup(interfacesOf(r, router), "id", portID); port == nil {
			return reply{}, refuse(http.StatusNotFound, "RouterInterfaceNotFound", "Router %s does not have an interface with id %s", router.id(), portID)
		}
		if subnetID != "" && !onSubnet(port) {
			return reply{}, rejected("SubnetMismatchForPort", "Subnet on port %s does not match the requested subnet %s.", portID, subnetID)
		}
	}
	if port == nil {
		if _, err := r.find(subnets, subnetID); err != nil {
			return reply{}, err
		}
		return reply{}, refuse(http.StatusNotFound, "RouterInterfaceNotFoundForSubnet", "Router %s has no interface on subnet %s", router.id(), subnetID)
	}
	for _, id := range port.texts("fixed_ips.subnet_id") {
		if err := checkInterfaceUnused(r, router, r.get(subnets, id)); err != nil {
			return reply{}, err
		}
	}
	destroyPort(r, port.id())
	return interfaceReply(r, router, port)
}

func checkInterfaceUnused(r *request, router, subnet object) error {
	const format = "Router interface for subnet %s on router %s cannot be deleted, as it is required by one or more %s."
	within := func(key string) func(object) bool {
		return func(o object) bool { return prefixOf(subnet).Contains(addressOf(o, key)) }
	}
	if slices.ContainsFunc(r.where(floatingIPs, "router_id", router.id()), within("fixed_ip_address")) {
		return clash("RouterInterfaceInUseByFloatingIP", format, subnet.id(), router.id(), "floating IPs")
	}
	if slices.ContainsFunc(router.children("routes"), within("nexthop")) {
		return clash("RouterInterfaceInUseByRoute", format, subnet.id(), router.id(), "routes")
	}
	return nil
}
