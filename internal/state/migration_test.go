package state_test

import (
	"database/sql"
	"fmt"
	"os"
	"testing"

	"github.com/pressly/goose/v3"

	"anneal/internal/state"
)

func TestEachEarlierFormatOpensWhole(t *testing.T) {
	for format := int64(1); format < 3; format++ {
		path := newPath(t)
		db, err := sql.Open("sqlite", path)
		check(t, err)
		migrator, err := goose.NewProvider(goose.DialectSQLite3, db, os.DirFS("migrations/sqlite"))
		check(t, err)
		_, err = migrator.UpTo(t.Context(), format)
		check(t, err)
		_, err = db.ExecContext(t.Context(), fmt.Sprintf(`PRAGMA application_id = %d;
			INSERT INTO stacks (key, id, provider, project, region, name, action, outcome, outputs, created_at, updated_at)
			VALUES (1, 'id', 'openstack', 'p', 'r', 'web', 'create', 'complete', '{"a": 1}', 1, 2);
			INSERT INTO objects VALUES (1, 1, 'net', 'T', 'plain', 'n1', '', '', '', 'ready', '', 'Delete', '', '[]', 'null', '{"inputs": 7}', 1);
			INSERT INTO events VALUES (1, 1, 1, 'net', 'T', 'n1', 'create', 'complete', '')`, 0x616e6e65))
		check(t, err)
		check(t, db.Close())

		store := open(t, state.Config{Path: path})
		stack := stacks(t, store)[0]
		standings, err := store.Standings(t.Context(), stack)
		check(t, err)
		events, err := store.Events(t.Context(), stack)
		check(t, err)
		if net := standings[0]; stack.Outputs.Get("a").Int() != 1 || len(events) != 1 || net.Object.Inputs.Int() != 7 || net.Outcome != state.Complete {
			t.Errorf("format %d gives %+v, %+v and %v", format, stack, net, events)
		}
	}
}
