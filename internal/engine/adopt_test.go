package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

type fields = map[string]any

// strangers makes a thing that bears no marker.
func (w *world) strangers(inputs fields) string {
	made, err := w.insert(resource.Object{Inputs: value.Of(inputs)})
	w.must(err)
	return made.id
}

// legacy describes an object whose maker answers with the same values for its attributes and for what it was last given.
func legacy(address, typeName, id string, told fields) resource.Legacy {
	return resource.Legacy{
		Address: resource.Address(address), Type: typeName, ID: id,
		Attribute: func(_ context.Context, name string) (value.Value, error) { return value.Of(told[name]), nil },
		Applied:   func(context.Context) (value.Value, error) { return value.Of(told), nil },
	}
}

func (w *world) legacyThing(address string, inputs fields) resource.Legacy {
	return legacy(address, "Test::Thing", w.strangers(inputs), inputs)
}

func container(address string, told fields, members ...string) resource.Legacy {
	l := legacy(address, "any", "uuid-of-"+address, told)
	l.Name, l.Members = "name-of-"+address, members
	return l
}

func (w *world) tryAdopt(text string, estate engine.Estate) error {
	estate.ID, estate.Settings = "uuid-of-top", state.Settings{HeldBy: "Heat"}
	return w.engine.Adopt(w.ctx, w.request(text), estate, func(i *engine.Inheritance) error { w.plan = i.Next; return nil })
}

func (w *world) tryImport(text string, pairs ...string) error {
	var wanted []engine.Importation
	for _, pair := range pairs {
		address, id, _ := strings.Cut(pair, "=")
		wanted = append(wanted, engine.Importation{Address: resource.Address(address), ID: id})
	}
	return w.engine.Import(w.ctx, w.request(text), wanted, func(i *engine.Inheritance) error { w.plan = i.Next; return nil })
}

func TestAdoptedStackPlansEmptyAndGoesDownInOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"member.yaml": "parameters: {base: {type: string}}\n" +
			resources("leaf: {type: Test::Thing, properties: {label: {get_param: OS::stack_name}, parent: {get_param: base}}}")}
		member := "{type: member.yaml, properties: {base: {get_resource: base}}}"
		text := resources(
			"numbered: {type: OS::Heat::ResourceGroup, properties: {count: 1, resource_def: "+member+"}}",
			"scaling: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, desired_capacity: 1, max_size: 3, resource: "+member+"}}",
			aThing("base", "colour: {get_resource: word}, image: withdrawn"), "word: {type: OS::Heat::RandomString}",
		) + "outputs: {all: {value: [{get_param: OS::stack_id}, {get_resource: word}, {get_attr: [scaling, current_size]}]}}"
		base := w.legacyThing("base", fields{"label": "base", "colour": "drawn"})
		objects := []resource.Legacy{
			base, legacy("word", "OS::Heat::RandomString", "w", fields{"value": "drawn"}),
			container("numbered", fields{"removed_rsrc_list": []string{"0"}}, "1"), container("scaling", nil, "old", "new"),
		}
		for _, address := range []string{"numbered/1", "scaling/old", "scaling/new"} {
			objects = append(objects, container(address, nil), w.legacyThing(address+"/leaf", fields{"label": "name-of-" + address, "parent": base.ID}))
		}

		w.must(w.tryAdopt(text, engine.Estate{Objects: objects}))
		w.expectPlan()
		w.expectWrites()
		w.expectStatus("ADOPT_COMPLETE")
		w.equal("outputs", w.output("all"), value.Of([]any{"uuid-of-top", "drawn", 2}).String())

		w.reopen()
		w.up(text)
		w.expectPlan()
		w.expectWrites()
		w.expectError(w.plan.Warnings, "Heat still holds")
		w.down()
		w.equal("the last to go", w.written()[3], "delete base")
	})
}

func TestAdoptionTakesAllOrNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		const parameters = "parameters: {word: {type: string, hidden: true}}\n"
		text := parameters + resources(aThing("a", "colour: {get_param: word}"))
		a := w.legacyThing("a", fields{"label": "a", "colour": "the right one"})
		for _, typed := range []string{"", "the right", "a wrong one"} {
			w.parameters = map[string]string{"word": typed}
			err := w.tryAdopt(text, engine.Estate{Objects: []resource.Legacy{a}, Unread: []string{typed}})
			w.expectError(err, "a: its property colour was made with another value")
			w.equal("a value is told", strings.Contains(err.Error(), "right one"), false)
		}
		w.expectError(w.tryAdopt(parameters+resources("a: {type: OS::Heat::None}"), engine.Estate{Lagging: true, Objects: []resource.Legacy{
			legacy("a", "OS::Heat::None", a.ID, fields{"label": "a"}),
		}}), "has switched its type off")

		w.expectError(w.tryAdopt(text, engine.Estate{Objects: []resource.Legacy{a, w.legacyThing("b", fields{"label": "b"})}}), "the stack has b")
		a.Applied = func(context.Context) (value.Value, error) { return value.Null, errors.New("it is down") }
		w.expectError(w.tryAdopt(text, engine.Estate{Objects: []resource.Legacy{a}, Lagging: true}), "a: it is down")
		w.equal("a stack is stored", w.stack() != nil, false)
	})
}

func TestAdoptionAfterAFailedUpdateLeavesTheRestToUp(t *testing.T) {
	inWorld(t, func(w *world) {
		text := "parameters: {word: {type: string, hidden: true, default: new secret}}\n" +
			resources(aThing("behind", "size: 2, colour: {get_param: word}"), aThing("twice", "shape: square"), aThing("unmade", ""))
		w.must(w.tryAdopt(text, engine.Estate{Lagging: true, Objects: []resource.Legacy{
			w.legacyThing("behind", fields{"label": "behind", "size": 1, "colour": "old secret"}),
			w.legacyThing("twice", fields{"label": "twice"}), w.legacyThing("twice", fields{"label": "twice", "shape": "square"}),
			w.legacyThing("dropped", fields{"label": "dropped"}),
		}}))
		w.expectPlan("update behind", "delete dropped", "delete twice", "create unmade")
		w.equal("the old secret is shown", w.plan.Changes[0].Properties[0].Before.IsSecret(), true)

		// With no good definition, a rollback would delete the whole stack.
		w.rollback = true
		w.once("create", "unmade", refuse)
		w.upFails(text, "refuses")
		w.expectThings("behind", "dropped", "twice", "unmade")
		w.equal("the one that stays", w.labelled("behind")[0].fields.Get("size").Int(), int64(2))
	})
}

func TestImport(t *testing.T) {
	inWorld(t, func(w *world) {
		before := resources(aThing("own", ""))
		after := before + "  " + aThing("base", "") + "\n" +
			"  group: {type: OS::Heat::ResourceGroup, properties: {count: 2, resource_def: {type: Test::Thing, properties: {label: 'm%index%', parent: {get_resource: base}}}}}\n"
		w.up(before)
		base := w.strangers(fields{"label": "base"})
		members := w.strangers(fields{"label": "m0", "parent": base}) + "," + w.strangers(fields{"label": "m1", "parent": base})

		w.expectError(w.tryImport(after, "bass="+base), `did you mean "base"`)
		w.expectError(w.tryImport(after, "base=nothing"), "base:", "not found")
		w.expectError(w.tryImport(after, "own="+base), "has the object", "already")
		w.expectError(w.tryImport(after, "base="+w.only("own").id), "is this stack's own")
		w.expectError(w.tryImport(after, "group="+base), "takes 2 ids", "group/0, group/1")
		w.expectError(w.tryImport(after, "group="+members), "depend on something that does not exist yet")
		w.equal("revision", w.stack().Revision, 1)

		w.must(w.tryImport(after+"  "+aThing("late", ""), "group="+members, "base="+base))
		w.expectPlan("create late")
		w.expectWrites()

		// The last good definition lacks them, but the run did not make them.
		w.rollback = true
		w.once("create", "late", refuse)
		w.upFails(after+"  "+aThing("late", ""), "refuses")
		w.expectThings("base", "m0", "m1", "own")

		w.must(w.tryImport(after, "group="+members, "base="+base))
		w.up(after)
		w.expectWrites()
		w.down()
	})
}
