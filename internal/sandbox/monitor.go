package sandbox

import "math"

var monitorType = collection{
	kind:    monitors,
	missing: octaviaMissing("Health Monitor"),
	filters: map[string]string{"pool_id": "_pool"},
	fields: octaviaFields.and(fields{
		"pool_id":          required(identifier),
		"type":             required(oneOf("HTTP", "HTTPS", "PING", "TCP", "TLS-HELLO", "UDP-CONNECT", "SCTP")),
		"delay":            required(integer(0, math.MaxInt32)).on(onCreate | onUpdate),
		"timeout":          required(integer(0, math.MaxInt32)).on(onCreate | onUpdate),
		"max_retries":      required(integer(1, 10)).on(onCreate | onUpdate),
		"max_retries_down": mutable(integer(1, 10), 3),
		"http_method":      mutable(oneOf("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH"), nil),
		"url_path":         mutable(matching("URL path", `/\S*`), nil),
		"expected_codes":   mutable(matching("list or range of status codes", `\d{3}(\s*,\s*\d{3})*|\d{3}-\d{3}`), nil),
		"http_version":     mutable(httpVersion, nil),
		"domain_name":      mutable(text(1, 255), nil),
	}),
	create: createMonitor,
	update: func(_ *request, _, _, monitor object) error { return checkMonitor(monitor) },
	view: func(r *request, monitor, shown object) {
		shown["pools"] = references(r.get(pools, monitor.text("_pool")))
	},
}

func httpVersion(value any) (any, error) {
	if version, known := map[string]float64{"1": 1, "1.0": 1, "1.1": 1.1}[textOf(value)]; known {
		return version, nil
	}
	return oneOf("1.0", "1.1")(value)
}

func createMonitor(r *request, monitor object) error {
	pool, err := placeUnder(r, monitor, pools, monitor.text("pool_id"))
	if err != nil {
		return err
	}
	delete(monitor, "pool_id")
	monitor["_pool"] = pool.id()
	probe, overTCP := monitor.text("type"), transportOf(pool) == "TCP"
	switch datagrams := probe == "UDP-CONNECT" || probe == "SCTP"; {
	case overTCP && datagrams:
		return validationFailure("The %s type is only supported for pools of type UDP/SCTP.", probe)
	case !overTCP && !datagrams && probe != "TCP" && probe != "HTTP":
		return validationFailure("The associated pool protocol is %s, so only a UDP-CONNECT/SCTP/TCP/HTTP health monitor is supported.", pool["protocol"])
	case r.count(monitors, "_pool", pool.id()) > 0:
		return conflict("This pool already has a health monitor")
	}
	return checkMonitor(monitor)
}

// checkMonitor also gives an HTTP monitor its defaults.
func checkMonitor(monitor object) error {
	defaults := object{"http_method": "GET", "url_path": "/", "expected_codes": "200", "http_version": nil, "domain_name": nil}
	speaksHTTP := monitor["type"] == "HTTP" || monitor["type"] == "HTTPS"
	for _, option := range defaults.keys() {
		switch {
		case !speaksHTTP && monitor[option] != nil:
			return badRequest("%s is not a valid option for health monitors of type %s", option, monitor["type"])
		case speaksHTTP && monitor[option] == nil:
			monitor[option] = defaults[option]
		}
	}
	if monitor["domain_name"] != nil && monitor.text("http_version") != "1.1" {
		return validationFailure("'http_version' 1.1 must be specified when 'domain_name' is provided.")
	}
	return nil
}
