package check

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/google/uuid"

	"anneal/internal/value"
	"anneal/internal/words"
)

// OpenStack is what some Neutron networks hold. Each map is by id.
type OpenStack struct {
	Networks map[string]*Network
	Subnets  map[string]*NeutronSubnet
	Ports    map[string]*Port
	Routers  map[string]*Router // those that the project can see

	// NoOctavia says why Octavia cannot be used, or is "".
	NoOctavia string

	marked   []string // the servers that their stacks show to be nodes
	declared []string // the servers of the stacks that are said to be a cluster
	unsure   bool     // a router may turn out to be joined to anything
}

// NewOpenStack returns a model with nothing in it.
func NewOpenStack() *OpenStack {
	return &OpenStack{Networks: map[string]*Network{}, Subnets: map[string]*NeutronSubnet{}, Ports: map[string]*Port{}, Routers: map[string]*Router{}}
}

// Network is one network.
type Network struct {
	External bool
	Foreign  bool // another project owns it, so its routers may be out of sight
}

// NeutronSubnet is one subnet.
type NeutronSubnet struct {
	Network string
	IPv6    bool
}

// Port is one port. A server or a router may hold it.
type Port struct {
	Subnets        []string // in a plan, all that it may be on; "" for one that is not known yet
	Server, Router string
}

// Router is one router.
type Router struct {
	Gateway bool // on an external network
}

func (*OpenStack) maker(id string) string { return id }

func (o *OpenStack) judge(options Options) (v verdict) {
	networks := keys(o.Networks)
	if len(networks) == 0 {
		return v
	}
	homes, marked := o.homes()
	nodes := keys(homes)
	if o.NoOctavia != "" {
		v.faults = append(v.faults, fault{
			rule: "octavia", objects: slices.Concat(nodes, networks), nodes: nodes, extent: []string{"anywhere"},
			effect: "Every " + pending,
			cause:  "the cloud provider makes its load balancers with Octavia, but " + o.NoOctavia,
			fix:    "use a region that has Octavia, ask the cloud's operator for it, or run a load balancer inside the cluster",
		})
	}
	checked := "Octavia"
	if !options.InternalOnly {
		checked += " and a route to an external network"
		v.faults = append(v.faults, o.routeFaults(homes)...)
	}
	for i := range v.faults {
		v.faults[i].presumed = !marked
	}
	v.checked = []string{fmt.Sprintf("Checked %s for %s, by the rules of %s: %s.",
		agree(networks, "the network ", "the networks ")+some(networks), checked, CloudProviderOpenStack, words.Count(len(nodes), "node"))}
	return v
}

// homes returns each node's subnets, and whether any server is marked as a node. If
// none is, they all count. So do those that are said to be a cluster, if none of them is.
func (o *OpenStack) homes() (homes map[string][]string, marked bool) {
	homes = map[string][]string{}
	for _, port := range o.Ports {
		if port.Server != "" {
			homes[port.Server] = append(homes[port.Server], port.Subnets...)
		}
	}
	nodes := o.marked
	if !overlap(nodes, keys(homes)) {
		return homes, false
	}
	if !overlap(nodes, o.declared) {
		nodes = slices.Concat(nodes, o.declared)
	}
	maps.DeleteFunc(homes, func(server string, _ []string) bool { return !slices.Contains(nodes, server) })
	return homes, true
}

// routeFaults reports the subnets on which a load balancer could get no floating IP.
// A node with several passes if one will do, since the cloud config can choose it.
func (o *OpenStack) routeFaults(homes map[string][]string) (faults []fault) {
	var stranded []string
	routers := o.routersBySubnet()
	cutOff := func(id string) bool { return o.cutOff(id, routers[id]) }
	places := [][]string{where(keys(o.Subnets), func(id string) bool { return !o.Networks[o.Subnets[id].Network].External })}
	if len(homes) > 0 {
		places = nil
	}
	for _, subnets := range homes {
		places = append(places, subnets)
	}
	for _, subnets := range places {
		// An IPv6 address is reached with no floating IP, but does not serve for IPv4.
		subnets = where(subnets, func(id string) bool { return o.Subnets[id] == nil || !o.Subnets[id].IPv6 })
		if every(subnets, cutOff) {
			stranded = append(stranded, subnets...)
		}
	}

	for _, subnets := range alike(sorted(stranded), func(id string) string { return "behind " + all(routers[id]) }) {
		f := fault{
			rule: "external-route", objects: subnets, extent: subnets,
			nodes:  where(keys(homes), func(node string) bool { return overlap(homes[node], subnets) }),
			effect: "A " + pending + ", since its load balancer can get no floating IP",
			cause:  fmt.Sprintf("that takes a router from the nodes' subnet to an external network, but %s on no router", are(subnets)),
			fix:    "add an interface on " + agree(subnets, "it", "each") + " to a router that has an external gateway",
		}
		if behind := routers[subnets[0]]; len(behind) > 0 {
			f.objects = slices.Concat(behind, subnets)
			f.cause = fmt.Sprintf("%s joined only to the router %s, which has no gateway on an external network", agree(subnets, "the subnet ", "the subnets ")+are(subnets), all(behind))
			f.fix = "set the router's external_gateway_info"
		}
		f.fix += "; or, for a cluster that is meant to be private, give --internal-only"
		faults = append(faults, f)
	}
	return faults
}

func (o *OpenStack) routersBySubnet() map[string][]string {
	routers := map[string][]string{}
	for _, port := range o.Ports {
		for _, subnet := range port.Subnets {
			if port.Router != "" {
				routers[subnet] = sorted(append(routers[subnet], port.Router))
			}
		}
	}
	return routers
}

// cutOff reports whether a subnet surely has no way to an external network.
func (o *OpenStack) cutOff(id string, routers []string) bool {
	subnet := o.Subnets[id]
	if o.unsure || subnet == nil {
		return false
	}
	network := o.Networks[subnet.Network]
	return !network.External && !network.Foreign &&
		every(routers, func(router string) bool { return o.Routers[router] != nil && !o.Routers[router].Gateway })
}

// ReadOpenStack returns the networks that some objects are, lie in or are joined
// to. A clue is any id. One that leads nowhere is no error.
type ReadOpenStack func(ctx context.Context, clues []string) (*OpenStack, error)

// OnOpenStack returns a checker of Neutron networks.
func OnOpenStack(read ReadOpenStack, options Options) (*Checker, error) {
	if options.Controller != "" && options.Controller != CloudProviderOpenStack {
		return nil, fmt.Errorf("%s does not run on OpenStack, where the only controller is %s", options.Controller, CloudProviderOpenStack)
	}
	return &Checker{read, options}, nil
}

func (read ReadOpenStack) read(ctx context.Context, clues []string, stacks []Stack, cluster []string) (model, error) {
	o, err := read(ctx, clues)
	if err != nil {
		return nil, err
	}
	o.marked = serversIn(stacks, isNode)
	o.declared = serversIn(where(stacks, func(s Stack) bool { return slices.Contains(cluster, s.Name) }), func(value.Value) bool { return true })
	return o, nil
}

func (ReadOpenStack) clues(object Object) []string {
	ids := []string{object.ID}
	for leaf := range object.Inputs.Leaves() {
		ids = append(ids, leaf.Str())
	}
	return where(ids, func(id string) bool { return uuid.Validate(id) == nil })
}
