package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
)

func TestEveryExampleIsAValidCommandLine(t *testing.T) {
	root := new(app).rootCommand()
	for _, command := range withSubcommands(root) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for line := range strings.Lines(strings.ReplaceAll(command.Example, "\\\n", "")) {
			if _, example, found := strings.Cut(line, "anneal "); found {
				args, _ := shlex.Split(example[:strings.IndexAny(example+"#", "#|>)")])
				if err := parse(args); err != nil || len(args) == 0 {
					t.Errorf("%s: %v", strings.TrimSpace(line), err)
				}
			}
		}
	}
}

func withSubcommands(command *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{command}
	for _, sub := range command.Commands() {
		all = append(all, withSubcommands(sub)...)
	}
	return all
}

func parse(args []string) error {
	root := new(app).rootCommand()
	root.PersistentPreRun = nil
	for _, command := range withSubcommands(root)[1:] {
		command.RunE = func(*cobra.Command, []string) error { return nil }
	}
	root.SetOut(io.Discard)
	root.SetArgs(args)
	return root.Execute()
}
