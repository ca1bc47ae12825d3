package state

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// damageError is for a state whose content cannot be trusted.
type damageError struct{ cause error }

func damaged(cause error) error { return damageError{cause} }

func (e damageError) Error() string {
	return fmt.Sprintf("the state is damaged: %v; restore a backup, or import an export into a new state", e.cause)
}

// What a checksum covers is part of the format: to cover more, a migration must clear them all.
const (
	stackSum = `checksum(concat_ws('|', key, id, provider, project, region, name, action, outcome, reason, revision, good_revision,
		parameters, outputs, epoch, next_object, created_at, updated_at, exports, imports, fed_by, description, settings))`
	objectSum = `checksum(concat_ws('|', stack, key, address, type, form, id, name, marker, zone, phase, fault,
		on_delete, copy, depends_on, unsettled, body, created_at, unhealthy))`
	operationSum = `checksum(concat_ws('|', stack, key, action, request, begun, cancel))`

	rowSum = `CASE WHEN c.object = -1 THEN (SELECT ` + stackSum + ` FROM stacks WHERE key = c.stack)
		WHEN c.object < -1 THEN (SELECT ` + operationSum + ` FROM operations WHERE key = -1 - c.object)
		ELSE (SELECT ` + objectSum + ` FROM objects WHERE stack = c.stack AND key = c.object) END`

	firstFormatWithSums = 4
)

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("checksum", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		text, _ := args[0].(string)
		return int64(crc32.ChecksumIEEE([]byte(text))), nil
	})
}

// sumRows gives a checksum to each row that has been written since it last had one.
func (s *Store) sumRows(ctx context.Context) error {
	if s.postgres {
		return nil
	}
	return s.exec(ctx, `UPDATE checksums AS c INDEXED BY checksums_due SET sum = `+rowSum+` WHERE sum IS NULL`)
}

// fileChecks each give a line of text for a fault in a SQLite file, and no row if there is none.
var fileChecks = []struct {
	since int // the first format that it applies to
	text  string
}{
	{0, `SELECT quick_check FROM pragma_quick_check WHERE quick_check != 'ok'`},
	// Holding indexes against their tables is the slow part, and no plan reads an event.
	{1, `SELECT integrity_check FROM sqlite_schema, pragma_integrity_check(name)
		WHERE type = 'table' AND name != 'events' AND name NOT LIKE 'river%' AND integrity_check != 'ok'`},
	{1, `SELECT 'there are ' || kind || ' of a stack that is missing' FROM
		(SELECT DISTINCT 'objects' AS kind, stack FROM objects UNION SELECT DISTINCT 'revisions', stack FROM revisions)
		WHERE stack NOT IN (SELECT key FROM stacks)`},
	{firstFormatWithSums, `SELECT 'the row of ' || iif(c.object < -1, 'an operation on ', '') ||
		coalesce((SELECT address || ' in ' FROM objects WHERE stack = c.stack AND key = c.object), '') ||
		'stack ' || coalesce((SELECT name FROM stacks WHERE key = c.stack), c.stack) || ' does not match its checksum'
		FROM checksums c WHERE sum IS NOT NULL AND sum IS NOT ` + rowSum},
}

// findDamage reads all of a SQLite file.
func (s *Store) findDamage(ctx context.Context, format int) error {
	for _, check := range fileChecks {
		if format < check.since {
			continue
		}
		fault, err := only(query(ctx, s, column[string], check.text+` LIMIT 1`))
		if err != nil {
			return unreadable(err)
		} else if fault != "" {
			return damaged(errors.New(strings.TrimPrefix(fault, "*** in database main ***\n")))
		}
	}
	return nil
}

// unreadable calls a database's error damage, if it is.
func unreadable(err error) error {
	if isDamage(err) {
		return damaged(err)
	}
	return err
}

// isDamage tells a database that is broken, or lacks a table or a column, from one that is out of reach.
func isDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		primary := failure.Code() & 0xff
		return primary == sqlite3.SQLITE_CORRUPT || primary == sqlite3.SQLITE_ERROR
	}
	const noTable, noColumn, corruptData, corruptIndex = "42P01", "42703", "XX001", "XX002"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains([]string{noTable, noColumn, corruptData, corruptIndex}, failure.Code)
}
