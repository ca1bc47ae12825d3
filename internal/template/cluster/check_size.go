package cluster

import (
	"slices"

	"anneal/internal/inventory"
	"anneal/internal/source"
)

// sizes returns how many machines each pool has. A file of hosts alone has none to know.
func (f *file) sizes(s scope) (size map[*pool]int, known bool) {
	size = map[*pool]int{}
	for _, p := range f.pools {
		built := s.attribute(p.name)
		if built.IsUnknown() {
			return nil, false
		}
		size[p] = built.Len()
	}
	return size, len(size) > 0
}

// checkSizes judges how many machines the pools have, which `anneal scale` may have changed from the file's.
func (f *file) checkSizes(size map[*pool]int) source.Diagnostics {
	sized := *f // the same file may be judged many times, and at once
	sized.diagnostics = nil
	for _, h := range f.hosts {
		if p := f.pool(h.Via); p != nil && size[p] == 0 {
			sized.fail(h.at("via"), "keep one there, or change via", "host %s is reached through pool %s, which would have no machines", h.name, p.name)
		}
	}
	if p := f.pool(f.API.Host); p != nil && size[p] != 1 {
		sized.fail([]string{"api", "host"}, "keep the pool at one machine, or choose another endpoint", "api.host is one host, and pool %s would have %d", p.name, size[p])
	}
	bastions := f.poolsWith(inventory.Bastion)
	if len(bastions) > 0 && !f.hasBastionHost() && !slices.ContainsFunc(bastions, func(p *pool) bool { return size[p] > 0 }) {
		sized.warn(bastions[0].at(), "keep one, or take the bastion out of the file", "SSH is open on the bastion alone, and pool %s has no machines", bastions[0].name)
	}

	machines := 0
	for _, n := range size {
		machines += n
	}
	if f.Network.Name == "" && machines > f.room() {
		sized.fail([]string{"network", "cidr"}, "have fewer, or give network.cidr a larger range, which replaces any machines that are built",
			"%s has room for %d machines at most, and there would be %d", f.Network.prefix, f.room(), machines)
	}
	return sized.diagnostics
}

// room is what a new network has left of its addresses, after those that are sure to be taken.
func (f *file) room() int {
	const (
		keptByNeutron = 3 // the first, the last and the gateway
		keptByEC2     = 5 // in each subnet
	)
	addresses := 1 << (32 - f.Network.prefix.Bits())
	if f.hasBalancer() {
		addresses--
	}
	if f.Cloud == AWS {
		return addresses - keptByEC2*2*mostZones
	}
	return addresses - keptByNeutron
}
