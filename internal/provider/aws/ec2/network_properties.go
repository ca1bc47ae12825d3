package ec2

import (
	"errors"
	"net/netip"
	"slices"
	"strings"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func ipv4Block(name string) []resource.Property {
	return blockProperty(name, netip.Addr.Is4, "it must be an IPv4 range, such as 10.0.0.0/24")
}

func ipv6Block(name string) []resource.Property {
	return blockProperty(name, netip.Addr.Is6, "it must be an IPv6 range, such as 2001:db8::/64")
}

func blockProperty(name string, inFamily func(netip.Addr) bool, mistake string) []resource.Property {
	return []resource.Property{{Name: name, Type: resource.String, Check: func(v value.Value) error {
		if block, err := netip.ParsePrefix(v.Str()); err != nil || !inFamily(block.Addr()) {
			return errors.New(mistake)
		}
		return nil
	}}}
}

// canonicalBlock returns a range as EC2 stores it: 10.0.0.5/24 is 10.0.0.0/24. Other text stays as it is.
func canonicalBlock(text string) string {
	if block, err := netip.ParsePrefix(text); err == nil {
		return block.Masked().String()
	}
	return text
}

// blockClaim is the claim on a range within a parent, however the range is written.
func blockClaim(what string, parent, block value.Value, property string) resource.Claim {
	if block.Kind() == value.KindString {
		block = value.String(canonicalBlock(block.Str()))
	}
	return resource.Claim{Key: value.List(value.String(what), parent, block), Property: property}
}

// oneAtMost finds the mistake of giving several of the properties. One that is unknown may yet be absent.
func oneAtMost(inputs value.Value, names ...string) []resource.Problem {
	given := slices.DeleteFunc(api.Pick(inputs, names...).Keys(), func(name string) bool { return inputs.Get(name).IsUnknown() })
	if len(given) < 2 {
		return nil
	}
	return []resource.Problem{{Path: given[1:2], Message: given[0] + " and " + given[1] + " cannot both be set", Hint: "remove one of them"}}
}

// oneAtLeast finds the mistake of giving none of the properties.
func oneAtLeast(inputs value.Value, names ...string) []resource.Problem {
	if api.Pick(inputs, names...).Len() > 0 {
		return nil
	}
	return []resource.Problem{{Message: "it needs " + strings.Join(names, " or ")}}
}

func oneExactly(inputs value.Value, names ...string) []resource.Problem {
	return append(oneAtLeast(inputs, names...), oneAtMost(inputs, names...)...)
}
