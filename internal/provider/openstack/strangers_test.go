package openstack

import (
	"net/http"
	"strings"
	"testing"

	"anneal/internal/resource"
)

// blocked sees that a delete names the stranger's objects, and sends no write.
func (w *world) blocked(th *thing, by ...string) {
	w.Helper()
	if writes := w.writesDuring(func() { w.wantError(th.Delete(w.ctx, th.obj), by...) }); len(writes) > 0 {
		w.Errorf("it wrote %v", writes)
	}
}

func strangersInNeutron(w *world) {
	network, group := w.add("Neutron::Net", "own", `{}`), w.add("Neutron::SecurityGroup", "rules", `{rules: [{remote_mode: remote_group_id}]}`)
	w.stranger("range", "neutron/subnets", `{subnet: {network_id: $own, ip_version: 4, cidr: 10.3.0.0/24}}`)
	w.blocked(network, "still used by subnet $range;")

	w.stranger("other", "neutron/security-groups", `{security_group: {name: $stack-theirs}}`)
	w.stranger("inside", "neutron/security-group-rules", `{security_group_rule: {security_group_id: $rules, direction: ingress, protocol: gre}}`)
	w.blocked(group, "still used by security group rule $inside;")
	w.outside("DELETE neutron/security-group-rules/$inside", "")
	w.stranger("pointing", "neutron/security-group-rules", `{security_group_rule: {security_group_id: $other, direction: ingress, remote_group_id: $rules}}`)
	w.blocked(group, "still used by security group rule $pointing;")
}

func strangersInOctavia(w *world) {
	lb, ours := w.add(balancer.typ, "lb", balancer.properties), w.add(pool.typ, "pool", pool.properties)
	for _, c := range [][3]string{
		{"pool member", "pools/$pool/members", `{member: {address: 10.77.0.5, protocol_port: 80}}`},
		{"health monitor", "healthmonitors", `{healthmonitor: {pool_id: $pool, type: TCP, delay: 5, timeout: 2, max_retries: 1}}`},
		{"listener", "listeners", `{listener: {loadbalancer_id: $lb, default_pool_id: $pool, protocol: HTTP, protocol_port: 80}}`},
	} {
		w.names["theirs"] = w.outside("POST octavia/lbaas/"+c[1], c[2]).Get("id").Str()
		w.blocked(ours, "still used by "+c[0]+" $theirs;")
		w.outside("DELETE octavia/lbaas/"+c[1]+"/$theirs", "")
		w.update(lb, resource.Change{})
	}
}

func strangersTwinInterface(w *world) {
	w.provide(ownNetwork, fixture{"Neutron::Subnet", "range", `{network: $own, cidr: 10.2.0.0/24}`}, fixture{"Neutron::Router", "hop", `{}`})
	lost, err := w.intend("Neutron::RouterInterface", "lost", `{router: $hop, subnet: $range}`)
	w.must(err)
	w.outside("PUT neutron/routers/$hop/add_router_interface", `{subnet_id: $range}`)
	if id, err := lost.Find(w.ctx, lost.obj); id != "" || err != nil {
		w.Errorf("a stranger's interface is taken for a late request: %q, %v", id, err)
	}
	lost.obj.ID = w.expand("$hop:subnet_id=$range")
	w.must(lost.Delete(w.ctx, lost.obj))
	w.expect("neutron/ports?network_id=$own", `[{device_id: $hop}]`)
	w.outside("PUT neutron/routers/$hop/remove_router_interface", `{subnet_id: $range}`)

	// The request lands after all, and no run attaches its port.
	_, err = lost.Create(w.ctx, lost.obj)
	w.must(err)
	if id, err := lost.Find(w.ctx, lost.obj); id != lost.obj.ID {
		w.Errorf("the late request is found as %q, %v", id, err)
	}
	w.must(lost.Delete(w.ctx, lost.obj))
	w.expect("neutron/ports?network_id=$own", `[]`)

	w.loseReplyTo("/add_router_interface")
	joint := w.add("Neutron::RouterInterface", "joint", `{router: $hop, subnet: $range}`)
	w.expect("neutron/ports?network_id=$own", `[{device_id: $hop}]`)
	w.loseReplyTo("/remove_router_interface")
	w.must(joint.Delete(w.ctx, joint.obj))
	w.expect("neutron/ports?network_id=$own", `[]`)
}

func TestARouterAndItsInterfaceNameOnlyWhatBlocksThem(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.provide(ownNetwork, fixture{"Neutron::Subnet", "range", `{network: $own, cidr: 10.2.0.0/24}`}, fixture{"Neutron::Port", "port", `{network: $net}`},
			fixture{"Neutron::FloatingIP", "elsewhere", `{floating_network: ext-net, port_id: $port}`})
		joint := w.add("Neutron::RouterInterface", "joint", `{router: $router, subnet: $range}`)
		w.outside("PUT neutron/routers/$router", `{router: {routes: [{destination: 10.9.0.0/24, nexthop: 10.2.0.9}]}}`)
		w.wantError(joint.Delete(w.ctx, joint.obj), "still used by the route to 10.9.0.0/24 via 10.2.0.9;")
		w.outside("PUT neutron/routers/$router", `{router: {routes: []}}`)

		router, port := w.add("Neutron::Router", "hop", `{external_gateway_info: {network: ext-net}}`), w.add("Neutron::Port", "taken", `{network: $own}`)
		w.outside("PUT neutron/routers/$hop/add_router_interface", `{port_id: $taken}`)
		w.wantError(router.Delete(w.ctx, router.obj), "still used by port $taken (of network:router_interface $hop);")
		w.wantError(port.Delete(w.ctx, port.obj), "still used by an interface of router $hop;")
		w.outside("PUT neutron/routers/$hop/remove_router_interface", `{port_id: $taken}`)
	})
}

// The sandbox has no external networks of a project or chosen default rules, so its replies are given them.
func TestWhatOnlyRealCloudsDeleteAlongIsKeptToo(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		network := w.add("Neutron::Net", "own", `{}`)
		w.misbehave(func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return answer(200, w.expand(`{"network": {"id": "$own", "router:external": true}, "floatingips": [{"id": "spare", "floating_network_id": "$own"}]}`))
		})
		w.blocked(network, "still used by floating IP spare;")

		w.misbehave(nil)
		group := w.add("Neutron::SecurityGroup", "rules", `{}`)
		w.stranger("born", "neutron/security-group-rules", `{security_group_rule: {security_group_id: $rules, direction: ingress, protocol: icmp}}`)
		w.rewrite("/extensions", `"alias":"pagination"`, `"alias":"security-groups-default-rules"`)
		w.must(group.Delete(w.ctx, group.obj))
	})
}

func TestACascadeSparesAStrangersMemberInOurPool(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		lb := w.add(balancer.typ, "lb", balancer.properties)
		w.provide(pool)
		w.stranger("theirs", "octavia/lbaas/pools/$pool/members", `{member: {address: 10.77.0.5, protocol_port: 80}}`)
		w.update(lb, resource.Change{})
		w.rewrite("/loadbalancers", `"provisioning_status":"ACTIVE"`, `"provisioning_status":"ERROR"`)
		w.blocked(lb, "still used by pool member $theirs;")
	})
}

func TestALostDeleteIsNotRepeatedOnAnotherKeyOfTheName(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		key, deletes := w.add("Nova::KeyPair", "key", `{name: key, public_key: `+publicKey+`}`), 0
		w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			switch {
			case r.Method == http.MethodDelete:
				deletes++
				return answer(502, "")
			case deletes > 0 && strings.HasSuffix(r.URL.Path, "/key"):
				return answer(200, `{"keypair": {"name": "key", "public_key": "another"}}`)
			default:
				return sandbox.RoundTrip(r)
			}
		})
		if err := key.Delete(w.ctx, key.obj); err != nil || deletes != 1 {
			w.Errorf("it sent %d deletes: %v", deletes, err)
		}
	})
}
