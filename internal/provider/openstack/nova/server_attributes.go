package nova

import (
	"context"
	"maps"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const macField = "OS-EXT-IPS-MAC:mac_addr"

// Read takes one list of servers and one of their ports.
func (s *server) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	servers, err := s.collection(objs...).GetAll(ctx, plain.IDs(objs))
	if err != nil {
		return nil, err
	}
	ports, err := s.network.Ports.Where(ctx, "device_id", slices.Sorted(maps.Keys(servers))...)
	if err != nil {
		return nil, err
	}
	portsOf := map[string][]value.Value{}
	for _, port := range ports {
		id := port.Get("device_id").Str()
		portsOf[id] = append(portsOf[id], port)
	}
	return plain.ObserveAll(objs, servers, func(obj resource.Object, current value.Value) (resource.Observation, error) {
		attributes, err := s.attributes(ctx, obj, current, portsOf[obj.ID])
		seen := resource.Observation{Attributes: attributes, Leaving: current.Get(taskState).Str() == "deleting", Zone: current.Get(zoneField).Str()}
		if s.failed(current) {
			seen.Broken = s.fault(ctx, obj, current).Error()
		}
		return seen, err
	})
}

func (s *server) describe(ctx context.Context, obj resource.Object, current value.Value) (value.Value, error) {
	ports, err := s.attachedPorts(ctx, obj)
	if err != nil {
		return value.Null, err
	}
	return s.attributes(ctx, obj, current, ports)
}

func (s *server) attributes(ctx context.Context, obj resource.Object, current value.Value, ports []value.Value) (value.Value, error) {
	addresses, err := s.addresses(ctx, current, ports)
	if err != nil {
		return value.Null, err
	}
	networks := current.Get("addresses").Transform(func(addresses value.Value) value.Value {
		return addresses.Transform(func(address value.Value) value.Value { return address.Get("addr") })
	})
	first := value.String("")
	for _, label := range slices.Sorted(slices.Values(networks.Keys())) {
		if addresses := networks.Get(label); addresses.Len() > 0 {
			first = addresses.Index(0)
		}
	}
	tags := value.List()
	if hasTags(obj) {
		tags = plain.TagSet(current.Get("tags"))
	}
	// Whether these were read depends on the microversion, and so on the other servers read with this one.
	show := current.Without("tags", "locked", "description", "host_status").With("metadata", current.Get("metadata").Without(markerKey))
	return value.Of(api.Fields{
		"name": current.Get("name"), "first_address": first, "networks": alsoByID(networks, current, ports),
		"accessIPv4": current.Get("accessIPv4"), "accessIPv6": current.Get("accessIPv6"),
		"instance_name": current.Get("OS-EXT-SRV-ATTR:instance_name"), "tags": tags,
		"os_collect_config": AgentSettings(obj), "addresses": addresses, resource.Show: show,
	}), nil
}

// networkLabel returns the name under which Nova lists a port's addresses, or "".
func networkLabel(current, port value.Value) string {
	for label, addresses := range current.Get("addresses").All() {
		if slices.ContainsFunc(addresses.Items(), func(address value.Value) bool { return isOn(address, port) }) {
			return label
		}
	}
	return ""
}

func isOn(address, port value.Value) bool {
	return strings.EqualFold(address.Get(macField).Str(), port.Get("mac_address").Str())
}

// alsoByID repeats each entry of a map by network name under that network's id.
// Networks may share a name, so each id gets only the addresses of its own ports.
func alsoByID(byName, current value.Value, ports []value.Value) value.Value {
	byID := map[string][]value.Value{}
	for label, addresses := range current.Get("addresses").All() {
		for i, address := range addresses.Items() {
			if at := slices.IndexFunc(ports, func(port value.Value) bool { return isOn(address, port) }); at >= 0 {
				id := ports[at].Get("network_id").Str()
				byID[id] = append(byID[id], byName.Get(label).Index(i))
			}
		}
	}
	entries := byName.Entries()
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		entries = append(entries, value.Entry{Key: id, Value: value.List(byID[id]...)})
	}
	return value.Map(entries...)
}

// addresses adds to each of Nova's fixed addresses what Neutron knows of it.
func (s *server) addresses(ctx context.Context, current value.Value, ports []value.Value) (value.Value, error) {
	details := make([]value.Value, len(ports))
	for i, port := range ports {
		subnets, err := s.network.SubnetsOf(ctx, port)
		if err != nil {
			return value.Null, err
		}
		network, err := s.network.NetworkOf(ctx, port)
		if err != nil {
			return value.Null, err
		}
		details[i] = value.Of(api.Fields{"port": idOf(port), "subnets": subnets, "network": network})
	}
	byName := current.Get("addresses").Transform(func(addresses value.Value) value.Value {
		return addresses.Transform(func(address value.Value) value.Value {
			at := slices.IndexFunc(ports, func(port value.Value) bool { return isOn(address, port) })
			if at < 0 || address.Get("OS-EXT-IPS:type").Str() == "floating" {
				return address.With("port", value.Null)
			}
			return value.Map(append(address.Entries(), details[at].Entries()...)...)
		})
	})
	return alsoByID(byName, current, ports), nil
}
