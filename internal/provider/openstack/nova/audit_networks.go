package nova

import (
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const portExtras = "port_extra_properties"

// links is what Neutron holds of some servers.
type links struct {
	*server
	ports     map[string][]value.Value // by server
	addresses map[string]value.Value   // the floating IPs that they name
}

func (s *server) readLinks(ctx context.Context, objs ...resource.Object) (links, error) {
	l := links{server: s, ports: map[string][]value.Value{}}
	ports, err := s.network.Ports.Where(ctx, "device_id", plain.IDs(objs)...)
	if err != nil {
		return l, err
	}
	for _, port := range ports {
		id := port.Get("device_id").Str()
		l.ports[id] = append(l.ports[id], port)
	}
	var named []string
	for _, obj := range objs {
		if named = append(named, floatingIPs(obj.Inputs)...); tagsNICs(obj.Inputs) {
			if l.ports[obj.ID], err = s.taggedPorts(ctx, obj, value.Null); err != nil {
				return l, err
			}
		}
	}
	if len(named) > 0 {
		l.addresses, err = s.network.FloatingIPs.GetAll(ctx, named)
	}
	return l, err
}

// wireAsFound is wire, in which any port that fits will do: one of Nova's that
// somebody has named is still the server's interface.
func wireAsFound(obj resource.Object, ports []value.Value) wiring {
	w := wire(obj, value.Null, ports)
	for i, n := range w.nics {
		at := slices.IndexFunc(ports, func(port value.Value) bool { return n.fits(port) && !slices.Contains(idsOf(w.ports), idOf(port)) })
		if w.ports[i].IsNull() && at >= 0 {
			w.ports[i] = ports[at]
			w.spare = slices.DeleteFunc(w.spare, func(port value.Value) bool { return idOf(port) == idOf(ports[at]) })
		}
	}
	return w
}

// probe compares the interfaces. A port that is there in place of one is reported, and
// a repair detaches it. While none is missing, further ports are others' business.
func (l links) probe(ctx context.Context, a *plain.Audit) error {
	w, wanted := wireAsFound(a.Object, l.ports[a.ID]), a.Inputs.Get("networks")
	if len(w.nics) == 0 {
		return nil
	} else if wanted.IsZero() {
		wanted = allocating("auto")
	}
	var found []value.Value
	for i, n := range w.nics {
		if w.ports[i].IsNull() {
			continue
		}
		entry := wanted.Index(i)
		if n.floats() && l.addresses[n.floatingIP].Get("port_id").Str() != idOf(w.ports[i]) {
			entry = entry.Without("floating_ip")
		}
		own, err := l.auditPort(ctx, a.Object, i, n, w.ports[i])
		if err != nil {
			return err
		}
		for _, drift := range own.Drifts {
			entry = entry.With(portExtras, entry.Get(portExtras).With(drift.Property, drift.Found))
		}
		found = append(found, entry)
	}
	if len(found) < len(w.nics) {
		for _, port := range w.spare {
			found = append(found, value.Null.With("port", port.Get("id")))
		}
	}
	if len(found) == 0 {
		found = allocating("none").Items()
	}
	a.Note(resource.Drift{Property: "networks", Wanted: wanted, Found: value.List(found...), InPlace: true})
	probeGroups(a, w)
	return nil
}

func allocating(mode string) value.Value {
	return value.List(value.Null.With("allocate_network", value.String(mode)))
}

// auditPort compares a port with the settings that its entry gives it.
func (s *server) auditPort(ctx context.Context, obj resource.Object, i int, n nic, port value.Value) (*plain.Audit, error) {
	a := &plain.Audit{Object: s.portFor(obj, i, n, port.Get("network_id").Str()), Current: port}
	a.ID = idOf(port)
	err := s.port.Compare(ctx, a)
	a.Drifts = slices.DeleteFunc(a.Drifts, func(drift resource.Drift) bool { return !n.extras.Has(drift.Property) })
	return a, err
}

// guarded returns the ports that the server's security groups are for.
func (w wiring) guarded() (ports []value.Value) {
	for i, port := range w.ports {
		ownGroups := w.nics[i].port != "" || w.nics[i].extras.Get(plain.ValueSpecs).Has("security_groups")
		if !ownGroups && !port.IsNull() && !value.Equal(port.Get("port_security_enabled"), value.Bool(false)) {
			ports = append(ports, port)
		}
	}
	return ports
}

// probeGroups takes a group for missing if any port lacks it, and for added if any has it.
func probeGroups(a *plain.Audit, w wiring) {
	wanted := securityGroups(a.Object)
	if len(wanted) == 0 {
		return
	}
	found := slices.Clone(wanted)
	for _, port := range w.guarded() {
		held := port.Get("security_groups").Strings()
		found = slices.DeleteFunc(found, func(id string) bool { return slices.Contains(wanted, id) && !slices.Contains(held, id) })
		for _, id := range held {
			if !slices.Contains(wanted, id) && !slices.Contains(found, id) {
				found = append(found, id)
			}
		}
	}
	a.Compare("security_groups", value.Of(wanted), value.Of(found))
}

func (s *server) restoreGroups(ctx context.Context, obj resource.Object) error {
	ports, err := s.taggedPorts(ctx, obj, value.Null)
	if err != nil {
		return err
	}
	wanted := plain.TagSet(value.Of(securityGroups(obj)))
	for _, port := range wireAsFound(obj, ports).guarded() {
		if !plain.SameTags(port.Get("security_groups"), wanted) {
			if err := s.network.Ports.Update(ctx, idOf(port), value.Null.With("security_groups", wanted)); err != nil {
				return err
			}
		}
	}
	return nil
}

// restoreNetworks is rewire for a repair. It detaches only the ports that the plan
// showed, and leaves on the others what the template does not speak of.
func (s *server) restoreNetworks(ctx context.Context, obj resource.Object, found value.Value) error {
	ports, err := s.taggedPorts(ctx, obj, value.Null)
	if err != nil {
		return err
	}
	own, err := s.ownPorts(ctx, obj)
	if err != nil {
		return err
	}
	ports = append(ports, slices.DeleteFunc(own, func(port value.Value) bool { return !port.Get("device_id").IsZero() })...)
	w := wireAsFound(obj, ports)
	for _, port := range w.spare {
		if givenIn(found, port) {
			if err := s.unplug(ctx, obj, port); err != nil {
				return err
			}
		}
	}
	for i, n := range w.nics {
		if err := s.restoreNIC(ctx, obj, i, n, w.ports[i]); err != nil {
			return err
		}
	}
	return s.restoreFloatingIPs(ctx, obj)
}

func (s *server) restoreNIC(ctx context.Context, obj resource.Object, i int, n nic, port value.Value) error {
	if !isAttached(obj, port) {
		return s.plug(ctx, obj, i, n, port)
	}
	a, err := s.auditPort(ctx, obj, i, n, port)
	if err != nil || len(a.Drifts) == 0 {
		return err
	}
	var change resource.Change
	for _, drift := range a.Drifts {
		change.Properties = append(change.Properties, drift.Property)
	}
	_, err = s.port.Update(ctx, a.Object, change)
	return err
}

func (s *server) restoreFloatingIPs(ctx context.Context, obj resource.Object) error {
	ports, err := s.taggedPorts(ctx, obj, value.Null)
	if err != nil {
		return err
	}
	w := wireAsFound(obj, ports)
	for i, n := range w.nics {
		if n.floats() {
			if err := s.network.Associate(ctx, n.floatingIP, idOf(w.ports[i]), n.fixedIP, idsOf(ports)...); err != nil {
				return err
			}
		}
	}
	return nil
}
