package openstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/sandbox"
	"anneal/internal/value"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// sandboxCloud serves a sandbox with no socket, so that it also works under synctest.
func sandboxCloud(t *testing.T) (Credentials, http.RoundTripper) {
	cloud, err := sandbox.New(sandbox.Options{Delay: 10 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	credentials := PasswordCredentials("http://127.0.0.1"+sandbox.IdentityPath, sandbox.Username, sandbox.Password, sandbox.Project, sandbox.Domain, "")
	return credentials, roundTripper(func(r *http.Request) (*http.Response, error) {
		incoming := httptest.NewRequestWithContext(r.Context(), r.Method, r.URL.String(), r.Body)
		incoming.Header = r.Header
		recorder := httptest.NewRecorder()
		cloud.ServeHTTP(recorder, incoming)
		return recorder.Result(), nil
	})
}

// tap sees the requests of one world, which it finds in their context.
type tap struct {
	mu       sync.Mutex
	requests []string
	lose     string // the reply to the next write whose path ends so is lost
	onLoss   func()
}

type tapKey struct{}

func tapped(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(r)
		if tap, ok := r.Context().Value(tapKey{}).(*tap); ok && err == nil && tap.note(r) {
			response.Body.Close()
			return nil, io.ErrUnexpectedEOF
		}
		return response, err
	})
}

func (t *tap) note(r *http.Request) (lost bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests = append(t.requests, r.Method+" "+r.URL.Path)
	if lost = t.lose != "" && r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, t.lose); lost {
		t.lose = ""
		t.onLoss()
	}
	return lost
}

func (t *tap) loseReplyTo(suffix string) { t.dieAt(suffix, func() {}) }

func (t *tap) dieAt(suffix string, kill func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lose, t.onLoss = suffix, kill
}

// during returns the requests that f makes.
func (t *tap) during(f func()) []string {
	t.mu.Lock()
	start := len(t.requests)
	t.mu.Unlock()
	f()
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.requests[start:])
}

func (t *tap) writesDuring(f func()) []string {
	return slices.DeleteFunc(t.during(f), func(request string) bool { return strings.HasPrefix(request, "GET ") })
}

// world drives types as the engine does, and asks the cloud what came of it.
// In any text, $name stands for the id of the object that was made under that name.
type world struct {
	*testing.T
	*tap
	ctx     context.Context
	cloud   *Cloud
	catalog *resource.Catalog
	stack   string
	names   map[string]string
}

func newWorld(t *testing.T, credentials Credentials, transport http.RoundTripper) *world {
	cloud, err := connect(t.Context(), credentials, tapped(transport))
	if err != nil {
		t.Fatal(err)
	}
	stack := "prov-" + strings.ToLower(rand.Text()[:6])
	root := &world{cloud: cloud, catalog: resource.NewCatalog(), stack: stack, names: map[string]string{"stack": stack, "project": cloud.ProjectID()}}
	Register(root.catalog, cloud)
	w := root.branch(t)
	t.Cleanup(w.expectNothingLeft)
	return w
}

func openWorld(t *testing.T) *world {
	credentials, transport := testCloud(t)
	return newWorld(t, credentials, transport)
}

func (w *world) branch(t *testing.T) *world {
	b := *w
	b.T, b.tap, b.names = t, &tap{}, maps.Clone(w.names)
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), tapKey{}, b.tap), 20*time.Minute) // it outlives t.Context, for clean-ups
	t.Cleanup(cancel)
	b.ctx = ctx
	return &b
}

// as returns the world of another of the lab's users.
func (w *world) as(account string) *world {
	credentials, transport := testAccount(w.T, account)
	cloud, err := connect(w.ctx, credentials, tapped(transport))
	w.must(err)
	other := *w
	other.cloud, other.catalog, other.names = cloud, resource.NewCatalog(), maps.Clone(w.names)
	other.names["project"], other.names["member_project"] = cloud.ProjectID(), w.cloud.ProjectID()
	Register(other.catalog, cloud)
	return &other
}

// sideBySide runs subtests a few at a time: they wait for the cloud, not for a core.
func (w *world) sideBySide(tests map[string]func(*world)) {
	var group sync.WaitGroup
	slots := make(chan struct{}, 10)
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(tests))) {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			w.Run(name, func(t *testing.T) { tests[name](w.branch(t)) })
		})
	}
	group.Wait()
}

func (w *world) expectNothingLeft() {
	for _, name := range w.catalog.Names() {
		if surveyor, ok := w.catalog.Type(name).(resource.Surveyor); ok && w.catalog.Type(name).Schema().Name == name {
			lacks, doubt := surveyor.(resource.Vetter).Vet(w.ctx, value.Null)
			if len(lacks) > 0 {
				continue
			}
			if ids, err := surveyor.Survey(w.ctx, w.stack); err != nil && (doubt == nil || !isGone(err)) || len(ids) > 0 {
				w.Errorf("%s left behind: %v, %v", name, ids, err)
			}
		}
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) wantError(err error, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), w.expand(part)) {
			w.Fatalf("got error %v, want one with %q", err, w.expand(part))
		}
	}
}

func (w *world) expand(text string) string {
	return os.Expand(text, func(name string) string {
		if _, ok := w.names[name]; !ok {
			w.Fatalf("nothing is named %s", name)
		}
		return w.names[name]
	})
}

func parseYAML(t *testing.T, text string) value.Value {
	t.Helper()
	var parsed any
	if err := yaml.Unmarshal([]byte(strings.NewReplacer("\t", " ", "\n", " ").Replace(text)), &parsed); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value.Of(parsed)
}

func (w *world) parse(text string) value.Value { return parseYAML(w.T, w.expand(text)) }

// thing is an object with its driver.
type thing struct {
	resource.Driver
	obj        resource.Object
	attributes value.Value
}

func (w *world) inputs(driver resource.Driver, properties string) value.Value {
	w.Helper()
	schema := driver.Schema()
	inputs, problems := schema.Coerce(w.parse(properties))
	if len(problems) > 0 {
		w.Fatalf("%s: %v", properties, problems)
	}
	return schema.ReplaceNames(schema.WithDefaults(inputs), func(name resource.Name) value.Value {
		if slices.Contains(slices.Collect(maps.Values(w.names)), name.Value.Str()) {
			return name.Value
		}
		id, err := w.catalog.Lookups[name.Kind](w.ctx, name.Value.Str())
		w.must(err)
		return value.String(id)
	})
}

// intend prepares an object that is deleted when the test ends.
func (w *world) intend(typ, name, properties string) (*thing, error) {
	w.Helper()
	driver := w.catalog.Type("OS::" + typ).(resource.Driver)
	th := &thing{Driver: driver, obj: resource.Object{Name: w.stack + "-" + name, Label: name, Marker: resource.NewMarker(w.stack), Inputs: w.inputs(driver, properties)}}
	if preparer, ok := driver.(resource.Preparer); ok {
		var err error
		if th.obj.Private, err = preparer.Prepare(w.ctx, th.obj); err != nil {
			return nil, err
		}
	}
	w.Cleanup(func() {
		if err := th.Delete(w.ctx, th.obj); err != nil {
			w.Errorf("deleting %s: %v", name, err)
		}
	})
	return th, nil
}

func (w *world) try(typ, name, properties string) (*thing, error) {
	w.Helper()
	th, err := w.intend(typ, name, properties)
	if err != nil {
		return nil, err
	}
	if th.obj.ID, err = th.Create(w.ctx, th.obj); err != nil {
		return th, err
	}
	w.names[name] = th.obj.ID
	th.attributes, err = th.Finish(w.ctx, th.obj)
	return th, err
}

func (w *world) add(typ, name, properties string) *thing {
	w.Helper()
	th, err := w.try(typ, name, properties)
	w.must(err)
	return th
}

// change sets an object's properties, and returns the change that this is.
func (w *world) change(th *thing, properties string) resource.Change {
	w.Helper()
	change := resource.Change{Before: th.obj.Inputs}
	th.obj.Inputs = w.inputs(th, properties)
	change.Properties = changedProperties(th.Schema(), change.Before, th.obj.Inputs)
	for _, name := range change.Properties {
		if th.Schema().EffectOf(name, change.Before, th.obj.Inputs) == resource.Replace {
			w.Fatalf("a change of %s replaces the object", name)
		}
	}
	return change
}

func changedProperties(schema *resource.Schema, before, after value.Value) (names []string) {
	for _, p := range schema.Properties {
		if !value.Equal(before.Get(p.Name), after.Get(p.Name)) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (w *world) update(th *thing, change resource.Change) {
	w.Helper()
	var err error
	th.attributes, err = th.Update(w.ctx, th.obj, change)
	w.must(err)
}

func (w *world) read(th *thing) (resource.Observation, bool) {
	w.Helper()
	seen, err := th.Read(w.ctx, []resource.Object{th.obj})
	w.must(err)
	observation, found := seen[th.obj.ID]
	return observation, found
}

var services = map[string]*api.Service{
	"nova": api.Nova, "cinder": api.Cinder, "neutron": api.Neutron, "octavia": api.Octavia,
	"aodh": api.Aodh, "designate": api.Designate, "glance": api.Glance, "swift": api.Swift,
}

// novaVersions are the microversions that show all of a collection's objects.
var novaVersions = map[string]string{"flavors": "2.61"}

// call makes a request as another client would: call("GET neutron/ports?name=x", "").
func (w *world) call(request, body string) (value.Value, error) {
	method, target, _ := strings.Cut(w.expand(request), " ")
	target, rawQuery, _ := strings.Cut(target, "?")
	query, _ := url.ParseQuery(rawQuery)
	path := strings.Split(target, "/")
	r := api.Request{Service: services[path[0]], Method: method, Path: path[1:], Query: query}
	if body != "" {
		r.Body = w.parse(body)
	}
	if r.Service == api.Nova && method == http.MethodGet {
		r.Microversion = cmp.Or(novaVersions[path[1]], "2.26")
	}
	if r.Service == api.Swift && method == http.MethodGet {
		return w.swiftHeaders(r.Path...)
	}
	reply, err := w.cloud.session.Do(w.ctx, r)
	if reply.Kind() == value.KindList || idOf(reply) != "" { // nothing is wrapped around it
		return reply, err
	}
	for key, content := range reply.All() {
		if !strings.HasSuffix(key, "_links") {
			return content, err
		}
	}
	return value.Null, err
}

func idOf(object value.Value) string {
	return cmp.Or(object.Get("id").Str(), object.Get("alarm_id").Str())
}

func (w *world) outside(request, body string) value.Value {
	w.Helper()
	reply, err := w.call(request, body)
	w.must(err)
	return reply
}

// stranger makes an object that anneal knows nothing of.
func (w *world) stranger(name, path, body string) {
	w.Helper()
	id := idOf(w.outside("POST "+path, body))
	w.names[name] = id
	w.Cleanup(func() {
		if _, err := w.call("DELETE "+path+"/"+id, ""); err != nil && !api.Is(err, api.Gone) {
			w.Error(err)
		}
	})
}

// expect fails unless what the cloud holds at a path fits the pattern.
func (w *world) expect(path, pattern string) {
	w.Helper()
	w.expectValue(path, w.outside("GET "+path, ""), pattern)
}

func (w *world) expectValue(what string, got value.Value, pattern string) {
	w.Helper()
	if err := fits(got.Reveal(), w.parse(pattern)); err != nil {
		w.Errorf("%s: %v", what, err)
	}
}

// fits takes a map to list some of the keys, and a list to hold all the items, in any order.
func fits(got, want value.Value) error {
	switch {
	case want.Kind() == value.KindMap && got.Kind() == value.KindMap:
		var errs []error
		for key, item := range want.All() {
			if err := fits(got.Get(key), item); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", key, err))
			}
		}
		return errors.Join(errs...)
	case want.Kind() == value.KindList && got.Kind() == value.KindList && got.Len() == want.Len():
		rest := got.Items()
		for _, item := range want.Items() {
			at := slices.IndexFunc(rest, func(candidate value.Value) bool { return fits(candidate, item) == nil })
			if at < 0 {
				return fmt.Errorf("nothing like %s in %s", item, got)
			}
			rest = slices.Delete(rest, at, at+1)
		}
		return nil
	case value.Equal(got, want):
		return nil
	default:
		return fmt.Errorf("got %s, want %s", got, want)
	}
}

func isGone(err error) bool { return api.Is(err, api.Gone) }

func (w *world) awaitGone(path string) {
	w.Helper()
	for {
		if _, err := w.call("GET "+path, ""); err != nil {
			if !isGone(err) {
				w.Fatal(err)
			}
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}
