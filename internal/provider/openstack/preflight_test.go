package openstack

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// planned returns inputs as a plan has them: "?" stands for what is not known yet.
func (w *world) planned(typ, properties string) (resource.Driver, value.Value) {
	w.Helper()
	var blur func(value.Value) value.Value
	blur = func(v value.Value) value.Value {
		if v.Str() == "?" {
			return value.Unknown()
		}
		return v.Transform(blur)
	}
	driver := w.catalog.Type("OS::" + typ).(resource.Driver)
	inputs, problems := driver.Schema().Coerce(blur(w.parse(properties)))
	if len(problems) > 0 {
		w.Fatalf("%s: %v", properties, problems)
	}
	return driver, driver.Schema().WithDefaults(inputs)
}

func (w *world) vet(typ, properties string) (string, error) {
	w.Helper()
	driver, inputs := w.planned(typ, properties)
	problems, err := driver.(resource.Vetter).Vet(w.ctx, inputs)
	var lines []string
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("[%s] %s: %s", strings.Join(p.Path, "."), p.Message, p.Hint))
	}
	return strings.Join(lines, "\n"), err
}

func TestEveryTypeIsVettedByPropertiesThatItHas(t *testing.T) {
	catalog := resource.NewCatalog()
	Register(catalog, nil)
	for _, name := range catalog.Names() {
		typ := catalog.Type(name)
		if _, ok := typ.(resource.Vetter); !ok {
			t.Fatalf("%s is not vetted", name)
		}
		for _, feature := range typ.(plain.Needy).Needed().Features {
			fields := typ.Schema().Properties
			for _, step := range feature.Property {
				at := slices.IndexFunc(fields, func(p resource.Property) bool { return p.Name == step })
				switch {
				case at < 0 && typ.Schema().Attribute(step) == nil:
					t.Errorf("%s has no %v", name, feature.Property)
				case at >= 0 && fields[at].Items != nil:
					fields = fields[at].Items.Fields
				case at >= 0:
					fields = fields[at].Fields
				}
			}
		}
	}
}

func TestWhatACloudLacksIsNamedAtItsProperty(t *testing.T) {
	const server = `{flavor: "1", image: i, `
	without := func(alias string) func(*oddWorld) {
		return func(w *oddWorld) { w.rewrite("/extensions", `"alias":"`+alias+`"`, `"alias":"other"`) }
	}
	oldNova := func(w *oddWorld) {
		w.misbehave(func(*http.Request, http.RoundTripper) (*http.Response, error) { return answer(406, "") })
	}
	for _, c := range []struct {
		cloud                 func(*oddWorld)
		typ, properties, want string
	}{
		{nil, "Neutron::Net", `{tags: [a], port_security_enabled: false, dns_domain: "", qos_policy: "?"}`, ""},
		{nil, "Neutron::Net", `{dns_domain: example.org.}`, `[dns_domain] Neutron's extension "dns-integration" is needed`},
		{nil, "Neutron::Port", `{network: n, propagate_uplink_status: false}`, `[propagate_uplink_status] Neutron's extension "uplink-status-propagation"`},
		{nil, "Neutron::Router", `{ha: true, distributed: false, availability_zone_hints: []}`, ""},
		{nil, "Nova::Server", server + `networks: [{network: n}, {network: n, port_extra_properties: {qos_policy: q}}]}`, `[networks.1.port_extra_properties.qos_policy] Neutron's`},
		{without("standard-attr-tag"), "Neutron::Net", `{tags: []}`, ""},
		{without("standard-attr-tag"), "Neutron::Net", `{tags: [a]}`, `[tags] `},
		{without("standard-attr-description"), "Neutron::Net", `{}`, `[] Neutron's extension "standard-attr-description"`},
		{without("ext-gw-mode"), "Neutron::Router", `{external_gateway_info: {network: n, enable_snat: false}}`, `[external_gateway_info.enable_snat] `},
		{without("router"), "Neutron::FloatingIP", `{floating_network: n, dns_name: a, dns_domain: b.}`, `[] Neutron's extension "router"`},
		{without("router"), "Neutron::RouterInterface", `{router: r, subnet: s}`, `[] Neutron's extension "router"`},
		{nil, "Nova::Server", server + `tags: [a], user_data_update_policy: REBUILD, networks: [{allocate_network: none}]}`, ""},
		{oldNova, "Nova::Server", server + `tags: []}`, ""},
		{oldNova, "Nova::Server", server + `tags: [a]}`, "[tags] microversion 2.26 of Nova is needed"},
		{oldNova, "Nova::Server", server + `networks: [{allocate_network: none}]}`, "[networks.0.allocate_network] microversion 2.37"},
		{oldNova, "Nova::Server", server + `user_data_update_policy: REBUILD}`, "[user_data_update_policy] microversion 2.57"},
		{oldNova, "Nova::KeyPair", `{name: k, type: ssh}`, ""},
		{oldNova, "Nova::KeyPair", `{name: me@home}`, "[name] microversion 2.92 "},
		{oldNova, "Nova::KeyPair", `{name: k, type: x509, public_key: c}`, "[type] microversion 2.2 "},
		{nil, "Nova::Server", server + `availability_zone: az3}`, `[availability_zone] the cloud has no availability zone "az3": did you mean "az2"?`},
		{nil, "Nova::Server", server + `availability_zone: "az3::node"}`, `[availability_zone] the cloud has no availability zone "az3"`},
		{nil, "Nova::Server", server + `availability_zone: "az2:host"}`, ""},
		{nil, "Nova::Server", server + `availability_zone: ":host"}`, ""},
		{nil, "Nova::Server", server + `availability_zone: "?"}`, ""},
		{func(w *oddWorld) { w.rewrite("zone", "true", "false") }, "Nova::Server", server + `availability_zone: az2}`, ""},
	} {
		inOddWorld(t, nil, func(w *oddWorld) {
			if c.cloud != nil {
				c.cloud(w)
			}
			if got, err := w.vet(c.typ, c.properties); err != nil || !strings.HasPrefix(got, c.want) || c.want == "" && got != "" || strings.Contains(got, "\n") {
				w.Errorf("%s gives %q, %v; want %q", c.properties, got, err, c.want)
			}
		})
	}
}

func TestADoubtIsQuickAndAskedOnce(t *testing.T) {
	for name, proxy := range map[string]func(*http.Request, http.RoundTripper) (*http.Response, error){
		"forbidden": func(*http.Request, http.RoundTripper) (*http.Response, error) { return answer(403, "") },
		"hidden":    func(*http.Request, http.RoundTripper) (*http.Response, error) { return answer(404, "") },
		"throttled": func(*http.Request, http.RoundTripper) (*http.Response, error) { return answer(429, "") },
		"failing":   func(*http.Request, http.RoundTripper) (*http.Response, error) { return answer(500, "") },
		"empty": func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return answer(200, `{"extensions": []}`)
		},
	} {
		inOddWorld(t, nil, func(w *oddWorld) {
			w.misbehave(proxy)
			start := time.Now()
			for range 10 {
				for typ, properties := range map[string]string{"Neutron::Net": `{dns_domain: a.}`, "Nova::Server": `{flavor: f, image: i, availability_zone: az3}`} {
					if got, err := w.vet(typ, properties); got != "" || err == nil {
						w.Errorf("%s: %s gives %q, %v", name, typ, got, err)
					}
				}
			}
			for service, read := range w.catalog.Quotas {
				if quotas, err := read(w.ctx); err == nil {
					w.Errorf("%s: %s has quotas %v", name, service, quotas)
				}
			}
			questions := 2 + len(w.catalog.Quotas)
			if waited := time.Since(start); waited > time.Duration(questions)*3*time.Second {
				w.Errorf("%s: %d questions took %s", name, questions, waited)
			}
		})
	}
}

func TestManyObjectsShareEachQuestion(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		driver, inputs := w.planned("Nova::Server", `{flavor: "3", image: i, tags: [a], availability_zone: az2, networks: [{network: n, port_extra_properties: {}}]}`)
		requests := w.during(func() {
			var group sync.WaitGroup
			for range 50 {
				group.Go(func() {
					_, vetting := driver.(resource.Vetter).Vet(w.ctx, inputs)
					_, metering := driver.(resource.Metered).Usage(w.ctx, inputs)
					if _, placing := driver.(resource.Placer).Zones(w.ctx); vetting != nil || metering != nil || placing != nil {
						w.Error(vetting, metering, placing)
					}
				})
			}
			group.Wait()
		})
		slices.Sort(requests)
		want := []string{"GET /compute/v2.1/flavors", "GET /compute/v2.1/flavors/3", "GET /compute/v2.1/os-availability-zone", "GET /network/v2.0/extensions"}
		if !slices.Equal(requests, want) {
			w.Errorf("it asked %v", requests)
		}
	})
}

func TestUsageCountsOnlyWhatIsSure(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		for _, c := range [][3]string{
			{"Nova::Server", `{flavor: "3", image: i}`, `{servers: 1, vCPUs: 2, MiB of memory: 4096, ports: 1}`},
			{"Nova::Server", `{flavor: "?", image: i, networks: "?"}`, `{servers: 1}`},
			{"Nova::Server", `{flavor: retired, image: i, networks: [{allocate_network: none}]}`, `{servers: 1}`},
			{"Nova::Server", `{flavor: "?", image: i, networks: [{network: "?"}, {subnet: s}, {port: "?"}, {port: p}, "?"]}`, `{servers: 1, ports: 2}`},
			{"Neutron::Net", `{tenant_id: $project}`, `{networks: 1}`},
			{"Neutron::Net", `{tenant_id: another}`, `{}`},
			{"Neutron::RouterInterface", `{router: r, port: "?"}`, `{}`},
			{"Neutron::SecurityGroup", `{rules: "?"}`, `{security groups: 1, security group rules: 0}`},
			{"Neutron::SecurityGroup", `{rules: [{protocol: tcp}, {direction: "?"}, "?"]}`, `{security groups: 1, security group rules: 1}`},
			{"Neutron::SecurityGroup", `{rules: [{remote_mode: remote_group_id, remote_group_id: "?"}, {}]}`, `{security groups: 1, security group rules: 4}`},
		} {
			driver, inputs := w.planned(c[0], c[1])
			amounts, err := driver.(resource.Metered).Usage(w.ctx, inputs)
			got := value.Map()
			for meter, amount := range amounts {
				got = got.With(meter.Unit, value.Int(amount))
			}
			if err != nil || !value.Equal(got, w.parse(c[2])) {
				w.Errorf("%s takes %s, %v; want %s", c[1], got, err, c[2])
			}
		}
	})
}

// used returns what the cloud counts, where it tells.
func (w *world) used() resource.Amounts {
	w.Helper()
	amounts := resource.Amounts{}
	for service, read := range w.catalog.Quotas {
		quotas, err := read(w.ctx)
		if _, missing := errors.AsType[*api.LackError](err); !missing {
			w.must(err)
		}
		for unit, quota := range quotas {
			if quota.Limit >= 0 || quota.Used > 0 {
				amounts[resource.Meter{Service: service, Unit: unit}] = quota.Used
			}
		}
	}
	return amounts
}

// The small account has limits, and nothing else in this package uses it.
func TestUsageIsWhatTheCloudThenCounts(t *testing.T) {
	credentials, transport := testAccount(t, "small")
	w := newWorld(t, credentials, transport)
	want := w.used()
	for _, f := range []fixture{
		{"Neutron::Net", "net", `{}`},
		{"Neutron::Subnet", "subnet", `{network: $net, cidr: 10.77.0.0/24}`},
		{"Neutron::Router", "router", `{external_gateway_info: {network: ext-net}}`},
		{"Neutron::RouterInterface", "joint", `{router: $router, subnet: $subnet}`},
		{"Neutron::Port", "port", `{network: $net}`},
		{"Neutron::FloatingIP", "address", `{floating_network: ext-net}`},
		{"Neutron::SecurityGroup", "open", `{rules: [{protocol: tcp}, {protocol: "6"}, {}, {remote_mode: remote_group_id}]}`},
		{"Neutron::SecurityGroup", "closed", `{rules: [{protocol: udp, direction: egress}]}`},
		{"Neutron::SecurityGroupRule", "rule", `{security_group: $closed}`},
		{"Nova::Server", "server", `{` + small + `, networks: [{network: $net}, {subnet: $subnet}, {port: $port}]}`},
		balancer,
	} {
		th := w.add(f.typ, f.name, f.properties)
		amounts, err := th.Driver.(resource.Metered).Usage(w.ctx, th.obj.Inputs)
		w.must(err)
		for meter, amount := range amounts {
			want[meter] += amount
		}
		if got := w.used(); !maps.Equal(got, want) {
			t.Fatalf("after the %s the cloud counts\n%v, not\n%v", f.name, got, want)
		}
	}
}

func TestWhatAServiceDoesNotCountIsCountedUnderALimit(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.provide(balancer, listener, pool,
			fixture{"Octavia::PoolMember", "a", `{pool: $pool, address: 10.77.0.5, protocol_port: 80}`},
			fixture{"Octavia::PoolMember", "b", `{pool: $pool, address: 10.77.0.6, protocol_port: 80}`},
			fixture{"Octavia::HealthMonitor", "monitor", `{pool: $pool, type: TCP, delay: 5, timeout: 2, max_retries: 1}`},
			fixture{"Nova::KeyPair", "key", `{name: key, public_key: ` + publicKey + `}`})
		if requests := w.during(func() { w.used() }); len(requests) != 4 { // one for each service that has quotas
			w.Errorf("with no limits it asked %v", requests)
		}
		w.rewrite("/", ":-1", ":7")
		got := map[string]any{}
		for meter, amount := range w.used() {
			got[meter.Unit] = amount
		}
		w.expectValue("usage", value.Of(got), `{load balancers: 1, listeners: 1, pools: 1, pool members: 2, health monitors: 1, key pairs: 1}`)
		w.rewrite("/lbaas/quotas", ":-1", ":null")
		if quotas, err := w.catalog.Quotas["Octavia"](w.ctx); len(quotas) > 0 || err != nil {
			w.Errorf("limits that are not told read as %v, %v", quotas, err)
		}
	})
}
