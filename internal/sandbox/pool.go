package sandbox

import (
	"math"
	"net/http"
	"slices"
)

var poolType = collection{
	kind:    pools,
	missing: octaviaMissing("Pool"),
	filters: map[string]string{"loadbalancer_id": "_balancer", "load_balancer_id": "_balancer", "listener_id": ""},
	fields: octaviaFields.and(fields{
		"description":     mutable(shortText, ""),
		"loadbalancer_id": fixed(identifier, absent),
		"listener_id":     fixed(identifier, absent),
		"protocol":        required(oneOf("HTTP", "HTTPS", "PROXY", "PROXYV2", "TCP", "UDP", "SCTP")),
		"lb_algorithm":    required(oneOf("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT")).on(onCreate | onUpdate),
		"session_persistence": mutable(record(fields{
			"type":                    required(oneOf("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE")),
			"cookie_name":             fixed(nullable(shortText), nil),
			"persistence_timeout":     fixed(nullable(integer(0, math.MaxInt32)), nil),
			"persistence_granularity": fixed(nullable(ipAddress), nil),
		}), nil),
		"tls_enabled":          mutable(boolean, false),
		"healthmonitor":        unsimulated,
		"members":              fixed(list(unsimulated.check), absent),
		"tls_container_ref":    unsimulatedOrNull,
		"ca_tls_container_ref": unsimulatedOrNull,
		"crl_container_ref":    unsimulatedOrNull,
		"tls_ciphers":          unsimulatedOrNull,
		"tls_versions":         unsimulatedOrNull,
		"alpn_protocols":       unsimulatedOrNull,
	}),
	create: createPool,
	update: func(_ *request, _, _, pool object) error { return checkPool(pool) },
	view: func(r *request, pool, shown object) {
		shown["loadbalancers"] = references(r.get(balancers, pool.text("_balancer")))
		shown["listeners"] = references(r.where(listeners, "default_pool_id", pool.id())...)
		shown["members"] = references(r.where(members, "_pool", pool.id())...)
		if monitor := first(r.where(monitors, "_pool", pool.id())); monitor != nil {
			shown["healthmonitor_id"] = monitor.id()
		}
	},
}

var memberType = collection{
	kind:    members,
	missing: octaviaMissing("Member"),
	fields: octaviaFields.and(fields{
		"address":         required(ipAddress),
		"protocol_port":   required(portNumber),
		"subnet_id":       fixed(identifier, nil),
		"weight":          mutable(integer(0, 256), 1),
		"backup":          mutable(boolean, false),
		"monitor_address": mutable(ipAddress, nil),
		"monitor_port":    mutable(portNumber, nil),
	}),
	create: createMember,
}

// poolProtocols lists what each listener protocol can forward to.
var poolProtocols = map[string][]string{
	"HTTP":  {"HTTP", "PROXY", "PROXYV2"},
	"HTTPS": {"HTTPS", "TCP", "PROXY", "PROXYV2"},
	"TCP":   {"HTTP", "HTTPS", "TCP", "PROXY", "PROXYV2"},
	"UDP":   {"UDP"},
	"SCTP":  {"SCTP"},
}

func checkProtocols(listener, pool object) error {
	if !slices.Contains(poolProtocols[listener.text("protocol")], pool.text("protocol")) {
		return validationFailure("The pool protocol '%s' is invalid while the listener protocol is '%s'.", pool["protocol"], listener["protocol"])
	}
	return nil
}

func createPool(r *request, pool object) error {
	balancerID, listenerID := pool.text("loadbalancer_id"), pool.text("listener_id")
	delete(pool, "loadbalancer_id")
	delete(pool, "listener_id")
	if balancerID == "" && listenerID == "" {
		return validationFailure("Must provide at least one of: loadbalancer_id, listener_id")
	}
	if err := checkPool(pool); err != nil {
		return err
	}
	if listenerID == "" {
		_, err := placeUnder(r, pool, balancers, balancerID)
		return err
	}
	listener, err := placeUnder(r, pool, listeners, listenerID)
	if err != nil {
		return err
	}
	if balancerID != "" && listener["_balancer"] != balancerID {
		return validationFailure("Listener %s does not belong to load balancer %s.", listenerID, balancerID)
	}
	if err := checkProtocols(listener, pool); err != nil {
		return err
	}
	if listener["default_pool_id"] != nil {
		return conflict("This listener already has a default pool")
	}
	r.patch(listeners, listenerID, object{"default_pool_id": pool.id()})
	return nil
}

func checkPool(pool object) error {
	persistence, overTCP := pool.child("session_persistence"), transportOf(pool) == "TCP"
	byAppCookie, hasCookie := persistence["type"] == "APP_COOKIE", persistence.text("cookie_name") != ""
	switch {
	case pool["lb_algorithm"] == "SOURCE_IP_PORT":
		return refuse(http.StatusNotImplemented, "", "Provider 'amphora' does not support a requested option: Amphora provider does not support SOURCE_IP_PORT algorithm.")
	case byAppCookie && !hasCookie:
		return validationFailure("Field 'cookie_name' must be specified when using the 'APP_COOKIE' session persistence type.")
	case hasCookie && !byAppCookie:
		return validationFailure("Field 'cookie_name' can only be specified with session persistence of type 'APP_COOKIE'.")
	case !overTCP && persistence != nil && persistence["type"] != "SOURCE_IP":
		return validationFailure("Session persistence of type %s is not supported for UDP/SCTP protocol pools.", persistence["type"])
	case overTCP && (persistence["persistence_timeout"] != nil || persistence["persistence_granularity"] != nil):
		return validationFailure("persistence_timeout and persistence_granularity is only for UDP and SCTP protocol pools.")
	}
	return nil
}

func createMember(r *request, member object) error {
	if id := member.text("subnet_id"); id != "" && r.own(subnets, id) == nil {
		return badRequest("Subnet %s not found.", id)
	}
	pool, err := placeUnder(r, member, pools, r.http.PathValue("pool"))
	if err != nil {
		return err
	}
	for _, other := range r.where(members, "address", member.text("address")) {
		if other["_pool"] == pool.id() && other.number("protocol_port") == member.number("protocol_port") {
			return conflict("Another member on this pool is already using ip %s on protocol_port %d", member["address"], member.number("protocol_port"))
		}
	}
	member["_pool"] = pool.id()
	if r.count(monitors, "_pool", pool.id()) == 0 {
		member["operating_status"] = "NO_MONITOR"
	}
	return nil
}
