package sandbox

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
)

var (
	portNumber   = integer(1, 65535)
	milliseconds = integer(0, math.MaxInt32)
	// unsimulatedOrNull is shown as null, and refused with any other value.
	unsimulatedOrNull = mutable(unsimulated.check, nil)
)

var balancerType = collection{
	kind:    balancers,
	missing: octaviaMissing("Load Balancer"),
	fields: octaviaFields.and(fields{
		"description":       mutable(shortText, ""),
		"vip_subnet_id":     fixed(identifier, nil),
		"vip_network_id":    fixed(identifier, nil),
		"vip_port_id":       fixed(identifier, nil),
		"vip_address":       fixed(ipAddress, nil),
		"provider":          fixed(shortText, "amphora"),
		"flavor_id":         fixed(identifier, nil),
		"availability_zone": fixed(shortText, nil),
		"vip_qos_policy_id": unsimulatedOrNull,
		"additional_vips":   fixed(list(unsimulated.check), none),
		"listeners":         fixed(list(unsimulated.check), absent),
		"pools":             fixed(list(unsimulated.check), absent),
	}),
	create: createBalancer,
	view: func(r *request, balancer, shown object) {
		shown["listeners"] = references(r.where(listeners, "_balancer", balancer.id())...)
		shown["pools"] = references(r.where(pools, "_balancer", balancer.id())...)
	},
}

var listenerType = collection{
	kind:    listeners,
	missing: octaviaMissing("Listener"),
	filters: map[string]string{"loadbalancer_id": "_balancer", "load_balancer_id": "_balancer"},
	fields: octaviaFields.and(fields{
		"description":      mutable(shortText, ""),
		"loadbalancer_id":  required(identifier),
		"protocol":         required(oneOf("HTTP", "HTTPS", "TCP", "UDP", "SCTP", "TERMINATED_HTTPS", "PROMETHEUS")),
		"protocol_port":    required(portNumber),
		"default_pool_id":  mutable(identifier, nil),
		"connection_limit": mutable(integer(-1, math.MaxInt32), -1),
		"allowed_cidrs":    mutable(list(cidr), nil),
		"insert_headers": mutable(dictionary(
			oneOf("X-Forwarded-For", "X-Forwarded-Port", "X-Forwarded-Proto"), matching("flag", `(?i)true|false`)), object{}),
		"timeout_client_data":         mutable(milliseconds, 50000),
		"timeout_member_connect":      mutable(milliseconds, 5000),
		"timeout_member_data":         mutable(milliseconds, 50000),
		"timeout_tcp_inspect":         mutable(milliseconds, 0),
		"client_authentication":       mutable(oneOf("NONE"), "NONE"),
		"sni_container_refs":          mutable(list(unsimulated.check), none),
		"l7policies":                  fixed(list(unsimulated.check), none),
		"default_pool":                unsimulated,
		"default_tls_container_ref":   unsimulatedOrNull,
		"client_ca_tls_container_ref": unsimulatedOrNull,
		"client_crl_container_ref":    unsimulatedOrNull,
		"tls_ciphers":                 unsimulatedOrNull,
		"tls_versions":                unsimulatedOrNull,
		"alpn_protocols":              unsimulatedOrNull,
	}),
	create: createListener,
	update: func(r *request, _, _, listener object) error { return checkListener(r, listener) },
	view: func(r *request, listener, shown object) {
		shown["loadbalancers"] = references(r.get(balancers, listener.text("_balancer")))
	},
}

func createBalancer(r *request, balancer object) error {
	switch provider := balancer["provider"]; {
	case provider != "amphora" && provider != "octavia":
		return badRequest("Provider '%s' is not enabled.", provider)
	case balancer["flavor_id"] != nil:
		return validationFailure("Invalid flavor_id.")
	case balancer["availability_zone"] != nil:
		return validationFailure("Invalid availability zone.")
	}
	subnet, err := vipSubnet(r, balancer)
	if err != nil {
		return err
	}
	if r.atQuota(balancers) {
		return forbidden("Quota has been met for resources: Load Balancer")
	}
	port := r.get(ports, balancer.text("vip_port_id"))
	if port == nil {
		wanted := object{"subnet_id": subnet.id()}
		if balancer["vip_address"] != nil {
			wanted["ip_address"] = balancer["vip_address"]
		}
		port, err = r.insert(ports, object{
			"name": "octavia-lb-" + balancer.id(), "network_id": subnet["network_id"], "fixed_ips": []object{wanted},
			"admin_state_up": false, "device_owner": "Octavia", "device_id": "lb-" + balancer.id(),
		})
		if err != nil {
			// Octavia passes on even a client's mistake, such as a taken address, as its own failure.
			return refuse(http.StatusInternalServerError, "", "Provider '%s' reports error: %v", balancer["provider"], err)
		}
		balancer["_made_port"] = true
	}
	balancer["_balancer"] = balancer.id()
	balancer["vip_port_id"], balancer["vip_subnet_id"], balancer["vip_network_id"] = port.id(), subnet.id(), subnet["network_id"]
	balancer["vip_address"] = cmp.Or(balancer["vip_address"], lookup(port.children("fixed_ips"), "subnet_id", subnet.id())["ip_address"])
	return nil
}

// vipSubnet finds the one subnet that agrees with all that is said about the VIP.
func vipSubnet(r *request, balancer object) (object, error) {
	named := map[kind]object{}
	for _, k := range []kind{ports, networks, subnets} {
		if id := balancer.text("vip_" + string(k) + "_id"); id != "" {
			if named[k] = r.get(k, id); !r.sees(named[k]) {
				return nil, badRequest("%s %s not found.", strings.ToUpper(string(k[:1]))+string(k[1:]), id)
			}
		}
	}
	if len(named) == 0 {
		return nil, validationFailure("VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.")
	}
	port, subnet, address := named[ports], named[subnets], addressOf(balancer, "vip_address")
	networkID := cmp.Or(named[networks].id(), port.text("network_id"), subnet.text("network_id"))
	candidates := keep(r.where(subnets, "network_id", networkID), func(s object) bool {
		if subnet != nil && s.id() != subnet.id() {
			return false
		}
		if port != nil {
			return slices.ContainsFunc(port.children("fixed_ips"), func(ip object) bool {
				return ip["subnet_id"] == s.id() && (!address.IsValid() || addressOf(ip, "ip_address") == address)
			})
		}
		return subnet != nil || !address.IsValid() || prefixOf(s).Contains(address)
	})
	switch {
	case len(candidates) == 0:
		return nil, validationFailure("Supplied network or port does not contain a matching subnet.")
	case len(candidates) > 1 && port != nil:
		return nil, validationFailure("VIP port's subnet could not be determined. Please specify either a VIP subnet or address.")
	}
	if ipv4 := lookup(candidates, "ip_version", "4"); ipv4 != nil {
		return ipv4, nil
	}
	return candidates[0], nil
}

func createListener(r *request, listener object) error {
	if listener["protocol"] == "TERMINATED_HTTPS" {
		return validationFailure("An SNI or default certificate container reference must be provided for TERMINATED_HTTPS protocol listeners.")
	}
	balancer, err := placeUnder(r, listener, balancers, listener.text("loadbalancer_id"))
	if err != nil {
		return err
	}
	delete(listener, "loadbalancer_id")
	for _, other := range r.where(listeners, "_balancer", balancer.id()) {
		if other.number("protocol_port") == listener.number("protocol_port") && transportOf(other) == transportOf(listener) {
			return conflict("Another Listener on this Load Balancer is already using protocol %s and protocol_port %d", other["protocol"], other.number("protocol_port"))
		}
	}
	return checkListener(r, listener)
}

// transportOf is the protocol below that of a listener or pool.
func transportOf(o object) string {
	if protocol := o.text("protocol"); protocol == "UDP" || protocol == "SCTP" {
		return protocol
	}
	return "TCP"
}

func checkListener(r *request, listener object) error {
	if len(listener.child("insert_headers")) > 0 && listener["protocol"] != "HTTP" {
		return badRequest("insert_headers is not a valid option for a %s protocol listener.", listener["protocol"])
	}
	if len(listener.texts("allowed_cidrs")) == 0 {
		listener["allowed_cidrs"] = nil
	}
	vip := r.get(balancers, listener.text("_balancer")).text("vip_address")
	for _, allowed := range listener.texts("allowed_cidrs") {
		if versionOf(allowed) != versionOf(vip) {
			return validationFailure("CIDR %s IP version incompatible with all VIPs ['%s'] IP version.", allowed, vip)
		}
	}
	id := listener.text("default_pool_id")
	if id == "" {
		return nil
	}
	pool := r.get(pools, id)
	if pool["_balancer"] != listener["_balancer"] {
		return r.collections[pools].missing(id)
	}
	return checkProtocols(listener, pool)
}

func getStatusTree(r *request) (reply, error) {
	balancer, err := findOctavia(r, balancers, r.http.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	status := func(o object, more ...string) object {
		return o.only(append(more, "id", "name", "provisioning_status", "operating_status")...)
	}
	poolStatus := func(pool object) object {
		shown := status(pool)
		shown["members"] = each(r.where(members, "_pool", pool.id()), func(member object) object {
			return status(member, "address", "protocol_port")
		})
		if monitor := first(r.where(monitors, "_pool", pool.id())); monitor != nil {
			shown["health_monitor"] = status(monitor, "type")
		}
		return shown
	}
	tree := status(balancer)
	tree["listeners"] = each(r.where(listeners, "_balancer", balancer.id()), func(listener object) object {
		return status(listener).with(object{"pools": each(r.where(pools, "id", listener.text("default_pool_id")), poolStatus)})
	})
	return replyOK(object{"statuses": object{"loadbalancer": tree}})
}
