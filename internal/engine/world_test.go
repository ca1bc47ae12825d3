package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"anneal/internal/engine"
	"anneal/internal/provider/builtin"
	"anneal/internal/provider/own"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/hot"
)

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// world is an engine with its own cloud and state.
type world struct {
	t tester
	*cloud
	engine *engine.Engine
	path   string

	files       map[string]string // besides the top template
	parameters  map[string]string
	rollback    bool
	ignoreQuota bool
	ctx         context.Context

	plan   *engine.Plan // of the last run
	events []state.Event
}

const stackName = "demo"

// inWorld runs a test on a fake clock.
func inWorld(t *testing.T, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newWorld(t)) })
}

func newWorld(t tester) *world {
	dir, err := os.MkdirTemp("", "anneal-engine")
	w := &world{t: t, cloud: newCloud(), path: filepath.Join(dir, "state.db"), ctx: context.Background()}
	w.must(err)
	t.Cleanup(func() { os.RemoveAll(dir) })

	w.engine = &engine.Engine{Scope: state.Scope{Provider: "test", Project: "p", Region: "r"}, Compile: hot.Compile}
	w.reopen()
	w.crash = w.fence
	return w
}

func (w *world) reopen() {
	store, err := state.Open(w.ctx, state.Config{Path: w.path})
	w.must(err)
	w.t.Cleanup(func() { store.Close() })
	w.engine.Store, w.engine.Catalog = store, resource.NewCatalog()
	builtin.Register(w.engine.Catalog, store, w.engine.Scope)
	own.Register(w.engine.Catalog)
	w.register(w.engine.Catalog)
}

// fence stops the running engine from writing, so that its state is what a kill would leave.
func (w *world) fence() {
	db, err := sql.Open("sqlite", w.path+"?_pragma=busy_timeout(30000)")
	if err == nil {
		defer db.Close()
		_, err = db.ExecContext(w.ctx, `UPDATE stacks SET epoch = epoch + 1`)
	}
	if err != nil {
		panic(err)
	}
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("unexpected error: %v", err)
	}
}

const header = "heat_template_version: 2021-04-16\n"

// resources makes a template of the lines, each a resource.
func resources(lines ...string) string { return "resources:\n  " + strings.Join(lines, "\n  ") + "\n" }

// aThing is a resource whose label is its name.
func aThing(name, properties string) string {
	return fmt.Sprintf("%s: {type: Test::Thing, properties: {label: %[1]s, %s}}", name, properties)
}

func (w *world) definition(text string) *template.Definition {
	files := map[string]string{"stack.yaml": header + text}
	for name, text := range w.files {
		files[name] = header + text
	}
	return &template.Definition{Root: "stack.yaml", Parameters: w.parameters, PublicURL: "http://127.0.0.1:8004", Files: source.FromMemory(files)}
}

func (w *world) request(text string) engine.Request {
	w.writes, w.events, w.plan, w.crashed = nil, nil, nil, false
	return engine.Request{
		Stack: stackName, Rollback: w.rollback, IgnoreQuota: w.ignoreQuota, Timeout: time.Hour,
		Define:  func(*template.Definition) (*template.Definition, error) { return w.definition(text), nil },
		Approve: func(plan *engine.Plan) error { w.plan = plan; return nil },
		Observe: func(event state.Event) { w.events = append(w.events, event) },
	}
}

func (w *world) tryUp(text string) error {
	_, err := w.engine.Up(w.ctx, w.request(text))
	return err
}

func (w *world) tryDown() error { return w.engine.Down(w.ctx, w.request("")) }

func (w *world) up(text string) {
	w.t.Helper()
	w.must(w.tryUp(text))
}

// upFails expects a run to fail with these words in its error.
func (w *world) upFails(text string, words ...string) {
	w.t.Helper()
	w.expectError(w.tryUp(text), words...)
}

func (w *world) expectError(err error, words ...string) {
	w.t.Helper()
	if err == nil || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		w.t.Fatalf("got the error %v, want one with %q", err, words)
	}
}

// down deletes the stack and expects nothing to be left of it.
func (w *world) down() {
	w.t.Helper()
	w.must(w.tryDown())
	w.expectThings()
	stacks, err := w.engine.Store.Stacks(w.ctx)
	w.must(err)
	w.equal("stacks left", len(stacks), 0)
}

// once makes the next write of a verb to a label suffer a fault.
func (w *world) once(verb, label string, due fault) {
	w.fault = func(v, l string) fault {
		if v != verb || l != label {
			return none
		}
		w.fault = nil
		return due
	}
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) expectPlan(want ...string) {
	w.t.Helper()
	var got []string
	for _, change := range w.plan.Changes {
		got = append(got, fmt.Sprintf("%s %s", change.Action, change.Address))
	}
	w.equal("plan", got, want)
}

func (w *world) written() (lines []string) {
	for _, write := range w.writes {
		lines = append(lines, write.verb+" "+write.label)
	}
	return lines
}

// expectWrites checks the last run's writes, in order.
func (w *world) expectWrites(want ...string) {
	w.t.Helper()
	w.equal("writes", w.written(), want)
}

func (w *world) expectThings(labels ...string) {
	w.t.Helper()
	var got []string
	for _, t := range w.things {
		got = append(got, t.get("label"))
	}
	slices.Sort(got)
	w.equal("things in the cloud", got, labels)
}

// only returns the one thing with the label.
func (w *world) only(label string) *thing {
	w.t.Helper()
	found := w.labelled(label)
	w.equal("things labelled "+label, len(found), 1)
	return found[0]
}

func (w *world) stack() *state.Stack {
	stack, err := w.engine.Store.Stack(w.ctx, w.engine.Scope, stackName)
	w.must(err)
	return stack
}

func (w *world) expectStatus(want string) {
	w.t.Helper()
	w.equal("status", state.Status(w.stack().Action, w.stack().Outcome), want)
}

func (w *world) output(name string) string { return w.stack().Outputs.Get(name).Reveal().String() }
