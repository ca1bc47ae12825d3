package neutron

import (
	"errors"
	"net/netip"
	"strconv"
	"strings"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// ruleProperties are common to a rule within a group and one on its own.
var ruleProperties = []resource.Property{
	{Name: "direction", Type: resource.String, Default: "ingress", Allowed: []any{"ingress", "egress"}, Doc: "Traffic into the port, or out of it."},
	{Name: "ethertype", Type: resource.String, Default: "IPv4", Allowed: []any{"IPv4", "IPv6"}, Doc: "The IP version."},
	{Name: "port_range_min", Type: resource.Integer, Check: resource.Between(0, 65535), Doc: "The first port, or the ICMP type."},
	{Name: "port_range_max", Type: resource.Integer, Check: resource.Between(0, 65535), Doc: "The last port, or the ICMP code."},
	{Name: "remote_ip_prefix", Type: resource.String, Check: plain.CheckIPOrCIDR, Doc: "The addresses at the other end; by default any."},
}

func (c *Client) securityGroupRule() *plain.Type {
	return declare(plain.Type{
		Collection: c.Rules,
		Features:   []plain.Feature{extension(securityGroups)},
		Declared: resource.Schema{
			Name: "OS::Neutron::SecurityGroupRule", Doc: "One rule of a security group, declared apart from it.",
			Properties: append([]resource.Property{
				{Name: "security_group", Type: resource.String, Required: true, Lookup: "neutron.security_group", Doc: "The group to add it to."},
				{Name: "description", Type: resource.String, Check: plain.CheckDescription, Doc: "What it is for."},
				{Name: "protocol", Type: resource.String, Default: "tcp", Check: checkProtocol, Doc: "A protocol's name or number."},
				{Name: "remote_group", Type: resource.String, Lookup: "neutron.security_group", Doc: "The group at the other end, in place of remote_ip_prefix."},
			}, ruleProperties...),
			Validate: func(in value.Value) []resource.Problem {
				return append(validateRule(in), plain.NotBoth(in, "remote_group", "remote_ip_prefix")...)
			},
			Claims: func(in value.Value) []resource.Claim {
				return plain.Claim("security_group", "rule", in.Get("security_group"), ruleKey(in.With("remote_group_id", in.Get("remote_group"))))
			},
		},
		Rename: map[string]string{"security_group": "security_group_id", "remote_group": "remote_group_id"},
	})
}

const icmp, icmpv6 = 1, 58

// protocolNumbers holds the names that Neutron takes for IP protocols.
var protocolNumbers = map[string]int{
	"hopopt": 0, "ip": 0, "icmp": icmp, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33, "ipv6-encap": 41,
	"ipv6-route": 43, "ipv6-frag": 44, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "icmpv6": icmpv6, "ipv6-icmp": icmpv6,
	"ipv6-nonxt": 59, "ipv6-opts": 60, "ospf": 89, "vrrp": 112, "pgm": 113, "sctp": 132, "udplite": 136,
}

func protocolNumber(protocol value.Value) (int, bool) {
	if number, ok := protocolNumbers[strings.ToLower(protocol.Str())]; ok {
		return number, true
	}
	number, err := strconv.ParseUint(protocol.Str(), 10, 8)
	return int(number), err == nil
}

func checkProtocol(v value.Value) error {
	if _, ok := protocolNumber(v); !ok {
		return errors.New("it must be a name such as tcp, udp or icmp, or a number from 0 to 255")
	}
	return nil
}

func validateRule(rule value.Value) []resource.Problem {
	first, last := rule.Get("port_range_min"), rule.Get("port_range_max")
	protocol, known := protocolNumber(rule.Get("protocol"))
	switch {
	case rule.Get("protocol").IsZero() && (plain.Given(first) || plain.Given(last)):
		return plain.Problem("port_range_min", "a rule with ports needs a protocol", "add protocol: tcp, or another")
	case known && protocol != icmp && protocol != icmpv6 && first.IsNumber() && last.IsNumber() && first.Int() > last.Int():
		return plain.Problem("port_range_min", "the range of ports ends before it starts", "swap port_range_min and port_range_max")
	default:
		return nil
	}
}

// ruleKey is equal for the rules that Neutron takes for the same.
func ruleKey(rule value.Value) value.Value {
	protocol, prefix, group := rule.Get("protocol"), rule.Get("remote_ip_prefix"), rule.Get("remote_group_id")
	if number, ok := protocolNumber(protocol); ok {
		if number == icmp && rule.Get("ethertype").Str() == "IPv6" {
			number = icmpv6
		}
		protocol = value.Int(number)
	} else if protocol.IsZero() {
		protocol = value.Null
	}
	if address, err := netip.ParseAddr(prefix.Str()); err == nil {
		prefix = value.String(netip.PrefixFrom(address, address.BitLen()).String())
	} else if cidr, err := netip.ParsePrefix(prefix.Str()); prefix.IsZero() || err == nil && cidr.Bits() == 0 {
		prefix = value.Null
	}
	if group.IsZero() {
		group = value.Null
	}
	first, last := rule.Get("port_range_min"), rule.Get("port_range_max")
	if first.Int() == 1 && last.Int() == 65535 { // Neutron stores every port as no range
		first, last = value.Null, value.Null
	}
	return value.List(rule.Get("direction"), rule.Get("ethertype"), protocol, first, last, prefix, group, rule.Get("remote_address_group_id"))
}

func sameRuleAs(rule value.Value) func(value.Value) bool {
	key := ruleKey(rule)
	return func(other value.Value) bool { return value.Equal(key, ruleKey(other)) }
}
