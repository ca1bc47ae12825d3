package sandbox

import (
	"net"
	"net/netip"
	"slices"
	"strings"
)

// A span is a range of addresses, both ends included.
type span struct{ start, end netip.Addr }

func (s span) String() string { return s.start.String() + "-" + s.end.String() }

func (s span) valid() bool {
	return s.start.IsValid() && s.start.BitLen() == s.end.BitLen() && !s.end.Less(s.start)
}

func (s span) contains(a netip.Addr) bool { return a.IsValid() && !a.Less(s.start) && !s.end.Less(a) }

func (s span) overlaps(other span) bool { return s.contains(other.start) || other.contains(s.start) }

// hostsOf returns the addresses of a prefix that a port may have.
func hostsOf(prefix netip.Prefix) span {
	bytes := prefix.Addr().AsSlice()
	for bit := prefix.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	switch {
	case prefix.Bits() >= last.BitLen()-1:
		return span{prefix.Addr(), last}
	case last.Is4():
		return span{prefix.Addr().Next(), last.Prev()}
	}
	return span{prefix.Addr().Next(), last}
}

// addressOf and prefixOf read checked fields. A null one gives the zero value.
func addressOf(o object, key string) netip.Addr {
	address, _ := netip.ParseAddr(o.text(key))
	return address
}

func prefixOf(subnet object) netip.Prefix {
	prefix, _ := netip.ParsePrefix(subnet.text("cidr"))
	return prefix
}

func versionOf(addressOrPrefix string) int {
	if strings.Contains(addressOrPrefix, ":") {
		return 6
	}
	return 4
}

func poolsOf(subnet object) []span {
	return each(subnet.children("allocation_pools"), func(pool object) span {
		return span{addressOf(pool, "start"), addressOf(pool, "end")}
	})
}

// autoAddressed reports whether ports derive their address on a subnet from their MAC.
func autoAddressed(subnet object) bool {
	modes := []string{subnet.text("ipv6_address_mode"), subnet.text("ipv6_ra_mode")}
	return overlap(modes, []string{"slaac", "dhcpv6-stateless"})
}

// autoAddress is a port's EUI-64 address on a subnet.
func autoAddress(subnet, port object) object {
	mac, _ := net.ParseMAC(port.text("mac_address"))
	bytes := prefixOf(subnet).Addr().As16()
	copy(bytes[8:], []byte{mac[0] ^ 2, mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5]})
	return fixedIP(subnet, netip.AddrFrom16(bytes))
}

func fixedIP(subnet object, address netip.Addr) object {
	return object{"subnet_id": subnet.id(), "ip_address": address.String()}
}

// portAt returns the port that holds an address of a subnet, or nil.
func portAt(r *request, subnet object, address string) object {
	return lookup(r.where(ports, "fixed_ips.ip_address", address), "network_id", subnet.text("network_id"))
}

// An allocation gives one port its addresses.
type allocation struct {
	*request
	port    object
	subnets []object // of the port's network
	held    []object // what the port had before
	given   []object
}

// allocate sets port's fixed_ips to what it asks for, or to one address of each
// IP version if it does not say. A request for a subnet alone keeps an address
// that the port already holds there.
func allocate(r *request, port object, held []object) error {
	a := &allocation{r, port, r.where(subnets, "network_id", port.text("network_id")), held, []object{}}
	var err error
	if port.has("fixed_ips") {
		err = a.asRequested(port.children("fixed_ips"))
	} else {
		err = a.byDefault()
	}
	// Only a router's port can do without the addresses that it derives itself.
	for _, subnet := range keep(a.subnets, autoAddressed) {
		if port["device_owner"] != routerInterface && lookup(a.given, "subnet_id", subnet.id()) == nil {
			a.given = append(a.given, autoAddress(subnet, port))
		}
	}
	port["fixed_ips"] = a.given
	return err
}

func (a *allocation) byDefault() error {
	for _, version := range []int{4, 6} {
		candidates := keep(a.subnets, func(s object) bool { return s.number("ip_version") == version && !autoAddressed(s) })
		if len(candidates) > 0 && !slices.ContainsFunc(candidates, a.takeAny) {
			return a.exhausted()
		}
	}
	return nil
}

func (a *allocation) asRequested(wanted []object) error {
	if _, err := set(anything)(listOf(a.port.texts("fixed_ips.ip_address"))); err != nil {
		return badRequest("Invalid input for fixed_ips. Reason: %v.", err)
	}
	// Named addresses go first, so that a free choice cannot take one of them.
	named := func(ip object) bool { return ip.has("ip_address") }
	for _, ip := range append(keep(wanted, named), keep(wanted, func(ip object) bool { return !named(ip) })...) {
		subnet, err := a.subnetFor(ip)
		if err != nil {
			return err
		}
		if named(ip) {
			err = a.take(subnet, addressOf(ip, "ip_address"))
		} else if !a.takeAny(subnet) {
			err = a.exhausted()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *allocation) subnetFor(ip object) (object, error) {
	address := addressOf(ip, "ip_address")
	if id := ip.text("subnet_id"); id != "" {
		subnet, err := a.find(subnets, id)
		switch {
		case err != nil:
			return nil, err
		case subnet["network_id"] != a.port["network_id"]:
			return nil, invalidInput("Failed to create port on network %s, because fixed_ips included invalid subnet %s", a.port["network_id"], id)
		case address.IsValid() && !hostsOf(prefixOf(subnet)).contains(address) && address != addressOf(subnet, "gateway_ip"):
			return nil, rejected("InvalidIpForSubnet", "IP address %s is not a valid IP for the specified subnet.", address)
		}
		return subnet, nil
	}
	if !address.IsValid() {
		return nil, invalidInput("IP allocation requires subnet_id or ip_address")
	}
	if subnet := subnetHolding(a.subnets, address); subnet != nil {
		return subnet, nil
	}
	return nil, rejected("InvalidIpForNetwork", "IP address %s is not a valid IP for any of the subnets on the specified network.", address)
}

func subnetHolding(candidates []object, address netip.Addr) object {
	return first(keep(candidates, func(s object) bool { return hostsOf(prefixOf(s)).contains(address) }))
}

func (a *allocation) free(subnet object, address netip.Addr) bool {
	holder := portAt(a.request, subnet, address.String())
	return (holder == nil || holder.id() == a.port.id()) && lookup(a.given, "ip_address", address.String()) == nil
}

func (a *allocation) take(subnet object, address netip.Addr) error {
	if autoAddressed(subnet) && a.port["device_owner"] != routerInterface && lookup(a.held, "ip_address", address.String()) == nil {
		return rejected("AllocationOnAutoAddressSubnet", "IPv6 address %s cannot be directly assigned to a port on subnet %s as the subnet is configured for automatic addresses", address, subnet.id())
	}
	if !a.free(subnet, address) {
		return clash("IpAddressAlreadyAllocated", "IP address %s already allocated in subnet %s", address, subnet.id())
	}
	a.given = append(a.given, fixedIP(subnet, address))
	return nil
}

// takeAny picks an address of a subnet, if it has one left.
//
// Neutron picks at random, so templates get away with naming low addresses
// inside a pool, and a replaced port seldom gets its old address. The same holds
// here without chance: start well into the subnet, and go round.
func (a *allocation) takeAny(subnet object) bool {
	for _, ip := range a.held {
		if ip.text("subnet_id") == subnet.id() && a.take(subnet, addressOf(ip, "ip_address")) == nil {
			return true
		}
	}
	if autoAddressed(subnet) {
		a.given = append(a.given, autoAddress(subnet, a.port))
		return true
	}
	next := addressOf(a.get(subnets, subnet.id()), "_next")
	if !next.IsValid() {
		next = prefixOf(subnet).Addr()
		for range 130 {
			next = next.Next()
		}
	}
	all := poolsOf(subnet)
	onward := each(all, func(pool span) span {
		return span{slices.MaxFunc([]netip.Addr{pool.start, next}, netip.Addr.Compare), pool.end}
	})
	for _, pool := range append(onward, all...) {
		for address := pool.start; pool.contains(address); address = address.Next() {
			if a.free(subnet, address) {
				a.given = append(a.given, fixedIP(subnet, address))
				a.patch(subnets, subnet.id(), object{"_next": address.Next().String()})
				return true
			}
		}
	}
	return false
}

func (a *allocation) exhausted() error {
	return clash("IpAddressGenerationFailure", "No more IP addresses available on network %s.", a.port["network_id"])
}
