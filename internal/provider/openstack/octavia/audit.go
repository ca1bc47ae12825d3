package octavia

import (
	"cmp"
	"context"
	"slices"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const defaultPool = "default_pool_id"

// poolAuditing also looks at the listener, which is what holds the link between the two.
func (c *client) poolAuditing() plain.Auditing {
	return plain.Auditing{
		Empty:  []string{"tls_enabled", persistence},
		Probes: map[string]plain.Probe{"listener": c.probeListener},
		Restores: map[string]plain.Restore{"listener": func(ctx context.Context, obj resource.Object, _ value.Value) error {
			return c.lead(ctx, obj.Inputs.Get("listener").Str(), obj.ID)
		}},
	}
}

func (c *client) probeListener(ctx context.Context, a *plain.Audit) error {
	id := a.Inputs.Get("listener").Str()
	choosesItself := func(other resource.Object) bool { return other.ID == id && !other.Inputs.Get("default_pool").IsZero() }
	if id == "" || slices.ContainsFunc(a.Stack, choosesItself) {
		return nil
	}
	listener, err := c.listeners.Observe(ctx, id)
	if !listener.IsNull() && listener.Get(defaultPool).Str() != a.ID {
		a.Compare("listener", a.Inputs.Get("listener"), value.Null)
	}
	return err
}

// lead makes a pool a listener's default.
func (c *client) lead(ctx context.Context, listener, pool string) error {
	obj := resource.Object{ID: listener, Inputs: value.Null.With("default_pool", value.String(pool))}
	_, err := c.listener().Update(ctx, obj, resource.Change{Properties: []string{"default_pool"}})
	return err
}

// probePosition goes by the order of the stack's policies: Octavia numbers them from 1,
// whatever was asked for, and moves them up and down as others come and go.
func (c *client) probePosition(ctx context.Context, a *plain.Audit) error {
	if !a.Inputs.Has("position") {
		return nil
	}
	siblings := slices.DeleteFunc(slices.Clone(a.Stack), func(other resource.Object) bool {
		return !other.Inputs.Has("position") || !value.Equal(other.Inputs.Get("listener"), a.Inputs.Get("listener"))
	})
	held, err := c.policies.GetAll(ctx, plain.IDs(siblings))
	siblings = slices.DeleteFunc(siblings, func(other resource.Object) bool { return held[other.ID].IsNull() })
	slices.SortFunc(siblings, func(x, y resource.Object) int { return cmp.Compare(positionOf(held[x.ID]), positionOf(held[y.ID])) })
	if !slices.IsSortedFunc(siblings, func(x, y resource.Object) int { return cmp.Compare(positionOf(x.Inputs), positionOf(y.Inputs)) }) {
		a.CompareGiven("position", a.Current.Get("position"))
	}
	return err
}
