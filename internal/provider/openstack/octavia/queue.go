package octavia

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// inTurn runs a write once the load balancer is at rest and no other write of
// ours is ahead of it. The write sees the load balancer, or null if that is gone.
func (c *client) inTurn(ctx context.Context, id string, write func(balancer value.Value) error) error {
	if id == "" {
		return write(value.Null)
	}
	entry, _ := c.queues.LoadOrStore(id, make(chan struct{}, 1))
	turn := entry.(chan struct{})
	if len(turn) > 0 {
		resource.Waiting(ctx, "its turn at the load balancer")
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	balancer, err := c.balancers.Await(ctx, id, func(balancer value.Value) string { return plain.Pending(c.balancers, balancer) })
	if err != nil {
		return err
	}
	return write(balancer)
}

// part is a type whose objects belong to a load balancer.
type part struct{ *plain.Type }

func (c *client) declarePart(name string, t plain.Type) part {
	t.Queue = c.queuePart
	return part{declare(name, t)}
}

// queuePart runs a write to a part when it is its turn at the load balancer.
func (c *client) queuePart(ctx context.Context, obj resource.Object, write func() error) error {
	id, err := c.balancerFor(ctx, obj.Inputs)
	if err != nil {
		return err
	}
	return c.inTurn(ctx, id, func(balancer value.Value) error {
		if c.balancers.Status(balancer) == "ERROR" {
			return &frozenError{id: id, marker: marking.Of(balancer)}
		}
		return write()
	})
}

// Delete leaves a part of our own broken load balancer to go with it. That is
// on its way out, since a broken object is always replaced or deleted.
func (p part) Delete(ctx context.Context, obj resource.Object) error {
	err := p.Type.Delete(ctx, obj)
	if frozen, ok := errors.AsType[*frozenError](err); ok && plain.Kin(obj, frozen.id, frozen.marker) {
		return nil
	}
	return err
}

// frozenError is a load balancer in ERROR. Octavia answers for it as for a busy one, but for ever.
type frozenError struct {
	id     string
	marker resource.Marker
}

func (e *frozenError) Error() string {
	return fmt.Sprintf("load balancer %s is in state ERROR, and takes no change to its parts: replace it, or have an administrator fail it over", e.id)
}

// balancerFor returns the load balancer that a part's inputs lead to, or "" if what they name is gone.
func (c *client) balancerFor(ctx context.Context, inputs value.Value) (string, error) {
	if id := inputs.Get("loadbalancer").Str(); id != "" {
		return id, nil
	}
	if id := inputs.Get("listener").Str(); id != "" {
		return c.balancerAbove(ctx, c.listeners, id)
	}
	if id := inputs.Get("l7policy").Str(); id != "" {
		return c.balancerAbove(ctx, c.policies, id)
	}
	return c.balancerAbove(ctx, c.pools, cmp.Or(inputs.Get("pool").Str(), inputs.Get("pool_id").Str(), inputs.Get("default_pool").Str()))
}

func (c *client) balancerAbove(ctx context.Context, parents api.Collection, id string) (string, error) {
	if known, ok := c.balancerOf.Load(id); ok {
		return known.(string), nil
	}
	parent, err := parents.Get(ctx, id)
	balancer := cmp.Or(idsIn(parent, "loadbalancers")...)
	if listener := parent.Get("listener_id").Str(); listener != "" { // a policy names only that
		balancer, err = c.balancerAbove(ctx, c.listeners, listener)
	}
	if balancer != "" {
		c.balancerOf.Store(id, balancer)
	}
	return balancer, err
}
