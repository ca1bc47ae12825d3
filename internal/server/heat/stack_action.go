package heat

import (
	"encoding/json"
	"strings"

	"anneal/internal/state"
)

var cancellations = map[string]state.Cancellation{"cancel_update": state.CancelAndRollBack, "cancel_without_rollback": state.CancelAndKeep}

func (c *call) act() error {
	top, err := c.topStack()
	if err != nil {
		return err
	}
	body, err := c.body()
	if err != nil {
		return err
	}
	switch asked := strings.Join(body.Keys(), ","); state.Action(asked) {
	case state.Check, state.Suspend, state.Resume:
		err = c.enqueuePlain(top, state.Action(asked), func(in *state.Inbox) error { return admitAction(in.Stack, state.Action(asked)) })
	default:
		if cancellations[asked] == "" {
			return badRequest("the body must name one action: check, suspend, resume, cancel_update or cancel_without_rollback")
		}
		err = c.cancel(top, cancellations[asked])
	}
	if err != nil {
		return err
	}
	return c.ok(json.RawMessage("null"))
}

func admitAction(top *state.Stack, action state.Action) error {
	switch {
	case top.Outcome == state.InProgress:
		return busy(top)
	case action == state.Check && top.Suspended():
		return suspended(top)
	case action == state.Resume && top.Action != state.Suspend && top.Action != state.Resume:
		return notSupported("stack %s is %s, and only a suspended one can be resumed", top.Name, status(top.Action, top.Outcome))
	default:
		return nil
	}
}

func (c *call) cancel(top *state.Stack, how state.Cancellation) error {
	return c.Store.Amend(c.ctx, top, func(in *state.Inbox) error {
		switch stack := in.Stack; {
		case stack.Outcome == state.InProgress && len(in.Operations) == 0:
			return notSupported("stack %s is being changed from a command line; stop it there", stack.Name)
		case stack.Outcome != state.InProgress || stack.Action != state.Create && stack.Action != state.Update:
			return notSupported("stack %s is %s, and only a create or an update under way can be cancelled", stack.Name, status(stack.Action, stack.Outcome))
		}
		for _, op := range in.Operations {
			if err := in.Cancel(c.ctx, op, how); err != nil {
				return err
			}
		}
		return nil
	})
}
