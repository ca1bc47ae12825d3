package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/value"
)

func k3s() layout {
	return layout{
		title:    "k3s-ansible",
		groups:   map[string]string{Master: "server", Node: "agent"},
		declared: []string{Master, Node},
		parent:   "k3s_cluster",
		endpoint: k3sEndpoint,
		derive:   deriveK3s,
		check:    checkK3s,
	}
}

func k3sEndpoint(c Cluster) value.Value {
	port := vars("api_port", c.Endpoint.Port)
	if c.Endpoint.Kind == NoEndpoint {
		return port
	}
	return port.With("api_endpoint", value.String(c.Endpoint.Address))
}

func deriveK3s(c Cluster, inv *Inventory) {
	if !inv.Vars.Has("api_endpoint") {
		first, _ := c.host(c.with(Master)[0])
		inv.Vars = inv.Vars.With("api_endpoint", value.String(cmp.Or(first.IP, first.Address, first.Name)))
	}
	agents := inv.group("agent")
	agents.Hosts = nil
	for i, host := range c.Hosts {
		own := c.userVars(host)
		switch {
		case host.has(Master):
			if host.has(Node) { // a server runs workloads, and cannot be an agent as well
				host.Roles = slices.DeleteFunc(slices.Clone(host.Roles), func(role string) bool { return role == Node })
				inherited := Cluster{Layout: K3s, RoleVars: c.RoleVars}.userVars(host)
				inv.Hosts[i].Vars = Merge(inv.Hosts[i].Vars, agents.Vars.Without(inherited.Keys()...))
			}
			endpoint := Merge(inv.Vars, own).Get("api_endpoint").Str()
			inv.Hosts[i].set("extra_server_args", k3sArgs(own, "server", c.k3sServerFlags(host, endpoint)))
		case host.has(Node):
			agents.Hosts = append(agents.Hosts, host.Name)
			inv.Hosts[i].set("extra_agent_args", k3sArgs(own, "agent", k3sNodeFlags(host)))
		}
	}
}

func k3sNodeFlags(host Host) []string {
	if host.IP == "" {
		return nil
	}
	return []string{"--node-ip=" + host.IP}
}

func (c Cluster) k3sServerFlags(host Host, endpoint string) []string {
	flags := k3sNodeFlags(host)
	// api_port tells only the clients.
	if port := c.Endpoint.Port; port != 0 && port != K3s.APIPort() {
		flags = append(flags, fmt.Sprintf("--https-listen-port=%d", port))
	}
	// k3s-ansible puts the endpoint in the configuration file, whose list these flags may replace.
	for _, name := range distinct(append([]string{endpoint}, c.certificateNames()...)) {
		if IsAddress(strings.TrimPrefix(name, "*.")) {
			flags = append(flags, "--tls-san="+name)
		}
	}
	return flags
}

// k3sArgs adds flags to the user's own for a server or an agent, who may have chosen another address.
func k3sArgs(own value.Value, kind string, flags []string) value.Value {
	args := own.Get("extra_" + kind + "_args")
	if strings.Contains(args.Str(), "--node-ip") || strings.Contains(own.Get(kind+"_config_yaml").Str(), "node-ip:") {
		flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "--node-ip=") })
	}
	return withWords(args, flags...)
}

func checkK3s(c Cluster) []Problem {
	problems := slices.Concat(c.needsKind("extra_server_args", value.KindString), c.needsKind("extra_agent_args", value.KindString))
	if servers := c.with(Master); len(servers) > 0 && len(servers)%2 == 0 {
		first, _ := c.host(servers[0])
		if c.userVars(first).Get("use_external_database").IsZero() {
			problems = append(problems, warning(AboutHosts, "k3s's embedded etcd needs an odd number of masters, and there are %d", len(servers)).
				hint("add or remove one, or set the variable use_external_database"))
		}
	}
	for _, host := range c.Hosts {
		if host.has(Etcd) && !host.has(Master) {
			problems = append(problems, warning(AboutHosts, "k3s runs etcd on its masters, and will not on %s", host.Name).on(host.Name))
		}
	}
	for _, scope := range c.scopes() {
		for _, name := range []string{"extra_server_args", "server_config_yaml"} {
			if strings.Contains(scope.vars.Get(name).Str(), "https-listen-port") {
				problems = append(problems, scope.problem(name, "%s sets https-listen-port, which follows from api.port", name).
					hint("remove it there, and set api.port"))
			}
		}
		if strings.Contains(scope.vars.Get("server_config_yaml").Str(), "tls-san") {
			problem := scope.problem("server_config_yaml", "k3s may drop the tls-san of server_config_yaml for the flags that follow from api")
			problem.Warning = true
			problems = append(problems, problem.hint("give the names under api, or as --tls-san in extra_server_args"))
		}
	}
	return problems
}
