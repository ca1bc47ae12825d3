package openstack

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	v1Pool     = `protocol: HTTP, subnet: $subnet, lb_method: ROUND_ROBIN`
	itsMembers = "octavia/lbaas/pools/$pool/members"
	itsMonitor = "octavia/lbaas/healthmonitors?pool_id=$it"
	fullVIP    = `protocol: HTTP, subnet_id: $subnet, vip: {name: $stack-v, description: y, subnet: $subnet, address: 10.77.0.42,
		protocol_port: 81, connection_limit: 9, admin_state_up: false, session_persistence: {type: APP_COOKIE, cookie_name: id}}`
)

func serverAt(name, address string) fixture {
	return fixture{"Nova::Server", name, `{` + small + `, networks: [{network: $net, fixed_ip: ` + address + `}]}`}
}

var lbaasV1Scenarios = []scenario{
	{
		name: "minimal", typ: "Neutron::Pool", path: "octavia/lbaas/pools/$it", creates: "/pools",
		replaced: `{` + v1Pool + `, vip: {protocol_port: 81}}`,
		stages: []stage{{
			properties: `{` + v1Pool + `, vip: {protocol_port: 80}}`, cloud: `{name: $stack-it, lb_algorithm: ROUND_ROBIN, session_persistence: null}`,
			elsewhere: map[string]string{
				"octavia/lbaas/loadbalancers?tags=$marker": `[{name: $stack-it.vip, vip_subnet_id: $subnet, provisioning_status: ACTIVE}]`,
				"octavia/lbaas/listeners?tags=$marker":     `[{protocol: HTTP, protocol_port: 80, default_pool_id: $it}]`,
			},
			attributes: `{lb_method: ROUND_ROBIN, subnet_id: $subnet, tenant_id: $project, vip: {subnet_id: $subnet, pool_id: $it, protocol_port: 80}}`,
		}},
	},
	{name: "full", typ: "Neutron::Pool", path: "octavia/lbaas/pools/$it", creates: "/pools", stages: []stage{{
		properties: `{` + fullVIP + `, lb_method: SOURCE_IP, name: $stack-p, description: x, admin_state_up: false,
			monitors: ["monitor:type=HTTP&delay=5&timeout=4&max_retries=2&url_path=%2Fup"]}`,
		cloud: `{lb_algorithm: SOURCE_IP, name: $stack-p, description: x, admin_state_up: false, session_persistence: {type: APP_COOKIE, cookie_name: id}}`,
		elsewhere: map[string]string{
			"octavia/lbaas/loadbalancers?tags=$marker": `[{name: $stack-v, description: y, vip_address: 10.77.0.42, admin_state_up: false, provider: amphora}]`,
			"octavia/lbaas/listeners?tags=$marker":     `[{protocol_port: 81, connection_limit: 9}]`,
			itsMonitor:                                 `[{type: HTTP, delay: 5, timeout: 4, max_retries: 2, max_retries_down: 2, url_path: /up, tags: [$marker]}]`,
		},
		attributes: `{provider: amphora, vip: {address: 10.77.0.42, name: $stack-v}}`,
	}, {
		properties: `{` + fullVIP + `, lb_method: ROUND_ROBIN, monitors: ["monitor:type=HTTP&delay=9&timeout=4&max_retries=4"]}`,
		cloud:      `{lb_algorithm: ROUND_ROBIN, name: $stack-it, description: "", admin_state_up: true}`,
		elsewhere:  map[string]string{itsMonitor: `[{delay: 9, max_retries: 4, max_retries_down: 4, url_path: /}]`},
	}, {
		properties: `{` + fullVIP + `, lb_method: ROUND_ROBIN, monitors: ["monitor:type=TCP&delay=9&timeout=4&max_retries=4"]}`,
		cloud:      `{}`, elsewhere: map[string]string{itsMonitor: `[{type: TCP}]`},
	}, {
		properties: `{` + fullVIP + `, lb_method: ROUND_ROBIN}`, cloud: `{}`, elsewhere: map[string]string{itsMonitor: `[]`},
	}}},

	{
		name: "minimal", typ: "Neutron::PoolMember", given: []fixture{balancer, pool}, path: itsMembers + "/$it", creates: "/members",
		replaced: `{pool_id: $pool, address: 10.77.0.50, protocol_port: 81}`,
		stages: []stage{{
			properties: `{pool_id: $pool, address: 10.77.0.50, protocol_port: 80}`, cloud: `{address: 10.77.0.50, protocol_port: 80, weight: 1}`,
			attributes: `{address: 10.77.0.50, protocol_port: 80, pool_id: $pool, tenant_id: $project}`,
		}},
	},
	{
		name: "full", typ: "Neutron::PoolMember", path: itsMembers + "/$it", creates: "/members",
		given: []fixture{{"Neutron::Pool", "pool", `{` + v1Pool + `, vip: {protocol_port: 80}}`}},
		stages: []stage{{
			properties: `{pool_id: $pool, address: 10.77.0.50, protocol_port: 80, weight: 0, admin_state_up: false}`,
			cloud:      `{subnet_id: $subnet, weight: 0, admin_state_up: false}`,
		}, {
			properties: `{pool_id: $pool, address: 10.77.0.50, protocol_port: 80}`, cloud: `{weight: 1, admin_state_up: true}`,
		}},
	},

	{
		name: "minimal", typ: "Neutron::LoadBalancer", path: itsMembers, creates: "/members", gone: `[]`,
		given:    []fixture{balancer, pool, serverAt("a", "10.77.0.63"), serverAt("b", "10.77.0.64")},
		replaced: `{pool_id: $pool, protocol_port: 81, members: [$a]}`,
		removal: func(w *world) {
			for _, member := range w.outside("GET "+itsMembers, "").Items() {
				w.outside("DELETE "+itsMembers+"/"+idOf(member), "")
				w.awaitGone(itsMembers + "/" + idOf(member))
			}
		},
		stages: []stage{{
			properties: `{pool_id: $pool, protocol_port: 80, members: [$a]}`, cloud: `[{name: $a, address: 10.77.0.63, protocol_port: 80}]`,
			attributes: `{show: {$a: {address: 10.77.0.63}}}`,
		}, {
			properties: `{pool_id: $pool, protocol_port: 80, members: [$b, "", $b]}`, cloud: `[{name: $b, address: 10.77.0.64}]`,
		}},
	},
}

func TestAV1PoolLeavesNoHelperWhereverItIsStopped(t *testing.T) {
	const properties = `{` + v1Pool + `, vip: {protocol_port: 80}, monitors: ["monitor:type=TCP&delay=5&timeout=4&max_retries=2"]}`
	for _, write := range []string{"/loadbalancers", "/listeners", "/pools"} {
		inOddWorld(t, nil, func(w *oddWorld) {
			th, err := w.intend("Neutron::Pool", "stopped", properties)
			w.must(err)
			dying, kill := context.WithCancel(w.ctx)
			defer kill()
			w.dieAt(write, kill)
			if id, err := th.Create(dying, th.obj); err == nil {
				t.Errorf("stopped at %s, Create gives %s", write, id)
			}
			w.expect("octavia/lbaas/loadbalancers", `[{name: $stack-stopped.vip}]`)
			w.must(th.Delete(w.ctx, th.obj))
			w.expect("octavia/lbaas/loadbalancers", `[]`)
		})
	}
	for _, write := range []string{"/loadbalancers", "/listeners", "/healthmonitors"} {
		inOddWorld(t, nil, func(w *oddWorld) {
			w.loseReplyTo(write)
			w.add("Neutron::Pool", "it", properties)
			for _, parts := range []string{"loadbalancers", "listeners", "pools", "healthmonitors"} {
				w.expect("octavia/lbaas/"+parts, `[{provisioning_status: ACTIVE}]`)
			}
		})
	}
}

func TestAV1LoadBalancerKeepsJustItsOwnMembers(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.provide(balancer, pool, serverAt("a", "10.77.0.63"), fixture{"Neutron::PoolMember", "single", `{pool_id: $pool, address: 10.77.0.5, protocol_port: 80}`})
		old := w.add("Nova::Server", "old", serverAt("old", "10.77.0.64").properties)
		set := w.add("Neutron::LoadBalancer", "set", `{pool_id: $pool, protocol_port: 80, members: [$a]}`)

		w.loseReplyTo("/members")
		w.update(set, w.change(set, `{pool_id: $pool, protocol_port: 80, members: [$a, $old]}`))
		w.expect(itsMembers, `[{id: $single}, {name: $a}, {name: $old}]`)

		w.must(old.Delete(w.ctx, old.obj))
		w.provide(serverAt("heir", "10.77.0.64"))
		w.update(set, w.change(set, `{pool_id: $pool, protocol_port: 80, members: [$a, $heir]}`))
		w.expect(itsMembers, `[{id: $single}, {name: $a}, {name: $heir, address: 10.77.0.64}]`)

		lost := itsMembers + "/" + idOf(set.attributes.Get("show").Get(w.names["a"]))
		w.outside("DELETE "+lost, "")
		w.awaitGone(lost)
		if seen, _ := w.read(set); !strings.Contains(seen.Broken, w.names["a"]) {
			t.Errorf("with a member gone, Read gives %v", seen)
		}
		w.must(set.Delete(w.ctx, set.obj))
		w.expect(itsMembers, `[{id: $single}]`)
	})
}

func TestAV1PoolTakesTheReferenceOfAV1Monitor(t *testing.T) {
	monitor, inputs := declared(t, `Neutron::HealthMonitor {type: HTTP, delay: 5, timeout: 4, max_retries: 3, expected_codes: "200,202", url_path: "/a?b=c&d"}`)
	reference := monitor.Reference(inputs, value.Null)
	pool, written := declared(t, `Neutron::Pool {protocol: TCP, subnet: s, lb_method: SOURCE_IP, vip: {protocol_port: 80}}`)
	if _, problems := pool.Coerce(written.With("monitors", value.List(reference))); problems != nil || strings.Contains(reference.Str(), ",") {
		t.Errorf("%s gives %v", reference, problems)
	}
	if got := monitor.Reference(inputs.With("url_path", value.String("/key").AsSecret()), value.Null); !got.IsSecret() {
		t.Errorf("a secret setting shows in %s", got)
	}
	if got := monitor.Reference(inputs.With("delay", value.Unknown()), value.Null); !got.IsUnknown() {
		t.Errorf("an unknown setting gives %s", got)
	}
	attributes := offlineCatalog().Type(monitor.Name).(resource.Local).Attributes(resource.Object{Inputs: inputs}, resource.Place{Project: "p"})
	if err := fits(attributes, parseYAML(t, `{delay: 5, http_method: GET, tenant_id: p, show: {type: HTTP}}`)); err != nil {
		t.Error(err)
	}
}

func TestLoadBalancingMistakesAreFoundWithNoCloud(t *testing.T) {
	const (
		pool    = `{protocol: TCP, subnet: s, lb_method: SOURCE_IP, `
		monitor = `"monitor:type=TCP&delay=1&timeout=1&max_retries=1"`
	)
	expectMistakes(t, [][3]string{
		{"Octavia::L7Policy", `{listener: l, action: REDIRECT_TO_POOL}`, `needs "redirect_pool"`},
		{"Octavia::L7Policy", `{listener: l, action: REJECT, redirect_url: "http://h/"}`, `only to the action REDIRECT_TO_URL`},
		{"Octavia::L7Policy", `{listener: l, action: REDIRECT_TO_URL, redirect_url: /moved}`, `http or https`},
		{"Octavia::L7Rule", `{l7policy: p, type: COOKIE, compare_type: REGEX, value: v}`, `needs "key"`},
		{"Octavia::L7Rule", `{l7policy: p, type: FILE_TYPE, compare_type: CONTAINS, value: v}`, `only by EQUAL_TO`},
		{"Neutron::Pool", pool + `vip: {protocol_port: 80}, monitors: [` + monitor + `, ` + monitor + `]}`, `[monitors] "monitors" names more than one`},
		{"Neutron::Pool", pool + `vip: {protocol_port: 80}, monitors: [5d4b5228-33b0-4e60-b225-9b727c1a20e7]}`, `must come from get_resource`},
		{"Neutron::Pool", pool + `vip: {protocol_port: 80, session_persistence: {type: APP_COOKIE}}}`, `[vip session_persistence]`},
		{"Neutron::HealthMonitor", `{type: TCP, delay: 1, timeout: 1, max_retries: 11}`, `from 1 to 10`},
	})
}

// expectMistakes takes a type, its properties, and part of their one problem.
func expectMistakes(t *testing.T, cases [][3]string) {
	for _, c := range cases {
		_, problems := offlineCatalog().Type("OS::" + c[0]).Schema().Coerce(parseYAML(t, c[1]))
		if len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c[2]) {
			t.Errorf("%s %s: got %v, want one problem with %q", c[0], c[1], problems, c[2])
		}
	}
}
