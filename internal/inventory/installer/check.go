package installer

import (
	"slices"
	"strings"

	"anneal/internal/inventory"
)

// check holds a well-formed file against the installer's rules.
func (f *file) check() {
	f.checkHosts()
	f.checkRoles()
	f.checkMasters()
}

func (f *file) checkHosts() {
	lines := map[string]int{}
	for _, h := range f.hosts {
		pos, key := h.node.Locate("connect_to"), strings.ToLower(h.name)
		if first, twice := lines[key]; twice {
			f.fail(pos, "list it once, with all its roles", "connect_to names %s twice; the first is on line %d", h.name, first)
		}
		lines[key] = pos.Line
		if len(h.roles) == 0 {
			f.warn(pos, "", "%s has no roles, so it is not in the inventory", h.name)
		}
	}
	nodes := f.with(inventory.Node)
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(h host) bool { return !h.has(inventory.Master) }) {
		f.warn(f.hostsPos, "add a host that is only a node to keep workloads off them", "every node is also a master")
	}
}

func (f *file) checkRoles() {
	declared := map[string]bool{}
	owners := map[string]string{inventory.OSEv3: "all roles"}
	if len(f.newNodes()) > 0 {
		owners[newNodesGroup] = "the hosts with new_host"
	}
	for _, r := range f.roles {
		declared[r.name] = true
		name := group(r.name)
		switch {
		case !inventory.IsGroupName(name):
			f.fail(r.pos, inventory.VariableNameRule, "Ansible cannot take the role %q as the name of a group", r.name)
		case owners[name] != "":
			f.fail(r.pos, "rename it", "the role %s would have the group %s, which is that of %s", r.name, name, owners[name])
		case len(f.with(r.name)) == 0:
			f.fail(r.pos, "give it to a host, or remove it", "deployment.roles declares %s, which no host has", r.name)
		}
		owners[name] = "the role " + r.name
	}
	for _, h := range f.hosts {
		for _, name := range h.roles {
			if !declared[name] {
				declared[name] = true // to say it once
				f.fail(h.node.Locate("roles"), "declare it there, as in `"+name+": {}`",
					"the role %s, of %s, is not in deployment.roles", name, listed(f.with(name)))
			}
		}
	}
}

func (f *file) checkMasters() {
	masters, balancers := f.with(inventory.Master), f.with(balancerRole)
	switch len(masters) {
	case 0:
		f.fail(f.hostsPos, "give one host that role, or three or more", "no host has the role master")
		return
	case 1:
		return
	case 2:
		f.fail(masters[1].node.Pos, "use one master, or three or more", "OpenShift 3 cannot run on exactly two masters (%s)", listed(masters))
	}
	if len(balancers) == 0 && !slices.ContainsFunc(f.claims, func(c claim) bool { return c.variable == inventory.ClusterHostname }) {
		f.fail(f.hostsPos, "add a host with the role master_lb, for the playbook to set up; or, for a load balancer that someone else runs, "+
			"set cluster_hostname under deployment or roles.master (version v2), or mark the master_lb host `preconfigured: true`",
			"the %d masters (%s) need one endpoint in front of them", len(masters), listed(masters))
	}
	if len(balancers) > 1 {
		f.fail(balancers[1].node.Pos, "keep one", "only one host can have the role master_lb, and %d do (%s)", len(balancers), listed(balancers))
	}
	for _, h := range balancers {
		if h.has(inventory.Master) || h.has(inventory.Node) {
			f.fail(h.node.Locate("roles"), "give it a host of its own", "the master_lb host %s cannot also be a master or a node", h.name)
		}
	}
}
