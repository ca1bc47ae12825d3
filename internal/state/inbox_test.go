package state_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
	"anneal/test/database"
)

func found(t *testing.T, store *state.Store, op *state.Operation) *state.Stack {
	t.Helper()
	stack := &state.Stack{ID: "id", Scope: scope, Name: "web", Action: state.Create}
	check(t, store.AddStack(t.Context(), stack, op))
	return stack
}

func expectStatus(t *testing.T, store *state.Store, want string) {
	t.Helper()
	if stack := stacks(t, store)[0]; state.Status(stack.Action, stack.Outcome) != want {
		t.Errorf("the stack is %s, want %s", state.Status(stack.Action, stack.Outcome), want)
	}
}

func TestAnOperationIsDueUntilItsRunHasAnOutcome(t *testing.T) {
	store, op := open(t, database.New(t)), &state.Operation{Action: state.Create, Definition: []byte("text"), Rollback: true}
	stack := found(t, store, op)
	if err := store.AddStack(t.Context(), &state.Stack{ID: "other", Scope: scope, Name: "web"}, op); !errors.Is(err, state.ErrExists) {
		t.Errorf("a second stack of the name gives %v", err)
	}
	for _, step := range []struct {
		action  state.Action
		outcome state.Outcome
		shown   string
		due     int
	}{
		{state.Create, state.Interrupted, "CREATE_IN_PROGRESS", 1},
		{state.Create, state.Failed, "ROLLBACK_IN_PROGRESS", 1},
		{state.Rollback, state.Complete, "ROLLBACK_COMPLETE", 0},
	} {
		held := lock(t, store, "web")
		stack.Action = step.action
		journal, err := held.Begin(t.Context(), stack, nil, op)
		check(t, err)
		attended, err := store.Unattended(t.Context())
		check(t, err)
		stack.Outcome = step.outcome
		check(t, journal.End(t.Context(), stack))
		held.Release()

		expectStatus(t, store, step.shown)
		if due, err := store.Unattended(t.Context()); len(due) != step.due || len(attended) > 0 || err != nil {
			t.Errorf("%s: %d unattended, and %d while locked; %v", step.shown, len(due), len(attended), err)
		}
	}
	if stacks(t, store)[0].GoodRevision != 0 {
		t.Error("a definition that was rolled back counts as good")
	}
}

func TestARunFromTheCommandLineIsNeverLeftToAServer(t *testing.T) {
	store, op := open(t, database.New(t)), &state.Operation{Action: state.Create}
	stack := found(t, store, op)
	for _, carried := range []*state.Operation{op, nil} {
		held := lock(t, store, "web")
		_, err := held.Begin(t.Context(), stack, nil, carried)
		check(t, err)
		held.Release()
	}
	expectStatus(t, store, "CREATE_INTERRUPTED")

	_, err := lock(t, store, "web").Begin(t.Context(), newStack("planned before the server's"), nil, nil)
	refused(t, err, "a server was asked to make stack web")
}

func TestAmendmentsFromManyProcessesTakeTurns(t *testing.T) {
	config := database.New(t)
	stores := []*state.Store{open(t, config), open(t, config)}
	stack := found(t, stores[0], &state.Operation{Action: state.Create})
	const turns = 40
	var senders sync.WaitGroup
	for i := range turns {
		senders.Go(func() {
			err := stores[i%2].Amend(t.Context(), stack, func(in *state.Inbox) error {
				earlier, err := in.Signals(t.Context(), stack.ID, "handle")
				return errors.Join(err, in.Deliver(t.Context(), "handle", fmt.Sprint(earlier.Len()), secret))
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	if got, err := stores[1].Signals(t.Context(), stack.ID, "handle"); got.Len() != turns || got.Get("0").String() != secret.String() {
		t.Errorf("%d signals are kept; %v", got.Len(), err)
	}
}

func TestAFailedAmendmentLeavesNothing(t *testing.T) {
	store := open(t, database.New(t))
	stack := found(t, store, &state.Operation{Action: state.Create})
	refused(t, store.Amend(t.Context(), stack, func(in *state.Inbox) error {
		return errors.Join(in.Note(t.Context(), state.Event{Action: state.Signal}), errors.New("no"))
	}), "no")
	if events, err := store.Events(t.Context(), stack); len(events) > 0 || err != nil {
		t.Errorf("events: %v, %v", events, err)
	}
}

func TestAnyTextCanBeStoredAndAskedFor(t *testing.T) {
	store := open(t, database.New(t))
	stack, journal := begin(t, store, "web")
	journal.Log(state.Event{Address: "a", Action: state.Create, Outcome: state.Failed, Message: "zero \x00 and \xff"})
	check(t, journal.Commit(t.Context()))
	standings, err := store.Standings(t.Context(), stack)
	check(t, err)
	if got := standings[0].Reason; got != "zero \ufffd and \ufffd" {
		t.Errorf("the reason is %q", got)
	}
	if none, err := store.Find(t.Context(), scope, "\x00\xff"); none != nil || err != nil {
		t.Errorf("found %v, %v", none, err)
	}
}

func TestStandingsTellOfResourcesWithAndWithoutObjects(t *testing.T) {
	store, stack := open(t, database.New(t)), newStack("id")
	held := lock(t, store, "web")
	journal, err := held.Begin(t.Context(), stack, nil, nil)
	check(t, err)
	journal.Save(&state.Object{Key: journal.NewKey(), Address: "old", Form: state.Plain, Phase: state.Ready})
	journal.Foresee("later", "T", nil)
	for _, e := range []state.Event{
		{Address: "g", Action: state.Create, Outcome: state.InProgress},
		{Address: "g/0", Action: state.Create, Outcome: state.Failed, Message: "full"},
		{Address: "slow", Action: state.Update, Outcome: state.InProgress},
		{Address: "slow", Action: state.Update, Outcome: state.Waiting, Message: "a guest"},
		{Address: "slow", Action: state.Delete, Outcome: state.Complete, Bygone: true},
	} {
		journal.Log(e)
		check(t, journal.Commit(t.Context()))
	}
	for _, want := range [][]string{
		{"g CREATE_IN_PROGRESS ", "g/0 CREATE_FAILED full", "later INIT_COMPLETE ", "old CREATE_COMPLETE ", "slow UPDATE_IN_PROGRESS a guest"},
		{"g CREATE_FAILED 0: full", "g/0 CREATE_FAILED full", "later INIT_COMPLETE ", "old CREATE_COMPLETE ", "slow UPDATE_INTERRUPTED "},
	} {
		standings, err := store.Standings(t.Context(), stacks(t, store)[0])
		check(t, err)
		var got []string
		for _, at := range standings {
			got = append(got, fmt.Sprint(at.Address, " ", state.Status(at.Action, at.Outcome), " ", at.Reason, at.Awaiting))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		held.Release()
	}
}

func TestScalingKeepsOnlyTheRevisionsThatAreNeeded(t *testing.T) {
	store := open(t, database.New(t))
	stack, journal := begin(t, store, "web")
	journal.Save(&state.Object{Object: resource.Object{ID: "group"}, Key: journal.NewKey()})
	stack.Outcome = state.Complete
	check(t, journal.End(t.Context(), stack))
	for range 4 {
		held, op := lock(t, store, "web"), &state.Operation{Action: state.Update, Adjustment: &state.Adjustment{Group: "group", Cooldown: time.Hour}}
		journal, err := held.Begin(t.Context(), stack, []byte("scaled"), op)
		check(t, err)
		stack.Outcome = state.Complete
		check(t, journal.End(t.Context(), stack))
		held.Release()
	}
	var kept []int
	for revision := range 6 {
		if _, err := store.Definition(t.Context(), stack, revision); err == nil {
			kept = append(kept, revision)
		}
	}
	memo, err := store.Memo(t.Context(), stack, "group")
	if diff := cmp.Diff([]int{1, 4, 5}, kept); diff != "" || err != nil || memo.Until.Sub(memo.Since) != time.Hour {
		t.Errorf("%s the cooldown is %+v; %v", diff, memo, err)
	}
}

func TestAProjectSeesOnlyItsOwnDocuments(t *testing.T) {
	store := open(t, database.New(t))
	own, other := store.Shelf(scope), store.Shelf(state.Scope{Provider: scope.Provider, Project: "other", Region: scope.Region})
	check(t, own.Add(t.Context(), &state.Document{ID: "d", Kind: "k", Server: "s", Body: value.Int(1)}))
	for _, shelf := range []state.Shelf{other, own} {
		_, err := shelf.Revise(t.Context(), "k", "d", func(d *state.Document) error {
			d.Body = value.Int(d.Body.Int() + 1)
			return nil
		})
		check(t, err)
	}
	check(t, other.Remove(t.Context(), "k", "d"))
	theirs, err := other.List(t.Context(), "k", "")
	check(t, err)
	ours, err := own.List(t.Context(), "k", "s")
	if len(theirs) > 0 || len(ours) != 1 || ours[0].Body.Int() != 2 || err != nil {
		t.Errorf("theirs %v, ours %v; %v", theirs, ours, err)
	}
}
