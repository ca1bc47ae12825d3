//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// The tools.
const (
	floor  = "floor"
	heat   = "Heat"
	tofu   = "OpenTofu"
	anneal = "anneal"
	serve  = "serve" // anneal, through Heat's API
)

const (
	stackName = "fleet"

	tofuPackage  = "opentofu=1.11.5"
	tofuProvider = "github.com/terraform-provider-openstack/terraform-provider-openstack/v3@v3.4.0"
)

// tool takes one stack through its steps.
type tool interface {
	do(ctx context.Context, step string) (peakBytes int64, err error)
}

// job is what one tool is to build, and where.
type job struct {
	workload
	cloud  *cloud
	folder string
}

func (j job) template() string { return filepath.Join("examples", j.example, "stack.yaml") }

func (b *bench) tool(ctx context.Context, name string, j job) (tool, error) {
	switch name {
	case floor:
		self, err := os.Executable()
		size := strconv.Itoa(j.count)
		return commandLine{j.cloud.environment(), []string{self, "floor", create, size}, []string{self, "floor", remove, size}}, err
	case heat:
		return labHeat(j)
	case tofu:
		return openTofu(ctx, j)
	case serve:
		return b.servedHeat(ctx, j)
	default:
		binary, err := b.annealBinary(ctx)
		return commandLine{
			j.annealEnvironment(),
			[]string{binary, "up", stackName, "--yes", "-t", j.template(), "-p", "count=" + strconv.Itoa(j.count)},
			[]string{binary, "down", stackName, "--yes"},
		}, err
	}
}

// commandLine is a tool that runs a process for each step.
type commandLine struct{ environment, up, down []string }

func (c commandLine) do(ctx context.Context, step string) (int64, error) {
	args := c.up
	if step == remove {
		args = c.down
	}
	return runMeasured(command(ctx, c.environment, args[0], args[1:]...))
}

func (j job) annealEnvironment() []string {
	return append(j.cloud.environment(), "ANNEAL_STATE="+filepath.Join(j.folder, "state.db"))
}

func (b *bench) annealBinary(ctx context.Context) (string, error) {
	binary := filepath.Join(b.scratch, "anneal")
	return binary, provide(binary, exec.CommandContext(ctx, "go", "build", "-o", binary, "./cmd/anneal"))
}

// openTofu overrides the provider's source, so that it needs no `tofu init` and no registry.
func openTofu(ctx context.Context, j job) (tool, error) {
	home := labFile("..", "opentofu")
	binary, plugins := filepath.Join(home, "bin", "tofu"), filepath.Join(home, "plugins")
	if err := provide(binary, exec.CommandContext(ctx, "micromamba", "create", "--yes", "--prefix", home, "--override-channels", "--channel", "conda-forge", tofuPackage)); err != nil {
		return nil, err
	}
	install := exec.CommandContext(ctx, "go", "install", tofuProvider)
	install.Env = append(os.Environ(), "GOBIN="+plugins)
	if err := provide(filepath.Join(plugins, "terraform-provider-openstack"), install); err != nil {
		return nil, err
	}
	if err := os.CopyFS(j.folder, os.DirFS("test/bench/tofu")); err != nil {
		return nil, err
	}
	settings := filepath.Join(j.folder, "tofurc")
	override := fmt.Sprintf("provider_installation {\n dev_overrides {\n \"terraform-provider-openstack/openstack\" = %q\n }\n}\n", plugins)
	line := func(verb string) []string {
		return []string{binary, "-chdir=" + j.folder, verb, "-auto-approve", "-no-color", "-var", "nodes=" + strconv.Itoa(j.count)}
	}
	return commandLine{append(j.cloud.environment(), "TF_CLI_CONFIG_FILE="+settings), line("apply"), line("destroy")},
		os.WriteFile(settings, []byte(override), 0o644)
}

// provide runs the command that makes a program, unless that is there.
func provide(program string, cmd *exec.Cmd) error {
	if _, err := os.Stat(program); err == nil {
		return nil
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
