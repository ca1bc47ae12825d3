package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"anneal/test/proxy"
)

// clusterFile returns the flags for a copy of an example, with pairs of texts replaced.
func (w *world) clusterFile(name string, edits ...string) []string {
	w.Helper()
	data, err := os.ReadFile(example("cluster/" + name))
	must(w.T, err)
	text := string(data)
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			w.Fatalf("%s lacks %q", name, edit[0])
		}
		text = strings.Replace(text, edit[0], edit[1], 1)
	}
	path := filepath.Join(w.dir, name)
	must(w.T, os.WriteFile(path, []byte(text), 0o600))
	return []string{"-t", path}
}

// machines returns the project's servers by name. All must be active.
func (w *world) machines() map[string]object {
	w.Helper()
	servers := map[string]object{}
	for _, server := range w.cloud.list("server") {
		w.equal("the status of "+server.text("name"), server.text("status"), "ACTIVE")
		servers[server.text("name")] = server
	}
	return servers
}

func (w *world) addressOf(machine string) string {
	return w.cloud.named("port", machine)["fixed_ips"].([]any)[0].(map[string]any)["ip_address"].(string)
}

func (w *world) expectBalanced(machines ...string) {
	w.Helper()
	var got, want []string
	for _, member := range w.cloud.list("member") {
		got = append(got, member.text("address")+":"+member.text("protocol_port"))
	}
	for _, machine := range machines {
		want = append(want, w.addressOf(machine)+":6443")
	}
	w.equal("behind the load balancer", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

// openings lists what a machine's security groups let in.
func (w *world) openings(machine string) (open []string) {
	groups := w.cloud.named("port", machine)["security_groups"].([]any)
	for _, rule := range w.cloud.list("rule") {
		switch {
		case rule["direction"] != "ingress" || !slices.Contains(groups, rule["security_group_id"]):
		case rule["remote_group_id"] == rule["security_group_id"] && rule["protocol"] == nil:
			open = append(open, "members")
		default:
			open = append(open, fmt.Sprint(rule["port_range_min"], "/", rule["protocol"], " from ", rule["remote_ip_prefix"]))
		}
	}
	return slices.Sorted(slices.Values(open))
}

// inventoryVar returns a variable of all hosts, as JSON.
func (w *world) inventoryVar(stack, name string) string {
	var written struct {
		All struct{ Vars map[string]json.RawMessage }
	}
	must(w.T, json.Unmarshal([]byte(w.succeeds("inventory", stack, "--format", "json").stdout), &written))
	return strings.Join(strings.Fields(string(written.All.Vars[name])), "")
}

func serverWrites(r result) []proxy.Request {
	return slices.DeleteFunc(proxy.Writes(r.requests), func(r proxy.Request) bool {
		return !strings.Contains(r.Path, "/servers") && !strings.Contains(r.Path, "/ports")
	})
}

func TestTheLifeOfTheExampleCluster(t *testing.T) {
	w := newWorld(t)
	file := w.clusterFile("cluster.yaml")
	w.equal("the plan shows the flavor", strings.Contains(w.succeeds(append([]string{"plan", "demo"}, file...)...).stdout, "m1.small"), true)
	w.deploy("demo", file...)
	born, zones := w.machines(), map[string]counts{"control": {}, "workers": {}}
	for name, server := range born {
		zones[strings.Split(name, "-")[1]][server.text("OS-EXT-AZ:availability_zone")]++
	}
	w.equal("machines", slices.Sorted(maps.Keys(born)), []string{"demo-control-0", "demo-control-1", "demo-control-2", "demo-workers-0", "demo-workers-1"})
	w.equal("the masters' zones", slices.Sorted(maps.Keys(zones["control"])), []string{"az2", "nova"})
	w.equal("the workers' zones", zones["workers"], counts{"az2": 2})
	w.equal("public addresses", len(w.made()["address"]), 3)
	w.expectBalanced("demo-control-0", "demo-control-1", "demo-control-2")
	w.equal("a master's firewall", w.openings("demo-control-1"), []string{"22/tcp from 198.51.100.0/24", "6443/tcp from 10.30.0.0/24", "members"})
	w.equal("a worker's firewall", w.openings("demo-workers-1"), []string{"22/tcp from 198.51.100.0/24", "443/tcp from 0.0.0.0/0", "80/tcp from 0.0.0.0/0", "members"})
	w.equal("the endpoint", w.inventoryVar("demo", "loadbalancer_apiserver"), fmt.Sprintf(`{"address":%q,"port":6443}`, w.cloud.list("balancer")[0].text("vip_address")))
	w.succeeds("check", "demo")

	w.offerBetter()
	w.expectSettled("demo", file...)

	w.succeeds("scale", "demo", "workers", "3", "--yes")
	w.equal("a new machine's flavor", w.machines()["demo-workers-2"]["flavor"], born["demo-workers-0"]["flavor"])
	w.equal("a new machine's image", w.machines()["demo-workers-2"]["image"], born["demo-workers-0"]["image"])
	w.succeeds("scale", "demo", "control", "3", "--remove", "demo-control-1", "--yes")
	w.expectBalanced("demo-control-0", "demo-control-2", "demo-control-3")
	w.equal("the masters' order", w.succeeds("output", "demo", "masters_and_etcd").stdout, `["demo-control-0", "demo-control-2", "demo-control-3"]`+"\n")
	w.succeeds("scale", "demo", "workers", "--remove", "1", "--yes")

	file = w.clusterFile("cluster.yaml", "load_balancer: managed", "hostname: api.example.test")
	w.equal("writes to servers and ports", serverWrites(w.succeeds(append([]string{"up", "demo", "--yes"}, file...)...)), []proxy.Request{})
	w.equal("load balancers", w.made()["balancer"], []string{})
	w.equal("the endpoint", w.inventoryVar("demo", "apiserver_loadbalancer_domain_name"), `"api.example.test"`)
	now := w.machines()
	w.equal("machines", slices.Sorted(maps.Keys(now)), []string{"demo-control-0", "demo-control-2", "demo-control-3", "demo-workers-0", "demo-workers-2"})
	for _, name := range []string{"demo-control-0", "demo-control-2", "demo-workers-0"} {
		w.equal("the id of "+name, now[name].id(), born[name].id())
	}
	w.expectSettled("demo")
	w.down("demo")
}

func TestAPrivateClusterKeepsItsDisksAndAddressesWhenMachinesAreReplaced(t *testing.T) {
	w := newWorld(t)
	soft := []string{"anti_affinity: hard", "anti_affinity: soft"} // there are too few hosts for an old and a new machine each
	w.deploy("k3s", w.clusterFile("private.yaml", soft...)...)
	born := w.machines()
	w.equal("what was made", w.made().counts()["network"]+w.made().counts()["router"], 0)
	w.equal("public addresses, of the bastion and the load balancer", len(w.made()["address"]), 2)
	w.equal("the bastion's firewall", w.openings("k3s-bastion-0"), []string{"22/tcp from 198.51.100.7/32", "members"})
	w.equal("a worker's firewall", w.openings("k3s-workers-0"), []string{"members"})
	w.equal("the listener's clients", fmt.Sprint(slices.Sorted(slices.Values(strings.Fields(strings.Trim(w.cloud.list("listener")[0].text("allowed_cidrs"), "[]"))))), "[10.0.0.0/16 198.51.100.7/32]")
	w.equal("the master's image, with a root volume", born["k3s-control-0"]["image"], "")
	w.equal("machines kept apart", len(w.cloud.list("group")[0]["members"].([]any)), 2)

	address, disk := w.addressOf("k3s-workers-1"), w.cloud.named("volume", "k3s-workers-1-data").id()
	_, came, went := w.deploy("k3s", w.clusterFile("private.yaml", append(soft, "262144", "524288")...)...)
	w.equal("what came", came.counts(), counts{"server": 2})
	w.equal("what went", went.counts(), counts{"server": 2})
	w.equal("the worker's address", w.addressOf("k3s-workers-1"), address)
	w.equal("the worker's disks", fmt.Sprint(w.machines()["k3s-workers-1"]["os-extended-volumes:volumes_attached"]), "[map[id:"+disk+"]]")
	w.expectSettled("k3s")
	w.down("k3s")
}

func TestABorrowedAddressIsNeverTakenOrReleased(t *testing.T) {
	w := newWorld(t)
	external := w.cloud.named("network", "ext-net").id()
	stranger := w.cloud.create("port", fmt.Sprintf(`"network_id": %q`, w.cloud.named("network", "demo-net").id()))
	free := w.cloud.create("address", fmt.Sprintf(`"floating_network_id": %q`, external))
	used := w.cloud.create("address", fmt.Sprintf(`"floating_network_id": %q, "port_id": %q`, external, stranger.id()))
	w.found = w.cloud.inventory()
	up := func(number int, address object) []string {
		path := filepath.Join(w.dir, "borrow.yaml")
		must(t, os.WriteFile(path, fmt.Appendf(nil, `{anneal_cluster_version: 1, cloud: openstack, image: cirros, network: {name: demo-net},
  ssh: {allow: [198.51.100.7]}, pools: {edge: {count: 2, constraints: zones=az2, public_addresses: {%d: %s}}}}`, number, address.text("floating_ip_address")), 0o600))
		return []string{"up", "lent", "--yes", "-t", path}
	}
	holder := func(address object) any {
		all := w.cloud.list("address")
		return all[slices.IndexFunc(all, func(o object) bool { return o.id() == address.id() })]["port_id"]
	}

	w.equal("writes", proxy.Writes(w.fails("is in use by "+stranger.id(), up(0, used)...).requests), []proxy.Request{})
	for number := range 2 {
		w.succeeds(up(number, free)...)
		w.equal("its holder", holder(free), w.cloud.named("port", fmt.Sprint("lent-edge-", number)).id())
	}
	w.down("lent")
	w.equal("holders", []any{holder(free), holder(used)}, []any{nil, stranger.id()})
	w.cloud.remove("address", free.id())
	w.cloud.remove("address", used.id())
	w.cloud.remove("port", stranger.id())
}
