package engine_test

import (
	"testing"
	"time"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
)

func TestProtectionRefusesBeforeAnyChange(t *testing.T) {
	for _, guard := range []resource.Address{"", "box", "box/db"} {
		t.Run("of "+string(guard), func(t *testing.T) {
			inWorld(t, func(w *world) {
				stack := func(db string) string {
					w.files = map[string]string{"box.yaml": resources(aThing("other", ""), db)}
					return resources("box: {type: box.yaml}")
				}
				w.up(stack(aThing("db", "slot: one, image: debian")))
				w.edit(state.Protect, guard)
				lift := "`anneal unprotect demo"
				for harm, db := range map[string]string{
					"deleted": aThing("new", ""), "replaced": aThing("db", "slot: two, image: debian"), "erased": aThing("db", "slot: one, image: alpine"),
				} {
					w.upFails(stack(db), "box/db", "would be "+harm, lift)
					w.expectWrites()
					plan, err := w.engine.Plan(w.ctx, w.request(stack(db)))
					w.must(err)
					w.expectError(plan.Warnings, "up will refuse", "box/db")
					w.equal("marked in the plan", plan.Changes[0].Protected, true)
				}
				w.expectError(w.tryDown(), "cannot be deleted", lift)
				w.editFails(state.Forget, "box", "", "cannot be forgotten", lift)
				w.expectStatus("CREATE_COMPLETE")

				w.up(stack(aThing("db", "slot: one, image: debian, colour: red")))
				w.expectWrites("update db")
				w.edit(state.Unprotect, guard)
				w.down()
			})
		})
	}
}

func TestAProtectedMemberOutlivesScaling(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(groupOf("3", plainThing)))
		w.edit(state.Protect, "g/1")
		w.must(w.rerun(&engine.Scaling{Group: "g", Size: new(2)}))
		w.expectError(w.rerun(&engine.Scaling{Group: "g", Size: new(1)}), "g/1 is protected", "`anneal unprotect demo g/1`")
		w.must(w.rerun(nil))
		w.expectThings("m", "m")
	})
}

func TestProtectionFollowsAMove(t *testing.T) {
	inBoxedWorld(t, func(w *world) {
		w.up(resources("box: {type: box.yaml}"))
		w.edit(state.Protect, "box")
		w.editFails(state.Unprotect, "box/server", "", "as a part of box")
		w.editFails(state.Unprotect, "", "", "`anneal unprotect demo box`")
		w.edit(state.Move, "box/server", "a")
		w.edit(state.Move, "a", "b")
		w.edit(state.Unprotect, "box")
		w.up(resources("b: " + plainThing))
		w.upFails(resources(aThing("other", "")), "b is protected")
	})
}

func TestProtectionLetsAFailureBeMended(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("db", "")))
		w.edit(state.Protect)
		time.Sleep(time.Second)
		grown := resources(aThing("db", ""), aThing("good", ""), aThing("bad", ""))

		w.rollback = true
		w.once("create", "bad", comeUpBroken)
		w.upFails(grown)
		w.expectStatus("ROLLBACK_COMPLETE")
		w.expectThings("db")

		w.rollback = false
		w.once("create", "bad", comeUpBroken)
		w.upFails(grown)
		delete(w.things, w.only("db").id)
		w.up(grown)
		w.expectThings("bad", "db", "good")
	})
}

func TestARollbackSparesWhatWasProtectedSince(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "")))
		grown := resources(aThing("a", ""), aThing("db", ""), aThing("bad", "colour: invalid"))
		w.upFails(grown)
		w.edit(state.Protect, "db")
		w.rollback = true
		w.upFails(grown, "the rollback failed too", "db is protected")
		w.expectThings("a", "db")
		w.up(resources(aThing("a", ""), aThing("db", "")))
	})
}
