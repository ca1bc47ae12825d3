package heat

import (
	"cmp"

	"anneal/internal/provider/builtin"
	"anneal/internal/provider/openstack/nova"
	"anneal/internal/state"
	"anneal/internal/value"
)

func (c *call) showMetadata() error {
	f, err := c.resource()
	if err != nil {
		return err
	}
	metadata, err := c.declaredMetadata(f)
	if err != nil {
		return err
	}
	if f.Object != nil && !nova.AgentSettings(f.Object.Object).IsZero() {
		offers, err := c.software().Offers(c.ctx, f.Object.ID)
		if err != nil {
			return err
		}
		metadata = forAgent(metadata, f.Object, c.answerable(offers))
	}
	return c.ok(object{"metadata": metadata})
}

// declaredMetadata returns what the template gives a resource.
func (c *call) declaredMetadata(f namedResource) (value.Value, error) {
	outline, err := c.inspect(f.around)
	if outline == nil {
		return value.Map(), err
	}
	for _, r := range outline.Resources() {
		if r.Address == f.Address {
			return known(r.Metadata), nil
		}
	}
	return value.Map(), nil
}

func forAgent(metadata value.Value, server *state.Object, offers value.Value) value.Value {
	return metadata.With("os-collect-config", nova.AgentSettings(server.Object)).With("deployments", offers)
}

// answerable shows a writer the URLs at which offers are answered, which allow no more than a token does. Other secrets stay masked.
func (c *call) answerable(offers value.Value) value.Value {
	return offers.Transform(func(offer value.Value) value.Value {
		return offer.With("inputs", offer.Get("inputs").Transform(func(input value.Value) value.Value {
			if c.caller.Writer && input.Get("name").Str() == builtin.SignalInput {
				return input.Reveal()
			}
			return input
		}))
	})
}

// pollMetadata answers os-collect-config, in a guest.
func (c *call) pollMetadata(target builtin.Target) error {
	top, server, err := target.Open(c.ctx, c.Store)
	if server == nil || nova.AgentSettings(server.Object).IsZero() {
		return cmp.Or[error](err, errWrongSecret)
	}
	offers, err := builtin.Software{Store: c.Store, Scope: top.Scope}.Offers(c.ctx, server.ID)
	if err != nil {
		return err
	}
	return c.ok(forAgent(value.Null, server, offers).Reveal())
}
