package state

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"anneal/internal/resource"
)

// Protection forbids deleting or replacing what is at an address or within it. With no address that is the whole stack.
type Protection struct {
	Address resource.Address `json:"address"`
	Since   time.Time        `json:"since"`
}

// Protections are those of one stack.
type Protections []Protection

// Covering returns the protections that hold for an address.
func (ps Protections) Covering(address resource.Address) Protections {
	return slices.DeleteFunc(slices.Clone(ps), func(p Protection) bool { return !p.Address.Holds(address) })
}

// Within returns the protections of an address and of what it holds.
func (ps Protections) Within(address resource.Address) Protections {
	return slices.DeleteFunc(slices.Clone(ps), func(p Protection) bool { return !address.Holds(p.Address) })
}

// Departure is a move or a forget that no completed run has caught up with.
type Departure struct {
	From     resource.Address `json:"from"`
	To       resource.Address `json:"to,omitempty"` // "" if it was forgotten
	Revision int              `json:"revision"`     // of the stack, at the time
}

// Editor changes a stack's rows outside any run.
type Editor struct{ *Inbox }

// Edit runs work on the locked stack. All of its writes are on disk when it returns, or none. It needs no key.
func (l *Lock) Edit(ctx context.Context, stack *Stack, work func(Editor) error) error {
	if err := l.hold.verify(); err != nil {
		return err
	}
	return l.store.Amend(ctx, stack, func(in *Inbox) error {
		ours, err := in.row(ctx, []any{new(int64)}, `UPDATE stacks SET epoch = epoch + 1 WHERE key = $1 AND epoch = $2 RETURNING key`, stack.key, stack.epoch)
		if err != nil {
			return err
		} else if !ours {
			return ErrFenced
		}
		return work(Editor{in})
	})
}

// Place stores an object's address and dependencies.
func (e Editor) Place(ctx context.Context, o *Object) error {
	return e.exec(ctx, `UPDATE objects SET address = $3, depends_on = $4 WHERE stack = $1 AND key = $2`, e.Stack.key, o.Key, o.Address, toJSON(o.DependsOn))
}

// Drop takes an object out of the stack.
func (e Editor) Drop(ctx context.Context, o *Object) error {
	return e.exec(ctx, `DELETE FROM objects WHERE stack = $1 AND key = $2`, e.Stack.key, o.Key)
}

// Erase takes the stack out of the state, with all that is stored of it.
func (e Editor) Erase(ctx context.Context) error {
	if err := e.exec(ctx, `DELETE FROM documents WHERE id IN (SELECT id FROM objects WHERE stack = $1)`, e.Stack.key); err != nil {
		return err
	}
	return e.exec(ctx, `DELETE FROM stacks WHERE key = $1`, e.Stack.key)
}

// DropStanding forgets what last happened at an address.
func (e Editor) DropStanding(ctx context.Context, address resource.Address) error {
	return e.exec(ctx, `DELETE FROM statuses WHERE stack = $1 AND address = $2`, e.Stack.key, address)
}

// MoveStanding takes what last happened at an address to one that has no Standing.
func (e Editor) MoveStanding(ctx context.Context, from, to resource.Address) error {
	return e.exec(ctx, `UPDATE statuses SET address = $3 WHERE stack = $1 AND address = $2`, e.Stack.key, from, to)
}

// WithOriginIn returns the stack of any scope that has moved an object from the top or nested stack with an id, or nil.
func (s *Store) WithOriginIn(ctx context.Context, id string) (*Stack, error) {
	if uuid.Validate(id) != nil { // nor then can it hold a wildcard
		return nil, nil //nolint:nilnil,nilerr // no stack has such an id
	}
	return only(s.current(ctx, `WHERE settings LIKE $1`, `%"StackID":"`+id+`"%`))
}

// UnsettledSince returns when the first definition after the last good one was tried, or the zero time.
func (s *Store) UnsettledSince(ctx context.Context, stack *Stack) (since time.Time, err error) {
	_, err = s.row(ctx, []any{micros{&since}}, `SELECT created_at FROM revisions WHERE stack = $1 AND number > $2 ORDER BY number LIMIT 1`, stack.key, stack.GoodRevision)
	return since, err
}
