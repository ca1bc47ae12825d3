package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// account is a project whose user has the same name.
type account struct{ authURL, project, password string }

// witness asks the cloud what it holds, with none of anneal's code and not through the proxy.
type witness struct {
	t         *testing.T
	token     string
	projectID string
	endpoints map[string]string

	microversion string // of Nova
}

// at returns a witness that asks Nova for a microversion.
func (w *witness) at(microversion string) *witness {
	other := *w
	other.microversion = microversion
	return &other
}

type object map[string]any

func (o object) text(key string) string { return fmt.Sprint(o[key]) }
func (o object) id() string             { return o.text("id") }

func newWitness(t *testing.T, a account) *witness {
	w := &witness{t: t, endpoints: map[string]string{"identity": a.authURL}}
	var reply struct {
		Token struct {
			Project struct{ ID string }
			Catalog []struct {
				Type      string
				Endpoints []struct{ Interface, URL string }
			}
		}
	}
	named := fmt.Sprintf(`"name": %q, "domain": {"name": "Default"}`, a.project)
	w.token = w.call("identity", http.MethodPost, "/auth/tokens", fmt.Sprintf(`{"auth": {"scope": {"project": {%s}},
		"identity": {"methods": ["password"], "password": {"user": {%[1]s, "password": %q}}}}}`, named, a.password), &reply).Get("X-Subject-Token")
	w.projectID = reply.Token.Project.ID
	for _, service := range reply.Token.Catalog {
		for _, endpoint := range service.Endpoints {
			if endpoint.Interface == "public" {
				w.endpoints[service.Type] = endpoint.URL
			}
		}
	}
	return w
}

// send makes a request that may be refused.
func (w *witness) send(method, url, body string) (status int, header http.Header, text []byte) {
	w.t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body)) //nolint:noctx // clean-ups call it after the test's context ends
	must(w.t, err)
	request.Header.Set("Content-Type", "application/json")
	if strings.HasSuffix(url, "/file") {
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	request.Header.Set("X-Auth-Token", w.token)
	if method == http.MethodDelete && strings.HasSuffix(url, "/auth/tokens") {
		request.Header.Set("X-Subject-Token", w.token)
	}
	if w.microversion != "" {
		request.Header.Set("X-OpenStack-Nova-API-Version", w.microversion)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(w.t, err)
	defer response.Body.Close()
	text, err = io.ReadAll(response.Body)
	must(w.t, err)
	return response.StatusCode, response.Header, text
}

func (w *witness) call(service, method, path, body string, reply any) http.Header {
	w.t.Helper()
	status, header, text := w.send(method, w.endpoints[service]+path, body)
	if status >= http.StatusMultipleChoices {
		w.t.Fatalf("%s %s: %d: %s", method, path, status, text)
	}
	if reply != nil {
		must(w.t, json.Unmarshal(text, reply))
	}
	return header
}

var kinds = map[string]struct{ service, path, key string }{
	"server":   {"compute", "/servers", "servers"},
	"keypair":  {"compute", "/os-keypairs", "keypairs"},
	"group":    {"compute", "/os-server-groups", "server_groups"},
	"volume":   {"volumev3", "/volumes", "volumes"},
	"network":  {"network", "/v2.0/networks", "networks"},
	"subnet":   {"network", "/v2.0/subnets", "subnets"},
	"router":   {"network", "/v2.0/routers", "routers"},
	"port":     {"network", "/v2.0/ports", "ports"},
	"firewall": {"network", "/v2.0/security-groups", "security_groups"},
	"rule":     {"network", "/v2.0/security-group-rules", "security_group_rules"},
	"address":  {"network", "/v2.0/floatingips", "floatingips"},
	"balancer": {"load-balancer", "/v2/lbaas/loadbalancers", "loadbalancers"},
	"listener": {"load-balancer", "/v2/lbaas/listeners", "listeners"},
	"pool":     {"load-balancer", "/v2/lbaas/pools", "pools"},
	"monitor":  {"load-balancer", "/v2/lbaas/healthmonitors", "healthmonitors"},
}

func (w *witness) get(service, path, key string) []object {
	w.t.Helper()
	var reply map[string]json.RawMessage
	var objects []object
	w.call(service, http.MethodGet, path, "", &reply)
	must(w.t, json.Unmarshal(reply[key], &objects))
	return objects
}

// list returns every object of a kind that the project can see.
func (w *witness) list(kind string) (objects []object) {
	w.t.Helper()
	switch k := kinds[kind]; kind {
	case "member":
		for _, pool := range w.list("pool") {
			objects = append(objects, w.get("load-balancer", kinds["pool"].path+"/"+pool.id()+"/members", "members")...)
		}
	case "keypair":
		for _, wrapped := range w.get(k.service, k.path, k.key) {
			objects = append(objects, object{"id": wrapped["keypair"].(map[string]any)["name"]})
		}
	case "server", "volume":
		// Nova lists a server for a moment after it has deleted it.
		objects = slices.DeleteFunc(w.get(k.service, k.path+"/detail", k.key), func(o object) bool { return o["status"] == "DELETED" })
	default:
		objects = w.get(k.service, k.path, k.key)
	}
	return objects
}

// inventory is the ids of what a project holds, sorted, by kind.
type inventory map[string][]string

func (w *witness) inventory() inventory {
	w.t.Helper()
	held := inventory{}
	add := func(kind string) {
		for _, o := range w.list(kind) {
			held[kind] = append(held[kind], o.id())
		}
		slices.Sort(held[kind])
	}
	add("firewall") // listing these makes a project's default group, so it goes first
	add("member")
	for kind := range kinds {
		if kind != "firewall" {
			add(kind)
		}
	}
	return held
}

// less returns what only the receiver holds.
func (held inventory) less(other inventory) inventory {
	rest := inventory{}
	for kind, ids := range held {
		for _, id := range ids {
			if !slices.Contains(other[kind], id) {
				rest[kind] = append(rest[kind], id)
			}
		}
	}
	return rest
}

type counts map[string]int

func (held inventory) counts() counts {
	n := counts{}
	for kind, ids := range held {
		n[kind] = len(ids)
	}
	return n
}

// create makes an object as a stranger would.
func (w *witness) create(kind, fields string) object {
	w.t.Helper()
	var reply map[string]object
	k := kinds[kind]
	one := strings.TrimSuffix(k.key, "s")
	w.call(k.service, http.MethodPost, k.path, fmt.Sprintf(`{%q: {%s}}`, one, fields), &reply)
	return reply[one]
}

// remove deletes an object as a stranger would, and waits until it is gone.
func (w *witness) remove(kind, id string) {
	w.t.Helper()
	w.call(kinds[kind].service, http.MethodDelete, kinds[kind].path+"/"+id, "", nil)
	w.await(kind+" to go", func() bool { return !slices.ContainsFunc(w.list(kind), func(o object) bool { return o.id() == id }) })
}

func (w *witness) await(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// named returns the one object of a kind with the name.
func (w *witness) named(kind, name string) object {
	w.t.Helper()
	found := slices.DeleteFunc(w.list(kind), func(o object) bool { return o.text("name") != name })
	if len(found) != 1 {
		w.t.Fatalf("the cloud has %d of %s %s, want 1", len(found), kind, name)
	}
	return found[0]
}
