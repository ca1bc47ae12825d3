package cluster

import (
	"cmp"
	"slices"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// The outputs that an inventory is made from.
const (
	machinesOutput   = "machines"
	seniorityOutput  = "masters_and_etcd"
	balancerOutput   = "load_balancer"
	privateKeyOutput = "ssh_private_key"
)

// Hosts returns a cluster as Ansible is to see it, from its file and the outputs of
// the run that built it. A file with no pools needs no outputs.
func Hosts(definition *template.Definition, outputs value.Value) (inventory.Cluster, source.Diagnostics) {
	f := read(definition)
	if len(f.pools) > 0 && !outputs.Has(machinesOutput) {
		f.fail([]string{"pools"}, "build them with `anneal up NAME -t FILE`, and give that NAME in place of -t", "the machines of pools have addresses only once they are built")
	}
	if f.diagnostics.HasErrors() {
		return inventory.Cluster{}, f.diagnostics
	}
	machines := outputs.Get(machinesOutput)
	ranked := outputs.Get(seniorityOutput)
	if ranked.IsNull() {
		ranked = f.seniors(value.Null, machines)
	}
	c := f.cluster(machines, ranked.Strings())
	c.PrivateKey = outputs.Get(privateKeyOutput).Str()
	if f.hasBalancer() {
		c.Endpoint.Address, c.Endpoint.PublicAddress = outputs.Get(balancerOutput).Get("address").Str(), outputs.Get(balancerOutput).Get("public_address").Str()
	}
	if !outputs.IsNull() {
		f.diagnostics = nil // they were said when it was built
	}
	return c, append(f.diagnostics, f.judge(c, machines)...).Sorted()
}

func (f *file) masters() []*pool { return f.poolsWith(inventory.Master) }

// machines returns what is known of each machine, by its name.
func (f *file) machines(s scope) value.Value {
	prefix := describe("%s-", clusterName(s).Str()) // there is no stack to validate
	var entries []value.Entry
	for _, p := range f.pools {
		for name, machine := range members(s, []*pool{p}, everything).All() {
			entries = append(entries, value.Entry{Key: prefix + name, Value: machine})
		}
	}
	return value.Map(entries...)
}

// rank chooses the order of the masters and etcd hosts. It is also where the hosts
// are judged as a whole, since only here is it known whom `anneal scale` has left.
func (f *file) rank(s scope) any {
	machines := f.machines(s)
	ranked := f.seniors(s.last(seniority), machines)
	var diagnostics source.Diagnostics
	if size, known := f.sizes(s); known {
		diagnostics = f.checkSizes(size)
	}
	if !diagnostics.HasErrors() {
		diagnostics = append(diagnostics, f.judge(f.cluster(machines, ranked.Strings()), machines)...)
	}
	for _, d := range diagnostics {
		s.Report(d)
	}
	for _, p := range f.pools {
		for number, address := range p.PublicAddresses {
			if built := s.attribute(p.name); !built.Has(number) && !built.IsUnknown() {
				s.Report(source.Warnf(f.pos(p.at("public_addresses", number)...), "pool %s has no machine %s, so %s is not used", p.name, number, address))
			}
		}
	}
	return ranked
}

// seniors lists the masters and etcd hosts. Those that were listed before keep their
// order and come first, since the installers treat the first one specially.
func (f *file) seniors(before, machines value.Value) value.Value {
	hosts := f.cluster(machines, nil).Hosts
	var names []string
	for _, role := range []string{inventory.Master, inventory.Etcd} {
		with := matching(hosts, func(h inventory.Host) bool { return slices.Contains(h.Roles, role) })
		names = append(names, namesOf(with, func(h inventory.Host) string { return h.Name })...)
	}
	staying := matching(before.Strings(), func(name string) bool { return slices.Contains(names, name) })
	return value.Of(distinct(append(staying, names...)))
}

// cluster lays out the machines and the hosts, with the ranked ones first.
func (f *file) cluster(machines value.Value, ranked []string) inventory.Cluster {
	c := inventory.Cluster{
		Layout: f.Inventory, User: f.SSH.User, KeyFile: f.SSH.PrivateKeyFile,
		Vars: f.node("vars").Value(), RoleVars: f.node("role_vars").Value(),
		Endpoint: inventory.Endpoint{Port: f.API.Port, PublicName: f.API.PublicHostname, CertificateNames: f.API.CertificateNames},
	}
	// A pool stands for its first machine.
	resolve := func(name string) string {
		return cmp.Or(first(machines.Keys(), func(machine string) bool { return machines.Get(machine).Get("pool").Str() == name }), name)
	}
	for name, machine := range machines.All() {
		c.Hosts = append(c.Hosts, f.machineHost(name, machine))
	}
	built := len(c.Hosts)
	for _, h := range f.hosts {
		c.Hosts = append(c.Hosts, inventory.Host{
			Name: h.name, Roles: h.Roles, Vars: f.node(h.at("vars")...).Value(),
			Address: h.Address, Port: cmp.Or(h.Port, f.SSH.Port), User: h.User, Via: resolve(h.Via), HostKey: h.HostKey, IP: h.IP,
		})
	}
	routeSSH(c.Hosts[:built], c.Hosts)

	place := func(h inventory.Host) uint { return uint(slices.Index(ranked, h.Name)) } // those with none come last
	slices.SortStableFunc(c.Hosts, func(a, b inventory.Host) int { return cmp.Compare(place(a), place(b)) })
	switch e := &c.Endpoint; {
	case f.hasBalancer():
		e.Kind = inventory.Managed
	case f.API.Host != "":
		e.Kind, e.Host = inventory.OnHost, resolve(f.API.Host)
	case f.API.Hostname != "":
		e.Kind, e.Address = inventory.External, f.API.Hostname
	}
	return c
}

func (f *file) machineHost(name string, machine value.Value) inventory.Host {
	p := f.pool(machine.Get("pool").Str())
	h := inventory.Host{
		Name: name, Built: true, Roles: p.Roles, Vars: f.node(p.at("vars")...).Value(), Port: f.SSH.Port,
		HostKey: machine.Get("host_key").Str(), IP: machine.Get("address").Str(), PublicIP: machine.Get("public_address").Str(),
	}
	if f.SSH.User == "" {
		h.User = defaultUser
	}
	if machine.Has("volumes") {
		h.Vars = h.Vars.With("anneal_volumes", machine.Get("volumes"))
	}
	return h
}

// routeSSH sends all through a bastion, if there is one. Otherwise a machine with no public
// address is reached through the first that has one, and if none has, at its private address.
func routeSSH(machines, all []inventory.Host) {
	isBastion := func(h inventory.Host) bool { return slices.Contains(h.Roles, inventory.Bastion) }
	bastion := first(all, isBastion).Name
	jump := cmp.Or(bastion, first(machines, func(h inventory.Host) bool { return h.PublicIP != "" }).Name)
	for i := range machines {
		h := &machines[i]
		if isBastion(*h) || bastion == "" && h.PublicIP != "" {
			h.Address = cmp.Or(h.PublicIP, h.IP)
		} else {
			h.Address, h.Via = h.IP, jump
		}
	}
}

// judge gives the inventory's problems their places in the file.
func (f *file) judge(c inventory.Cluster, machines value.Value) (diagnostics source.Diagnostics) {
	for _, problem := range c.Check() {
		var path []string
		if p := f.pool(machines.Get(problem.Host).Get("pool").Str()); p != nil {
			path = p.at()
		} else if problem.Host != "" {
			path = []string{"hosts", problem.Host}
		}
		switch {
		case problem.About == inventory.AboutVars && problem.Host == "" && problem.Role != "":
			path = []string{"role_vars", problem.Role, problem.Variable}
		case problem.About == inventory.AboutVars:
			path = append(path, "vars", problem.Variable)
		case path != nil && problem.Role != "":
			path = append(path, "roles")
		case path == nil && problem.About == inventory.AboutEndpoint && f.node("api") != nil:
			path = []string{"api"}
		case path == nil:
			path = []string{"inventory"}
		}
		d := source.Errorf(f.pos(path...), "%s", problem.Message).WithHint(problem.Hint)
		if problem.Warning {
			d.Severity = source.Warning
		}
		diagnostics = append(diagnostics, d)
	}
	return diagnostics.Sorted()
}
