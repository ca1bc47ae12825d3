package openstack

import (
	"bytes"
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"anneal/internal/value"
)

// prometheusStub is an Aodh that knows only Prometheus alarms, which the lab's is too old for.
type prometheusStub struct {
	mu      sync.Mutex
	alarms  map[string]value.Value
	project string
}

func (s *prometheusStub) serve(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
	path, ours := strings.CutPrefix(r.URL.Path, "/alarming/v2/alarms")
	if !ours {
		return sandbox.RoundTrip(r)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	id := strings.TrimPrefix(path, "/")
	switch {
	case id == "" && r.Method == http.MethodGet:
		return answer(200, value.List(slices.Collect(maps.Values(s.alarms))...).String())
	case id == "":
		return s.store(r, rand.Text(), 201)
	case s.alarms[id].IsNull():
		return answer(404, `{"error_message": {"faultstring": "Alarm not found"}}`)
	case r.Method == http.MethodPut:
		return s.store(r, id, 200)
	case r.Method == http.MethodDelete:
		delete(s.alarms, id)
		return answer(204, "")
	default:
		return answer(200, s.alarms[id].String())
	}
}

func (s *prometheusStub) store(r *http.Request, id string, status int) (*http.Response, error) {
	data, _ := io.ReadAll(r.Body)
	alarm, _ := value.ParseJSON(bytes.ReplaceAll(data, []byte("://?"), []byte(":?"))) // as Aodh respells a URL with no host
	rule := alarm.Get("prometheus_rule")
	whole := alarm.Get("name").Str() != "" && alarm.Get("type").Str() == "prometheus" && rule.Get("query").Str() != "" && rule.Get("threshold").IsNumber()
	if !whole || rule.Without("query", "threshold", "comparison_operator").Len() > 0 {
		return answer(400, `{"error_message": {"faultstring": "Invalid input"}}`)
	}
	if !alarm.Has("time_constraints") {
		alarm = alarm.With("time_constraints", value.List())
	}
	s.alarms[id] = alarm.With("alarm_id", value.String(id)).With("project_id", value.String(s.project))
	return answer(status, s.alarms[id].String())
}

func TestPrometheusAlarms(t *testing.T) {
	credentials, sandbox := sandboxCloud(t)
	credentials.overrides = map[string]string{"alarming": "http://127.0.0.1/alarming"}
	stub := &prometheusStub{alarms: map[string]value.Value{}}
	w := newWorld(t, credentials, roundTripper(func(r *http.Request) (*http.Response, error) { return stub.serve(r, sandbox) }))
	stub.project = w.cloud.ProjectID()
	for _, s := range aodhScenarios() {
		if s.only == onStub {
			s.run(w)
		}
	}
	if w.names["it"] == "" {
		t.Error("no scenario ran")
	}
}
