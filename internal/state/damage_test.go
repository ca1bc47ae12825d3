package state_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"anneal/internal/state"
	"anneal/internal/value"
	"anneal/test/database"
)

// filled returns the path of a closed state.
func filled(t *testing.T) string {
	path := newPath(t)
	store := open(t, state.Config{Path: path})
	fill(t, store)
	check(t, store.Close())
	return path
}

func overwrite(t *testing.T, path, old, replacement string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(strings.ReplaceAll(read(t, path), old, replacement)), 0o600))
}

// asFormat3 undoes the migrations since.
func asFormat3(t *testing.T, path string) {
	execute(t, path, `DROP TRIGGER stack_added; DROP TRIGGER stack_changed; DROP TRIGGER stack_removed;
		DROP TRIGGER object_added; DROP TRIGGER object_changed; DROP TRIGGER object_removed;
		DROP TRIGGER operation_added; DROP TRIGGER operation_changed; DROP TRIGGER operation_removed;
		DROP TABLE checksums; DELETE FROM goose_db_version WHERE version_id > 3`)
}

func expectRefusedUntouched(t *testing.T, path, want string) {
	t.Helper()
	snapshot := func() map[string]string {
		files := map[string]string{}
		for _, file := range filesBeside(t, path) {
			content, _ := os.ReadFile(file) // a folder has none
			files[file] = string(content)
		}
		delete(files, path+"-shm") // SQLite's scratch index of the log
		return files
	}
	before := snapshot()
	_, err := state.Open(t.Context(), state.Config{Path: path})
	refused(t, err, want)
	if after := snapshot(); fmt.Sprint(after) != fmt.Sprint(before) {
		t.Errorf("the files have changed: %q", filesBeside(t, path))
	}
}

func TestADamagedFileIsRefusedUntouched(t *testing.T) {
	for want, harm := range map[string]func(t *testing.T, path string){
		"its file has been emptied":                    func(t *testing.T, path string) { check(t, os.Truncate(path, 0)) },
		"malformed":                                    func(t *testing.T, path string) { check(t, os.Truncate(path, int64(len(read(t, path))-4096))) },
		"row of server in stack web does not match":    func(t *testing.T, path string) { overwrite(t, path, "Retain", "Delete") },
		"row of stack web does not match":              func(t *testing.T, path string) { overwrite(t, path, "the site", "the sitd") },
		"row of an operation on stack web":             func(t *testing.T, path string) { overwrite(t, path, `"rollback":true`, `"rollbaak":true`) },
		"no such column":                               func(t *testing.T, path string) { overwrite(t, path, "attempts", "attemptr") },
		"no such table":                                func(t *testing.T, path string) { execute(t, path, `DROP TABLE goose_db_version`) },
		"there are objects of a stack that is missing": func(t *testing.T, path string) { execute(t, path, `DELETE FROM stacks WHERE name = 'web'`) },
		"missing from index objects_by_id": func(t *testing.T, path string) { // before there were checksums
			asFormat3(t, path)
			overwrite(t, path, "plains1", "plains2")
		},
		"is not the key": func(t *testing.T, path string) {
			asFormat3(t, path)
			check(t, os.WriteFile(path+".key", []byte(fixtureKey), 0o600))
		},
	} {
		t.Run(want, func(t *testing.T) {
			path := filled(t)
			harm(t, path)
			expectRefusedUntouched(t, path, want)
		})
	}
}

func TestTheLogOfARefusedFileIsNotFoldedIn(t *testing.T) {
	live, crashed := filled(t), newPath(t)
	db, _ := open(t, state.Config{Path: live}).Database()
	must(db.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`))
	for _, suffix := range []string{"", "-wal"} {
		check(t, os.WriteFile(crashed+suffix, []byte(read(t, live+suffix)), 0o600))
	}
	expectRefusedUntouched(t, crashed, "a newer anneal wrote it")
}

func TestAMigratedFileHasChecksumsAndARowMendedByHandIsTaken(t *testing.T) {
	path := filled(t)
	asFormat3(t, path)
	check(t, open(t, state.Config{Path: path}).Close())
	overwrite(t, path, "Retain", "Retaim")
	expectRefusedUntouched(t, path, "does not match its checksum")
	execute(t, path, `UPDATE objects SET on_delete = 'Retain' WHERE address = 'server'`)
	same(t, contents(t, open(t, state.Config{Path: path})), contents(t, open(t, state.Config{Path: filled(t)})))
}

var flips = flag.Int("flips", 100, "how many bytes of a state to change, one at a time")

func TestNoChangedByteAltersWhatAPlanIsMadeFrom(t *testing.T) {
	path := filled(t)
	basis := func() (string, error) {
		store, err := state.Open(t.Context(), state.Config{Path: path})
		if err != nil {
			return "", err
		}
		defer store.Close()
		web := must(store.Stack(t.Context(), scope, "web"))
		objects, err := store.Objects(t.Context(), web)
		if err != nil {
			return "", err
		}
		definition, err := store.Definition(t.Context(), web, web.Revision)
		return fmt.Sprint(*web, objects, string(definition)), err
	}
	sound, want, refusals := []byte(read(t, path)), must(basis()), 0
	var used []int
	for at, b := range sound {
		if b != 0 {
			used = append(used, at)
		}
	}
	for places := range slices.Chunk(used, max(1, len(used) / *flips)) {
		at, harmed := places[0], slices.Clone(sound)
		harmed[at] ^= 1 << (at % 8)
		check(t, os.WriteFile(path, harmed, 0o600))
		if got, err := basis(); err != nil {
			refusals++
			if read(t, path) != string(harmed) {
				t.Errorf("with byte %d changed, the file was written to: %v", at, err)
			}
		} else if got != want {
			t.Errorf("byte %d gives %s", at, got)
		}
	}
	if refusals == 0 {
		t.Error("no change was refused")
	}
}

func TestDamageDoneThroughSQLIsNamed(t *testing.T) {
	for statement, want := range map[string]string{
		`UPDATE seal SET proof = 'x'`:                          "the proof of its key has been altered",
		`DROP TABLE memos`:                                     "memos",
		`ALTER TABLE events DROP COLUMN message`:               "message",
		`DELETE FROM revisions WHERE number = 2`:               "revision 2 is missing",
		`UPDATE objects SET depends_on = '[1' WHERE id = 's1'`: "stack web: server: unexpected end",
		`UPDATE signals SET body = 'x'`:                        "a sealed value has been altered",
	} {
		config := database.New(t)
		store := open(t, config)
		fill(t, store)
		db, _ := store.Database()
		must(db.ExecContext(t.Context(), statement))
		store, err := state.Open(t.Context(), config)
		if err == nil {
			_, err = store.Export(t.Context(), nil)
			store.Close()
		}
		refused(t, err, want)
		refused(t, err, "the state is damaged")
	}
}

// BenchmarkOpen is what every command pays, most of it to look for damage.
func BenchmarkOpen(b *testing.B) {
	for _, objects := range []int{100, 10_000} {
		b.Run(fmt.Sprint(objects, " objects"), func(b *testing.B) {
			config := state.Config{Path: b.TempDir() + "/state.db"}
			store := must(state.Open(b.Context(), config))
			journal := must(must(store.Lock(b.Context(), scope, "web")).Begin(b.Context(), newStack("id"), nil, nil))
			for i := range objects {
				o := state.Object{Key: journal.NewKey(), Properties: value.String(strings.Repeat("x", 1000))}
				o.ID = fmt.Sprint(i)
				journal.Save(&o)
				for range 10 {
					journal.Log(state.Event{Type: "OS::Nova::Server", ID: strings.Repeat("0", 36), Action: state.Update, Outcome: state.Complete})
				}
			}
			if err := journal.Commit(b.Context()); err != nil || store.Close() != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				must(state.Open(b.Context(), config)).Close()
			}
		})
	}
}
