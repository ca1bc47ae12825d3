package inventory

import (
	"fmt"
	"slices"
	"strings"

	"anneal/internal/value"
)

// Check finds what would make the cluster's inventory wrong. It needs no address,
// so it can be asked before any machine exists.
func (c Cluster) Check() []Problem {
	l, known := c.layout()
	if !known {
		return []Problem{failure(AboutHosts, "there is no inventory layout %q", c.Layout).hint(fmt.Sprint("the layouts are ", Layouts))}
	}
	c = c.completed()
	return slices.Concat(c.checkHosts(l), c.checkRoles(l), c.checkEndpoint(l), c.checkVars(l), l.check(c))
}

func (c Cluster) checkHosts(l layout) []Problem {
	var problems []Problem
	if c.Layout != Roles && len(c.with(Master)) == 0 {
		problems = append(problems, failure(AboutHosts, "%s needs a master, and no host has that role", l.title).
			hint("give one the role master, or use `inventory: roles`"))
	}
	seen := map[string]bool{}
	for _, host := range c.Hosts {
		add := func(problem Problem) { problems = append(problems, problem.on(host.Name)) }
		switch {
		case !IsHostName(host.Name):
			add(failure(AboutHosts, "Ansible cannot take %q as the name of a host", host.Name).hint(HostNameRule))
		case seen[host.Name]:
			add(failure(AboutHosts, "two hosts are named %s", host.Name))
		}
		seen[host.Name] = true
		for _, address := range distinct([]string{host.Address, host.IP, host.PublicIP}) {
			if !IsAddress(address) {
				add(failure(AboutHosts, "%q, of the host %s, is not an IP address or a DNS name", address, host.Name))
			}
		}
		if !c.reachable(host) {
			add(failure(AboutHosts, "%s is reached through %s, which is not a host that can be reached itself", host.Name, host.Via))
		}
		if host.PublicIP != "" && host.PublicIP != host.IP && c.userVars(host).Get(l.bind).Str() == host.PublicIP {
			add(failure(AboutHosts, "%s is the public address of %s, which its services cannot bind to", l.bind, host.Name).
				hint("use the address on its own interface"))
		}
	}
	return problems
}

// reachable reports whether the jumps to a host start at one that needs none.
func (c Cluster) reachable(host Host) bool {
	found := true
	for jumps := 0; found && host.Via != "" && jumps < len(c.Hosts); jumps++ {
		host, found = c.host(host.Via)
	}
	return found && host.Via == ""
}

func (c Cluster) checkRoles(l layout) []Problem {
	var problems []Problem
	owners := map[string]string{} // of the groups that are not named as their roles
	for role, group := range l.groups {
		owners[group] = role
	}
	for _, role := range c.roles() {
		members := c.with(role)
		add := func(problem Problem) {
			if problem.Role = role; problem.Host == "" && len(members) > 0 {
				problem.Host = members[0]
			}
			problems = append(problems, problem)
		}
		switch {
		case !identifier.MatchString(role):
			add(failure(AboutHosts, "Ansible cannot take the role %q as the name of a group", role).hint(VariableNameRule))
		case slices.Contains(builtInGroups, role), role == l.parent:
			add(failure(AboutHosts, "the role %s has the name of a group that the inventory has already", role).hint("rename it"))
		case owners[role] != "":
			add(failure(AboutHosts, "%s is the group of the role %s, and cannot be a role itself", role, owners[role]).
				hint("use the role " + owners[role]))
		}
	}
	for _, group := range c.groups() {
		if _, clash := c.host(group.Name); clash {
			problem := failure(AboutHosts, "the host %s has the name of a group, and Ansible would take one for the other", group.Name)
			if slices.Equal(group.Hosts, []string{group.Name}) { // either way it means this host
				problem = warning(AboutHosts, "the host %s has the name of its group, which Ansible will warn of", group.Name)
			}
			problems = append(problems, problem.on(group.Name).hint("rename the host"))
		}
	}
	return problems
}

func (c Cluster) checkEndpoint(l layout) []Problem {
	var problems []Problem
	e := c.Endpoint
	for _, name := range distinct(append([]string{e.Address, e.PublicAddress, e.PublicName}, e.CertificateNames...)) {
		if !IsAddress(strings.TrimPrefix(name, "*.")) {
			problems = append(problems, failure(AboutEndpoint, "%q is not an IP address or a DNS name", name).
				hint("give it with no scheme, port or path"))
		}
	}
	if e.Kind != OnHost {
		if members := c.with(Balancer); c.Layout == OpenShift3 && len(members) > 0 {
			problems = append(problems, failure(AboutEndpoint, "%s has the role lb, but is not the API's endpoint", members[0]).
				on(members[0]).hint("set `api.host: "+members[0]+"`, or remove the role"))
		}
		return problems
	}
	host, found := c.host(e.Host)
	switch {
	case !found:
		problems = append(problems, failure(AboutEndpoint, "the API's endpoint is on %s, which is not one of the hosts", e.Host).
			hint("for a load balancer that someone else runs, set `api.hostname: "+e.Host+"`"))
	case (c.Layout == Kubespray || c.Layout == K3s) && !host.has(Master): // a master serves the API by itself
		problems = append(problems, warning(AboutEndpoint, "%s sets up no load balancer on %s", l.title, e.Host).
			hint("it is in the group lb, for a play of your own to run first"))
	}
	return problems
}

// scope is the user's variables for a host, for a role, or for everyone.
type scope struct {
	host, role string
	vars       value.Value
}

func (c Cluster) scopes() []scope {
	scopes := []scope{{vars: c.Vars}}
	for role, vars := range c.RoleVars.All() {
		scopes = append(scopes, scope{role: role, vars: vars})
	}
	for _, host := range c.Hosts {
		scopes = append(scopes, scope{host: host.Name, vars: host.Vars})
	}
	return scopes
}

func (s scope) problem(variable, format string, args ...any) Problem {
	return Problem{About: AboutVars, Host: s.host, Role: s.role, Variable: variable, Message: fmt.Sprintf(format, args...)}
}

func (c Cluster) checkVars(l layout) []Problem {
	problems := c.needsKind(sshArgs, value.KindString)
	derived := l.endpoint(c)
	for _, scope := range c.scopes() {
		for name, v := range scope.vars.All() {
			switch {
			case !IsVariableName(name):
				problems = append(problems, scope.problem(name, "Ansible cannot take %q as the name of a variable", name).hint(VariableNameRule))
			case derived.Has(name) && !agree(v, derived.Get(name)):
				said := c.Endpoint.described()
				if strings.HasSuffix(name, "_port") {
					said = fmt.Sprint("api.port: ", c.Endpoint.Port)
				}
				problems = append(problems, scope.problem(name, "the variable %s contradicts `%s`", name, said).
					hint("remove the variable: it follows from api, where the endpoint is said once"))
			}
		}
	}
	return problems
}

// agree reports whether a user's value says the same as ours, as "6443" and 6443 do.
func agree(theirs, ours value.Value) bool {
	return value.MayEqual(theirs, ours) || value.Text(theirs.Reveal()) == value.Text(ours)
}

// needsKind checks a variable that we add to.
func (c Cluster) needsKind(name string, kind value.Kind) []Problem {
	var problems []Problem
	for _, scope := range c.scopes() {
		if v := scope.vars.Get(name); !v.IsNull() && !v.IsUnknown() && v.Kind() != kind {
			problems = append(problems, scope.problem(name, "the variable %s must be %s, and is %s", name, kind, v.Kind()))
		}
	}
	return problems
}
