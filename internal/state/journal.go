package state

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// ErrFenced means that another writer has begun on the stack since this one did.
var ErrFenced = errors.New("another process has taken over the stack")

// mostEvents is what is kept of a stack that scales by itself, and so would grow for ever.
const mostEvents = 50_000

// Journal writes one stack. Writes are queued, and reach the disk in order when
// any goroutine calls Commit, many to a transaction. After one failure it writes
// nothing more, so what is stored is always a prefix of what was queued.
type Journal struct {
	store     *Store
	lock      *Lock
	operation *Operation // nil in a run from the command line
	stack     int64
	epoch     int64

	mu       sync.Mutex
	queue    []statement
	statuses map[resource.Address]*Standing // that have changed since the last commit; nil removes one
	nextKey  int64
	err      error

	committing chan struct{} // a lock
}

type statement struct {
	text string
	args []any
}

// Begin stores that an action has started on the locked stack, adding the stack
// if it is new. A definition that is not nil becomes the stack's next revision.
// operation is the one that this run carries out, or nil. Any other that had begun is given up.
func (l *Lock) Begin(ctx context.Context, stack *Stack, definition []byte, operation *Operation) (*Journal, error) {
	if err := l.secure(ctx); err != nil {
		return nil, err
	}
	j := &Journal{store: l.store, lock: l, operation: operation, committing: make(chan struct{}, 1), statuses: map[resource.Address]*Standing{}}
	stack.Scope, stack.Name, stack.Outcome, stack.Reason = l.scope, l.name, InProgress, ""
	err := l.store.transact(ctx, func(tx *Store) error {
		if err := tx.bind(ctx); err != nil {
			return err
		}
		found, err := tx.row(ctx, []any{&j.stack, &j.epoch, &j.nextKey}, `
			INSERT INTO stacks (provider, project, region, name, id, action, outcome, created_at, updated_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8)
			ON CONFLICT (provider, project, region, name) DO UPDATE
			SET id = $5, action = $6, outcome = $7, created_at = $8, reason = '', epoch = stacks.epoch + 1
			WHERE stacks.id = $5 OR stacks.action = $9 AND stacks.outcome = $10
			RETURNING key, epoch, next_object`,
			l.scope.and(l.name, stack.ID, stack.Action, InProgress, stack.CreatedAt.UnixMicro(), Delete, Complete)...)
		switch {
		case err != nil:
			return err
		case !found:
			return fmt.Errorf("a server was asked to make stack %s after this plan, so nothing was changed", l.name)
		}
		if err := j.saveLinks(ctx, tx, stack); err != nil {
			return err
		}
		if err := j.takeUp(ctx, tx); err != nil || stack.Action == Delete {
			return err
		}
		return j.saveDefinition(ctx, tx, stack, definition)
	})
	if err != nil {
		return nil, fmt.Errorf("write the state: %w", err)
	}
	if stack.key = j.stack; operation != nil {
		operation.Begun = true
	}
	j.enqueue(nil, `UPDATE statuses SET awaiting = '', hook = '' WHERE stack = $1 AND awaiting != ''`)
	if definition != nil {
		j.enqueue(nil, forgetStraySignals)
	}
	return j, nil
}

func (j *Journal) takeUp(ctx context.Context, tx *Store) error {
	var key int64
	if j.operation != nil {
		key = j.operation.key
	}
	if err := tx.exec(ctx, `DELETE FROM operations WHERE stack = $1 AND begun AND key != $2`, j.stack, key); err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE operations SET begun = TRUE, definition = NULL WHERE key = $1`, key)
}

func (j *Journal) automatic() bool { return j.operation != nil && j.operation.Adjustment != nil }

func (j *Journal) saveDefinition(ctx context.Context, tx *Store, stack *Stack, definition []byte) error {
	if definition != nil {
		sealed, err := tx.seal.close(definition)
		if err != nil {
			return err
		}
		_, err = tx.row(ctx, []any{&stack.Revision}, `INSERT INTO revisions (stack, number, definition, created_at, automatic)
			VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM revisions WHERE stack = $1), $2, $3, $4) RETURNING number`,
			j.stack, sealed, time.Now().UnixMicro(), j.automatic())
		if err != nil {
			return err
		}
	}
	parameters, err := tx.seal.encode(stack.Parameters)
	if err != nil {
		return err
	}
	return tx.exec(ctx, `UPDATE stacks SET revision = $2, parameters = $3, description = $4 WHERE key = $1`, j.stack, stack.Revision, parameters, stack.Description)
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

// Save stores an object whole, but for Unhealthy, which is the Inbox's to write.
func (j *Journal) Save(o *Object) {
	entries := []value.Entry{
		{Key: "properties", Value: o.Properties}, {Key: "inputs", Value: o.Inputs}, {Key: "private", Value: o.Private}, {Key: "reference", Value: o.Reference},
	}
	if len(o.Hooks) > 0 {
		entries = append(entries, value.Entry{Key: "hooks", Value: value.Of(o.Hooks)})
	}
	if o.Adopted {
		entries = append(entries, value.Entry{Key: "adopted_with", Value: value.Of(o.Parts)}, value.Entry{Key: "inherited", Value: o.Inherited})
	}
	body, err := j.store.seal.encode(value.Map(entries...))
	j.enqueue(err, `INSERT INTO objects VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, '')
		ON CONFLICT (stack, key) DO UPDATE SET address = $3, type = $4, form = $5, id = $6, name = $7, marker = $8, zone = $9,
		phase = $10, fault = $11, on_delete = $12, copy = $13, depends_on = $14, unsettled = $15, body = $16, created_at = $17`,
		o.Key, o.Address, o.Type, o.Form, o.ID, o.Name, o.Marker, o.Zone, o.Phase, o.Fault, o.OnDelete, o.CopyMarker,
		toJSON(o.DependsOn), toJSON(o.Unsettled), body, o.CreatedAt.UnixMicro())
}

// SaveProgress stores an object's id, phase, fault, dependencies, unsettled
// properties and copy's marker. It needs no key.
func (j *Journal) SaveProgress(o *Object) {
	j.enqueue(nil, `UPDATE objects SET id = $3, phase = $4, fault = $5, depends_on = $6, unsettled = $7, copy = $8
		WHERE stack = $1 AND key = $2`,
		o.Key, o.ID, o.Phase, o.Fault, toJSON(o.DependsOn), toJSON(o.Unsettled), o.CopyMarker)
}

// Remove forgets an object.
func (j *Journal) Remove(o *Object) {
	j.enqueue(nil, `DELETE FROM objects WHERE stack = $1 AND key = $2`, o.Key)
}

const insertEvent = `INSERT INTO events (stack, time, address, type, id, action, outcome, message) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`

func (e Event) columns() []any {
	return []any{e.Time.UnixMicro(), e.Address, e.Type, e.ID, e.Action, e.Outcome, e.Message}
}

// Log adds an event to the stack's history, and to its address's Standing.
func (j *Journal) Log(e Event) {
	if e.Outcome != Waiting {
		j.enqueue(nil, insertEvent, e.columns()...)
	}
	if e.Address != "" && !e.Bygone {
		j.post(e)
	}
}

// forgetStraySignals drops those of objects that are gone, and those that cleared hooks.
const forgetStraySignals = `DELETE FROM signals WHERE stack = $1 AND receiver NOT IN (SELECT id FROM objects WHERE stack = $1)`

// End commits the stack's outcome. Of a deleted stack it keeps only what is
// needed to look for its Lost objects.
func (j *Journal) End(ctx context.Context, stack *Stack) error {
	j.flushStatuses()
	stack.UpdatedAt = time.Now()
	// A failure that came of losing the database is no outcome: the next holder goes on.
	j.enqueue(j.lock.hold.verify(), `UPDATE stacks SET outcome = $2, reason = $3 WHERE key = $1`, stack.Outcome, stack.Reason)
	if stack.Outcome != Interrupted {
		j.conclude(stack)
		j.enqueue(nil, forgetStraySignals)
		j.enqueue(nil, `DELETE FROM memos WHERE stack = $1 AND object NOT IN (SELECT id FROM objects WHERE stack = $1)`)
	}
	switch {
	case stack.Deleted():
		for _, table := range []string{"revisions", "events", "statuses", "operations"} {
			j.enqueue(nil, `DELETE FROM `+table+` WHERE stack = $1`)
		}
		j.enqueue(nil, `UPDATE stacks SET revision = 0, good_revision = 0, parameters = 'null', outputs = 'null',
			imports = 'null', fed_by = 'null', description = '', settings = '{}' WHERE key = $1`)
		j.enqueue(nil, `DELETE FROM stacks WHERE key = $1 AND NOT EXISTS (SELECT 1 FROM objects WHERE stack = $1)`)
	case stack.Outcome == Complete && stack.applied():
		stack.GoodRevision = stack.Revision
		outputs, err := j.store.seal.encode(stack.Outputs)
		j.enqueue(err, `UPDATE stacks SET good_revision = revision, outputs = $2 WHERE key = $1`, outputs)
		exports, err := j.store.seal.encode(stack.Exports)
		j.enqueue(err, `UPDATE stacks SET exports = $2, imports = $3 WHERE key = $1`, exports, toJSON(stack.Imports))
		j.enqueue(nil, `DELETE FROM statuses WHERE stack = $1 AND address NOT IN (SELECT address FROM objects WHERE stack = $1)`)
		j.enqueue(nil, `UPDATE statuses SET action = $2, outcome = $3, reason = '' WHERE stack = $1 AND (outcome != $3 OR action = $4)`, Update, Complete, Init)
	}
	return j.Commit(ctx)
}

// applied reports whether the stack's action is one that, when complete, has applied its revision.
func (s *Stack) applied() bool {
	return s.Action == Create || s.Action == Adopt || s.Action == Update || s.Action == Rollback && s.GoodRevision > 0
}

// conclude removes the run's operation along with its outcome, unless a rollback is still owed.
func (j *Journal) conclude(stack *Stack) {
	op := j.operation
	if op == nil || op.Rollback && stack.Outcome == Failed && stack.Action != Rollback {
		return
	}
	j.enqueue(nil, `DELETE FROM operations WHERE stack = $1 AND key = $2`, op.key)
	if a := op.Adjustment; a != nil {
		j.enqueue(nil, upsertMemo, a.Group, "", stack.UpdatedAt.UnixMicro(), stack.UpdatedAt.Add(a.Cooldown).UnixMicro())
		j.enqueue(nil, `DELETE FROM revisions WHERE stack = $1 AND automatic AND number NOT IN ($2, $3)`, stack.Revision, stack.GoodRevision)
		j.enqueue(nil, `DELETE FROM events WHERE stack = $1 AND key < (SELECT key FROM events WHERE stack = $1 ORDER BY key DESC LIMIT 1 OFFSET $2)`, mostEvents)
	}
}

// Commit returns once all that was queued before the call is on disk. It does so
// even if ctx has ended, since a run that is stopping has the most to record.
func (j *Journal) Commit(ctx context.Context) error {
	j.committing <- struct{}{}
	defer func() { <-j.committing }()

	j.flushStatuses()
	j.mu.Lock()
	batch, nextKey, err := j.queue, j.nextKey, j.err
	j.queue = nil
	j.mu.Unlock()

	if err == nil && len(batch) > 0 {
		ctx = context.WithoutCancel(ctx)
		err = j.store.transact(ctx, func(tx *Store) error { return j.write(ctx, tx, batch, nextKey) })
	}
	if err == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.err = err
	return fmt.Errorf("write the state: %w", err)
}

// KeepUp commits if the queue has grown long. Work that needs no commit calls it, so as not to outrun the disk.
func (j *Journal) KeepUp(ctx context.Context) error {
	const longQueue = 4096
	j.mu.Lock()
	behind := len(j.queue) >= longQueue
	j.mu.Unlock()
	if !behind {
		return nil
	}
	return j.Commit(ctx)
}

func (j *Journal) write(ctx context.Context, tx *Store, batch []statement, nextKey int64) error {
	ours, err := tx.row(ctx, []any{new(int64)}, `UPDATE stacks SET next_object = $1, updated_at = $2 WHERE key = $3 AND epoch = $4 RETURNING key`,
		nextKey, time.Now().UnixMicro(), j.stack, j.epoch)
	if err != nil {
		return err
	} else if !ours {
		return ErrFenced
	}
	prepared := map[string]*sql.Stmt{} // closed with the transaction
	for _, s := range batch {
		if prepared[s.text] == nil {
			if prepared[s.text], err = tx.db.PrepareContext(ctx, s.text); err != nil {
				return err
			}
		}
		if _, err := prepared[s.text].ExecContext(ctx, storable(s.args)...); err != nil {
			return err
		}
	}
	return nil
}
