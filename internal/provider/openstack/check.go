package openstack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"anneal/internal/check"
	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/value"
)

// ReadNetworks is a check.ReadOpenStack. It asks only Neutron and Octavia.
func (c *Cloud) ReadNetworks(ctx context.Context, clues []string) (*check.OpenStack, error) {
	r := networkReader{Client: neutron.NewClient(c.session)}
	model := check.NewOpenStack()

	ports := slices.Concat(r.where(ctx, r.Ports, "id", clues), r.where(ctx, r.Ports, "device_id", clues))
	around := slices.Concat(clues, fields(ports, "network_id"), fields(r.where(ctx, r.Subnets, "id", clues), "network_id"))
	var inner []string // an external network may hold every project's ports, and says nothing of ours
	for _, network := range r.where(ctx, r.Networks, "id", around) {
		id, external := network.Get("id").Str(), network.Get("router:external").Bool()
		model.Networks[id] = &check.Network{External: external, Foreign: network.Get("project_id").Str() != c.ProjectID()}
		if !external {
			inner = append(inner, id)
		}
	}
	for _, subnet := range r.where(ctx, r.Subnets, "network_id", slices.Collect(maps.Keys(model.Networks))) {
		model.Subnets[subnet.Get("id").Str()] = &check.NeutronSubnet{Network: subnet.Get("network_id").Str(), IPv6: subnet.Get("ip_version").Int() == 6}
	}

	// A server may have its way out on another network.
	ports = append(ports, r.where(ctx, r.Ports, "network_id", inner)...)
	servers := fields(slices.DeleteFunc(slices.Clone(ports), func(port value.Value) bool { return checkPort(port).Server == "" }), "device_id")
	ports = append(ports, r.where(ctx, r.Ports, "device_id", slices.DeleteFunc(servers, func(id string) bool { return slices.Contains(clues, id) }))...)
	routers := slices.Clone(clues)
	for _, port := range ports {
		model.Ports[port.Get("id").Str()] = checkPort(port)
		routers = append(routers, checkPort(port).Router)
	}
	if r.err == nil && !lacks(c.session.Offers(ctx, api.Need{Service: api.Neutron, Extension: "router"})) {
		for _, router := range r.where(ctx, r.Routers, "id", routers) {
			model.Routers[router.Get("id").Str()] = &check.Router{Gateway: !router.Get("external_gateway_info").Get("network_id").IsZero()}
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	model.NoOctavia = c.whyNoOctavia(ctx)
	return model, context.Cause(ctx)
}

func lacks(err error) bool {
	_, lacking := errors.AsType[*api.LackError](err)
	return lacking
}

func (c *Cloud) whyNoOctavia(ctx context.Context) string {
	_, err := api.Briefly(ctx, func(ctx context.Context) (any, error) { return nil, c.session.Probe(ctx, api.Octavia) })
	if lack, lacking := errors.AsType[*api.LackError](err); lacking {
		return lack.What
	}
	if err != nil {
		return fmt.Sprintf("it does not serve this project (%v)", err)
	}
	return ""
}

// networkReader asks nothing more after its first failure.
type networkReader struct {
	*neutron.Client
	err error
}

func (r *networkReader) where(ctx context.Context, collection api.Collection, field string, values []string) (objects []value.Value) {
	if r.err == nil {
		values = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(values))), func(text string) bool { return text == "" })
		objects, r.err = collection.Where(ctx, field, values...)
	}
	return objects
}

func fields(objects []value.Value, name string) []string {
	texts := make([]string, len(objects))
	for i, object := range objects {
		texts[i] = object.Get(name).Str()
	}
	return texts
}

func checkPort(port value.Value) *check.Port {
	p := &check.Port{Subnets: fields(port.Get("fixed_ips").Items(), "subnet_id")}
	switch owner, device := port.Get("device_owner").Str(), port.Get("device_id").Str(); {
	case strings.HasPrefix(owner, "compute:"):
		p.Server = device
	case strings.HasPrefix(owner, "network:router_interface"), owner == "network:ha_router_replicated_interface":
		p.Router = device
	}
	return p
}
