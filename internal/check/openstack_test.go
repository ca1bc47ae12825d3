package check_test

import (
	"context"
	"testing"

	"anneal/internal/check"
)

// routed is one server behind a router with a gateway, and a network with neither.
func routed(t *testing.T, options check.Options, reads *int, edit func(*check.OpenStack)) *check.Checker {
	checker, err := check.OnOpenStack(func(context.Context, []string) (*check.OpenStack, error) {
		*reads++
		o := &check.OpenStack{
			Networks: map[string]*check.Network{"net": {}, "island": {}},
			Subnets:  map[string]*check.NeutronSubnet{"sub": {Network: "net"}, "remote": {Network: "island"}},
			Routers:  map[string]*check.Router{"router": {Gateway: true}},
			Ports:    map[string]*check.Port{"nic": {Subnets: []string{"sub"}, Server: "node"}, "joint": {Subnets: []string{"sub"}, Router: "router"}},
		}
		if edit != nil {
			edit(o)
		}
		return o, nil
	}, options)
	if err != nil {
		t.Fatal(err)
	}
	return checker
}

func TestOpenStackNeedsARouteAndOctavia(t *testing.T) {
	unplug := func(o *check.OpenStack) { delete(o.Ports, "joint") }
	onIsland := func(server string) func(*check.OpenStack) {
		return func(o *check.OpenStack) { o.Ports["second"] = &check.Port{Subnets: []string{"remote"}, Server: server} }
	}
	_, marked := planOf([]step{keep("node", "OS::Nova::Server", "node", `{'tags': ['openshiftClusterID=prod']}`)})
	for name, c := range map[string]struct {
		options check.Options
		edit    func(*check.OpenStack)
		stack   check.Stack
		want    []string
	}{
		"sound":               {},
		"no Octavia":          {edit: func(o *check.OpenStack) { o.NoOctavia = "it is not listed" }, want: []string{"octavia at node|it is not listed"}},
		"no router":           {edit: unplug, want: []string{"external-route at sub|on no router"}},
		"no gateway":          {edit: func(o *check.OpenStack) { o.Routers["router"].Gateway = false }, want: []string{"at router|sub is joined only"}},
		"private by design":   {edit: unplug, options: check.Options{InternalOnly: true}},
		"a hidden router":     {edit: func(o *check.OpenStack) { clear(o.Routers) }},
		"another's network":   {edit: func(o *check.OpenStack) { unplug(o); o.Networks["net"].Foreign = true }},
		"an external network": {edit: func(o *check.OpenStack) { unplug(o); o.Networks["net"].External = true }},
		"IPv6 alone":          {edit: func(o *check.OpenStack) { unplug(o); o.Subnets["sub"].IPv6 = true }},
		"a second interface":  {edit: onIsland("node")},
		"a second server":     {edit: onIsland("db"), want: []string{"at remote"}},
		"that is no node":     {edit: onIsland("db"), stack: marked},
		"no server yet":       {edit: func(o *check.OpenStack) { delete(o.Ports, "nic") }},
		"nor a route":         {edit: func(o *check.OpenStack) { clear(o.Ports) }, want: []string{"remote and sub are on no router"}},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, findingsOf(t, routed(t, c.options, new(int), c.edit), c.stack), c.want...)
		})
	}
}

func TestOpenStackPlansWarnClustersAlone(t *testing.T) {
	server := func(nic, more string) step {
		return create("server", "OS::Nova::Server", `{'networks': [%s], %s}`, nic, more)
	}
	const kubelet, plain = `'user_data': 'systemctl start kubelet'`, `'user_data': 'echo'`
	network := func(more ...step) []step {
		return append(more, create("new", "OS::Neutron::Net", `{}`), create("range", "OS::Neutron::Subnet", `{'network': '@new', 'ip_version': 4}`),
			create("port", "OS::Neutron::Port", `{'network': '@new'}`), server(`{'port': '@port'}`, kubelet))
	}
	join := func(router string) step {
		return create("join", "OS::Neutron::RouterInterface", `{'router': '%s', 'subnet': '@range'}`, router)
	}
	unplug := keep("join", "OS::Neutron::RouterInterface", "x", `{'router': 'router', 'subnet': 'sub'}`).deleted()
	_, cluster := planOf([]step{keep("node", "OS::Nova::Server", "node", `{'metadata': {'KubernetesCluster': 'prod'}}`)})
	cluster.Name = "nodes"

	for name, c := range map[string]struct {
		options   check.Options
		steps     []step
		neighbour check.Stack
		want      []string
		unread    bool
	}{
		"a node with a route":     {steps: []step{server(`{'network': 'net'}`, kubelet)}},
		"a node with none":        {steps: []step{server(`{'network': 'island'}`, kubelet)}, want: []string{"server: warning|remote is on no router"}},
		"a plain server":          {steps: []step{server(`{'network': 'island'}`, plain)}, unread: true},
		"a flag makes it a node":  {steps: []step{server(`{'subnet': 'remote'}`, plain)}, options: check.Options{ClusterName: "prod"}, neighbour: cluster, want: []string{"remote"}},
		"an unknown network":      {steps: []step{server(`{'network': '?'}`, kubelet)}},
		"a new network":           {steps: network(), want: []string{"range: warning"}},
		"on an old router":        {steps: network(join("router"))},
		"on an unknown one":       {steps: network(join("?"))},
		"on one with no gateway":  {steps: network(join("@hub"), create("hub", "OS::Neutron::Router", `{}`)), want: []string{"hub: warning"}},
		"that is given one apart": {steps: network(join("@hub"), create("hub", "OS::Neutron::Router", `{}`), create("out", "OS::Neutron::RouterGateway", `{'router_id': '@hub'}`))},
		"a cluster is cut off":    {steps: []step{unplug}, neighbour: cluster, want: []string{"sub is on no router"}},
		"plain servers are":       {steps: []step{unplug}, unread: true},
	} {
		t.Run(name, func(t *testing.T) {
			reads := 0
			plan, stack := planOf(c.steps)
			expect(t, texts(routed(t, c.options, &reads, nil).Watch(stored(stack, c.neighbour)).Foresee(t.Context(), plan)), c.want...)
			if c.unread != (reads == 0) {
				t.Errorf("read the cloud %d times", reads)
			}
		})
	}
}
