package elb

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// defaults returns the attributes that an object with these inputs starts with. AWS
// has no call that resets one, so only a key whose default is known can be set.
type defaults func(inputs value.Value) map[string]string

func attributesProperty(name string, initial defaults) []resource.Property {
	keys := value.Of(slices.Sorted(maps.Keys(initial(value.Null)))).Native().([]any)
	return plain.Structs(name, plain.Required(plain.OneOf("Key", keys...)), plain.Text("Value"))
}

// attributesStep sets the attributes that a property lists, and resets those that it no longer does.
func attributesStep[T any](property string, initial defaults, set func(context.Context, plain.Edit[T], map[string]string) error) plain.Step[T] {
	return plain.Step[T]{Properties: []string{property}, AfterCreate: true, Apply: func(ctx context.Context, e plain.Edit[T]) error {
		attributes, initially := map[string]string{}, initial(e.Inputs)
		for _, dropped := range e.Dropped(property) {
			key := dropped.Get("Key").Str()
			attributes[key] = initially[key]
		}
		maps.Copy(attributes, plain.TagMap(e.Inputs.Get(property)))
		if len(attributes) == 0 {
			return nil
		}
		return set(ctx, e, attributes)
	}}
}

func balancerDefaults(inputs value.Value) map[string]string {
	attributes := map[string]string{
		"client_keep_alive.seconds":                                "3600",
		"deletion_protection.enabled":                              "false",
		"dns_record.client_routing_policy":                         "any_availability_zone",
		"idle_timeout.timeout_seconds":                             "60",
		"ipv6.deny_all_igw_traffic":                                strconv.FormatBool(inputs.Get("Scheme").Str() == "internal"),
		"load_balancing.cross_zone.enabled":                        strconv.FormatBool(inputs.Get("Type").Str() == "application"),
		"routing.http.desync_mitigation_mode":                      "defensive",
		"routing.http.drop_invalid_header_fields.enabled":          "false",
		"routing.http.preserve_host_header.enabled":                "false",
		"routing.http.x_amzn_tls_kx.enabled":                       "false",
		"routing.http.x_amzn_tls_version_and_cipher_suite.enabled": "false",
		"routing.http.xff_client_port.enabled":                     "false",
		"routing.http.xff_header_processing.mode":                  "append",
		"routing.http2.enabled":                                    "true",
		"secondary_ips.auto_assigned.per_subnet":                   "0",
		"waf.fail_open.enabled":                                    "false",
		"zonal_shift.config.enabled":                               "false",
	}
	for _, log := range []string{"access_logs", "connection_logs", "health_check_logs"} {
		attributes[log+".s3.enabled"], attributes[log+".s3.bucket"], attributes[log+".s3.prefix"] = "false", "", ""
	}
	return attributes
}

func targetGroupDefaults(inputs value.Value) map[string]string {
	protocol, stickiness := inputs.Get("Protocol").Str(), "source_ip"
	switch protocol {
	case "", "HTTP", "HTTPS":
		stickiness = "lb_cookie"
	case "GENEVE":
		stickiness = "source_ip_dest_ip_proto"
	}
	hidesClient := inputs.Get("TargetType").Str() == "ip" && (protocol == "TCP" || protocol == "TLS")
	return map[string]string{
		"deregistration_delay.connection_termination.enabled": strconv.FormatBool(strings.HasSuffix(protocol, "UDP")),
		"deregistration_delay.timeout_seconds":                "300",
		"lambda.multi_value_headers.enabled":                  "false",
		"load_balancing.algorithm.anomaly_mitigation":         "off",
		"load_balancing.algorithm.type":                       "round_robin",
		"load_balancing.cross_zone.enabled":                   "use_load_balancer_configuration",
		"preserve_client_ip.enabled":                          strconv.FormatBool(!hidesClient),
		"proxy_protocol_v2.enabled":                           "false",
		"routing.http2.rst_stream_error_forwarding.enabled":   "false",
		"send_tcp_reset.on_deregistration.enabled":            "false",
		"send_tcp_reset.on_unhealthy.enabled":                 "false",
		"slow_start.duration_seconds":                         "0",
		"stickiness.app_cookie.cookie_name":                   "",
		"stickiness.app_cookie.duration_seconds":              "86400",
		"stickiness.enabled":                                  "false",
		"stickiness.lb_cookie.duration_seconds":               "86400",
		"stickiness.type":                                     stickiness,
		"target_failover.on_deregistration":                   "no_rebalance",
		"target_failover.on_unhealthy":                        "no_rebalance",
		"waf.http2.traffic_inspection_behavior":               "inspect_immediately",

		"target_group_health.dns_failover.minimum_healthy_targets.count":                 "1",
		"target_group_health.dns_failover.minimum_healthy_targets.percentage":            "off",
		"target_group_health.unhealthy_state_routing.minimum_healthy_targets.count":      "1",
		"target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage": "off",
		"target_health_state.unhealthy.connection_termination.enabled":                   strconv.FormatBool(!strings.HasSuffix(protocol, "UDP")),
		"target_health_state.unhealthy.draining_interval_seconds":                        "0",
	}
}
