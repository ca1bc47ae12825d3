package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"anneal/internal/engine"
	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack"
	"anneal/internal/resource"
	"anneal/internal/sandbox"
	"anneal/internal/server"
	"anneal/internal/server/access"
	"anneal/internal/state"
	"anneal/internal/template/hot"
	"anneal/internal/value"
	"anneal/test/database"
)

const (
	header   = "heat_template_version: 2021-04-16\n"
	patience = time.Minute
)

type object = map[string]any

// world is a sandbox, a state and a server.
type world struct {
	*testing.T
	cloudURL string
	state    state.Config
	config   server.Config
	log      lockedBuffer
	stop     func()

	origin, project string
	token           string // a member's
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func (b *lockedBuffer) text() string {
	b.Lock()
	defer b.Unlock()
	return b.String()
}

func newWorld(t *testing.T, adjust ...func(*server.Config)) *world {
	t.Parallel()
	w := &world{T: t, state: database.New(t)}
	cloud, err := sandbox.New(sandbox.Options{})
	w.must(err)
	listener := httptest.NewServer(w.withMoreTokens(cloud))
	t.Cleanup(listener.Close)
	w.cloudURL, w.config.AlarmEvery, w.config.Limits = listener.URL, time.Hour, server.Limits{RequestBytes: 1 << 20}
	w.token = w.tokenOf(sandbox.Username)
	for _, change := range adjust {
		change(&w.config)
	}
	w.start()
	t.Cleanup(func() { w.stop() })
	return w
}

// withMoreTokens has Keystone know two that the sandbox cannot make: a reader's, and one that has just expired.
func (w *world) withMoreTokens(cloud http.Handler) http.Handler {
	return http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		role, life := "reader", time.Hour
		switch r.Header.Get("X-Subject-Token") {
		case "reader":
		case "expired":
			role, life = "member", -time.Second
		default:
			cloud.ServeHTTP(reply, r)
			return
		}
		_ = json.NewEncoder(reply).Encode(object{"token": object{
			"expires_at": time.Now().Add(life), "user": object{"name": role}, "project": object{"id": w.project}, "roles": []object{{"name": role}},
		}})
	})
}

func (w *world) tokenOf(user string) string {
	named := object{"name": user, "domain": object{"name": sandbox.Domain}, "password": sandbox.Password}
	auth := object{"identity": object{"methods": []string{"password"}, "password": object{"user": named}}, "scope": object{"project": named}}
	return w.send("", http.MethodPost, w.cloudURL+sandbox.IdentityPath+"/auth/tokens", object{"auth": auth}).header.Get("X-Subject-Token")
}

// start runs a server on the state.
func (w *world) start() {
	store, err := state.Open(w.Context(), w.state)
	w.must(err)
	cloud, err := openstack.Connect(w.Context(), openstack.PasswordCredentials(
		w.cloudURL+sandbox.IdentityPath, sandbox.Username, sandbox.Password, sandbox.Project, sandbox.Domain, sandbox.Region))
	w.must(err)
	c := &w.config
	c.Listener, err = new(net.ListenConfig).Listen(w.Context(), "tcp", "127.0.0.1:0")
	w.must(err)
	w.origin, w.project = "http://"+c.Listener.Addr().String(), cloud.ProjectID()
	c.Store, c.PublicURL, c.Log = store, publicURL, slog.New(slog.NewTextHandler(&w.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c.Gate = &access.Gate{
		Cloud: cloud, Scope: state.Scope{Provider: "openstack", Project: w.project, Region: cloud.Region()}, WriterRoles: []string{"member"},
		NewEngine: func(scope state.Scope, cloud *openstack.Cloud) *engine.Engine {
			catalog := resource.NewCatalog()
			builtin.Register(catalog, store, scope)
			openstack.Register(catalog, cloud)
			return &engine.Engine{Store: store, Scope: scope, Catalog: catalog, Compile: hot.Compile}
		},
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(w.Context()))
	ended := make(chan error)
	go func(c server.Config) { ended <- server.Run(ctx, c) }(*c)
	w.stop = func() {
		cancel()
		w.must(<-ended)
		w.must(store.Close())
	}
}

// publicURL is never called: send takes it for the server that is running.
const publicURL = "https://signals.test"

func (w *world) restart() {
	w.stop()
	w.start()
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) contains(what, text string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.Fatalf("%s lacks %q:\n%s", what, word, text)
		}
	}
}

type reply struct {
	value.Value
	status int
	header http.Header
	text   string
}

var client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport:     &http.Transport{DisableKeepAlives: true},
}

// send takes a URL, or a path under the project. A body that is not text is sent as JSON.
func (w *world) send(token, method, url string, body any) reply {
	w.Helper()
	if url = strings.Replace(url, publicURL, w.origin, 1); strings.HasPrefix(url, "/") {
		url = w.origin + "/v1/" + w.project + url
	}
	text, isText := body.(string)
	if !isText && body != nil {
		text = value.Encode(body).String()
	}
	request, err := http.NewRequestWithContext(w.Context(), method, url, strings.NewReader(text))
	w.must(err)
	if token != "" {
		request.Header.Set("X-Auth-Token", token)
	}
	response, err := client.Do(request)
	w.must(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	w.must(err)
	parsed, _ := value.ParseJSON(data)
	return reply{parsed, response.StatusCode, response.Header, string(data)}
}

// expect sends as a member.
func (w *world) expect(status int, method, url string, body any, words ...string) reply {
	w.Helper()
	r := w.send(w.token, method, url, body)
	if r.status != status {
		w.Fatalf("%s %s: %d, want %d: %s", method, url, r.status, status, r.text)
	}
	w.contains(method+" "+url, r.text, words...)
	return r
}

func (w *world) get(path string) reply {
	w.Helper()
	return w.expect(http.StatusOK, http.MethodGet, path, nil)
}

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("waited in vain for %s\n%s", what, w.log.text())
		}
	}
}

// stack is one that was made through the API.
type stack struct {
	*world
	path string
}

func submission(template string, more ...object) object {
	body := object{"stack_name": "web", "template": header + template}
	for _, extra := range more {
		maps.Copy(body, extra)
	}
	return body
}

func (w *world) begin(template string, more ...object) stack {
	w.Helper()
	body := submission(template, more...)
	id := w.expect(http.StatusCreated, http.MethodPost, "/stacks", body).Get("stack").Get("id").Str()
	return stack{w, fmt.Sprint("/stacks/", body["stack_name"], "/", id)}
}

func (w *world) create(template string, more ...object) stack {
	w.Helper()
	s := w.begin(template, more...)
	s.ends("CREATE_COMPLETE")
	return s
}

func (s stack) show() value.Value { return s.get(s.path).Get("stack") }

// ends waits until no run is due, and returns the reason.
func (s stack) ends(status string) string {
	s.Helper()
	var shown value.Value
	s.until("the run to end", func() bool {
		shown = s.show()
		return !strings.HasSuffix(shown.Get("stack_status").Str(), "IN_PROGRESS")
	})
	if shown.Get("stack_status").Str() != status {
		s.Fatalf("the stack is %s, want %s: %s", shown.Get("stack_status"), status, shown.Get("stack_status_reason"))
	}
	return shown.Get("stack_status_reason").Str()
}

func (s stack) waitsFor(words string) {
	s.Helper()
	s.until(words, func() bool { return strings.Contains(s.show().Get("stack_status_reason").Str(), words) })
}

func (s stack) update(method string, body object) {
	s.Helper()
	s.expect(http.StatusAccepted, method, s.path, body)
}

func (s stack) act(action string) {
	s.Helper()
	s.expect(http.StatusOK, http.MethodPost, s.path+"/actions", object{action: nil})
}

func (s stack) delete() {
	s.Helper()
	s.expect(http.StatusNoContent, http.MethodDelete, s.path, nil)
	s.gone()
}

func (s stack) gone() {
	s.Helper()
	s.until("the stack to go", func() bool { return s.send(s.token, http.MethodGet, s.path, nil).status == http.StatusNotFound })
}

func (s stack) output(name string) value.Value {
	s.Helper()
	return s.get(s.path + "/outputs/" + name).Get("output").Get("output_value")
}

func (s stack) resource(name string) value.Value {
	s.Helper()
	return s.get(s.path + "/resources/" + name).Get("resource")
}

// column returns some fields of each item of a list, joined by spaces.
func column(list value.Value, fields ...string) (lines []string) {
	for _, item := range list.Items() {
		var words []string
		for _, field := range fields {
			words = append(words, value.Text(item.Get(field)))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func (s stack) events(query string) []string {
	s.Helper()
	return column(s.get(s.path+"/events"+query).Get("events"), "resource_name", "resource_status", "resource_status_reason")
}

// servers returns what the cloud has.
func (w *world) servers() value.Value {
	return w.get(w.cloudURL + "/compute/v2.1/servers/detail").Get("servers")
}

const aServer = "{type: OS::Nova::Server, properties: {image: cirros, flavor: t1, networks: [{network: demo-net}], metadata: {metering.role: web}}}"
