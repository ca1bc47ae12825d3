package openstack

import (
	"errors"
	"maps"
	"net/http"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

func (w *world) bootIn(zone, properties string) (*thing, error) {
	w.Helper()
	th, err := w.intend("Nova::Server", "it", properties)
	w.must(err)
	th.obj.Zone = zone
	if th.obj.ID, err = th.Create(w.ctx, th.obj); err == nil {
		_, err = th.Finish(w.ctx, th.obj)
	}
	return th, err
}

func TestAServerStandsInTheChosenZoneUnlessItNamesOne(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		for _, c := range []struct{ properties, fixedBy, zone string }{
			{plainServer, "", "az2"},
			{`{` + small + `, networks: [{network: $net}], availability_zone: ""}`, "", "az2"},
			{`{` + small + `, networks: [{network: $net}], availability_zone: nova}`, "availability_zone", "nova"},
		} {
			server, err := w.bootIn("az2", c.properties)
			w.must(err)
			seen, _ := w.read(server)
			if fixedBy := server.Driver.(resource.Placer).FixedBy(server.obj.Inputs); fixedBy != c.fixedBy || seen.Zone != c.zone {
				w.Errorf("%s is fixed by %q, and stands in %q", c.properties, fixedBy, seen.Zone)
			}
		}
	})
}

func TestZonesLeaveOutNovasOwn(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.misbehave(func(*http.Request, http.RoundTripper) (*http.Response, error) {
			return answer(200, `{"availabilityZoneInfo": [{"zoneName": "internal", "zoneState": {"available": true}},
				{"zoneName": "a", "zoneState": {"available": true}}, {"zoneName": "b", "zoneState": {"available": false}}]}`)
		})
		zones, err := w.catalog.Type("OS::Nova::Server").(resource.Placer).Zones(w.ctx)
		if err != nil || !maps.Equal(zones, map[string]bool{"a": true, "b": false}) {
			w.Errorf("got %v, %v", zones, err)
		}
	})
}

func TestOnlyAZonesOwnFailuresLeadToAnother(t *testing.T) {
	const full, other, final = "full", "worth another zone", "final"
	inOddWorld(t, nil, func(w *oddWorld) {
		expect := func(want, zone string) {
			w.Helper()
			_, err := w.bootIn(zone, plainServer)
			got := final
			if zonal, ok := errors.AsType[*resource.ZoneError](err); ok {
				got = map[bool]string{true: full, false: other}[zonal.Full]
			}
			if err == nil || got != want {
				w.Errorf("%v is %s, want %s", err, got, want)
			}
		}
		expect(full, "az-full")
		expect(full, "nowhere")
		for fault, want := range map[string]string{"Exceeded maximum number of retries": full, "NoValidHost": full, "Build aborted": other} {
			w.rewrite("/servers", "No valid host was found", fault)
			expect(want, "az-full")
		}
		for status, message := range map[int]string{403: "Quota exceeded for cores", 400: "Invalid key_name provided.", 409: "Port is still in use.", 500: ""} {
			w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
				if r.Method != http.MethodPost {
					return sandbox.RoundTrip(r)
				}
				return answer(status, value.Null.With("message", value.String(message)).String())
			})
			expect(final, "az2")
		}
	})
}
