package ec2

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// addressBlock is a range of either family that is associated with a VPC or a subnet.
type addressBlock struct {
	id, cidr *string
	phase    plain.Phase
	why      string

	pool, borderGroup string
	source            types.IpSource
	visibility        types.Ipv6AddressAttribute
	subnet            types.Subnet // if it is a subnet's
}

func (b addressBlock) state() (plain.Phase, string) { return b.phase, b.why }

func (b addressBlock) isHeld() bool { return b.phase == plain.Ready || b.phase == plain.Pending }

func (b addressBlock) is(cidr value.Value) bool {
	return canonicalBlock(aws.ToString(b.cidr)) == canonicalBlock(cidr.Str())
}

// isSpent reports whether the association failed, and so has nothing to undo.
func (b addressBlock) isSpent() bool { return b.phase == plain.Broken }

func describeBlock(_ resource.Object, b addressBlock) map[string]any {
	return map[string]any{"Id": b.id, "IpSource": b.source, "Ipv6AddressAttribute": b.visibility}
}

func indexBlocks(blocks []addressBlock) map[string]addressBlock {
	return plain.Index(blocks, func(b addressBlock) *string { return b.id })
}
