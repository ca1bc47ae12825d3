package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"anneal/internal/value"
)

// Balancer is the group of the host that serves an OnHost endpoint.
const Balancer = "lb"

// layout is what one family of playbooks expects of an inventory.
type layout struct {
	title    string
	groups   map[string]string // by role, where the group has another name
	declared []string          // the roles whose groups its playbooks read even if empty
	parent   string            // the group of groups, if it has one
	bind     string            // the variable for the address that a host's services bind to

	// endpoint gives the variables that say where the API is, which the user's may not contradict.
	endpoint func(Cluster) value.Value
	// derive adds the layout's other variables and groups.
	derive func(Cluster, *Inventory)
	check  func(Cluster) []Problem
}

func (c Cluster) layout() (layout, bool) {
	switch c.Layout {
	case Kubespray:
		return kubespray(), true
	case K3s:
		return k3s(), true
	case OpenShift3:
		return openShift3(), true
	case Roles:
		return plainRoles(), true
	}
	return layout{}, false
}

// Group returns the name of a role's group.
func (l Layout) Group(role string) string {
	known, _ := Cluster{Layout: l}.layout()
	return cmp.Or(known.groups[role], role)
}

// APIPort returns the port that the layout's playbooks use unless they are told another.
func (l Layout) APIPort() int {
	if l == OpenShift3 {
		return 8443
	}
	return 6443
}

// Inventory lays the hosts out for the cluster's layout. It refuses a cluster in
// which Check finds an error.
func (c Cluster) Inventory() (Inventory, error) {
	var errs []error
	for _, problem := range c.Check() {
		if !problem.Warning {
			errs = append(errs, errors.New(problem.String()))
		}
	}
	if len(errs) > 0 {
		return Inventory{}, errors.Join(errs...)
	}
	c = c.completed()
	if c.Endpoint.Kind != NoEndpoint && c.Endpoint.Address == "" {
		return Inventory{}, fmt.Errorf("the API's endpoint (%s) has no address yet", c.Endpoint.described())
	}

	l, _ := c.layout()
	inv := Inventory{Vars: vars("ansible_user", c.User, "ansible_ssh_private_key_file", c.KeyFile), Groups: c.groups()}
	for _, host := range c.Hosts {
		inv.Hosts = append(inv.Hosts, Entry{Name: host.Name, Vars: Merge(c.connection(host), host.Vars)})
	}
	inv.Vars = Merge(inv.Vars, l.endpoint(c), c.Vars)
	l.derive(c, &inv)
	for i, host := range c.Hosts {
		if host.Via != "" {
			inv.Hosts[i].set(sshArgs, c.jumpArgs(host))
		}
	}
	return inv, nil
}

// completed returns c with what follows from the rest filled in.
func (c Cluster) completed() Cluster {
	implyEtcd := c.Layout == Kubespray && len(c.with(Etcd)) == 0
	c.Hosts = slices.Clone(c.Hosts)
	for i, host := range c.Hosts {
		if implyEtcd && host.has(Master) {
			c.Hosts[i] = c.Hosts[i].also(Etcd)
		}
		if c.Endpoint.Kind == OnHost && c.Endpoint.Host == host.Name {
			c.Hosts[i] = c.Hosts[i].also(Balancer)
			c.Endpoint.Address = cmp.Or(c.Endpoint.Address, host.IP, host.Address)
			c.Endpoint.PublicAddress = cmp.Or(c.Endpoint.PublicAddress, host.PublicIP)
		}
	}
	return c
}

// roles lists each role that has a group: the layout's own, then those of the hosts.
func (c Cluster) roles() []string {
	l, _ := c.layout()
	roles := slices.Clone(l.declared)
	for _, host := range c.Hosts {
		roles = append(roles, host.Roles...)
	}
	return distinct(append(roles, c.RoleVars.Keys()...))
}

// groups returns a group for each role, after the layout's group of groups.
func (c Cluster) groups() []Group {
	l, _ := c.layout()
	var groups []Group
	parent := Group{Name: l.parent}
	for _, role := range c.roles() {
		group := Group{Name: c.Layout.Group(role), Hosts: c.with(role), Vars: c.RoleVars.Get(role)}
		groups = append(groups, group)
		// OpenShift's group of groups holds every role but the bastion, which it must not touch.
		if slices.Contains(l.declared, role) || c.Layout == OpenShift3 && role != Bastion {
			parent.Children = append(parent.Children, group.Name)
		}
	}
	if l.parent != "" {
		groups = slices.Insert(groups, 0, parent)
	}
	return groups
}

// with returns the names of the hosts that have a role, in order.
func (c Cluster) with(role string) []string {
	var names []string
	for _, host := range c.Hosts {
		if host.has(role) {
			names = append(names, host.Name)
		}
	}
	return names
}

func (c Cluster) host(name string) (Host, bool) {
	i := slices.IndexFunc(c.Hosts, func(host Host) bool { return host.Name == name })
	if i < 0 {
		return Host{}, false
	}
	return c.Hosts[i], true
}

func (h Host) has(role string) bool { return slices.Contains(h.Roles, role) }

func (h Host) also(role string) Host {
	h.Roles = distinct(append(slices.Clone(h.Roles), role))
	return h
}

// certificateNames lists all that clients may call the API by. With no endpoint,
// those outside reach it at a master's public address.
func (c Cluster) certificateNames() []string {
	names := []string{c.Endpoint.Address, c.Endpoint.PublicAddress, c.Endpoint.PublicName}
	for _, host := range c.Hosts {
		if c.Endpoint.Kind == NoEndpoint && host.has(Master) {
			names = append(names, host.PublicIP)
		}
	}
	return distinct(append(names, c.Endpoint.CertificateNames...))
}

// public is what those outside call the endpoint.
func (e Endpoint) public() string { return cmp.Or(e.PublicName, e.PublicAddress, e.Address) }

// described spells the endpoint as a cluster file does.
func (e Endpoint) described() string {
	switch e.Kind {
	case Managed:
		return "api.load_balancer: managed"
	case OnHost:
		return "api.host: " + e.Host
	case External:
		return "api.hostname: " + e.Address
	}
	return "api"
}

// distinct returns each name once, in order, and drops the empty one.
func distinct(names []string) []string {
	var kept []string
	for _, name := range names {
		if name != "" && !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}
