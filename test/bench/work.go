//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"time"
)

// The steps of a run, in order.
const (
	create    = "create"
	unchanged = "unchanged"
	remove    = "delete"
)

// workload is one example at one size.
type workload struct {
	group, title string
	example      string
	count        int
	tools        []string
	timed        []string // the steps to report; a stack is always created and deleted
	simulated    bool
}

var (
	everyStep = []string{create, unchanged, remove}

	fleet = workload{group: "fleet", title: "fleet 30", example: "fleet", count: 30, timed: everyStep,
		tools: []string{floor, heat, tofu, anneal, serve}}
	values = workload{group: "values", title: "values 100", example: "values", count: 100, timed: []string{create},
		tools: []string{heat, anneal}}
	thousand = workload{group: "scale", title: "values 1,000", example: "values", count: 1000, timed: everyStep,
		tools: []string{anneal}}
	tenThousand = workload{group: "scale", title: "values 10,000", example: "values", count: 10_000, timed: everyStep,
		tools: []string{anneal}}
	distant = workload{group: "sandbox", title: "fleet 100, sandbox", example: "fleet", count: 100, timed: []string{create},
		tools: []string{anneal}, simulated: true}

	workloads = []workload{fleet, values, thousand, tenThousand, distant}
)

func (w workload) servers() int {
	if w.example == "fleet" {
		return w.count
	}
	return 0
}

type bench struct {
	scratch string
	lab     *cloud
	results results
}

// runAll has the tools take turns, each round starting with the next, so that none always meets a fresher cloud.
func (b *bench) runAll(ctx context.Context, w workload) error {
	names := slices.DeleteFunc(slices.Clone(w.tools), func(name string) bool { return !chosen(*onlyTools, name) })
	for round := range *runs {
		for i := range names {
			name := names[(round+i)%len(names)]
			if name == serve && round > 0 {
				continue // it is there for its memory, which hardly varies
			}
			if err := b.run(ctx, w, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// run takes one stack through its life with one tool.
func (b *bench) run(ctx context.Context, w workload, name string) error {
	ctx, stop := context.WithCancel(ctx) // ends the run's servers
	defer stop()
	folder, err := os.MkdirTemp(b.scratch, name)
	if err != nil {
		return err
	}
	on, err := b.cloudFor(ctx, w, folder)
	if err != nil {
		return err
	}
	t, err := b.tool(ctx, name, job{w, on, folder})
	if err != nil {
		return err
	}
	for _, step := range everyStep {
		timed := slices.Contains(w.timed, step)
		if step == unchanged && (!timed || name == floor) {
			continue
		}
		measured, err := measure(ctx, on, func() (int64, error) { return t.do(ctx, step) })
		if err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		servers := w.servers()
		if step == remove {
			servers = 0
		}
		if err := on.holds(ctx, servers); err != nil {
			return fmt.Errorf("after %s: %w", step, err)
		}
		log.Printf("%s, %s, %s: %.2f s, %.0f requests, %.0f MiB", w.title, step, name, measured.seconds, measured.requests, measured.mebibytes)
		if timed {
			b.results.add(row{w.title, step, name}, measured)
		}
	}
	return nil
}

func (b *bench) cloudFor(ctx context.Context, w workload, folder string) (_ *cloud, err error) {
	if w.simulated {
		return b.openSandbox(ctx, folder)
	}
	if b.lab == nil {
		b.lab, err = openLab(ctx)
	}
	return b.lab, err
}

func measure(ctx context.Context, on *cloud, step func() (peakBytes int64, err error)) (sample, error) {
	awaitQuiet(ctx)
	if _, err := on.requestsSince(); err != nil {
		return sample{}, err
	}
	start := time.Now()
	peak, err := step()
	elapsed := time.Since(start)
	if err != nil {
		return sample{}, err
	}
	awaitQuiet(ctx) // a service logs a request after its reply
	requests, err := on.requestsSince()
	return sample{seconds: elapsed.Seconds(), requests: float64(requests), mebibytes: float64(peak) / (1 << 20)}, err
}
