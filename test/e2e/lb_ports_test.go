package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func withEnvironment(dir string) []string {
	return []string{"-t", filepath.Join(dir, "stack.yaml"), "-e", filepath.Join(dir, "env.yaml")}
}

var oneLBPort = counts{"server": 2, "port": 3, "firewall": 1, "rule": 5, "address": 1, "balancer": 1, "listener": 1, "pool": 1, "monitor": 1, "member": 2}

func TestSecondPortComesAndGoes(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]string{
		"as written":                "",
		"rolling in batches of one": "      rolling_updates: {max_batch_size: 1, min_in_service: 1}\n",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			version := func(dir string) []string {
				return withEnvironment(w.edited(example("lb-ports/"+dir), "      max_size: 3\n", "      max_size: 3\n"+policy))
			}
			one, two := version("one-port"), version("two-ports")

			_, first, _ := w.deploy("web", one...)
			w.equal("one port", first.counts(), oneLBPort)
			w.expectMembers("80", "80")
			w.expectSettled("web", one...)

			changes, came, went := w.deploy("web", two...)
			w.equal("plan", anyMember(changes), []string{
				"update firewall", "create group/*/member2", "create group/*/member2", "create listener2", "create monitor2", "create pool2",
			})
			w.equal("came", came.counts(), counts{"rule": 1, "listener": 1, "pool": 1, "monitor": 1, "member": 2})
			w.equal("went", went, inventory{})
			w.expectMembers("80", "80", "8080", "8080")
			w.expectSettled("web")

			changes, _, _ = w.deploy("web", one...)
			w.equal("plan", anyMember(changes), []string{
				"update firewall", "delete group/*/member2", "delete group/*/member2", "delete listener2", "delete monitor2", "delete pool2",
			})
			w.equal("every object, by id", w.made(), first)
			w.expectMembers("80", "80")
			w.expectSettled("web")
			w.down("web")
		})
	}
}

// anyMember hides the generated names of a scaling group's members.
func anyMember(changes []string) []string {
	for i, change := range changes {
		if parts := strings.Split(change, "/"); len(parts) == 3 {
			changes[i] = parts[0] + "/*/" + parts[2]
		}
	}
	return changes
}

// expectMembers checks the ports of the pools' members, and that each is one of the servers.
func (w *world) expectMembers(want ...string) {
	w.Helper()
	var addresses, ports []string
	for _, server := range w.cloud.list("server") {
		addresses = append(addresses, server["addresses"].(map[string]any)["demo-net"].([]any)[0].(map[string]any)["addr"].(string))
	}
	for _, member := range w.cloud.list("member") {
		ports = append(ports, member.text("protocol_port"))
		w.equal("a server has the member's address", slices.Contains(addresses, member.text("address")), true)
	}
	slices.Sort(ports)
	w.equal("ports of the members", ports, want)
}

func TestListenerIsReplacedOnItsOwnPort(t *testing.T) {
	w := newWorld(t)
	w.succeeds(append([]string{"up", "web", "--yes"}, withEnvironment(example("lb-ports/one-port"))...)...)

	tcp := w.edited(example("lb-ports/one-port"), "protocol: HTTP\n      protocol_port", "protocol: TCP\n      protocol_port")
	_, came, went := w.deploy("web", withEnvironment(tcp)...)
	w.equal("came", came.counts(), counts{"listener": 1, "pool": 1, "monitor": 1, "member": 2})
	w.equal("went", went.counts(), came.counts())
	w.expectMembers("80", "80")
	w.down("web")
}
