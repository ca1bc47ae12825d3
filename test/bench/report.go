//go:build linux

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

type sample struct{ seconds, requests, mebibytes float64 }

func seconds(s sample) float64   { return s.seconds }
func requests(s sample) float64  { return s.requests }
func mebibytes(s sample) float64 { return s.mebibytes }

// row is one step of one workload by one tool.
type row struct{ work, step, tool string }

type results map[row][]sample

func (r *results) add(at row, s sample) {
	if *r == nil {
		*r = results{}
	}
	(*r)[at] = append((*r)[at], s)
}

func (r results) sorted(at row, field func(sample) float64) (numbers []float64) {
	for _, s := range r[at] {
		numbers = append(numbers, field(s))
	}
	slices.Sort(numbers)
	return numbers
}

// median is NaN for a row that was not run, and so is any ratio of it.
func (r results) median(at row, field func(sample) float64) float64 {
	numbers := r.sorted(at, field)
	if len(numbers) == 0 {
		return math.NaN()
	}
	return (numbers[(len(numbers)-1)/2] + numbers[len(numbers)/2]) / 2
}

// rows returns those of a workload's step that were run.
func (r results) rows(w workload, step string) (rows []row) {
	for _, tool := range w.tools {
		if at := (row{w.title, step, tool}); r[at] != nil {
			rows = append(rows, at)
		}
	}
	return rows
}

// target is a figure and its upper bound, or with atLeast, its lower.
type target struct {
	title         string
	figure, bound float64
	atLeast       bool
}

func (t target) met() bool { return t.figure == t.bound || t.figure > t.bound == t.atLeast }

func (r results) targets() []target {
	of := func(w workload, step, tool string) float64 { return r.median(row{w.title, step, tool}, seconds) }
	memory := func(w workload, tool string) float64 { return r.median(row{w.title, create, tool}, mebibytes) }
	return slices.DeleteFunc([]target{
		{"fleet 30, create: anneal ÷ floor", of(fleet, create, anneal) / of(fleet, create, floor), 1.10, false},
		{"fleet 30, delete: anneal ÷ floor", of(fleet, remove, anneal) / of(fleet, remove, floor), 1.10, false},
		{"fleet 30, unchanged: Heat ÷ anneal", of(fleet, unchanged, heat) / of(fleet, unchanged, anneal), 20, true},
		{"fleet 30, unchanged: OpenTofu ÷ anneal", of(fleet, unchanged, tofu) / of(fleet, unchanged, anneal), 4, true},
		{"values 100, create: Heat ÷ anneal", of(values, create, heat) / of(values, create, anneal), 200, true},
		{"values, create: 10,000 ÷ 1,000", of(tenThousand, create, anneal) / of(thousand, create, anneal), 12, false},
		{"values 10,000, create: MiB", memory(tenThousand, anneal), 500, false},
		{"fleet 30, memory: Heat ÷ serve", memory(fleet, heat) / memory(fleet, serve), 10, true},
		{"fleet 100, sandbox: anneal ÷ critical path", of(distant, create, anneal) / criticalPath.Seconds(), 1.15, false},
	}, func(t target) bool { return math.IsNaN(t.figure) })
}

// report writes two Markdown tables.
func (r results) report(out io.Writer) {
	if len(r) == 0 {
		return
	}
	fmt.Fprintln(out, "| Work | Step | Tool | Seconds | Range | Requests | Peak MiB |\n| --- | --- | --- | --: | --: | --: | --: |")
	for _, w := range workloads {
		for _, step := range w.timed {
			for _, at := range r.rows(w, step) {
				times := r.sorted(at, seconds)
				fmt.Fprintf(out, "| %s | %s | %s | %s | %s–%s | %.0f | %.0f |\n", at.work, at.step, at.tool,
					rounded(r.median(at, seconds)), rounded(times[0]), rounded(times[len(times)-1]), r.median(at, requests), r.median(at, mebibytes))
			}
		}
	}
	fmt.Fprintln(out, "\n| Of the medians | Figure | Target | Met |\n| --- | --: | --- | --- |")
	for _, t := range r.targets() {
		side, verdict := "at most", "no"
		if t.atLeast {
			side = "at least"
		}
		if t.met() {
			verdict = "yes"
		}
		fmt.Fprintf(out, "| %s | %s | %s %g | %s |\n", t.title, rounded(t.figure), side, t.bound, verdict)
	}
}

// rounded keeps three digits, or for less than one, two.
func rounded(number float64) string {
	decimals := 2
	for limit := 10.0; number >= limit && decimals > 0; limit *= 10 {
		decimals--
	}
	return strconv.FormatFloat(number, 'f', decimals, 64)
}
