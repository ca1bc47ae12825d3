package state

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	selectStacks = `SELECT key, id, provider, project, region, name, action, outcome, reason, revision, good_revision,
		parameters, outputs, exports, imports, fed_by, description, settings, created_at, updated_at, epoch,
		coalesce((SELECT action FROM operations WHERE stack = stacks.key AND NOT begun ORDER BY key DESC LIMIT 1), ''),
		EXISTS (SELECT 1 FROM operations WHERE stack = stacks.key) FROM stacks `
	inScope = `provider = $1 AND project = $2 AND region = $3 `
)

func (s Scope) and(more ...any) []any { return append([]any{s.Provider, s.Project, s.Region}, more...) }

func (s *Store) scanStack(rows *sql.Rows) (*Stack, error) {
	var k Stack
	return &k, rows.Scan(&k.key, &k.ID, &k.Scope.Provider, &k.Scope.Project, &k.Scope.Region, &k.Name,
		&k.Action, &k.Outcome, &k.Reason, &k.Revision, &k.GoodRevision,
		s.seal.into(&k.Parameters), s.seal.into(&k.Outputs), s.seal.into(&k.Exports), fromJSON(&k.Imports), fromJSON(&k.FedBy),
		&k.Description, fromJSON(&k.Settings), micros{&k.CreatedAt}, micros{&k.UpdatedAt}, &k.epoch, &k.queued, &k.served)
}

// Stack returns the named stack as its last writer left it, even a Deleted one, or nil.
func (s *Store) Stack(ctx context.Context, scope Scope, name string) (*Stack, error) {
	return only(query(ctx, s, s.scanStack, selectStacks+`WHERE `+inScope+`AND name = $4`, scope.and(name)...))
}

// current returns stacks as onlookers are to see them: without the deleted ones,
// in progress while an operation is due, and Interrupted if their writer has died.
func (s *Store) current(ctx context.Context, where string, args ...any) ([]*Stack, error) {
	stacks, err := query(ctx, s, s.scanStack, selectStacks+where+` ORDER BY name, provider, project, region`, args...)
	if err != nil {
		return nil, err
	}
	for _, stack := range stacks {
		switch {
		case stack.queued != "":
			stack.Action, stack.Outcome, stack.Reason = stack.queued, InProgress, ""
		case stack.served && stack.Outcome == Failed:
			stack.Action, stack.Outcome = Rollback, InProgress
		case stack.served:
			stack.Outcome = InProgress
		case stack.Outcome == InProgress:
			if err := s.noteDeath(ctx, stack); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(stacks, (*Stack).Deleted), nil
}

// noteDeath tells a writer that has died from one that has finished since the stack was read.
func (s *Store) noteDeath(ctx context.Context, stack *Stack) error {
	if taken, err := s.locks.taken(ctx, keyOf(stack.Scope, stack.Name)); err != nil || taken {
		return err
	}
	dead, err := s.row(ctx, []any{new(int64)}, `SELECT key FROM stacks WHERE key = $1 AND epoch = $2 AND outcome = $3`, stack.key, stack.epoch, InProgress)
	if dead {
		stack.Outcome = Interrupted
	}
	return err
}

// Stacks returns the stacks of every scope, by name, as onlookers are to see them.
func (s *Store) Stacks(ctx context.Context) ([]*Stack, error) { return s.current(ctx, "") }

// StacksIn is Stacks for one scope.
func (s *Store) StacksIn(ctx context.Context, scope Scope) ([]*Stack, error) {
	return s.current(ctx, `WHERE `+inScope, scope.and()...)
}

// Find returns the one of StacksIn that has the id, or else the name, or nil.
func (s *Store) Find(ctx context.Context, scope Scope, idOrName string) (*Stack, error) {
	stacks, err := s.current(ctx, `WHERE `+inScope+`AND (id = $4 OR name = $4)`, scope.and(idOrName)...)
	return only(stacks[max(0, slices.IndexFunc(stacks, func(k *Stack) bool { return k.ID == idOrName })):], err)
}

// WithID returns the stack of any scope that has the id, or holds a nested stack or group that has. It is nil if none does.
func (s *Store) WithID(ctx context.Context, id string) (*Stack, error) {
	return only(s.current(ctx, `WHERE key IN (SELECT key FROM stacks WHERE id = $1 UNION SELECT stack FROM objects WHERE id = $1 AND form != $2)`, id, Plain))
}

// Holding returns the stacks of any scope that have an object of one of two types.
func (s *Store) Holding(ctx context.Context, typeName, alias string) ([]*Stack, error) {
	return s.current(ctx, `WHERE key IN (SELECT stack FROM objects WHERE type IN ($1, $2))`, typeName, alias)
}

// Providers returns those that have a stack of the name, even a Deleted one.
func (s *Store) Providers(ctx context.Context, name string) ([]string, error) {
	return query(ctx, s, column[string], `SELECT DISTINCT provider FROM stacks WHERE name = $1`, name)
}

// Definition returns a revision of the stack's definition.
func (s *Store) Definition(ctx context.Context, stack *Stack, revision int) ([]byte, error) {
	sealed, err := only(query(ctx, s, column[[]byte], `SELECT definition FROM revisions WHERE stack = $1 AND number = $2`, stack.key, revision))
	switch {
	case err != nil:
		return nil, err
	case sealed == nil && (revision == stack.Revision || revision == stack.GoodRevision) && revision != 0:
		return nil, damaged(fmt.Errorf("revision %d is missing", revision))
	case sealed == nil:
		return nil, fmt.Errorf("the stack has no revision %d", revision)
	default:
		return s.seal.openStored(sealed)
	}
}

// Revision is one stored definition of a stack.
type Revision struct {
	Number    int
	CreatedAt time.Time
	Automatic bool // a signal made it; of these, only the last two are kept
}

// Revisions returns the stack's, oldest first. It needs no key.
func (s *Store) Revisions(ctx context.Context, stack *Stack) ([]Revision, error) {
	return query(ctx, s, func(rows *sql.Rows) (r Revision, _ error) {
		err := rows.Scan(&r.Number, micros{&r.CreatedAt}, &r.Automatic)
		return r, err
	}, `SELECT number, created_at, automatic FROM revisions WHERE stack = $1 ORDER BY number`, stack.key)
}

const selectObjects = `SELECT key, address, type, form, id, name, marker, zone, phase, fault,
	on_delete, copy, depends_on, unsettled, body, created_at, unhealthy FROM objects `

func (s *Store) scanObject(rows *sql.Rows) (o Object, _ error) {
	var body value.Value
	err := rows.Scan(&o.Key, &o.Address, &o.Type, &o.Form, &o.ID, &o.Name, &o.Marker, &o.Zone, &o.Phase, &o.Fault,
		&o.OnDelete, &o.CopyMarker, fromJSON(&o.DependsOn), fromJSON(&o.Unsettled), s.seal.into(&body), micros{&o.CreatedAt}, &o.Unhealthy)
	o.Properties, o.Inputs = body.Get("properties"), body.Get("inputs")
	o.Private, o.Reference = body.Get("private"), body.Get("reference")
	if body.Has("hooks") {
		o.Hooks = body.Get("hooks").Strings()
	}
	if o.Adopted = body.Has("adopted_with"); o.Adopted {
		o.Parts, o.Inherited = body.Get("adopted_with").Strings(), body.Get("inherited")
	}
	return o, err
}

// Objects returns the stack's objects, oldest first.
func (s *Store) Objects(ctx context.Context, stack *Stack) ([]Object, error) {
	return query(ctx, s, s.scanObject, selectObjects+`WHERE stack = $1 ORDER BY key`, stack.key)
}

func (s *Store) object(ctx context.Context, where string, args ...any) (*Object, error) {
	objects, err := query(ctx, s, s.scanObject, selectObjects+where+` ORDER BY key DESC LIMIT 1`, args...)
	if len(objects) == 0 {
		return nil, err
	}
	return &objects[0], nil
}

// ObjectAt returns the stack's newest object at an address, or nil.
func (s *Store) ObjectAt(ctx context.Context, stack *Stack, address resource.Address) (*Object, error) {
	return s.object(ctx, `WHERE stack = $1 AND address = $2 AND phase != $3`, stack.key, address, Lost)
}

// ObjectOf returns the stack's object with an id or a generated name, or nil.
func (s *Store) ObjectOf(ctx context.Context, stack *Stack, idOrName string) (*Object, error) {
	return s.object(ctx, `WHERE stack = $1 AND $2 != '' AND (id = $2 OR name = $2)`, stack.key, idOrName)
}

// ObjectIn returns the object with an id, in any stack of a scope, or nil.
func (s *Store) ObjectIn(ctx context.Context, scope Scope, id string) (*Object, error) {
	return s.object(ctx, `WHERE id = $4 AND id != '' AND stack IN (SELECT key FROM stacks WHERE `+inScope+`)`, scope.and(id)...)
}

// Events returns the stack's events, oldest first.
func (s *Store) Events(ctx context.Context, stack *Stack) ([]Event, error) {
	return s.EventsAfter(ctx, stack, 0)
}

// EventsAfter is Events for those with a greater key. No event ever appears before one that was read.
func (s *Store) EventsAfter(ctx context.Context, stack *Stack, key int64) ([]Event, error) {
	return query(ctx, s, func(rows *sql.Rows) (e Event, _ error) {
		err := rows.Scan(&e.Key, micros{&e.Time}, &e.Address, &e.Type, &e.ID, &e.Action, &e.Outcome, &e.Message)
		return e, err
	}, `SELECT key, time, address, type, id, action, outcome, message FROM events WHERE stack = $1 AND key > $2 ORDER BY key`, stack.key, key)
}
