package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// precious is a thing with data to copy, and whose slot its deletion would destroy.
type precious struct {
	*driver
	copies map[resource.Marker]bool
}

func (w *world) withPrecious() *precious {
	schema := *w.engine.Catalog.Type("Test::Thing").Schema()
	schema.Name = "Test::Precious"
	p := &precious{&driver{w.cloud, schema}, map[resource.Marker]bool{}}
	w.engine.Catalog.Add(p)
	return p
}

func (p *precious) write(ctx context.Context, verb string, obj resource.Object, work func()) error {
	label := obj.Inputs.Get("label").Str()
	return p.send(ctx, verb, label, func(fault) error {
		work()
		p.writes = append(p.writes, write{verb, label, obj.ID})
		return nil
	})
}

func (p *precious) Snapshot(ctx context.Context, obj resource.Object) error {
	return p.write(ctx, "copy", obj, func() { p.copies[obj.Marker] = true })
}

func (p *precious) CanBequeath(_ context.Context, obj resource.Object, _ resource.Claim) error {
	if obj.Inputs.Get("colour").Str() == "mean" {
		return errors.New("it would take its slot along")
	}
	return nil
}

func (p *precious) Bequeath(ctx context.Context, obj resource.Object, _ resource.Claim) error {
	return p.write(ctx, "bequeath", obj, func() {})
}

func copied(properties string) string {
	return resources("a: {type: Test::Precious, deletion_policy: Snapshot, properties: {label: a, " + properties + "}}")
}

func TestSnapshotComesBeforeEachDelete(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.withPrecious()
		w.up(copied(""))
		w.up(copied("shape: flat"))
		w.equal("marks", []bool{w.plan.Changes[0].Snapshot, w.plan.Changes[0].LosesData}, []bool{true, false})
		w.expectWrites("create a", "copy a", "delete a")

		w.once("copy", "a", refuse)
		w.expectError(w.tryDown(), "not deleted")
		w.expectThings("a")

		w.once("copy", "a", crashAfter)
		w.expectError(w.tryDown())
		w.down()
		w.equal("copies, of which a kill doubles none", len(p.copies), 2)
	})
}

func TestCopyOfAnObjectThatStayedIsNotReliedOn(t *testing.T) {
	inWorld(t, func(w *world) {
		p := w.withPrecious()
		w.up(copied(""))
		w.once("delete", "a", refuse)
		w.expectError(w.tryDown(), "refuses")
		w.once("copy", "a", crashAfter)
		w.expectError(w.tryDown())
		w.up(copied(""))
		w.down()
		w.equal("copies", len(p.copies), 3)
	})
}

func TestSnapshotIsRefusedWhereThereIsNothingToCopy(t *testing.T) {
	inWorld(t, func(w *world) {
		w.upFails(resources("a: {type: Test::Thing, deletion_policy: Snapshot, properties: {label: a}}"), "stack.yaml:3", "cannot have the deletion policy Snapshot")
		w.expectWrites()
	})
}

func TestClaimIsHandedOverOnlyToASuccessor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withPrecious()
		holder := func(properties string) string {
			return resources("a: {type: Test::Precious, properties: {label: a, " + properties + "}}")
		}
		w.up(holder("slot: one"))
		w.up(holder("slot: one, shape: flat, colour: mean"))
		w.expectWrites("bequeath a", "delete a", "create a")

		w.upFails(holder("slot: one"), "stack.yaml:3", "take its slot along")
		w.expectWrites()

		w.up(holder("slot: two"))
		w.expectWrites("create a", "delete a")
		w.down()
		w.expectWrites("delete a")
	})
}

func external(id string) string {
	return resources("a: {type: Test::Thing, external_id: "+id+"}", aThing("b", "peer: {get_resource: a}, colour: {get_attr: [a, colour]}"))
}

func TestExternalObjectIsReadAndNeverTouched(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, id := range []string{"x", "y"} {
			w.things[id] = &thing{id: id, fields: value.Of(map[string]any{"label": id, "name": "the-" + id, "colour": id + "-ish"})}
		}
		w.upFails(external("z"), "stack.yaml:3", `external_id "z"`, "not found")
		w.quota = 3
		w.up(external("the-x"))
		w.expectWrites("create b")
		w.equal("what b got", []string{w.only("b").get("peer"), w.only("b").get("colour")}, []string{"x", "x-ish"})
		w.up(external("x"))
		w.expectPlan()

		w.up(external("'y'"))
		w.expectPlan("replace a", "update b")
		w.expectWrites("update b")

		w.quota = 4
		w.up(resources(aThing("a", "")))
		w.expectWrites("create a", "delete b")
		w.up(external("x"))
		w.must(w.tryDown())
		w.expectThings("x", "y")
	})
}

func TestOwnObjectCanBeMadeExternalAndTakenBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "colour: red")))
		id := w.only("a").id
		w.upFails(resources("renamed: {type: Test::Thing, external_id: "+id+"}"), "this stack's own a")

		w.up(resources("a: {type: Test::Thing, external_id: " + id + ", properties: {colour: blue}}"))
		w.expectError(w.plan.Warnings, "no effect")
		w.expectWrites()
		w.up(resources(aThing("a", "colour: green")))
		w.expectWrites("update a")

		w.up(external(id))
		w.must(w.tryDown())
		w.expectThings("a")
	})
}

// note is a local object with content.
type note struct{ schema resource.Schema }

func (n *note) Schema() *resource.Schema                                     { return &n.schema }
func (n *note) Attributes(obj resource.Object, _ resource.Place) value.Value { return obj.Inputs }

func (w *world) withNotes() {
	schema := *w.engine.Catalog.Type("Test::Thing").Schema()
	schema.Name = "Test::Reader"
	schema.Embed = func(inputs value.Value, content func(value.Value) value.Value) value.Value {
		return inputs.With("shape", content(inputs.Get("shape")))
	}
	schema.Validate = func(inputs value.Value) []resource.Problem {
		if strings.HasPrefix(inputs.Get("shape").Str(), "long") {
			return []resource.Problem{{Message: "it is too long"}}
		}
		return nil
	}
	w.engine.Catalog.Add(&driver{w.cloud, schema}, &note{resource.Schema{
		Name: "Test::Note", Content: "text", Attributes: []resource.Attribute{{Name: "text"}},
		Properties: []resource.Property{{Name: "text", Type: resource.String}, {Name: "title", Type: resource.String}},
		Unbuildable: func(inputs value.Value) string {
			return map[string]string{"wait": "it would wait"}[inputs.Get("title").Str()]
		},
	}})
	w.files = map[string]string{"inner.yaml": "parameters: {note: {type: string}}\n" +
		resources("a: {type: Test::Reader, properties: {label: a, shape: {get_param: note}}}")}
}

func noted(properties string) string {
	return resources("note: {type: Test::Note, properties: {"+properties+"}}", "inner: {type: inner.yaml, properties: {note: {get_resource: note}}}")
}

func TestEmbedderFollowsContentAndNotItsID(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withNotes()
		w.upFails(noted("text: longer"), "too long")
		w.up(noted("text: one"))
		w.equal("shape", w.only("a").get("shape"), "one")
		w.up(noted("text: one"))
		w.expectPlan()
		w.up(noted("text: one, title: new"))
		w.expectPlan("replace note")
		w.up(noted("text: two"))
		w.expectPlan("replace inner/a", "replace note")
		w.equal("shape", w.only("a").get("shape"), "two")
		w.down()
	})
}

func TestUnbuildableResourcePlansButStopsUpBeforeAnyChange(t *testing.T) {
	inWorld(t, func(w *world) {
		w.withNotes()
		plan, err := w.engine.Plan(w.ctx, w.request(noted("title: wait")))
		w.must(err)
		w.expectError(plan.Warnings, "up will refuse")
		w.upFails(noted("title: wait"), "stack.yaml:3", `"note" (Test::Note) cannot be built: it would wait`)
		w.expectWrites()
		w.equal("a stack is stored", w.stack() != nil, false)
	})
}
