package state

import (
	"context"
	"time"
)

// Takeover is objects that anneal did not make, on their way into a stack.
type Takeover struct {
	Stack      *Stack
	Definition []byte // becomes the stack's next revision, unless it is nil
	Note       string // for the history

	// Write queues the objects' rows.
	Write func(*Journal)

	// Shortfall says why the objects are not all that the definition asks for, or is "".
	Shortfall string
}

// TakeOver stores all of a takeover, or nothing: a stack with only some of its rows
// would have the rest built a second time. A new stack's definition counts as good
// even if it falls short, since a stack with none is deleted when a run is rolled back.
func (l *Lock) TakeOver(ctx context.Context, t Takeover) error {
	if err := l.secure(ctx); err != nil {
		return err
	}
	return l.store.transact(ctx, func(tx *Store) error {
		within, stack := *l, t.Stack
		within.store, stack.Action = tx, Adopt
		j, err := within.Begin(ctx, stack, t.Definition, nil)
		if err != nil {
			return err
		}
		t.Write(j)
		j.Log(Event{Time: time.Now(), ID: stack.ID, Action: Adopt, Outcome: Complete, Message: t.Note})
		j.enqueue(nil, `UPDATE stacks SET settings = $2 WHERE key = $1`, toJSON(stack.Settings))
		if t.Shortfall == "" || stack.GoodRevision == 0 {
			stack.Outcome = Complete
			if err := j.End(ctx, stack); err != nil || t.Shortfall == "" {
				return err
			}
		}
		stack.Action, stack.Outcome, stack.Reason = Update, Interrupted, t.Shortfall
		j.enqueue(nil, `UPDATE stacks SET action = $2 WHERE key = $1`, stack.Action)
		return j.End(ctx, stack)
	})
}
