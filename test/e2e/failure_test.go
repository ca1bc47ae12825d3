package e2e

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"anneal/test/proxy"
)

// failHalfWay replaces a server and changes a rule, and then meets a full zone.
func (w *world) failHalfWay(flags ...string) (before inventory) {
	w.Helper()
	w.succeeds("up", "half", "--yes", "-t", "testdata/halfway.yaml")
	before = w.made()
	update := []string{"up", "half", "--yes", "-p", "release=two", "-p", "ssh_port=2222", "-p", "second_zone=az-full"}
	w.fails("No valid host was found", append(update, flags...)...)
	return before
}

func (w *world) portOfFirst() string {
	first := w.cloud.named("server", "first").id()
	ports := slices.DeleteFunc(w.cloud.list("port"), func(port object) bool { return port.text("device_id") != first })
	w.equal("ports of the first server", len(ports), 1)
	return ports[0].id()
}

func TestFailedUpdateIsFinishedByACorrectedOne(t *testing.T) {
	w := newWorld(t)
	before := w.failHalfWay()
	w.equal("the old server is not cleaned up", before.less(w.made())["server"], []string{})

	changes, _, _ := w.deploy("half", "-p", "second_zone=az2")
	w.equal("plan", changes, []string{"delete first", "replace second"})
	w.equal("objects", w.made().counts(), counts{"server": 2, "port": 2, "keypair": 1, "firewall": 1, "rule": 3})
	w.equal("status", w.cloud.named("server", "second").text("status"), "ACTIVE")
	w.equal("the new server has the port", w.portOfFirst(), before["port"][0])
	w.expectSettled("half")
	w.down("half")
}

func TestFailedUpdateCanBeTakenDown(t *testing.T) {
	w := newWorld(t)
	w.failHalfWay()
	w.down("half")
}

func TestFailedUpdateRollsBack(t *testing.T) {
	w := newWorld(t)
	before := w.failHalfWay("--rollback")
	after := w.made()
	w.equal("objects", after.counts(), before.counts())
	w.equal("all but the rule keep their ids", before.less(after).counts(), counts{"rule": 1})
	w.equal("the old server has its port back", w.portOfFirst(), before["port"][0])
	for _, rule := range w.cloud.list("rule") {
		if slices.Contains(after.less(before)["rule"], rule.id()) {
			w.equal("the rule's port", rule.text("port_range_min"), "22")
		}
	}
	w.expectSettled("half")
	w.down("half")
}

func TestBadInputChangesNothing(t *testing.T) {
	w := newWorld(t)
	write := func(text string) string {
		path := filepath.Join(t.TempDir(), "stack.yaml")
		must(t, os.WriteFile(path, []byte("heat_template_version: 2018-08-31\n"+text), 0o600))
		return path
	}
	closed, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, closed.Close())

	sound, env := write("resources: {net: {type: OS::Neutron::Net}}"), w.env
	for _, bad := range []struct{ template, variable, words string }{
		{write("resources: {net: [}"), "", "stack.yaml:2:"},
		{write("resources: {inner: {type: absent.yaml}}"), "", "absent.yaml"},
		{write("parameters: {size: {type: number}}"), "", `"size" has no value`},
		{write("resources: {a: {type: OS::Neutron::Net, depends_on: b}, b: {type: OS::Neutron::Net, depends_on: a}}"), "", "a -> b -> a"},
		{write("resources: {port: {type: OS::Neutron::Port, properties: {network: demo-nte}}}"), "", `did you mean "demo-net"`},
		{sound, "OS_PASSWORD=wrong", "refused the credentials"},
		{sound, "OS_AUTH_URL=http://" + closed.Addr().String() + "/v3", "cannot log in"},
	} {
		w.env = slices.DeleteFunc(append(slices.Clone(env), bad.variable), func(v string) bool { return v == "" })
		w.equal("writes", proxy.Writes(w.fails(bad.words, "up", "bad", "--yes", "-t", bad.template).requests), []proxy.Request{})
		w.equal("stacks", w.succeeds("list", "--json").stdout, "[]\n")
	}
	w.env = env
}
