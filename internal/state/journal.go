package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"anneal/internal/value"
)

// ErrFenced means that another writer has begun on the stack since this one did.
var ErrFenced = errors.New("another process has taken over the stack")

// Journal writes one stack. Writes are queued, and reach the disk in order when
// any goroutine calls Commit, many to a transaction. After one failure it writes
// nothing more, so what is stored is always a prefix of what was queued.
type Journal struct {
	store *Store
	stack int64
	epoch int64

	mu      sync.Mutex
	queue   []statement
	nextKey int64
	err     error

	committing sync.Mutex
}

type statement struct {
	text string
	args []any
}

// Begin stores that an action has started on the locked stack, adding the stack
// if it is new. A definition that is not nil becomes the stack's next revision.
func (l *Lock) Begin(ctx context.Context, stack *Stack, definition []byte) (*Journal, error) {
	if err := l.secure(ctx); err != nil {
		return nil, err
	}
	j := &Journal{store: l.store}
	stack.Scope, stack.Name, stack.Outcome, stack.Reason = l.scope, l.name, InProgress, ""
	err := transact(ctx, l.store.db, func(tx *sql.Tx) error {
		if err := l.store.seal.bind(ctx, tx); err != nil {
			return err
		}
		err := tx.QueryRowContext(ctx, `
			INSERT INTO stacks (id, provider, project, region, name, action, outcome, created_at, updated_at)
			VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?8)
			ON CONFLICT (provider, project, region, name) DO UPDATE
			SET id = ?1, action = ?6, outcome = ?7, created_at = ?8, reason = '', epoch = epoch + 1
			RETURNING key, epoch, next_object`,
			stack.ID, l.scope.Provider, l.scope.Project, l.scope.Region, l.name, stack.Action, InProgress, stack.CreatedAt.UnixMicro(),
		).Scan(&j.stack, &j.epoch, &j.nextKey)
		if err == nil {
			err = j.saveLinks(ctx, tx, stack)
		}
		if err != nil || stack.Action == Delete {
			return err
		}
		return j.saveDefinition(ctx, tx, stack, definition)
	})
	if err != nil {
		return nil, fmt.Errorf("write the state: %w", err)
	}
	stack.key = j.stack
	return j, nil
}

func (j *Journal) saveDefinition(ctx context.Context, tx *sql.Tx, stack *Stack, definition []byte) error {
	if definition != nil {
		sealed, err := j.store.seal.close(definition)
		if err != nil {
			return err
		}
		err = tx.QueryRowContext(ctx, `INSERT INTO revisions
			SELECT ?1, coalesce(max(number), 0) + 1, ?2, ?3 FROM revisions WHERE stack = ?1 RETURNING number`,
			j.stack, sealed, time.Now().UnixMicro()).Scan(&stack.Revision)
		if err != nil {
			return err
		}
	}
	parameters, err := j.store.seal.encode(stack.Parameters)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE stacks SET revision = ?, parameters = ? WHERE key = ?`, stack.Revision, parameters, j.stack)
	return err
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error says more
		return err
	}
	return tx.Commit()
}

// enqueue adds a statement whose first argument is the stack, unless preparing it failed.
func (j *Journal) enqueue(err error, text string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err == nil {
		j.err = err
		j.queue = append(j.queue, statement{text, append([]any{j.stack}, args...)})
	}
}

// NewKey returns a key that no object of the stack has had.
func (j *Journal) NewKey() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.nextKey++
	return j.nextKey - 1
}

func jsonList[T any](items []T) string {
	text, _ := json.Marshal(items) // only numbers and strings
	return string(text)
}

// Save stores an object whole.
func (j *Journal) Save(o *Object) {
	body, err := j.store.seal.encode(value.Map(
		value.Entry{Key: "properties", Value: o.Properties}, value.Entry{Key: "inputs", Value: o.Inputs},
		value.Entry{Key: "private", Value: o.Private}, value.Entry{Key: "reference", Value: o.Reference}))
	j.enqueue(err, `INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		o.Key, o.Address, o.Type, o.Form, o.ID, o.Name, o.Marker, o.Zone, o.Phase, o.Fault, o.OnDelete, o.CopyMarker,
		jsonList(o.DependsOn), jsonList(o.Unsettled), body, o.CreatedAt.UnixMicro())
}

// SaveProgress stores an object's id, phase, fault, dependencies, unsettled
// properties and copy's marker. It needs no key.
func (j *Journal) SaveProgress(o *Object) {
	j.enqueue(nil, `UPDATE objects SET id = ?3, phase = ?4, fault = ?5, depends_on = ?6, unsettled = ?7, copy = ?8
		WHERE stack = ?1 AND key = ?2`,
		o.Key, o.ID, o.Phase, o.Fault, jsonList(o.DependsOn), jsonList(o.Unsettled), o.CopyMarker)
}

// Remove forgets an object.
func (j *Journal) Remove(o *Object) {
	j.enqueue(nil, `DELETE FROM objects WHERE stack = ? AND key = ?`, o.Key)
}

// Log adds an event to the stack's history.
func (j *Journal) Log(e Event) {
	j.enqueue(nil, `INSERT INTO events (stack, time, address, type, id, action, outcome, message) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		e.Time.UnixMicro(), e.Address, e.Type, e.ID, e.Action, e.Outcome, e.Message)
}

// End commits the stack's outcome. Of a deleted stack it keeps only what is
// needed to look for its Lost objects.
func (j *Journal) End(ctx context.Context, stack *Stack) error {
	stack.UpdatedAt = time.Now()
	j.enqueue(nil, `UPDATE stacks SET outcome = ?2, reason = ?3 WHERE key = ?1`, stack.Outcome, stack.Reason)
	switch {
	case stack.Deleted():
		j.enqueue(nil, `DELETE FROM revisions WHERE stack = ?`)
		j.enqueue(nil, `DELETE FROM events WHERE stack = ?`)
		j.enqueue(nil, `UPDATE stacks SET revision = 0, good_revision = 0, parameters = 'null', outputs = 'null',
			imports = 'null', fed_by = 'null' WHERE key = ?`)
		j.enqueue(nil, `DELETE FROM stacks WHERE key = ?1 AND NOT EXISTS (SELECT 1 FROM objects WHERE stack = ?1)`)
	case stack.Outcome == Complete:
		stack.GoodRevision = stack.Revision
		outputs, err := j.store.seal.encode(stack.Outputs)
		j.enqueue(err, `UPDATE stacks SET good_revision = revision, outputs = ?2 WHERE key = ?1`, outputs)
		exports, err := j.store.seal.encode(stack.Exports)
		j.enqueue(err, `UPDATE stacks SET exports = ?2, imports = ?3 WHERE key = ?1`, exports, jsonList(stack.Imports))
	}
	return j.Commit(ctx)
}

// Commit returns once all that was queued before the call is on disk. It does so
// even if ctx has ended, since a run that is stopping has the most to record.
func (j *Journal) Commit(ctx context.Context) error {
	j.committing.Lock()
	defer j.committing.Unlock()

	j.mu.Lock()
	batch, nextKey, err := j.queue, j.nextKey, j.err
	j.queue = nil
	j.mu.Unlock()

	if err == nil && len(batch) > 0 {
		ctx = context.WithoutCancel(ctx)
		err = transact(ctx, j.store.db, func(tx *sql.Tx) error { return j.write(ctx, tx, batch, nextKey) })
	}
	if err == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = err
	return fmt.Errorf("write the state: %w", err)
}

func (j *Journal) write(ctx context.Context, tx *sql.Tx, batch []statement, nextKey int64) error {
	err := tx.QueryRowContext(ctx, `UPDATE stacks SET next_object = ?, updated_at = ? WHERE key = ? AND epoch = ? RETURNING key`,
		nextKey, time.Now().UnixMicro(), j.stack, j.epoch).Scan(new(int64))
	if errors.Is(err, sql.ErrNoRows) {
		return ErrFenced
	} else if err != nil {
		return err
	}
	prepared := map[string]*sql.Stmt{} // closed with the transaction
	for _, s := range batch {
		if prepared[s.text] == nil {
			if prepared[s.text], err = tx.PrepareContext(ctx, s.text); err != nil {
				return err
			}
		}
		if _, err := prepared[s.text].ExecContext(ctx, s.args...); err != nil {
			return err
		}
	}
	return nil
}
