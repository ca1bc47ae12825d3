package cli

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
)

var (
	//go:embed starters/heat.yaml
	heatStarter string
	//go:embed starters/cloudformation.yaml
	cloudFormationStarter string
	//go:embed starters/cluster.yaml
	clusterStarter string
)

// starter is a first file of one kind.
type starter struct {
	kind, alias string
	file, text  string
	provider    string
	stack       string // each has its own, so that trying one does not replace another
	look        string // the command that shows what was built
	advice      string // for a real cloud
}

var starters = []starter{
	{
		kind: "heat", alias: "hot", file: "stack.yaml", text: heatStarter, provider: openstackProvider, stack: "hello", look: "output",
		advice: "On a real cloud, add your own -p image=NAME -p flavor=NAME -p network=NAME to `up`.",
	},
	{
		kind: "cloudformation", alias: "cfn", file: "template.yaml", text: cloudFormationStarter, provider: awsProvider, stack: "hello-aws", look: "output",
		advice: "The sandbox simulates only OpenStack, so `up` needs AWS credentials and a region.\nAWS charges for the instance until `down`.",
	},
	{
		kind: "cluster", file: "cluster.yaml", text: clusterStarter, provider: openstackProvider, stack: "hello-cluster", look: "inventory",
		advice: "On a real cloud, first set image and ssh.allow in the file.",
	},
}

func (a *app) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [heat|cloudformation|cluster]",
		Short: "Write a starter template or cluster file",
		Long: `Write a short file that works as it is, and print the commands that build it.
It is a Heat template unless you name another kind. No file is ever overwritten.`,
		Example: `  anneal init                      # stack.yaml, a Heat template
  anneal init cloudformation       # template.yaml
  anneal init cluster -o k8s.yaml`,
		Args:      takes(0, 1),
		ValidArgs: []cobra.Completion{"heat", "cloudformation", "cluster"},
	}
	output := cmd.Flags().StringP("output", "o", "", "the `file` to write, or - for standard output (default stack.yaml, template.yaml or cluster.yaml)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		s, err := chooseStarter(cmp.Or(cmp.Or(args...), "heat"), a.chosenProvider())
		if err != nil {
			return err
		}
		if s.file = cmp.Or(*output, s.file); s.file == "-" {
			return printResult(s.text)
		}
		if err := s.write(); err != nil {
			return err
		}
		if a.chosenProvider() == "" && s.provider == openstackProvider {
			a.sandbox = true
			s.advice += "\nPut --os-cloud NAME in the place of --sandbox, and leave out --yes to be asked first."
		}
		result := struct {
			Kind string   `json:"kind"`
			File string   `json:"file"`
			Next []string `json:"next"`
		}{s.kind, s.file, a.firstSteps(s)}
		return a.report(result, func(w io.Writer) {
			view.Note(w, fmt.Sprintf("Wrote %s. Next:\n\n  %s\n\n%s", s.file, strings.Join(result.Next, "\n  "), s.advice))
		})
	}
	return cmd
}

// chooseStarter refuses a starter that cannot run on the provider that the flags name.
func chooseStarter(kind, provider string) (starter, error) {
	i := slices.IndexFunc(starters, func(s starter) bool { return strings.EqualFold(kind, s.kind) || strings.EqualFold(kind, s.alias) })
	switch {
	case i < 0:
		return starter{}, fmt.Errorf("there is no starter %q; choose heat, cloudformation or cluster, and give a file's name with -o", kind)
	case starters[i].provider == awsProvider && provider != awsProvider && provider != "":
		return starter{}, errors.New("a CloudFormation template runs only on AWS; leave out --os-cloud and --sandbox")
	case starters[i].provider != awsProvider && provider == awsProvider:
		return starter{}, errors.New("this starter is for OpenStack; leave out --region and --profile, or run `anneal init cloudformation`")
	default:
		return starters[i], nil
	}
}

func (s starter) write() error {
	file, err := os.OpenFile(s.file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; name a new file with -o", s.file)
	} else if err != nil {
		return fmt.Errorf("cannot write %s: %w", s.file, errors.Unwrap(err))
	}
	_, err = file.WriteString(s.text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(s.file)) // half a file would block the next try
	}
	return nil
}

// firstSteps returns the commands that take a starter through its life. Only in the sandbox do they not ask.
func (a *app) firstSteps(s starter) []string {
	file, target, yes := shellescape.Quote(filepath.ToSlash(s.file)), a.sameTarget(), ""
	if a.sandbox {
		yes = " --yes"
	}
	return []string{
		"anneal validate -t " + file,
		"anneal up " + s.stack + " -t " + file + target + yes,
		"anneal " + s.look + " " + s.stack + target,
		"anneal down " + s.stack + target + yes,
	}
}
