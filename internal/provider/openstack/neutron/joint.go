package neutron

import (
	"context"
	"net/http"
	"net/netip"
	"slices"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// To Neutron a router interface is only a port. This file says which port that is.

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
