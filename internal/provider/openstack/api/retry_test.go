package api

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

func TestRetryAfterOutlastsThePatienceWithAnOutage(t *testing.T) {
	for _, status := range []int{413, 429, 503} {
		for _, form := range []func() string{
			func() string { return "60" },
			func() string { return time.Now().Add(time.Minute).UTC().Format(http.TimeFormat) },
		} {
			synctest.Test(t, func(t *testing.T) {
				start, sent := time.Now(), 0
				_, err := things(t, Nova, func(*http.Request) (*http.Response, error) {
					if sent++; time.Since(start) < time.Minute {
						return answer(status, "", "Retry-After", form())
					}
					return answer(200, `{"thing": {"id": "a"}}`)
				}).Get(t.Context(), "a")
				if err != nil || sent != 2 {
					t.Errorf("after %d it was sent %d times: %v", status, sent, err)
				}
			})
		}
	}
}

func TestSwiftsRateLimitIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent := 0
		made, err := things(t, Swift, func(*http.Request) (*http.Response, error) {
			if sent++; sent == 1 {
				return answer(498, "Slow down")
			}
			return answer(201, "")
		}).Put(t.Context(), "a", nil)
		if !made {
			t.Errorf("it was sent %d times: %v", sent, err)
		}
	})
}

func TestACreateInDoubtSitsOutRetryAfterAndIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, sent := time.Now(), 0
		_, err := things(t, Nova, func(*http.Request) (*http.Response, error) {
			sent++
			return answer(503, "", "Retry-After", "30")
		}).Create(t.Context(), value.Map())
		if !errors.Is(err, resource.ErrOutcomeUnknown) || sent != 1 || time.Since(start) < 30*time.Second {
			t.Errorf("it was sent %d times in %s: %v", sent, time.Since(start), err)
		}
	})
}

func TestACreateThatFailsAfterANewLoginIsStillInDoubt(t *testing.T) {
	statuses := []int{401, 504}
	_, err := things(t, Nova, func(*http.Request) (*http.Response, error) {
		status := statuses[0]
		statuses = statuses[1:]
		return answer(status, "")
	}).Create(t.Context(), value.Map())
	if !errors.Is(err, resource.ErrOutcomeUnknown) {
		t.Errorf("got %#v", err)
	}
}

func TestAListStartsOverWhenItsPlaceIsDeleted(t *testing.T) {
	for _, status := range []int{400, 404} { // Octavia's answer, and Neutron's
		deleted := false
		found, err := things(t, Neutron, func(r *http.Request) (*http.Response, error) {
			switch {
			case r.URL.Query().Has("marker"):
				deleted = true
				return answer(status, "")
			case deleted:
				return answer(200, `{"things": [{"id": "b"}]}`)
			default:
				return answer(200, `{"things": [{"id": "a"}], "next": "/things?marker=a"}`)
			}
		}).List(t.Context(), nil)
		if got := value.List(found...).String(); got != `[{"id": "b"}]` {
			t.Errorf("after %d: %s, %v", status, got, err)
		}
	}
}

func TestDiscoveryStaysAtTheEndpointsHostAndDropsTheProject(t *testing.T) {
	const old, current = `{"id": "v2.0", "version": "", "links": [{"href": "http://127.0.0.1:3/v2"}]}`, `{"id": "v2.1", "min_version": "2.1", "version": "2.60"}`
	for _, c := range []struct{ endpoint, at, document, want string }{
		{"/compute/v2.1/ours", "/compute/", `{"versions": [` + current + `, ` + old + `]}`, "v2.0 v2.1: 2.1 2.60"},
		{"/v2/ours", "/", `{"versions": {"values": [` + old + `, ` + current + `]}}`, "v2.0 v2.1:  "},
		{"/v2.1/ours", "/v2.1/", `{"version": ` + current + `}`, "v2.1: 2.1 2.60"},
		{"/v2", "/", `{"versions": [{"id": "v2.10"}, {"id": "v2.9"}]}`, "v2.9 v2.10:  "},
		{"/v2.1", "/hidden", ``, ":  "},
	} {
		session := things(t, Nova, func(r *http.Request) (*http.Response, error) {
			if r.URL.Host != "127.0.0.1:2" || strings.Contains(r.URL.Path, "ours") {
				t.Errorf("it asked for %s", r.URL)
			}
			if r.URL.Path != c.at {
				return answer(404, "")
			}
			return answer(300, c.document, "Location", "http://127.0.0.1:3/")
		}).Session
		session.endpoints.overrides[Nova.Type] = "http://127.0.0.1:2" + c.endpoint
		versions, err := session.Discover(t.Context(), Nova)
		if got := strings.Join(versions.Listed, " ") + ": " + versions.Min + " " + versions.Max; got != c.want || (err != nil) != (c.document == "") {
			t.Errorf("%s has %q, %v", c.endpoint, got, err)
		}
	}
}
