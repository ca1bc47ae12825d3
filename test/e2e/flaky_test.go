package e2e

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"anneal/test/proxy"
)

// spoilAFifth refuses one request in five, or drops its reply.
func (w *world) spoilAFifth() (spoilt *int) {
	faults := []proxy.Fault{
		proxy.Refuse(http.StatusTooManyRequests), proxy.Refuse(http.StatusInternalServerError),
		proxy.Refuse(http.StatusServiceUnavailable), proxy.DropReply,
	}
	// Exactly one of each five, at a random place: runs of bad luck stay short enough to outlast.
	random, count, victim := rand.New(rand.NewPCG(1, 5)), 0, 0
	spoilt = new(int)
	w.proxy.SetRule(func(proxy.Request) proxy.Fault {
		if count%5 == 0 {
			victim = count + random.IntN(5)
		}
		if count++; count-1 != victim {
			return nil
		}
		*spoilt++
		return faults[random.IntN(len(faults))]
	})
	return spoilt
}

func TestFleetConvergesOnAFlakyCloud(t *testing.T) {
	w := newWorld(t)
	spoilt := w.spoilAFifth()
	for _, count := range []int{3, 5, 2} {
		w.succeeds(append([]string{"up", "fleet", "--yes"}, fleet(count)...)...)
		w.equal("objects", w.made().counts(), wholeFleet(count))
	}
	w.expectSettled("fleet")
	w.down("fleet")
	w.equal("many requests were spoilt", *spoilt > 20, true)
}

func TestLoadBalancerConvergesOnAFlakyCloud(t *testing.T) {
	w := newWorld(t)
	spoilt := w.spoilAFifth()
	up := func(dir string) {
		w.succeeds(append([]string{"up", "web", "--yes"}, withEnvironment(example("lb-ports/"+dir))...)...)
	}
	up("one-port")
	first := w.made()
	w.equal("objects", first.counts(), oneLBPort)
	up("two-ports")
	w.expectMembers("80", "80", "8080", "8080")
	up("one-port")
	w.equal("every object, by id", w.made(), first)
	w.down("web")
	w.equal("many requests were spoilt", *spoilt > 20, true)
}

// first makes the first creating request to a service suffer a fault.
func (w *world) first(service string, fault proxy.Fault) {
	done := false
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if done || r.Service != service || r.Method != http.MethodPost {
			return nil
		}
		done = true
		return fault
	})
}

var upNetwork = []string{"up", "net", "--yes", "-t", "testdata/sweep/network.yaml"}

func TestExpiredTokenIsRenewed(t *testing.T) {
	w := newWorld(t)
	w.first("network", proxy.Refuse(http.StatusUnauthorized))
	logins := 0
	for _, request := range w.succeeds(upNetwork...).requests {
		if request.Service == "identity" {
			logins++
		}
	}
	w.equal("logins", logins, 2)
	w.down("net")
}

func TestPermanentErrorFailsAtOnceWithTheServicesWords(t *testing.T) {
	w := newWorld(t)
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if r.IsWrite() {
			return proxy.Refuse(http.StatusForbidden)
		}
		return nil
	})
	r := w.fails("403 Forbidden: the proxy refuses (request req-proxy)", upNetwork...)
	w.equal("one attempt each, at the network and the router", len(proxy.Writes(r.requests)), 2)
	w.down("net")
}

func TestSlowCloudMeetsTheDeadline(t *testing.T) {
	w := newWorld(t)
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/subnets") {
			return proxy.Delay(6 * time.Second)
		}
		return nil
	})
	w.fails("timed out after 5s", append(upNetwork, "--timeout", "5s")...)
	w.proxy.SetRule(nil)
	w.down("net")
}
