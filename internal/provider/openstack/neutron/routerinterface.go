package neutron

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var routerInterfaceSchema = resource.Schema{
	Name: RouterInterfaceType, Doc: "Joins a subnet to a router.",
	Properties: []resource.Property{
		{Name: "router", OldNames: []string{"router_id"}, Type: resource.String, Required: true, Lookup: "neutron.router", Doc: "The router."},
		{Name: "subnet", OldNames: []string{"subnet_id"}, Type: resource.String, Lookup: "neutron.subnet", Doc: "The subnet, whose gateway address the router takes."},
		{Name: "port", OldNames: []string{"port_id"}, Type: resource.String, Lookup: "neutron.port",
			Doc: "A port for the router, in place of subnet. Neutron deletes it with the interface."},
	},
	Attributes: []resource.Attribute{plain.Show},
	Validate: func(in value.Value) []resource.Problem {
		return append(plain.OneOf(in, "subnet", "port"), plain.NotBoth(in, "subnet", "port")...)
	},
	Claims: func(in value.Value) []resource.Claim {
		return append(plain.Claim("subnet", "interface of subnet", in.Get("subnet")), plain.Claim("port", AttachedPort, in.Get("port"))...)
	},
}

// routerInterface has no field for a marker, so where it can, it makes its port
// itself and marks that. Any other is ours because Prepare saw that it did not
// exist before we asked for it.
type routerInterface struct {
	*Client
	plain.Needs
}

func (routerInterface) Schema() *resource.Schema { return &routerInterfaceSchema }

// Usage is the port that Neutron makes on a subnet. A router's gateway port, like
// a floating IP's, belongs to no project.
func (r routerInterface) Usage(_ context.Context, inputs value.Value) (resource.Amounts, error) {
	if !inputs.Get("port").IsZero() {
		return nil, nil
	}
	return resource.Amounts{r.Ports.Meter(): 1}, nil
}

// joint is a router and the subnet or port that it is joined to.
type joint struct{ router, field, target string }

func jointOf(obj resource.Object) joint {
	j := joint{obj.Inputs.Get("router").Str(), "subnet_id", obj.Inputs.Get("subnet").Str()}
	if j.target == "" {
		j.field, j.target = "port_id", obj.Inputs.Get("port").Str()
	}
	return j
}

// id has the form that Heat gives it.
func (j joint) id() string { return j.router + ":" + j.field + "=" + j.target }

func (j joint) through(port value.Value) joint {
	return joint{j.router, "port_id", port.Get("id").Str()}
}

func (j joint) request(action string) api.Request {
	return api.Request{Method: http.MethodPut, Path: []string{j.router, action}, Body: value.Of(api.Fields{j.field: j.target}), Once: true}
}

var interfaceOwners = []string{"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"}

func isInterface(port value.Value) bool {
	return slices.Contains(interfaceOwners, port.Get("device_owner").Str())
}

func (j joint) madeBy(port value.Value) bool {
	return port.Get("device_id").Str() == j.router && isInterface(port) && (port.Get("id").Str() == j.target || OnSubnet(port, j.target))
}

// Prepare returns the fields of the interface's port, if anneal is to make that.
func (r routerInterface) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	j := jointOf(obj)
	switch port, err := r.portOf(ctx, resource.Object{Inputs: obj.Inputs}); {
	case err != nil:
		return value.Null, err
	case !port.IsNull():
		return value.Null, fmt.Errorf("router %s already has an interface on %s that this stack did not make: remove either that or the resource", j.router, j.target)
	case j.field == "port_id":
		return value.Null, nil
	}
	return r.gatewayPort(ctx, j.target)
}

// gatewayPort describes the very port that Neutron makes for a subnet, or is null
// where only Neutron can: it merges a network's IPv6 subnets into one port, and
// lets none but a network's owner make a router's port there.
func (r routerInterface) gatewayPort(ctx context.Context, subnetID string) (value.Value, error) {
	subnet, err := r.Subnets.Need(ctx, subnetID)
	if err != nil {
		return value.Null, err
	}
	cidr, _ := netip.ParsePrefix(subnet.Get("cidr").Str()) // what is missing contains nothing
	address, _ := netip.ParseAddr(subnet.Get("gateway_ip").Str())
	if !address.Is4() || !cidr.Contains(address) {
		return value.Null, nil
	}
	network, err := r.NetworkOf(ctx, subnet)
	if err != nil || network.Get("project_id").Str() != r.Session.ProjectID {
		return value.Null, err
	}
	return value.Of(api.Fields{
		"network_id": network.Get("id"), "device_owner": interfaceOwners[0],
		"fixed_ips": []any{api.Fields{"subnet_id": subnetID, "ip_address": address.String()}},
	}), nil
}

func hasOwnPort(obj resource.Object) bool { return obj.Private.Has("network_id") }

func (r routerInterface) Create(ctx context.Context, obj resource.Object) (id string, err error) {
	j := jointOf(obj)
	if hasOwnPort(obj) {
		_, err = r.Ports.Create(ctx, r.Ports.Wrap(Marking.Put(obj.Private, obj.Marker)))
	} else {
		_, err = r.Routers.Do(ctx, j.request("add_router_interface"))
	}
	if err != nil {
		return "", err
	}
	return j.id(), nil
}

// portsOf returns each interface's port, or null. A port of our own counts even
// before it is attached.
func (r routerInterface) portsOf(ctx context.Context, objs ...resource.Object) ([]value.Value, error) {
	var routers []string
	for _, obj := range objs {
		routers = append(routers, jointOf(obj).router)
	}
	candidates, err := r.Ports.Where(ctx, "device_id", slices.Compact(slices.Sorted(slices.Values(routers)))...)
	if err != nil {
		return nil, err
	}
	ports := make([]value.Value, len(objs))
	for i, obj := range objs {
		fits := jointOf(obj).madeBy
		if hasOwnPort(obj) {
			fits = func(port value.Value) bool { return Marking.Of(port) == obj.Marker }
		}
		ports[i] = firstThat(candidates, fits)
		if ports[i].IsNull() && hasOwnPort(obj) {
			loose, err := r.Ports.Where(ctx, "description", string(obj.Marker))
			if err != nil {
				return nil, err
			}
			ports[i] = firstThat(loose, fits)
		}
	}
	return ports, nil
}

func firstThat(ports []value.Value, fits func(value.Value) bool) value.Value {
	return value.List(ports...).Index(slices.IndexFunc(ports, fits))
}

func (r routerInterface) portOf(ctx context.Context, obj resource.Object) (value.Value, error) {
	ports, err := r.portsOf(ctx, obj)
	if err != nil {
		return value.Null, err
	}
	return ports[0], nil
}

func (r routerInterface) Find(ctx context.Context, obj resource.Object) (string, error) {
	port, err := r.portOf(ctx, obj)
	if port.IsNull() {
		return "", err
	}
	return jointOf(obj).id(), nil
}

// Finish attaches a port of our own.
func (r routerInterface) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	j := jointOf(obj)
	var port value.Value
	err := api.Insist(ctx, func() (err error) {
		if port, err = r.portOf(ctx, obj); err != nil || port.IsNull() || j.madeBy(port) {
			return err
		}
		_, refusal := r.Routers.Do(ctx, j.through(port).request("add_router_interface"))
		if refusal != nil && !api.Is(refusal, api.Conflict) { // a conflict may be an earlier request that has landed
			return refusal
		}
		if port, err = r.portOf(ctx, obj); err == nil && !j.madeBy(port) {
			return refusal
		}
		return err
	})
	if err == nil && !j.madeBy(port) {
		err = fmt.Errorf("router interface %s no longer exists: plan again to see what is left", obj.ID)
	}
	return interfaceAttributes(port), err
}

func interfaceAttributes(port value.Value) value.Value {
	return value.Null.With(resource.Show, Marking.Strip(port))
}

func (r routerInterface) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return r.Finish(ctx, obj) // every change replaces it
}

func (r routerInterface) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	ports, err := r.portsOf(ctx, objs...)
	if err != nil {
		return nil, err
	}
	found := map[string]resource.Observation{}
	for i, obj := range objs {
		if !ports[i].IsNull() {
			found[obj.ID] = resource.Observation{Attributes: interfaceAttributes(ports[i])}
		}
	}
	return found, nil
}

func (r routerInterface) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	var port value.Value
	err := api.Outlast(ctx, "router interface", func() error {
		return api.Insist(ctx, func() (err error) {
			if port, err = r.portOf(ctx, obj); err != nil || port.IsNull() {
				return err
			}
			return r.remove(ctx, obj, port)
		})
	})
	if !api.Is(err, api.Conflict) {
		return err
	}
	return plain.Blocked(err, "router interface", r.blockers(ctx, port))
}

func (r routerInterface) remove(ctx context.Context, obj resource.Object, port value.Value) error {
	j := jointOf(obj)
	var err error
	if hasOwnPort(obj) {
		j = j.through(port) // a request that names the port cannot, if it lands late, hit a later interface
	}
	if j.madeBy(port) {
		_, err = r.Routers.Do(ctx, j.request("remove_router_interface"))
	} else { // sent once, so that a port attached meanwhile is looked at again
		_, err = r.Ports.Do(ctx, api.Request{Method: http.MethodDelete, Path: []string{port.Get("id").Str()}, Once: true})
	}
	if api.Is(err, api.Gone) {
		if left, failure := r.portOf(ctx, obj); left.IsNull() {
			return failure
		}
	}
	return err
}

// blockers names the floating IPs and routes that lead through an interface. If
// these calls fail, the refusal alone still stands.
func (r routerInterface) blockers(ctx context.Context, port value.Value) (names []string) {
	subnets, _ := r.SubnetsOf(ctx, port)
	behind := func(text value.Value) bool {
		address, _ := netip.ParseAddr(text.Str())
		return slices.ContainsFunc(subnets.Items(), func(subnet value.Value) bool {
			cidr, _ := netip.ParsePrefix(subnet.Get("cidr").Str())
			return cidr.Contains(address)
		})
	}
	addresses, _ := r.FloatingIPs.Where(ctx, "router_id", port.Get("device_id").Str())
	for _, address := range addresses {
		if behind(address.Get("fixed_ip_address")) {
			names = append(names, "floating IP "+address.Get("floating_ip_address").Str())
		}
	}
	router, _ := r.Routers.Get(ctx, port.Get("device_id").Str())
	for _, route := range router.Get("routes").Items() {
		if behind(route.Get("nexthop")) {
			names = append(names, fmt.Sprintf("the route to %s via %s", route.Get("destination").Str(), route.Get("nexthop").Str()))
		}
	}
	return names
}
