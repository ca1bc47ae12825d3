package dag_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"anneal/internal/dag"
)

// recorder builds a graph whose tasks note when they run.
type recorder struct {
	dag.Graph
	mu  sync.Mutex
	ran []string
}

func (r *recorder) add(name string, result error, after ...*dag.Task) *dag.Task {
	task := r.Add(name, func(context.Context) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ran = append(r.ran, name)
		return result
	})
	for _, other := range after {
		task.After(other, dag.Required)
	}
	return task
}

func (r *recorder) expect(t *testing.T, names string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Join(slices.Sorted(slices.Values(r.ran)), " "); got != names {
		t.Errorf("ran %q, want %q", got, names)
	}
}

func TestATaskWaitsOnlyForItsOwnDependencies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recorder
		release := make(chan error)
		slow := r.Add("slow", func(context.Context) error { return <-release })
		join := r.Add("join", nil)
		join.After(slow, dag.Required)
		r.add("c", nil, join, r.add("b", nil, r.add("a", nil)))

		done := make(chan error)
		go func() { done <- r.Run(t.Context()) }()
		synctest.Wait()
		r.expect(t, "a b")
		close(release)
		if err := <-done; err != nil {
			t.Error(err)
		}
		r.expect(t, "a b c")
	})
}

func TestFailuresAndHoldsStopOnlyTheirDependents(t *testing.T) {
	var r recorder
	first, second := errors.New("first"), errors.New("second")
	r.add("never", nil, r.add("never", nil, r.add("a", first)))
	r.add("never", nil, r.add("b", dag.ErrHold))
	r.add("d", second, r.add("c", nil))

	if err := r.Run(t.Context()); !errors.Is(err, first) || !errors.Is(err, second) || errors.Is(err, dag.ErrHold) {
		t.Errorf("Run = %v, want both failures and no hold", err)
	}
	r.expect(t, "a b c d")
}

func TestAStopDrainsRunningTasksAndStartsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r recorder
		release, done, cause := make(chan error), make(chan error, 1), errors.New("stop")
		r.add("never", nil, r.Add("running", func(context.Context) error { return <-release }))
		ctx, stop := context.WithCancelCause(t.Context())
		go func() { done <- r.Run(ctx) }()
		synctest.Wait()
		stop(cause)
		synctest.Wait()
		if len(done) > 0 {
			t.Error("Run returned while a task was running")
		}
		close(release)
		if err := <-done; !errors.Is(err, cause) {
			t.Errorf("Run = %v, want the cause", err)
		}
		r.expect(t, "")
	})
}

func TestTheLeastFirmEdgeOfACycleGivesWay(t *testing.T) {
	var g dag.Graph
	a, b, c, outside := g.Add("a", nil), g.Add("b", nil), g.Add("c", nil), g.Add("outside", nil)
	a.After(b, dag.Preferred)
	b.After(outside, dag.Guessed)
	b.After(c, dag.Guessed)
	c.After(a, dag.Required)
	if cycle := g.Untangle(); cycle != nil {
		t.Fatalf("a cycle is left: %v", cycle)
	}
	if b.WaitsFor(c) || !a.WaitsFor(b) || !c.WaitsFor(a) || !b.WaitsFor(outside) {
		t.Error("want only the edge from b to c dropped")
	}
}

func TestARequiredCycleIsReturnedWithoutWhatLeadsToIt(t *testing.T) {
	var g dag.Graph
	entry, a, b := g.Add("entry", nil), g.Add("a", nil), g.Add("b", nil)
	entry.After(a, dag.Required)
	a.After(b, dag.Required)
	b.After(a, dag.Required)
	if cycle := g.Untangle(); !slices.Equal(cycle, []*dag.Task{a, b}) {
		t.Errorf("cycle = %v, want a and b", cycle)
	}
}

func TestAnyUntangledGraphRunsWholeAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r recorder
		tasks := make([]*dag.Task, rapid.IntRange(1, 12).Draw(t, "tasks"))
		for i := range tasks {
			tasks[i] = r.add(strconv.Itoa(i), nil)
		}
		var required [][2]*dag.Task
		index := rapid.IntRange(0, len(tasks)-1)
		for range rapid.IntRange(0, 40).Draw(t, "edges") {
			from, to := index.Draw(t, "from"), index.Draw(t, "to")
			firmness := rapid.SampledFrom([]dag.Firmness{dag.Guessed, dag.Preferred}).Draw(t, "firmness")
			if to < from && rapid.Bool().Draw(t, "required") { // these alone make no cycle
				firmness, required = dag.Required, append(required, [2]*dag.Task{tasks[from], tasks[to]})
			}
			tasks[from].After(tasks[to], firmness)
		}
		if cycle := r.Untangle(); cycle != nil {
			t.Fatalf("a cycle is left: %v", cycle)
		}
		if err := r.Run(t.Context()); err != nil || len(r.ran) != len(tasks) {
			t.Fatalf("ran %v of %d tasks: %v", r.ran, len(tasks), err)
		}
		for _, edge := range required {
			if slices.Index(r.ran, edge[0].Name) < slices.Index(r.ran, edge[1].Name) {
				t.Fatalf("%s ran before %s", edge[0].Name, edge[1].Name)
			}
		}
	})
}

func TestFewBriefTasksRunAtOnceAndHoldUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const each = 100
		var graph dag.Graph
		var brief, long atomic.Int64
		release := make(chan struct{})
		for _, started := range []*atomic.Int64{&brief, &long} {
			for range each {
				graph.Add("", func(context.Context) error {
					started.Add(1)
					<-release
					return nil
				}).Brief = started == &brief
			}
		}
		go func() {
			if synctest.Wait(); brief.Load() >= each/2 || long.Load() != each {
				t.Errorf("%d brief tasks and %d others are running", brief.Load(), long.Load())
			}
			close(release)
		}()
		if err := graph.Run(t.Context()); err != nil || brief.Load() != each {
			t.Errorf("%d brief tasks ran: %v", brief.Load(), err)
		}
	})
}
