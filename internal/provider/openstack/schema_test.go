package openstack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

func offlineCatalog() *resource.Catalog {
	catalog := resource.NewCatalog()
	Register(catalog, nil)
	return catalog
}

func checkProperty(t *testing.T, catalog *resource.Catalog, owner string, p resource.Property) {
	if p.Name != "" && p.Doc == "" || p.Lookup != "" && catalog.Lookups[p.Lookup] == nil {
		t.Errorf("%s.%s lacks its doc, or names an unknown lookup", owner, p.Name)
	}
	if p.Items != nil {
		checkProperty(t, catalog, owner+"."+p.Name, *p.Items)
	}
	for _, field := range p.Fields {
		checkProperty(t, catalog, owner+"."+p.Name, field)
	}
}

func TestDeclarationsAreWhole(t *testing.T) {
	catalog := offlineCatalog()
	for _, name := range catalog.Names() {
		schema := catalog.Type(name).Schema()
		checkProperty(t, catalog, name, resource.Property{Fields: schema.Properties})
		for _, attribute := range schema.Attributes {
			for _, property := range attribute.ChangesWith {
				if property != "*" && schema.Property(property) == nil {
					t.Errorf("%s: %s changes with unknown %s", name, attribute.Name, property)
				}
			}
		}
		for _, ordering := range schema.After {
			if catalog.Type(ordering.Type) == nil {
				t.Errorf("%s waits for unknown %s", name, ordering.Type)
			}
		}
		if schema.Attribute(resource.Show) == nil || schema.Kind != "" && catalog.Lookups[schema.Kind] == nil {
			t.Errorf("%s lacks show, or a lookup of its kind", name)
		}
		unknown, _ := schema.Coerce(value.Unknown())
		if schema.Validate != nil && len(schema.Validate(unknown)) > 0 {
			t.Errorf("%s objects to what is not known yet: %v", name, schema.Validate(unknown))
		}
	}
}

func TestMistakesAreFoundWithNoCloud(t *testing.T) {
	const server = `{flavor: f, image: i, `
	for _, c := range [][3]string{
		{"Nova::Server", `{flavor: f}`, `needs property "image"`},
		{"Nova::Server", server + `user_data: ` + strings.Repeat("x", 49000) + `}`, `Nova allows 65535`},
		{"Nova::Server", server + `security_groups: [g], networks: [{port: p}]}`, `set them on the port`},
		{"Nova::Server", server + `networks: [{network: n}, {fixed_ip: 10.0.0.1}]}`, `[networks 1] one of "network"`},
		{"Nova::Server", server + `networks: [{port: p, fixed_ip: 10.0.0.1}]}`, `cannot both be set`},
		{"Nova::Server", server + `networks: [{allocate_network: none}, {network: n}]}`, `must be all that`},
		{"Nova::Server", server + `metadata: {anneal_marker: x}}`, `where anneal marks`},
		{"Nova::Server", server + `metadata: {a/b: x}}`, `not a key that Nova takes`},
		{"Nova::Server", server + `tags: ["a,b"]}`, `comma`},
		{"Nova::KeyPair", `{name: a/b}`, `letters, digits`},
		{"Nova::KeyPair", `{name: k, type: x509}`, `only ssh keys`},
		{"Neutron::Net", `{value_specs: {name: n}}`, `property of its own`},
		{"Neutron::Net", `{value_specs: {description: ` + strings.Repeat("é", 195) + `}}`, `194 characters`},
		{"Neutron::Net", `{dhcp_agent_ids: [a]}`, `not supported`},
		{"Neutron::Subnet", `{network: n}`, `one of "cidr", "subnetpool"`},
		{"Neutron::Subnet", `{network: n, cidr: "fd00::/64"}`, `set ip_version`},
		{"Neutron::Subnet", `{network: n, cidr: 10.0.0.0}`, `range of addresses`},
		{"Neutron::Port", `{network: n, no_fixed_ips: true, fixed_ips: [{subnet: s}]}`, `cannot both be set`},
		{"Neutron::Port", `{network: n, replacement_policy: REPLACE_ALWAYS}`, `not supported`},
		{"Neutron::RouterInterface", `{router: r, subnet: s, port_id: p}`, `cannot both be set`},
		{"Neutron::SecurityGroup", `{name: default}`, `keeps the name`},
		{"Neutron::SecurityGroup", `{rules: [{}, {port_range_min: 22}]}`, `[rules 1 port_range_min] a rule with ports needs a protocol`},
		{"Neutron::SecurityGroupRule", `{security_group: g, port_range_min: 2, port_range_max: 1}`, `ends before it starts`},
		{"Neutron::SecurityGroupRule", `{security_group: g, protocol: tpc}`, `such as tcp`},
		{"Neutron::FloatingIP", `{floating_network: n, fixed_ip_address: 10.0.0.1}`, `needs "port_id"`},
		{"Octavia::Listener", `{protocol: HTTP, protocol_port: 80}`, `one of "loadbalancer"`},
		{"Octavia::Pool", `{listener: l, protocol: HTTP, lb_algorithm: SOURCE_IP, session_persistence: {type: APP_COOKIE}}`, `needs a cookie_name`},
		{"Octavia::HealthMonitor", `{pool: p, type: TCP, delay: 1, timeout: 1, max_retries: 1, url_path: /up}`, `only to an HTTP`},
		{"Octavia::HealthMonitor", `{pool: p, type: HTTP, delay: 1, timeout: 1, max_retries: 1, url_path: up, expected_codes: "200, 202"}`, `starts with a slash`},
		{"Octavia::HealthMonitor", `{pool: p, type: HTTP, delay: 1, timeout: 1, max_retries: 1, expected_codes: "200-204,301"}`, `one range`},
	} {
		_, problems := offlineCatalog().Type("OS::" + c[0]).Schema().Coerce(parseYAML(t, c[1]))
		if len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c[2]) {
			t.Errorf("%s %.80s: got %.300v, want one problem with %q", c[0], c[1], fmt.Sprint(problems), c[2])
		}
	}
}

// declared returns a schema and inputs from "Neutron::Port {network: n}".
func declared(t *testing.T, text string) (*resource.Schema, value.Value) {
	typ, properties, _ := strings.Cut(text, " ")
	schema := offlineCatalog().Type("OS::" + typ).Schema()
	return schema, schema.WithDefaults(parseYAML(t, properties))
}

type pairCase struct {
	a, b string
	want bool
}

func TestClaimsCollideAcrossTypes(t *testing.T) {
	for _, c := range []pairCase{
		{`Neutron::Port {network: n, fixed_ips: [{ip_address: a}]}`, `Nova::Server {networks: [{network: n, fixed_ip: a}]}`, true},
		{`Neutron::Port {network: n, fixed_ips: [{subnet: s, ip_address: a}]}`, `Octavia::LoadBalancer {vip_subnet: s, vip_address: a}`, true},
		{`Neutron::Port {network: n, fixed_ips: [{ip_address: a}]}`, `Neutron::Port {network: other, fixed_ips: [{ip_address: a}]}`, false},
		{`Neutron::Port {network: n, fixed_ips: [{subnet: s}]}`, `Neutron::Port {network: n, fixed_ips: [{subnet: s}]}`, false},
		{`Nova::Server {networks: [{port: p}]}`, `Neutron::RouterInterface {router: r, port: p}`, true},
		{`Nova::Server {networks: [{port: p, floating_ip: f}]}`, `Neutron::FloatingIPAssociation {floatingip_id: f, port_id: q}`, true},
		{`Nova::Server {networks: [{port: p, floating_ip: f}]}`, `Neutron::FloatingIP {port_id: p}`, true},
		{`Neutron::FloatingIP {port_id: p}`, `Neutron::FloatingIPAssociation {floatingip_id: f, port_id: p}`, true},
		{`Neutron::SecurityGroupRule {security_group: g}`, `Neutron::SecurityGroupRule {security_group: g, protocol: "6", remote_ip_prefix: 0.0.0.0/0, description: d}`, true},
		{`Neutron::SecurityGroupRule {security_group: g}`, `Neutron::SecurityGroupRule {security_group: g, protocol: udp}`, false},
		{`Octavia::Listener {loadbalancer: b, protocol: HTTP, protocol_port: 80}`, `Octavia::Listener {loadbalancer: b, protocol: TCP, protocol_port: 80}`, true},
		{`Octavia::Listener {loadbalancer: b, protocol: UDP, protocol_port: 53}`, `Octavia::Listener {loadbalancer: b, protocol: TCP, protocol_port: 53}`, false},
		{`Octavia::Pool {listener: l}`, `Octavia::Pool {listener: l, loadbalancer: b}`, true},
		{`Octavia::Pool {loadbalancer: b}`, `Octavia::Pool {loadbalancer: b}`, false},
	} {
		a, aInputs := declared(t, c.a)
		b, bInputs := declared(t, c.b)
		got := slices.ContainsFunc(a.Claims(aInputs), func(x resource.Claim) bool {
			return slices.ContainsFunc(b.Claims(bInputs), func(y resource.Claim) bool { return value.Equal(x.Key, y.Key) })
		})
		if got != c.want {
			t.Errorf("%s collides with %s: %v", c.a, c.b, got)
		}
	}
}

func TestImpliedOrderings(t *testing.T) {
	for _, c := range []pairCase{
		{`Neutron::Port {network: n}`, `Neutron::Subnet {network: n}`, true},
		{`Neutron::Port {network: n}`, `Neutron::Subnet {network: other}`, false},
		{`Nova::Server {networks: [{network: n}]}`, `Neutron::Subnet {network: other}`, false},
		{`Nova::Server {networks: [{port: p}]}`, `Neutron::Subnet {network: other}`, true},
		{`Nova::Server {networks: [{network: n}]}`, `Neutron::RouterInterface {subnet: s}`, true},
		{`Nova::Server {networks: [{subnet: other}]}`, `Neutron::RouterInterface {subnet: s}`, false},
		{`Neutron::Router {external_gateway_info: {network: n}}`, `Neutron::Subnet {network: n}`, true},
		{`Neutron::Router {}`, `Neutron::Subnet {network: n}`, false},
		{`Neutron::FloatingIP {floating_network: n, port_id: p}`, `Neutron::RouterInterface {subnet: s}`, true},
		{`Neutron::FloatingIP {floating_network: n}`, `Neutron::RouterInterface {subnet: s}`, false},
		{`Neutron::FloatingIP {floating_network: n}`, `Neutron::Router {external_gateway_info: {network: n}}`, true},
		{`Neutron::FloatingIPAssociation {}`, `Neutron::RouterInterface {subnet: s}`, true},
	} {
		a, aInputs := declared(t, c.a)
		b, bInputs := declared(t, c.b)
		got := slices.ContainsFunc(a.After, func(o resource.Ordering) bool { return o.Type == b.Name && (o.When == nil || o.When(aInputs, bInputs)) })
		if got != c.want {
			t.Errorf("%s waits for %s: %v", c.a, c.b, got)
		}
	}
}

func TestAServersPoliciesDecideEffects(t *testing.T) {
	for _, c := range []struct {
		property, after string
		want            resource.Effect
	}{
		{"flavor", `{}`, resource.Update},
		{"flavor", `{flavor_update_policy: REPLACE}`, resource.Replace},
		{"image", `{}`, resource.Wipe},
		{"image", `{image_update_policy: REPLACE}`, resource.Replace},
		{"user_data", `{}`, resource.Replace},
		{"user_data", `{user_data_update_policy: IGNORE}`, resource.Ignore},
		{"user_data", `{user_data_update_policy: REBUILD}`, resource.Wipe},
		{"key_name", `{}`, resource.Replace},
	} {
		schema, after := declared(t, "Nova::Server "+c.after)
		if got := schema.EffectOf(c.property, value.Map(), after); got != c.want {
			t.Errorf("changing %s with %s has effect %d, want %d", c.property, c.after, got, c.want)
		}
	}
}
