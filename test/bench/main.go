//go:build linux

// Command bench times anneal, Heat, OpenTofu and a script of bare API calls on the same work.
// It runs from the project's root, with the lab up. docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
)

var (
	runs      = flag.Int("runs", 3, "how many times each tool does each piece of work")
	onlyWork  = flag.String("work", "", "only this work, of: fleet, values, scale, sandbox")
	onlyTools = flag.String("tools", "", "only these tools, of: floor, Heat, OpenTofu, anneal, serve")
	chartFile = flag.String("chart", "", "also draw the times in this SVG `file`")
)

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if flag.Parse(); flag.Arg(0) == "floor" { // a process of its own, like the other tools
		err = runFloor(ctx, flag.Args()[1:])
	} else {
		err = benchmark(ctx)
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func benchmark(ctx context.Context) error {
	scratch, err := os.MkdirTemp("", "anneal-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	b := &bench{scratch: scratch}
	defer func() { b.results.report(os.Stdout) }() // what was measured outlasts a failure or Ctrl-C
	for _, w := range workloads {
		if chosen(*onlyWork, w.group) {
			if err := b.runAll(ctx, w); err != nil {
				return fmt.Errorf("%s: %w", w.title, err)
			}
		}
	}
	if len(b.results) == 0 {
		return errors.New("-work and -tools leave nothing to run")
	}
	if *chartFile == "" {
		return nil
	}
	return os.WriteFile(*chartFile, b.results.chart(), 0o644)
}

func chosen(list, name string) bool {
	return list == "" || slices.Contains(strings.Split(list, ","), name)
}
