package api

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// script stands in for a cloud, with no socket.
type script func(*http.Request) (*http.Response, error)

func (s script) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

func answer(status int, body string, header ...string) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	for i := 0; i < len(header); i += 2 {
		recorder.Header().Set(header[i], header[i+1])
	}
	recorder.WriteHeader(status)
	recorder.Body.WriteString(body)
	return recorder.Result(), nil
}

var (
	login       = gophercloud.AuthOptions{IdentityEndpoint: "http://127.0.0.1:1", UserID: "u", Password: "p"}
	errNoListen = &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
)

// things is a collection in a scripted cloud.
func things(t *testing.T, service *Service, cloud script) Collection {
	session, err := Login(t.Context(), Options{
		Auth: login, Overrides: map[string]string{service.Type: "http://127.0.0.1:2/v2"},
		Transport: script(func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == "/v3/auth/tokens" {
				return answer(201, `{"token": {"project": {"id": "ours"}}}`, "X-Subject-Token", "t")
			}
			return cloud(r)
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	return Collection{Session: session, Service: service, Noun: "thing", Path: "things", One: "thing", Many: "things"}
}

func TestEndpoints(t *testing.T) {
	for _, c := range []struct {
		service      *Service
		listed, want string
	}{
		{Nova, "http://h:8774/v2.1", "http://h:8774/v2.1"},
		{Nova, "http://h:8774/v2/ours", "http://h:8774/v2/ours"},
		{Nova, "http://h:8774/v2/%(tenant_id)s/", "http://h:8774/v2/ours"},
		{Nova, "https://h/compute", "https://h/compute/v2.1"},
		{Neutron, "http://h:9696/", "http://h:9696/v2.0"},
		{Neutron, "http://h:9696/v2.0/", "http://h:9696/v2.0"},
		{Neutron, "http://v2/v1/network", "http://v2/v1/network/v2.0"},
		{Glance, "http://v2", "http://v2/v2"},
		{Cinder, "http://h:8776/v3/%(project_id)s", "http://h:8776/v3/ours"},
		{Cinder, "http://h/volume/v3", "http://h/volume/v3/ours"},
		{Cinder, "http://h/volume/", "http://h/volume/v3/ours"},
		{Octavia, "h:9876", "not an http or https URL"},
		{Octavia, "", "set load_balancer_endpoint_override"},
	} {
		found := endpoints{region: "here", face: "internal", project: "ours", catalog: []tokens.CatalogEntry{{Type: c.service.types()[len(c.service.OldTypes)], Endpoints: []tokens.Endpoint{
			{RegionID: "there", Interface: "internal", URL: "http://wrong"},
			{RegionID: "here", Interface: "public", URL: "http://wrong"},
			{RegionID: "here", Interface: "internal", URL: c.listed},
		}}}}
		if got, err := found.locate(c.service); got.URL != c.want && !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s is at %q, %v; want %s", c.listed, got.URL, err, c.want)
		}
		if _, err := found.chooseRegion(""); !strings.HasSuffix(fmt.Sprint(err), "one of: here, there") {
			t.Errorf("with two regions: %v", err)
		}
	}
}

func TestErrorsAreSorted(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		err     error
		class   Class
		message string
	}{
		{400, `{"badRequest": {"code": 400, "message": "Invalid key_name provided."}}`, nil, Refused, "400 Bad Request: Invalid key_name provided. (request req-1)"},
		{400, `{"type": "invalid_object", "errors": {"errors": [{"message": "'x' is not a 'A' Record"}]}}`, nil, Refused, "Bad Request: 'x' is not"},
		{404, `{"itemNotFound": {"message": "No flavor."}}`, nil, Gone, "No flavor."},
		{409, `{"NeutronError": {"type": "OverQuota", "message": "Quota exceeded."}}`, nil, Refused, "Quota exceeded."},
		{409, `{"NeutronError": {"type": "SubnetInUse", "message": "In use."}}`, nil, Conflict, "In use."},
		{409, `{"faultstring": "Load Balancer x is immutable and cannot be updated."}`, nil, Busy, "immutable"},
		{409, `{"faultstring": "This pool already has a health monitor"}`, nil, Conflict, "already has"},
		{409, `{"conflictingRequest": {"message": "Cannot 'resize' instance x while it is in task_state rebooting"}}`, nil, Busy, "rebooting"},
		{409, `{"conflictingRequest": {"message": "Cannot 'resize' instance x while it is in vm_state error"}}`, nil, Conflict, "vm_state"},
		{408, ``, nil, Unknown, "408"},
		{413, ``, nil, Refused, "413"},
		{412, ``, nil, Stale, "412 Precondition Failed (request req-1)"},
		{429, ``, nil, Throttled, "429"},
		{501, ``, nil, Refused, "501"},
		{503, `{"faultstring": "Project busy.  Unable to lock the project."}`, nil, Busy, "Project busy. Unable"},
		{503, "<html><h1>No server</h1>\nis available</html>", nil, Unknown, ": No server is available"},
		{201, `{"thing": {"i`, nil, Unknown, "unreadable reply"},
		{0, ``, io.EOF, Unknown, "Neutron POST /v2/things: EOF"},
		{0, ``, errNoListen, Unreached, "connection refused"},
	} {
		synctest.Test(t, func(t *testing.T) {
			sent := 0
			_, err := things(t, Neutron, func(*http.Request) (*http.Response, error) {
				if sent++; c.err != nil {
					return nil, c.err
				}
				return answer(c.status, c.body, "X-Openstack-Request-Id", "req-1")
			}).Create(t.Context(), value.Map())
			if !Is(err, c.class) || !strings.Contains(err.Error(), c.message) || errors.Is(err, resource.ErrOutcomeUnknown) != (c.class == Unknown) {
				t.Errorf("%d %s gives %#v", c.status, c.body, err)
			}
			if safe := c.class == Busy || c.class == Throttled || c.class == Unreached; sent > 1 != safe {
				t.Errorf("after %d %s the create was sent %d times", c.status, c.body, sent)
			}
		})
	}
}

func TestADeadCloudIsGivenUpOn(t *testing.T) {
	for name, cloud := range map[string]script{
		"down":    func(*http.Request) (*http.Response, error) { return nil, errNoListen },
		"failing": func(*http.Request) (*http.Response, error) { return answer(500, "") },
		"silent":  func(r *http.Request) (*http.Response, error) { <-r.Context().Done(); return nil, r.Context().Err() },
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			if _, err := things(t, Nova, cloud).Get(t.Context(), "a"); err == nil || time.Since(start) > 45*time.Second {
				t.Errorf("%s: a read gave %v after %s", name, err, time.Since(start))
			}
			start = time.Now()
			if _, err := Login(t.Context(), Options{Auth: login, Transport: cloud}); err == nil || time.Since(start) > 45*time.Second {
				t.Errorf("%s: a login gave %v after %s", name, err, time.Since(start))
			}
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, sent := time.Now(), 0
		_, err := things(t, Nova, func(*http.Request) (*http.Response, error) {
			if sent++; time.Since(start) < 90*time.Second {
				return answer(429, "", "Retry-After", "90")
			}
			return answer(202, `{"thing": {"id": "a"}}`)
		}).Create(t.Context(), value.Map())
		if err != nil || sent != 2 {
			t.Errorf("it was sent %d times: %v", sent, err)
		}
	})
}

func TestPagesAreFollowedOnOurOwnHost(t *testing.T) {
	pages := map[string]string{
		"http://127.0.0.1:2/v2/things?name=x":          `{"things": [{"id": "a", "name": "x"}], "things_links": [{"rel": "next", "href": "http://127.0.0.1:3/things?marker=a"}]}`,
		"http://127.0.0.1:2/v2/things?marker=a&name=x": `{"things": [{"id": "b", "name": "unasked for"}], "next": "/v2/things?marker=b"}`,
		"http://127.0.0.1:2/v2/things?marker=b&name=x": `{"things": [{"id": "c", "name": "x"}]}`,
	}
	found, err := things(t, Neutron, func(r *http.Request) (*http.Response, error) {
		if page, ok := pages[r.URL.String()]; ok {
			return answer(200, page)
		}
		return answer(400, r.URL.String())
	}).Where(t.Context(), "name", "x")
	if got := value.List(found...).String(); got != `[{"id": "a", "name": "x"}, {"id": "c", "name": "x"}]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestIDsStayText(t *testing.T) {
	var paths []string
	c := things(t, Nova, func(r *http.Request) (*http.Response, error) {
		paths = append(paths, r.URL.RequestURI())
		return answer(204, "")
	})
	for _, id := range []string{"", "..", "a/../b?c#d"} {
		if err := c.Delete(t.Context(), id); (err == nil) != (len(id) > 2) {
			t.Errorf("deleting %q: %v", id, err)
		}
	}
	if got := strings.Join(paths, " "); got != "/v2/things/a%2F..%2Fb%3Fc%23d" {
		t.Errorf("it asked for %s", got)
	}
}

func TestWhatAListSkipsIsAskedForByID(t *testing.T) {
	found, err := things(t, Nova, func(r *http.Request) (*http.Response, error) {
		switch r.URL.Path {
		case "/v2/things":
			return answer(200, `{"things": [{"id": "listed"}, {"id": "other"}]}`)
		case "/v2/things/skipped":
			return answer(200, `{"thing": {"id": "skipped"}}`)
		case "/v2/things/binned":
			return answer(200, `{"thing": {"id": "binned", "status": "SOFT_DELETED"}}`)
		default:
			return answer(404, "")
		}
	}).GetAll(t.Context(), []string{"listed", "skipped", "binned", "gone"})
	if err != nil || len(found) != 2 || found["skipped"].IsNull() {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestWatchersShareTheirLooks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const watchers = 200
		var sent atomic.Int64
		start := time.Now()
		c := things(t, Nova, func(*http.Request) (*http.Response, error) {
			sent.Add(1)
			time.Sleep(50 * time.Millisecond)
			all := make([]any, watchers)
			for i := range all {
				all[i] = Fields{"id": fmt.Sprint(i), "ready": time.Since(start) > time.Minute}
			}
			return answer(200, value.Of(Fields{"things": all, "thing": all[0]}).String())
		})
		var group sync.WaitGroup
		for i := range watchers {
			group.Go(func() {
				_, err := c.Await(t.Context(), fmt.Sprint(i), func(object value.Value) string {
					if object.Get("ready").Bool() {
						return ""
					}
					return "it"
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		if sent.Load() > 60 || time.Since(start) > time.Minute+2*longestPause {
			t.Errorf("a minute's wait took %d requests and %s", sent.Load(), time.Since(start))
		}
	})
}

func TestRequestsInFlightAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var arrived atomic.Int64
		release := make(chan struct{})
		c := things(t, Nova, func(*http.Request) (*http.Response, error) {
			arrived.Add(1)
			<-release
			return answer(204, "")
		})
		var group sync.WaitGroup
		for range 3 * usualInFlight {
			group.Go(func() { _ = c.Delete(t.Context(), "a") })
		}
		if synctest.Wait(); arrived.Load() != usualInFlight {
			t.Errorf("%d are in flight", arrived.Load())
		}
		close(release)
		group.Wait()
	})
}
