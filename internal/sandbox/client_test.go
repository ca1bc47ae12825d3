package sandbox_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/sandbox"
)

const (
	nova    = "/compute/v2.1"
	neutron = "/network/v2.0"
	octavia = "/load-balancer/v2/lbaas"
	cinder  = "/volume/v3/$project"
	nowhere = "11111111-1111-4111-8111-111111111111"
)

// A client calls a cloud's handler. In its paths and bodies, $name stands for
// the id that make or remember saved under that name.
type client struct {
	t      testing.TB
	cloud  *sandbox.Cloud
	header http.Header
	ids    map[string]string
}

func open(t testing.TB, opts sandbox.Options) *client {
	t.Helper()
	cloud, err := sandbox.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cloud.Close() })
	return (&client{t: t, cloud: cloud}).as(sandbox.Username)
}

func demo(t testing.TB) *client { return open(t, sandbox.Options{}) }

func credentials(user, password, project string) string {
	return fmt.Sprintf(`{"auth": {"identity": {"methods": ["password"], "password": {"user":
		{"name": %q, "password": %q, "domain": {"name": "Default"}}}},
		"scope": {"project": {"name": %q, "domain": {"id": "default"}}}}}`, user, password, project)
}

func (c *client) logIn(account string) *client {
	c.t.Helper()
	other := &client{c.t, c.cloud, http.Header{}, map[string]string{"nowhere": nowhere}}
	login := other.want(201, "POST", sandbox.IdentityPath+"/auth/tokens", credentials(account, sandbox.Password, account))
	other.header.Set("X-Auth-Token", login.header.Get("X-Subject-Token"))
	other.ids["project"] = login.at("token.project.id")
	return other
}

// as logs in, and remembers the account's fixtures.
func (c *client) as(account string) *client {
	c.t.Helper()
	other := c.logIn(account)
	other.remember("ext", neutron+"/networks?name=ext-net", "networks.0.id")
	other.remember("home", neutron+"/networks?name="+account+"-net", "networks.0.id")
	other.remember("private", neutron+"/subnets?name=private-subnet", "subnets.0.id")
	other.remember("cirros", "/image/v2/images?name=cirros", "images.0.id")
	return other
}

func (c *client) with(header, value string) *client {
	other := *c
	other.header = c.header.Clone()
	other.header.Set(header, value)
	return &other
}

func (c *client) microversion(v string) *client { return c.with("OpenStack-API-Version", "compute "+v) }

func (c *client) expand(s string) string {
	parts := strings.Split(s, "$")
	for i, part := range parts[1:] {
		rest := strings.TrimLeft(part, "abcdefghijklmnopqrstuvwxyz0123456789")
		id := c.ids[strings.TrimSuffix(part, rest)]
		if id == "" {
			c.t.Fatalf("no id is saved for $%s", part)
		}
		parts[i+1] = id + rest
	}
	return strings.Join(parts, "")
}

type answer struct {
	*client
	status int
	header http.Header
	body   string
}

func (c *client) call(method, path, body string) answer {
	req := httptest.NewRequestWithContext(c.t.Context(), method, "http://127.0.0.1:8005"+c.expand(path), strings.NewReader(c.expand(body)))
	req.Header = c.header
	w := httptest.NewRecorder()
	c.cloud.ServeHTTP(w, req)
	return answer{c, w.Code, w.Header(), w.Body.String()}
}

func (c *client) want(status int, method, path, body string) answer {
	c.t.Helper()
	a := c.call(method, path, body)
	if a.status != status {
		c.t.Fatalf("%s %s %s: got %d %s, want %d", method, path, body, a.status, a.body, status)
	}
	return a
}

func (c *client) get(path string) answer {
	c.t.Helper()
	return c.want(200, "GET", path, "")
}

func (c *client) remember(name, path, at string) {
	c.t.Helper()
	c.ids[name] = c.get(path).at(at)
}

// wrap puts fields in the envelope of the collection at path.
func wrap(path, fields string) (key, body string) {
	key = strings.ReplaceAll(strings.TrimSuffix(path[strings.LastIndex(path, "/")+1:], "s"), "-", "_")
	return key, fmt.Sprintf(`{%q: {%s}}`, key, fields)
}

// make creates an object, and saves its id under name.
func (c *client) make(name, path, fields string) answer {
	c.t.Helper()
	key, body := wrap(path, fields)
	status := 201
	if key == "server" || key == "volume" {
		status = 202
	}
	a := c.want(status, "POST", path, body)
	c.ids[name] = a.at(key + ".id")
	return a
}

type refusal struct {
	fields string
	status int
	says   string
}

// refuses tries to create an object with each case's fields on top of common ones.
func (c *client) refuses(path, common string, cases []refusal) {
	c.t.Helper()
	before := c.get(path).body
	for _, r := range cases {
		_, body := wrap(path, strings.Trim(common+","+r.fields, ","))
		if a := c.call("POST", path, body); a.status != r.status || !strings.Contains(a.body, r.says) {
			c.t.Errorf("%s: got %d %s, want %d %q", r.fields, a.status, a.body, r.status, r.says)
		}
	}
	if diff := cmp.Diff(before, c.get(path).body); diff != "" {
		c.t.Errorf("refused requests changed %s:\n%s", path, diff)
	}
}

// at returns the value at a dotted path, as JSON unless it is a string. "*" maps over a list.
func (a answer) at(path string) string {
	a.t.Helper()
	var root any
	if err := json.Unmarshal([]byte(a.body), &root); err != nil {
		a.t.Fatalf("%v in %q", err, a.body)
	}
	value := dig(root, strings.Split(path, "."))
	if s, isText := value.(string); isText {
		return s
	}
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func dig(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		if item, present := v[path[0]]; present {
			return dig(item, path[1:])
		}
	case []any:
		if path[0] == "*" {
			for i := range v {
				v[i] = dig(v[i], path[1:])
			}
			return v
		}
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(v) {
			return dig(v[i], path[1:])
		}
	}
	return "(absent)"
}

func (a answer) has(path, want string) answer {
	a.t.Helper()
	if got := a.at(path); got != a.expand(want) {
		a.t.Errorf("%s is %s, want %s", path, got, a.expand(want))
	}
	return a
}

func (a answer) says(text string) {
	a.t.Helper()
	if !strings.Contains(a.body, text) {
		a.t.Errorf("got %s, want it to say %q", a.body, text)
	}
}
