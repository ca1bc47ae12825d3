package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"anneal/internal/server"
	"anneal/internal/server/heat"
)

const guarded = `
parameters: {password: {type: string, hidden: true, default: hunter2}}
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  other: {type: OS::Heat::WaitConditionHandle}
  cfn: {type: OS::Heat::UpdateWaitConditionHandle}
  group: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: 9, resource: {type: OS::Heat::None}}}
  grow: {type: OS::Heat::ScalingPolicy, properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}}
  server: {type: OS::Nova::Server, properties: {image: cirros, flavor: t1, networks: [{network: demo-net}], user_data_format: SOFTWARE_CONFIG, admin_pass: hunter2}}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: {get_param: password}}}
  deployment: {type: OS::Heat::SoftwareDeployment, properties: {server: {get_resource: server}, config: {get_resource: config}, signal_transport: NO_SIGNAL}}
outputs:
  password: {value: {get_param: password}}
  alarm_url: {value: {get_attr: [grow, alarm_url]}}
  signal_url: {value: {get_attr: [grow, signal_url]}}
  cfn: {value: {get_resource: cfn}}
  endpoint: {value: {get_attr: [handle, endpoint]}}
  token: {value: {get_attr: [handle, token]}}
  other_token: {value: {get_attr: [other, token]}}
  metadata_url: {value: {get_attr: [server, os_collect_config, request, metadata_url]}}
`

func (s stack) pathOf(route heat.Route) string {
	id := func(name string) string { return s.resource(name).Get("physical_resource_id").Str() }
	return strings.NewReplacer(
		"/stacks/{name}/{id}", s.path, "{name}", "web", "{resource}", "server", "{key}", "password", "{type}", "OS::Heat::None", "{version}", "heat_template_version.pike",
		"{event}", s.get(s.path+"/resources/server/events").Get("events").Index(0).Get("id").Str(), "{config}", id("config"), "{deployment}", id("deployment"), "{server}", id("server"),
	).Replace(route.Path)
}

func TestEveryRouteKeepsOutThoseWhoMayNot(t *testing.T) {
	w := newWorld(t)
	s, stranger := w.create(guarded), w.tokenOf("small")
	before, secret := s.events("?nested_depth=9"), s.output("token").Str()
	unserved := heat.Route{Method: http.MethodGet, Path: "/services"}
	for _, route := range append(heat.Routes(), unserved) {
		path := s.pathOf(route)
		for who, c := range map[string]struct {
			token, path string
			status      int
		}{
			"no token":                    {"", path, http.StatusUnauthorized},
			"a made-up token":             {"1-made-up", path, http.StatusUnauthorized},
			"an expired token":            {"expired", path, http.StatusUnauthorized},
			"another project's token":     {stranger, path, http.StatusForbidden},
			"another project in the path": {w.token, w.origin + "/v1/other" + path, http.StatusForbidden},
			"a handle's secret":           {secret, path, http.StatusUnauthorized},
		} {
			if got := w.send(c.token, route.Method, c.path, "{}"); got.status != c.status || got.Get("error").Get("message").Str() == "" {
				t.Errorf("%s %s with %s: %d %s", route.Method, route.Path, who, got.status, got.text)
			}
		}
		if got := w.send("", route.Method, path+"?secret="+secret, "{}"); got.status != http.StatusUnauthorized && got.status != http.StatusForbidden {
			t.Errorf("%s %s with a handle's secret in the query: %d", route.Method, route.Path, got.status)
		}

		read := w.send("reader", route.Method, path, object{"template": header})
		ofFiles := strings.HasPrefix(path, "/stacks/") && slices.Contains([]string{"template", "files", "environment"}, filepath.Base(path))
		reads := route.Method == http.MethodGet && !ofFiles || path == "/validate"
		switch {
		case route.Path == unserved.Path:
			w.contains("an unserved route", fmt.Sprint(read.status, read.text), "501", "anneal does not serve GET")
		case reads && read.status >= http.StatusBadRequest, !reads && read.status != http.StatusForbidden:
			t.Errorf("%s %s by a reader: %d %s", route.Method, route.Path, read.status, read.text)
		case strings.Contains(read.text, "hunter2") || strings.Contains(read.text, "secret=") || strings.Contains(read.text, secret):
			t.Errorf("%s %s shows a reader a secret: %s", route.Method, route.Path, read.text)
		}
	}
	w.equal("the history after all that", s.events("?nested_depth=9"), before)
	w.equal("a member's output", s.output("password").Str(), "hunter2")
	if log := w.log.text(); strings.Contains(log, "hunter2") || strings.Contains(log, secret) || strings.Contains(log, w.token) {
		t.Errorf("the log holds a secret:\n%s", log)
	}
}

func TestThePageKeepsOutThoseWhoMayNot(t *testing.T) {
	w := newWorld(t)
	w.create(guarded)
	for _, page := range []string{"/ui/", "/ui/stack?name=web"} {
		for token, status := range map[string]int{"": 401, "1-made-up": 401, "expired": 401, w.tokenOf("small"): 403, "reader": 200, w.token: 200} {
			got := w.send(token, http.MethodGet, w.origin+page, nil)
			if got.status != status || strings.Contains(got.text, "CREATE_COMPLETE") != (status == 200) || strings.Contains(got.text, "hunter2") {
				t.Errorf("%s with %q: %d\n%s", page, token, got.status, got.text)
			}
		}
	}
}

func TestASecretOpensOneResourceOnly(t *testing.T) {
	w := newWorld(t)
	s, twin := w.create(guarded), w.create(guarded, object{"stack_name": "twin"})
	before := s.events("")
	_, ownSecret, _ := strings.Cut(s.output("alarm_url").Str(), "secret=")
	for name, method := range map[string]string{"alarm_url": "POST", "signal_url": "POST", "cfn": "PUT", "metadata_url": "GET"} {
		url := s.output(name).Str()
		bare, secret, _ := strings.Cut(url, "?secret=")
		theirs, _, _ := strings.Cut(twin.output(name).Str(), "?")
		for _, altered := range []string{
			bare, bare + "?secret=", url + "A", url[:len(url)-1], bare + "?secret=" + strings.ToLower(secret),
			bare + "?secret=" + s.output("token").Str(), bare + "x?secret=" + secret, theirs + "?secret=" + secret,
			strings.Replace(url, "/v1/", "/v1/x", 1),
		} {
			if got := w.send("", method, altered, nil); got.status < http.StatusBadRequest || got.status >= http.StatusInternalServerError {
				t.Errorf("%s, as %s: %d %s", name, altered, got.status, got.text)
			}
		}
	}
	w.equal("another handle's token", w.send(s.output("other_token").Str(), "POST", s.output("endpoint").Str(), nil).status, http.StatusUnauthorized)
	w.equal("a policy's secret, for metadata", w.send("", "GET", strings.Replace(s.output("alarm_url").Str(), "/signal/", "/metadata/", 1), nil).status, http.StatusForbidden)
	w.equal("the history", s.events(""), before)
	w.contains("a hook, by a secret", w.send("", "POST", s.output("alarm_url").Str(), `{"unset_hook": "pre-update"}`).text, "cannot clear a hook")
	if strings.Contains(w.log.text(), ownSecret) {
		t.Error("the log holds a secret")
	}
}

func TestATemplateReadsNoFileAndFetchesNoURL(t *testing.T) {
	w := newWorld(t)
	var fetched atomic.Int64
	web := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
		fetched.Add(1)
		fmt.Fprint(reply, header)
	}))
	defer web.Close()
	local := filepath.Join(t.TempDir(), "local.yaml")
	w.must(os.WriteFile(local, []byte(header), 0o600))

	for _, name := range []string{local, "file://" + local, "world_test.go.yaml", web.URL + "/a.yaml"} {
		for _, body := range []object{
			submission("outputs: {o: {value: {get_file: '" + name + "'}}}"),
			submission("resources: {r: {type: '" + name + "'}}"),
			submission("resources: {r: {type: OS::Heat::Stack, properties: {template: {get_file: '" + name + "'}}}}"),
			submission("resources: {r: {type: My::Type}}", object{"environment": object{"resource_registry": object{"My::Type": name}}}),
			submission("", object{"environment_files": []string{name}}),
			{"stack_name": "web", "template_url": name},
		} {
			for _, path := range []string{"/stacks", "/stacks/preview", "/validate"} {
				w.expect(http.StatusBadRequest, http.MethodPost, path, body)
			}
		}
	}
	w.expect(http.StatusBadRequest, http.MethodPost, "/stacks", submission("outputs: {o: {value: {get_file: world_test.go}}}"), "cannot read world_test.go")
	w.expect(http.StatusBadRequest, http.MethodPost, "/stacks",
		submission("resources: {a: {type: OS::Aodh::Alarm, properties: {meter_name: cpu_util, threshold: 1, ok_actions: ['"+web.URL+"']}}}"), "only signal URLs of anneal")
	w.equal("requests to other hosts", fetched.Load(), int64(0))
}

func TestSizeAndRateAreLimited(t *testing.T) {
	w := newWorld(t, func(c *server.Config) { c.Limits = server.Limits{RequestBytes: 1000, PerSecond: 1} })
	w.expect(http.StatusRequestEntityTooLarge, http.MethodPost, "/validate", submission(strings.Repeat("#", 1000)), "limit of 1000 bytes")
	var last reply
	w.until("a refusal", func() bool {
		last = w.send("", http.MethodGet, "/stacks", nil)
		return last.status == http.StatusTooManyRequests
	})
	w.equal("Retry-After", last.header.Get("Retry-After"), "1")
	w.get(w.origin + "/healthz")
}

func TestHealthAndMetricsNameNoTenant(t *testing.T) {
	w := newWorld(t)
	w.create("resources: {r: {type: OS::Heat::None}}").delete()
	w.equal("ready", w.send("", http.MethodGet, w.origin+"/readyz", nil).text, "ok\n")
	metrics := w.send("", http.MethodGet, w.origin+"/metrics", nil).text
	w.contains("the metrics", metrics, `anneal_runs_total{action="create",outcome="complete"} 1`, "anneal_runs_in_progress 0", `code="201",route="POST /v1/{project}/stacks"`)
	if strings.Contains(metrics, w.project) || strings.Contains(metrics, "/web") {
		t.Error(metrics)
	}
}
