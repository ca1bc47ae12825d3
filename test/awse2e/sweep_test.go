//go:build lab

package awse2e

import (
	"flag"
	"fmt"
	"hash/fnv"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"anneal/test/awslab"
)

var (
	sweepStep  = flag.Int("sweep.step", 1, "run about one in this many cases of the crash sweep")
	sweepAlike = flag.Bool("sweep.alike", false, "of many writes of one kind, kill at each, and not only at the first, the middle one and the last")
)

// write names one alike from run to run, whatever its ids and the order between kinds.
type write struct {
	kind   string
	number int
}

// writesOf runs a command undisturbed, and returns the writes to kill it at.
func (w *world) writesOf(args []string) (writes []write) {
	var mu sync.Mutex
	var kinds []string
	counts := map[string]int{}
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if isOurs(call) {
			mu.Lock()
			kinds = append(kinds, call.Kind())
			counts[call.Kind()]++
			mu.Unlock()
		}
		return forward()
	})
	w.succeeds(args...)
	w.wire.Inject()
	for _, kind := range slices.Compact(sorted(kinds)) {
		for number := 1; number <= counts[kind]; number++ {
			if *sweepAlike || number == 1 || number == (counts[kind]+1)/2 || number == counts[kind] {
				writes = append(writes, write{kind, number})
			}
		}
	}
	w.equal("it writes", len(writes) > 0, true)
	return writes
}

// isOurs reports whether anneal sent a write. A handler's answer takes the same wire.
func isOurs(call awslab.Call) bool {
	return call.Write && call.Request.Header.Get("Authorization") != ""
}

// killAt runs a command and sends it SIGKILL at a write, before or after that is carried out.
func (w *world) killAt(at write, after bool, args []string) {
	w.Helper()
	var mu sync.Mutex
	var landed sync.WaitGroup
	cmd, started, seen := w.command(args...), make(chan struct{}), 0
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		landed.Add(1)
		defer landed.Done()
		mu.Lock()
		if isOurs(call) && call.Kind() == at.kind {
			seen++
		}
		fatal := isOurs(call) && call.Kind() == at.kind && seen == at.number
		mu.Unlock()
		if !fatal {
			return forward()
		}
		if after {
			if response, err := forward(); err == nil {
				response.Body.Close()
			}
		}
		<-started
		_ = cmd.Process.Kill() // the exit code shows whether it worked
		return nil, awslab.ErrDropped
	})
	must("", cmd.Start())(w)
	close(started)
	if r := w.wait(cmd); r.code != -1 {
		w.Fatalf("anneal was not killed at %v: exit %d\n%s", at, r.code, r.stderr)
	}
	w.wire.Inject()
	landed.Wait()
}

func sampled(name string) bool {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return int(hash.Sum32())%*sweepStep == 0
}

// sweep kills the up and the down of a stack at each of their writes, and expects either
// command to finish the job. setUp builds what the stack needs, and returns it.
func sweep(t *testing.T, setUp func(*world) stack) {
	if !awslab.Real() {
		t.Parallel()
	}
	for _, killed := range []string{"up", "down"} {
		for _, next := range []string{"up", "down"} {
			for _, moment := range []string{"before", "after"} {
				t.Run(fmt.Sprintf("%s killed %s then %s", killed, moment, next), func(t *testing.T) {
					w := newWorld(t)
					w.sweepOneWay(setUp(w), killed, moment == "after", next)
				})
			}
		}
	}
}

func (w *world) sweepOneWay(s stack, killed string, after bool, next string) {
	empty := w.census()
	writes := map[string][]write{"up": w.writesOf(s.up())}
	whole := w.census()
	writes["down"] = w.writesOf(s.down())

	for _, at := range writes[killed] {
		if !sampled(fmt.Sprint(w.Name(), at)) {
			continue
		}
		w.Logf("case: %s #%d", strings.TrimSpace(at.kind), at.number)
		if killed == "down" {
			w.up(s)
			w.killAt(at, after, s.down())
		} else {
			w.killAt(at, after, s.up())
		}
		if next == "up" {
			w.up(s)
			w.equal("one of everything", w.census(), whole)
			w.succeeds("plan", s.name, "--detailed-exitcode")
		}
		w.succeeds(s.down()...)
		w.equal("the account after down", w.census(), empty)
	}
}
