package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const hotHeader = "heat_template_version: 2021-04-16\n"

// replica is a running `anneal serve`.
type replica struct {
	*world
	cmd     *exec.Cmd
	logPath string
	address string
	api     *witness // whose service "heat" is this replica
}

// serve starts a replica on the world's state, with the world's credentials.
func (w *world) serve(args ...string) *replica {
	w.Helper()
	r := &replica{world: w, logPath: filepath.Join(w.TempDir(), "log")}
	log, err := os.Create(r.logPath)
	must(w.T, err)
	defer log.Close()
	r.cmd = w.command(append([]string{"serve", "--listen", "127.0.0.1:0", "--rate-limit", "0"}, args...)...)
	r.cmd.Stderr = log
	must(w.T, r.cmd.Start())
	w.Cleanup(func() {
		if r.kill(); w.Failed() {
			w.Logf("the log of %s:\n%s", r.address, r.complaints())
		}
	})

	w.cloud.await("the server's first words", func() bool { return strings.Contains(r.log(), "\n") })
	var first struct{ Msg, Listen string }
	if line, _, _ := strings.Cut(r.log(), "\n"); json.Unmarshal([]byte(line), &first) != nil || first.Msg != "serving" {
		w.Fatalf("the server says: %s", r.log())
	}
	r.address = first.Listen
	r.api = r.as(w.cloud)
	return r
}

// as returns a client with another's token, for that one's project.
func (r *replica) as(who *witness) *witness {
	return &witness{t: r.T, token: who.token, endpoints: map[string]string{"heat": "http://" + r.address + "/v1/" + who.projectID}}
}

func (r *replica) log() string {
	text, err := os.ReadFile(r.logPath)
	must(r.T, err)
	return string(text)
}

func (r *replica) complaints() string {
	return strings.Join(slices.DeleteFunc(strings.SplitAfter(r.log(), "\n"), func(line string) bool { return strings.Contains(line, `"level":"INFO"`) }), "")
}

func (r *replica) kill() {
	_ = r.cmd.Process.Kill() // it may have ended
	_, _ = r.cmd.Process.Wait()
}

// stop expects a clean end on SIGTERM.
func (r *replica) stop() {
	r.Helper()
	must(r.T, r.cmd.Process.Signal(syscall.SIGTERM))
	must(r.T, r.cmd.Wait())
	r.equal("the log says that it stopped", strings.Contains(r.log(), `"msg":"stopped"`), true)
}

func (w *witness) status(method, url string) int {
	status, _, _ := w.send(method, url, "")
	return status
}

// submit creates a stack through Heat's API, and returns its path.
func (w *witness) submit(name, template string) string {
	w.t.Helper()
	body, err := json.Marshal(object{"stack_name": name, "template": hotHeader + template})
	must(w.t, err)
	var reply struct{ Stack object }
	w.call("heat", http.MethodPost, "/stacks", string(body), &reply)
	return "/stacks/" + name + "/" + reply.Stack.id()
}

// settled waits until no stack has a run due, and returns the statuses with how many have each.
func (w *witness) settled() (statuses counts) {
	w.t.Helper()
	w.await("the stacks' runs to end", func() (done bool) {
		statuses, done = counts{}, true
		for _, stack := range w.get("heat", "/stacks", "stacks") {
			status := stack.text("stack_status")
			if done = done && !strings.HasSuffix(status, "IN_PROGRESS"); strings.HasSuffix(status, "FAILED") {
				status += ": " + stack.text("stack_status_reason")
			}
			statuses[status]++
		}
		return done
	})
	return statuses
}

func (w *world) contains(what, text string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.Fatalf("%s lacks %q:\n%s", what, word, text)
		}
	}
}

// machine is a template of three objects, of which the server waits for the port.
func machine(name string) string {
	return fmt.Sprintf(`resources:
  port: {type: OS::Neutron::Port, properties: {network: demo-net}}
  volume: {type: OS::Cinder::Volume, properties: {size: 1}}
  server: {type: OS::Nova::Server, properties: {name: %s, image: cirros, flavor: t1, networks: [{port: {get_resource: port}}]}}
`, name)
}
