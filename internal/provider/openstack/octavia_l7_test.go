package openstack

import (
	"testing"
)

var l7Policy = fixture{"Octavia::L7Policy", "policy", `{listener: $listener, action: REJECT}`}

var l7Scenarios = []scenario{
	{
		name: "minimal", typ: "Neutron::LBaaS::L7Policy", only: onLab, path: "octavia/lbaas/l7policies/$it", creates: "/l7policies",
		given:    []fixture{balancer, listener, {"Octavia::Listener", "other", `{loadbalancer: $lb, protocol: HTTP, protocol_port: 81}`}},
		replaced: `{listener: $other, action: REJECT}`,
		stages: []stage{{
			properties: `{listener: $listener, action: REJECT}`, cloud: `{name: $stack-it, action: REJECT, position: 1}`, attributes: `{rules: []}`,
		}},
	},
	{
		name: "full", typ: "Octavia::L7Policy", only: onLab, path: "octavia/lbaas/l7policies/$it", creates: "/l7policies",
		given: []fixture{balancer, listener, pool, l7Policy},
		stages: []stage{{
			properties: `{listener: $listener, action: REDIRECT_TO_POOL, redirect_pool: $pool, position: 1, name: $stack-p, description: x, admin_state_up: false}`,
			cloud:      `{action: REDIRECT_TO_POOL, redirect_pool_id: $pool, position: 1, name: $stack-p, description: x, admin_state_up: false}`,
		}, {
			properties: `{listener: $listener, action: REDIRECT_TO_URL, redirect_url: "http://127.0.0.1/moved"}`,
			cloud:      `{action: REDIRECT_TO_URL, redirect_url: "http://127.0.0.1/moved", redirect_pool_id: null, position: 2, name: $stack-it, description: "", admin_state_up: true}`,
			rewrites:   true,
		}, {
			properties: `{listener: $listener, action: REJECT, position: 1}`, cloud: `{action: REJECT, redirect_url: null, position: 1}`,
		}},
	},

	{
		name: "minimal", typ: "Neutron::LBaaS::L7Rule", only: onLab, path: "octavia/lbaas/l7policies/$policy/rules/$it", creates: "/rules",
		given:    []fixture{balancer, listener, l7Policy, {l7Policy.typ, "other", l7Policy.properties}},
		replaced: `{l7policy: $other, type: PATH, compare_type: STARTS_WITH, value: /api}`,
		stages: []stage{{
			properties: `{l7policy: $policy, type: PATH, compare_type: STARTS_WITH, value: /api}`,
			cloud:      `{type: PATH, compare_type: STARTS_WITH, value: /api, invert: false}`,
		}},
	},
	{
		name: "full", typ: "Octavia::L7Rule", only: onLab, path: "octavia/lbaas/l7policies/$policy/rules/$it", creates: "/rules",
		given: []fixture{balancer, listener, l7Policy},
		stages: []stage{{
			properties: `{l7policy: $policy, type: HEADER, key: X-Team, compare_type: EQUAL_TO, value: blue, invert: true, admin_state_up: false}`,
			cloud:      `{type: HEADER, key: X-Team, compare_type: EQUAL_TO, value: blue, invert: true, admin_state_up: false}`,
		}, {
			properties: `{l7policy: $policy, type: FILE_TYPE, compare_type: REGEX, value: jpe?g}`,
			cloud:      `{type: FILE_TYPE, key: null, compare_type: REGEX, value: jpe?g, invert: false, admin_state_up: true}`,
		}},
	},
}

func TestL7PoliciesAreMadeInTheOrderOfTheirPositions(t *testing.T) {
	for _, c := range []pairCase{
		{`{listener: l, position: 2}`, `{listener: l, position: 1}`, true},
		{`{listener: l, position: 1}`, `{listener: l, position: 2}`, false},
		{`{listener: l}`, `{listener: l, position: 9}`, true},
		{`{listener: l}`, `{listener: l}`, false},
		{`{listener: l, position: 2}`, `{listener: other, position: 1}`, false},
	} {
		schema, own := declared(t, "Octavia::L7Policy "+c.a)
		if got := schema.After[0].When(own, parseYAML(t, c.b)); got != c.want {
			t.Errorf("%s waits for %s: %v", c.a, c.b, got)
		}
	}
}
