package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

// Each line of commands.released is a command and its own flags. Scripts rely on them, so lines only ever grow.
func TestCommandsAndFlagsAreOnlyAdded(t *testing.T) {
	listed, err := os.ReadFile("testdata/commands.released")
	if err != nil {
		t.Fatal(err)
	}
	var offered []string
	for _, command := range withSubcommands(new(app).rootCommand()) {
		line := command.CommandPath()
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if line += " --" + flag.Name; flag.Shorthand != "" {
				line += " -" + flag.Shorthand
			}
		})
		offered = append(offered, line)
	}
	slices.Sort(offered)
	if diff := cmp.Diff(string(listed), strings.Join(offered, "\n")+"\n"); diff != "" {
		t.Errorf("put back what is gone (-), and list what is new (+):\n%s", diff)
	}
}
