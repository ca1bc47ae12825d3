package neutron

import (
	"context"
	"net/netip"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/value"
)

// restoreAddressPlan works out the default gateway and pools, which Neutron does
// only when it creates a subnet. But as in Heat, taking either out of a template leaves the subnet with none.
func restoreAddressPlan(_ context.Context, edit plain.Edit) (value.Value, error) {
	fields := edit.Fields
	if !edit.Touches("gateway_ip", "allocation_pools") {
		return fields, nil
	}
	cidr, err := netip.ParsePrefix(edit.Current.Get("cidr").Str())
	if err != nil {
		return value.Null, err
	}
	removed := func(property string) bool {
		return !edit.Inputs.Has(property) && !edit.Change.Before.Get(property).IsZero()
	}
	gateway := edit.Inputs.Get("gateway_ip")
	if removed("gateway_ip") {
		fields = fields.With("gateway_ip", value.Null)
	} else if gateway.IsNull() {
		gateway = edit.Current.Get("gateway_ip")
		if edit.Touches("gateway_ip") {
			gateway = value.String(cidr.Masked().Addr().Next().String())
			fields = fields.With("gateway_ip", gateway)
		}
	}
	if removed("allocation_pools") {
		fields = fields.With("allocation_pools", value.List())
	} else if !edit.Inputs.Has("allocation_pools") {
		address, _ := netip.ParseAddr(gateway.Str()) // with no gateway, none is left out
		fields = fields.With("allocation_pools", poolsAround(cidr, address))
	}
	return fields, nil
}

// poolsAround returns every host address of a range but the gateway: for
// 10.0.0.0/24 and 10.0.0.9, .1 to .8 and .10 to .254.
func poolsAround(cidr netip.Prefix, gateway netip.Addr) value.Value {
	bytes := cidr.Addr().AsSlice()
	for bit := cidr.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	first := cidr.Masked().Addr().Next()
	last, _ := netip.AddrFromSlice(bytes)
	if last.Is4() {
		last = last.Prev() // the broadcast address
	}
	spans := [][2]netip.Addr{{first, last}}
	if cidr.Contains(gateway) && !gateway.Less(first) && !last.Less(gateway) {
		spans = [][2]netip.Addr{{first, gateway.Prev()}, {gateway.Next(), last}}
	}
	var pools []any
	for _, span := range spans {
		if !span[1].Less(span[0]) {
			pools = append(pools, api.Fields{"start": span[0].String(), "end": span[1].String()})
		}
	}
	return value.Of(pools)
}
