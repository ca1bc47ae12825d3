//go:build lab

package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

// client runs the real `openstack stack`, which the lab installs, pointed at the replica as docs/serve.md says.
func (r *replica) client(args ...string) string {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), "openstack", append([]string{"stack"}, args...)...)
	cmd.Env = []string{"HOME=" + r.dir, "OS_AUTH_TYPE=admin_token", "OS_TOKEN=" + r.api.token, "OS_ENDPOINT=" + r.api.endpoints["heat"]}
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("openstack stack %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

func TestHeatsOwnClientRunsAStack(t *testing.T) {
	w := newWorld(t)
	r := w.serve()
	w.stacks["web"] = true
	w.contains("create", r.client(append([]string{"create", "--wait", "web"}, withEnvironment(example("lb-ports/one-port"))...)...), "CREATE_COMPLETE", "[web.lb]")
	first := w.made()
	w.equal("one port", first.counts(), oneLBPort)
	w.expectMembers("80", "80")

	w.contains("update", r.client(append([]string{"update", "--wait", "web"}, withEnvironment(example("lb-ports/two-ports"))...)...), "UPDATE_COMPLETE")
	w.expectMembers("80", "80", "8080", "8080")
	w.equal("what went", first.less(w.made()), inventory{})

	id := strings.Fields(r.client("list", "-f", "value", "-c", "ID"))
	w.equal("stacks", len(id), 1)
	w.equal("stacks, with the group and its members", len(strings.Fields(r.client("list", "--nested", "-f", "value", "-c", "ID"))), 4)
	resources := r.client("resource", "list", "--nested-depth", "2", "-f", "value", "-c", "physical_resource_id", "web")
	w.contains("the resources", resources, first["server"]...)
	w.contains("anneal show", w.succeeds("show", "web", "--json").stdout, append(id, append(first["server"], "UPDATE_COMPLETE")...)...)
	w.contains("the environment", r.client("environment", "show", "web"), "OS::Nova::Server::Webserver")
	w.expectSettled("web")

	r.client("delete", "--yes", "--wait", "web")
	w.equal("the project afterwards", w.cloud.inventory(), w.found)
}
