package nova

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/source"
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
	found := map[string]resource.Observation{}
	for _, obj := range objs {
		if current, ok := servers[obj.ID]; ok {
			found[obj.ID] = resource.Observation{
				Attributes: attributes(obj, current, portsOf[obj.ID]),
				Broken:     value.Redact(s.fault(current), obj.Inputs),
			}
		}
	}
	return found, nil
}

func (s *server) describe(ctx context.Context, obj resource.Object, current value.Value) (value.Value, error) {
	ports, err := s.attachedPorts(ctx, obj)
	return attributes(obj, current, ports), err
}

func attributes(obj resource.Object, current value.Value, ports []value.Value) value.Value {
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
		"os_collect_config": api.Fields{}, resource.Show: show,
	})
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

// Fetch reads an OnDemand attribute, and follows the rest of the path into it.
func (s *server) Fetch(ctx context.Context, obj resource.Object, path []value.Value) (value.Value, error) {
	if path[0].Str() == "addresses" {
		addresses, err := s.addresses(ctx, obj)
		return addresses.At(path[1:]...), err
	}
	kinds := slices.Sorted(maps.Keys(consoleProtocols))
	if len(path) > 1 {
		kind := value.Text(path[1])
		if !slices.Contains(kinds, kind) {
			return value.Null, fmt.Errorf("there is no console of kind %s; %s", path[1], source.Suggest(kind, kinds))
		}
		kinds = []string{kind}
	}
	urls := value.Map()
	for _, kind := range kinds {
		url, err := s.console(ctx, obj, kind)
		if err != nil {
			return value.Null, err
		}
		urls = urls.With(kind, url)
	}
	return urls.At(path[1:]...), nil
}

func (s *server) addresses(ctx context.Context, obj resource.Object) (value.Value, error) {
	current, err := s.servers.Need(ctx, obj.ID)
	if err != nil {
		return value.Null, err
	}
	ports, err := s.attachedPorts(ctx, obj)
	if err != nil {
		return value.Null, err
	}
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

var consoleProtocols = map[string]string{
	"novnc": "vnc", "xvpvnc": "vnc", "spice-html5": "spice", "rdp-html5": "rdp", "serial": "serial", "webmks": "mks",
}

// console returns a URL that lets its holder in, or null if Nova offers none of the kind.
func (s *server) console(ctx context.Context, obj resource.Object, kind string) (value.Value, error) {
	if err := s.servers.Session.Require(ctx, api.Nova, withConsoles); err != nil {
		return value.Null, err
	}
	reply, err := s.servers.Do(ctx, api.Request{
		Method: http.MethodPost, Path: []string{obj.ID, "remote-consoles"}, Microversion: withConsoles,
		Body: value.Of(api.Fields{"remote_console": api.Fields{"protocol": consoleProtocols[kind], "type": kind}}),
	})
	if api.Is(err, api.Refused) || api.Is(err, api.Conflict) { // not offered, or not while the server is stopped
		return value.Null, nil
	}
	return reply.Get("remote_console").Get("url").AsSecret(), err
}
