package servers_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/inventory"
	"anneal/internal/inventory/servers"
	"anneal/internal/resource"
)

// cluster makes a resource of each server, whose ID is its address.
func cluster(t *testing.T, layout inventory.Layout, all ...servers.Server) map[string]inventory.Host {
	t.Helper()
	var resources []servers.Resource
	found := map[string][]servers.Server{}
	for _, server := range all {
		server.IP = "10.0.0.1"
		resources = append(resources, servers.Resource{Address: resource.Address(server.ID), ID: server.ID, Names: strings.Split(server.ID, "/")})
		found[server.ID] = []servers.Server{server}
	}
	c, _ := servers.Cluster("Web", layout, resources, found)
	if _, err := c.Inventory(); err != nil {
		t.Fatal(err)
	}
	hosts := map[string]inventory.Host{}
	for _, host := range c.Hosts {
		hosts[host.Name] = host
	}
	return hosts
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEveryServerGetsADNSLabelOfItsOwn(t *testing.T) {
	var all []servers.Server
	for _, address := range []string{"a_b", "a-b", "a/b", "A B", "сервер", "узел", "all", "1st", strings.Repeat("long", 20), strings.Repeat("long", 21), "DB.main"} {
		all = append(all, servers.Server{ID: address})
	}
	hosts := cluster(t, inventory.Roles, all...)
	equal(t, len(hosts), len(all))
	label := regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,61}[a-z0-9]$`)
	for name := range hosts {
		if !label.MatchString(name) {
			t.Errorf("a host is named %q", name)
		}
	}
	equal(t, hosts["web-db-main"].Roles, []string{"DB_main"})
	equal(t, hosts["web-all"].Roles, []string{"_all"})
	equal(t, hosts["web-1st"].Roles, []string{"_1st"})
}

func TestStatedRolesBeatNamesThatALayoutKnows(t *testing.T) {
	hosts := cluster(t, inventory.Kubespray,
		servers.Server{ID: "control/node", Roles: " master, etcd,,"}, servers.Server{ID: "k8s_cluster/kube_node"})
	equal(t, hosts["web-control-node"].Roles, []string{"control", "etcd", "master"})
	equal(t, hosts["web-k8s-cluster-kube-node"].Roles, []string{"_k8s_cluster", "node"})
}

func TestAPrivateServerIsReachedThroughItsOwnNetworksBastion(t *testing.T) {
	red, blue := []string{"red"}, []string{"blue"}
	hosts := cluster(t, inventory.Roles,
		servers.Server{ID: "a", Networks: red, PublicIP: "203.0.113.1"},
		servers.Server{ID: "b", Networks: red, PublicIP: "203.0.113.2", Roles: "bastion"},
		servers.Server{ID: "c", Networks: blue, ExternalIP: "203.0.113.3"},
		servers.Server{ID: "d", Networks: red}, servers.Server{ID: "e", Networks: blue}, servers.Server{ID: "f"})
	ways := map[string]string{}
	for name, host := range hosts {
		ways[name] = strings.TrimSpace(host.Address + " " + host.Via)
	}
	equal(t, ways, map[string]string{
		"web-a": "203.0.113.1", "web-b": "203.0.113.2", "web-c": "203.0.113.3",
		"web-d": "10.0.0.1 web-b", "web-e": "10.0.0.1 web-c", "web-f": "10.0.0.1 web-b",
	})
}

func TestWhatCannotBeListedIsNamed(t *testing.T) {
	resources := []servers.Resource{{Address: "gone", ID: "1"}, {Address: "pool", ID: "2", Scales: true}, {Address: "empty", ID: "3", Scales: true}}
	c, warnings := servers.Cluster("web", inventory.Roles, resources, map[string][]servers.Server{"2": {{ID: "i-1", IP: "10.0.0.1"}, {ID: "i-2"}}})
	equal(t, len(c.Hosts), 1)
	equal(t, c.Hosts[0].Name, "web-pool-i-1")
	equal(t, warnings, []string{"gone is left out, since the cloud no longer has it", "pool/i-2 is left out, since it has no address"})
}
