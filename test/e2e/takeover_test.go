//go:build services && !lab

package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"anneal/test/proxy"
)

const gate = `  handle: {type: OS::Heat::WaitConditionHandle}
  gate: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600}}
`

func TestARunIsTakenOver(t *testing.T) {
	t.Parallel()
	for name, blow := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.usePostgres()
			first := w.serve()
			path := first.api.submit("web", "resources:\n  port: {depends_on: gate, type: OS::Neutron::Port, properties: {network: demo-net}}\n"+gate)
			first.awaitEvent("resource_name:gate")
			second, began := w.serve(), time.Now()
			must(t, first.cmd.Process.Signal(blow))
			w.cloud.await("the takeover", func() bool { return second.runs() == 1 })
			t.Logf("taken over after %s", time.Since(began).Round(100*time.Millisecond))

			second.api.call("heat", http.MethodPost, path+"/resources/handle/signal", "", nil)
			if blow == syscall.SIGSTOP { // it wakes with the gate open, and believes that the run is its own
				must(t, first.cmd.Process.Signal(syscall.SIGCONT))
				w.cloud.await("the first to give up", func() bool { return first.runs() == 0 })
			}
			w.equal("statuses", second.api.settled(), counts{"CREATE_COMPLETE": 1})
			w.equal("objects", w.made().counts(), counts{"port": 1})
		})
	}
}

// It restarts the database, so it runs alone.
func TestFiftyStacksOutliveAReplicaAndTheDatabase(t *testing.T) {
	const stacks = 50
	w := newWorldIn(t, openProject(t))
	w.usePostgres()
	doomed, survivor := w.serve(), w.serve()

	// Every run waits at a gate, since a request cannot be planned while the cloud holds back its replies.
	var names, paths []string
	for i := range stacks {
		names = append(names, fmt.Sprintf("s%02d", i))
		template := strings.Replace(machine(names[i]), "port: {type", "port: {depends_on: gate, type", 1) + gate
		paths = append(paths, []*replica{doomed, survivor}[i%2].api.submit(names[i], template))
	}
	w.cloud.await("every gate", func() bool {
		return !slices.ContainsFunc(paths, func(path string) bool {
			return !strings.Contains(fmt.Sprint(survivor.api.get("heat", path+"/events", "events")), "resource_name:gate")
		})
	})
	w.equal("both replicas have runs", doomed.runs() > 0 && survivor.runs() > 0, true)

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
	for _, path := range paths {
		survivor.api.call("heat", http.MethodPost, path+"/resources/handle/signal", "", nil)
	}
	w.cloud.await("more ports than one replica asks for at once", func() bool { return w.made().counts()["port"] > 8 })
	doomed.kill()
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

func (r *replica) runs() (count int) {
	_, _, metrics := r.api.send(http.MethodGet, "http://"+r.address+"/metrics", "")
	_, after, _ := strings.Cut(string(metrics), "\nanneal_runs_in_progress ")
	_, err := fmt.Sscan(after, &count)
	must(r.T, err)
	return count
}
