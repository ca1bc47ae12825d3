package inventory

import (
	"fmt"
	"strings"
	"testing"
)

// planned is example before any machine exists.
func planned(layout Layout) Cluster {
	c := example(layout)
	c.Endpoint = Endpoint{Kind: Managed, Port: 6443}
	for i, host := range c.Hosts {
		c.Hosts[i] = Host{Name: host.Name, Roles: host.Roles}
	}
	return c
}

func TestCheck(t *testing.T) {
	twoMasters := func(c *Cluster) { c.Hosts = c.Hosts[1:] }
	noEndpoint := func(c *Cluster) { c.Endpoint.Kind = NoEndpoint }
	on := func(host string) func(*Cluster) {
		return func(c *Cluster) { c.Endpoint.Kind, c.Endpoint.Host = OnHost, host }
	}
	role := func(name string) func(*Cluster) { return func(c *Cluster) { c.Hosts[4].Roles = []string{name} } }
	named := func(name string) func(*Cluster) { return func(c *Cluster) { c.Hosts[4].Name = name } }
	with := func(vars string) func(*Cluster) { return func(c *Cluster) { c.Vars = parsed(vars) } }

	for i, c := range []struct {
		layout Layout
		change func(*Cluster)
		want   string // the start of the one problem, as subject/host/role/variable and text; or "" for none
	}{
		{Kubespray, noEndpoint, ""},
		{K3s, noEndpoint, ""},
		{OpenShift3, on("store"), ""},
		{OpenShift3, noEndpoint, "error endpoint///: OpenShift 3 needs one endpoint in front of its 3 masters: set `api.load_balancer: managed` to have one built, " +
			"`api.host: NAME` for a host that the playbook sets up, or `api.hostname: NAME`"},
		{OpenShift3, twoMasters, "error hosts///: OpenShift 3 cannot run on exactly two masters (m0, m1)"},
		{Kubespray, twoMasters, "warning hosts///: Kubespray stops at an even number"},
		{K3s, twoMasters, "warning hosts///: k3s's embedded etcd needs an odd number"},
		{K3s, func(c *Cluster) { twoMasters(c); c.RoleVars = parsed("{master: {use_external_database: true}}") }, ""},
		{Roles, twoMasters, ""},
		{K3s, func(c *Cluster) { c.Hosts = c.Hosts[3:] }, "error hosts///: k3s-ansible needs a master"},
		{Roles, func(c *Cluster) { c.Hosts = c.Hosts[3:] }, ""},
		{Kubespray, func(c *Cluster) { c.Hosts = c.Hosts[:3] }, "warning hosts///: no host has the role node"},
		{K3s, role(Etcd), "warning hosts/store//: k3s runs etcd on its masters"},
		{"kops", noEndpoint, `error hosts///: there is no inventory layout "kops"`},

		{Kubespray, on("store"), "warning endpoint///: Kubespray sets up no load balancer on store: it is in the group lb"},
		{K3s, on("m2"), ""},
		{Roles, on("gone"), "error endpoint///: the API's endpoint is on gone"},
		{OpenShift3, on("w0"), "error endpoint/w0//: the load balancer w0 cannot also be a master or a node"},
		{OpenShift3, role(Balancer), "error endpoint/store//: store has the role lb"},
		{OpenShift3, func(c *Cluster) { c.Endpoint.CertificateNames = []string{"a"} }, "error endpoint///: OpenShift 3's playbooks take no more names"},
		{K3s, func(c *Cluster) { c.Endpoint.PublicName = "a --token b" }, `error endpoint///: "a --token b" is not`},

		{Roles, role("gpu-nodes"), `error hosts/store/gpu-nodes/: Ansible cannot take the role`},
		{Roles, role("all"), "error hosts/store/all/: the role all has the name of a group"},
		{K3s, role("k3s_cluster"), "error hosts/store/k3s_cluster/: the role k3s_cluster has the name of a group"},
		{K3s, role("agent"), "error hosts/store/agent/: agent is the group of the role node"},
		{Roles, named("etcd"), "error hosts/etcd//: the host etcd has the name of a group"},
		{OpenShift3, named("nfs"), "warning hosts/nfs//: the host nfs has the name of its group"},
		{Roles, named("w0"), "error hosts/w0//: two hosts are named w0"},
		{Roles, named("a:22"), "error hosts/a:22//: Ansible cannot take"},
		{Roles, named("a[1:3]"), "error hosts/a[1:3]//: Ansible cannot take"},
		{Roles, func(c *Cluster) { c.Hosts[4].Address = "-oX=y" }, `error hosts/store//: "-oX=y", of the host store, is not`},
		{Roles, func(c *Cluster) { c.Hosts[4].Address = "10.0.0.010" }, `error hosts/store//: "10.0.0.010", of the host store, is not`},
		{Roles, func(c *Cluster) { c.Hosts[4].Address = "10.0.0.1.example.test" }, ""},
		{Roles, named("192.0.2.300"), "error hosts/192.0.2.300//: Ansible cannot take"},
		{Roles, func(c *Cluster) { c.Hosts[4].Via = "store" }, "error hosts/store//: store is reached through store"},
		{Roles, func(c *Cluster) { c.Hosts[4].Via = "gone" }, "error hosts/store//: store is reached through gone"},
		{Kubespray, func(c *Cluster) { c.Hosts[0].PublicIP, c.Hosts[0].Vars = "203.0.113.2", parsed("{ip: 203.0.113.2}") },
			"error hosts/m2//: ip is the public address of m2"},

		{Roles, with("{a-b: 1}"), "error vars///a-b: Ansible cannot take"},
		{K3s, with("{api_endpoint: a}"), "error vars///api_endpoint: the variable api_endpoint contradicts `api.load_balancer: managed`"},
		{K3s, func(c *Cluster) { noEndpoint(c); c.Vars = parsed("{api_endpoint: a}") }, ""},
		{K3s, with("{api_port: '6443'}"), ""},
		{K3s, with("{extra_agent_args: [a]}"), "error vars///extra_agent_args: the variable extra_agent_args must be a string"},
		{K3s, with("{extra_server_args: --https-listen-port 1}"), "error vars///extra_server_args: extra_server_args sets https-listen-port"},
		{K3s, with("{server_config_yaml: 'tls-san: a'}"), "warning vars///server_config_yaml: k3s may drop"},
		{Kubespray, func(c *Cluster) { c.Hosts[0].Vars = parsed("{kube_apiserver_port: 1}") },
			"error vars/m2//kube_apiserver_port: the variable kube_apiserver_port contradicts `api.port: 6443`"},
		{OpenShift3, func(c *Cluster) {
			c.Endpoint.Kind, c.Endpoint.Address, c.RoleVars = External, "a", parsed("{master: {openshift_master_cluster_hostname: b}}")
		}, "error vars//master/openshift_master_cluster_hostname: the variable openshift_master_cluster_hostname contradicts `api.hostname: a`"},
	} {
		cluster := planned(c.layout)
		c.change(&cluster)
		var got []string
		for _, p := range cluster.Check() {
			severity := map[bool]string{true: "warning", false: "error"}[p.Warning]
			got = append(got, fmt.Sprintf("%s %s/%s/%s/%s: %s", severity, p.About, p.Host, p.Role, p.Variable, p))
		}
		if len(got) != min(1, len(c.want)) || !strings.HasPrefix(strings.Join(got, ""), c.want) {
			t.Errorf("case %d: want %q, got %q", i, c.want, got)
		}
		if _, err := cluster.Inventory(); strings.HasPrefix(c.want, "error") && (err == nil || !strings.HasSuffix(got[0], err.Error())) {
			t.Errorf("case %d: Inventory gave %v", i, err)
		}
	}
}
