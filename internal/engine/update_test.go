package engine_test

import (
	"errors"
	"testing"

	"anneal/internal/engine"
)

func TestUnchangedStackGetsNoWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := resources(aThing("a", "image: debian"), aThing("b", "parent: {get_resource: a}"))
		w.up(stack)
		w.expectWrites("create a", "create b")
		w.expectStatus("CREATE_COMPLETE")

		w.up(stack)
		w.expectPlan()
		w.expectWrites()
		w.down()
		w.expectWrites("delete b", "delete a")
	})
}

func TestOtherSpellingOfTheSameValueIsNoChange(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "size: 3"), aThing("b", "shape: flat")))
		w.up(resources(aThing("a", `size: "3", shape: round`), aThing("b", "form: flat")))
		w.expectPlan()
	})
}

func TestReplacementCreatesFirstAndDeletesLast(t *testing.T) {
	inWorld(t, func(w *world) {
		user := aThing("user", "peer: {get_resource: a}")
		w.up(resources(aThing("a", ""), user))
		w.up(resources(aThing("a", "shape: flat"), user))
		w.expectPlan("replace a", "update user")
		w.expectWrites("create a", "update user", "delete a")

		change := w.plan.Changes[0]
		w.equal("marks", []any{change.LosesData, change.Properties[0].Name, change.Properties[0].Replaces}, []any{true, "shape", true})
	})
}

func TestUpdateChangesOnlyTheAttributesThatFollowFromIt(t *testing.T) {
	inWorld(t, func(w *world) {
		users := []string{aThing("steady", "shape: {get_attr: [a, shape]}"), aThing("moved", "shape: {get_attr: [a, colour]}")}
		w.up(resources(append(users, aThing("a", "colour: red"))...))
		w.up(resources(append(users, aThing("a", "colour: blue"))...))
		w.expectPlan("update a", "replace moved")
		w.equal("new shape", w.only("moved").get("shape"), "blue")
	})
}

func TestUnknownThatTurnsOutEqualReplacesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		user := aThing("user", "shape: {get_attr: [a, label]}")
		w.up(resources(aThing("a", ""), user))
		w.up(resources(aThing("a", "shape: flat"), user))
		w.expectPlan("replace a", "replace user")
		w.expectWrites("create a", "delete a")
	})
}

func TestWipingUpdateIsMarked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "image: debian")))
		w.up(resources(aThing("a", "image: alpine")))
		w.expectWrites("wipe a")
		w.equal("loses data", w.plan.Changes[0].LosesData, true)
	})
}

func TestNameStaysPinnedToItsFirstObject(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "image: debian")))
		w.images["debian"] = "image-3"
		w.up(resources(aThing("a", "image: debian, colour: red"), aThing("b", "image: debian")))
		w.equal("images", []string{w.only("a").get("image"), w.only("b").get("image")}, []string{"image-1", "image-3"})

		delete(w.images, "debian")
		w.up(resources(aThing("a", "image: debian, colour: red")))
		w.expectPlan("delete b")
	})
}

func TestNameMayBelongToAnObjectOfTheSameRun(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := resources(aThing("a", "parent: home"), aThing("z", "name: home"))
		w.up(stack)
		w.expectWrites("create z", "create a")
		w.up(stack)
		w.expectPlan()
		w.down()
	})
}

func TestObjectDeletedByHandIsMadeAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := resources(aThing("a", ""), aThing("b", "parent: {get_resource: a}"))
		w.up(stack)
		delete(w.things, w.only("b").id)
		w.up(stack)
		w.expectPlan("create b")
		w.expectWrites("create b")
	})
}

func TestHolderOfSomethingUniqueGoesFirstWithItsUsers(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("old", "slot: 80"), aThing("child", "parent: {get_resource: old}")))
		w.up(resources(aThing("new", "slot: 80"), aThing("child", "parent: {get_resource: new}")))
		w.expectPlan("replace child", "create new", "delete old")
		w.expectWrites("delete child", "delete old", "create new", "create child")
		w.equal("delete first", w.plan.Changes[0].DeleteFirst, true)
	})
}

func TestHolderThatCanLetGoOutlivesItsSuccessorsCreation(t *testing.T) {
	inWorld(t, func(w *world) {
		seated := func(properties string) string {
			return resources("a: {type: Test::Seated, properties: {label: a, seat: 1, " + properties + "}}")
		}
		w.up(seated(""))
		first := w.only("a").id

		w.upFails(seated("shape: flat, colour: invalid"), "is no colour")
		w.up(seated(""))
		w.equal("the old object has its seat back", []string{w.only("a").id, w.only("a").get("seat")}, []string{first, "1"})

		w.up(seated("shape: flat"))
		w.expectWrites("release a", "create a", "delete a")
	})
}

func TestRetainedObjectsStayInTheCloud(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"inner.yaml": resources(aThing("inner", ""))}
		stack := func(shape string) string {
			return resources(
				"a: {type: Test::Thing, deletion_policy: Retain, properties: {label: a, shape: "+shape+"}}",
				"nested: {type: inner.yaml, deletion_policy: Retain}")
		}
		w.up(stack("round"))
		w.up(stack("flat"))
		w.equal("marks", []bool{w.plan.Changes[0].Retained, w.plan.Changes[0].LosesData}, []bool{true, false})
		w.must(w.tryDown())
		w.expectThings("a", "a", "inner")

		w.up(stack("round"))
		w.expectError(w.plan.Warnings, "already holds")
	})
}

func TestNewDeletionPolicyIsPlannedAndStored(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "")))
		w.up(resources("a: {type: Test::Thing, deletion_policy: Retain, properties: {label: a}}"))
		w.expectPlan("update a")
		w.expectWrites()
		w.must(w.tryDown())
		w.expectThings("a")
	})
}

func TestImpliedOrderHoldsAcrossNestedStacks(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"inner.yaml": "parameters: {net: {type: string}}\n" +
			resources("port: {type: Test::Follower, properties: {label: port, parent: {get_param: net}}}")}
		w.up(resources(
			"inner: {type: inner.yaml, properties: {net: {get_resource: net}}}",
			aThing("net", ""),
			aThing("pool", "peer: {get_resource: net}"),
			aThing("subnet", "parent: {get_resource: net}, peer: {get_resource: pool}")))
		w.expectWrites("create net", "create pool", "create subnet", "create port")
		w.down()
		w.expectWrites("delete port", "delete subnet", "delete pool", "delete net")
	})
}

func TestImpliedOrderYieldsToTheTemplate(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(
			aThing("net", ""),
			"port: {type: Test::Follower, properties: {label: port, parent: {get_resource: net}}}",
			aThing("subnet", "parent: {get_resource: net}, peer: {get_resource: port}")))
		w.expectWrites("create net", "create port", "create subnet")
		w.down()
	})
}

func TestUnknownConditionIsDecidedDuringApply(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"inner.yaml": "parameters: {colour: {type: string}}\n" + resources(
			"red: {type: Test::Thing, condition: {equals: [{get_param: colour}, red]}, properties: {label: red}}")}
		stack := func(colour string) string {
			return resources(aThing("a", "colour: "+colour), "inner: {type: inner.yaml, properties: {colour: {get_attr: [a, colour]}}}")
		}
		w.up(stack("red"))
		w.equal("undecided", len(w.plan.Undecided), 1)
		w.expectThings("a", "red")

		// The plan could not list the delete, so the run stops before it. The next plan can.
		w.equal("stopped", errors.Is(w.tryUp(stack("blue")), engine.ErrBeyondPlan), true)
		w.expectThings("a", "red")
		w.up(stack("blue"))
		w.expectPlan("delete inner/red")
		w.expectThings("a")
	})
}

func TestApplyStopsBeforeAReplacementThatWasNotPlanned(t *testing.T) {
	inWorld(t, func(w *world) {
		user := aThing("user", "shape: {get_attr: [a, shape]}")
		w.up(resources(aThing("a", ""), user))

		request := w.request(resources(aThing("a", "colour: red"), user))
		request.Approve = func(*engine.Plan) error {
			w.only("a").fields = w.only("a").fields.With("shape", w.only("a").fields.Get("label"))
			return nil
		}
		_, err := w.engine.Up(w.ctx, request)
		w.equal("stopped", errors.Is(err, engine.ErrBeyondPlan), true)
		w.expectWrites("update a")
	})
}

func TestOutputThatFailsOnTheCloudsValueIsNullAndStopsNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := resources(aThing("a", "colour: red")) +
			`outputs: {fine: {value: {get_attr: [a, colour]}}, broken: {value: {str_split: [",", {get_attr: [a, colour]}, 5]}}}`
		w.up(stack)
		w.equal("outputs", []string{w.output("fine"), w.output("broken")}, []string{`"red"`, "null"})
		w.expectError(errors.New(w.stack().Reason), "warning: str_split")

		w.up(stack)
		w.expectError(w.plan.Warnings, "warning: str_split")
	})
}
