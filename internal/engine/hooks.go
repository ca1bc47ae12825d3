package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/state"
)

// A hook pauses a step until someone clears it with a signal. That signal is kept
// until the run has an outcome, so a resumed run does not pause there again.

const hookPoll = 500 * time.Millisecond

func (t *tree) hooksOf(n *node) []string {
	if t.template.Hooks == nil {
		return nil
	}
	return t.template.Hooks(strings.Split(string(n.address), resource.Separator))
}

// deleteHooks are stored with an object, since a delete has no template.
func (t *tree) deleteHooks(n *node) []string {
	return slices.DeleteFunc(t.hooksOf(n), func(hook string) bool { return !strings.HasSuffix(hook, "-delete") })
}

// pauseNode waits at the node's hook for creating or updating, if it has one. when is "pre" or "post".
// As in Heat, an update pauses even at a resource that it does not change.
func (t *tree) pauseNode(ctx context.Context, n *node, when string) error {
	hook, scaling := when+"-update", t.request.Scale != nil || t.request.Operation != nil && t.request.Operation.Adjustment != nil
	switch {
	case t.undoing:
		return nil
	case n.planned == state.Create:
		hook = when + "-create"
	case n.planned == "" && (scaling || t.stack.Action != state.Update || n.step.keep != nil && n.step.keep.ours):
		return nil
	}
	return t.pause(ctx, n.event(), t.hooksOf(n), hook)
}

func (r *run) pause(ctx context.Context, step state.Event, hooks []string, hook string) error {
	if !slices.Contains(hooks, hook) {
		return nil
	}
	event := state.Event{Address: step.Address, Type: step.Type, ID: step.ID, Action: state.Hook, Message: hook}
	for paused := false; ; paused = true {
		cleared, err := r.Store.Signalled(ctx, r.stack.ID, state.HookReceiver(step.Address, hook))
		switch {
		case cleared && paused:
			r.announce(event, state.Complete)
			return nil
		case cleared:
			return nil
		case err == nil && !paused:
			r.announce(event, state.InProgress)
			err = r.journal.Commit(ctx)
		}
		if err == nil {
			err = sleep(ctx, hookPoll)
		}
		if err != nil {
			return fmt.Errorf("%s: %w, waiting for the hook %s to be cleared", step.Address, stopped(ctx, err), hook)
		}
	}
}
