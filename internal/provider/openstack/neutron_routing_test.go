package openstack

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"anneal/internal/resource"
)

// ownRouter has an interface on 10.2.0.0/24, and no gateway.
var ownRouter = []fixture{
	ownNetwork, {"Neutron::Subnet", "range", `{network: $own, cidr: 10.2.0.0/24}`},
	{"Neutron::Router", "hop", `{}`}, {"Neutron::RouterInterface", "joint", `{router: $hop, subnet: $range}`},
}

const (
	routeA = `{destination: 10.9.1.0/24, nexthop: 10.2.0.9}`
	routeB = `{destination: 10.9.2.0/24, nexthop: 10.2.0.9}`
	routeC = `{destination: 0.0.0.0/0, nexthop: 10.2.0.8}`
)

var (
	noRoutes  = [2]string{"PUT neutron/routers/$hop", `{router: {routes: []}}`}
	forwarded = fixture{"Neutron::FloatingIP", "address", `{floating_network: ext-net}`}
)

var routingScenarios = []scenario{
	{
		name: "minimal", typ: "Neutron::RouterGateway", unmarked: true,
		given: []fixture{{"Neutron::Router", "hop", `{}`}, {"Neutron::Router", "other", `{}`}},
		path:  "neutron/routers/$hop", creates: "/$hop", gone: `{external_gateway_info: null}`,
		remove: [2]string{"PUT neutron/routers/$hop", `{router: {external_gateway_info: {}}}`},
		stages: []stage{{properties: `{router_id: $hop, network_id: ext-net}`, cloud: `{external_gateway_info: {network_id: $external}}`,
			attributes: `{show: {network_id: $external, external_fixed_ips: [{}]}}`}},
		replaced: `{router_id: $other, network: ext-net}`,
	},
	{
		name: "minimal", typ: "Neutron::ExtraRoute", unmarked: true, given: ownRouter,
		path: "neutron/routers/$hop", creates: "/$hop", gone: `{routes: []}`, remove: noRoutes,
		stages:   []stage{{properties: `{router_id: $hop, destination: 10.9.1.0/24, nexthop: 10.2.0.9}`, cloud: `{routes: [` + routeA + `]}`}},
		replaced: `{router_id: $hop, destination: 10.9.1.0/24, nexthop: 10.2.0.8}`,
	},
	{
		name: "minimal", typ: "Neutron::ExtraRouteSet", unmarked: true, given: append([]fixture{{"Neutron::Router", "other", `{}`}}, ownRouter...),
		path: "neutron/routers/$hop", creates: "/$hop", gone: `{routes: []}`, remove: noRoutes,
		stages: []stage{
			{properties: `{router: $hop, routes: [` + routeA + `, ` + routeB + `, ` + routeA + `]}`, cloud: `{routes: [` + routeA + `, ` + routeB + `]}`},
			{properties: `{router: $hop}`, cloud: `{routes: []}`, attributes: `{show: {router_id: $hop, routes: []}}`},
			{properties: `{router: $hop, routes: [` + routeC + `, ` + routeB + `]}`, cloud: `{routes: [` + routeB + `, ` + routeC + `]}`},
		},
		replaced: `{router: $other}`, lookalike: true, // a set of no routes is on any router
	},

	{
		name: "minimal", typ: "Neutron::FloatingIPPortForward", only: onLab,
		given: []fixture{
			forwarded, {forwarded.typ, "other", forwarded.properties},
			{"Neutron::Port", "one", `{network: $net, fixed_ips: [{ip_address: 10.77.0.91}]}`}, {"Neutron::Port", "two", `{network: $net, fixed_ips: [{ip_address: 10.77.0.92}]}`},
		},
		path: "neutron/floatingips/$address/port_forwardings/$it", creates: "/port_forwardings",
		stages: []stage{{
			properties: `{floating_ip: $address, protocol: tcp, external_port: 80, internal_port: $one, internal_ip_address: 10.77.0.91}`,
			cloud:      `{protocol: tcp, external_port: 80, internal_port: 80, internal_port_id: $one, internal_ip_address: 10.77.0.91}`,
		}, {
			properties: `{floating_ip: $address, protocol: udp, external_port: 53, internal_port: $two, internal_ip_address: 10.77.0.92, internal_port_number: 5353}`,
			cloud:      `{protocol: udp, external_port: 53, internal_port: 5353, internal_port_id: $two, internal_ip_address: 10.77.0.92}`,
		}, {
			properties: `{floating_ip: $address, protocol: udp, external_port: 54, internal_port: $two, internal_ip_address: 10.77.0.92}`,
			cloud:      `{external_port: 54, internal_port: 54}`,
		}},
		replaced: `{floating_ip: $other, protocol: tcp, external_port: 80, internal_port: $one, internal_ip_address: 10.77.0.91}`,
	},
}

// Several catalogs write at once, so that only Neutron can keep them apart.
func TestCloudKeepsTheRoutesOfRivalWriters(t *testing.T) {
	w := openWorld(t)
	w.provide(ownRouter...)
	w.outside("PUT neutron/routers/$hop", `{router: {routes: [`+routeC+`]}}`)
	w.Cleanup(func() { w.outside(noRoutes[0], noRoutes[1]) })

	var things []*thing
	want := routeC
	for i := range 6 {
		if i%2 == 0 {
			w.catalog = resource.NewCatalog()
			Register(w.catalog, w.cloud)
		}
		route := fmt.Sprintf(`destination: 10.9.%d.0/24, nexthop: 10.2.0.9`, i)
		th, err := w.intend("Neutron::ExtraRoute", "route", `{router_id: $hop, `+route+`}`)
		w.must(err)
		things, want = append(things, th), want+`, {`+route+`}`
	}
	atOnce := func(write func(th *thing) error) {
		var group sync.WaitGroup
		for _, th := range things {
			group.Go(func() {
				if err := write(th); err != nil {
					w.Error(err)
				}
			})
		}
		group.Wait()
	}
	atOnce(func(th *thing) (err error) { th.obj.ID, err = th.Create(w.ctx, th.obj); return err })
	w.expect("neutron/routers/$hop", `{routes: [`+want+`]}`)
	atOnce(func(th *thing) error { return th.Delete(w.ctx, th.obj) })
	w.expect("neutron/routers/$hop", `{routes: [`+routeC+`]}`)
}

// reserve changes an object's properties, and stores what it reserves as the engine does.
func (w *world) reserve(th *thing, properties string) (resource.Change, error) {
	change := w.change(th, properties)
	private, err := th.Driver.(resource.Reserver).Reserve(w.ctx, th.obj, change)
	if err == nil {
		th.obj.Private = private
	}
	return change, err
}

func TestARouteSetKnowsItsOwnRoutes(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.provide(ownRouter...)
		w.outside("PUT neutron/routers/$hop", `{router: {routes: [`+routeC+`]}}`)
		defer w.outside(noRoutes[0], noRoutes[1])
		_, err := w.try("Neutron::ExtraRouteSet", "twin", `{router: $hop, routes: [`+routeA+`, `+routeC+`]}`)
		w.wantError(err, "already has the route to 0.0.0.0/0 via 10.2.0.8, which")

		set := w.add("Neutron::ExtraRouteSet", "set", `{router: $hop, routes: [`+routeA+`]}`)
		stored := set.obj.Inputs
		_, err = w.reserve(set, `{router: $hop, routes: [`+routeC+`]}`)
		w.wantError(err, "already has the route to 0.0.0.0/0")

		// The run dies after the write, so the state keeps the old inputs.
		set.obj.Inputs = stored
		change, err := w.reserve(set, `{router: $hop, routes: [`+routeB+`]}`)
		w.must(err)
		w.update(set, change)
		set.obj.Inputs = stored
		if seen, found := w.read(set); !found || seen.Broken != "" {
			w.Errorf("half-way through an update it reads as %v, %v", seen, found)
		}
		w.must(set.Delete(w.ctx, set.obj))
		w.expect("neutron/routers/$hop", `{routes: [`+routeC+`]}`)

		pair := w.add("Neutron::ExtraRouteSet", "pair", `{router: $hop, routes: [`+routeA+`, `+routeB+`]}`)
		w.outside("PUT neutron/routers/$hop", `{router: {routes: [`+routeB+`]}}`)
		if seen, _ := w.read(pair); seen.Broken != "the router no longer has the route to 10.9.1.0/24 via 10.2.0.9" {
			w.Errorf("with a route taken away it reads as %v", seen)
		}
	})
}

func TestARouteAddedBetweenALookAndAWriteStays(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.provide(ownRouter...)
		defer w.outside(noRoutes[0], noRoutes[1])
		ours, err := w.intend("Neutron::ExtraRouteSet", "set", `{router: $hop, routes: [`+routeA+`]}`)
		w.must(err)
		w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			if r.Method == http.MethodPut {
				w.proxy = nil
				w.mu.Unlock()
				w.outside("PUT neutron/routers/$hop", `{router: {routes: [`+routeC+`]}}`)
				w.mu.Lock()
			}
			return sandbox.RoundTrip(r)
		})
		_, err = ours.Create(w.ctx, ours.obj)
		w.must(err)
		w.expect("neutron/routers/$hop", `{routes: [`+routeA+`, `+routeC+`]}`)
	})
}

func TestAGatewayThatWasThereStays(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		_, err := w.try("Neutron::RouterGateway", "way", `{router_id: $router, network: $net}`)
		w.wantError(err, "router $router already has a gateway on network")
		if writes := w.writesDuring(func() {
			borrowed := w.add("Neutron::RouterGateway", "way", `{router_id: $router, network: ext-net}`)
			w.must(borrowed.Delete(w.ctx, borrowed.obj))
		}); len(writes) > 0 {
			w.Errorf("it wrote %v", writes)
		}

		w.provide(ownRouter...)
		way := w.add("Neutron::RouterGateway", "way", `{router_id: $hop, network: ext-net}`)
		w.add("Neutron::Port", "port", `{network: $own}`)
		address := w.add("Neutron::FloatingIP", "address", `{floating_network: ext-net, port_id: $port}`)
		w.wantError(way.Delete(w.ctx, way.obj), "still used by floating IP "+address.attributes.Get("floating_ip_address").Str())
	})
}
