package ec2

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// pool is one family of an interface's further addresses, which a template either lists or counts.
type pool struct {
	service            service
	list, field, count string

	held     func(types.NetworkInterface) []string
	assign   func(ctx context.Context, id string, addresses []string, count *int32) error
	unassign func(ctx context.Context, id string, addresses []string) error
}

func (s service) ipv4Pool() pool {
	return pool{
		service: s, list: "PrivateIpAddresses", field: "PrivateIpAddress", count: "SecondaryPrivateIpAddressCount", held: secondaryAddresses,
		assign: func(ctx context.Context, id string, addresses []string, count *int32) error {
			return api.Err(s.AssignPrivateIpAddresses(ctx, &ec2.AssignPrivateIpAddressesInput{NetworkInterfaceId: &id, PrivateIpAddresses: addresses, SecondaryPrivateIpAddressCount: count}))
		},
		unassign: func(ctx context.Context, id string, addresses []string) error {
			return api.Err(s.UnassignPrivateIpAddresses(ctx, &ec2.UnassignPrivateIpAddressesInput{NetworkInterfaceId: &id, PrivateIpAddresses: addresses}))
		},
	}
}

func (s service) ipv6Pool() pool {
	return pool{
		service: s, list: "Ipv6Addresses", field: "Ipv6Address", count: "Ipv6AddressCount",
		held: func(n types.NetworkInterface) (addresses []string) {
			for _, address := range n.Ipv6Addresses {
				addresses = append(addresses, aws.ToString(address.Ipv6Address))
			}
			return addresses
		},
		assign: func(ctx context.Context, id string, addresses []string, count *int32) error {
			return api.Err(s.AssignIpv6Addresses(ctx, &ec2.AssignIpv6AddressesInput{NetworkInterfaceId: &id, Ipv6Addresses: addresses, Ipv6AddressCount: count}))
		},
		unassign: func(ctx context.Context, id string, addresses []string) error {
			return api.Err(s.UnassignIpv6Addresses(ctx, &ec2.UnassignIpv6AddressesInput{NetworkInterfaceId: &id, Ipv6Addresses: addresses}))
		},
	}
}

func secondaryAddresses(n types.NetworkInterface) []string {
	addresses := []string{}
	for _, address := range n.PrivateIpAddresses {
		if !aws.ToBool(address.Primary) {
			addresses = append(addresses, aws.ToString(address.PrivateIpAddress))
		}
	}
	return addresses
}

func (p pool) step() plain.Step[types.NetworkInterface] {
	return plain.Step[types.NetworkInterface]{Properties: []string{p.list, p.count}, Apply: func(ctx context.Context, e interfaceEdit) error {
		held := p.held(e.Current)
		surplus, missing, lacking := p.compare(e, held)
		var err error
		if len(surplus) > 0 {
			err = p.unassign(ctx, e.ID, surplus)
		}
		if len(missing) > 0 && err == nil {
			err = p.assign(ctx, e.ID, missing, nil)
		}
		if lacking > 0 && err == nil {
			err = p.assign(ctx, e.ID, nil, new(int32(lacking)))
		}
		if err != nil && !errors.Is(err, resource.ErrOutcomeUnknown) {
			return err
		}
		// A repeat that counted from a stale read would assign too many.
		return cmp.Or(p.service.outwaitLag(ctx, "its addresses to show", func() (bool, error) {
			listed, err := p.service.listNetworkInterfaces(ctx, filter("network-interface-id", e.ID))
			return len(listed) > 0 && len(p.held(listed[0])) == len(held)-len(surplus)+len(missing)+lacking, err
		}), err)
	}}
}

// compare returns the addresses to give up, those to ask for by name, and how many more to ask for.
// Nothing tells whose a counted address is, so no more go than the template's count has shrunk by.
func (p pool) compare(e interfaceEdit, held []string) (surplus, missing []string, lacking int) {
	wanted, dropped := p.named(e.Inputs.Get(p.list).Items()), p.named(e.Dropped(p.list))
	var counted []string
	for _, address := range held {
		switch {
		case slices.Contains(wanted, address):
		case slices.Contains(dropped, address):
			surplus = append(surplus, address)
		default:
			counted = append(counted, address)
		}
	}
	count, most := int(e.Inputs.Get(p.count).Int()), 0
	for _, earlier := range e.Earlier(p.count) {
		most = max(most, int(earlier.Int()))
	}
	excess := max(0, min(len(counted), most)-count)
	missing = slices.DeleteFunc(wanted, func(address string) bool { return slices.Contains(held, address) })
	return append(surplus, counted[len(counted)-excess:]...), missing, max(0, count-len(counted))
}

// named returns the addresses in a template's list as EC2 spells them, less the primary one.
func (p pool) named(items []value.Value) (addresses []string) {
	for _, item := range items {
		if !item.Get("Primary").Bool() {
			addresses = append(addresses, canonicalAddress(item.Get(p.field).Str()))
		}
	}
	return addresses
}
