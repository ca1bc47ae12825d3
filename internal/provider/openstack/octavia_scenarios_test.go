package openstack

var octaviaScenarios = []scenario{
	{name: "minimal", typ: "Neutron::LBaaS::LoadBalancer", path: "octavia/lbaas/loadbalancers/$it", creates: "/loadbalancers", stages: []stage{{
		properties: `{vip_subnet: $subnet}`, cloud: `{name: $stack-it, provisioning_status: ACTIVE, tags: [$marker]}`,
		attributes: `{vip_subnet_id: $subnet, pools: [], show: {tags: []}}`,
	}}, replaced: `{vip_subnet: $subnet, vip_address: 10.77.0.41}`},
	{name: "full", typ: "Octavia::LoadBalancer", path: "octavia/lbaas/loadbalancers/$it", creates: "/loadbalancers", stages: []stage{{
		properties: `{vip_subnet: $subnet, vip_address: 10.77.0.40, provider: amphora, tenant_id: $project, name: $stack-lb, description: x, admin_state_up: false}`,
		cloud:      `{vip_address: 10.77.0.40, provider: amphora, name: $stack-lb, description: x, admin_state_up: false}`,
		attributes: `{vip_address: 10.77.0.40}`,
	}, {
		properties: `{vip_subnet: $subnet, vip_address: 10.77.0.40, provider: amphora, tenant_id: $project}`,
		cloud:      `{name: $stack-it, description: "", admin_state_up: true, provisioning_status: ACTIVE}`,
	}}},

	{name: "minimal", typ: "Neutron::LBaaS::Listener", given: []fixture{balancer}, path: "octavia/lbaas/listeners/$it", creates: "/listeners", stages: []stage{{
		properties: `{loadbalancer: $lb, protocol: TCP, protocol_port: "22"}`, cloud: `{protocol: TCP, protocol_port: 22, connection_limit: -1}`,
		attributes: `{loadbalancers: [{id: $lb}], default_pool_id: null}`,
	}}, replaced: `{loadbalancer: $lb, protocol: HTTP, protocol_port: 22}`},
	{name: "full", typ: "Octavia::Listener", given: []fixture{balancer, pool}, path: "octavia/lbaas/listeners/$it", creates: "/listeners", stages: []stage{{
		properties: `{loadbalancer: $lb, protocol: HTTP, protocol_port: 80, default_pool: $pool, name: $stack-l, description: x, admin_state_up: false,
			connection_limit: 9, allowed_cidrs: [10.0.0.0/8]}`,
		cloud: `{default_pool_id: $pool, name: $stack-l, description: x, admin_state_up: false, connection_limit: 9, allowed_cidrs: [10.0.0.0/8]}`,
	}, {
		properties: `{loadbalancer: $lb, protocol: HTTP, protocol_port: 80}`,
		cloud:      `{default_pool_id: null, name: $stack-it, description: "", admin_state_up: true, connection_limit: -1, allowed_cidrs: null}`,
	}}},

	{name: "minimal", typ: "Neutron::LBaaS::Pool", given: []fixture{balancer, listener}, path: "octavia/lbaas/pools/$it", creates: "/pools", stages: []stage{{
		properties: `{listener: $listener, protocol: HTTP, lb_algorithm: ROUND_ROBIN}`, cloud: `{loadbalancers: [{id: $lb}]}`,
		attributes: `{listeners: [{id: $listener}], members: []}`,
	}}, replaced: `{listener: $listener, protocol: PROXY, lb_algorithm: ROUND_ROBIN}`},
	{name: "full", typ: "Octavia::Pool", given: []fixture{balancer}, path: "octavia/lbaas/pools/$it", creates: "/pools", stages: []stage{{
		properties: `{loadbalancer: $lb, protocol: HTTP, lb_algorithm: SOURCE_IP, name: $stack-p, description: x, admin_state_up: false, tls_enabled: true,
			session_persistence: {type: APP_COOKIE, cookie_name: id}}`,
		cloud: `{lb_algorithm: SOURCE_IP, name: $stack-p, description: x, admin_state_up: false, tls_enabled: true, session_persistence: {type: APP_COOKIE, cookie_name: id}}`,
	}, {
		properties: `{loadbalancer: $lb, protocol: HTTP, lb_algorithm: ROUND_ROBIN, session_persistence: {type: SOURCE_IP}}`,
		cloud:      `{lb_algorithm: ROUND_ROBIN, name: $stack-it, description: "", admin_state_up: true, tls_enabled: false, session_persistence: {type: SOURCE_IP, cookie_name: null}}`,
		rewrites:   true,
	}, {
		properties: `{loadbalancer: $lb, protocol: HTTP, lb_algorithm: ROUND_ROBIN}`, cloud: `{session_persistence: null}`,
	}}},

	{name: "minimal", typ: "Neutron::LBaaS::PoolMember", given: []fixture{balancer, pool}, path: "octavia/lbaas/pools/$pool/members/$it", creates: "/members", stages: []stage{{
		properties: `{pool: $pool, address: 10.77.0.50, protocol_port: 80}`, cloud: `{address: 10.77.0.50, protocol_port: 80, weight: 1}`,
		attributes: `{address: 10.77.0.50, pool_id: $pool}`,
	}}, replaced: `{pool: $pool, address: 10.77.0.50, protocol_port: 80, monitor_port: 81}`},
	{name: "full", typ: "Octavia::PoolMember", given: []fixture{balancer, pool}, path: "octavia/lbaas/pools/$pool/members/$it", creates: "/members", stages: []stage{{
		properties: `{pool: $pool, address: 10.77.0.50, protocol_port: 80, subnet: $subnet, monitor_address: 10.77.0.51, monitor_port: 81, weight: 0, admin_state_up: false, tags: [z]}`,
		cloud:      `{subnet_id: $subnet, monitor_address: 10.77.0.51, monitor_port: 81, weight: 0, admin_state_up: false, tags: [z, $marker]}`,
		attributes: `{show: {tags: [z]}}`,
	}, {
		properties: `{pool: $pool, address: 10.77.0.50, protocol_port: 80, subnet: $subnet, monitor_address: 10.77.0.51, monitor_port: 81}`,
		cloud:      `{weight: 1, admin_state_up: true, tags: [$marker]}`,
	}}},

	{name: "minimal", typ: "Neutron::LBaaS::HealthMonitor", given: []fixture{balancer, pool}, path: "octavia/lbaas/healthmonitors/$it", creates: "/healthmonitors", stages: []stage{{
		properties: `{pool: $pool, type: TCP, delay: 5, timeout: 5, max_retries: 3, url_path: /}`, cloud: `{type: TCP, url_path: null}`,
		attributes: `{pools: [{id: $pool}]}`,
	}}, replaced: `{pool: $pool, type: PING, delay: 5, timeout: 5, max_retries: 3}`},
	{name: "full", typ: "Octavia::HealthMonitor", given: []fixture{balancer, pool}, path: "octavia/lbaas/healthmonitors/$it", creates: "/healthmonitors", stages: []stage{{
		properties: `{pool: $pool, type: HTTP, delay: 5, timeout: 4, max_retries: 3, http_method: HEAD, url_path: /up, expected_codes: 200-204, admin_state_up: false}`,
		cloud:      `{delay: 5, timeout: 4, max_retries: 3, http_method: HEAD, url_path: /up, expected_codes: 200-204, admin_state_up: false}`,
	}, {
		properties: `{pool: $pool, type: HTTP, delay: 9, timeout: 8, max_retries: 7}`,
		cloud:      `{delay: 9, timeout: 8, max_retries: 7, http_method: GET, url_path: /, expected_codes: "200", admin_state_up: true}`,
	}}},
}
