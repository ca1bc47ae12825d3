package web

import (
	"slices"
	"testing"
	"time"

	"anneal/internal/resource"
	"anneal/internal/state"
)

func TestTheCriticalPathFollowsWhatEachStepWaitedFor(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	events := []state.Event{{Time: at(-9), Outcome: state.InProgress}, {Time: at(-9), Address: "earlier", Outcome: state.InProgress}, {Time: at(0), Outcome: state.InProgress}}
	for address, span := range map[resource.Address][2]int64{
		"net": {0, 2}, "key": {0, 1}, "unrelated": {0, 7}, "group": {2, 7}, "group/0": {2, 4}, "group/1": {2, 7}, "dns": {7, 9},
	} {
		events = append(events,
			state.Event{Time: at(span[0]), Address: address, Action: state.Create, Outcome: state.InProgress},
			state.Event{Time: at(span[1]), Address: address, Action: state.Create, Outcome: state.Complete})
	}
	slices.SortStableFunc(events, func(a, b state.Event) int { return a.Time.Compare(b.Time) })
	events = append(events, state.Event{Time: at(500), Address: "grow", Action: state.Signal, Outcome: state.Failed})
	standings := []*state.Standing{{Address: "group", Needs: []resource.Address{"key", "net"}}, {Address: "dns", Needs: []resource.Address{"group"}}}

	run := newTimeline(events, standings, false, at(1000))
	var critical []resource.Address
	for _, b := range run.Bars {
		if b.Critical {
			critical = append(critical, b.Address)
		}
	}
	if !slices.Equal(critical, []resource.Address{"net", "group/1", "dns"}) || len(run.Bars) != 6 || run.Took != 9*time.Second {
		t.Errorf("%v are critical, of %d steps in %v", critical, len(run.Bars), run.Took)
	}
}

func TestAGraphPutsEachResourceAfterWhatItNeedsEvenInACycle(t *testing.T) {
	g := newGraph([]*state.Standing{
		{Address: "a", Needs: []resource.Address{"b", "c"}}, {Address: "a/inner"}, {Address: "b", Needs: []resource.Address{"c"}}, {Address: "c"},
		{Address: "x", Needs: []resource.Address{"y"}}, {Address: "y", Needs: []resource.Address{"x"}},
	}, "")
	if a, b, c := g.Boxes[0], g.Boxes[1], g.Boxes[2]; len(g.Boxes) != 5 || len(g.Edges) != 5 || a.X <= b.X || b.X <= c.X {
		t.Errorf("%d boxes and %d edges, with a, b and c at %d, %d and %d", len(g.Boxes), len(g.Edges), a.X, b.X, c.X)
	}
}
