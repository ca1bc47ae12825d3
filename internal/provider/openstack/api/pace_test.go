package api

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"anneal/internal/value"
)

func atOnce(count int, do func(id string)) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { do(fmt.Sprint(i)) })
	}
	group.Wait()
}

func TestTheWindowFitsTheService(t *testing.T) {
	distant := func(int64) time.Duration { return 100 * time.Millisecond }
	crowded := func(inFlight int64) time.Duration { return time.Duration(inFlight) * 100 * time.Millisecond }
	for _, c := range []struct {
		name, path  string
		takes       func(inFlight int64) time.Duration
		least, most int64
	}{
		{"distant", "ports", distant, mostInFlight, mostInFlight},
		{"crowded", "ports", crowded, usualInFlight, usualInFlight + 1},
		{"jostled and distant", "floatingips", distant, mostInFlight, mostInFlight},
		{"jostled and crowded", "floatingips", crowded, jostledInFlight, 2 * jostledInFlight},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var mu sync.Mutex
				var inFlight, peak int64
				count := func(more int64) int64 {
					mu.Lock()
					defer mu.Unlock()
					inFlight += more
					peak = max(peak, inFlight)
					return inFlight
				}
				objects := things(t, Neutron, func(*http.Request) (*http.Response, error) {
					time.Sleep(c.takes(count(1)))
					count(-1)
					return answer(204, "")
				})
				objects.Path = c.path
				atOnce(200, func(id string) { _ = objects.Delete(t.Context(), id) })
				if peak < c.least || peak > c.most {
					t.Errorf("%d were in flight, want %d to %d", peak, c.least, c.most)
				}
			})
		})
	}
}

func TestTheWindowWidensForACloudThatHasMovedAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const requests, far = 640, 100 * time.Millisecond
		latency := time.Millisecond
		objects := things(t, Neutron, func(*http.Request) (*http.Response, error) {
			time.Sleep(latency)
			return answer(204, "")
		})
		_ = objects.Delete(t.Context(), "near")
		time.Sleep(time.Hour)
		start := time.Now()
		latency = far
		atOnce(requests, func(id string) { _ = objects.Delete(t.Context(), id) })
		if took, narrow := time.Since(start), requests/usualInFlight*far; took > narrow/2 {
			t.Errorf("it took %s, and with no widening would take %s", took, narrow)
		}
	})
}

func TestAReadDoesNotQueueBehindWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		c := things(t, Neutron, func(r *http.Request) (*http.Response, error) {
			if r.Method != http.MethodGet {
				<-release
			}
			return answer(200, `{"thing": {"id": "a"}}`)
		})
		go atOnce(2*mostInFlight, func(id string) { _ = c.Delete(t.Context(), id) })
		synctest.Wait()
		if _, err := c.Need(t.Context(), "a"); err != nil { // waiting here would be a deadlock
			t.Error(err)
		}
		close(release)
		synctest.Wait()
	})
}

func TestSearchesShareShortRequestsAndGetTheirOwnMatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const searches = 200
		var sent atomic.Int64
		c := things(t, Neutron, func(r *http.Request) (*http.Response, error) {
			if sent.Add(1); len(r.URL.String()) > 4096 {
				return answer(414, "")
			}
			time.Sleep(50 * time.Millisecond)
			var matches []any
			for _, text := range r.URL.Query()["description"] {
				matches = append(matches, Fields{"id": text + "a", "description": text}, Fields{"id": text + "b", "description": text})
			}
			return answer(200, value.Of(Fields{"things": matches}).String())
		})
		atOnce(searches, func(id string) {
			text := strings.Repeat("marker:", 9) + id
			if found, err := c.ObserveWhere(t.Context(), "description", text); err != nil || len(found) != 2 || c.ID(found[1]) != text+"b" {
				t.Errorf("%s: got %v, %v", id, found, err)
			}
		})
		if sent.Load() > searches/10 {
			t.Errorf("they took %d requests", sent.Load())
		}
	})
}

func TestOutwaitEndsWhateverTheListDoes(t *testing.T) {
	const building, none = `{"things": [{"id": "a"}]}`, `{"things": []}`
	for _, c := range []struct {
		name        string
		status      int
		later       string
		least, most time.Duration
	}{
		{"the state passes", 200, none, 10 * time.Second, 11 * time.Second},
		{"the filter is ignored", 200, building, briefListPatience, briefListPatience + time.Second},
		{"the list fails", 500, "", 10 * time.Second, 15 * time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				servers := things(t, Nova, func(r *http.Request) (*http.Response, error) {
					if r.URL.RequestURI() != "/v2/things?status=BUILD" {
						t.Errorf("it asked for %s", r.URL)
					}
					if time.Since(start) < 10*time.Second {
						return answer(200, building)
					}
					return answer(c.status, c.later)
				})
				servers.Detailed = true
				if servers.Outwait(t.Context(), "a", "BUILD"); time.Since(start) < c.least || time.Since(start) > c.most {
					t.Errorf("it ended after %s", time.Since(start))
				}
			})
		})
	}
}

func TestAReplySparesOneReadOnlyWhereItIsWhole(t *testing.T) {
	for _, service := range []*Service{Neutron, Nova} {
		c := things(t, service, func(*http.Request) (*http.Response, error) { return answer(201, `{"thing": {"id": "a"}}`) })
		id, err := c.Create(t.Context(), value.Map())
		if first, second := c.Newborn(id), c.Newborn(id); err != nil || first.IsNull() != (service == Nova) || !second.IsNull() {
			t.Errorf("%s: got %v, then %v: %v", service.Name, first, second, err)
		}
	}
}

func TestARecentLookServesUntilItMayBeOutdated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads int
		networks := things(t, Neutron, func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodGet {
				reads++
			}
			return answer(200, `{"thing": {"id": "a"}}`)
		})
		ports := networks
		ports.Path = "ports"
		for i, step := range []struct {
			do    func()
			reads int
		}{
			{func() {}, 1},
			{func() { _ = ports.Update(t.Context(), "b", value.Map()) }, 1},
			{func() { _ = networks.Update(t.Context(), "a", value.Map()) }, 2},
			{func() { time.Sleep(recentFor) }, 3},
		} {
			step.do()
			if object, err := networks.Recent(t.Context(), "a"); err != nil || object.IsNull() || reads != step.reads {
				t.Errorf("step %d: got %v and %v after %d reads", i, object, err, reads)
			}
		}
	})
}
