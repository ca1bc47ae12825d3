package openstack

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/template/hot"
	"anneal/internal/value"
)

var inStacks = flag.Bool("stacks", true, "also take each minimal scenario through the engine, and each other through a repair")

// oneObjectStack is a stack whose only resource is a scenario's object.
type oneObjectStack struct {
	*world
	scenario scenario
	engine   *engine.Engine
	name     string
	actions  []state.Action // of the last plan
}

// inStack has the engine make the object, be stopped before it learns the id,
// finish, make it again after a delete from outside, replace it, forget it, import it and take it down.
func (s scenario) inStack(w *world) {
	store, err := state.Open(w.ctx, state.Config{Path: filepath.Join(w.TempDir(), "state.db")})
	w.must(err)
	st := &oneObjectStack{world: w, scenario: s, name: w.stack + "-" + strings.ToLower(rand.Text()[:4]), engine: &engine.Engine{
		Store: store, Catalog: w.catalog, Compile: hot.Compile, Scope: state.Scope{Provider: "openstack", Project: w.cloud.ProjectID()},
	}}
	defer store.Close()
	defer st.down()

	first := s.stages[0].properties
	dying, kill := context.WithCancel(w.ctx)
	defer kill()
	w.dieAt(w.expand(s.creates), kill)
	if _, err := st.engine.Up(dying, st.request(first)); err == nil || dying.Err() == nil {
		w.Fatalf("a run that was to die in its create gives %v", err)
	}
	st.up(first, state.Create)
	if writes := w.writesDuring(func() { st.up(first) }); len(writes) > 0 {
		w.Errorf("an unchanged up wrote: %v", writes)
	}

	s.removeFromOutside(w)
	old := st.up(first, state.Create)
	if s.replaced != "" {
		if id := st.up(s.replaced, state.Replace); id == old && !s.unmarked {
			w.Errorf("the replacement has the old id, %s", id)
		}
		st.up(s.replaced)
	}
	st.forgetAndImport(cmp.Or(s.replaced, first))
}

func (st *oneObjectStack) forgetAndImport(properties string) {
	if slices.Contains([]string{"Neutron::Pool", "Neutron::LoadBalancer"}, st.scenario.typ) {
		_, err := st.catalog.Type("OS::"+st.scenario.typ).(resource.Adopter).Adopt(st.ctx, resource.Object{}, resource.Legacy{})
		st.wantError(err, "write them as OS::Octavia resources")
		return
	}
	writes := st.writesDuring(func() {
		st.must(st.engine.Edit(st.ctx, &engine.StateEdit{Stack: st.name, Action: state.Forget}, func() error { return nil }))
		wanted := []engine.Importation{{Address: "it", ID: st.names["it"]}}
		st.must(st.engine.Import(st.ctx, st.request(properties), wanted, func(*engine.Inheritance) error { return nil }))
		st.up(properties)
	})
	if len(writes) > 0 {
		st.Errorf("forgetting and importing it wrote: %v", writes)
	}
}

func (st *oneObjectStack) request(properties string) engine.Request {
	return engine.Request{
		Stack: st.name, Timeout: 5 * time.Minute, Observe: func(state.Event) {},
		Define: func(*template.Definition) (*template.Definition, error) {
			text := value.PythonJSON(value.Of(map[string]any{
				"heat_template_version": "2021-04-16",
				"resources":             map[string]any{"it": map[string]any{"type": "OS::" + st.scenario.typ, "properties": st.parse(properties)}},
			}), true)
			return &template.Definition{Root: "stack.yaml", Files: source.FromMemory(map[string]string{"stack.yaml": text})}, nil
		},
		Approve: func(plan *engine.Plan) error {
			st.actions = nil
			for _, change := range plan.Changes {
				st.actions = append(st.actions, change.Action)
			}
			return nil
		},
	}
}

// up expects a plan of these actions, and then one object in the state and the cloud. It returns its id.
func (st *oneObjectStack) up(properties string, planned ...state.Action) string {
	st.Helper()
	stack, err := st.engine.Up(st.ctx, st.request(properties))
	st.must(err)
	if !slices.Equal(st.actions, planned) {
		st.Errorf("the plan for %s was %v, want %v", properties, st.actions, planned)
	}
	objects, err := st.engine.Store.Objects(st.ctx, stack)
	st.must(err)
	if len(objects) != 1 {
		st.Fatalf("the state has %d objects", len(objects))
	}
	st.names["it"] = objects[0].ID
	st.expectMarked(objects[0].ID)
	return objects[0].ID
}

func (st *oneObjectStack) expectMarked(want ...string) {
	st.Helper()
	if surveyor, ok := st.catalog.Type("OS::" + st.scenario.typ).(resource.Surveyor); ok {
		if ids, err := surveyor.Survey(st.ctx, st.name); err != nil || !slices.Equal(ids, want) {
			st.Errorf("the cloud has %v with the stack's marker (%v), want %v", ids, err, want)
		}
	}
}

func (st *oneObjectStack) down() {
	if err := st.engine.Down(st.ctx, st.request("")); err != nil {
		st.Errorf("down: %v", err)
	}
	st.expectMarked()
	if !st.Failed() && st.scenario.replaced == "" {
		st.scenario.expectGone(st.world)
	}
}
