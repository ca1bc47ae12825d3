package engine_test

import (
	"errors"
	"slices"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
)

func (w *world) tryEdit(action state.Action, addresses ...resource.Address) (*engine.StateEdit, error) {
	addresses = append(addresses, "", "")
	edit := &engine.StateEdit{Stack: stackName, Action: action, Address: addresses[0], To: addresses[1]}
	return edit, w.engine.Edit(w.ctx, edit, func() error { return nil })
}

func (w *world) edit(action state.Action, addresses ...resource.Address) *engine.StateEdit {
	w.t.Helper()
	edit, err := w.tryEdit(action, addresses...)
	w.must(err)
	return edit
}

func (w *world) editFails(action state.Action, from, to resource.Address, words ...string) {
	w.t.Helper()
	before := w.addresses()
	_, err := w.tryEdit(action, from, to)
	w.expectError(err, words...)
	w.equal("addresses after a refusal", w.addresses(), before)
}

// addresses are those that have an object or a status.
func (w *world) addresses() (all []string) {
	standings, err := w.engine.Store.Standings(w.ctx, w.stack())
	w.must(err)
	for _, at := range standings {
		all = append(all, string(at.Address))
	}
	return all
}

const (
	plainThing = "{type: Test::Thing, properties: {label: m}}"
	boxed      = "resources: {server: " + plainThing + "}"
)

func groupOf(count, member string) string {
	return "g: {type: OS::Heat::ResourceGroup, properties: {count: " + count + ", resource_def: " + member + "}}"
}

func scalingGroup(name string) string {
	return name + ": {type: OS::Heat::AutoScalingGroup, properties: {min_size: 2, max_size: 5, resource: {type: box.yaml}}}"
}

// refactorings are changes of a template that one move follows.
var refactorings = map[string]struct {
	before, after string
	from, to      resource.Address
}{
	"rename":             {"a: " + plainThing, "b: " + plainThing, "a", "b"},
	"into a stack":       {"a: " + plainThing, "box: {type: box.yaml}", "a", "box/server"},
	"out of a stack":     {"box: {type: box.yaml}", "a: " + plainThing, "box/server", "a"},
	"wrap":               {"a: " + plainThing, "a: {type: box.yaml}", "a", "a/server"},
	"unwrap":             {"a: {type: box.yaml}", "a: " + plainThing, "a/server", "a"},
	"a stack":            {"a: {type: box.yaml}", "b: {type: box.yaml}", "a", "b"},
	"a stack in its own": {"a: {type: box.yaml}", "a: {type: crate.yaml}", "a", "a/inner"},
	"into a group":       {"a: " + plainThing, groupOf("1", plainThing), "a", "g/0"},
	"out of a group":     {groupOf("2", "{type: box.yaml}"), groupOf("1", "{type: box.yaml}") + "\n  a: {type: box.yaml}", "g/1", "a"},
	"a scaling group":    {scalingGroup("a"), scalingGroup("b"), "a", "b"},
}

func inBoxedWorld(t *testing.T, test func(*world)) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"box.yaml": boxed, "crate.yaml": "resources: {inner: {type: box.yaml}}"}
		test(w)
	})
}

func TestAMoveKeepsTheObject(t *testing.T) {
	for name, r := range refactorings {
		t.Run(name, func(t *testing.T) {
			inBoxedWorld(t, func(w *world) {
				w.up(resources(r.before))
				suggested := string(r.from) + " " + string(r.to)
				if r.to == "a/inner" { // the plan keeps the stack a, so it is only its contents that have twins
					suggested = "a/server a/inner/server"
				}
				w.expectTwins(resources(r.after), suggested)
				w.edit(state.Move, r.from, r.to)
				w.expectError(w.rerun(nil), string(r.from)+" was moved to "+string(r.to))
				w.expectWrites()

				w.up(resources(r.after))
				w.expectWrites()
				w.must(w.rerun(nil))
				w.expectPlan()
				w.equal("departures", w.stack().Settings.Departures, []state.Departure{})
				w.down()
			})
		})
	}
}

func TestAMoveCanBeTakenBack(t *testing.T) {
	for name, r := range refactorings {
		t.Run(name, func(t *testing.T) {
			inBoxedWorld(t, func(w *world) {
				w.up(resources(r.before))
				before := w.addresses()
				w.edit(state.Move, r.from, r.to)
				w.equal("pending", w.edit(state.Move, r.to, r.from).Pending, false)
				w.equal("addresses", w.addresses(), before)
				w.must(w.rerun(nil))
				w.expectPlan()
			})
		})
	}
}

func TestNothingUndoesAMoveUnasked(t *testing.T) {
	inBoxedWorld(t, func(w *world) {
		w.up(resources(aThing("a", "slot: one"), aThing("b", "slot: two"), scalingGroup("g")))
		w.edit(state.Move, "a", "x")
		w.edit(state.Move, "b", "a")
		w.edit(state.Move, "x", "b")
		w.expectError(w.rerun(&engine.Scaling{Group: "g", Size: new(3)}), "a was moved to b", "would destroy b")
		w.expectError(w.engine.Undo(w.ctx, w.request(""), "a test"), "a was moved to b")

		swapped := resources("b: {type: Test::Thing, properties: {label: a, slot: one}}", "a: {type: Test::Thing, properties: {label: b, slot: two}}",
			scalingGroup("g"), aThing("more", ""))
		w.rollback = true
		w.upFails(swapped, "cannot be rolled back")
		w.expectWrites()

		w.rollback = false
		w.once("create", "more", refuse)
		w.upFails(swapped, "refuses")
		w.must(w.rerun(nil))
		w.expectWrites("create more")
	})
}

func TestAMistypedMoveLosesNothing(t *testing.T) {
	inBoxedWorld(t, func(w *world) {
		w.up(resources("server: "+plainThing, "box: {type: box.yaml}", aThing("other", "")))
		w.editFails(state.Move, "servr", "b", `did you mean "server"?`)
		w.editFails(state.Move, resource.Address(w.only("other").id), "b", "give the whole address: other")
		w.editFails(state.Move, "server", "other", "other is taken by Test::Thing")
		w.editFails(state.Move, "server", "box", "box is taken")
		w.editFails(state.Move, "server", "a//b", "is no address")
		w.editFails(state.Move, "server", "server", "both")

		declined := errors.New("declined")
		err := w.engine.Edit(w.ctx, &engine.StateEdit{Stack: stackName, Action: state.Move, Address: "server", To: "b"}, func() error { return declined })
		w.equal("after declining", errors.Is(err, declined) && slices.Contains(w.addresses(), "server"), true)

		w.edit(state.Move, "server", "wbe")
		w.editFails(state.Move, "server", "web", "it was moved to wbe")
		w.upFails(resources("web: "+plainThing), "server was moved to wbe, which this definition lacks", "anneal move demo wbe server")
		w.expectWrites()
	})
}

func TestAMovedGroupKeepsItsScale(t *testing.T) {
	inBoxedWorld(t, func(w *world) {
		w.up(resources(scalingGroup("a")))
		w.must(w.rerun(&engine.Scaling{Group: "a", Size: new(4)}))
		w.edit(state.Move, "a", "b")
		w.up(resources(scalingGroup("b")))
		w.expectPlan()
		w.expectThings("m", "m", "m", "m")
	})
}

func TestAMoveTakesEveryObjectAtItsAddress(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "slot: one")))
		w.once("create", "more", refuse)
		w.upFails(resources(aThing("a", "slot: two"), aThing("more", "")), "refuses")
		w.equal("objects", len(w.edit(state.Move, "a", "b").Objects), 2)
		w.up(resources("b: {type: Test::Thing, properties: {label: a, slot: one}}"))
		w.expectWrites("delete a")
		w.equal("the one kept", w.only("a").get("slot"), "one")
	})
}

func TestAMoveMayTakeThePlaceOfAFailedTwin(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources("a: " + plainThing))
		old := w.only("m").id
		w.once("create", "m", comeUpBroken)
		w.upFails(resources("b: " + plainThing))
		w.edit(state.Move, "a", "b")
		w.must(w.rerun(nil))
		w.equal("the one kept", w.only("m").id, old)
	})
}

func TestAForgottenObjectStays(t *testing.T) {
	inBoxedWorld(t, func(w *world) {
		w.up(resources(aThing("base", ""), aThing("data", "parent: {get_resource: base}"), aThing("user", "peer: {get_resource: data}"), "box: {type: box.yaml}"))
		warnings := w.edit(state.Forget, "data").Warnings
		w.expectError(warnings, "is used by user", "uses base")
		w.edit(state.Forget, "base")
		w.edit(state.Forget, "box")
		w.equal("addresses", w.addresses(), []string{"user"})
		w.expectError(w.rerun(nil), "data was forgotten, and the stored definition would make it again")

		w.up(resources(aThing("user", "peer: "+w.only("data").id)))
		w.expectWrites()
		w.must(w.tryDown())
		w.expectThings("base", "data", "m")
	})
}

func TestForgettingKeepsTheOrderOfDeletes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("first", ""), "link: {type: OS::Heat::None, depends_on: first}",
			"slow: {type: Test::Thing, properties: {label: slow}, depends_on: link}", aThing("last", "parent: {get_resource: slow}")))
		w.edit(state.Forget, "link")
		w.down()
		w.expectWrites("delete last", "delete slow", "delete first")
	})
}

func TestAForgottenMemberIsMadeAgainOnlyOnPurpose(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(groupOf("2", plainThing)))
		w.edit(state.Forget, "g/0")
		w.expectError(w.rerun(nil), "g/0 was forgotten")
		w.up(resources(groupOf("2", plainThing)))
		w.expectError(w.plan.Warnings, "a new one is made")
		w.expectThings("m", "m", "m")

		w.edit(state.Forget, "g/0")
		w.must(w.rerun(&engine.Scaling{Group: "g", Remove: []string{"0"}}))
		w.expectWrites()
	})
}
