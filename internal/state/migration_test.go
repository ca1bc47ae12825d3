package state_test

import (
	"database/sql"
	"testing"

	"anneal/internal/state"
)

func TestAStateFromBeforeExportsOpensWhole(t *testing.T) {
	path := newPath(t)
	store := open(t, state.Config{Path: path})
	stack, journal := begin(t, store, "web")
	stack.Outcome = state.Complete
	check(t, journal.End(t.Context(), stack))
	check(t, store.Close())

	db, err := sql.Open("sqlite", path)
	check(t, err)
	_, err = db.ExecContext(t.Context(), `ALTER TABLE stacks DROP COLUMN exports; ALTER TABLE stacks DROP COLUMN imports;
		ALTER TABLE stacks DROP COLUMN fed_by; DELETE FROM goose_db_version WHERE version_id > 1`)
	check(t, err)
	check(t, db.Close())

	store = open(t, state.Config{Path: path})
	stored, err := store.Stack(t.Context(), scope, "web")
	check(t, err)
	definition, err := store.Definition(t.Context(), stored, stored.GoodRevision)
	check(t, err)
	if stored.ID != stack.ID || string(definition) != "the definition" || !stored.Exports.IsNull() {
		t.Errorf("got %+v with the definition %q", stored, definition)
	}
}
