//go:build lab

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"anneal/test/proxy"
)

func lbPorts(version string) []string {
	return append(withEnvironment(example("lb-ports/"+version)), "-e", example("lb-ports/on-heat.yaml"))
}

func TestAdoptsTheExamples(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		created, updated []string
		came             counts
	}{
		"fleet":    {[]string{"-t", example("fleet/stack.yaml")}, []string{"-p", "count=11"}, counts{"server": 1, "port": 1, "address": 1}},
		"values":   {[]string{"-t", example("values/stack.yaml")}, []string{"-p", "label=b"}, counts{}},
		"lb-ports": {lbPorts("one-port"), lbPorts("two-ports"), counts{"rule": 1, "listener": 1, "pool": 1, "monitor": 1, "member": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.equal("in Heat", w.onHeat("create", c.created...), "CREATE_COMPLETE")
			before := w.heatOutputs()
			w.adopt()
			w.contains("the plan's warnings", w.succeeds("plan", adopted, "--detailed-exitcode").stderr, "Heat still holds")
			w.succeeds(append([]string{"plan", adopted, "--detailed-exitcode"}, c.created...)...)
			w.succeeds("drift", adopted)
			for key, v := range w.ownOutputs() {
				if !strings.HasSuffix(key, "_url") {
					w.equal("output "+key, v, before[key])
				}
			}

			w.release()
			w.expectSettled(adopted)
			changes, came, went := w.deploy(adopted, c.updated...)
			w.equal("it changes", len(changes) > 0, true)
			w.equal("came", came.counts(), c.came)
			w.equal("went", went, inventory{})
			w.down(adopted)
		})
	}
}

func TestAdoptsWhatOnlyHeatKnows(t *testing.T) {
	w := newWorld(t)
	const password = "correct horse"
	w.equal("in Heat", w.onHeat("create", "-t", "testdata/adopt/stack.yaml", "--parameter", "password="+password), "CREATE_COMPLETE")
	w.onHeat("update", "--existing", "--parameter", "retired=0")
	w.onHeat("update", "--existing", "--parameter", "retired=") // the skip list is now in no parameter
	before := w.heatOutputs()

	w.fails(`"password" is hidden`, "adopt", adopted, "--from-heat", "--yes")
	w.fails("another value of a hidden parameter", "adopt", adopted, "--from-heat", "--yes", "-p", "password=wrong horse")
	w.fails("no terminal", "adopt", adopted, "--from-heat", "-p", "password="+password)
	w.fails("no stack", "show", adopted)

	saved := filepath.Join(w.dir, "saved")
	r := w.adopt("-p", "password="+password, "--save", saved)
	w.contains("what does not carry over", r.stdout, "URLs of farewell, handle, server", "old URLs within server")
	w.equal("outputs", w.ownOutputs(), before)
	environment, err := os.ReadFile(filepath.Join(saved, "environment.yaml"))
	must(t, err)
	for _, secret := range []string{password, before["token"].(string)} {
		w.equal("a secret is shown", strings.Contains(r.stdout+r.stderr+string(environment), secret), false)
	}
	w.succeeds("drift", adopted)
	w.succeeds("plan", adopted, "--detailed-exitcode", "-t", "testdata/adopt/stack.yaml", "-p", "password="+password)
	w.expectSettled(adopted, "-t", filepath.Join(saved, "stack.yaml"), "-e", filepath.Join(saved, "environment.yaml"), "-p", "password="+password)

	w.release()
	changes, _, _ := w.deploy(adopted, "-p", "count=3")
	w.equal("the next member", changes, []string{"update ports", "create ports/3", "create ports/3/port"})
	w.down(adopted)
}

func TestAdoptsTheStackThatHeatWedged(t *testing.T) {
	t.Parallel()
	for _, releasing := range []string{"before the update", "after the update"} {
		t.Run("released "+releasing, func(t *testing.T) {
			w := newWorld(t)
			shared := w.TempDir() // the fault needs one file under one name, in two versions
			deploy := func(verb, version string) string {
				must(t, os.RemoveAll(shared))
				must(t, os.CopyFS(shared, os.DirFS(example("lb-ports/"+version))))
				return w.onHeat(verb, append(withEnvironment(shared), "-e", example("lb-ports/on-heat.yaml"))...)
			}
			w.equal("in Heat", deploy("create", "two-ports"), "CREATE_COMPLETE")
			servers := w.made()["server"]
			w.equal("in Heat", deploy("update", "one-port"), "UPDATE_FAILED")
			w.contains("the reason", w.heatAtRest().text("stack_status_reason"), "Unknown Property")

			w.contains("what is left to do", w.adopt().stdout, "UPDATE_FAILED", "The next up would do this")
			if releasing == "before the update" {
				w.release()
			}
			_, came, _ := w.deploy(adopted)
			w.equal("came", came, inventory{})
			w.equal("one port", w.made().counts(), oneLBPort)
			w.equal("servers", w.made()["server"], servers)
			w.expectMembers("80", "80")
			w.expectSettled(adopted, lbPorts("one-port")...)
			w.succeeds("drift", adopted)
			w.release()
			w.down(adopted)
		})
	}
}

func TestAdoptsBothObjectsOfAFailedReplacement(t *testing.T) {
	w := newWorld(t)
	w.onHeat("create", "-t", "testdata/adopt/small.yaml")
	w.equal("in Heat", w.onHeat("update", "--existing", "--parameter", "range=10.31.0.0/24", "--parameter", "broken=true"), "UPDATE_FAILED")
	held := w.made()
	w.equal("subnets", len(held["subnet"]), 2)

	w.adopt()
	w.fails("two objects for subnet", "adopt", adopted, "--from-heat", "--release", "--yes")
	w.equal("every object, by id", w.made(), held)

	_, came, went := w.deploy(adopted, "-p", "broken=false")
	w.equal("came and went", []counts{came.counts(), went.counts()}, []counts{{}, {"subnet": 1}})
	w.release()
	w.down(adopted)
}

func TestAdoptsAgainWhenHeatHasScaled(t *testing.T) {
	w := newWorld(t)
	w.onHeat("create", "-t", "testdata/adopt/small.yaml")
	w.adopt()
	w.cloud.call("orchestration", http.MethodPost, heatPath(w.heatAtRest())+"/resources/grow/signal", "{}", nil)
	w.cloud.await("Heat to scale", func() bool { return len(w.made()["port"]) == 2 })
	w.heatAtRest()

	w.contains("the release", w.release().stderr, "Heat has changed the stack")
	w.expectSettled(adopted)
	w.down(adopted)
}

func TestAdoptsAllOrNothing(t *testing.T) {
	w := newWorld(t)
	dir := w.edited("testdata/adopt", "\noutputs:", "  odd: {type: 'OS::Heat::AccessPolicy', properties: {AllowedResources: [token]}}\n\noutputs:")
	w.onHeat("create", "-t", filepath.Join(dir, "stack.yaml"), "--parameter", "password=any")
	held := w.made()
	r := w.fails("OS::Heat::AccessPolicy", "adopt", adopted, "--from-heat", "--release", "--yes", "-p", "password=any")
	w.equal("writes", proxy.Writes(r.requests), []proxy.Request{})
	w.fails("no stack", "show", adopted)
	w.equal("every object, by id", w.made(), held)
	w.cloud.call("orchestration", http.MethodDelete, heatPath(w.heatAtRest()), "", nil)
	w.cloud.await("Heat to delete it", func() bool { return len(w.heatStacks("")) == 0 })
}

func TestReleaseSendsNoDeleteInDoubt(t *testing.T) {
	w := newWorld(t)
	w.onHeat("create", "-t", "testdata/adopt/small.yaml")
	held := w.made()
	w.adopt()

	// Once the innermost stack is updated, Heat seems to have kept its old template.
	var updated sync.Map
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if stack, asked := strings.CutSuffix(r.Path, "/template"); r.Method == http.MethodPut {
			updated.Store(r.Path, true)
		} else if _, stale := updated.Load(stack); asked && stale {
			return proxy.Answer(http.StatusOK, `{"resources": {"port": {"type": "OS::Neutron::Port"}}}`)
		}
		return nil
	})
	r := w.fails("cannot be sure that Heat would retain group/", "adopt", adopted, "--from-heat", "--release", "--yes")
	for _, request := range r.requests {
		w.equal(request.String()+" deletes the stack", request.Method == http.MethodDelete && !strings.HasSuffix(request.Path, "/abandon"), false)
	}
	w.proxy.SetRule(nil)
	w.equal("every object, by id", w.made(), held)
	w.release()
	w.down(adopted)
}

// killer kills each run at a request that no run before it was killed at: before a read, and
// both before and after a write. The reads count anew after each write that changes a stack.
type killer struct {
	mu      sync.Mutex
	victim  *exec.Cmd // nil once it is killed
	tried   []string
	changes int
}

func (k *killer) rule(r proxy.Request) proxy.Fault {
	k.mu.Lock()
	defer k.mu.Unlock()
	point, fault := fmt.Sprint("before ", r, " #", k.changes), proxy.KillBefore
	if r.IsWrite() {
		if point = "before " + r.String(); slices.Contains(k.tried, point) {
			point, fault = "after "+r.String(), proxy.KillAfter
		}
	}
	if k.victim == nil || r.Service != "orchestration" || slices.Contains(k.tried, point) {
		return nil
	}
	if strings.HasPrefix(point, "after") && r.Method != http.MethodPatch && !strings.HasSuffix(r.Path, "/preview") && !strings.HasSuffix(r.Path, "/abandon") {
		k.changes++
	}
	victim := k.victim.Process
	k.victim, k.tried = nil, append(k.tried, point)
	return fault(func() { _ = victim.Kill() })
}

func TestReleaseSurvivesAKillAtEveryRequest(t *testing.T) {
	w := newWorld(t)
	w.onHeat("create", "-t", "testdata/adopt/small.yaml")
	held, k := w.made(), &killer{}
	w.proxy.SetRule(k.rule)
	for ended := (result{code: -1}); ended.code != 0; {
		cmd := w.command("adopt", adopted, "--from-heat", "--release", "--yes")
		k.mu.Lock()
		must(t, cmd.Start())
		k.victim = cmd
		k.mu.Unlock()
		if ended = w.wait(cmd); ended.code > 0 {
			t.Fatalf("after the kills %q: exit %d\n%s", k.tried, ended.code, ended.stderr)
		}
	}
	w.proxy.SetRule(nil)
	t.Logf("killed at %d points:\n%s", len(k.tried), strings.Join(k.tried, "\n"))
	w.equal("it was killed after a delete", slices.ContainsFunc(k.tried, func(point string) bool { return strings.HasPrefix(point, "after DELETE") }), true)
	w.expectReleased(held)
	w.expectSettled(adopted)
	w.down(adopted)
}
