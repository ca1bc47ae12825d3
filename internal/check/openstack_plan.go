package check

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"anneal/internal/value"
)

const (
	serverType        = "OS::Nova::Server"
	netType           = "OS::Neutron::Net"
	providerNetType   = "OS::Neutron::ProviderNet"
	neutronSubnetType = "OS::Neutron::Subnet"
	portType          = "OS::Neutron::Port"
	routerType        = "OS::Neutron::Router"
	interfaceType     = "OS::Neutron::RouterInterface"
	routerGatewayType = "OS::Neutron::RouterGateway"
)

var (
	// The metadata keys and tags that kOps, OpenShift and Kubespray give their nodes.
	nodeLabel = regexp.MustCompile(`^(KubernetesCluster|openshiftClusterID|kubespray_groups)(=|$)`)
	nodeBoot  = regexp.MustCompile(`\b(kubelet|kubeadm)\b`)
)

// isNode tells a node by its server's properties, since Kubernetes needs no mark on OpenStack.
func isNode(server value.Value) bool {
	boot := server.Get("user_data").Str()
	return slices.ContainsFunc(server.Get("metadata").Keys(), nodeLabel.MatchString) ||
		slices.ContainsFunc(server.Get("tags").Items(), func(tag value.Value) bool { return nodeLabel.MatchString(tag.Str()) }) ||
		strings.Contains(boot, "kube") && nodeBoot.MatchString(boot) // the first test is far cheaper
}

func serversIn(stacks []Stack, keep func(inputs value.Value) bool) (servers []string) {
	for _, stack := range stacks {
		for _, o := range stack.Objects {
			if o.Type == serverType && keep(o.Inputs) {
				servers = append(servers, o.ID)
			}
		}
	}
	return servers
}

func (ReadOpenStack) stake(c *change, options Options) stake {
	servers := c.ofType(serverType)
	if slices.ContainsFunc(servers, func(r planned) bool { return isNode(r.Inputs) }) ||
		options.given() && len(servers)+len(c.ofType(neutronSubnetType)) > 0 {
		return holdsCluster
	}
	if slices.ContainsFunc(c.changing(routerType), func(r planned) bool { return !r.fresh() }) || c.removes(routerType, interfaceType, routerGatewayType) {
		if stacks, _ := c.stacks(); len(serversIn(stacks, isNode)) > 0 {
			return mayAffect
		}
	}
	return noStake
}

func (o *OpenStack) lay(c *change) {
	for _, object := range c.leaving() {
		o.remove(object)
	}
	for _, r := range where(c.ofType(netType, providerNetType), planned.fresh) {
		o.Networks[r.id] = &Network{External: !first(r.Inputs.Get("router_external"), r.Inputs.Get("value_specs").Get("router:external")).IsNull()}
	}
	for _, r := range where(c.ofType(neutronSubnetType), planned.fresh) {
		if network := c.id(r.Inputs.Get("network")); o.Networks[network] != nil {
			o.Subnets[r.id] = &NeutronSubnet{Network: network, IPv6: r.Inputs.Get("ip_version").Int() != 4}
		}
	}
	for _, r := range c.changing(portType) {
		o.layPort(c, r)
	}
	o.layRouters(c)
	for _, r := range c.ofType(serverType) {
		o.layServer(c, r)
	}
}

func (o *OpenStack) remove(object Object) {
	delete(o.Subnets, object.ID)
	switch in := object.Inputs; object.Type {
	case serverType:
		o.detach(object.ID)
	case interfaceType:
		maps.DeleteFunc(o.Ports, func(id string, port *Port) bool {
			return port.Router == in.Get("router").Str() && (id == in.Get("port").Str() || slices.Contains(port.Subnets, in.Get("subnet").Str()))
		})
	case routerGatewayType:
		if router := o.Routers[in.Get("router_id").Str()]; router != nil {
			router.Gateway = false
		}
	}
}

func (o *OpenStack) detach(server string) {
	for _, port := range o.Ports {
		if port.Server == server {
			port.Server = ""
		}
	}
}

// subnetsOf returns where a port may get its address.
func (o *OpenStack) subnetsOf(c *change, network, subnet value.Value) []string {
	if !subnet.IsZero() {
		return []string{c.id(subnet)}
	}
	if subnets := where(keys(o.Subnets), func(id string) bool { return o.Subnets[id].Network == c.id(network) }); len(subnets) > 0 {
		return subnets
	}
	return []string{""}
}

func (o *OpenStack) layPort(c *change, r planned) {
	if o.Ports[r.id] == nil {
		o.Ports[r.id] = &Port{}
	} else if value.Equal(r.Before.Get("fixed_ips"), r.Inputs.Get("fixed_ips")) {
		return
	}
	port, addresses := o.Ports[r.id], r.Inputs.Get("fixed_ips")
	port.Subnets = nil
	for i := range max(addresses.Len(), 1) {
		port.Subnets = append(port.Subnets, o.subnetsOf(c, r.Inputs.Get("network"), addresses.Index(i).Get("subnet"))...)
	}
}

func (o *OpenStack) layRouters(c *change) {
	const gateway = "external_gateway_info"
	for _, r := range c.changing(routerType) {
		if r.fresh() || !value.Equal(r.Before.Get(gateway), r.Inputs.Get(gateway)) {
			o.Routers[r.id] = &Router{Gateway: !first(r.Inputs.Get(gateway), r.Inputs.Get("value_specs").Get(gateway)).IsNull()}
		}
	}
	for _, r := range c.changing(routerGatewayType) {
		router := c.id(r.Inputs.Get("router_id"))
		o.Routers[router], o.unsure = &Router{Gateway: true}, o.unsure || router == ""
	}
	for _, r := range c.changing(interfaceType) {
		joint := &Port{Router: c.id(r.Inputs.Get("router")), Subnets: []string{c.id(r.Inputs.Get("subnet"))}}
		if port := o.Ports[c.id(r.Inputs.Get("port"))]; port != nil {
			joint.Subnets = port.Subnets
		}
		o.Ports[string(r.Address)], o.unsure = joint, o.unsure || joint.Router == "" || slices.Contains(joint.Subnets, "")
	}
}

func (o *OpenStack) layServer(c *change, r planned) {
	if o.marked = where(o.marked, func(id string) bool { return id != r.id }); isNode(r.Inputs) {
		o.marked = append(o.marked, r.id)
	}
	if c.stake == holdsCluster {
		o.declared = append(o.declared, r.id)
	}
	nics := r.Inputs.Get("networks")
	if !r.fresh() && value.Equal(r.Before.Get("networks"), nics) {
		return
	}
	o.detach(r.id)
	joined := &Port{Server: r.id}
	for i := range max(nics.Len(), 1) {
		nic := nics.Index(i)
		if port := o.Ports[c.id(nic.Get("port"))]; port != nil {
			joined.Subnets = append(joined.Subnets, port.Subnets...)
		} else {
			joined.Subnets = append(joined.Subnets, o.subnetsOf(c, nic.Get("network"), nic.Get("subnet"))...)
		}
	}
	o.Ports[string(r.Address)] = joined
}
