package sandbox

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

var ruleType = collection{
	kind:    rules,
	missing: missingAs("SecurityGroupRuleNotFound", "Security group rule %s does not exist"),
	fields: neutronFields.and(fields{
		"security_group_id":       required(shortText),
		"direction":               required(oneOf("ingress", "egress")),
		"ethertype":               fixed(etherType, "IPv4"),
		"protocol":                fixed(nullable(ruleProtocol), nil),
		"port_range_min":          fixed(nullable(rulePort), nil),
		"port_range_max":          fixed(nullable(rulePort), nil),
		"remote_ip_prefix":        fixed(nullable(remotePrefix), nil),
		"remote_group_id":         fixed(nullable(shortText), nil),
		"remote_address_group_id": fixed(nullable(unsimulated.check), nil),
		"description":             fixed(shortText, ""),
		"normalized_cidr":         readOnly(nil),
		"revision_number":         readOnly(0),
	}),
	create: createRule,
	view:   func(_ *request, _, shown object) { delete(shown, "tags") },
	remove: func(r *request, rule object) error {
		r.revise(groups, rule.text("security_group_id"), nil)
		return nil
	},
}

var protocolNumbers = map[string]int{
	"hopopt": 0, "ip": 0, "icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33,
	"ipv6-encap": 41, "ipv6-route": 43, "ipv6-frag": 44, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51,
	"ipv6-icmp": 58, "icmpv6": 58, "ipv6-nonxt": 59, "ipv6-opts": 60, "ospf": 89, "vrrp": 112,
	"pgm": 113, "sctp": 132, "udplite": 136,
}

// protocolNumber returns -1 for what is neither a protocol's name nor its number.
func protocolNumber(protocol string) int {
	if number, named := protocolNumbers[protocol]; named {
		return number
	}
	if number, err := strconv.ParseUint(protocol, 10, 8); err == nil {
		return int(number)
	}
	return -1
}

func protocolIn(protocol string, names ...string) bool {
	return slices.Contains(each(names, protocolNumber), protocolNumber(protocol))
}

func ruleProtocol(value any) (any, error) {
	protocol := strings.ToLower(textOf(value))
	if protocolNumber(protocol) < 0 {
		return nil, rejected("SecurityGroupRuleInvalidProtocol", "Security group rule protocol %v not supported. Only protocol names and integer representations [0 to 255] are supported.", value)
	}
	return protocol, nil
}

func etherType(value any) (any, error) {
	for _, known := range []string{"IPv4", "IPv6"} {
		if strings.EqualFold(textOf(value), known) {
			return known, nil
		}
	}
	return nil, rejected("SecurityGroupRuleInvalidEtherType", "Security group rule for ethertype '%v' not supported. Allowed values are ['IPv4', 'IPv6'].", value)
}

func rulePort(value any) (any, error) {
	port, err := integer(0, 65535)(value)
	if err != nil {
		return nil, rejected("SecurityGroupInvalidPortValue", "Invalid value for port %v", value)
	}
	return port, nil
}

func remotePrefix(value any) (any, error) {
	if value == "" {
		return nil, nil
	}
	if address, err := netip.ParseAddr(textOf(value)); err == nil {
		return netip.PrefixFrom(address, address.BitLen()).String(), nil
	}
	prefix, err := netip.ParsePrefix(textOf(value))
	if err != nil {
		return nil, rejected("InvalidCIDR", "Invalid CIDR %v given as IP prefix.", value)
	}
	return prefix.String(), nil
}

func createRule(r *request, rule object) error {
	if err := checkRulePorts(rule); err != nil {
		return err
	}
	protocol, prefix, isIPv4 := rule.text("protocol"), rule.text("remote_ip_prefix"), rule["ethertype"] == "IPv4"
	switch {
	case prefix != "" && rule["remote_group_id"] != nil:
		// The class is spelled as Neutron spells it.
		return rejected("SecurityGroupMultipleRemoteEntites", "Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided.")
	case prefix != "" && isIPv4 != (versionOf(prefix) == 4):
		return rejected("SecurityGroupRuleParameterConflict", "Conflicting value ethertype %s for CIDR %s", rule["ethertype"], prefix)
	case isIPv4 && protocolIn(protocol, "ipv6-encap", "ipv6-frag", "ipv6-icmp", "ipv6-nonxt", "ipv6-opts", "ipv6-route"):
		return rejected("SecurityGroupEthertypeConflictWithProtocol", "Invalid ethertype IPv4 for protocol %s.", protocol)
	case !isIPv4 && (protocol == "icmp" || protocol == "icmpv6"):
		rule["protocol"] = "ipv6-icmp"
	}
	if prefix != "" {
		rule["normalized_cidr"] = netip.MustParsePrefix(prefix).Masked().String()
	}
	// A range of every port is stored as no range.
	if rule.number("port_range_min") == 1 && rule.number("port_range_max") == 65535 {
		rule["port_range_min"], rule["port_range_max"] = nil, nil
	}
	for _, id := range append(rule.texts("security_group_id"), rule.texts("remote_group_id")...) {
		if _, err := r.find(groups, id); err != nil {
			return err
		}
	}
	for _, other := range r.where(rules, "security_group_id", rule.text("security_group_id")) {
		if ruleIdentity(other) == ruleIdentity(rule) {
			return clash("SecurityGroupRuleExists", "Security group rule already exists. Rule id is %s.", other.id())
		}
	}
	r.revise(groups, rule.text("security_group_id"), nil)
	return nil
}

// ruleIdentity is equal for two rules that Neutron takes for duplicates.
func ruleIdentity(rule object) string {
	prefix := rule.text("remote_ip_prefix")
	if prefix == "0.0.0.0/0" || prefix == "::/0" {
		prefix = ""
	}
	keys := []string{"direction", "ethertype", "port_range_min", "port_range_max", "remote_group_id"}
	return fmt.Sprintf("%q %q %d", each(keys, rule.text), prefix, protocolNumber(rule.text("protocol")))
}

func checkRulePorts(rule object) error {
	protocol, low, high := rule.text("protocol"), rule["port_range_min"], rule["port_range_max"]
	switch {
	case low == nil && high == nil:
	case protocol == "":
		return rejected("SecurityGroupProtocolRequiredWithPorts", "Must also specify protocol if port range is given.")
	case protocolIn(protocol, "tcp", "udp", "udplite", "sctp", "dccp"):
		if low == 0 || high == 0 {
			return rejected("SecurityGroupInvalidPortValue", "Invalid value for port 0")
		}
		if low == nil || rule.number("port_range_min") > rule.number("port_range_max") {
			return rejected("SecurityGroupInvalidPortRange", "For TCP/UDP protocols, port_range_min must be <= port_range_max")
		}
	case protocolIn(protocol, "icmp", "ipv6-icmp"):
		if largest := max(rule.number("port_range_min"), rule.number("port_range_max")); largest > 255 {
			return rejected("SecurityGroupInvalidIcmpValue", "Invalid value for ICMP type or code %d. It must be 0 to 255.", largest)
		}
		if low == nil {
			return rejected("SecurityGroupMissingIcmpType", "ICMP code (port-range-max) %d is provided but ICMP type (port-range-min) is missing.", high)
		}
	default:
		return rejected("SecurityGroupInvalidProtocolForPort", "Ports cannot be specified for protocol %d. Ports are only supported for DCCP, SCTP, TCP, UDP, UDPLITE.", protocolNumber(protocol))
	}
	return nil
}
