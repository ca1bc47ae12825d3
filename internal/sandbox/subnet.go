package sandbox

import (
	"fmt"
	"net/netip"
	"slices"
)

var (
	ipv6Mode  = oneOf("slaac", "dhcpv6-stateful", "dhcpv6-stateless")
	routeList = emptyIfNull(set(record(fields{"destination": required(networkCIDR), "nexthop": required(ipAddress)})))
)

var subnetType = collection{
	kind:    subnets,
	missing: missingAs("SubnetNotFound", "Subnet %s could not be found."),
	fields: neutronFields.and(fields{
		"name":                   mutable(shortText, ""),
		"network_id":             required(identifier),
		"ip_version":             required(ipVersion),
		"cidr":                   fixed(subnetCIDR, absent),
		"gateway_ip":             optional(nullable(ipAddress)),
		"allocation_pools":       optional(list(record(fields{"start": required(ipAddress), "end": required(ipAddress)}))),
		"enable_dhcp":            mutable(boolean, true),
		"dns_nameservers":        mutable(emptyIfNull(set(ipAddress)), none),
		"host_routes":            mutable(routeList, none),
		"ipv6_ra_mode":           fixed(ipv6Mode, nil),
		"ipv6_address_mode":      fixed(ipv6Mode, nil),
		"subnetpool_id":          fixed(nullable(unsimulated.check), nil),
		"prefixlen":              unsimulated,
		"use_default_subnetpool": unsimulated,
		"service_types":          mutable(list(unsimulated.check), none),
		"revision_number":        readOnly(0),
	}),
	create: createSubnet,
	update: func(r *request, old, _, subnet object) error {
		if gateway := old.text("gateway_ip"); subnet["gateway_ip"] != nil && subnet["gateway_ip"] != gateway {
			if port := portAt(r, old, gateway); isRouterInterface(r, port) {
				return clash("GatewayIpInUse", "Current gateway ip %s already in use by port %s. Unable to update.", gateway, port.id())
			}
		}
		return checkSubnet(subnet)
	},
	remove: removeSubnet,
}

func ipVersion(value any) (any, error) {
	if version := textOf(value); version != "4" && version != "6" {
		return nil, fmt.Errorf("%s is not in valid_values", version)
	}
	return integer(4, 6)(value)
}

// networkCIDR refuses a prefix that has host bits set.
func networkCIDR(value any) (any, error) {
	prefix, err := cidr(value)
	if given, _ := netip.ParsePrefix(textOf(value)); err == nil && given != given.Masked() {
		return nil, fmt.Errorf("'%v' is not a recognized CIDR, '%v' is recommended", value, prefix)
	}
	return prefix, err
}

func subnetCIDR(value any) (any, error) {
	prefix, err := cidr(value)
	if err != nil {
		return nil, invalidInput("%v is not in a CIDR format", value)
	}
	return prefix, nil
}

func createSubnet(r *request, subnet object) error {
	network, err := ownNetwork(r, subnet.text("network_id"), subnets)
	if err != nil {
		return err
	}
	if !subnet.has("cidr") {
		return rejected("BadRequest", "Bad subnets request: a subnetpool must be specified in the absence of a cidr.")
	}
	prefix := prefixOf(subnet)
	if !subnet.has("gateway_ip") {
		// IPv6 has no network address to skip.
		subnet["gateway_ip"] = prefix.Addr().String()
		if prefix.Addr().Is4() {
			subnet["gateway_ip"] = prefix.Addr().Next().String()
		}
	}
	if len(subnet.children("allocation_pools")) == 0 {
		subnet["allocation_pools"] = defaultPools(prefix, addressOf(subnet, "gateway_ip"))
	}
	if err := checkSubnet(subnet); err != nil {
		return err
	}
	for _, other := range r.where(subnets, "network_id", network.id()) {
		if prefixOf(other).Overlaps(prefix) {
			return invalidInput("Requested subnet with cidr: %s for network: %s overlaps with another subnet", prefix, network.id())
		}
	}
	if autoAddressed(subnet) {
		for _, port := range r.where(ports, "network_id", network.id()) {
			if !isRouterInterface(r, port) {
				r.revise(ports, port.id(), object{"fixed_ips": append(port.children("fixed_ips"), autoAddress(subnet, port))})
			}
		}
	}
	r.revise(networks, network.id(), nil)
	return nil
}

func defaultPools(prefix netip.Prefix, gateway netip.Addr) []object {
	hosts := hostsOf(prefix)
	spans := []span{hosts}
	if hosts.contains(gateway) {
		spans = []span{{hosts.start, gateway.Prev()}, {gateway.Next(), hosts.end}}
	}
	return each(keep(spans, span.valid), func(s span) object {
		return object{"start": s.start.String(), "end": s.end.String()}
	})
}

func checkSubnet(subnet object) error {
	prefix, gateway, version := prefixOf(subnet), addressOf(subnet, "gateway_ip"), subnet.number("ip_version")
	for _, path := range []string{"cidr", "gateway_ip", "host_routes.destination", "host_routes.nexthop"} {
		for _, value := range subnet.texts(path) {
			if versionOf(value) != version {
				return invalidInput("%s '%s' does not match the ip_version '%d'", path, value, version)
			}
		}
	}
	switch {
	case prefix.Bits() == 0:
		return invalidInput("0 is not allowed as CIDR prefix length")
	case subnet.flag("enable_dhcp") && prefix.Bits() > prefix.Addr().BitLen()-2:
		return invalidInput("Subnet has a prefix length that is incompatible with DHCP service enabled")
	case subnet.flag("enable_dhcp") && (prefix.Addr().IsMulticast() || prefix.Addr().IsLoopback()):
		return invalidInput("Multicast and loopback IP subnets are not supported if enable_dhcp is True")
	case version == 4 && prefix.Contains(gateway) && !hostsOf(prefix).contains(gateway):
		return invalidInput("Gateway is not valid on subnet")
	case version == 4 && prefix.Bits() == 31 && gateway == prefix.Addr().Next():
		return clash("IpamValueInvalid", "Gateway IP %s cannot be allocated in CIDR %s", gateway, prefix)
	case len(subnet.texts("dns_nameservers")) > 5:
		return rejected("DNSNameServersExhausted", "Unable to complete operation for %s. The number of DNS nameservers exceeds the limit 5.", subnet.id())
	case len(subnet.children("host_routes")) > 20:
		return rejected("HostRoutesExhausted", "Unable to complete operation for %s. The number of host routes exceeds the limit 20.", subnet.id())
	}
	for _, server := range subnet.texts("dns_nameservers") {
		if versionOf(server) != version {
			return invalidInput("dns_nameserver '%s' does not match the ip_version '%d'", server, version)
		}
	}
	if err := checkIPv6Modes(subnet); err != nil {
		return err
	}
	return checkPools(subnet)
}

func checkIPv6Modes(subnet object) error {
	advertised, assigned := subnet.text("ipv6_ra_mode"), subnet.text("ipv6_address_mode")
	switch {
	case advertised == "" && assigned == "":
		return nil
	case subnet.number("ip_version") == 4:
		return invalidInput("ipv6_ra_mode and ipv6_address_mode are not valid when ip_version is 4")
	case !subnet.flag("enable_dhcp"):
		return invalidInput("ipv6_ra_mode or ipv6_address_mode cannot be set when enable_dhcp is set to False")
	case advertised != "" && assigned != "" && advertised != assigned:
		return invalidInput("ipv6_ra_mode set to '%s' with ipv6_address_mode set to '%s' is not valid. If both attributes are set, they must be the same value", advertised, assigned)
	case autoAddressed(subnet) && prefixOf(subnet).Bits() != 64:
		return invalidInput("Invalid CIDR %s for IPv6 address mode. OpenStack uses the EUI-64 address format, which requires the prefix to be /64", prefixOf(subnet))
	}
	return nil
}

func checkPools(subnet object) error {
	prefix, gateway, spans := prefixOf(subnet), addressOf(subnet, "gateway_ip"), poolsOf(subnet)
	hosts := hostsOf(prefix)
	for i, pool := range spans {
		if !pool.valid() {
			return rejected("InvalidAllocationPool", "The allocation pool %s is not valid.", pool)
		}
		if !hosts.contains(pool.start) || !hosts.contains(pool.end) {
			return rejected("OutOfBoundsAllocationPool", "The allocation pool %s spans beyond the subnet cidr %s.", pool, prefix)
		}
		if j := slices.IndexFunc(spans[:i], pool.overlaps); j >= 0 {
			return clash("OverlappingAllocationPools", "Found overlapping allocation pools: %s %s for subnet %s.", spans[j], pool, prefix)
		}
		if pool.contains(gateway) {
			return clash("GatewayConflictWithAllocationPools", "Gateway ip %s conflicts with allocation pool %s.", gateway, pool)
		}
	}
	return nil
}

func removeSubnet(r *request, subnet object) error {
	for _, port := range r.where(ports, "fixed_ips.subnet_id", subnet.id()) {
		if !autoAddressed(subnet) || isRouterInterface(r, port) {
			return clash("SubnetInUse", "Unable to complete operation on subnet %s: One or more ports have an IP allocation from this subnet.", subnet.id())
		}
		r.revise(ports, port.id(), object{"fixed_ips": keep(port.children("fixed_ips"), func(ip object) bool {
			return ip.text("subnet_id") != subnet.id()
		})})
	}
	r.revise(networks, subnet.text("network_id"), nil)
	return nil
}
