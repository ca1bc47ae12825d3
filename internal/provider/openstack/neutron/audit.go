package neutron

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var subnetAuditing = plain.Auditing{
	Empty: []string{"host_routes"},
	Probes: map[string]plain.Probe{
		"dns_nameservers": func(_ context.Context, a *plain.Audit) error { // guests ask them in order
			wanted, held := a.Inputs.Get("dns_nameservers"), a.Current.Get("dns_nameservers")
			same := slices.EqualFunc(slices.DeleteFunc(wanted.Items(), value.Value.IsZero), held.Items(), func(a, b value.Value) bool {
				return value.Equal(plain.Align(a, b), a)
			})
			if !same {
				a.Note(resource.Drift{Property: "dns_nameservers", Found: held, InPlace: true})
			}
			return nil
		},
	},
}

var subnetPoolAuditing = plain.Auditing{Probes: map[string]plain.Probe{
	"prefixes": func(_ context.Context, a *plain.Audit) error { // Neutron merges those that adjoin
		wanted, held := a.Inputs.Get("prefixes"), a.Current.Get("prefixes")
		if shrinks(held, wanted) {
			a.Note(resource.Drift{Property: "prefixes", Found: held, Irreparable: "Neutron takes no address out of a pool; add the new ones to the template"})
		}
		return nil
	},
}}

var portAuditing = plain.Auditing{
	Mutable: []string{"mac_address"},
	Probes: map[string]plain.Probe{
		"fixed_ips": probeFixedIPs,
		"dns_name":  inLowerCase("dns_name"),
		"no_fixed_ips": func(_ context.Context, a *plain.Audit) error {
			if a.Inputs.Get("no_fixed_ips").Bool() {
				a.CompareGiven("no_fixed_ips", value.Bool(a.Current.Get("fixed_ips").IsZero()))
			}
			return nil
		},
		"device_owner": func(_ context.Context, a *plain.Audit) error {
			if device := a.Current.Get("device_id"); device.IsZero() || value.Equal(device, a.Inputs.Get("device_id")) { // else a server or router has taken it, and says so
				a.CompareGiven("device_owner", a.Current.Get("device_owner"))
			}
			return nil
		},
	},
}

// inLowerCase is for a DNS name, which Neutron stores so.
func inLowerCase(property string) plain.Probe {
	return func(_ context.Context, a *plain.Audit) error {
		if held := a.Current.Get(property); a.Current.Has(property) && !strings.EqualFold(held.Str(), a.Inputs.Get(property).Str()) {
			a.CompareGiven(property, held)
		}
		return nil
	}
}

func probeFixedIPs(_ context.Context, a *plain.Audit) error {
	var wanted, held []value.Value
	for _, ip := range a.Inputs.Get("fixed_ips").Items() {
		if entries := slices.DeleteFunc(ip.Entries(), func(e value.Entry) bool { return e.Value.IsZero() }); len(entries) > 0 {
			wanted = append(wanted, value.Map(entries...))
		}
	}
	for _, ip := range a.Current.Get("fixed_ips").Items() {
		ip = value.Null.With("subnet", ip.Get("subnet_id")).With("ip_address", ip.Get("ip_address"))
		if !isAutoconfigured(ip) || plain.Among(value.List(wanted...), value.List(ip)).Len() > 0 {
			held = append(held, ip)
		}
	}
	if len(wanted) > 0 {
		a.Compare("fixed_ips", value.List(wanted...), value.List(held...))
	}
	return nil
}

// isAutoconfigured reports whether an address is one that Neutron derives from the
// MAC address, as it does unasked on each SLAAC subnet of the network.
func isAutoconfigured(ip value.Value) bool {
	address, _ := netip.ParseAddr(ip.Get("ip_address").Str())
	bytes := address.As16()
	return address.Is6() && bytes[11] == 0xff && bytes[12] == 0xfe
}

var probeShared = unlessGranted("shared", "shared", "access_as_shared")

var networkAuditing = plain.Auditing{Probes: map[string]plain.Probe{
	"dns_domain":      inLowerCase("dns_domain"),
	"shared":          probeShared,
	"router_external": unlessGranted("router_external", "router:external", "access_as_external"),
}}

// unlessGranted is for a flag that Neutron also sets when an RBAC policy lets others use the object.
func unlessGranted(property, field, action string) plain.Probe {
	return func(_ context.Context, a *plain.Audit) error {
		grants := func(other resource.Object) bool {
			return other.Inputs.Get("object_id").Str() == a.ID && other.Inputs.Get("action").Str() == action
		}
		if a.Inputs.Get(property).Bool() || !slices.ContainsFunc(a.Stack, grants) {
			a.CompareGiven(property, a.Current.Get(field))
		}
		return nil
	}
}

var routerAuditing = plain.Auditing{Unread: []string{"distributed", "ha"}, Probes: map[string]plain.Probe{
	gateway: probeGateway,
	plain.ValueSpecs: func(_ context.Context, a *plain.Audit) error { // other resources add routes of their own
		a.CompareSpecs(Marking.Strip(a.Current).With("routes", plain.Among(a.Inputs.Get(plain.ValueSpecs).Get("routes"), a.Current.Get("routes"))))
		return nil
	},
}}

// keepOthersRoutes makes a repair add the routes that are missing, and take none away.
func keepOthersRoutes(_ context.Context, edit plain.Edit) (value.Value, error) {
	if !edit.Fields.Has("routes") || !slices.Contains(edit.Change.Repairs, plain.ValueSpecs) {
		return edit.Fields, nil
	}
	return edit.Fields.With("routes", value.List(routesOf(edit.Current).with(routesOf(edit.Fields))...)), nil
}

// probeGateway leaves out the addresses that Neutron adds, one for each IP version.
func probeGateway(_ context.Context, a *plain.Audit) error {
	const addresses = "external_fixed_ips"
	info := a.Current.Get(gateway)
	wanted := withoutBlanks(a.Inputs.Get(gateway))
	if !wanted.Has("network") {
		return nil
	}
	ips := info.Get(addresses).Transform(func(ip value.Value) value.Value { return ip.Without("subnet_id").With("subnet", ip.Get("subnet_id")) })
	if among := plain.Among(wanted.Get(addresses), ips); among.Len() == wanted.Get(addresses).Len() {
		ips = among
	}
	a.Compare(gateway, wanted, info.With("network", info.Get("network_id")).With(addresses, ips))
	return nil
}

// withoutBlanks drops, at every depth, the keys of a map that are null or "".
func withoutBlanks(v value.Value) value.Value {
	if v = v.Transform(withoutBlanks); v.Kind() != value.KindMap {
		return v
	}
	return value.Map(slices.DeleteFunc(v.Entries(), func(e value.Entry) bool { return e.Value.IsNull() || value.Text(e.Value) == "" })...)
}

var trunkAuditing = plain.Auditing{Probes: map[string]plain.Probe{
	subPorts: func(_ context.Context, a *plain.Audit) error {
		wanted := a.Inputs.Get(subPorts)
		var ours []value.Value
		for _, sub := range a.Current.Get(subPorts).Items() {
			if carries(wanted, sub) {
				ours = append(ours, value.Null.With("port", sub.Get("port_id")).
					With("segmentation_type", sub.Get("segmentation_type")).With("segmentation_id", sub.Get("segmentation_id")))
			}
		}
		a.Note(resource.Drift{Property: subPorts, Found: plain.Align(wanted, value.List(ours...))})
		return nil
	},
}}

var forwardingAuditing = plain.Auditing{Probes: map[string]plain.Probe{
	"internal_port": func(_ context.Context, a *plain.Audit) error {
		a.CompareGiven("internal_port", a.Current.Get("internal_port_id"))
		a.Compare("internal_port_number", innerNumber(a.Inputs), a.Current.Get("internal_port"))
		return nil
	},
}}

func (u unique) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	return u.declared.Audit(ctx, objs, stack)
}

// Audit looks at the address that it leads to. With another port, the association is gone.
func (as association) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	found, err := hostsByObject(ctx, as.FloatingIPs, objs, "floatingip_id")
	if err != nil {
		return nil, err
	}
	return plain.AuditAll(ctx, objs, stack, found, func(_ context.Context, a *plain.Audit) error {
		a.CompareGiven(fixedIPAddress.Name, a.Current.Get(fixedIPAddress.Name))
		return nil
	})
}

// Audit finds the routes that a set has lost. With its last one, it is gone.
func (r *routeOwner) Audit(ctx context.Context, objs, stack []resource.Object) (map[string][]resource.Drift, error) {
	found, err := hostsByObject(ctx, r.Routers, objs, r.router)
	if err != nil {
		return nil, err
	}
	return plain.AuditAll(ctx, objs, stack, found, func(_ context.Context, a *plain.Audit) error {
		if a.Inputs.Has("routes") {
			a.Note(resource.Drift{Property: "routes", Found: value.List(r.wanted(a.Inputs).within(routesOf(a.Current))...)})
		}
		return nil
	})
}
