package state

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// Every statement is written once, in what SQLite and PostgreSQL have in common.

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error)
	PrepareContext(ctx context.Context, text string) (*sql.Stmt, error)
}

// storable mends what PostgreSQL refuses as text, which a cloud's error or a caller's URL may hold.
func storable(args []any) []any {
	for i, arg := range args {
		converted, _ := driver.DefaultParameterConverter.ConvertValue(arg) // the driver reports any error
		if text, isText := converted.(string); isText {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
		}
	}
	return args
}

func query[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), text string, args ...any) ([]T, error) {
	rows, err := s.db.QueryContext(ctx, text, storable(args)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var results []T
	for rows.Next() {
		result, err := scan(rows)
		if damage, ok := errors.AsType[damageError](err); ok {
			return nil, damage // less what database/sql says of the column
		} else if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, rows.Err()
}

// only returns the first result of a query, or the zero value.
func only[T any](results []T, err error) (first T, _ error) {
	if len(results) > 0 {
		first = results[0]
	}
	return first, err
}

func column[T any](rows *sql.Rows) (v T, err error) {
	err = rows.Scan(&v)
	return v, err
}

// row scans a statement's one row, and reports whether there was one.
func (s *Store) row(ctx context.Context, into []any, text string, args ...any) (found bool, err error) {
	return only(query(ctx, s, func(rows *sql.Rows) (bool, error) { return true, rows.Scan(into...) }, text, args...))
}

func (s *Store) exec(ctx context.Context, text string, args ...any) error {
	_, err := s.db.ExecContext(ctx, text, storable(args)...)
	return err
}

// transact gives work a Store whose every call is part of one transaction.
func (s *Store) transact(ctx context.Context, work func(tx *Store) error) error {
	if s.db != querier(s.pool) {
		return work(s)
	}
	tx, err := s.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it is done by then, or the first error says more
	within := *s
	within.db = tx
	if err := work(&within); err != nil {
		return err
	}
	if err := within.sumRows(ctx); err != nil {
		return err
	}
	return tx.Commit()
}

// snapshot gives work a Store that reads the state of one moment, and holds up no writer.
func (s *Store) snapshot(ctx context.Context, work func(tx *Store) error) error {
	tx, err := s.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has written nothing
	within := *s
	within.db = tx
	return work(&within)
}

// micros scans a time.
type micros struct{ *time.Time }

func (m micros) Scan(stored any) error {
	var n sql.Null[int64]
	err := n.Scan(stored)
	*m.Time = time.UnixMicro(n.V)
	return err
}

// scanner makes a function a sql.Scanner.
type scanner func(text []byte) error

func (scan scanner) Scan(stored any) error {
	var text sql.Null[[]byte]
	if err := text.Scan(stored); err != nil {
		return err
	}
	return scan(text.V)
}

func fromJSON(into any) sql.Scanner {
	return scanner(func(text []byte) error {
		if err := json.Unmarshal(text, into); err != nil {
			return damaged(err)
		}
		return nil
	})
}

func toJSON(plainData any) string {
	text, _ := json.Marshal(plainData) // only numbers, strings and structs of them
	return string(text)
}
