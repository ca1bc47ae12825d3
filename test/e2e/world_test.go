package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	_ "anneal/internal/cli" // so that a change to the program voids cached results
	"anneal/test/proxy"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "anneal-e2e")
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

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is a cloud behind a proxy, and a state of its own.
type world struct {
	*testing.T
	cloud *witness
	proxy *proxy.Proxy
	dir   string
	env   []string
	found inventory // what the project held at the start

	stacks map[string]bool // to take down, if a test ends early
}

// newWorld gives a test a project to itself, and lets it run beside others.
func newWorld(t *testing.T) *world {
	t.Parallel()
	return newWorldIn(t, openProject(t))
}

func newWorldIn(t *testing.T, account account) *world {
	project := account.project
	authURL, err := url.Parse(account.authURL)
	must(t, err)
	w := &world{T: t, cloud: newWitness(t, account), proxy: proxy.New(authURL), dir: t.TempDir(), stacks: map[string]bool{}}
	w.found = w.cloud.inventory()
	w.env = []string{
		"HOME=" + w.dir, "ANNEAL_STATE=" + filepath.Join(w.dir, "state.db"),
		"OS_AUTH_URL=" + w.proxy.AuthURL(), "OS_USERNAME=" + project, "OS_PROJECT_NAME=" + project, "OS_PASSWORD=" + account.password,
		"OS_USER_DOMAIN_NAME=Default", "OS_PROJECT_DOMAIN_NAME=Default",
	}
	t.Cleanup(func() {
		w.proxy.SetRule(nil)
		for stack := range w.stacks {
			w.run("down", stack, "--yes")
		}
		w.proxy.Close()
	})
	return w
}

// result is a command that has ended.
type result struct {
	stdout, stderr string
	code           int
	requests       []proxy.Request
}

func (w *world) command(args ...string) *exec.Cmd {
	if args[0] == "up" {
		w.stacks[args[1]] = true
	}
	cmd := exec.CommandContext(context.Background(), binary, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = w.env, new(bytes.Buffer), new(bytes.Buffer)
	return cmd
}

func (w *world) wait(cmd *exec.Cmd) result {
	w.Helper()
	if err := cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		must(w.T, err)
	}
	return result{fmt.Sprint(cmd.Stdout), fmt.Sprint(cmd.Stderr), cmd.ProcessState.ExitCode(), w.proxy.Drain()}
}

func (w *world) run(args ...string) result {
	w.Helper()
	cmd := w.command(args...)
	must(w.T, cmd.Start())
	return w.wait(cmd)
}

func (w *world) succeeds(args ...string) result {
	w.Helper()
	r := w.run(args...)
	if r.code != 0 {
		w.Fatalf("anneal %s: exit %d\n%s%s", strings.Join(args, " "), r.code, r.stdout, r.stderr)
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

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

type step struct{ Address, Action, Outcome, Message string }

// deploy plans and applies. It expects the steps taken to be exactly those
// planned, and returns them with the objects that came and went.
func (w *world) deploy(stack string, args ...string) (changes []string, came, went inventory) {
	w.Helper()
	before := w.cloud.inventory()
	planning := w.succeeds(append([]string{"plan", stack, "--json"}, args...)...)
	w.equal("writes of plan", proxy.Writes(planning.requests), []proxy.Request{})
	var plan struct{ Changes []step }
	must(w.T, json.Unmarshal([]byte(planning.stdout), &plan))
	for _, change := range plan.Changes {
		changes = append(changes, change.Action+" "+change.Address)
	}

	var taken []string
	for line := range strings.Lines(w.succeeds(append([]string{"up", stack, "--yes", "--json"}, args...)...).stderr) {
		var event step
		if json.Unmarshal([]byte(line), &event) == nil && event.Outcome == "complete" && event.Address != "" && event.Message != "the old object" {
			taken = append(taken, event.Action+" "+event.Address)
		}
	}
	w.equal("steps taken, against the plan", slices.Sorted(slices.Values(taken)), slices.Sorted(slices.Values(changes)))
	after := w.cloud.inventory()
	return changes, after.less(before), before.less(after)
}

// expectSettled expects that the stack needs no change and shows no drift, and that up sends no write.
func (w *world) expectSettled(stack string, args ...string) {
	w.Helper()
	w.succeeds(append([]string{"plan", stack, "--detailed-exitcode"}, args...)...)
	w.succeeds("drift", stack)
	w.equal("writes of an unchanged up", proxy.Writes(w.succeeds(append([]string{"up", stack, "--yes"}, args...)...).requests), []proxy.Request{})
}

// made returns what the project holds that it did not at the start.
func (w *world) made() inventory { return w.cloud.inventory().less(w.found) }

// down deletes a stack and expects the project to be as it was found.
func (w *world) down(stack string) {
	w.Helper()
	w.succeeds("down", stack, "--yes")
	delete(w.stacks, stack)
	w.equal("the project after down", w.cloud.inventory(), w.found)
}

func example(path string) string { return filepath.Join("..", "..", "examples", path) }

// edited copies a directory, with one text of its stack.yaml replaced.
func (w *world) edited(dir, old, replacement string) string {
	w.Helper()
	copied := w.TempDir()
	must(w.T, os.CopyFS(copied, os.DirFS(dir)))
	path := filepath.Join(copied, "stack.yaml")
	text, err := os.ReadFile(path)
	must(w.T, err)
	if !bytes.Contains(text, []byte(old)) {
		w.Fatalf("%s lacks %q", path, old)
	}
	must(w.T, os.WriteFile(path, bytes.Replace(text, []byte(old), []byte(replacement), 1), 0o600))
	return copied
}
