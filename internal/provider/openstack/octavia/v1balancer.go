package octavia

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/nova"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// v1Balancer is, despite its name in Heat, only some members of a pool. Each has
// the marker, and its server's id as its name. Octavia allows an address and port
// once in a pool, so a request that lands late cannot make a member twice.
type v1Balancer struct {
	plain.Needs
	client  *client
	member  v1Member
	servers api.Collection
}

var v1BalancerSchema = resource.Schema{
	Name: "OS::Neutron::LoadBalancer", Doc: "Keeps some servers in a pool of the retired LBaaS v1, as members of an Octavia pool.",
	Dependent: true,
	Caveat:    v1Caveat("builds this as members of an Octavia pool"),
	Properties: []resource.Property{
		v1PoolID,
		{Name: "protocol_port", Type: resource.Integer, Required: true, Check: checkPort, Doc: "The port that the servers serve on."},
		{Name: "members", Type: resource.List, OnChange: resource.Update, Items: &resource.Property{Type: resource.String, Lookup: "nova.server"},
			Doc: "The servers. Each joins with its first_address."},
	},
	Attributes: []resource.Attribute{{Name: resource.Show, ChangesWith: []string{"members"}, Doc: "What Octavia says of each member, by its server's id."}},
	Claims: func(in value.Value) (claims []resource.Claim) {
		for _, server := range in.Get("members").Items() {
			claims = append(claims, plain.Claim("members", "server in pool", in.Get("pool_id"), in.Get("protocol_port"), server)...)
		}
		return claims
	},
}

func (c *client) v1Balancer() v1Balancer {
	member := c.v1Member()
	return v1Balancer{Needs: member.Needed(), client: c, member: member, servers: nova.Servers(c.pools.Session)}
}

func (v1Balancer) Schema() *resource.Schema { return &v1BalancerSchema }

// setID makes up the id of a set of members, which the cloud has none for.
func setID(marker resource.Marker) string { return uuid.NewSHA1(uuid.Nil, []byte(marker)).String() }

func serversIn(inputs value.Value) []string { return plain.TagSet(inputs.Get("members")).Strings() }

func (b v1Balancer) Usage(_ context.Context, inputs value.Value) (resource.Amounts, error) {
	return resource.Amounts{b.client.members.Meter(): int64(inputs.Get("members").Len())}, nil
}

// held returns the object's members by their servers' ids.
func (b v1Balancer) held(ctx context.Context, obj resource.Object) (map[string]value.Value, error) {
	members, err := b.client.members.Under(obj.Inputs.Get("pool_id").Str()).List(ctx, nil)
	held := map[string]value.Value{}
	for _, member := range members {
		if obj.Marker != "" && marking.Of(member) == obj.Marker {
			held[member.Get("name").Str()] = member
		}
	}
	return held, err
}

// asObject returns one of the object's members, for the member type to work on.
func (b v1Balancer) asObject(obj resource.Object, member value.Value) resource.Object {
	return resource.Object{ID: b.client.members.ID(member), Marker: obj.Marker, Inputs: obj.Inputs}
}

// Create adds the first server, so that there is something to find. Finish adds the rest.
func (b v1Balancer) Create(ctx context.Context, obj resource.Object) (string, error) {
	if servers := serversIn(obj.Inputs); len(servers) > 0 {
		if _, err := b.add(ctx, obj, servers[0], nil); err != nil {
			return "", err
		}
	}
	return setID(obj.Marker), nil
}

func (b v1Balancer) Find(ctx context.Context, obj resource.Object) (string, error) {
	held, err := b.held(ctx, obj)
	if len(held) == 0 {
		return "", err
	}
	return setID(obj.Marker), nil
}

func (b v1Balancer) Survey(ctx context.Context, stack string) (ids []string, err error) {
	pools, err := b.client.pools.Own(ctx)
	for _, pool := range pools {
		members, err := b.client.members.Under(b.client.pools.ID(pool)).List(ctx, nil)
		if err != nil {
			return nil, err
		}
		for _, member := range members {
			if marker := marking.Of(member); marker.Names(stack) && !member.Get("name").IsZero() { // no other type names its members
				ids = append(ids, setID(marker))
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// Finish adds before it removes, so that the pool is never left empty.
func (b v1Balancer) Finish(ctx context.Context, obj resource.Object) (value.Value, error) {
	servers := serversIn(obj.Inputs)
	for _, server := range servers {
		if err := api.Insist(ctx, func() error { return b.admit(ctx, obj, server) }); err != nil {
			return value.Null, err
		}
	}
	if err := b.removeExcept(ctx, obj, servers); err != nil {
		return value.Null, err
	}
	held, err := b.held(ctx, obj)
	return describeMembers(held), err
}

func (b v1Balancer) Update(ctx context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	return b.Finish(ctx, obj)
}

// admit sees that a server is a member, and that the member is ready.
func (b v1Balancer) admit(ctx context.Context, obj resource.Object, server string) error {
	held, err := b.held(ctx, obj)
	if err != nil {
		return err
	}
	member, status := b.asObject(obj, held[server]), b.client.members.Status(held[server])
	switch status {
	case "ACTIVE":
		return nil
	case "ERROR", "PENDING_DELETE":
		if err := b.member.Delete(ctx, member); err != nil {
			return err
		}
		fallthrough
	case "":
		if member.ID, err = b.add(ctx, obj, server, held); err != nil {
			return err
		}
	}
	_, err = b.member.Finish(ctx, member)
	return err
}

// add makes a server's member. A server on its way out that had the same address goes first.
func (b v1Balancer) add(ctx context.Context, obj resource.Object, server string, held map[string]value.Value) (id string, err error) {
	address, err := b.addressOf(ctx, server)
	if err != nil {
		return "", err
	}
	for other, member := range held {
		if value.Equal(member.Get("address"), address) && !slices.Contains(serversIn(obj.Inputs), other) {
			if err := b.member.Delete(ctx, b.asObject(obj, member)); err != nil {
				return "", err
			}
		}
	}
	return b.member.Create(ctx, resource.Object{Marker: obj.Marker, Inputs: obj.Inputs.With("address", address).With("name", value.String(server))})
}

// addressOf returns the first address on the network whose name sorts last, as Heat does.
func (b v1Balancer) addressOf(ctx context.Context, id string) (value.Value, error) {
	server, err := b.servers.Need(ctx, id)
	if err != nil {
		return value.Null, err
	}
	networks := server.Get("addresses")
	for _, name := range slices.Backward(slices.Sorted(slices.Values(networks.Keys()))) {
		if addresses := networks.Get(name); addresses.Len() > 0 {
			return addresses.Index(0).Get("addr"), nil
		}
	}
	return value.Null, fmt.Errorf("server %s has no address to join the pool with: give it a network, or take it out of members", id)
}

func (b v1Balancer) removeExcept(ctx context.Context, obj resource.Object, servers []string) error {
	held, err := b.held(ctx, obj)
	for server, member := range held {
		if !slices.Contains(servers, server) {
			if err := b.member.Delete(ctx, b.asObject(obj, member)); err != nil {
				return err
			}
		}
	}
	return err
}

func (b v1Balancer) Delete(ctx context.Context, obj resource.Object) error {
	return b.removeExcept(ctx, obj, nil)
}

// Read takes the object to be gone with its last member, and broken if it lacks some.
func (b v1Balancer) Read(ctx context.Context, objs []resource.Object) (map[string]resource.Observation, error) {
	observations := map[string]resource.Observation{}
	for _, obj := range objs {
		held, err := b.held(ctx, obj)
		if err != nil {
			return nil, err
		}
		seen, servers := resource.Observation{Attributes: describeMembers(held)}, serversIn(obj.Inputs)
		for _, server := range servers {
			if status := b.client.members.Status(held[server]); status == "" || status == "ERROR" {
				seen.Broken = "its pool has no working member for server " + server
			}
		}
		if len(held) > 0 || len(servers) == 0 {
			observations[obj.ID] = seen
		}
	}
	return observations, nil
}

func describeMembers(held map[string]value.Value) value.Value {
	shown := api.Fields{}
	for server, member := range held {
		shown[server] = marking.Strip(member)
	}
	return value.Null.With(resource.Show, value.Of(shown))
}
