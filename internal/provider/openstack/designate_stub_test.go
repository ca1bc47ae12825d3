package openstack

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"anneal/internal/value"
)

// secondaryZoneStub holds one zone. The lab's name server cannot serve a secondary one.
type secondaryZoneStub struct {
	zone    value.Value
	project string
}

func (s *secondaryZoneStub) serve(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
	path, ours := strings.CutPrefix(r.URL.Path, "/dns/v2/zones")
	if !ours {
		return sandbox.RoundTrip(r)
	}
	var fields value.Value
	if r.Body != nil {
		data, _ := io.ReadAll(r.Body)
		fields, _ = value.ParseJSON(data)
	}
	switch {
	case fields.Has("email") || fields.Has("ttl"):
		return answer(400, `{"type": "invalid_object", "message": "not for a secondary zone"}`)
	case r.Method == http.MethodPost:
		s.zone = fields.With("id", value.String(someUUID)).With("project_id", value.String(s.project)).With("status", value.String("ACTIVE"))
		return answer(202, s.zone.String())
	case path == "" && s.zone.IsNull():
		return answer(200, `{"zones": []}`)
	case path == "":
		return answer(200, `{"zones": [`+s.zone.String()+`]}`)
	case path != "/"+someUUID || s.zone.IsNull():
		return answer(404, `{"type": "zone_not_found"}`)
	case r.Method == http.MethodDelete:
		s.zone = value.Null
		return answer(202, `{}`)
	case r.Method == http.MethodPatch:
		s.zone = value.Map(append(s.zone.Entries(), fields.Entries()...)...)
	}
	return answer(200, s.zone.String())
}

func TestASecondaryZone(t *testing.T) {
	credentials, sandbox := sandboxCloud(t)
	credentials.overrides = map[string]string{"dns": "http://127.0.0.1/dns"}
	stub := &secondaryZoneStub{}
	w := newWorld(t, credentials, roundTripper(func(r *http.Request) (*http.Response, error) { return stub.serve(r, sandbox) }))
	stub.project = w.cloud.ProjectID()
	for _, s := range designateScenarios {
		if s.only == onStub {
			s.run(w)
		}
	}
	if w.names["it"] != someUUID {
		t.Error("no scenario ran")
	}
}
