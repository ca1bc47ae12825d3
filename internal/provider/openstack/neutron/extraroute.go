package neutron

import (
	"errors"
	"net/netip"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var routeProperties = []resource.Property{
	{Name: "destination", Type: resource.String, Required: true, Check: checkRange, Doc: "The range to reach."},
	{Name: "nexthop", Type: resource.String, Required: true, Check: plain.CheckIP, Doc: "The address to send it to, on a subnet of the router."},
}

// checkRange is stricter than CheckCIDR, as Neutron is of routes.
func checkRange(v value.Value) error {
	if cidr, err := netip.ParsePrefix(v.Str()); err == nil && cidr != cidr.Masked() {
		if v.IsSecret() {
			return errors.New("a range starts at its first address")
		}
		return errors.New("a range starts at its first address, so write " + cidr.Masked().String())
	}
	return plain.CheckCIDR(v)
}

func (c *Client) extraRoute() *routeOwner {
	return c.declareRoutes("router_id", func(in value.Value) routes { return routes{in.Without("router_id")} }, resource.Schema{
		Name: "OS::Neutron::ExtraRoute", Doc: "One static route of a router.", Properties: routeProperties,
		Reference: func(in, _ value.Value) value.Value {
			if in.HasUnknown() {
				return value.Unknown()
			}
			return value.String(in.Get("router_id").Str() + ":" + in.Get("destination").Str() + ":" + in.Get("nexthop").Str()).SecretIf(in.HasSecret())
		},
	})
}

func (c *Client) extraRouteSet() *routeOwner {
	return c.declareRoutes("router", func(in value.Value) routes { return in.Get("routes").Items() }, resource.Schema{
		Name: "OS::Neutron::ExtraRouteSet", Doc: "Some of a router's static routes. Its other routes are left alone.",
		Properties: []resource.Property{{Name: "routes", Type: resource.List, Default: []any{}, OnChange: resource.Update, Doc: "The routes.",
			Items: &resource.Property{Type: resource.Map, Fields: routeProperties}}},
		Reference: func(in, _ value.Value) value.Value { return in.Get("router") },
	})
}

func (c *Client) declareRoutes(router string, wanted func(inputs value.Value) routes, schema resource.Schema) *routeOwner {
	schema.Properties = append([]resource.Property{
		{Name: router, Type: resource.String, Required: true, Lookup: "neutron.router", Doc: "The router."},
	}, schema.Properties...)
	schema.Attributes, schema.Unmarked, schema.Dependent = []resource.Attribute{plain.Show}, true, true
	// Neutron takes only a next hop that the router can reach.
	schema.After = []resource.Ordering{afterSame(RouterInterfaceType, "router", router), afterSame(RouterGatewayType, "router_id", router)}
	schema.Claims = func(in value.Value) (claims []resource.Claim) {
		for _, route := range wanted(in) {
			claims = append(claims, plain.Claim(schema.Properties[1].Name, "route", in.Get(router), routeKey(route))...)
		}
		return claims
	}
	return &routeOwner{Client: c, Needs: c.needing("extraroute"), schema: schema, router: router, wanted: wanted}
}
