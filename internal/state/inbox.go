package state

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// mostSignalEvents bounds what an alarm that is refused every minute adds to a history.
const mostSignalEvents = 1000

// Inbox is how those who lack a stack's lock write to it. Its Store reads within
// the same transaction, during which nobody else writes the stack.
type Inbox struct {
	*Store
	Stack      *Stack // as Find gives it
	Operations []*Operation
}

// The refusals of Amend and AddStack.
var (
	ErrGone   = errors.New("the stack has been deleted")
	ErrExists = errors.New("a stack of that name exists")
)

// Amend runs work on a stack's Inbox. All of its writes are on disk when it returns, or none.
func (s *Store) Amend(ctx context.Context, stack *Stack, work func(*Inbox) error) error {
	return s.transact(ctx, func(tx *Store) error {
		if err := tx.exec(ctx, `UPDATE stacks SET epoch = epoch WHERE key = $1`, stack.key); err != nil {
			return err
		}
		current, err := only(tx.current(ctx, `WHERE key = $1 AND id = $2`, stack.key, stack.ID))
		if err != nil {
			return err
		} else if current == nil {
			return ErrGone
		}
		operations, err := tx.Operations(ctx, current)
		if err != nil {
			return err
		}
		return work(&Inbox{tx, current, operations})
	})
}

// AddStack adds a stack, with the operation that is to build it.
func (s *Store) AddStack(ctx context.Context, stack *Stack, operation *Operation) error {
	parameters, err := s.seal.encode(stack.Parameters)
	if err != nil {
		return err
	}
	return s.transact(ctx, func(tx *Store) error {
		if err := tx.bind(ctx); err != nil {
			return err
		}
		free, err := tx.row(ctx, []any{&stack.key}, `
			INSERT INTO stacks (provider, project, region, name, id, action, outcome, created_at, updated_at, parameters, description, settings)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8, $9, $10, $11)
			ON CONFLICT (provider, project, region, name) DO UPDATE
			SET id = $5, action = $6, outcome = $7, created_at = $8, updated_at = $8, parameters = $9, description = $10, settings = $11, reason = ''
			WHERE stacks.action = $12 AND stacks.outcome = $13 RETURNING key`,
			stack.Scope.and(stack.Name, stack.ID, Create, InProgress, time.Now().UnixMicro(), parameters, stack.Description, toJSON(stack.Settings), Delete, Complete)...)
		if err != nil {
			return err
		} else if !free {
			return ErrExists
		}
		return (&Inbox{Store: tx, Stack: stack}).Add(ctx, operation)
	})
}

// Configure stores the stack's settings.
func (in *Inbox) Configure(ctx context.Context, settings Settings) error {
	return in.exec(ctx, `UPDATE stacks SET settings = $2 WHERE key = $1`, in.Stack.key, toJSON(settings))
}

// Note adds an event about a resource to the history.
func (in *Inbox) Note(ctx context.Context, e Event) error {
	e.Time = time.Now()
	if err := in.exec(ctx, insertEvent, append([]any{in.Stack.key}, e.columns()...)...); err != nil {
		return err
	}
	return in.exec(ctx, `DELETE FROM events WHERE stack = $1 AND action = $2 AND key <=
		(SELECT key FROM events WHERE stack = $1 AND action = $2 ORDER BY key DESC LIMIT 1 OFFSET $3)`, in.Stack.key, Signal, mostSignalEvents)
}

// MarkUnhealthy has the next plan replace an object. With no reason it takes that back.
func (in *Inbox) MarkUnhealthy(ctx context.Context, o *Object, reason string) error {
	return in.exec(ctx, `UPDATE objects SET unhealthy = $3 WHERE stack = $1 AND key = $2`, in.Stack.key, o.Key, reason)
}

// Deliver keeps a signal for a receiver, which is an object's id or a HookReceiver. It replaces one of the same name.
func (in *Inbox) Deliver(ctx context.Context, receiver, name string, body value.Value) error {
	sealed, err := in.seal.closeValue(body)
	if err != nil {
		return err
	}
	return in.exec(ctx, `INSERT INTO signals (stack, receiver, name, body) VALUES ($1, $2, $3, $4)
		ON CONFLICT (stack, receiver, name) DO UPDATE SET body = $4`, in.Stack.key, receiver, name, sealed)
}

// HookReceiver is what a signal that clears a hook is delivered to.
func HookReceiver(address resource.Address, hook string) string { return hook + " " + string(address) }

// Signals returns what a receiver in the stack with an id has been sent, as a map by name, oldest first.
func (s *Store) Signals(ctx context.Context, stackID, receiver string) (value.Value, error) {
	entries, err := query(ctx, s, func(rows *sql.Rows) (e value.Entry, _ error) {
		err := rows.Scan(&e.Key, s.seal.openInto(&e.Value))
		return e, err
	}, `SELECT name, body FROM signals WHERE stack = (SELECT key FROM stacks WHERE id = $1) AND receiver = $2 ORDER BY key`, stackID, receiver)
	return value.Map(entries...), err
}

// Signalled reports whether Signals would give any. It needs no key.
func (s *Store) Signalled(ctx context.Context, stackID, receiver string) (bool, error) {
	return s.row(ctx, []any{new(int)}, `SELECT 1 FROM signals WHERE stack = (SELECT key FROM stacks WHERE id = $1) AND receiver = $2 LIMIT 1`, stackID, receiver)
}

// Memo is what is kept of an object between runs: a group's cooldown, or an alarm's state.
type Memo struct {
	Text         string
	Since, Until time.Time
}

const upsertMemo = `INSERT INTO memos VALUES ($1, $2, $3, $4, $5) ON CONFLICT (stack, object) DO UPDATE SET text = $3, since = $4, until = $5`

// Memo returns that of the object with an id, or the zero Memo.
func (s *Store) Memo(ctx context.Context, stack *Stack, id string) (m Memo, err error) {
	_, err = s.row(ctx, []any{&m.Text, micros{&m.Since}, micros{&m.Until}}, `SELECT text, since, until FROM memos WHERE stack = $1 AND object = $2`, stack.key, id)
	return m, err
}

// Remember stores a Memo.
func (in *Inbox) Remember(ctx context.Context, id string, m Memo) error {
	return in.exec(ctx, upsertMemo, in.Stack.key, id, m.Text, m.Since.UnixMicro(), m.Until.UnixMicro())
}
