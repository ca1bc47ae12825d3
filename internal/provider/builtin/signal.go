package builtin

import (
	"context"
	"fmt"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// Receipt says what came of a signal. Reason holds no secret.
type Receipt struct {
	Accepted bool   `json:"accepted"`
	Reason   string `json:"reason"`

	Mistaken bool `json:"-"` // it is refused for a fault of its sender, and not for coming at the wrong time
	Queued   bool `json:"-"` // it has added an operation, which someone has to carry out
}

func accept(format string, args ...any) (Receipt, error) {
	return Receipt{Accepted: true, Reason: fmt.Sprintf(format, args...)}, nil
}

func ignore(format string, args ...any) (Receipt, error) {
	return Receipt{Reason: fmt.Sprintf(format, args...)}, nil
}

func reject(format string, args ...any) (Receipt, error) {
	return Receipt{Mistaken: true, Reason: fmt.Sprintf(format, args...)}, nil
}

// Signal is one message to one resource.
type Signal struct {
	Stack   *state.Stack
	Address resource.Address
	Object  *state.Object // nil if the resource has none yet
	Body    []byte        // JSON, or nothing

	Trusted bool // its sender may change the stack, and so clear hooks
	Repeat  bool // an alarm has sent it before, so being ignored is not worth another event

	// Unscalable, if set, is why nobody could carry out a scaling of this stack.
	Unscalable string
}

// Send stores a signal's effect and its event, both or neither, before it returns.
func (s Signal) Send(ctx context.Context, store *state.Store) (receipt Receipt, err error) {
	err = store.Amend(ctx, s.Stack, func(in *state.Inbox) error {
		if receipt, err = s.receive(ctx, in); err != nil || s.Repeat && !receipt.Accepted {
			return err
		}
		event := state.Event{Address: s.Address, Action: state.Signal, Outcome: state.Complete, Message: receipt.Reason}
		if s.Object != nil {
			event.Type, event.ID = s.Object.Type, s.Object.ID
		}
		if !receipt.Accepted {
			event.Outcome, event.Message = state.Failed, "refused: "+receipt.Reason
		}
		return in.Note(ctx, event)
	})
	return receipt, err
}

func (s Signal) receive(ctx context.Context, in *state.Inbox) (Receipt, error) {
	body, err := value.ParseJSON(s.Body)
	unreadable := err != nil && len(s.Body) > 0 || !body.IsNull() && body.Kind() != value.KindMap
	var typeName string
	if s.Object != nil {
		typeName = s.Object.Type
	}
	switch {
	case body.Has("unset_hook") && s.Trusted:
		return s.clearHook(ctx, in, body.Get("unset_hook").Str())
	case body.Has("unset_hook"):
		return reject("a signal URL cannot clear a hook")
	case s.Object == nil:
		return reject("it has not been made")
	case in.Stack.Suspended():
		return ignore("the stack is suspended")
	case typeName == scalingPolicySchema.Name: // whatever an alarm says in the body
		return s.adjust(ctx, in)
	case unreadable:
		return reject("the body must be a JSON object, or empty")
	case isHandle(typeName):
		return report(ctx, in, s.Object, body)
	case typeName == softwareDeploymentType || typeName == structuredDeploymentType:
		return Software{in.Store, in.Stack.Scope}.answer(ctx, s.Object.ID, body)
	default:
		return reject("%s takes no signals; scaling policies, wait condition handles and deployments do", typeName)
	}
}

func (s Signal) clearHook(ctx context.Context, in *state.Inbox, hook string) (Receipt, error) {
	waits, err := in.Waits(ctx, in.Stack)
	if err != nil {
		return Receipt{}, err
	}
	if !slices.ContainsFunc(waits, func(at *state.Standing) bool { return at.Address == s.Address && at.Hook == hook && hook != "" }) {
		return reject("it is not paused at the hook %q", brief(hook))
	}
	if err := in.Deliver(ctx, state.HookReceiver(s.Address, hook), "", value.Null); err != nil {
		return Receipt{}, err
	}
	return accept("the hook %s may be passed", hook)
}

// brief cuts a sender's text down to what fits in an event.
func brief(text string) string {
	const most = 300
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return text
}
