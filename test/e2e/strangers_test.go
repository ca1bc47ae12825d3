package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"anneal/test/proxy"
)

// ignoreFilters is a cloud that lists everything whatever it is asked. It also
// refuses the first create of each kind, so that anneal has to search such lists.
func (w *world) ignoreFilters() {
	tried := map[string]bool{}
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if r.IsWrite() && r.Method == http.MethodPost && !tried[r.Path] {
			tried[r.Path] = true
			return proxy.Refuse(http.StatusInternalServerError)
		}
		r.Query = url.Values{"marker": r.Query["marker"]}
		return func(p *proxy.Proxy, _ proxy.Request) *proxy.Reply { return proxy.Pass(p, r) }
	})
}

func TestStrangersAndOtherStacksAreLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.ignoreFilters()
	w.succeeds(append([]string{"up", "web-2", "--yes"}, fleet(1)...)...)
	neighbour := w.made()

	network := w.cloud.create("network", `"name": "ours"`)
	strangers := []struct{ kind, id string }{
		{"server", w.cloud.create("server", fmt.Sprintf(`"name": "web-0", "flavorRef": "10", "imageRef": %q, "networks": [{"uuid": %q}]`,
			w.cloud.get("image", "/v2/images?name=cirros", "images")[0].id(), w.cloud.named("network", "demo-net").id())).id()},
		{"address", w.cloud.create("address", fmt.Sprintf(`"floating_network_id": %q`, w.cloud.named("network", "ext-net").id())).id()},
		{"firewall", w.cloud.create("firewall", `"name": "ours"`).id()},
		{"network", network.id()},
	}
	w.cloud.await("the stranger's server", func() bool { return w.cloud.named("server", "web-0").text("status") == "ACTIVE" })
	others := w.cloud.inventory()

	named := w.edited(example("fleet"), "OS::Neutron::Net\n", "OS::Neutron::Net\n    properties: {name: ours}\n")
	named = w.edited(named, "      rules:\n", "      name: ours\n      rules:\n")
	requests := w.succeeds("up", "web", "--yes", "-t", named+"/stack.yaml", "-p", "count=1").requests
	w.equal("objects of its own", w.cloud.inventory().less(others).counts(), wholeFleet(1))
	requests = append(requests, w.succeeds("down", "web", "--yes").requests...)
	w.equal("the project", w.cloud.inventory(), others)

	for _, write := range proxy.Writes(requests) {
		for kind, ids := range others.less(w.found) {
			mentions := func(id string) bool { return strings.Contains(write.Path+string(write.Body), id) }
			w.equal(fmt.Sprintf("%s touches another's %s", write, kind), slices.ContainsFunc(ids, mentions), false)
		}
	}
	w.expectSettled("web-2")
	for _, stranger := range strangers {
		w.cloud.remove(stranger.kind, stranger.id)
	}
	w.cloud.await("the stranger's port to go", func() bool { return len(w.made().less(neighbour)) == 0 })
	w.down("web-2")
}

func TestStrangersPortThatBlocksADeleteIsNamedAndKept(t *testing.T) {
	w := newWorld(t)
	w.succeeds(upNetwork...)
	port := w.cloud.create("port", fmt.Sprintf(`"name": "theirs", "network_id": %q`, w.made()["network"][0]))

	w.fails(port.id(), "down", "net", "--yes")
	w.equal("their port", w.cloud.named("port", "theirs")["fixed_ips"], port["fixed_ips"])
	w.cloud.remove("port", port.id())
	w.down("net")
}

func TestSecondUpIsToldWhoHoldsTheStack(t *testing.T) {
	w := newWorld(t)
	writing, resume := make(chan struct{}), make(chan struct{})
	letGo := sync.OnceFunc(func() { close(resume) })
	defer letGo()
	w.first("network", func(p *proxy.Proxy, r proxy.Request) *proxy.Reply {
		close(writing)
		<-resume
		return proxy.Pass(p, r)
	})
	first, second := w.command(upNetwork...), w.command(upNetwork...)
	must(t, first.Start())
	<-writing
	w.equal("the second fails", second.Run() != nil, true)
	letGo()

	w.equal("exit codes", []int{w.wait(first).code, second.ProcessState.ExitCode()}, []int{0, 1})
	if holder := fmt.Sprintf("is being changed by process %d ", first.Process.Pid); !strings.Contains(fmt.Sprint(second.Stderr), holder) {
		t.Fatalf("the second up said %q, want %q", second.Stderr, holder)
	}
	w.equal("networks", len(w.made()["network"]), 1)
	w.down("net")
}
