package state_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
	"anneal/test/database"
)

// The fixture is what fill stores, as version 1 wrote it. Neither may ever change.
const (
	fixture    = "testdata/export-v1.json"
	fixtureKey = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
)

var (
	noon      = time.Date(2026, 1, 2, 12, 0, 0, 123456000, time.UTC)
	awkward   = value.List(secret, value.Float(1), value.Int(1<<62), value.String("<é\u2028😀>"), value.Null.With("z", value.Null).With("$sealed", value.Int(1)))
	elsewhere = state.Scope{Provider: "aws", Project: "1", Region: "r"}
)

func fixtureKeyFile(t *testing.T) string {
	path := newPath(t) + ".key"
	check(t, os.WriteFile(path, []byte(fixtureKey), 0o600))
	return path
}

// run stores a whole run of a stack, with the objects that it made.
func run(t *testing.T, store *state.Store, name string, stack *state.Stack, definition string, made ...state.Object) {
	t.Helper()
	l := lock(t, store, name)
	defer l.Release()
	journal, err := l.Begin(t.Context(), stack, []byte(definition), nil)
	check(t, err)
	for _, o := range made {
		o.Key, o.Form, o.CreatedAt = journal.NewKey(), state.Plain, noon
		journal.Save(&o)
		journal.Log(state.Event{Time: noon, Address: o.Address, Type: o.Type, ID: o.ID, Action: state.Create, Outcome: state.Complete, Message: "made"})
	}
	stack.Outcome = state.Complete
	check(t, journal.End(t.Context(), stack))
}

func lostObject(marker resource.Marker) state.Object {
	return state.Object{Address: "late", Phase: state.Lost, Object: resource.Object{Marker: marker}}
}

// fill stores something in every table.
func fill(t *testing.T, store *state.Store) {
	t.Helper()
	ctx := t.Context()
	run(t, store, "net", &state.Stack{ID: "net-id", Action: state.Create, CreatedAt: noon, Links: state.Links{Exports: value.Null.With("vpc", secret)}}, "net 1")
	web := &state.Stack{
		ID: "web-id", Action: state.Create, CreatedAt: noon, Description: "the site", Parameters: awkward, Outputs: value.Null.With("all", awkward),
		Links: state.Links{Imports: []string{"vpc"}, FedBy: []string{"net"}},
	}
	run(t, store, "web", web, "web 1", state.Object{
		Address: "server", Phase: state.Ready, Properties: awkward, OnDelete: "Retain", Unsettled: []string{"name"}, Fault: "a fault", CopyMarker: "copy",
		Object: resource.Object{Type: "Server", ID: "s1", Name: "web-server", Marker: "m1", Zone: "z1", Inputs: awkward, Private: secret},
	})
	web.Action = state.Update
	run(t, store, "web", web, "web 2", state.Object{Address: "deployment", Phase: state.Ready, DependsOn: []int64{1}, Object: resource.Object{Type: "Deployment", ID: "d1"}})
	check(t, store.Amend(ctx, web, func(in *state.Inbox) error {
		return errors.Join(
			in.Configure(ctx, state.Settings{Tags: []string{"a"}, Timeout: time.Minute, Owner: "demo"}),
			in.MarkUnhealthy(ctx, &state.Object{Key: 1}, "it is slow"),
			in.Deliver(ctx, "s1", "b", awkward), in.Deliver(ctx, "s1", "a", value.Int(2)),
			in.Remember(ctx, "s1", state.Memo{Text: "alarm", Since: noon, Until: noon.Add(time.Hour)}),
			in.Add(ctx, &state.Operation{Action: state.Update, Rollback: true, Definition: []byte("web 3")}), in.Add(ctx, &state.Operation{Action: state.Check}))
	}))
	run(t, store, "old", &state.Stack{ID: "old-id", Action: state.Delete, CreatedAt: noon}, "", lostObject("m2"))
	check(t, store.Shelf(scope).Add(ctx, &state.Document{ID: "d1", Kind: "deployment", Server: "s1", Body: awkward}))
	check(t, store.Shelf(scope).Add(ctx, &state.Document{ID: "c1", Kind: "config", Body: secret}))
	check(t, store.Shelf(elsewhere).Add(ctx, &state.Document{ID: "c2", Kind: "config", Body: secret}))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// contents tells all that the state's readers give of what fill stores, less the times that fill cannot set.
func contents(t *testing.T, store *state.Store) (lines []string) {
	ctx := t.Context()
	tell := func(parts ...any) {
		for _, part := range parts {
			if v, isValue := part.(value.Value); isValue {
				part = v.String() + v.Reveal().String()
			}
			lines = append(lines, string(must(json.Marshal(part))))
		}
	}
	for _, name := range []string{"net", "old", "web"} {
		k := must(store.Stack(ctx, scope, name))
		if k == nil {
			continue
		}
		tell(k.ID, k.Action, k.Outcome, k.Revision, k.GoodRevision, k.Parameters, k.Outputs, k.Exports, k.Imports, k.FedBy, k.Description, k.Settings, k.CreatedAt.UTC())
		for _, r := range must(store.Revisions(ctx, k)) {
			tell(r.Number, must(store.Definition(ctx, k, r.Number)))
		}
		for _, o := range must(store.Objects(ctx, k)) {
			tell(o.CreatedAt.UTC(), o, o.Properties, o.Inputs, o.Private)
		}
		for _, e := range must(store.Events(ctx, k)) {
			tell(e)
		}
		for _, at := range must(store.Standings(ctx, k)) {
			tell(at.Address, at.Action, at.Outcome, at.Reason, at.Needs, at.Time)
		}
		for _, op := range must(store.Operations(ctx, k)) {
			tell(op.Action, op, must(store.DefinitionOf(ctx, op)))
		}
		tell(must(store.Signals(ctx, k.ID, "s1")), must(store.Memo(ctx, k, "s1")))
	}
	for _, d := range documents(t, store) {
		tell(d.ID, d.Server, d.Body)
	}
	return lines
}

func documents(t *testing.T, store *state.Store) []*state.Document {
	return slices.Concat(must(store.Shelf(scope).List(t.Context(), "config", "")), must(store.Shelf(scope).List(t.Context(), "deployment", "")),
		must(store.Shelf(elsewhere).List(t.Context(), "config", "")))
}

func exported(t *testing.T, store *state.Store) string {
	return string(must(must(store.Export(t.Context(), nil)).Marshal()))
}

func named(names ...string) func(*state.Stack) bool {
	return func(stack *state.Stack) bool { return slices.Contains(names, stack.Name) }
}

// load imports a file, or some of its stacks.
func load(t *testing.T, store *state.Store, file, keyFile string, names ...string) error {
	export, err := state.ParseExport([]byte(file))
	if err == nil && keyFile != "" {
		err = export.Unlock(keyFile)
	}
	if err != nil {
		return err
	}
	if names != nil {
		export.Keep(named(names...))
	}
	return store.Import(t.Context(), export, func() error { return nil })
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// unsealed drops what differs between two exports of one content.
var unsealed = regexp.MustCompile(`"(\$sealed|definition|body|key_proof|checksum|exported_at)": "[^"]+"`)

func TestAStateMovesWholeToTheOtherDatabaseAndBackEachWithItsOwnKey(t *testing.T) {
	from := open(t, state.Config{Path: newPath(t)})
	fill(t, from)
	want, first := contents(t, from), exported(t, from)
	for _, config := range []state.Config{database.New(t), {Path: newPath(t), Lazy: true}} {
		file, to := exported(t, from), open(t, config)
		if strings.Contains(file, "hunter2") || strings.Contains(file, strings.TrimSpace(read(t, from.KeyFile()))) {
			t.Error("the export shows a secret, or the key")
		}
		if err := load(t, to, file, ""); !errors.Is(err, state.ErrOtherKey) {
			t.Fatalf("without its key, got %v", err)
		}
		check(t, load(t, to, file, from.KeyFile()))
		from = open(t, config)
		same(t, contents(t, from), want)
		same(t, unsealed.ReplaceAllString(exported(t, from), ""), unsealed.ReplaceAllString(first, ""))
	}
	web := must(from.Stack(t.Context(), scope, "web"))
	run(t, from, "web", web, "web 3", state.Object{Address: "new", Phase: state.Ready})
	same(t, []int{web.Revision, len(objects(t, from, web))}, []int{3, 3})
}

func TestVersion1IsReadForEver(t *testing.T) {
	want, config := open(t, state.Config{Path: newPath(t), KeyFile: fixtureKeyFile(t)}), database.New(t)
	fill(t, want)
	config.KeyFile = want.KeyFile()
	got := open(t, config)
	check(t, load(t, got, read(t, fixture), ""))
	same(t, contents(t, got), contents(t, want))
}

func TestAnExportHasEveryColumn(t *testing.T) {
	store := open(t, state.Config{Path: newPath(t)})
	fill(t, store)
	document := must(value.ParseJSON([]byte(exported(t, store))))
	db, _ := store.Database()
	rows, err := db.QueryContext(t.Context(), `SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT IN ('seal', 'checksums', 'goose_db_version', 'sqlite_sequence') AND c.name NOT IN ('key', 'stack', 'epoch')`)
	check(t, err)
	defer rows.Close()
	seen := 0
	for ; rows.Next(); seen++ {
		var table, column string
		check(t, rows.Scan(&table, &column))
		if !document.Get(table).Index(0).Has(column) && !document.Get("stacks").Index(2).Get(table).Index(0).Has(column) {
			t.Errorf("an export lacks %s.%s; add it in a new version of the format", table, column)
		}
	}
	if check(t, rows.Err()); seen == 0 {
		t.Error("the state has no columns")
	}
}

func TestNamedStacksComeOneByOneWithTheirDocuments(t *testing.T) {
	store, file, key := open(t, database.New(t)), read(t, fixture), fixtureKeyFile(t)
	ids := func() (ids []string) {
		for _, d := range documents(t, store) {
			ids = append(ids, d.ID)
		}
		return ids
	}
	refused(t, load(t, store, file, key, "web"), `stack web imports "vpc"`)
	check(t, load(t, store, file, key, "net"))
	same(t, ids(), []string{"c1"})
	check(t, load(t, store, file, key, "web"))
	same(t, ids(), []string{"c1", "d1"})
}

func TestAnImportThatDoesNotFitAddsNothing(t *testing.T) {
	for want, prepare := range map[string]func(*state.Store){
		"the state has web already":     func(store *state.Store) { begin(t, store, "web") },
		"the state has net already":     func(store *state.Store) { run(t, store, "renamed", newStack("net-id"), "text") },
		"stack web is being changed by": func(store *state.Store) { lock(t, store, "web") },
		`other and net would both export "vpc"`: func(store *state.Store) {
			run(t, store, "other", &state.Stack{ID: "other", Action: state.Create, Links: state.Links{Exports: value.Null.With("vpc", secret)}}, "text")
		},
	} {
		store := open(t, database.New(t))
		prepare(store)
		before := contents(t, store)
		refused(t, load(t, store, read(t, fixture), fixtureKeyFile(t)), want)
		same(t, contents(t, store), before)
		lock(t, store, "net") // the import has let go
	}
}

func TestAStackThatIsMadeWhileAnImportAsksIsKept(t *testing.T) {
	store, export := open(t, database.New(t)), must(state.ParseExport([]byte(read(t, fixture))))
	check(t, export.Unlock(fixtureKeyFile(t)))
	refused(t, store.Import(t.Context(), export, func() error { begin(t, store, "web"); return nil }), "the state has web already")
	if all := stacks(t, store); len(all) != 1 || all[0].ID != "web" {
		t.Errorf("stacks = %+v", all)
	}
}

func TestLostObjectsOutliveAnImportOfTheirStacksName(t *testing.T) {
	store := open(t, database.New(t))
	run(t, store, "web", &state.Stack{ID: "deleted", Action: state.Delete}, "", lostObject("m3"))
	run(t, store, "old", newStack("rebuilt"), "text", lostObject("m4"))
	check(t, load(t, store, read(t, fixture), fixtureKeyFile(t)))
	check(t, load(t, store, read(t, fixture), fixtureKeyFile(t), "old"))
	var got []string
	for _, stack := range stacks(t, store) {
		for _, o := range objects(t, store, stack) {
			got = append(got, fmt.Sprint(stack.ID, " ", o.Key, " ", o.Marker))
		}
	}
	same(t, got, []string{"rebuilt 1 m4", "rebuilt 2 m2", "web-id 1 m1", "web-id 2 ", "web-id 3 m3"})
}

// vouched gives an edited export the checksum that docs/state.md defines.
func vouched(file string) string {
	document := must(value.ParseJSON([]byte(file))).Without("checksum")
	sum := fmt.Sprintf("sha256:%x", sha256.Sum256(must(document.MarshalJSON())))
	return string(must(document.With("checksum", value.String(sum)).MarshalJSON()))
}

func TestABadExportIsRefusedAndAddsNothing(t *testing.T) {
	file, key := read(t, fixture), fixtureKeyFile(t)
	edited := func(old, replacement string) string { return strings.Replace(file, old, replacement, 1) }
	config := database.New(t)
	store := open(t, config)
	for want, bad := range map[string]string{
		"it is empty":                           "",
		"not an export of anneal's":             `{"stacks": []}`,
		"it is a SQLite file":                   "SQLite format 3\x00\xff",
		"cut short, after 3000 bytes":           file[:3000],
		"line 3 is not JSON":                    edited(`"version":`, `"version";`),
		"line 3 is not UTF-8":                   edited(`"version":`, "\"v\xe5rsion\":"),
		"a newer anneal wrote it (version 2":    edited(`"version": 1`, `"version": 2, "more": true`),
		"does not match its checksum":           edited(`"s1"`, `"s2"`),
		`unknown field "extra"`:                 vouched(edited(`"zone"`, `"extra": 1, "zone"`)),
		"stack web: its revision 7 is missing":  vouched(edited(`"good_revision": 2`, `"good_revision": 7`)),
		"deployment: its key 2 is out of":       vouched(edited(`"next_object": 3`, `"next_object": 2`)),
		"an object that the stack never had":    vouched(edited(`"depends_on": null`, `"depends_on": [9]`)),
		`"done" is no phase`:                    vouched(edited(`"ready"`, `"done"`)),
		"stack web is there twice":              vouched(edited(`"name": "net"`, `"name": "web"`)),
		"revision 1: a sealed value has been":   vouched(edited(`"definition": "`, `"definition": "AAAA`)),
		"stack net: a sealed value has been":    vouched(edited(`"$sealed": "`, `"$sealed": "AAAA`)),
		"write stack web: statuses":             vouched(regexp.MustCompile(`"address": "(server|deployment)"`).ReplaceAllString(file, `"address": "one"`)),
		"the export is sealed with another key": vouched(edited(`"key_proof": "`, `"key_proof": "AAAA`)),
	} {
		refused(t, load(t, store, bad, key), want)
		same(t, contents(t, store), nil)
	}
	check(t, load(t, store, "\ufeff"+strings.NewReplacer("\n", "\r\n", "  ", "\t", "é", `\u00e9`).Replace(file), key))
}

func TestAnExportNeedsNoKey(t *testing.T) {
	config := database.New(t)
	store := open(t, config)
	fill(t, store)
	to := open(t, database.New(t))
	check(t, load(t, to, exported(t, open(t, state.Config{Path: config.Path, KeyFile: newPath(t)})), config.KeyFile))
	same(t, contents(t, to), contents(t, store))
}

func TestAnExportDuringARunIsOfOneMoment(t *testing.T) {
	config := database.New(t)
	_, journal := begin(t, open(t, config), "web")
	reader, done := open(t, config), make(chan struct{})
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		defer close(done)
		for range 60 {
			journal.Save(&state.Object{Key: journal.NewKey(), Form: state.Plain, Phase: state.Ready})
			journal.Log(state.Event{})
			if err := journal.Commit(t.Context()); err != nil {
				t.Error(err)
			}
		}
	})
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		web := must(value.ParseJSON([]byte(exported(t, reader)))).Get("stacks").Index(0)
		made := web.Get("objects").Len()
		same(t, []int{web.Get("events").Len(), int(web.Get("next_object").Int())}, []int{made, made + 1})
	}
}
