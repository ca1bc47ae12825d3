package state

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"
)

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error)
}

func query[T any](ctx context.Context, db querier, scan func(*sql.Rows) (T, error), text string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var results []T
	for rows.Next() {
		result, err := scan(rows)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, rows.Err()
}

const selectStacks = `SELECT key, id, provider, project, region, name, action, outcome, reason,
	revision, good_revision, parameters, outputs, exports, imports, fed_by, created_at, updated_at FROM stacks `

func (s *Store) scanStack(rows *sql.Rows) (*Stack, error) {
	var stack Stack
	var parameters, outputs, exports string
	var imports, fedBy []byte
	var created, updated int64
	err := rows.Scan(&stack.key, &stack.ID, &stack.Scope.Provider, &stack.Scope.Project, &stack.Scope.Region, &stack.Name,
		&stack.Action, &stack.Outcome, &stack.Reason, &stack.Revision, &stack.GoodRevision, &parameters, &outputs,
		&exports, &imports, &fedBy, &created, &updated)
	if err != nil {
		return nil, err
	}
	stack.CreatedAt, stack.UpdatedAt = time.UnixMicro(created), time.UnixMicro(updated)
	if stack.Parameters, err = s.seal.decode(parameters); err != nil {
		return nil, err
	}
	if stack.Exports, err = s.seal.decode(exports); err != nil {
		return nil, err
	}
	stack.Outputs, err = s.seal.decode(outputs)
	return &stack, errors.Join(err, json.Unmarshal(imports, &stack.Imports), json.Unmarshal(fedBy, &stack.FedBy))
}

// Stacks returns the stacks of every scope, by name, less the deleted ones. One
// whose writer has died is Interrupted.
func (s *Store) Stacks(ctx context.Context) ([]*Stack, error) {
	stacks, err := query(ctx, s.db, s.scanStack,
		selectStacks+`WHERE NOT (action = ? AND outcome = ?) ORDER BY name, provider, project, region`, Delete, Complete)
	for _, stack := range stacks {
		if stack.Outcome == InProgress && !s.locked(stack.Scope, stack.Name) {
			stack.Outcome = Interrupted
		}
	}
	return stacks, err
}

// Stack returns the named stack, even a Deleted one, or nil.
func (s *Store) Stack(ctx context.Context, scope Scope, name string) (*Stack, error) {
	stacks, err := query(ctx, s.db, s.scanStack,
		selectStacks+`WHERE provider = ? AND project = ? AND region = ? AND name = ?`, scope.Provider, scope.Project, scope.Region, name)
	if len(stacks) == 0 {
		return nil, err
	}
	return stacks[0], nil
}

// Definition returns a revision of the stack's definition.
func (s *Store) Definition(ctx context.Context, stack *Stack, revision int) ([]byte, error) {
	var sealed []byte
	err := s.db.QueryRowContext(ctx, `SELECT definition FROM revisions WHERE stack = ? AND number = ?`, stack.key, revision).Scan(&sealed)
	if err != nil {
		return nil, err
	}
	return s.seal.open(sealed)
}

// Objects returns the stack's objects, oldest first.
func (s *Store) Objects(ctx context.Context, stack *Stack) ([]Object, error) {
	return query(ctx, s.db, s.scanObject, `SELECT key, address, type, form, id, name, marker, zone, phase, fault,
		on_delete, copy, depends_on, unsettled, body, created_at FROM objects WHERE stack = ? ORDER BY key`, stack.key)
}

func (s *Store) scanObject(rows *sql.Rows) (Object, error) {
	var o Object
	var dependsOn, unsettled []byte
	var text string
	var created int64
	err := rows.Scan(&o.Key, &o.Address, &o.Type, &o.Form, &o.ID, &o.Name, &o.Marker, &o.Zone, &o.Phase, &o.Fault,
		&o.OnDelete, &o.CopyMarker, &dependsOn, &unsettled, &text, &created)
	if err != nil {
		return o, err
	}
	body, err := s.seal.decode(text)
	o.Properties, o.Inputs = body.Get("properties"), body.Get("inputs")
	o.Private, o.Reference = body.Get("private"), body.Get("reference")
	o.CreatedAt = time.UnixMicro(created)
	return o, errors.Join(err, json.Unmarshal(dependsOn, &o.DependsOn), json.Unmarshal(unsettled, &o.Unsettled))
}

// Events returns the stack's events, oldest first.
func (s *Store) Events(ctx context.Context, stack *Stack) ([]Event, error) {
	return query(ctx, s.db, func(rows *sql.Rows) (Event, error) {
		var e Event
		var at int64
		err := rows.Scan(&at, &e.Address, &e.Type, &e.ID, &e.Action, &e.Outcome, &e.Message)
		e.Time = time.UnixMicro(at)
		return e, err
	}, `SELECT time, address, type, id, action, outcome, message FROM events WHERE stack = ? ORDER BY key`, stack.key)
}

// Providers returns those that have a stack of the name, even a Deleted one.
func (s *Store) Providers(ctx context.Context, name string) ([]string, error) {
	return query(ctx, s.db, func(rows *sql.Rows) (provider string, err error) {
		err = rows.Scan(&provider)
		return provider, err
	}, `SELECT DISTINCT provider FROM stacks WHERE name = ?`, name)
}
