package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/state"
)

func TestARunByHandTakesThePlaceOfOlderRequestsOnly(t *testing.T) {
	inWorld(t, func(w *world) {
		text := resources(aThing("a", ""))
		w.up(text)
		ask := func(op state.Operation) {
			w.must(w.engine.Store.Amend(w.ctx, w.stack(), func(in *state.Inbox) error { return in.Add(w.ctx, &op) }))
		}
		ask(state.Operation{Action: state.Delete})
		ask(state.Operation{Action: state.Update, Adjustment: &state.Adjustment{Size: 2}})

		request := w.request(text)
		request.Approve = func(plan *engine.Plan) error {
			w.equal("a warning", strings.Contains(fmt.Sprint(plan.Warnings), "asked to delete this stack and has not begun"), true)
			ask(state.Operation{Action: state.Update})
			return nil
		}
		_, err := w.engine.Up(w.ctx, request)
		w.must(err)
		due, err := w.engine.Store.Operations(w.ctx, w.stack())
		w.must(err)
		var left []string
		for _, op := range due {
			left = append(left, fmt.Sprint(op.Action, " ", op.Adjustment != nil))
		}
		w.equal("the scaling, and the update that came later", left, []string{"update true", "update false"})
	})
}
