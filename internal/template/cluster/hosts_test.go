package cluster

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/value"
)

func TestEachMachineIsReachedTheShortestWayThatIsOpen(t *testing.T) {
	const pools = "pools: {a: {}, b: {}}\n"
	machine := func(pool, address, public string) value.Value {
		return present(fields{"pool": pool, "address": address, "public_address": optional(public)})
	}
	private := fields{"a-0": machine("a", "10.0.0.1", ""), "b-0": machine("b", "10.0.0.2", "")}
	mixed := fields{"a-0": private["a-0"], "b-0": machine("b", "10.0.0.2", "203.0.113.2")}
	guarded := fields{"b-0": mixed["b-0"], "bastion-0": machine("bastion", "10.0.0.3", "203.0.113.3")}
	for _, c := range []struct {
		text     string
		machines fields
		want     []string
	}{
		{pools, private, []string{"a-0 10.0.0.1", "b-0 10.0.0.2"}},
		{pools, mixed, []string{"a-0 10.0.0.1 b-0", "b-0 203.0.113.2"}},
		{pools + "ssh: {bastion: true}", guarded, []string{"b-0 10.0.0.2 bastion-0", "bastion-0 203.0.113.3"}},
		{pools + "hosts: {gate: {address: 192.0.2.1, roles: [bastion]}}", mixed, []string{"a-0 10.0.0.1 gate", "b-0 10.0.0.2 gate", "gate 192.0.2.1"}},
		{pools + "hosts: {db: {via: b}}", mixed, []string{"a-0 10.0.0.1 b-0", "b-0 203.0.113.2", "db db b-0"}},
	} {
		cluster, diagnostics := Hosts(definition(onCloud+c.text), value.Of(fields{machinesOutput: c.machines}))
		var got []string
		for _, h := range cluster.Hosts {
			got = append(got, strings.TrimSpace(h.Name+" "+h.Address+" "+h.Via))
			if h.IP != "" && h.IP == h.PublicIP {
				t.Errorf("%s would bind to its floating IP", h.Name)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" || diagnostics.HasErrors() {
			t.Errorf("%s\n%s%v", c.text, diff, diagnostics)
		}
	}
}

func TestTheFirstMasterStaysFirstWhenTheFileIsReordered(t *testing.T) {
	f := mustRead(t, version+"hosts: {new: {roles: [master]}, e: {roles: [etcd]}, second: {roles: [master]}, first: {roles: [master]}}")
	got := f.seniors(value.Of([]string{"first", "gone", "second"}), value.Null).Strings()
	if diff := cmp.Diff([]string{"first", "second", "new", "e"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSeveralMastersWithNoEndpointAreToldTheChoices(t *testing.T) {
	_, diagnostics := Hosts(definition(version+"inventory: openshift3\nhosts: {a: &m {roles: [master, node]}, b: *m, c: *m}"), value.Null)
	expectWords(t, "three masters", diagnostics.Error(), "c.yaml:2:1: error", "load_balancer", "host", "hostname")
}
