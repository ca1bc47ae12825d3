package engine_test

import (
	"context"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// unmarked is a thing that is known only by its slot, and whose colours are reserved.
type unmarked struct {
	*driver
	reserved *string // what Reserve or Delete was last told
}

func (w *world) addUnmarked() unmarked {
	u := unmarked{&driver{w.cloud, *w.engine.Catalog.Type("Test::Thing").Schema()}, new(string)}
	u.schema.Unmarked = true
	w.engine.Catalog.Add(u)
	return u
}

func (u unmarked) Find(_ context.Context, obj resource.Object) (string, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, t := range u.things {
		if t.get("slot") == obj.Inputs.Get("slot").Str() {
			return "alias of " + t.id, nil
		}
	}
	return "", nil
}

func (u unmarked) Reserve(_ context.Context, obj resource.Object, _ resource.Change) (value.Value, error) {
	*u.reserved = obj.Private.Str()
	return value.String(obj.Private.Str() + "+" + obj.Inputs.Get("colour").Str()), nil
}

func (u unmarked) Delete(ctx context.Context, obj resource.Object) error {
	if obj.ID != "" {
		*u.reserved = obj.Private.Str()
	}
	return u.driver.Delete(ctx, obj)
}

func TestAReservationLastsUntilAnUpdateFinishes(t *testing.T) {
	inWorld(t, func(w *world) {
		u := w.addUnmarked()
		paint := func(colour string) string { return resources(aThing("a", "colour: "+colour)) }
		w.up(paint("red"))
		w.once("update", "a", crashAfter)
		w.upFails(paint("green"))
		w.up(paint("blue"))
		w.equal("reserved after a crash", *u.reserved, "+green")

		w.once("update", "a", crashAfter)
		w.upFails(paint("black"))
		w.down()
		w.equal("reserved at the delete", *u.reserved, "+black")
	})
}

func TestAnUnmarkedIntentDoesNotTakeItsSuccessor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.addUnmarked()
		stack := resources(aThing("a", "slot: one"))
		w.once("create", "a", crashBefore)
		w.upFails(stack)
		for range 2 {
			w.up(stack)
			for _, event := range w.events {
				w.equal("an event is about the alias", event.ID == "alias of "+w.only("a").id, false)
			}
		}
		w.expectPlan()
	})
}
