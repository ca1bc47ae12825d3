package nova

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// nic is one entry of a server's networks.
type nic struct {
	network, subnet, port, floatingIP, tag string
	fixedIP, extras                        value.Value
}

// allocation returns "none" or "auto" if that is all that networks says.
func allocation(inputs value.Value) string {
	return inputs.Get("networks").Index(0).Get("allocate_network").Str()
}

// nicsOf returns the interfaces that a server should have. Where the choice is
// Nova's, that is one with nothing set.
func nicsOf(inputs value.Value) []nic {
	entries := inputs.Get("networks").Items()
	switch {
	case allocation(inputs) == "none":
		return nil
	case len(entries) == 0:
		return []nic{{}}
	}
	nics := make([]nic, len(entries))
	for i, entry := range entries {
		nics[i] = nic{
			network: entry.Get("network").Str(), subnet: entry.Get("subnet").Str(), port: entry.Get("port").Str(),
			floatingIP: entry.Get("floating_ip").Str(), fixedIP: entry.Get("fixed_ip"), extras: entry.Get("port_extra_properties"),
			tag: entry.Get("tag").Str(),
		}
	}
	return nics
}

// deviceTag is the key under which taggedPorts adds to a port the tag that Nova has for it.
const deviceTag = "device tag"

func tagsNICs(inputs value.Value) bool {
	return slices.ContainsFunc(nicsOf(inputs), func(n nic) bool { return n.tag != "" })
}

func (n nic) automatic() bool { return n.network == "" && n.subnet == "" && n.port == "" }

func (n nic) floats() bool { return n.floatingIP != "" }

// needsOwnPort reports whether it asks for more than Nova can give a port.
func (n nic) needsOwnPort() bool { return n.port == "" && (n.subnet != "" || !n.extras.IsZero()) }

func (n nic) mac() string { return n.extras.Get("mac_address").Str() }

// fits reports whether a port can serve as this interface.
func (n nic) fits(port value.Value) bool {
	if port.Has(deviceTag) && port.Get(deviceTag).Str() != n.tag {
		return false
	}
	if n.port != "" {
		return n.port == idOf(port)
	}
	return (n.network == "" || n.network == port.Get("network_id").Str()) &&
		(n.subnet == "" || neutron.OnSubnet(port, n.subnet)) &&
		(n.fixedIP.IsZero() || neutron.HasAddress(port, n.fixedIP.Str())) &&
		(n.mac() == "" || strings.EqualFold(n.mac(), port.Get("mac_address").Str())) &&
		n.extras.Get("no_fixed_ips").Bool() == port.Get("fixed_ips").IsZero()
}

// choosiness is lower for an interface that fewer ports fit.
func (n nic) choosiness() int {
	return slices.Index([]bool{n.port != "", !n.fixedIP.IsZero() || n.mac() != "", n.subnet != "", n.network != "", true}, true)
}

func idOf(port value.Value) string { return port.Get("id").Str() }

func floatingIPs(inputs value.Value) (ids []string) {
	for _, n := range nicsOf(inputs) {
		if n.floats() {
			ids = append(ids, n.floatingIP)
		}
	}
	return ids
}

func givenIn(inputs, port value.Value) bool {
	return slices.ContainsFunc(nicsOf(inputs), func(n nic) bool { return n.port == idOf(port) })
}

func ownedBy(obj resource.Object, port value.Value) bool {
	return obj.Marker != "" && neutron.Marking.Of(port) == obj.Marker || slices.Contains(obj.Parts, idOf(port))
}

// wiring pairs a server's interfaces with the ports that it has.
type wiring struct {
	nics  []nic
	ports []value.Value // one for each interface; null if it has none yet
	spare []value.Value // those that the template put there and no longer wants
}

// wire works out the pairs. A port that someone else attached is in neither list.
//
// With ports A (10.0.0.5) and B (10.0.0.6) on one network, and the entries
// [{network}, {network, fixed_ip: 10.0.0.5}], the second chooses first, so both keep a port.
func wire(obj resource.Object, before value.Value, ports []value.Value) wiring {
	w := wiring{nics: nicsOf(obj.Inputs)}
	w.ports = make([]value.Value, len(w.nics))
	given := func(port value.Value) bool { return givenIn(obj.Inputs, port) || givenIn(before, port) }
	made := func(port value.Value) bool {
		return !given(port) && (ownedBy(obj, port) || madeByNova(port, obj.Inputs) || !before.IsNull() && madeByNova(port, before))
	}
	order := make([]int, len(w.nics))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return w.nics[a].choosiness() - w.nics[b].choosiness() })
	free := slices.SortedFunc(slices.Values(ports), func(a, b value.Value) int { // the oldest first, on every run
		return cmp.Or(cmp.Compare(a.Get("created_at").Str(), b.Get("created_at").Str()), cmp.Compare(idOf(a), idOf(b)))
	})
	for _, i := range order {
		n := w.nics[i]
		if at := slices.IndexFunc(free, func(port value.Value) bool { return n.fits(port) && (n.port != "" || made(port)) }); at >= 0 {
			w.ports[i] = free[at]
			free = slices.Delete(free, at, at+1)
		}
	}
	// A port of this stack that neither list names was attached by an update that stopped.
	w.spare = slices.DeleteFunc(free, func(port value.Value) bool {
		return !made(port) && !given(port) && !plain.Kin(obj, idOf(port), neutron.Marking.Of(port))
	})
	return w
}

// madeByNova reports whether a port looks like one that Nova made for these
// inputs. Such a port carries no marker, but neither a name nor a description.
func madeByNova(port, inputs value.Value) bool {
	return port.Get("name").IsZero() && port.Get("description").IsZero() && slices.ContainsFunc(nicsOf(inputs), func(n nic) bool {
		return n.automatic() || n.port == "" && (n.network == port.Get("network_id").Str() || neutron.OnSubnet(port, n.subnet))
	})
}
