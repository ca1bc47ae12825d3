package inventory

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/source"
	"anneal/internal/value"
)

func parsed(text string) value.Value {
	node, problems := source.Parse("test", []byte(text))
	if node == nil {
		panic(problems)
	}
	return node.Value()
}

// example has masters out of alphabetical order, and a worker with no public address.
func example(layout Layout) Cluster {
	master := func(name, n string) Host {
		return Host{Name: name, Roles: []string{Master, Etcd}, Address: "203.0.113." + n, IP: "10.0.0." + n, PublicIP: "203.0.113." + n}
	}
	return Cluster{
		Layout: layout, User: "ubuntu", PrivateKey: "PRIVATE KEY",
		Hosts: []Host{
			master("m2", "2"), master("m0", "10"), master("m1", "11"),
			{Name: "w0", Roles: []string{Node}, Address: "10.0.0.20", IP: "10.0.0.20"},
			{Name: "store", Roles: []string{Storage}, Address: "192.0.2.10", Port: 2222, User: "root"},
		},
		Endpoint: Endpoint{Kind: Managed, Port: 6443, Address: "10.0.0.5", PublicAddress: "203.0.113.5", PublicName: "api.example.test"},
	}
}

// seenBy returns all of a host's variables, for groups that do not contend.
func seenBy(inv Inventory, name string) value.Value {
	seen := inv.Vars
	for _, group := range inv.Groups {
		inChild := func(child string) bool { return slices.Contains(inv.group(child).Hosts, name) }
		if slices.Contains(group.Hosts, name) || slices.ContainsFunc(group.Children, inChild) {
			seen = Merge(seen, group.Vars)
		}
	}
	return Merge(seen, inv.Hosts[slices.IndexFunc(inv.Hosts, func(e Entry) bool { return e.Name == name })].Vars)
}

func members(inv Inventory) map[string]string {
	all := map[string]string{}
	for _, group := range inv.Groups {
		all[group.Name] = strings.Join(slices.Concat(group.Hosts, group.Children), " ")
	}
	return all
}

func layOut(t *testing.T, c Cluster) Inventory {
	t.Helper()
	inv, err := c.Inventory()
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func TestLayouts(t *testing.T) {
	for layout, want := range map[Layout]struct {
		groups map[string]string
		master string // all that the first one sees
	}{
		Kubespray: {
			map[string]string{
				"k8s_cluster": "kube_control_plane kube_node", "kube_control_plane": "m2 m0 m1", "etcd": "m2 m0 m1", "kube_node": "w0", "storage": "store",
			},
			`{ip: 10.0.0.2, etcd_member_name: m2, kube_apiserver_port: 6443, loadbalancer_apiserver: {address: 10.0.0.5, port: 6443},
			  apiserver_loadbalancer_domain_name: 10.0.0.5, supplementary_addresses_in_ssl_keys: [10.0.0.5, 203.0.113.5, api.example.test]}`,
		},
		K3s: {
			map[string]string{"k3s_cluster": "server agent", "server": "m2 m0 m1", "etcd": "m2 m0 m1", "agent": "w0", "storage": "store"},
			`{api_endpoint: 10.0.0.5, api_port: 6443,
			  extra_server_args: --node-ip=10.0.0.2 --tls-san=10.0.0.5 --tls-san=203.0.113.5 --tls-san=api.example.test}`,
		},
		OpenShift3: {
			map[string]string{"OSEv3": "masters nodes etcd nfs", "masters": "m2 m0 m1", "etcd": "m2 m0 m1", "nodes": "w0", "nfs": "store"},
			`{openshift_ip: 10.0.0.2, openshift_public_ip: 203.0.113.2, ansible_become: true, openshift_master_cluster_method: native,
			  openshift_master_api_port: 6443, openshift_master_console_port: 6443,
			  openshift_master_cluster_hostname: 10.0.0.5, openshift_master_cluster_public_hostname: api.example.test}`,
		},
		Roles: {
			map[string]string{"master": "m2 m0 m1", "etcd": "m2 m0 m1", "node": "w0", "storage": "store"},
			`{private_ip: 10.0.0.2, public_ip: 203.0.113.2, api_endpoint: 10.0.0.5, api_port: 6443, api_public_endpoint: api.example.test,
			  api_certificate_names: [10.0.0.5, 203.0.113.5, api.example.test]}`,
		},
	} {
		t.Run(string(layout), func(t *testing.T) {
			inv := layOut(t, example(layout))
			if diff := cmp.Diff(want.groups, members(inv)); diff != "" {
				t.Error(diff)
			}
			master := Merge(parsed("{ansible_host: 203.0.113.2, ansible_user: ubuntu}"), parsed(want.master))
			if diff := cmp.Diff(master.Native(), seenBy(inv, "m2").Native()); diff != "" {
				t.Error(diff)
			}
			for _, format := range Formats {
				if data, err := inv.Write(format); err != nil || strings.Contains(string(data), "PRIVATE KEY") {
					t.Errorf("%s: %v\n%s", format, err, data)
				}
			}
		})
	}
}

func TestWhatAHostSees(t *testing.T) {
	noEndpoint := func(c *Cluster) { c.Endpoint = Endpoint{Port: 6443} }
	onStore := func(c *Cluster) { c.Endpoint = Endpoint{Kind: OnHost, Host: "store", Port: 8443} }
	for name, c := range map[string]struct {
		layout Layout
		change func(*Cluster)
		host   string
		want   string // null for a variable that must be absent
	}{
		"a host's own login": {Roles, func(c *Cluster) { c.KeyFile, c.Vars = "/k", parsed("{ansible_user: all}") }, "store",
			`{ansible_host: 192.0.2.10, ansible_port: 2222, ansible_user: root, ansible_ssh_private_key_file: /k, private_ip: null}`},
		"servers with no API": {Roles, func(c *Cluster) { noEndpoint(c); c.Hosts = c.Hosts[3:] }, "w0", `{api_port: null, api_certificate_names: null}`},
		"Kubespray with no endpoint": {Kubespray, noEndpoint, "m0",
			`{loadbalancer_apiserver: null, supplementary_addresses_in_ssl_keys: [203.0.113.2, 203.0.113.10, 203.0.113.11]}`},
		"an external name": {Kubespray, func(c *Cluster) {
			c.Endpoint = Endpoint{Kind: External, Address: "api.test", Port: 443, CertificateNames: []string{"*.b.test"}}
		}, "w0", `{loadbalancer_apiserver: {address: api.test, port: 443}, kube_apiserver_port: 443, supplementary_addresses_in_ssl_keys: [api.test, "*.b.test"]}`},
		"the user's certificate names are kept": {Kubespray, func(c *Cluster) {
			c.RoleVars = parsed("{master: {supplementary_addresses_in_ssl_keys: [mine, 10.0.0.5]}}")
		}, "m0", `{supplementary_addresses_in_ssl_keys: [10.0.0.5, 203.0.113.5, api.example.test, mine]}`},
		"IPv6":                 {Kubespray, func(c *Cluster) { c.Hosts[3].IP = "2001:db8::1" }, "w0", `{ip: null, ip6: "2001:db8::1"}`},
		"a host named bastion": {Kubespray, func(c *Cluster) { c.Hosts[4].Name = "bastion" }, "m0", `{ansible_ssh_common_args: ""}`},
		"k3s with no endpoint": {K3s, noEndpoint, "w0", `{api_endpoint: 10.0.0.2, extra_agent_args: --node-ip=10.0.0.20, extra_server_args: null}`},
		"k3s on another port": {K3s, func(c *Cluster) { onStore(c); c.Vars = parsed("{extra_server_args: --disable traefik}") }, "m0",
			`{api_port: 8443, extra_server_args: --disable traefik --node-ip=10.0.0.10 --https-listen-port=8443 --tls-san=192.0.2.10}`},
		"the user's node-ip": {K3s, func(c *Cluster) { c.Hosts[3].Vars = parsed("{extra_agent_args: --node-ip 10.1.1.1}") }, "w0",
			`{extra_agent_args: --node-ip 10.1.1.1}`},
		"a k3s server that is a node": {K3s, func(c *Cluster) {
			c.Hosts[0].Roles, c.RoleVars = []string{Master, Node}, parsed("{node: {a: node, b: node}, master: {b: master}}")
		}, "m2", `{a: node, b: master, extra_agent_args: null}`},
		"a balancer on a host": {OpenShift3, onStore, "w0",
			`{openshift_master_cluster_hostname: 192.0.2.10, openshift_master_cluster_public_hostname: 192.0.2.10, openshift_schedulable: true}`},
		"one master for all": {OpenShift3, func(c *Cluster) { noEndpoint(c); c.User, c.Hosts = "root", []Host{c.Hosts[0].also(Node)} }, "m2",
			`{openshift_schedulable: true, ansible_become: null, openshift_master_cluster_method: null, openshift_master_cluster_hostname: null}`},
		"a master among nodes": {OpenShift3, func(c *Cluster) { c.Hosts[0] = c.Hosts[0].also(Node) }, "m2", `{openshift_schedulable: false}`},
		"the user's variables win": {OpenShift3, func(c *Cluster) {
			c.Vars, c.RoleVars = parsed("{ansible_become: false}"), parsed("{node: {openshift_schedulable: false}}")
		}, "w0", `{ansible_become: false, openshift_schedulable: false}`},
		"a jump by the older names": {Roles, func(c *Cluster) {
			c.Vars, c.Hosts[3].Via = parsed("{ansible_ssh_user: old, ansible_ssh_port: 2200}"), "m2"
		}, "w0", `{ansible_ssh_common_args: '-o ''ProxyCommand=ssh -l old -p 2200 -W "[%h]:%p" -- 203.0.113.2'''}`},
		"a jump": {Roles, func(c *Cluster) {
			c.KeyFile, c.Vars, c.Hosts[3].Via = "/k", parsed("{ansible_ssh_common_args: -C}"), "store"
		}, "w0", `{ansible_ssh_common_args: '-C -o ''ProxyCommand=ssh -i /k -l root -p 2222 -W "[%h]:%p" -- 192.0.2.10'''}`},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := example(c.layout)
			c.change(&cluster)
			got := seenBy(layOut(t, cluster), c.host)
			for name, v := range parsed(c.want).All() {
				if !value.Equal(got.Get(name), v) || got.Has(name) == v.IsNull() {
					t.Errorf("want %s to be %v in %v", name, v, got)
				}
			}
		})
	}
}

func TestGroupsThatFollow(t *testing.T) {
	for name, c := range map[string]struct {
		layout      Layout
		change      func(*Cluster)
		group, want string
	}{
		"masters run etcd if no host does": {Kubespray, func(c *Cluster) { c.Hosts = []Host{{Name: "a", Roles: []string{Master}}} }, "etcd", "a"},
		"a server is never an agent":       {K3s, func(c *Cluster) { c.Hosts[0] = c.Hosts[0].also(Node) }, "agent", "w0"},
		"the endpoint's host":              {OpenShift3, func(c *Cluster) { c.Endpoint = Endpoint{Kind: OnHost, Host: "store"} }, "lb", "store"},
		"an external name is no host":      {OpenShift3, func(c *Cluster) { c.Endpoint = Endpoint{Kind: External, Address: "store"} }, "lb", ""},
		"the bastion is not OpenShift's":   {OpenShift3, func(c *Cluster) { c.Hosts[4].Roles = []string{Bastion} }, "OSEv3", "masters nodes etcd"},
	} {
		cluster := example(c.layout)
		c.change(&cluster)
		if got := members(layOut(t, cluster))[c.group]; got != c.want {
			t.Errorf("%s: %s holds %q, want %q", name, c.group, got, c.want)
		}
	}
}

func TestAnEndpointWithNoAddressHasNoInventory(t *testing.T) {
	c := example(Kubespray)
	c.Endpoint = Endpoint{Kind: Managed, Port: 6443}
	if _, err := c.Inventory(); err == nil || !strings.Contains(err.Error(), "no address yet") {
		t.Errorf("got %v", err)
	}
}
