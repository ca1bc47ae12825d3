package state_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
	"anneal/test/database"
)

func objects(t *testing.T, store *state.Store, stack *state.Stack) []state.Object {
	t.Helper()
	all, err := store.Objects(t.Context(), stack)
	check(t, err)
	return all
}

func TestWhatIsCommittedReadsBack(t *testing.T) {
	store, now := open(t, database.New(t)), time.UnixMicro(1_700_000_000_000_001)
	stack, journal := begin(t, store, "web")
	object := state.Object{
		Object: resource.Object{Name: "name", Type: "T", CreatedAt: now, Marker: "marker", Zone: "zone", Inputs: value.Int(1), Private: value.Int(2)},
		Key:    journal.NewKey(), Address: "g/0", Form: state.Plain, Phase: state.Creating,
		Properties: value.Int(3), Reference: value.Int(4), OnDelete: "Retain", CopyMarker: "copy",
	}
	removed := state.Object{Key: journal.NewKey()}
	event := state.Event{Key: 1, Time: now, Address: "g/0", Type: "T", ID: "id", Action: state.Create, Outcome: state.Failed, Message: "why"}
	journal.Save(&object)
	journal.Save(&removed)
	object.ID, object.Phase, object.Fault, object.DependsOn, object.Unsettled = "id", state.Ready, "fault", []int64{7}, []string{"name"}
	journal.SaveProgress(&object)
	journal.Remove(&removed)
	journal.Log(event)

	stopped, stop := context.WithCancel(t.Context())
	stop()
	check(t, journal.Commit(stopped))

	events, err := store.Events(t.Context(), stack)
	check(t, err)
	if diff := cmp.Diff([]state.Object{object}, objects(t, store, stack), cmp.Comparer(value.Equal)) + cmp.Diff([]state.Event{event}, events); diff != "" {
		t.Error(diff)
	}
	if _, next := begin(t, store, "web"); next.NewKey() <= removed.Key {
		t.Error("a later run uses a key again")
	}
}

func TestOnlyACompleteRunBecomesTheGoodRevision(t *testing.T) {
	store := open(t, database.New(t))
	for _, outcome := range []state.Outcome{state.Complete, state.Failed} {
		stack, journal := begin(t, store, "web")
		stack.Outcome, stack.Outputs = outcome, value.String(string(outcome))
		check(t, journal.End(t.Context(), stack))
	}
	if got := stacks(t, store)[0]; got.Outcome != state.Failed || got.Revision != 2 || got.GoodRevision != 1 || got.Outputs.Str() != "complete" {
		t.Errorf("stack = %+v", got)
	}
}

func TestADeletedStackKeepsOnlyItsLostObjects(t *testing.T) {
	store := open(t, database.New(t))
	for name, lost := range map[string]bool{"clean": false, "unsure": true} {
		stack, journal := begin(t, store, name)
		if lost {
			journal.Save(&state.Object{Key: journal.NewKey(), Phase: state.Lost})
		}
		stack.Action = state.Delete
		check(t, journal.Commit(t.Context()))
		journal, err := lock(t, store, name).Begin(t.Context(), stack, nil, nil)
		check(t, err)
		stack.Outcome = state.Complete
		check(t, journal.End(t.Context(), stack))

		left, err := store.Stack(t.Context(), scope, name)
		check(t, err)
		_, err = store.Definition(t.Context(), stack, 1)
		if (left != nil) != lost || (len(objects(t, store, stack)) == 1) != lost || err == nil || len(stacks(t, store)) > 0 {
			t.Errorf("of %s there is left %+v, and its definition gives %v", name, left, err)
		}
	}
}

func TestObjectStatuses(t *testing.T) {
	for want, object := range map[string]state.Object{
		"CREATE_IN_PROGRESS": {Phase: state.Creating},
		"CREATE_FAILED":      {Phase: state.Creating, Fault: "x"},
		"CREATE_COMPLETE":    {Phase: state.Ready},
		"UPDATE_IN_PROGRESS": {Phase: state.Ready, Unsettled: []string{"name"}},
		"UPDATE_FAILED":      {Phase: state.Ready, Unsettled: []string{"name"}, Fault: "x"},
		"DELETE_IN_PROGRESS": {Phase: state.Deleting},
		"DELETE_FAILED":      {Phase: state.Ready, Fault: "x"},
	} {
		if got := state.Status(object.Progress()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestKeepingUpCommitsOnlyALongQueue(t *testing.T) {
	store := open(t, database.New(t))
	stack, journal := begin(t, store, "web")
	for _, step := range []struct{ logged, stored int }{{10, 0}, {4990, 5000}} {
		for range step.logged {
			journal.Log(state.Event{Action: state.Create, Outcome: state.Complete})
		}
		check(t, journal.KeepUp(t.Context()))
		if events, err := store.Events(t.Context(), stack); err != nil || len(events) != step.stored {
			t.Errorf("%d events are stored, want %d: %v", len(events), step.stored, err)
		}
	}
}
