package installer

import (
	"slices"
	"strconv"
	"strings"

	"anneal/internal/inventory"
	"anneal/internal/value"
)

const newNodesGroup = "new_nodes"

func group(role string) string {
	if role == balancerRole {
		return inventory.Balancer
	}
	return inventory.OpenShift3.Group(role)
}

// ours drops the hosts that Ansible is not to log in to.
func ours(hosts []host) []host {
	return slices.DeleteFunc(slices.Clone(hosts), func(h host) bool { return h.preconfigured || len(h.roles) == 0 })
}

func (f *file) newNodes() []host {
	return slices.DeleteFunc(ours(f.with(inventory.Node)), func(h host) bool { return !h.isNew })
}

func (f *file) inventory() inventory.Inventory {
	derived := inventory.Merge(f.variantVars(), environmentVars())
	if f.vars.Get(sshUser).Str() != "root" {
		derived = derived.With("ansible_become", value.String("yes"))
	}
	var groups []inventory.Group
	for _, r := range f.roles {
		groups = append(groups, inventory.Group{Name: group(r.name), Hosts: names(ours(f.with(r.name))), Vars: r.vars})
	}
	if added := f.newNodes(); len(added) > 0 {
		groups = append(groups, inventory.Group{Name: newNodesGroup, Hosts: names(added)})
	}
	parent := inventory.Group{Name: inventory.OSEv3, Vars: inventory.Merge(derived, f.vars)}
	for _, child := range groups {
		parent.Children = append(parent.Children, child.Name)
	}

	inv := inventory.Inventory{Groups: slices.Insert(groups, 0, parent)}
	mastersWork := f.release == "3.9" || len(f.with(inventory.Master)) == len(f.with(inventory.Node))
	for _, h := range ours(f.hosts) {
		if h.has(inventory.Node) && !h.vars.Has("openshift_schedulable") {
			h.vars = h.vars.With("openshift_schedulable", value.Bool(mastersWork || !h.has(inventory.Master)))
		}
		inv.Hosts = append(inv.Hosts, inventory.Entry{Name: h.name, Vars: h.vars})
	}
	return inv
}

// cluster returns the hosts with the logins that Ansible will find for them.
func (f *file) cluster(inv inventory.Inventory) inventory.Cluster {
	parent := inv.Groups[0]
	// Of two groups, Ansible lets the one win whose name sorts last.
	groups := slices.SortedFunc(slices.Values(inv.Groups[1:]), func(a, b inventory.Group) int { return strings.Compare(a.Name, b.Name) })
	c := inventory.Cluster{Layout: inventory.OpenShift3, User: f.vars.Get(sshUser).Str()}
	for _, h := range ours(f.hosts) {
		vars := parent.Vars
		for _, g := range groups {
			if slices.Contains(g.Hosts, h.name) {
				vars = inventory.Merge(vars, g.Vars)
			}
		}
		vars = inventory.Merge(value.Null.With("ansible_host", value.String(h.name)), vars, h.vars)
		port, _ := strconv.Atoi(inventory.SSHSetting(vars, "port"))
		c.Hosts = append(c.Hosts, inventory.Host{
			Name: h.name, Roles: h.roles, Vars: vars,
			Address: inventory.SSHSetting(vars, "host"), Port: port, User: inventory.SSHSetting(vars, "user"),
			IP: vars.Get("openshift_ip").Str(), PublicIP: vars.Get("openshift_public_ip").Str(),
		})
	}
	return c
}
