package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"anneal/test/proxy"
)

// findings runs check, which must write nothing, and returns "RULE at ADDRESS" for each.
func (w *world) findings(stacks ...string) (found []string) {
	w.Helper()
	r := w.run(append([]string{"check", "--json"}, stacks...)...)
	var report struct {
		Findings []struct{ Address, Rule string }
	}
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		w.Fatalf("check: exit %d: %v\n%s", r.code, err, r.stderr)
	}
	for _, f := range report.Findings {
		found = append(found, f.Rule+" at "+f.Address)
	}
	w.equal("exit code of check", r.code, min(len(found), 1)*2)
	w.equal("writes of check", proxy.Writes(r.requests), []proxy.Request{})
	return found
}

func (w *world) expectWarnings(count int, words string, args ...string) {
	w.Helper()
	stderr := w.succeeds(args...).stderr
	w.equal(fmt.Sprintf("warnings of %q in:\n%s", words, stderr), strings.Count(stderr, words), count)
}

func nodeOn(subnet string, command ...string) []string {
	return append(command, "-t", "testdata/check/node.yaml", "-p", "subnet="+subnet)
}

func TestCheckFollowsTheRouteAcrossStacks(t *testing.T) {
	const words = "no floating IP"
	w := newWorld(t)
	w.expectWarnings(0, words, "up", "net", "--yes", "-t", "testdata/check/network.yaml", "-p", "joined=false")
	w.expectWarnings(0, words, append(nodeOn("@net.subnet", "plan", "web"), "-p", `metadata={"role": "web"}`)...)
	w.expectWarnings(1, words, nodeOn("@net.subnet", "up", "nodes", "--yes")...)
	w.equal("findings", w.findings("nodes"), []string{"external-route at subnet"})

	w.expectWarnings(0, words, "up", "net", "--yes", "-p", "joined=true")
	w.equal("findings", w.findings("net", "nodes"), []string{})
	w.expectWarnings(1, words, "plan", "net", "-p", "joined=false")

	w.succeeds("down", "nodes", "--yes")
	w.down("net")
}

func TestCheckNeedsOctavia(t *testing.T) {
	w := newWorld(t)
	w.expectWarnings(0, "LoadBalancer", nodeOn("private-subnet", "up", "nodes", "--yes")...)
	w.equal("findings", w.findings("nodes"), []string{})

	w.proxy.RewriteCatalog(func(service, url string) string {
		if service == "load-balancer" {
			return ""
		}
		return url
	})
	w.equal("findings", w.findings("nodes"), []string{"octavia at node"})
	w.expectWarnings(1, "endpoint of Octavia", "plan", "nodes")
	w.down("nodes")
}

func TestRoutersThatCannotBeReadFailACheckButNoPlan(t *testing.T) {
	w := newWorld(t)
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if strings.Contains(r.Path, "/routers") {
			return proxy.Refuse(http.StatusForbidden)
		}
		return nil
	})
	w.expectWarnings(1, "could not tell whether Kubernetes", nodeOn("private-subnet", "up", "nodes", "--yes")...)
	w.fails("403", "check", "nodes")
	w.proxy.SetRule(nil)
	w.down("nodes")
}
