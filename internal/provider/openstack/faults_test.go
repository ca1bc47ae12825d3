package openstack

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// oddWorld is a sandbox behind a proxy that a test can make misbehave. It runs on a fake clock.
type oddWorld struct {
	*world
	mu    sync.Mutex
	proxy func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error)
}

func inOddWorld(t *testing.T, adjust func(*Credentials), test func(w *oddWorld)) {
	synctest.Test(t, func(t *testing.T) {
		w := &oddWorld{}
		credentials, sandbox := sandboxCloud(t)
		if adjust != nil {
			adjust(&credentials)
		}
		w.world = newWorld(t, credentials, roundTripper(func(r *http.Request) (*http.Response, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.proxy == nil {
				return sandbox.RoundTrip(r)
			}
			return w.proxy(r, sandbox)
		}))
		defer w.misbehave(nil)
		w.provide(routedNetwork...)
		test(w)
	})
}

func (w *oddWorld) misbehave(proxy func(*http.Request, http.RoundTripper) (*http.Response, error)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.proxy = proxy
}

func answer(status int, body string) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.WriteHeader(status)
	recorder.Body.WriteString(body)
	return recorder.Result(), nil
}

// rewrite changes the replies to the paths that hold a part.
func (w *oddWorld) rewrite(part, old, replacement string) {
	w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
		response, err := sandbox.RoundTrip(r)
		if err == nil && strings.Contains(r.URL.Path, part) {
			body, _ := io.ReadAll(response.Body)
			response.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(old), []byte(replacement))))
		}
		return response, err
	})
}

const plainServer = `{` + small + `, networks: [{network: $net}]}`

func TestAServiceThatIsAll404LosesNothing(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.provide(balancer, pool, fixture{"Neutron::Port", "port", `{network: $net}`})
		things := []*thing{
			w.add("Nova::Server", "server", plainServer),
			w.add("Nova::KeyPair", "key", `{name: key, public_key: `+publicKey+`}`),
			w.add("Neutron::FloatingIP", "address", `{floating_network: ext-net}`),
			w.add("Neutron::FloatingIPAssociation", "association", `{floatingip_id: $address, port_id: $port}`),
			w.add("Octavia::PoolMember", "member", `{pool: $pool, address: 10.77.0.5, protocol_port: 80}`),
		}
		w.misbehave(func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return answer(404, "<h1>Not Found</h1>")
		})
		for _, th := range things {
			_, readOne := th.Read(w.ctx, []resource.Object{th.obj})
			_, readMany := th.Read(w.ctx, []resource.Object{th.obj, th.obj})
			_, find := th.Find(w.ctx, th.obj)
			for _, err := range []error{readOne, readMany, find, th.Delete(w.ctx, th.obj)} {
				w.wantError(err, "404")
			}
		}
	})
}

func TestACloudThatIgnoresFiltersCostsStrangersNothing(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.stranger("theirs", "neutron/ports", `{port: {network_id: $net, name: it-port-0}}`)
		w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			r.URL.RawQuery = ""
			return sandbox.RoundTrip(r)
		})
		port, err := w.intend("Neutron::Port", "port", `{network: $stack-net}`)
		w.must(err)
		if id, err := port.Find(w.ctx, port.obj); id != "" || err != nil {
			w.Errorf("Find gives %q, %v", id, err)
		}
		server := w.add("Nova::Server", "it", `{`+small+`, networks: [{subnet: $stack-subnet}]}`)
		w.must(server.Delete(w.ctx, server.obj))
		w.expect("neutron/ports/$theirs", `{device_id: ""}`)
	})
}

func TestRepeatableStepsRideOutAFlakyCloud(t *testing.T) {
	for seed := range uint64(30) {
		inOddWorld(t, nil, func(w *oddWorld) {
			w.provide(fixture{"Neutron::FloatingIP", "address", `{floating_network: ext-net}`})
			server, group := w.add("Nova::Server", "it", plainServer), w.add("Neutron::SecurityGroup", "rules", `{}`)
			dice := rand.New(rand.NewPCG(seed, 0))
			w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
				switch roll := dice.IntN(20); roll {
				case 0, 1, 2:
					return answer([]int{429, 500, 503}[roll], "")
				case 3:
					if response, err := sandbox.RoundTrip(r); err == nil {
						response.Body.Close()
					}
					return nil, io.ErrUnexpectedEOF
				default:
					return sandbox.RoundTrip(r)
				}
			})
			w.update(group, w.change(group, `{rules: [{protocol: tcp}, {protocol: udp, direction: egress}]}`))
			w.update(server, w.change(server, `{flavor: m1.tiny, image: Ubuntu 16.04 LTS, name: b, tags: [a],
				networks: [{subnet: $subnet, fixed_ip: 10.77.0.9, floating_ip: $address}, {subnet: $subnet}]}`))
			w.expect("neutron/security-groups/$rules", `{security_group_rules: [{protocol: tcp}, {protocol: udp}]}`)
			w.expect("nova/servers/$it", `{status: ACTIVE, name: b, tags: [a], flavor: {id: "1"}}`)
			w.expect("neutron/ports?device_id=$it", `[{fixed_ips: [{ip_address: 10.77.0.9}]}, {}]`)
			w.expect("neutron/floatingips/$address", `{fixed_ip_address: 10.77.0.9}`)
			w.must(server.Delete(w.ctx, server.obj))
			w.expect("neutron/ports?network_id=$net", `[{device_id: $router}]`)
		})
	}
}

func TestABlockedDeleteNamesWhatIsInTheWay(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		network := w.add("Neutron::Net", "own", `{}`)
		subnet := w.add("Neutron::Subnet", "range", `{network: $own, cidr: 10.2.0.0/24}`)
		group := w.add("Neutron::SecurityGroup", "rules", `{}`)
		joint := w.add("Neutron::RouterInterface", "joint", `{router: $router, subnet: $range}`)
		w.stranger("theirs", "neutron/ports", `{port: {network_id: $own, security_groups: [$rules]}}`)
		w.lookUp("external", "neutron.network", "ext-net")
		w.stranger("address", "neutron/floatingips", `{floatingip: {floating_network_id: $external, port_id: $theirs}}`)
		for _, th := range []*thing{network, subnet, group} {
			w.wantError(th.Delete(w.ctx, th.obj), "still used by", "port $theirs", "409")
		}
		w.wantError(joint.Delete(w.ctx, joint.obj), "floating IP "+w.outside("GET neutron/floatingips/$address", "").Get("floating_ip_address").Str())
		w.expect("neutron/floatingips/$address", `{port_id: $theirs}`)
	})
}

func TestAnAdoptedLoadBalancerInErrorGoesWithItsAdoptedParts(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		lb := w.add(balancer.typ, "lb", balancer.properties)
		listener := w.outside("POST octavia/lbaas/listeners", `{listener: {loadbalancer_id: $lb, protocol: TCP, protocol_port: 1}}`).Get("id").Str()
		w.update(lb, resource.Change{})
		w.rewrite("/loadbalancers", `"provisioning_status":"ACTIVE"`, `"provisioning_status":"ERROR"`)
		w.wantError(lb.Delete(w.ctx, lb.obj), "still used by listener")
		lb.obj.Stack.Adopted = map[string]bool{listener: true}
		w.must(lb.Delete(w.ctx, lb.obj))
	})
}

func TestALoadBalancerInErrorGoesWithItsParts(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		lb, ours := w.add(balancer.typ, "lb", balancer.properties), w.add(pool.typ, "pool", pool.properties)
		w.names["theirs"] = w.outside("POST octavia/lbaas/listeners", `{listener: {loadbalancer_id: $lb, protocol: TCP, protocol_port: 1}}`).Get("id").Str()
		w.update(lb, resource.Change{})
		breakIt := func() { w.rewrite("/loadbalancers", `"provisioning_status":"ACTIVE"`, `"provisioning_status":"ERROR"`) }
		breakIt()
		if observation, _ := w.read(lb); observation.Broken == "" {
			w.Error("it does not read as broken")
		}
		_, err := ours.Create(w.ctx, ours.obj)
		w.wantError(err, "$lb is in state ERROR")
		w.must(ours.Delete(w.ctx, ours.obj))
		w.wantError(lb.Delete(w.ctx, lb.obj), "still used by listener $theirs;")

		w.misbehave(nil)
		w.outside("DELETE octavia/lbaas/listeners/$theirs", "")
		w.update(lb, resource.Change{})
		breakIt()
		w.must(lb.Delete(w.ctx, lb.obj))
		w.expect("octavia/lbaas/pools", `[]`)
	})
}

func TestAnEndpointThatDropsMicroversionsIsFoundOutFirst(t *testing.T) {
	legacy := func(c *Credentials) {
		c.overrides = map[string]string{"compute": "http://127.0.0.1/compute/v2/%(project_id)s"}
	}
	inOddWorld(t, legacy, func(w *oddWorld) {
		w.add("Nova::Server", "plain", plainServer)
		writes := w.writesDuring(func() {
			_, err := w.try("Nova::Server", "tagged", `{`+small+`, tags: [a], networks: [{subnet: $subnet}]}`)
			w.wantError(err, "microversion 2.26", "compute_endpoint_override")
		})
		if len(writes) > 0 {
			w.Errorf("it wrote %v", writes)
		}
	})
}

func TestWhatAServerIsSentStaysSecret(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		server, err := w.intend("Nova::Server", "it", `{`+small+`, networks: [{network: $net}], admin_pass: hunter-two, user_data_format: RAW, scheduler_hints: {group: g}}`)
		w.must(err)
		server.obj.Inputs = server.obj.Inputs.With("user_data", value.String("top secret").AsSecret())
		var sent value.Value
		w.misbehave(func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			sent, _ = value.ParseJSON(body)
			return answer(400, value.Null.With("badRequest", value.Null.With("message", value.String(string(body)))).String())
		})
		_, err = server.Create(w.ctx, server.obj)
		w.expectValue("the request", sent, `{server: {adminPass: hunter-two, user_data: dG9wIHNlY3JldA==}, "os:scheduler_hints": {group: g}}`)
		if w.wantError(err, "flavorRef"); strings.Contains(err.Error(), "hunter") || strings.Contains(err.Error(), "dG9wIHNlY3JldA") {
			w.Errorf("a secret is in %v", err)
		}

		w.misbehave(func(*http.Request, http.RoundTripper) (*http.Response, error) {
			response, err := answer(200, `{"remote_console": {"url": "http://127.0.0.1/vnc?token=t"}}`)
			response.Header.Set("X-OpenStack-Nova-API-Version", "2.8")
			return response, err
		})
		url, err := server.Driver.(resource.Fetcher).Fetch(w.ctx, resource.Object{ID: "x"}, w.parse(`[console_urls, novnc]`).Items())
		if !url.IsSecret() || url.Str() != "http://127.0.0.1/vnc?token=t" {
			w.Errorf("the console is at %q, %v", url.Str(), err)
		}
	})
}

func TestAStoppedRunSeesItsWriteThroughAndSendsNoOther(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		server, err := w.intend("Nova::Server", "it", `{`+small+`, networks: [{subnet: $subnet}, {subnet: $subnet}]}`)
		w.must(err)
		ctx, stop := context.WithCancel(w.ctx)
		defer stop()
		w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			if r.Method == http.MethodPost {
				if stop(); r.Context().Err() != nil {
					w.Error("stopping cut a write short")
				}
			}
			return sandbox.RoundTrip(r)
		})
		writes := w.writesDuring(func() { _, err = server.Create(ctx, server.obj) })
		if len(writes) != 1 || !errors.Is(err, context.Canceled) {
			w.Errorf("it wrote %v, and said %v", writes, err)
		}
	})
}

func TestAnExpiredTokenIsRenewed(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		expired := false
		w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			if !expired {
				expired = true
				return answer(401, "")
			}
			return sandbox.RoundTrip(r)
		})
		writes := w.writesDuring(func() { w.add("Neutron::Net", "own", `{}`) })
		if got := strings.Join(writes, ", "); got != "POST /network/v2.0/networks, POST /identity/v3/auth/tokens, POST /network/v2.0/networks" {
			w.Errorf("it sent %s", got)
		}
	})
}

// This needs a project with only one network, which a shared lab cannot promise.
func TestAServerWithNoNetworksTakesTheOnlyOne(t *testing.T) {
	credentials, sandbox := sandboxCloud(t)
	w := newWorld(t, credentials, sandbox)
	w.lookUp("only", "neutron.network", "demo-net")
	w.add("Neutron::SecurityGroup", "group", `{}`)
	server := w.add("Nova::Server", "it", `{`+small+`, security_groups: [$group]}`)
	w.names["first"] = w.outside("GET "+itsPorts, "").Index(0).Get("id").Str()
	for _, step := range [][2]string{
		{`[{network: demo-net}]`, `[{id: $first}]`},
		{`[{allocate_network: none}]`, `[]`},
		{`[{allocate_network: auto}]`, `[{network_id: $only, security_groups: [$group]}]`},
		{`[]`, `[{network_id: $only, security_groups: [$group]}]`},
	} {
		w.update(server, w.change(server, `{`+small+`, security_groups: [$group], networks: `+step[0]+`}`))
		w.expect(itsPorts, step[1])
	}
}
