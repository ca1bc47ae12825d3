// Package dag runs tasks in the order of their dependencies. It knows nothing
// of what the tasks do.
package dag

import (
	"context"
	"errors"
	"slices"
)

// Firmness says which edge of a cycle gives way: the least firm.
type Firmness uint8

// The degrees of firmness. A Required edge never gives way.
const (
	Guessed Firmness = iota
	Preferred
	Required
)

// Graph is a set of tasks. The zero Graph is empty.
type Graph struct {
	tasks []*Task
}

// Task is one piece of work.
type Task struct {
	Name string

	// Brief is set if the task never waits long. Only a few such tasks run at
	// once, since a goroutine for each of a hundred thousand would fill the memory.
	Brief bool

	run   func(context.Context) error
	edges []edge

	visit      visit
	waiting    int
	dependents []*Task
}

type edge struct {
	to       *Task
	firmness Firmness
}

type visit uint8

const (
	unvisited visit = iota
	onPath
	acyclic
)

// Add adds a task. With a nil run it only joins others.
func (g *Graph) Add(name string, run func(context.Context) error) *Task {
	task := &Task{Name: name, run: run, Brief: run == nil}
	g.tasks = append(g.tasks, task)
	return task
}

// After makes t wait for other.
func (t *Task) After(other *Task, firmness Firmness) {
	t.edges = append(t.edges, edge{other, firmness})
}

// WaitsFor reports whether t has an edge to other.
func (t *Task) WaitsFor(other *Task) bool {
	return slices.ContainsFunc(t.edges, func(e edge) bool { return e.to == other })
}

// Untangle drops the least firm edge of each cycle. If it meets a cycle of
// Required edges, it returns that cycle's tasks, each waiting for the next.
func (g *Graph) Untangle() []*Task {
	for _, task := range g.tasks {
		for cycle := findCycle(task, nil); cycle != nil; cycle = findCycle(task, nil) {
			weakest := slices.MinFunc(cycle, func(a, b hop) int { return int(a.firmness()) - int(b.firmness()) })
			if weakest.firmness() == Required {
				tasks := make([]*Task, len(cycle))
				for i, hop := range cycle {
					tasks[i] = hop.from
				}
				return tasks
			}
			weakest.from.edges = slices.Delete(weakest.from.edges, weakest.edge, weakest.edge+1)
		}
	}
	return nil
}

type hop struct {
	from *Task
	edge int
}

func (h hop) firmness() Firmness { return h.from.edges[h.edge].firmness }

func findCycle(t *Task, path []hop) []hop {
	switch t.visit {
	case acyclic:
		return nil
	case onPath:
		return path[slices.IndexFunc(path, func(h hop) bool { return h.from == t }):]
	}
	t.visit = onPath
	for i, e := range t.edges {
		if cycle := findCycle(e.to, append(path, hop{t, i})); cycle != nil {
			t.visit = unvisited
			return cycle
		}
	}
	t.visit = acyclic
	return nil
}

// ErrHold is returned by a task that has not failed but cannot go ahead. Those
// that wait for it do not run.
var ErrHold = errors.New("held back")

const briefAtOnce = 16

// Run runs each task of an untangled graph as soon as those it waits for have
// succeeded, and returns the failures. Independent tasks go on after a failure.
// Once ctx ends no more start, and Run returns when the running ones have.
func (g *Graph) Run(ctx context.Context) error {
	var ready []*Task
	for _, task := range g.tasks {
		for _, e := range task.edges {
			e.to.dependents = append(e.to.dependents, task)
		}
		if task.waiting = len(task.edges); task.waiting == 0 {
			ready = append(ready, task)
		}
	}

	type result struct {
		task *Task
		err  error
	}
	results, brief := make(chan result, len(g.tasks)), make(chan *Task, len(g.tasks))
	defer close(brief)
	for range min(briefAtOnce, len(g.tasks)) {
		go func() {
			for task := range brief {
				results <- result{task, task.start(ctx)}
			}
		}()
	}
	var failures []error
	for running := 0; ; running-- {
		for _, task := range ready {
			if running++; task.Brief {
				brief <- task
			} else {
				go func() { results <- result{task, task.start(ctx)} }()
			}
		}
		if ready = ready[:0]; running == 0 {
			return errors.Join(append(failures, context.Cause(ctx))...)
		}
		switch done := <-results; {
		case done.err == nil:
			ready = done.task.release(ready)
		case !errors.Is(done.err, ErrHold):
			failures = append(failures, done.err)
		}
	}
}

func (t *Task) start(ctx context.Context) error {
	switch {
	case ctx.Err() != nil:
		return ErrHold
	case t.run == nil:
		return nil
	default:
		return t.run(ctx)
	}
}

// release appends to ready the tasks that waited only for t.
func (t *Task) release(ready []*Task) []*Task {
	for _, dependent := range t.dependents {
		if dependent.waiting--; dependent.waiting == 0 {
			ready = append(ready, dependent)
		}
	}
	return ready
}
