package web

import (
	"cmp"
	"slices"
	"time"

	"anneal/internal/resource"
	"anneal/internal/state"
)

// The measures of a timeline, in pixels.
const (
	barsStart, barsWidth = 300, 620
	barRow               = 20
	mostBars             = 150
)

// timeline is the steps of a stack's last run.
type timeline struct {
	Action  state.Action
	Took    time.Duration
	Bars    []*bar // in the order in which they began
	Omitted int
	Height  int
}

type bar struct {
	state.Event // its last
	Label       string
	Took        time.Duration
	Critical    bool // the run could not have ended sooner than this step let it
	X, Y, Width int

	began, ended time.Time
}

func newTimeline(events []state.Event, standings []*state.Standing, running bool, now time.Time) (t timeline) {
	start := len(events) - 1
	for start >= 0 && (events[start].Address != "" || events[start].Outcome != state.InProgress) {
		start--
	}
	if start < 0 {
		return t
	}
	began, ended := events[start].Time, events[start].Time
	for _, e := range events[start:] {
		if e.Action != state.Signal && !e.Action.IsEdit() && (e.Action != state.Check || events[start].Action == state.Check) {
			ended = e.Time
		}
	}
	if running {
		ended = now
	}
	t.Action, t.Took, t.Bars = events[start].Action, ended.Sub(began), steps(events[start+1:], ended)
	markCritical(t.Bars, standings)
	t.thin()
	scale := func(d time.Duration) int {
		return int(barsWidth * d.Seconds() / max(t.Took, time.Millisecond).Seconds())
	}
	for i, b := range t.Bars {
		b.Label, b.Took = shorten(string(b.Address), 44), b.ended.Sub(b.began).Round(10*time.Millisecond)
		b.X, b.Y, b.Width = barsStart+scale(b.began.Sub(began)), i*barRow, max(2, scale(b.ended.Sub(b.began)))
	}
	t.Took, t.Height = t.Took.Round(10*time.Millisecond), len(t.Bars)*barRow
	return t
}

// steps pairs each step's start with its end. Nested stacks and groups are left out, as they only span their contents.
func steps(events []state.Event, ended time.Time) (bars []*bar) {
	type step struct {
		address resource.Address
		action  state.Action
		id      string // tells old objects apart
	}
	open, containers := map[step]*bar{}, map[resource.Address]bool{}
	for _, e := range events {
		key := step{address: e.Address, action: e.Action}
		if e.Action == state.Delete {
			key.id = e.ID
		}
		switch b := open[key]; {
		case e.Address == "":
		case e.Outcome == state.InProgress:
			open[key] = &bar{Event: e, began: e.Time, ended: ended}
			bars, containers[e.Address.Parent()] = append(bars, open[key]), true
		case b != nil:
			b.Event, b.ended = e, e.Time
			delete(open, key)
		}
	}
	return slices.DeleteFunc(bars, func(b *bar) bool { return containers[b.Address] && b.Action != state.Hook })
}

// markCritical walks back from the step that ended last. Each step was held up by the last to end of those
// that it waits for or, if it names none, as in a delete or a later batch, by the last to end before it began.
func markCritical(bars []*bar, standings []*state.Standing) {
	needs := map[resource.Address][]resource.Address{}
	for _, at := range standings {
		needs[at.Address] = at.Needs
	}
	last := func(fits func(*bar) bool) (found *bar) {
		for _, b := range bars {
			if !b.Critical && fits(b) && (found == nil || !b.ended.Before(found.ended)) {
				found = b
			}
		}
		return found
	}
	for at := last(func(*bar) bool { return true }); at != nil; {
		at.Critical = true
		awaited := needs[at.Address]
		for around := range at.Address.Ancestors() {
			awaited = slices.Concat(awaited, needs[around])
		}
		earlier := func(b *bar) bool { return !b.ended.After(at.began) }
		before := last(func(b *bar) bool {
			return earlier(b) && slices.ContainsFunc(awaited, func(needed resource.Address) bool { return needed.Holds(b.Address) })
		})
		// A step starts at once when it may, so after a gap something else has held it up.
		const gap = 100 * time.Millisecond
		if before == nil && len(bars) > 0 && at.began.Sub(bars[0].began) > gap || before != nil && at.began.Sub(before.ended) > gap {
			before = last(earlier)
		}
		at = before
	}
}

// thin keeps the critical and the failed steps of a large run, and the longest of the rest.
func (t *timeline) thin() {
	if len(t.Bars) <= mostBars {
		return
	}
	weight := func(b *bar) time.Duration {
		if b.Critical || b.Outcome == state.Failed {
			return t.Took + 1
		}
		return b.ended.Sub(b.began)
	}
	slices.SortStableFunc(t.Bars, func(a, b *bar) int { return cmp.Compare(weight(b), weight(a)) })
	t.Bars, t.Omitted = t.Bars[:mostBars], len(t.Bars)-mostBars
	slices.SortStableFunc(t.Bars, func(a, b *bar) int { return a.began.Compare(b.began) })
}
