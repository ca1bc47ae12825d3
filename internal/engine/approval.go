package engine

import (
	"errors"
	"fmt"

	"anneal/internal/state"
)

// ErrBeyondPlan stops a run before it destroys what its plan did not list.
var ErrBeyondPlan = errors.New("which the approved plan did not list; run the command again to see the plan as it is now")

// approval is the destruction that the user has agreed to.
type approval struct {
	removals, wipes map[*record]bool
}

func (t *tree) destruction() approval {
	a := approval{removals: map[*record]bool{}, wipes: t.wiped}
	for _, rec := range t.ledger.within("") {
		a.removals[rec] = !t.wanted[rec]
	}
	return a
}

// allowsRemoving is also true of what the run made itself, and of what is gone.
func (a approval) allowsRemoving(rec *record) bool { return a.removals[rec] || rec.ours || rec.gone }

func (a approval) checkRemovals(records []*record) error {
	for _, rec := range records {
		if !a.allowsRemoving(rec) {
			return fmt.Errorf("%s would have to be deleted, %w", rec.Address, ErrBeyondPlan)
		}
	}
	return nil
}

// checkStep holds a step against the plan before any of it is done.
func (a approval) checkStep(st *step, others []candidate) error {
	for _, other := range others {
		if other.record != st.keep && other.Form == state.Plain && !a.allowsRemoving(other.record) {
			return fmt.Errorf("it would have to be replaced, %w", ErrBeyondPlan)
		}
	}
	if st.keep != nil && st.wipes() && !a.wipes[st.keep] && !a.allowsRemoving(st.keep) {
		return fmt.Errorf("updating it would erase its data, %w", ErrBeyondPlan)
	}
	return nil
}
