package neutron

import (
	"net/netip"
	"slices"

	"anneal/internal/value"
)

// rangesIn leaves out what is not known yet.
func rangesIn(prefixes value.Value) (ranges []netip.Prefix) {
	for _, prefix := range prefixes.Items() {
		if cidr, err := netip.ParsePrefix(prefix.Str()); err == nil {
			ranges = append(ranges, cidr.Masked())
		}
	}
	return ranges
}

// shrinks reports whether the later prefixes may lack an address of the earlier.
func shrinks(before, after value.Value) bool {
	later := rangesIn(after)
	return slices.ContainsFunc(rangesIn(before), func(cidr netip.Prefix) bool { return !covers(later, cidr) })
}

// covers reports whether ranges hold all of cidr between them, as two /25s do a /24.
func covers(ranges []netip.Prefix, cidr netip.Prefix) bool {
	switch {
	case !slices.ContainsFunc(ranges, cidr.Overlaps):
		return false
	case slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Overlaps(cidr) && r.Bits() <= cidr.Bits() }):
		return true
	}
	upper := cidr.Addr().AsSlice()
	upper[cidr.Bits()/8] |= 0x80 >> (cidr.Bits() % 8)
	middle, _ := netip.AddrFromSlice(upper)
	return covers(ranges, netip.PrefixFrom(cidr.Addr(), cidr.Bits()+1)) && covers(ranges, netip.PrefixFrom(middle, cidr.Bits()+1))
}
