package engine_test

import (
	"context"
	"testing"

	"anneal/internal/resource"
)

func TestQuotaMustCoverExactlyThePeak(t *testing.T) {
	const rolling = "rolling_update: {max_batch_size: 2}"
	for name, test := range map[string]struct {
		before, after string
		peak          int64
	}{
		"growth":            {indexedGroup(2, "", ""), indexedGroup(5, "", ""), 5},
		"replacement":       {indexedGroup(3, "", ""), indexedGroup(3, "", "shape: flat"), 6},
		"rolling":           {indexedGroup(5, rolling, ""), indexedGroup(5, rolling, "shape: flat"), 7},
		"temporary members": {indexedGroup(2, "", ""), indexedGroup(2, "rolling_update: {min_in_service: 2}", "shape: flat"), 4},
		"renaming":          {aThing("a", ""), aThing("b", ""), 2},
		"deleted first":     {aThing("a", "slot: 1"), aThing("a", "slot: 1, shape: flat") + "\n  " + aThing("b", ""), 2},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.up(resources(test.before))
				w.quota = test.peak - 1
				w.upFails(resources(test.after), "the quota of things", "--ignore-quota")
				w.expectWrites()

				w.quota = test.peak
				w.up(resources(test.after))
				w.equal("the peak that the cloud saw", int64(w.peak), test.peak)
			})
		})
	}
}

func TestQuotaThatIsIgnoredOrUnreadableOnlyWarns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.quota = -1
		w.up(resources(aThing("a", "")))
		w.expectError(w.plan.Warnings, "warning: cannot check the quota: forbidden")

		w.quota, w.ignoreQuota = 1, true
		w.up(resources(aThing("a", ""), aThing("b", "")))
		w.expectError(w.plan.Warnings, "warning: the quota of things is 1 with 1 in use, and this run needs 1 more")
	})
}

func TestWhatTheCloudLacksIsRefusedBeforeAnyWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		w.upFails(resources(aThing("a", ""), aThing("b", "colour: ultraviolet")), "stack.yaml:4:49: error: this cloud lacks the extension")
		w.expectWrites()
	})
}

func (d *driver) VetChange(_ context.Context, obj resource.Object, change resource.Change) ([]resource.Problem, error) {
	if change.Before.Get("colour").Str() == "indelible" && obj.ID != "" {
		return []resource.Problem{{Path: change.Properties, Message: "it cannot turn " + obj.Inputs.Get("colour").Str()}}, nil
	}
	return nil, nil
}

func TestAnUpdateThatCannotBeMadeIsRefusedBeforeAnyWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(aThing("a", "colour: indelible")))
		w.upFails(resources(aThing("a", "colour: red"), aThing("b", "")), "stack.yaml:3:49: error: it cannot turn red")
		w.expectWrites()
	})
}
