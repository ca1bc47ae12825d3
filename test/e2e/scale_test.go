package e2e

import (
	"slices"
	"testing"

	"anneal/test/proxy"
)

// expectServers checks the servers' names, and that each is active and has one port.
func (w *world) expectServers(want ...string) {
	w.Helper()
	var names []string
	for _, server := range w.cloud.list("server") {
		w.equal("status", server.text("status"), "ACTIVE")
		names = append(names, server.text("name"))
	}
	w.equal("servers", slices.Sorted(slices.Values(names)), want)
	w.equal("ports", len(w.made()["port"]), len(want))
}

func TestGroupsScaleAndLoseNamedMembersThroughKills(t *testing.T) {
	w := newWorld(t)
	path := proxy.Writes(w.succeeds("up", "groups", "--yes", "-t", "testdata/groups.yaml").requests)[0].Path // of Nova's servers
	first, worker := w.cloud.named("server", "web-0").id(), w.cloud.named("server", "worker").id()

	w.killAt("POST "+path+" #1", proxy.KillAfter, "scale", "groups", "web", "3", "--yes")
	w.succeeds("up", "groups", "--yes")
	w.expectServers("web-0", "web-1", "web-2", "worker")
	third := w.cloud.named("server", "web-2").id()

	remove := []string{"scale", "groups", "web", "--remove", w.cloud.named("server", "web-1").id(), "--yes"}
	w.killAt("DELETE "+path+"/ID #1", proxy.KillAfter, remove...)
	w.succeeds(remove...)
	w.equal("writes of a repeated removal", proxy.Writes(w.succeeds(remove...).requests), []proxy.Request{})
	w.expectServers("web-0", "web-2", "worker")

	w.succeeds("scale", "groups", "workers", "2", "--remove", worker, "--yes")
	w.expectServers("web-0", "web-2", "worker", "worker")
	servers := w.made()["server"]
	w.equal("which old servers are left",
		[]bool{slices.Contains(servers, first), slices.Contains(servers, third), slices.Contains(servers, worker)}, []bool{true, true, false})
	w.expectSettled("groups", "-t", "testdata/groups.yaml")
	w.down("groups")
}
