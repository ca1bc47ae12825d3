package inventory

import (
	"net/netip"

	"anneal/internal/value"
)

const kubesprayNames = "supplementary_addresses_in_ssl_keys"

func kubespray() layout {
	return layout{
		title:    "Kubespray",
		groups:   map[string]string{Master: "kube_control_plane", Node: "kube_node"},
		declared: []string{Master, Node},
		parent:   "k8s_cluster", // Kubespray derives it too, but only within its own playbooks
		bind:     "ip",
		endpoint: kubesprayEndpoint,
		derive:   deriveKubespray,
		check:    checkKubespray,
	}
}

func kubesprayEndpoint(c Cluster) value.Value {
	e := c.Endpoint
	port := vars("kube_apiserver_port", e.Port)
	if e.Kind == NoEndpoint {
		return port
	}
	// Older releases make a name up unless they are given one.
	return port.With("loadbalancer_apiserver", vars("address", e.Address, "port", e.Port)).
		With("apiserver_loadbalancer_domain_name", value.String(e.Address))
}

func deriveKubespray(c Cluster, inv *Inventory) {
	inv.extend(kubesprayNames, c.certificateNames())
	for i, host := range c.Hosts {
		// access_ip is left to follow ip.
		if address, _ := netip.ParseAddr(host.IP); address.Is6() {
			c.offer(inv, i, vars("ip6", host.IP))
		} else {
			c.offer(inv, i, vars("ip", host.IP))
		}
		// By default members are numbered by their place, which shifts when one leaves.
		if host.has(Etcd) {
			c.offer(inv, i, vars("etcd_member_name", host.Name))
		}
	}
	// A host of this name makes Kubespray's own default send every connection
	// through it, and check no host key there.
	if _, found := c.host("bastion"); found && !inv.Vars.Has(sshArgs) {
		inv.Vars = inv.Vars.With(sshArgs, value.String(""))
	}
}

func checkKubespray(c Cluster) []Problem {
	problems := c.needsKind(kubesprayNames, value.KindList)
	if members := c.with(Etcd); len(members) > 0 && len(members)%2 == 0 {
		problems = append(problems, warning(AboutHosts, "Kubespray stops at an even number of etcd hosts, and there are %d", len(members)).
			hint("add or remove one before you run its playbooks"))
	}
	if len(c.with(Node)) == 0 && len(c.with(Master)) > 0 {
		problems = append(problems, warning(AboutHosts, "no host has the role node, so Kubespray will leave none to run workloads").
			hint("add a node, or give the masters that role too"))
	}
	return problems
}
