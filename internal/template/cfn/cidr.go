package cfn

import (
	"cmp"
	"fmt"
	"math/big"
	"net/netip"

	"anneal/internal/value"
)

const (
	mostSubnets = 256
	ipv6Bits    = 128
)

// cidr cuts the first subnets of one size out of a block.
func cidr(args []value.Value) (value.Value, error) {
	count, countErr := wholeNumber(args[1], "the count", 1, mostSubnets)
	hostBits, bitsErr := wholeNumber(args[2], "the number of host bits", 0, ipv6Bits)
	if err := cmp.Or(want(args[0], "the block", value.KindString), countErr, bitsErr); err != nil || args[0].IsUnknown() {
		return value.Unknown(), err
	}
	block, err := netip.ParsePrefix(args[0].Str())
	if err != nil {
		return value.Null, mistakef("write it like 10.0.0.0/16 or 2001:db8::/56", "%s is not a CIDR block", args[0])
	}
	if value.List(args...).HasUnknown() {
		return value.Unknown(), nil
	}
	length := block.Addr().BitLen() - hostBits
	if spare := length - block.Bits(); spare < 0 || big.NewInt(int64(count-1)).BitLen() > spare {
		return value.Null, mistakef("ask for fewer subnets or fewer host bits, or give a larger block",
			"%s has no room for %s subnets of %s host bits", args[0], args[1], args[2])
	}

	bytes := block.Masked().Addr().AsSlice()
	next, step := new(big.Int).SetBytes(bytes), new(big.Int).Lsh(big.NewInt(1), uint(hostBits))
	subnets := make([]string, count)
	for i := range subnets {
		address, _ := netip.AddrFromSlice(next.FillBytes(bytes))
		subnets[i] = fmt.Sprintf("%s/%d", address, length)
		next.Add(next, step)
	}
	return value.Of(subnets), nil
}
