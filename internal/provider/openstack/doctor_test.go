package openstack

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
)

func TestDoctorTellsWhatALegacyEndpointRulesOut(t *testing.T) {
	legacy := func(c *Credentials) {
		c.overrides = map[string]string{"compute": "http://user:hunter2@127.0.0.1/compute/v2/%(project_id)s"}
	}
	inOddWorld(t, legacy, func(w *oddWorld) {
		report := w.cloud.Examine(w.ctx)
		if nova := report.Services[0]; !nova.Answers || nova.MaxMicroversion != "" || len(nova.Versions) != 2 || strings.Contains(nova.URL, "hunter2") {
			w.Errorf("Nova is %+v", nova)
		}
		var features []string
		for _, l := range report.Limitations {
			if strings.Contains(l.Reason, "microversion") {
				features = append(features, l.Feature)
			}
		}
		want := []string{
			"", "type: x509", "a name with . or @", // the first is the whole of OS::Nova::Flavor
			"tags", "networks.allocate_network", "networks.tag", "user_data_update_policy: REBUILD", "attribute console_urls", "soft policies", "rules",
		}
		if !slices.Equal(features, want) {
			w.Errorf("it rules out %q", features)
		}
	})
}

func TestDoctorRulesNothingOutOnASilentCloud(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		credentials, sandbox := sandboxCloud(w.T)
		cloud, err := connect(w.ctx, credentials, roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodPost {
				return sandbox.RoundTrip(r)
			}
			<-r.Context().Done()
			return nil, r.Context().Err()
		}))
		w.must(err)
		start := time.Now()
		report := cloud.Examine(w.ctx)
		guessed := slices.ContainsFunc(report.Limitations, func(l Limitation) bool { return !strings.HasPrefix(l.Reason, "the catalog has no") })
		if slices.ContainsFunc(report.Services, func(s Service) bool { return s.Answers }) || guessed || len(report.Unread) == 0 {
			w.Errorf("it reports %+v", report)
		}
		if waited := time.Since(start); waited > 30*time.Second {
			w.Errorf("it waited %s", waited)
		}
	})
}

func TestATypeIsRefusedWhereItsServiceIsNotInTheCatalog(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.rewrite("/auth/tokens", `"type":"`+api.Octavia.Type+`"`, `"type":"other"`)
		credentials, sandbox := sandboxCloud(w.T)
		cloud, err := connect(w.ctx, credentials, roundTripper(func(r *http.Request) (*http.Response, error) { return w.proxy(r, sandbox) }))
		w.must(err)
		without := w.branch(w.T)
		without.catalog = resource.NewCatalog()
		Register(without.catalog, cloud)
		if got, err := without.vet(pool.typ, `{loadbalancer: l, protocol: TCP, lb_algorithm: SOURCE_IP}`); !strings.HasPrefix(got, "[] the catalog has no public endpoint of Octavia") {
			w.Errorf("got %q, %v", got, err)
		}
	})
}
