package engine_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Audit compares the properties that are given. A thing cannot shrink, and can get its slot back.
func (d *driver) Audit(_ context.Context, objs, _ []resource.Object) (map[string][]resource.Drift, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	drifts := map[string][]resource.Drift{}
	for _, obj := range objs {
		for name, wanted := range obj.Inputs.All() {
			drift := resource.Drift{Property: name, Found: d.things[obj.ID].fields.Get(name), InPlace: name == "slot"}
			if name == "size" && drift.Found.Int() > wanted.Int() {
				drift.Irreparable = "a thing cannot shrink"
			}
			if !value.Equal(drift.Found, wanted) {
				drifts[obj.ID] = append(drifts[obj.ID], drift)
			}
		}
	}
	return drifts, nil
}

func (w *world) meddle(label, field string, to any) {
	w.only(label).fields = w.only(label).fields.With(field, value.Of(to))
}

func (w *world) expectDrift(want ...string) *engine.DriftReport {
	w.t.Helper()
	report, err := w.engine.Drift(w.ctx, w.request(""))
	w.must(err)
	var got []string
	for _, f := range report.Findings {
		got = append(got, string(f.Address)+": "+f.Message)
	}
	w.equal("findings", got, want)
	w.expectWrites()
	return report
}

func (w *world) tryRepair(text string) error {
	request := w.request(text)
	request.Repair = true
	_, err := w.engine.Up(w.ctx, request)
	return err
}

func TestDriftIsFoundAtEveryDepthAndOnlyARepairPutsItBack(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"inner.yaml": resources(aThing("deep", "colour: red"))}
		text := resources(aThing("a", "size: 1"), aThing("b", ""), "g: {type: OS::Heat::ResourceGroup, properties: {resource_def: {type: inner.yaml}}}")
		w.up(text)
		w.expectDrift()

		w.meddle("deep", "colour", "blue")
		w.meddle("b", "colour", "green") // not given, so anyone's to choose
		w.up(text)
		w.expectWrites()

		delete(w.things, w.only("a").id)
		lock, err := w.engine.Store.Lock(w.ctx, w.engine.Scope, stackName)
		w.must(err)
		w.expectDrift("a: it was deleted outside anneal", `g/0/deep: colour is "blue", and should be "red"`)
		lock.Release()

		w.must(w.tryRepair(text))
		w.expectPlan("create a", "update g/0/deep")
		diff := w.plan.Changes[1].Properties[0]
		w.equal("diff", []any{diff.Before.Str(), diff.After.Str(), diff.Drifted}, []any{"blue", "red", true})
		w.expectDrift()
		w.equal("the colour that is not ours", w.only("b").get("colour"), "green")
	})
}

func TestRepairsPlanSaysWhatItDestroys(t *testing.T) {
	inWorld(t, func(w *world) {
		text := resources(aThing("a", "image: debian"), aThing("b", "shape: square"), aThing("c", "size: 1"))
		w.up(text)
		w.meddle("a", "image", "image-2")
		w.meddle("b", "shape", "round")
		w.meddle("c", "size", 2)
		w.must(w.tryRepair(text))
		w.expectPlan("update a", "replace b")
		w.equal("loses data", []bool{w.plan.Changes[0].LosesData, w.plan.Changes[1].LosesData}, []bool{true, true})
		w.expectError(w.plan.Warnings, "c: size was changed outside anneal, and is not put back")
		w.expectDrift("c: size is 2, and should be 1")
	})
}

func TestTemplateThatComesRoundToTheDriftDestroysNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "image: debian, shape: square")))
		w.meddle("a", "image", "image-2")
		w.meddle("a", "shape", "oval")
		w.must(w.tryRepair(resources(aThing("a", "image: alpine, shape: oval"))))
		w.expectWrites()
		w.expectDrift()
	})
}

func TestRollbackOfARepairTakesOnNoDriftThatCameAfterThePlan(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "image: debian")))
		w.rollback = true
		w.fault = func(string, string) fault {
			w.meddle("a", "image", "image-2")
			w.fault = nil
			return refuse
		}
		w.expectError(w.tryRepair(resources(aThing("a", "image: debian"), aThing("b", ""))), "refuses")
		w.expectDrift(`a: image is "image-2", and should be "image-1" ("debian")`)
	})
}

func TestKilledRepairIsFinishedByTheNextRun(t *testing.T) {
	for _, due := range []fault{crashBefore, crashAfter} {
		t.Run("", func(t *testing.T) {
			inWorld(t, func(w *world) {
				text := resources(aThing("a", "colour: red"))
				w.up(text)
				w.meddle("a", "colour", "blue")
				w.once("update", "a", due)
				w.expectError(w.tryRepair(text))
				w.expectDrift("a: a run has begun to change colour, and has not finished")
				w.up(text)
				w.expectDrift()
				w.equal("colour", w.only("a").get("colour"), "red")
			})
		})
	}
}

func TestKilledRepairInPlaceNeverBecomesAReplacement(t *testing.T) {
	inWorld(t, func(w *world) {
		text := resources(aThing("a", "slot: one"))
		w.up(text)
		w.meddle("a", "slot", "two")
		w.once("update", "a", crashBefore)
		w.expectError(w.tryRepair(text))
		w.up(text)
		w.expectWrites()
		w.must(w.tryRepair(text))
		w.expectWrites("update a")
		w.expectDrift()
	})
}

func TestDriftHidesASecretAndWhatTookItsPlace(t *testing.T) {
	inWorld(t, func(w *world) {
		text := "parameters: {p: {type: string, hidden: true, default: hunter2}}\n" + resources(aThing("a", "colour: {get_param: p}"))
		w.up(text)
		w.meddle("a", "colour", "swordfish")
		report := w.expectDrift(`a: colour is ******, and should be ******`)
		w.must(w.tryRepair(text))
		shown, err := json.Marshal([]any{report, w.plan})
		w.must(err)
		w.equal("a secret shows", strings.Contains(string(shown), "hunter2") || strings.Contains(string(shown), "swordfish"), false)
		w.equal("colour", w.only("a").get("colour"), "hunter2")
	})
}
