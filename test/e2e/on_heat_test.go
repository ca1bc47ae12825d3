//go:build lab

package e2e

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"slices"
	"strings"

	"anneal/test/proxy"
)

// adopted names the stack that goes from Heat to anneal.
const adopted = "web"

// onHeat runs the real `openstack stack` against the lab's Heat, and waits for the stack to come to rest. It returns its status.
func (w *world) onHeat(verb string, args ...string) (status string) {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), "openstack", append([]string{"stack", verb, adopted}, args...)...)
	cmd.Env = []string{"HOME=" + w.dir, "OS_AUTH_TYPE=admin_token", "OS_TOKEN=" + w.cloud.token, "OS_ENDPOINT=" + w.cloud.endpoints["orchestration"]}
	if output, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("openstack stack %s: %v\n%s", verb, err, output)
	}
	if verb == "create" {
		w.stacks[adopted] = true
		w.Cleanup(func() {
			for _, left := range w.heatStacks("") {
				w.cloud.call("orchestration", http.MethodDelete, heatPath(left), "", nil)
			}
		})
	}
	return w.heatAtRest().text("stack_status")
}

func heatPath(stack object) string { return "/stacks/" + stack.text("stack_name") + "/" + stack.id() }

func (w *world) heatStacks(query string) []object {
	return w.cloud.get("orchestration", "/stacks"+query, "stacks")
}

func (w *world) heatAtRest() object {
	w.Helper()
	w.cloud.await("Heat", func() bool {
		return !slices.ContainsFunc(w.heatStacks("?show_nested=true"), func(s object) bool { return strings.HasSuffix(s.text("stack_status"), "IN_PROGRESS") })
	})
	return w.heatStacks("?name=" + adopted)[0]
}

func (w *world) heatOutputs() map[string]any {
	var reply struct{ Stack struct{ Outputs []object } }
	w.cloud.call("orchestration", http.MethodGet, heatPath(w.heatAtRest()), "", &reply)
	outputs := map[string]any{}
	for _, output := range reply.Stack.Outputs {
		outputs[output.text("output_key")] = output["output_value"]
	}
	return outputs
}

func (w *world) ownOutputs() (outputs map[string]any) {
	w.Helper()
	must(w.T, json.Unmarshal([]byte(w.succeeds("output", adopted, "--json").stdout), &outputs))
	return outputs
}

// adopt expects that no write is sent, to Heat or to any other service.
func (w *world) adopt(args ...string) result {
	w.Helper()
	r := w.succeeds(append([]string{"adopt", adopted, "--from-heat", "--yes"}, args...)...)
	w.equal("writes of adopt", proxy.Writes(r.requests), []proxy.Request{})
	return r
}

// fingerprint is what any write to a server or to Neutron's objects would change.
func (w *world) fingerprint() map[string]string {
	prints := map[string]string{}
	for _, kind := range []string{"server", "port", "network", "subnet", "router", "address", "firewall", "balancer", "pool", "listener", "volume"} {
		for _, o := range w.cloud.list(kind) {
			if kind != "server" && kind != "volume" && o.text("project_id") != w.cloud.projectID {
				continue
			}
			prints[kind+" "+o.id()] = o.text("updated") + o.text("updated_at") + o.text("revision_number")
		}
	}
	return prints
}

// release expects that Heat then lists nothing, and that no object was touched.
func (w *world) release() result {
	w.Helper()
	held, prints := w.made(), w.fingerprint()
	r := w.succeeds("adopt", adopted, "--from-heat", "--release", "--yes")
	w.expectReleased(held)
	w.equal("when each object was last changed", w.fingerprint(), prints)
	return r
}

func (w *world) expectReleased(held inventory) {
	w.Helper()
	w.cloud.await("Heat to list no stack at any depth", func() bool { return len(w.heatStacks("?show_nested=true")) == 0 })
	w.equal("every object, by id", w.made(), held)
	w.equal("a warning that Heat holds it", strings.Contains(w.succeeds("plan", adopted).stderr, "still holds"), false)
}
