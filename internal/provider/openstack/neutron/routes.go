package neutron

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"anneal/internal/value"
)

// routes is a set of maps, each with a destination and a nexthop.
type routes []value.Value

func routesOf(router value.Value) routes { return router.Get("routes").Items() }

// routeKey is equal for two spellings of one route.
func routeKey(route value.Value) value.Value {
	if route.HasUnknown() {
		return value.Unknown()
	}
	destination, _ := netip.ParsePrefix(route.Get("destination").Str()) // both are checked already
	nexthop, _ := netip.ParseAddr(route.Get("nexthop").Str())
	return value.String(destination.String() + " via " + nexthop.String()).SecretIf(route.HasSecret())
}

func (r routes) has(route value.Value) bool {
	key := routeKey(route)
	return slices.ContainsFunc(r, func(other value.Value) bool { return value.Equal(routeKey(other), key) })
}

func (r routes) without(others routes) routes { return slices.DeleteFunc(slices.Clone(r), others.has) }

func (r routes) within(others routes) routes { return r.without(r.without(others)) }

func (r routes) with(others routes) routes {
	all := slices.Clone(r)
	for _, route := range others {
		if !all.has(route) {
			all = append(all, route)
		}
	}
	return all
}

func (r routes) String() string {
	names := make([]string, len(r))
	for i, route := range r {
		names[i] = fmt.Sprintf("the route to %s via %s", route.Get("destination").Str(), route.Get("nexthop").Str())
	}
	return strings.Join(names, ", ")
}
