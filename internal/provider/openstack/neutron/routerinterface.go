package neutron

import (
	"context"
	"fmt"
	"net/http"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var routerInterfaceSchema = resource.Schema{
	Name: RouterInterfaceType, Doc: "Joins a subnet to a router.",
	Dependent: true,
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
	plain.Immutable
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
	return showing(port).Attributes, err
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
			found[obj.ID] = showing(ports[i])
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
	return plain.Blocked(err, "router interface", r.trafficThrough(ctx, port))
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
