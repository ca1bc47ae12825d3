package state_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"anneal/internal/state"
	"anneal/test/database"
)

var scope = state.Scope{Provider: "openstack", Project: "p", Region: "r"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want %q", err, want)
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "state.db") }

func open(t *testing.T, config state.Config) *state.Store {
	t.Helper()
	store, err := state.Open(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func lock(t *testing.T, store *state.Store, name string) *state.Lock {
	t.Helper()
	l, err := store.Lock(t.Context(), scope, name)
	check(t, err)
	t.Cleanup(l.Release)
	return l
}

func newStack(id string) *state.Stack {
	return &state.Stack{ID: id, Action: state.Create, CreatedAt: time.Now()}
}

// begin starts a stack and lets its lock go, as a writer that dies does.
func begin(t *testing.T, store *state.Store, name string) (*state.Stack, *state.Journal) {
	t.Helper()
	l, stack := lock(t, store, name), newStack(name)
	defer l.Release()
	journal, err := l.Begin(t.Context(), stack, []byte("the definition"), nil)
	check(t, err)
	return stack, journal
}

func stacks(t *testing.T, store *state.Store) []*state.Stack {
	t.Helper()
	all, err := store.Stacks(t.Context())
	check(t, err)
	return all
}

func execute(t *testing.T, path, statement string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement)
	check(t, err)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func filesBeside(t *testing.T, path string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	check(t, err)
	return files
}

func TestAFileThatCannotBeUsedIsRefusedUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(t *testing.T, path string)
		want    string
	}{
		"text": {func(t *testing.T, path string) {
			check(t, os.WriteFile(path, []byte("heat_template_version: 2018-08-31\n"), 0o600))
		}, "cannot read it as anneal's state"},
		"foreign":           {func(t *testing.T, path string) { execute(t, path, `CREATE TABLE notes (text)`) }, "another program's database"},
		"foreign and empty": {func(t *testing.T, path string) { execute(t, path, `PRAGMA application_id = 7`) }, "another program's database"},
		"cut short": {func(t *testing.T, path string) {
			check(t, open(t, state.Config{Path: path}).Close())
			check(t, os.Truncate(path, 5000))
		}, "restore a backup"},
		"newer": {func(t *testing.T, path string) {
			check(t, open(t, state.Config{Path: path}).Close())
			execute(t, path, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
		}, "a newer anneal wrote it"},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			c.prepare(t, path)
			content, files := read(t, path), filesBeside(t, path)
			_, err := state.Open(t.Context(), state.Config{Path: path})
			refused(t, err, c.want)
			if read(t, path) != content || !slices.Equal(filesBeside(t, path), files) {
				t.Errorf("the file or its directory has changed: %q", filesBeside(t, path))
			}
		})
	}
	_, err := state.Open(t.Context(), state.Config{Path: t.TempDir()})
	refused(t, err, "it is not a file")
}

func TestAnyPathNamesAPrivateFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{":memory:", "new/dirs/state.db", "a b?mode=ro#c%20é.db", "file:x"} {
		store := open(t, state.Config{Path: path})
		begin(t, store, "web")
		check(t, store.Close())
		if len(stacks(t, open(t, state.Config{Path: path}))) != 1 {
			t.Errorf("%s has lost its stack", path)
		}
		for _, file := range []string{path, path + ".key"} {
			if info, err := os.Stat(file); err != nil || info.Size() == 0 || info.Mode().Perm() != 0o600 {
				t.Errorf("%s is missing, empty or not private: %v", file, err)
			}
		}
	}
}

func TestFirstRunsAtOnceAgreeOnOneKey(t *testing.T) {
	config, names := database.New(t), strings.Fields("a b c d e f")
	stores, failures := make([]*state.Store, len(names)), make([]error, len(names))
	var runs sync.WaitGroup
	for i := range names {
		runs.Go(func() { stores[i], failures[i] = state.Open(t.Context(), config) })
	}
	runs.Wait()
	for i, name := range names {
		check(t, failures[i])
		begin(t, stores[i], name)
		check(t, stores[i].Close())
	}
	store := open(t, config)
	all := stacks(t, store)
	if len(all) != len(names) {
		t.Fatalf("%d stacks are stored", len(all))
	}
	for _, stack := range all {
		_, err := store.Definition(t.Context(), stack, 1)
		check(t, err)
	}
}

func TestALazyStateIsMadeByItsFirstWrite(t *testing.T) {
	config := state.Config{Path: newPath(t), Lazy: true}
	first, second, third := open(t, config), open(t, config), open(t, config)
	winner, loser := lock(t, first, "web"), lock(t, second, "web")
	if files := filesBeside(t, config.Path); len(stacks(t, first))+len(files) > 0 {
		t.Fatalf("before any write there are stacks, or the files %q", files)
	}
	_, err := winner.Begin(t.Context(), newStack("winner"), nil, nil)
	check(t, err)

	_, err = loser.Begin(t.Context(), newStack("loser"), nil, nil)
	refused(t, err, "is being changed by")
	winner.Release()
	_, err = lock(t, third, "web").Begin(t.Context(), newStack("late"), nil, nil)
	refused(t, err, "another process made stack web")
	if all := stacks(t, open(t, config)); len(all) != 1 || all[0].ID != "winner" {
		t.Errorf("stacks = %+v", all)
	}
}
