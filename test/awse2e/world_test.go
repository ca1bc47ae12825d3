//go:build lab

package awse2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	_ "anneal/internal/cli" // so that a change to the program voids cached results
	"anneal/test/awslab"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "anneal-awse2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "anneal")
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-o", binary, "anneal/cmd/anneal").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// world is an account behind a wire that can fail, and a state of its own.
type world struct {
	*testing.T
	*awslab.Account
	ctx  context.Context
	wire awslab.Wire
	dir  string
	env  []string

	stacks []string // in the order that they came
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, Account: awslab.NewAccount(t), ctx: context.WithoutCancel(t.Context()), dir: t.TempDir()}
	w.env = append(os.Environ(), "ANNEAL_STATE="+filepath.Join(w.dir, "state.db"))
	if !awslab.Real() {
		w.env = append(w.env, "AWS_ENDPOINT_URL="+w.wire.Serve(t, w.Account), "AWS_ACCESS_KEY_ID="+w.ID)
	}
	t.Cleanup(func() {
		for _, stack := range slices.Backward(w.stacks) {
			if awslab.Real() {
				w.run("down", stack, "--yes")
			}
		}
	})
	return w
}

// must takes a call's results: must(client.Get(...))(w).
func must[T any](result T, err error) func(*world) T {
	return func(w *world) T {
		w.Helper()
		if err != nil {
			w.Fatal(err)
		}
		return result
	}
}

// result is a command that has ended.
type result struct {
	stdout, stderr string
	code           int
	writes         []string
}

func (w *world) command(args ...string) *exec.Cmd {
	if args[0] == "up" && !slices.Contains(w.stacks, args[1]) {
		w.stacks = append(w.stacks, args[1])
	}
	cmd := exec.CommandContext(w.ctx, binary, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = w.env, new(bytes.Buffer), new(bytes.Buffer)
	return cmd
}

func (w *world) wait(cmd *exec.Cmd) result {
	w.Helper()
	if err := cmd.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		w.Fatal(err)
	}
	return result{stdout: fmt.Sprint(cmd.Stdout), stderr: fmt.Sprint(cmd.Stderr), code: cmd.ProcessState.ExitCode()}
}

func (w *world) run(args ...string) (r result) {
	w.Helper()
	writes := w.wire.WritesDuring(func() {
		cmd := w.command(args...)
		must("", cmd.Start())(w)
		r = w.wait(cmd)
	})
	r.writes = writes
	return r
}

func (w *world) succeeds(args ...string) result {
	w.Helper()
	r := w.run(args...)
	if r.code != 0 {
		w.Fatalf("anneal %s: exit %d\n%s", strings.Join(args, " "), r.code, r.stderr)
	}
	return r
}

// fails expects exit 1, with words on standard error.
func (w *world) fails(words string, args ...string) result {
	w.Helper()
	r := w.run(args...)
	if r.code != 1 || !strings.Contains(r.stderr, words) {
		w.Fatalf("anneal %s: exit %d, want 1 and %q\n%s%s", strings.Join(args, " "), r.code, words, r.stdout, r.stderr)
	}
	return r
}

// refuses is fails, before any write.
func (w *world) refuses(words string, args ...string) {
	w.Helper()
	w.equal("writes", w.fails(words, args...).writes, []string{})
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) output(stack, key string) string {
	w.Helper()
	return strings.TrimSpace(w.succeeds("output", stack, key).stdout)
}

// file writes a file, and returns its path.
func (w *world) file(name, text string) string {
	path := filepath.Join(w.dir, name)
	return must(path, os.WriteFile(path, []byte(text), 0o600))(w)
}

// stack is a name, and the flags that define it.
type stack struct {
	name  string
	flags []string
}

func (s stack) up() []string   { return slices.Concat([]string{"up", s.name, "--yes"}, s.flags) }
func (s stack) plan() []string { return slices.Concat([]string{"plan", s.name}, s.flags) }
func (s stack) down() []string { return []string{"down", s.name, "--yes"} }

func (w *world) up(stacks ...stack) {
	w.Helper()
	for _, s := range stacks {
		w.succeeds(s.up()...)
	}
}

// expectSettled expects that a stack needs no change, and that up sends no write.
func (w *world) expectSettled(s stack) {
	w.Helper()
	if r := w.run(append(s.plan(), "--detailed-exitcode")...); r.code != 0 {
		w.Fatalf("%s is not settled: exit %d\n%s%s", s.name, r.code, r.stdout, r.stderr)
	}
	w.equal("writes of an unchanged up", w.succeeds(s.up()...).writes, []string{})
}

// downAll deletes the stacks, the last first, and expects the account to be as it was found.
func (w *world) downAll() {
	w.Helper()
	for _, name := range slices.Backward(w.stacks) {
		w.succeeds("down", name, "--yes")
	}
	w.stacks = nil
	w.equal("what is left", w.Holdings(w.T), []string{})
}
