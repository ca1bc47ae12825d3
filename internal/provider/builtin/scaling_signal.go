package builtin

import (
	"context"
	"math"
	"slices"
	"time"

	"anneal/internal/state"
	"anneal/internal/value"
)

// adjust decides on a signal to a scaling policy. Signals to one stack are decided one at
// a time, and one that is accepted shuts out the rest until its cooldown is over.
func (s Signal) adjust(ctx context.Context, in *state.Inbox) (Receipt, error) {
	policy := s.Object.Inputs
	group, err := in.ObjectOf(ctx, in.Stack, policy.Get("auto_scaling_group_id").Str())
	if err != nil {
		return Receipt{}, err
	}
	if group == nil || group.Type != autoScalingGroupSchema.Name {
		return reject("its auto_scaling_group_id names no %s of this stack", autoScalingGroupSchema.Name)
	}
	if why := s.obstacle(in, group); why != "" {
		return ignore("%s", why)
	}
	switch until, err := cooldownEnd(ctx, in, group); {
	case err != nil:
		return Receipt{}, err
	case time.Now().Before(until):
		return ignore("%s is in its cooldown until %s", group.Address, until.UTC().Format(time.RFC3339))
	}

	size, low, high := int64(group.Private.Get("members").Len()), group.Properties.Get("min_size").Int(), group.Properties.Get("max_size").Int()
	wanted := max(low, min(high, adjusted(size, policy)))
	if wanted == size {
		return ignore("%s stays at the size %d; its bounds are %d and %d", group.Address, size, low, high)
	}
	cooldown := policy.Get("cooldown")
	if cooldown.IsNull() {
		cooldown = group.Properties.Get("cooldown")
	}
	err = in.Add(ctx, &state.Operation{Action: state.Update, Rollback: true, Adjustment: &state.Adjustment{
		Policy: s.Address, Group: group.ID, Size: int(wanted), Cooldown: seconds(cooldown),
	}})
	if err != nil {
		return Receipt{}, err
	}
	receipt, _ := accept("%s goes from %d members to %d", group.Address, size, wanted)
	receipt.Queued = true
	return receipt, nil
}

// obstacle says why a group cannot be scaled now. A scaling runs the whole stored
// definition with nobody watching, so that must be one that has worked.
func (s Signal) obstacle(in *state.Inbox, group *state.Object) string {
	stack := in.Stack
	switch status := state.Status(stack.Action, stack.Outcome); {
	case s.Unscalable != "":
		return s.Unscalable
	case slices.ContainsFunc(in.Operations, func(op *state.Operation) bool { return op.Adjustment != nil && op.Adjustment.Group == group.ID }):
		return string(group.Address) + " is being scaled already"
	case len(in.Operations) > 0 && !slices.ContainsFunc(in.Operations, func(op *state.Operation) bool { return op.Adjustment == nil }):
		return "" // it waits for another group's scaling
	case stack.Outcome == state.InProgress:
		return "the stack is " + status
	case !stack.Settled():
		return "the stack is " + status + ", and needs an update that completes first"
	default:
		return ""
	}
}

// cooldownEnd goes by the last scaling or, if the group has been made or changed since, by the group's own cooldown.
func cooldownEnd(ctx context.Context, in *state.Inbox, group *state.Object) (time.Time, error) {
	memo, err := in.Memo(ctx, in.Stack, group.ID)
	if err != nil {
		return time.Time{}, err
	}
	changed, err := in.LastChange(ctx, in.Stack, group.Address)
	if own := changed.Add(seconds(group.Properties.Get("cooldown"))); changed.After(memo.Since) && own.After(memo.Until) {
		return own, err
	}
	return memo.Until, err
}

func seconds(v value.Value) time.Duration {
	return time.Duration(max(0, min(v.Float(), math.MaxInt32)) * float64(time.Second))
}

// adjusted returns the size that a policy asks for, before the bounds.
func adjusted(size int64, policy value.Value) int64 {
	amount := max(-1e9, min(1e9, policy.Get("scaling_adjustment").Float()))
	switch policy.Get("adjustment_type").Str() {
	case "exact_capacity":
		return int64(amount)
	case "change_in_capacity":
		return size + int64(amount)
	}
	change := float64(size) * amount / 100
	step := math.Trunc(math.Abs(change))
	if change != 0 {
		step = max(step, 1)
	}
	return size + int64(math.Copysign(max(step, policy.Get("min_adjustment_step").Float()), amount))
}
