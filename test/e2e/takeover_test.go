//go:build services && !lab

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"anneal/test/proxy"
)

// It restarts the database, so it runs alone.
func TestFiftyStacksOutliveAReplicaAndTheDatabase(t *testing.T) {
	const stacks = 50
	w := newWorldIn(t, openProject(t))
	w.usePostgres()
	doomed, survivor := w.serve(), w.serve()

	// The cloud does some writes and holds back their replies, so each blow falls on runs that have calls in flight.
	killed, restarted := make(chan struct{}), make(chan struct{})
	inFlight := make(chan struct{}, 10*stacks)
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		until := map[string]chan struct{}{"network": killed, "compute": restarted}[r.Service]
		if !r.IsWrite() || until == nil {
			return nil
		}
		return func(p *proxy.Proxy, r proxy.Request) *proxy.Reply {
			reply := proxy.Pass(p, r)
			if r.Service == "compute" {
				inFlight <- struct{}{}
			}
			select {
			case <-until:
			case <-t.Context().Done():
			}
			return reply
		}
	})
	var names, paths []string
	for i := range stacks {
		names = append(names, fmt.Sprintf("s%02d", i))
		paths = append(paths, []*replica{doomed, survivor}[i%2].api.submit(names[i], machine(names[i])))
	}
	w.cloud.await("both replicas to make ports", func() bool { return doomed.hasRuns() && survivor.hasRuns() && w.made().counts()["port"] > 10 })
	doomed.kill()
	blow := time.Now()
	close(killed)
	for range 5 {
		<-inFlight
	}
	output, err := exec.CommandContext(t.Context(), "../lab/services", "crash-postgres").CombinedOutput()
	w.equal(string(output), err, nil)
	close(restarted)

	w.cloud.await("the survivor to be ready", func() bool {
		return survivor.api.status(http.MethodGet, survivor.api.endpoints["heat"]+"/stacks") == http.StatusOK
	})
	w.equal("statuses", survivor.api.settled(), counts{"CREATE_COMPLETE": stacks})
	t.Logf("all were complete %s after the kill", time.Since(blow).Round(time.Second))
	w.equal("objects", w.made().counts(), counts{"port": stacks, "volume": stacks, "server": stacks})
	var made []string
	for _, server := range w.cloud.list("server") {
		made = append(made, server.text("name"))
	}
	w.equal("the servers' names", slices.Sorted(slices.Values(made)), names)

	for _, path := range paths {
		survivor.api.call("heat", http.MethodDelete, path, "", nil)
	}
	w.equal("statuses", survivor.api.settled(), counts{})
	w.equal("the project afterwards", w.cloud.inventory(), w.found)
	survivor.stop()
}

func (r *replica) hasRuns() bool {
	_, metrics := r.api.fetch(http.MethodGet, "http://"+r.address+"/metrics")
	return strings.Contains(metrics, "\nanneal_runs_in_progress ") && !strings.Contains(metrics, "\nanneal_runs_in_progress 0\n")
}
