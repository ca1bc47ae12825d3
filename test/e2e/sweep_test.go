package e2e

import (
	"flag"
	"fmt"
	"hash/fnv"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"anneal/test/proxy"
)

var sweepStep = flag.Int("sweep.step", defaultSweepStep, "run about one in this many cases of the crash sweep; 1 runs all")

// operation is a command to be killed, after the one that sets the scene for it.
type operation struct {
	name          string
	setup, killed []string
	finish        []string // the up that should follow
	release       string   // that its servers should then have
}

func operations() (all []operation) {
	up := func(file, release string) []string {
		args := []string{"up", "swept", "--yes", "-t", "testdata/sweep/" + file + ".yaml"}
		if release != "" {
			args = append(args, "-p", "release="+release)
		}
		return args
	}
	for _, file := range []string{"network", "port", "server", "volume", "balancer"} {
		all = append(all,
			operation{"create " + file, nil, up(file, ""), up(file, ""), "one"},
			operation{"delete " + file, up(file, ""), []string{"down", "swept", "--yes"}, up(file, ""), "one"})
	}
	return append(all,
		operation{"create cluster", nil, up("cluster", ""), up("cluster", ""), ""},
		operation{"replace server", up("server", "one"), up("server", "two"), up("server", "two"), "two"},
		operation{"hand over volume", up("volume", "one"), up("volume", "two"), up("volume", "two"), "two"},
		operation{"roll group", up("group", "one"), up("group", "two"), up("group", "two"), "two"})
}

// anyID matches UUIDs, and the project id that Cinder has in its paths.
var anyID = regexp.MustCompile(`[0-9a-f-]{32,36}`)

// writeNamer names writes alike from run to run, whatever their ids and the order
// between kinds: "POST network /v2.0/ports #2". A repeat of a write gets no name.
type writeNamer map[string]int

func (seen writeNamer) name(r proxy.Request) string {
	exact, kind := r.String()+string(r.Body), anyID.ReplaceAllString(r.Method+" "+r.Path, "ID")
	if seen[exact]++; !r.IsWrite() || seen[exact] > 1 {
		return ""
	}
	seen[kind]++
	return fmt.Sprintf("%s #%d", kind, seen[kind])
}

// rehearse runs an operation undisturbed, for its writes and for what up should end with.
func rehearse(t *testing.T, op operation) (writes []string, want counts) {
	w := newWorldIn(t, openProject(t))
	if op.setup != nil {
		w.succeeds(op.setup...)
		want = w.made().counts()
	}
	namer := writeNamer{}
	for _, request := range w.succeeds(op.killed...).requests {
		if name := namer.name(request); name != "" {
			writes = append(writes, name)
		}
	}
	if op.setup == nil {
		want = w.made().counts()
	}
	w.equal("it writes", len(writes) > 0, true)
	w.down("swept")
	return writes, want
}

// moments are when a kill can come, relative to a write.
var moments = map[string]func(kill func()) proxy.Fault{
	"before": proxy.KillBefore,
	"after":  proxy.KillAfter,
	"late": func(kill func()) proxy.Fault {
		return func(p *proxy.Proxy, r proxy.Request) *proxy.Reply {
			kill()
			return proxy.Hold(p, r)
		}
	},
}

// killAt runs a command and sends it SIGKILL at the named write.
func (w *world) killAt(write string, moment func(kill func()) proxy.Fault, args ...string) {
	w.Helper()
	cmd, started, namer := w.command(args...), make(chan struct{}), writeNamer{}
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if namer.name(r) != write {
			return nil
		}
		return moment(func() {
			<-started
			_ = cmd.Process.Kill() // the exit code shows whether it worked
		})
	})
	must(w.T, cmd.Start())
	close(started)
	if r := w.wait(cmd); r.code != -1 {
		w.Fatalf("anneal was not killed at %s: exit %d\n%s", write, r.code, r.stderr)
	}
	w.proxy.SetRule(nil)
}

func sampled(name string) bool {
	hash := fnv.New32a()
	hash.Write([]byte(name))
	return int(hash.Sum32())%*sweepStep == 0
}

func TestKilledAtAnyWrite(t *testing.T) {
	t.Parallel()
	for _, op := range operations() {
		t.Run(op.name, func(t *testing.T) {
			t.Parallel()
			writes, want := rehearse(t, op)
			for _, write := range writes {
				for when, moment := range moments {
					if when == "late" && (op.setup != nil || !strings.HasPrefix(write, http.MethodPost)) {
						continue // only a create can leak by landing late
					}
					for _, next := range []string{"up", "down"} {
						if name := fmt.Sprintf("%s %s then %s", when, strings.ReplaceAll(write, "/", " "), next); sampled(op.name + name) {
							t.Run(name, func(t *testing.T) { newWorld(t).recovers(op, write, moment, next, want) })
						}
					}
				}
			}
		})
	}
}

func (w *world) recovers(op operation, write string, moment func(kill func()) proxy.Fault, next string, want counts) {
	if op.setup != nil {
		w.succeeds(op.setup...)
	}
	w.killAt(write, moment, op.killed...)
	if next == "down" {
		w.down("swept")
		if len(w.proxy.DeliverLate()) > 0 {
			w.down("swept")
		}
		return
	}

	w.succeeds(op.finish...)
	if len(w.proxy.DeliverLate()) > 0 {
		w.succeeds(op.finish...)
	}
	w.equal("one of everything", w.made().counts(), want)
	for _, server := range w.cloud.list("server") {
		release, _ := server["metadata"].(map[string]any)["release"].(string)
		w.equal("server", []any{server["status"], release}, []any{"ACTIVE", op.release})
	}
	w.succeeds("plan", "swept", "--detailed-exitcode")
	w.down("swept")
}
