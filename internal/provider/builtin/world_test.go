package builtin_test

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"anneal/internal/engine"
	"anneal/internal/provider/builtin"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/hot"
	"anneal/internal/value"
)

// world is the real engine, with one stack, on a fake clock.
type world struct {
	*testing.T
	engine     *engine.Engine
	files      map[string]string
	parameters map[string]string
	stopAt     resource.Address // the run is interrupted when this starts

	plan    *engine.Plan // of the last run, as are the rest
	done    []string     // the steps that finished, in order
	took    time.Duration
	outputs value.Value
}

const header = "heat_template_version: 2021-04-16\n"

func inWorld(t *testing.T, test func(*world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, err := state.Open(t.Context(), state.Config{Path: filepath.Join(t.TempDir(), "state.db")})
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		catalog, scope := resource.NewCatalog(), state.Scope{Provider: "test", Project: "p", Region: "here"}
		builtin.Register(catalog, store, scope)
		catalog.Add(server{})
		test(&world{
			T: t,
			engine: &engine.Engine{
				Store: store, Scope: scope, Catalog: catalog, Compile: hot.Compile,
			},
			files: map[string]string{"echo.yaml": header + `
parameters: {value: {type: string, default: unset}, list: {type: comma_delimited_list, default: []}}
resources: {held: {type: OS::Heat::Value, properties: {value: {get_param: value}}}}
outputs: {output: {value: {get_attr: [held, value]}}, list: {value: {get_param: list}}}`},
		})
	})
}

// server stands in for a cloud's. Its address is its image.
type server struct{}

func (server) Schema() *resource.Schema {
	schema := &resource.Schema{
		Name: "OS::Nova::Server", Attributes: []resource.Attribute{{Name: "first_address"}},
		Properties: []resource.Property{{Name: "metadata", OnChange: resource.Update}},
	}
	for name := range strings.FieldsSeq("image image_update_policy flavor key_name user_data security_groups block_device_mapping scheduler_hints") {
		schema.Properties = append(schema.Properties, resource.Property{Name: name})
	}
	return schema
}

func (server) Attributes(obj resource.Object, _ resource.Place) value.Value {
	return value.Null.With("first_address", obj.Inputs.Get("image"))
}

func (w *world) definition(text string) *template.Definition {
	w.files["stack.yaml"] = header + text
	definition := &template.Definition{Root: "stack.yaml", Parameters: w.parameters, PublicURL: "http://anneal", Files: source.FromMemory(w.files)}
	if w.files["env.yaml"] != "" {
		definition.Environments = []string{"env.yaml"}
	}
	return definition
}

func (w *world) request(text string, interrupt func()) engine.Request {
	w.plan, w.done = nil, nil
	return engine.Request{
		Stack: "demo", Timeout: time.Hour,
		Define:  func(*template.Definition) (*template.Definition, error) { return w.definition(text), nil },
		Approve: func(plan *engine.Plan) error { w.plan = plan; return nil },
		Observe: func(event state.Event) {
			if event.Address != "" && event.Outcome == state.Complete {
				w.done = append(w.done, fmt.Sprint(event.Action, " ", event.Address))
			}
			if event.Address != "" && event.Address == w.stopAt {
				interrupt()
			}
		},
	}
}

func (w *world) tryUp(text string) error {
	ctx, interrupt := context.WithCancel(w.Context())
	defer interrupt()
	start := time.Now()
	stack, err := w.engine.Up(ctx, w.request(text, interrupt))
	if w.took = time.Since(start); stack != nil {
		w.outputs = stack.Outputs
	}
	return err
}

func (w *world) up(text string) {
	w.Helper()
	if err := w.tryUp(text); err != nil {
		w.Fatalf("%v\nin %s", err, text)
	}
}

func (w *world) upFails(text, words string) {
	w.Helper()
	if err := w.tryUp(text); err == nil || !strings.Contains(err.Error(), words) {
		w.Fatalf("got the error %v, want one with %q\nin %s", err, words, text)
	}
}

// down deletes the stack, and expects nothing to be left of it.
func (w *world) down() {
	w.Helper()
	start := time.Now()
	if err := w.engine.Down(w.Context(), w.request("", nil)); err != nil {
		w.Fatal(err)
	}
	w.took = time.Since(start)
	if stacks, err := w.engine.Store.Stacks(w.Context()); len(stacks) > 0 || err != nil {
		w.Fatalf("down left %v, %v", stacks, err)
	}
}

func (w *world) validate(text string) source.Diagnostics {
	return engine.Validate(w.Context(), w.engine.Catalog, hot.Compile, w.definition(text))
}

func (w *world) changes() (changes []string) {
	for _, change := range w.plan.Changes {
		changes = append(changes, fmt.Sprint(change.Action, " ", change.Address))
	}
	return changes
}

func (w *world) expectPlan(want ...string) {
	w.Helper()
	if !slices.Equal(w.changes(), want) {
		w.Fatalf("the plan is %q, want %q", w.changes(), want)
	}
}

func (w *world) expectDone(want ...string) {
	w.Helper()
	if !slices.Equal(w.done, want) {
		w.Fatalf("the steps were %q, want %q", w.done, want)
	}
}

func (w *world) expectTook(want time.Duration) {
	w.Helper()
	if w.took.Truncate(time.Second) != want {
		w.Fatalf("it took %v, want %v", w.took, want)
	}
}

// expectOutput checks the output o against JSON in which * is any text.
func (w *world) expectOutput(want string) {
	w.Helper()
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\*`, ".*") + "$"
	if got := w.outputs.Get("o").Reveal().String(); !regexp.MustCompile(pattern).MatchString(got) {
		w.Fatalf("the output is\n%s, want\n%s", got, want)
	}
}
