package heat

import (
	"cmp"
	"encoding/json"

	"anneal/internal/engine"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// markUnhealthy marks all that a nested stack or a group holds, since only objects can be replaced.
func (c *call) markUnhealthy() error {
	f, err := c.resource()
	if err != nil {
		return err
	}
	why, err := c.unhealthyReason()
	if err != nil {
		return err
	}
	event := state.Event{Address: f.Address, Type: f.Type, ID: physicalID(f.Standing), Action: state.Check, Outcome: state.Complete, Message: "marked healthy"}
	if why != "" {
		event.Outcome, event.Message = state.Failed, why
	}
	err = c.Store.Amend(c.ctx, f.around.top, func(in *state.Inbox) error {
		if in.Stack.Outcome == state.InProgress {
			return busy(in.Stack)
		}
		if err := engine.CheckReplaceable(in.Stack, f.Address); err != nil && why != "" {
			return forProtection(err)
		}
		for _, at := range f.roster.all {
			if o := at.Object; o != nil && o.Form == state.Plain && o.OnDelete != template.External && f.Address.Holds(at.Address) {
				if err := in.MarkUnhealthy(c.ctx, o, why); err != nil {
					return err
				}
			}
		}
		return in.Note(c.ctx, event)
	})
	if err != nil {
		return err
	}
	return c.ok(json.RawMessage("null"))
}

// unhealthyReason reads the body of a mark. It gives "" for one that says healthy.
func (c *call) unhealthyReason() (string, error) {
	body, err := c.body()
	switch mark := body.Get("mark_unhealthy"); {
	case err != nil:
		return "", err
	case mark.Kind() != value.KindBool || body.Without("mark_unhealthy", "resource_status_reason").Len() > 0:
		return "", badRequest("the body must have mark_unhealthy, as true or false, and besides that only resource_status_reason")
	case !mark.Bool():
		return "", nil
	default:
		return cmp.Or(body.Get("resource_status_reason").Str(), "marked unhealthy"), nil
	}
}
