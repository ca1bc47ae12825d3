package state_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"anneal/internal/state"
	"anneal/test/database"
)

func TestASecondWriterIsToldWhoHoldsTheStack(t *testing.T) {
	config := database.New(t)
	first := open(t, config)
	held := lock(t, first, "web")
	if link := newPath(t); !state.IsURL(config.Path) {
		check(t, os.Symlink(config.Path, link))
		config.Path = link
	}
	other := open(t, config)
	for _, store := range []*state.Store{first, other} {
		_, err := store.Lock(t.Context(), scope, "web")
		refused(t, err, fmt.Sprintf("stack web is being changed by process %d of ", os.Getpid()))
	}

	lock(t, other, "db")
	elsewhere, err := other.Lock(t.Context(), state.Scope{Provider: scope.Provider, Project: scope.Project, Region: "other"}, "web")
	check(t, err)
	elsewhere.Release()

	held.Release()
	lock(t, other, "web")
}

func TestAStackWhoseWriterIsGoneIsInterrupted(t *testing.T) {
	store := open(t, database.New(t))
	held := lock(t, store, "web")
	_, err := held.Begin(t.Context(), newStack("id"), nil, nil)
	check(t, err)
	running := stacks(t, store)[0].Outcome
	held.Release()
	if left := stacks(t, store)[0].Outcome; running != state.InProgress || left != state.Interrupted {
		t.Errorf("the stack is %s, then %s", running, left)
	}
}

func TestAWriterThatLostItsLockIsFencedOut(t *testing.T) {
	config := database.New(t)
	store := open(t, config)
	stack, old := begin(t, open(t, config), "web")
	_, current := begin(t, store, "web")

	old.Save(&state.Object{Key: old.NewKey(), Address: "stale"})
	stack.Outcome = state.Complete
	for _, err := range []error{old.Commit(t.Context()), old.End(t.Context(), stack)} {
		if !errors.Is(err, state.ErrFenced) {
			t.Errorf("the old writer got %v", err)
		}
	}
	current.Save(&state.Object{Key: current.NewKey(), Address: "fresh"})
	check(t, current.Commit(t.Context()))
	if got := objects(t, store, stack); len(got) != 1 || got[0].Address != "fresh" {
		t.Errorf("objects = %+v", got)
	}
}
