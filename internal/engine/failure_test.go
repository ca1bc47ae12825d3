package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"anneal/internal/engine"
	"anneal/internal/state"
)

func TestFailureLetsOtherBranchesFinishAndCleansNothingUp(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("old", "")))
		stack := func(colour string) string {
			return resources(aThing("bad", "colour: "+colour), aThing("after", "parent: {get_resource: bad}"),
				aThing("one", ""), aThing("two", "parent: {get_resource: one}"))
		}
		w.upFails(stack("invalid"), "create bad", "is no colour")
		w.expectThings("old", "one", "two")
		w.expectStatus("UPDATE_FAILED")

		w.up(stack("red"))
		w.expectWrites("create bad", "create after", "delete old")
	})
}

func TestRollbackBringsBackTheOldObjects(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", ""), aThing("b", "colour: red")))
		first := w.only("a").id

		w.rollback = true
		err := w.tryUp(resources(aThing("a", "shape: flat"), aThing("b", "colour: blue"), aThing("c", "colour: invalid, parent: {get_resource: a}")))
		failure, _ := errors.AsType[*engine.RunError](err)
		w.equal("rolled back", failure != nil && failure.RolledBack, true)
		w.expectThings("a", "b")
		w.equal("objects", []string{w.only("a").id, w.only("b").get("colour")}, []string{first, "red"})
		w.expectStatus("ROLLBACK_COMPLETE")
		w.equal("stored revision", w.stack().Revision, 1)
	})
}

func TestRollbackOfAFirstRunLeavesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.rollback = true
		w.upFails(resources(aThing("a", ""), aThing("b", "colour: invalid")), "is no colour")
		w.expectThings()
		w.equal("stack is gone", w.stack() == nil, true)
	})
}

func TestBrokenObjectsDoNotPileUp(t *testing.T) {
	inWorld(t, func(w *world) {
		for range 3 {
			w.once("create", "a", comeUpBroken)
			w.upFails(resources(aThing("a", "")), "came up broken")
			w.expectThings("a")
		}
		w.up(resources(aThing("a", "")))
		w.expectWrites("delete a", "create a")
		w.equal("loses data", w.plan.Changes[0].LosesData, false)
	})
}

func TestLostReplyIsFoundByItsMarker(t *testing.T) {
	inWorld(t, func(w *world) {
		w.once("create", "a", loseReply)
		w.up(resources(aThing("a", "")))
		w.expectWrites("create a")
	})
}

func TestCrashAtEitherSideOfEachWriteLeaksNothing(t *testing.T) {
	before := resources(aThing("a", "slot: 1"), aThing("b", "colour: red"), aThing("c", ""))
	after := resources(aThing("a", "slot: 1, shape: flat"), aThing("b", "colour: blue"), aThing("d", ""))
	for _, write := range []string{"delete a", "create a", "update b", "create d", "delete c"} {
		for side, due := range map[string]fault{"before": crashBefore, "after": crashAfter} {
			for next, finish := range map[string]func(*world){
				"up": func(w *world) {
					w.up(after)
					w.expectThings("a", "b", "d")
					w.equal("b", w.only("b").get("colour"), "blue")
				},
				"back": func(w *world) {
					w.up(before)
					w.expectThings("a", "b", "c")
					w.equal("b", w.only("b").get("colour"), "red")
				},
				"down": (*world).down,
			} {
				t.Run(side+" "+write+" then "+next, func(t *testing.T) {
					inWorld(t, func(w *world) {
						w.up(before)
						verb, label, _ := strings.Cut(write, " ")
						w.once(verb, label, due)
						w.upFails(after, state.ErrFenced.Error())
						finish(w)
					})
				})
			}
		}
	}
}

func TestRequestThatLandsLateIsSweptEvenAfterDown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.once("create", "a", landLate)
		w.up(resources(aThing("a", "")))
		w.down()

		w.landLateRequests()
		w.expectThings("a")
		w.down()
		w.expectPlan("delete a")
		w.equal("no more to look for", errors.Is(w.tryDown(), engine.ErrNoSuchStack), true)
	})
}

func TestLateRequestThatBlocksTheNextAttemptIsRemoved(t *testing.T) {
	inWorld(t, func(w *world) {
		faults := []fault{landLate}
		w.fault = func(string, string) (due fault) {
			if w.landLateRequests(); len(faults) > 0 {
				due, faults = faults[0], nil
			}
			return due
		}
		w.up(resources(aThing("a", "slot: 1")))
		w.expectWrites("delete a", "create a")
	})
}

func TestMarkersAreForgottenInTime(t *testing.T) {
	inWorld(t, func(w *world) {
		w.once("create", "a", landLate)
		w.up(resources(aThing("a", "")))
		time.Sleep(25 * time.Hour)
		w.down()
		w.equal("stack is gone", w.stack() == nil, true)
	})
}

func TestObjectThatCannotBeDeletedCanBeWantedAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", ""), aThing("b", "")))
		w.once("delete", "b", refuse)
		w.upFails(resources(aThing("a", "")), "delete b")
		w.up(resources(aThing("a", ""), aThing("b", "")))
		w.expectPlan()
	})
}

func TestTimeoutSaysWhatWasAwaited(t *testing.T) {
	inWorld(t, func(w *world) {
		w.once("create", "a", hang)
		w.upFails(resources(aThing("a", "")), "create a: timed out after 1h0m0s, waiting for the thing to answer")
		w.expectStatus("CREATE_FAILED")
		w.up(resources(aThing("a", "")))
		w.expectThings("a")
	})
}

func TestInspectGivesUpOnASilentCloud(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := resources(aThing("a", ""))
		w.up(stack)
		w.silent = true
		_, err := w.engine.Inspect(w.ctx, w.request(stack))
		w.expectError(err, "timed out after 1h0m0s")
	})
}

func TestInterruptStartsNothingNewAndRollsNothingBack(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := resources(aThing("a", ""), aThing("b", "parent: {get_resource: a}"))
		ctx, interrupt := context.WithCancel(w.ctx)
		defer interrupt()
		w.rollback, w.fault = true, func(string, string) fault { interrupt(); return none }

		_, err := w.engine.Up(ctx, w.request(stack))
		failure, _ := errors.AsType[*engine.RunError](err)
		w.equal("interrupted", failure != nil && failure.Interrupted, true)
		w.expectWrites("create a")
		w.expectStatus("CREATE_INTERRUPTED")

		w.up(stack)
		w.expectWrites("create b")
	})
}

func TestSecondWriterIsToldWhoHoldsTheStack(t *testing.T) {
	inWorld(t, func(w *world) {
		first := w.request(resources(aThing("a", "")))
		first.Approve = func(*engine.Plan) error {
			w.upFails(resources(aThing("b", "")), "is being changed by process")
			return nil
		}
		_, err := w.engine.Up(w.ctx, first)
		w.must(err)
		w.expectThings("a")
	})
}

func TestRefusedPlanWritesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		request := w.request(resources(aThing("a", "")))
		request.Approve = func(*engine.Plan) error { return errors.New("no") }
		_, err := w.engine.Up(w.ctx, request)
		w.expectError(err, "no")
		w.expectThings()
		w.equal("no stack", w.stack() == nil, true)
	})
}

func TestSecretsStayOutOfErrorsEventsAndTheFile(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := "parameters: {password: {type: string, hidden: true}}\n" +
			resources(aThing("a", "colour: {get_param: password}"), aThing("b", "colour: {get_attr: [a, colour]}")) +
			"outputs: {echo: {value: {get_attr: [b, colour]}}}"
		w.parameters = map[string]string{"password": "hunter2"}
		w.up(stack)
		w.equal("output", []string{w.stack().Outputs.Get("echo").String(), w.output("echo")}, []string{"******", `"hunter2"`})

		w.parameters["password"] = "invalid-hunter3"
		err := w.tryUp(stack)
		w.expectError(err, `"******" is no colour`)
		seen := err.Error() + w.plan.Changes[0].Properties[0].Before.String() + w.plan.Changes[0].Properties[0].After.String()
		seen += fmt.Sprint(w.events)
		w.must(w.engine.Store.Close())
		file, err := os.ReadFile(w.path)
		w.must(err)
		w.equal("a secret shows", strings.Contains(seen+string(file), "hunter"), false)

		w.must(os.Remove(w.path + ".key"))
		w.reopen()
		w.upFails(stack, "key file")
		w.down()
	})
}

func TestADeleteUnderWayIsSeenOutWithWhatItTakesAlong(t *testing.T) {
	inWorld(t, func(w *world) {
		stack := resources(aThing("disk", ""), aThing("server", "peer: {get_resource: disk}"))
		w.up(stack)
		w.once("delete", "server", crashBefore)
		w.expectError(w.tryDown())

		server, disk := w.only("server"), w.only("disk")
		server.leaving = true
		time.AfterFunc(10*time.Second, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			delete(w.things, disk.id)
			delete(w.things, server.id)
		})
		w.up(stack)
		w.expectPlan("create disk", "create server")
		w.expectThings("disk", "server")
	})
}

func TestADeleteThatNeverEndsDoesNotStopThePlan(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "")))
		w.only("a").leaving = true
		w.up(resources(aThing("a", ""), aThing("b", "")))
		w.expectPlan("create b")
	})
}
