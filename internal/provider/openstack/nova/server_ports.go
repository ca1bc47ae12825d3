package nova

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// detachPatience bounds a detach, since Nova does not report one that the guest ignores.
// By default it stops asking the guest after 160 seconds.
const detachPatience = 3 * time.Minute

func (s *server) attachedPorts(ctx context.Context, obj resource.Object) ([]value.Value, error) {
	return s.network.Ports.ObserveWhere(ctx, "device_id", obj.ID)
}

// taggedPorts is attachedPorts with their device tags, if the server may have any.
func (s *server) taggedPorts(ctx context.Context, obj resource.Object, before value.Value) ([]value.Value, error) {
	ports, err := s.attachedPorts(ctx, obj)
	if err != nil || !tagsNICs(obj.Inputs) && !tagsNICs(before) {
		return ports, err
	}
	reply, err := s.servers.Do(ctx, api.Request{Path: []string{obj.ID, "os-interface"}, Microversion: withShownTags})
	for _, attachment := range reply.Get("interfaceAttachments").Items() {
		if at := slices.Index(idsOf(ports), attachment.Get("port_id").Str()); at >= 0 {
			ports[at] = ports[at].With(deviceTag, attachment.Get("tag"))
		}
	}
	return ports, err
}

// ownPorts returns the ports that carry the server's marker or were adopted with it, attached or not.
func (s *server) ownPorts(ctx context.Context, obj resource.Object) ([]value.Value, error) {
	if obj.Marker == "" {
		return nil, nil
	}
	var ports []value.Value
	var err error
	if describesPorts(obj) {
		ports, err = s.network.Ports.Own(ctx)
	} else {
		ports, err = s.network.Ports.ObserveWhere(ctx, "description", string(obj.Marker))
	}
	if err != nil {
		return nil, err
	}
	ports = slices.DeleteFunc(ports, func(port value.Value) bool { return !ownedBy(obj, port) || slices.Contains(obj.Parts, idOf(port)) })
	adopted, err := s.network.Ports.Where(ctx, "id", obj.Parts...)
	return append(ports, adopted...), err
}

// describesPorts reports whether a port's description may hold more than the marker.
func describesPorts(obj resource.Object) bool {
	return obj.Inputs.Get("networks").HasUnknown() || slices.ContainsFunc(nicsOf(obj.Inputs), func(n nic) bool { return n.extras.Get(plain.ValueSpecs).Has("description") })
}

func (s *server) deleteOwnPorts(ctx context.Context, obj resource.Object) error {
	ports, err := s.ownPorts(ctx, obj)
	if err != nil {
		return err
	}
	for _, port := range ports {
		if err := s.network.Ports.Delete(ctx, idOf(port)); err != nil {
			return err
		}
	}
	return nil
}

// portFor describes the server's own port for its i'th interface, as an OS::Neutron::Port.
func (s *server) portFor(obj resource.Object, i int, n nic, network string) resource.Object {
	inputs := n.extras.With("network", value.String(network)).
		With("fixed_ips", value.List(value.Of(api.Fields{"subnet": n.subnet, "ip_address": n.fixedIP})))
	if groups := securityGroups(obj); len(groups) > 0 && !value.Equal(n.extras.Get("port_security_enabled"), value.Bool(false)) {
		inputs = inputs.With("security_groups", value.Of(groups))
	}
	return resource.Object{Name: fmt.Sprintf("%s-port-%d", obj.Label, i), Marker: obj.Marker, Inputs: s.port.Schema().WithDefaults(inputs)}
}

func (s *server) createPort(ctx context.Context, obj resource.Object, i int, n nic) (string, error) {
	network := n.network
	if network == "" {
		subnet, err := s.network.Subnets.Need(ctx, n.subnet)
		if err != nil {
			return "", err
		}
		network = subnet.Get("network_id").Str()
	}
	return s.port.Create(ctx, s.portFor(obj, i, n, network))
}

// bootNetworks returns the networks of the creating request, and makes the ports that it names.
func (s *server) bootNetworks(ctx context.Context, obj resource.Object) (networks value.Value, err error) {
	if mode := allocation(obj.Inputs); mode != "" {
		return value.String(mode), nil
	}
	err = api.Insist(ctx, func() error {
		var made []value.Value
		if slices.ContainsFunc(nicsOf(obj.Inputs), nic.needsOwnPort) {
			if made, err = s.ownPorts(ctx, obj); err != nil {
				return err
			}
		}
		var entries []value.Value
		w := wire(obj, value.Null, made)
		for i, n := range w.nics {
			switch {
			case n.automatic():
				continue
			case !w.ports[i].IsNull():
				n.port = idOf(w.ports[i])
			case n.needsOwnPort():
				if n.port, err = s.createPort(ctx, obj, i, n); err != nil {
					return err
				}
			}
			entry := api.Fields{"port": n.port}
			if n.port == "" {
				entry = api.Fields{"uuid": n.network, "fixed_ip": n.fixedIP}
			}
			entry["tag"] = n.tag
			entries = append(entries, withoutEmpty(entry))
		}
		networks = value.List(entries...)
		return nil
	})
	return networks, err
}

// rewire brings the server's interfaces to what networks says. It detaches
// first, since a new port may want the address of an old one.
func (s *server) rewire(ctx context.Context, obj resource.Object, before value.Value) error {
	dropped := slices.DeleteFunc(floatingIPs(before), func(id string) bool { return slices.Contains(floatingIPs(obj.Inputs), id) })
	if err := s.freeFloatingIPs(ctx, obj, dropped); err != nil {
		return err
	}
	ports, err := s.taggedPorts(ctx, obj, before)
	if err != nil {
		return err
	}
	own, err := s.ownPorts(ctx, obj)
	if err != nil {
		return err
	}
	ports = append(ports, slices.DeleteFunc(own, func(port value.Value) bool { return isAttached(obj, port) })...)
	w := wire(obj, before, ports)
	for _, port := range w.spare {
		if err := s.unplug(ctx, obj, port); err != nil {
			return err
		}
	}
	for i, n := range w.nics {
		if err := s.plug(ctx, obj, i, n, w.ports[i]); err != nil {
			return err
		}
	}
	return s.leadFloatingIPs(ctx, obj, before)
}

func isAttached(obj resource.Object, port value.Value) bool {
	return port.Get("device_id").Str() == obj.ID
}

// plug gives an interface its port, as it should be, and attaches it. A new port
// is always our own: one made by Nova at this point would lack the security groups.
func (s *server) plug(ctx context.Context, obj resource.Object, i int, n nic, port value.Value) (err error) {
	id := n.port
	switch {
	case id != "":
	case !port.IsNull():
		id, err = idOf(port), s.adjustPort(ctx, obj, i, n, port)
	case !n.automatic():
		id, err = s.createPort(ctx, obj, i, n)
	}
	if err != nil || isAttached(obj, port) {
		return err
	}
	request := api.Request{
		Method: http.MethodPost, Path: []string{obj.ID, "os-interface"}, Once: true,
		Body: value.Null.With("interfaceAttachment", withoutEmpty(api.Fields{"port_id": id, "tag": n.tag})),
	}
	if n.tag != "" {
		request.Microversion = withAttachTags
	}
	reply, err := s.servers.Do(ctx, request)
	if err != nil || !n.automatic() {
		return err
	}
	if port, err = s.network.Ports.Need(ctx, reply.Get("interfaceAttachment").Get("port_id").Str()); err != nil {
		return err
	}
	return s.adjustPort(ctx, obj, i, n, port)
}

// adjustPort brings a port that is kept to its entry's settings.
func (s *server) adjustPort(ctx context.Context, obj resource.Object, i int, n nic, port value.Value) error {
	wanted := s.portFor(obj, i, n, port.Get("network_id").Str())
	wanted.ID = idOf(port)
	change := resource.Change{Properties: []string{
		"admin_state_up", "allowed_address_pairs", "binding:vnic_type", "port_security_enabled", "propagate_uplink_status", "qos_policy", plain.ValueSpecs,
	}}
	if wanted.Inputs.Has("security_groups") {
		change.Properties = append(change.Properties, "security_groups")
	}
	if ownedBy(obj, port) {
		change.Properties = append(change.Properties, "description")
	}
	_, err := s.port.Update(ctx, wanted, change)
	return err
}

// unplug detaches a port, and deletes it if it is the server's own. Nova deletes those that it made.
func (s *server) unplug(ctx context.Context, obj resource.Object, port value.Value) error {
	if isAttached(obj, port) {
		if err := s.detach(ctx, obj, port); err != nil {
			return err
		}
	}
	if ownedBy(obj, port) {
		return s.network.Ports.Delete(ctx, idOf(port))
	}
	return nil
}

// freePort takes the server's floating IPs off one port.
func (s *server) freePort(ctx context.Context, obj resource.Object, port string) error {
	for _, address := range floatingIPs(obj.Inputs) {
		if err := s.network.Dissociate(ctx, address, port); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) detach(ctx context.Context, obj resource.Object, port value.Value) error {
	if err := s.freePort(ctx, obj, idOf(port)); err != nil {
		return err
	}
	_, err := s.servers.Do(ctx, api.Request{Method: http.MethodDelete, Path: []string{obj.ID, "os-interface", idOf(port)}})
	if err != nil && !api.Is(err, api.Gone) {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, detachPatience,
		fmt.Errorf("port %s is still attached after %s: see that the guest is running and can release a device", idOf(port), detachPatience))
	defer cancel()
	waiting := "port " + idOf(port) + " to leave the server"
	_, err = s.network.Ports.Await(ctx, idOf(port), func(port value.Value) string {
		if isAttached(obj, port) {
			return waiting
		}
		return ""
	})
	if err != nil {
		return err
	}
	// Until Nova forgets the port, deleting this server would take it from its next one.
	_, err = s.settleAnd(ctx, obj, func(current value.Value) string {
		if networkLabel(current, port) != "" {
			return waiting
		}
		return ""
	})
	return err
}

func (s *server) leadFloatingIPs(ctx context.Context, obj resource.Object, before value.Value) error {
	if len(floatingIPs(obj.Inputs)) == 0 {
		return nil
	}
	ports, err := s.taggedPorts(ctx, obj, before)
	if err != nil {
		return err
	}
	w := wire(obj, before, ports)
	for i, n := range w.nics {
		switch {
		case !n.floats():
		case w.ports[i].IsNull():
			return fmt.Errorf("the server has no port for entry %d of its networks, which floating IP %s should lead to", i, n.floatingIP)
		default:
			if err := s.network.Associate(ctx, n.floatingIP, idOf(w.ports[i]), n.fixedIP, idsOf(ports)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// freeFloatingIPs frees those of the addresses that still lead to this server.
func (s *server) freeFloatingIPs(ctx context.Context, obj resource.Object, addresses []string) error {
	if len(addresses) == 0 {
		return nil
	}
	ports, err := s.attachedPorts(ctx, obj)
	if err != nil {
		return err
	}
	for _, address := range addresses {
		if err := s.network.Dissociate(ctx, address, idsOf(ports)...); err != nil {
			return err
		}
	}
	return nil
}

func idsOf(ports []value.Value) []string {
	return value.List(ports...).Transform(func(port value.Value) value.Value { return port.Get("id") }).Strings()
}
