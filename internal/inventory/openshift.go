package inventory

import (
	"slices"
	"strings"

	"anneal/internal/value"
)

// OSEv3 is the group of all that OpenShift 3's playbooks touch.
const OSEv3 = "OSEv3"

// The variables that tell OpenShift 3 of its endpoint.
const (
	ClusterMethod         = "openshift_master_cluster_method"
	ClusterHostname       = "openshift_master_cluster_hostname"
	ClusterPublicHostname = "openshift_master_cluster_public_hostname"
)

func openShift3() layout {
	return layout{
		title:    "OpenShift 3",
		groups:   map[string]string{Master: "masters", Node: "nodes", Storage: "nfs"},
		declared: []string{Master, Node},
		parent:   OSEv3,
		bind:     "openshift_ip",
		endpoint: openShiftEndpoint,
		derive:   deriveOpenShift,
		check:    checkOpenShift,
	}
}

func openShiftEndpoint(c Cluster) value.Value {
	e := c.Endpoint
	port := vars("openshift_master_api_port", e.Port)
	if e.Kind == NoEndpoint {
		return Merge(port, vars(ClusterPublicHostname, e.public()))
	}
	return port.With(ClusterHostname, value.String(e.Address)).With(ClusterPublicHostname, value.String(e.public()))
}

func deriveOpenShift(c Cluster, inv *Inventory) {
	// The console is served by the API's own listener.
	derived := vars("openshift_master_console_port", c.Endpoint.Port)
	if c.Endpoint.Kind != NoEndpoint {
		derived = derived.With(ClusterMethod, value.String("native"))
	}
	// Not for all: that would reach the plays that run on localhost.
	if c.User != "root" {
		derived = derived.With("ansible_become", value.Bool(true))
	}
	inv.group(OSEv3).Vars = derived.Without(c.Vars.Keys()...)

	for i, host := range c.Hosts {
		c.offer(inv, i, vars("openshift_ip", host.IP, "openshift_public_ip", host.PublicIP))
		if host.has(Node) {
			c.offer(inv, i, vars("openshift_schedulable", c.schedulable(host)))
		}
	}
}

// schedulable reports whether OpenShift 3 should run workloads on a node: on a
// master, only if there is no other kind of node.
func (c Cluster) schedulable(node Host) bool {
	return !node.has(Master) || !slices.ContainsFunc(c.Hosts, func(host Host) bool { return host.has(Node) && !host.has(Master) })
}

func checkOpenShift(c Cluster) []Problem {
	var problems []Problem
	masters := c.with(Master)
	if len(masters) == 2 {
		problems = append(problems, failure(AboutHosts, "OpenShift 3 cannot run on exactly two masters (%s)", strings.Join(masters, ", ")).
			hint("use one master, or three or more"))
	}
	if len(masters) > 1 && c.Endpoint.Kind == NoEndpoint {
		problems = append(problems, failure(AboutEndpoint, "OpenShift 3 needs one endpoint in front of its %d masters", len(masters)).
			hint("set `api.load_balancer: managed` to have one built, `api.host: NAME` for a host that the playbook sets up, "+
				"or `api.hostname: NAME` for one that someone else runs"))
	}
	for _, host := range c.Hosts {
		if host.has(Balancer) && (host.has(Master) || host.has(Node)) {
			problems = append(problems, failure(AboutEndpoint, "the load balancer %s cannot also be a master or a node", host.Name).
				on(host.Name).hint("give it a host of its own"))
		}
	}
	if len(c.Endpoint.CertificateNames) > 0 {
		problems = append(problems, failure(AboutEndpoint, "OpenShift 3's playbooks take no more names for the API's certificate").
			hint("serve other names with certificates of your own, in the variable openshift_master_named_certificates"))
	}
	return problems
}
