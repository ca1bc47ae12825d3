package neutron

import (
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// PortExtras are the properties that a server can also set on a port of its own.
var PortExtras = []resource.Property{
	plain.AdminStateUp, qosPolicy, valueSpecs,
	{Name: "mac_address", Type: resource.String, Check: plain.CheckMAC, Doc: "Its hardware address; by default Neutron picks one."},
	{Name: "allowed_address_pairs", Type: resource.List, OnChange: resource.Update, Doc: "Other addresses that it may send from.",
		Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
			{Name: "ip_address", Type: resource.String, Required: true, Check: plain.CheckIPOrCIDR, Doc: "An address, or a range."},
			{Name: "mac_address", Type: resource.String, Check: plain.CheckMAC, Doc: "The hardware address; by default the port's."},
		}}},
	{Name: "binding:vnic_type", Type: resource.String, Default: "normal", OnChange: resource.Update, Doc: "The kind of device that backs it.",
		Allowed: []any{"normal", "direct", "macvtap", "direct-physical", "baremetal", "virtio-forwarder", "smart-nic", "vdpa", "remote-managed"}},
	{Name: "port_security_enabled", Type: resource.Boolean, OnChange: resource.Update, Doc: "Whether it filters traffic; by default as its network says."},
	{Name: "propagate_uplink_status", Type: resource.Boolean, OnChange: resource.Update, Doc: "Whether an SR-IOV port follows its physical link's state."},
	{Name: "no_fixed_ips", Type: resource.Boolean, Default: false, OnChange: resource.Update, Doc: "Gives it no address."},
}

// Port is OS::Neutron::Port. Servers use it for the ports that they own.
type Port struct{ *plain.Type }

// Port returns the type.
func (c *Client) Port() Port {
	byAddress := []string{"fixed_ips", "no_fixed_ips"}
	return Port{declare(plain.Type{
		Collection: c.Ports,
		Features:   append(PortExtraFeatures(), extension(securityGroups, "security_groups"), extension(dns, "dns_name")),
		Declared: resource.Schema{
			Name: "OS::Neutron::Port", Kind: "neutron.port", Doc: "A place on a network, with its addresses.",
			Properties: append([]resource.Property{
				plain.Name, tags,
				{Name: "network", OldNames: []string{"network_id"}, Type: resource.String, Required: true, Lookup: "neutron.network", Doc: "The network it is on."},
				{Name: "fixed_ips", Type: resource.List, OnChange: resource.Update, Doc: "Its addresses; by default Neutron picks them.",
					Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
						{Name: "subnet", OldNames: []string{"subnet_id"}, Type: resource.String, Lookup: "neutron.subnet", Doc: "The subnet to take one from."},
						{Name: "ip_address", Type: resource.String, Check: plain.CheckIP, Doc: "The address."},
					}}},
				{Name: "security_groups", Type: resource.List, OnChange: resource.Update, Doc: "Its security groups; if unset, the project's default one.",
					Items: &resource.Property{Type: resource.String, Lookup: "neutron.security_group"}},
				{Name: "device_id", Type: resource.String, Default: "", OnChange: resource.Update, Doc: "The id of what uses it."},
				{Name: "device_owner", Type: resource.String, Default: "", OnChange: resource.Update, Doc: "The kind of thing that uses it."},
				{Name: "dns_name", Type: resource.String, OnChange: resource.Update, Doc: "Its host name in DNS."},
				{Name: "replacement_policy", Type: resource.String, Default: "AUTO", OnChange: resource.Update, Doc: "When to replace it.",
					Refused: "anneal replaces a port only when a change needs it; remove the property"},
			}, PortExtras...),
			Attributes: []resource.Attribute{
				{Name: "name", Doc: "Its name."},
				{Name: "status", ChangesWith: []string{"*"}, Doc: "Its state, such as ACTIVE."},
				{Name: "admin_state_up", Doc: "Whether it is switched on."},
				{Name: "tenant_id", Doc: "The project that owns it."},
				{Name: "network_id", Doc: "The id of its network."},
				{Name: "mac_address", Doc: "Its hardware address."},
				{Name: "fixed_ips", ChangesWith: byAddress, Doc: "Its addresses, each with ip_address and subnet_id."},
				{Name: "device_id", Doc: "The id of what uses it."},
				{Name: "device_owner", Doc: "The kind of thing that uses it."},
				{Name: "security_groups", ChangesWith: []string{"port_security_enabled"}, Doc: "The ids of its security groups."},
				{Name: "allowed_address_pairs", Doc: "Other addresses that it may send from."},
				{Name: "port_security_enabled", Doc: "Whether it filters traffic."},
				{Name: "qos_policy_id", ChangesWith: []string{"qos_policy", plain.ValueSpecs}, Doc: "The id of its QoS policy."},
				{Name: "dns_assignment", ChangesWith: append([]string{"dns_name"}, byAddress...), Doc: "The DNS name of each address."},
				{Name: "propagate_uplink_status", Doc: "Whether it follows its physical link's state."},
				{Name: "subnets", ChangesWith: byAddress, Doc: "The whole subnet of each address."},
				{Name: "network", Doc: "Its whole network."},
			},
			Validate: func(in value.Value) []resource.Problem { return plain.NotBoth(in, "fixed_ips", "no_fixed_ips") },
			Claims:   portClaims,
			After:    append([]resource.Ordering{afterSame(SubnetType, "network", "network")}, afterGuarantees...),
		},
		Rename:   map[string]string{"network": "network_id", "subnet": "subnet_id", "qos_policy": "qos_policy_id"},
		Reset:    map[string]any{"device_id": "", "device_owner": "", "dns_name": "", "allowed_address_pairs": []any{}, "propagate_uplink_status": false},
		Unsent:   []string{"no_fixed_ips", "replacement_policy"},
		Shape:    shapeAddresses,
		Amend:    c.restorePortDefaults,
		Auditing: portAuditing,
		Blockers: func(_ context.Context, port value.Value) ([]string, error) {
			if !isInterface(port) {
				return nil, nil
			}
			return []string{"an interface of router " + port.Get("device_id").Str()}, nil
		},
		Related: map[string]plain.Relation{
			"subnets": func(ctx context.Context, _ resource.Object, port value.Value) (value.Value, error) {
				return c.SubnetsOf(ctx, port)
			},
			"network": func(ctx context.Context, _ resource.Object, port value.Value) (value.Value, error) {
				return c.NetworkOf(ctx, port)
			},
		},
	})}
}

func portClaims(in value.Value) []resource.Claim {
	claims := plain.Claim("mac_address", MACAddress, in.Get("network"), in.Get("mac_address"))
	for _, ip := range in.Get("fixed_ips").Items() {
		claims = append(claims, ClaimAddress("fixed_ips", in.Get("network"), ip.Get("subnet"), ip.Get("ip_address"))...)
	}
	return claims
}

// To a template an empty list of addresses means any; to Neutron it means none.
func shapeAddresses(inputs, fields value.Value) value.Value {
	addresses := slices.DeleteFunc(fields.Get("fixed_ips").Items(), value.Value.IsZero)
	if len(addresses) == 0 && !inputs.Get("no_fixed_ips").Bool() {
		return fields.Without("fixed_ips")
	}
	return fields.With("fixed_ips", value.List(addresses...))
}

// CanRelease is false of the MAC address, which only an administrator may change.
func (Port) CanRelease(claim resource.Claim, _ resource.Observation) bool {
	what, _ := plain.Claimed(claim)
	return what != MACAddress
}

// Release gives up one address.
func (p Port) Release(ctx context.Context, obj resource.Object, claim resource.Claim) error {
	_, address := plain.Claimed(claim)
	port, err := p.Collection.Get(ctx, obj.ID)
	if err != nil || !HasAddress(port, address) {
		return err
	}
	kept := slices.DeleteFunc(port.Get("fixed_ips").Items(), func(ip value.Value) bool { return sameAddress(ip.Get("ip_address").Str(), address) })
	return p.Collection.Update(ctx, obj.ID, value.Null.With("fixed_ips", value.List(kept...)))
}

// NetworkOf returns a port's network, as an attribute shows it.
func (c *Client) NetworkOf(ctx context.Context, port value.Value) (value.Value, error) {
	network, err := c.Networks.Recent(ctx, port.Get("network_id").Str())
	return Marking.Strip(network), err
}

// SubnetsOf returns the subnet of each of a port's addresses, as an attribute shows it.
func (c *Client) SubnetsOf(ctx context.Context, port value.Value) (value.Value, error) {
	subnets := port.Get("fixed_ips").Items()
	for i, ip := range subnets {
		subnet, err := c.Subnets.Recent(ctx, ip.Get("subnet_id").Str())
		if err != nil {
			return value.Null, err
		}
		subnets[i] = Marking.Strip(subnet)
	}
	return value.List(subnets...), nil
}
