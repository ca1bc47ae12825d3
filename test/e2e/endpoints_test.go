package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"anneal/test/proxy"
)

// serverGetsItsFloatingIP builds a fleet of one, checks it and takes it down. It returns the requests of the build.
func (w *world) serverGetsItsFloatingIP() []proxy.Request {
	w.Helper()
	requests := w.succeeds(append([]string{"up", "fleet", "--yes"}, fleet(1)...)...).requests
	ports := slices.DeleteFunc(w.cloud.list("port"), func(port object) bool {
		return port.text("device_id") != w.cloud.named("server", "fleet-0").id()
	})
	addresses := w.cloud.list("address")
	w.equal("ports of the server, and floating IPs", []int{len(ports), len(addresses)}, []int{1, 1})
	w.equal("the floating IP's port", addresses[0].text("port_id"), ports[0].id())
	w.down("fleet")
	return requests
}

var novaProxies = regexp.MustCompile(`/(os-floating-ip|os-security-group|os-networks|os-tenant-networks|images)`)

func TestLegacyComputeEndpointIsUsedAsGiven(t *testing.T) {
	w := newWorld(t)
	w.proxy.RewriteCatalog(func(service, url string) string {
		if service == "compute" {
			return strings.Replace(url, "/v2.1", "/v2/"+w.cloud.projectID, 1)
		}
		return url
	})
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		isProxied := novaProxies.MatchString(r.Path) || bytes.Contains(r.Body, []byte("addFloatingIp"))
		if r.Service == "compute" && (strings.Contains(r.Path, "/v2.1") || isProxied) {
			return proxy.Refuse(http.StatusNotFound)
		}
		return nil
	})
	w.equal("a server was made under /v2/PROJECT", slices.ContainsFunc(w.serverGetsItsFloatingIP(), func(r proxy.Request) bool {
		return r.IsWrite() && strings.HasSuffix(r.Path, "/v2/"+w.cloud.projectID+"/servers")
	}), true)
}

var origin = regexp.MustCompile(`^http://[^/]+`)

func TestServicesUnderPathPrefixes(t *testing.T) {
	const prefix = "/clouds/v9/east"
	w := newWorld(t)
	w.proxy.RewriteCatalog(func(service, url string) string {
		if service == "identity" {
			return url
		}
		return origin.ReplaceAllString(url, "${0}"+prefix)
	})
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		path, prefixed := strings.CutPrefix(r.Path, prefix)
		if r.Path = path; !prefixed && r.Service != "identity" {
			return proxy.Refuse(http.StatusNotFound)
		}
		return func(p *proxy.Proxy, _ proxy.Request) *proxy.Reply { return proxy.Pass(p, r) }
	})
	w.serverGetsItsFloatingIP()
}

var links = regexp.MustCompile(`("(?:href|self|next)": ?")http://[^/"]+`)

func TestLinksToAnotherHostAreNeverFollowed(t *testing.T) {
	w := newWorld(t)
	var received, rewritten atomic.Int32
	decoy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
	defer decoy.Close()

	// With no version in the auth URL, a client is tempted to discover one.
	w.env = append(w.env, "OS_AUTH_URL="+strings.TrimSuffix(w.proxy.AuthURL(), "/v3"))
	w.proxy.SetRule(func(proxy.Request) proxy.Fault {
		return func(p *proxy.Proxy, r proxy.Request) *proxy.Reply {
			reply := proxy.Pass(p, r)
			if reply != nil && links.Match(reply.Body) {
				rewritten.Add(1)
				reply.Body = links.ReplaceAll(reply.Body, []byte("${1}"+decoy.URL))
			}
			return reply
		}
	})
	report := w.succeeds("doctor").stdout
	w.equal("doctor read version documents", rewritten.Load() > 0, true)
	w.equal("doctor shows the other host", strings.Contains(report, decoy.URL), false)
	w.serverGetsItsFloatingIP()
	w.equal("requests to the other host", received.Load(), int32(0))
}

func TestNovaThatAnswersOnly404LosesNoServer(t *testing.T) {
	w := newWorld(t)
	w.succeeds("up", "one", "--yes", "-t", "testdata/sweep/server.yaml")
	made := w.made()
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if r.Service == "compute" {
			return proxy.Refuse(http.StatusNotFound)
		}
		return nil
	})
	w.equal("writes of up", proxy.Writes(w.fails("404", "up", "one", "--yes").requests), []proxy.Request{})
	w.fails("404", "down", "one", "--yes")
	w.equal("the state has the server", strings.Contains(w.succeeds("show", "one").stdout, made["server"][0]), true)

	w.proxy.SetRule(nil)
	w.succeeds("up", "one", "--yes", "-t", "testdata/sweep/server.yaml")
	w.equal("every object, by id", w.made(), made)
	w.down("one")
}

func TestMissingServiceIsRefusedBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	w.proxy.RewriteCatalog(func(service, url string) string {
		if service == "load-balancer" {
			return ""
		}
		return url
	})
	r := w.fails("Octavia", append([]string{"up", "web", "--yes"}, withEnvironment(example("lb-ports/one-port"))...)...)
	w.equal("writes", proxy.Writes(r.requests), []proxy.Request{})
}

func TestQuotaIsCheckedBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	w := newWorldIn(t, openSmallProject(t))
	up := func(count int, flags ...string) []string {
		return slices.Concat([]string{"up", "fleet", "--yes"}, fleet(count), flags)
	}

	r := w.fails("the quota of servers is 2 with 0 in use, and this run needs 3 more", up(3)...)
	w.equal("writes", proxy.Writes(r.requests), []proxy.Request{})
	w.equal("stacks", w.succeeds("list", "--json").stdout, "[]\n")

	w.succeeds(up(1)...)
	w.fails("the quota of floating IPs is 1 with 1 in use", up(2)...)
	r = w.fails("Quota exceeded", up(2, "--ignore-quota")...)
	w.equal(fmt.Sprintf("it went ahead:\n%s", r.stderr), len(w.made()["server"]), 2)
	w.down("fleet")
}
