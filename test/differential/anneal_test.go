//go:build differential

package differential

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	_ "anneal/internal/cli" // so that a change to the program voids cached results
	"anneal/internal/state"
)

func compile(t *testing.T) (binary string) {
	binary = filepath.Join(t.TempDir(), "anneal")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "anneal/cmd/anneal").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// anneal drives the binary, with a state of its own.
type anneal struct {
	t             *testing.T
	binary, state string
	env           []string
}

func newAnneal(t *testing.T, binary, account string) *anneal {
	dir := t.TempDir()
	a := &anneal{t: t, binary: binary, state: filepath.Join(dir, "state.db")}
	a.env = []string{
		"HOME=" + dir, "ANNEAL_STATE=" + a.state, "OS_AUTH_URL=" + labAuthURL, "OS_USERNAME=" + account, "OS_PROJECT_NAME=" + account,
		"OS_PASSWORD=" + labPassword, "OS_USER_DOMAIN_NAME=Default", "OS_PROJECT_DOMAIN_NAME=Default",
	}
	return a
}

func (a *anneal) run(args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, a.binary, args...)
	cmd.Env, cmd.Stderr = a.env, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("anneal %s: %w\n%s", args[0], err, &stderr)
	}
	return stdout, err
}

func (a *anneal) up(s *sample, parameters map[string]string) error {
	_, err := a.run(append([]string{"up", stackName, "--yes"}, s.flags(parameters)...)...)
	return err
}

func (a *anneal) down() error {
	_, err := a.run("down", stackName, "--yes")
	return err
}

// describe reads the state itself, since no command reveals a random string that is not an output.
func (a *anneal) describe(b *build) {
	outputs, err := a.run("output", stackName, "--json")
	must(a.t, err)
	b.Outputs = parse(outputs)

	store, err := state.Open(a.t.Context(), state.Config{Path: a.state})
	must(a.t, err)
	defer store.Close()
	stacks, err := store.Stacks(a.t.Context())
	must(a.t, err)
	objects, err := store.Objects(a.t.Context(), stacks[0])
	must(a.t, err)
	b.Resources = append(b.Resources, made{ID: stacks[0].ID})
	for _, o := range objects {
		m := made{Address: string(o.Address), Type: o.Type, ID: o.ID}
		if o.Type == randomString {
			m.Secret = o.Private.Str()
		}
		b.Resources = append(b.Resources, m)
	}
}
