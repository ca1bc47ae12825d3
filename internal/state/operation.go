package state

import (
	"context"
	"database/sql"
	"time"

	"anneal/internal/resource"
)

// Operation is a run that a server has promised. It is stored until that run has an
// outcome, so whoever next takes the stack's lock can carry it out or finish it.
type Operation struct {
	Action     Action      `json:"-"`
	Rollback   bool        `json:"rollback,omitempty"` // if it fails
	Adjustment *Adjustment `json:"adjustment,omitempty"`

	Definition []byte       `json:"-"` // of a create or update, for Add; see DefinitionOf
	Begun      bool         `json:"-"` // its definition is now the stack's
	Cancel     Cancellation `json:"-"`
	Attempts   int          `json:"-"`

	key int64
}

// Adjustment is an update that a scaling policy asks for.
type Adjustment struct {
	Policy   resource.Address `json:"policy"`
	Group    string           `json:"group"` // its id
	Size     int              `json:"size"`
	Cooldown time.Duration    `json:"cooldown"` // starts when the run ends
}

// Cancellation is a request to stop an operation.
type Cancellation string

// The cancellations.
const (
	CancelAndKeep     Cancellation = "keep"
	CancelAndRollBack Cancellation = "rollback"
)

// Is reports whether two readings are of one operation.
func (op *Operation) Is(other *Operation) bool { return op.key == other.key }

// Supersedes reports whether the operation makes all earlier ones pointless.
func (op *Operation) Supersedes() bool {
	return op.Action == Delete || op.Action == Update && op.Adjustment == nil
}

// Operations returns the stack's operations, oldest first.
func (s *Store) Operations(ctx context.Context, stack *Stack) ([]*Operation, error) {
	return query(ctx, s, func(rows *sql.Rows) (*Operation, error) {
		var op Operation
		return &op, rows.Scan(&op.key, &op.Action, fromJSON(&op), &op.Begun, &op.Cancel, &op.Attempts)
	}, `SELECT key, action, request, begun, cancel, attempts FROM operations WHERE stack = $1 ORDER BY key`, stack.key)
}

// DefinitionOf returns the definition that an operation brings, or nil once it has begun.
func (s *Store) DefinitionOf(ctx context.Context, op *Operation) ([]byte, error) {
	sealed, err := only(query(ctx, s, column[[]byte], `SELECT definition FROM operations WHERE key = $1`, op.key))
	if len(sealed) == 0 {
		return nil, err
	}
	return s.seal.openStored(sealed)
}

// Unattended returns the stacks that have an operation and whose lock is free.
func (s *Store) Unattended(ctx context.Context) (free []*Stack, err error) {
	stacks, err := query(ctx, s, s.scanStack, selectStacks+`WHERE key IN (SELECT stack FROM operations) ORDER BY key`)
	for _, stack := range stacks {
		taken, err := s.locks.taken(ctx, keyOf(stack.Scope, stack.Name))
		if err != nil {
			return nil, err
		} else if !taken {
			free = append(free, stack)
		}
	}
	return free, err
}

// Add puts an operation behind the others.
func (in *Inbox) Add(ctx context.Context, op *Operation) (err error) {
	var sealed []byte
	if op.Definition != nil {
		if sealed, err = in.seal.close(op.Definition); err != nil {
			return err
		}
	}
	_, err = in.row(ctx, []any{&op.key}, `INSERT INTO operations (stack, action, request, definition) VALUES ($1, $2, $3, $4) RETURNING key`,
		in.Stack.key, op.Action, toJSON(op), sealed)
	return err
}

// Cancel asks whoever carries an operation out to stop.
func (in *Inbox) Cancel(ctx context.Context, op *Operation, how Cancellation) error {
	return in.exec(ctx, `UPDATE operations SET cancel = $2 WHERE key = $1`, op.key, how)
}

// Attempt counts one more try at an operation.
func (l *Lock) Attempt(ctx context.Context, op *Operation) error {
	op.Attempts++
	return l.store.exec(ctx, `UPDATE operations SET attempts = attempts + 1 WHERE key = $1`, op.key)
}

// Drop removes an operation that will have no run.
func (l *Lock) Drop(ctx context.Context, op *Operation) error {
	if err := l.hold.verify(); err != nil {
		return err
	}
	return l.store.exec(ctx, `DELETE FROM operations WHERE key = $1`, op.key)
}
