package neutron

import (
	"context"
	"fmt"
	"net/http"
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

// routerInterface can carry no marker. It is ours because Prepare saw that it
// did not exist before we asked for it.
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

func (j joint) request(action string) api.Request {
	return api.Request{Method: http.MethodPut, Path: []string{j.router, action}, Body: value.Of(api.Fields{j.field: j.target}), Once: true}
}

var interfaceOwners = []string{"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"}

func (j joint) madeBy(port value.Value) bool {
	return port.Get("device_id").Str() == j.router && slices.Contains(interfaceOwners, port.Get("device_owner").Str()) &&
		(port.Get("id").Str() == j.target || OnSubnet(port, j.target))
}

func (r routerInterface) Prepare(ctx context.Context, obj resource.Object) (value.Value, error) {
	id, err := r.Find(ctx, obj)
	if j := jointOf(obj); id != "" {
		err = fmt.Errorf("router %s already has an interface on %s that this stack did not make: remove either that or the resource", j.router, j.target)
	}
	return value.Null, err
}

func (r routerInterface) Create(ctx context.Context, obj resource.Object) (string, error) {
	j := jointOf(obj)
	if _, err := r.Routers.Do(ctx, j.request("add_router_interface")); err != nil {
		return "", err
	}
	return j.id(), nil
}

func (r routerInterface) Find(ctx context.Context, obj resource.Object) (string, error) {
	obj.ID = jointOf(obj).id()
	found, err := r.Read(ctx, []resource.Object{obj})
	if len(found) == 0 {
		return "", err
	}
	return obj.ID, nil
}

func (r routerInterface) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	found, err := r.Read(ctx, []resource.Object{obj})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("router interface %s no longer exists: plan again to see what is left", obj.ID)
	}
	return found[obj.ID].Attributes, err
}

func (r routerInterface) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return r.Finish(ctx, obj) // every change replaces it
}

func (r routerInterface) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	var routers []string
	for _, obj := range objs {
		routers = append(routers, jointOf(obj).router)
	}
	slices.Sort(routers)
	ports, err := r.Ports.Where(ctx, "device_id", slices.Compact(routers)...)
	if err != nil {
		return nil, err
	}
	found := map[string]resource.Observation{}
	for _, obj := range objs {
		if i := slices.IndexFunc(ports, jointOf(obj).madeBy); i >= 0 {
			found[obj.ID] = resource.Observation{Attributes: value.Null.With(resource.Show, Marking.Strip(ports[i]))}
		}
	}
	return found, nil
}

func (r routerInterface) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID == "" {
		return nil
	}
	j := jointOf(obj)
	err := api.Outlast(ctx, "router interface", func() error {
		return api.Insist(ctx, func() error {
			id, err := r.Find(ctx, obj)
			if id != "" {
				_, err = r.Routers.Do(ctx, j.request("remove_router_interface"))
			}
			return err
		})
	})
	if !api.Is(err, api.Conflict) {
		return err
	}
	addresses, _ := r.FloatingIPs.Where(ctx, "router_id", j.router) // without them, the refusal still stands
	var blockers []string
	for _, address := range addresses {
		blockers = append(blockers, "floating IP "+address.Get("floating_ip_address").Str())
	}
	return plain.Blocked(err, "router", blockers)
}
