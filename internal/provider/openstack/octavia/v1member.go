package octavia

import (
	"context"
	"strings"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// memberSubnetTag begins the tag in which a pool keeps the subnet of its members.
// LBaaS v1 had that on the pool, and Octavia has it on each member.
const memberSubnetTag = "member-subnet="

type v1Member struct {
	part
	client *client
}

func (c *client) v1Member() v1Member {
	member := c.member()
	member.Parent = "pool_id"
	member.Declared = resource.Schema{
		Name: "OS::Neutron::PoolMember", Doc: "An address and port in a pool of the retired LBaaS v1, built on Octavia.",
		Caveat:     v1Caveat("builds this as a member of an Octavia pool"),
		Properties: append(borrow(member, "address", "protocol_port", "weight", "admin_state_up"), v1PoolID),
		Attributes: append(member.Declared.Attributes, v1AdminState, v1TenantID,
			resource.Attribute{Name: "protocol_port", Doc: "The port that serves."},
			resource.Attribute{Name: "weight", Doc: "Its share of new connections."}),
		Claims: func(in value.Value) []resource.Claim { return claimMember(in.Get("pool_id"), in) },
	}
	member.Related = map[string]plain.Relation{"pool_id": inputNamed("pool_id"), "tenant_id": plain.Field("project_id")}
	member.Shape = func(inputs, fields value.Value) value.Value {
		for _, derived := range []string{"subnet_id", "name"} {
			if inputs.Has(derived) {
				fields = fields.With(derived, inputs.Get(derived))
			}
		}
		return fields
	}
	return v1Member{part{plain.Declare(*member.Type)}, c}
}

// Create puts the member on the subnet that its pool was given.
func (m v1Member) Create(ctx context.Context, obj resource.Object) (string, error) {
	pool, err := m.client.pools.Observe(ctx, obj.Inputs.Get("pool_id").Str())
	if err != nil {
		return "", err
	}
	for _, tag := range pool.Get("tags").Strings() {
		if subnet, ok := strings.CutPrefix(tag, memberSubnetTag); ok {
			obj.Inputs = obj.Inputs.With("subnet_id", value.String(subnet))
		}
	}
	return m.part.Create(ctx, obj)
}
