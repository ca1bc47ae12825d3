// Package cli is anneal's command line: flags in, engine calls, and results out.
// Results go to standard output; progress, warnings and errors to standard error.
package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/provider/aws/api"
	"anneal/internal/source"
	"anneal/internal/state"
)

// app is one run of the program.
type app struct {
	stdout, stderr *colorprofile.Writer // they drop colours that the destination cannot show

	statePath string
	cloudName string
	aws       api.Options
	sandbox   bool
	json      bool

	store      *state.Store
	interrupts *interrupts
	closers    []func() error
}

// exitCode ends the program with nothing more to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	a := &app{stdout: colourWriter(os.Stdout), stderr: colourWriter(os.Stderr)}
	ctx, interrupts := watchInterrupts(context.Background(), a.stderr)
	a.interrupts = interrupts

	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	for _, closer := range slices.Backward(a.closers) {
		err = errors.Join(err, closer())
	}

	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if diagnostics, ok := errors.AsType[source.Diagnostics](err); ok {
		view.Diagnostics(a.stderr, diagnostics)
	} else if err != nil {
		view.Error(a.stderr, err)
	}
	if err != nil {
		return 1
	}
	return 0
}

func colourWriter(file *os.File) *colorprofile.Writer {
	lipgloss.EnableLegacyWindowsANSI(file)
	environ := os.Environ()
	if os.Getenv("NO_COLOR") != "" {
		environ = append(environ, "NO_COLOR=1") // any value counts, but the library reads a boolean
	}
	return colorprofile.NewWriter(file, environ)
}

// Commands returns the tree of commands, to generate manuals from.
func Commands() *cobra.Command { return new(app).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "anneal",
		Short: "Run Heat templates, CloudFormation templates and cluster files on OpenStack and AWS",
		Long: `anneal shows what a Heat template, a CloudFormation template or a cluster file
would change, and changes it by calling OpenStack or AWS itself. If a run fails or
is killed, running it again finishes the job.`,
		Example: `  anneal init                                   # write a first template, stack.yaml
  anneal up demo -t stack.yaml --sandbox        # try a Heat template with no cloud
  anneal up web -t stack.yaml --os-cloud lab    # build it for real
  anneal up net -t vpc.yaml --region eu-west-1  # build a CloudFormation template
  anneal up k8s -t cluster.yaml                 # build a cluster's machines`,
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			if a.sandbox && cmd.Name() != cobra.ShellCompRequestCmd {
				view.Note(a.stderr, "Using the sandbox, a simulated OpenStack. No real cloud is touched.")
			}
		},
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})

	flags := root.PersistentFlags()
	flags.StringVar(&a.statePath, "state", "", "the state: a `file` or a postgres:// URL (default $ANNEAL_STATE, or one in your state directory)")
	flags.StringVar(&a.cloudName, "os-cloud", "", "the `name` of a cloud in clouds.yaml (default $OS_CLOUD, or the OS_* variables)")
	flags.StringVar(&a.aws.Region, "region", "", "the AWS `region` (default $AWS_REGION, or the profile's)")
	flags.StringVar(&a.aws.Profile, "profile", "", "the `name` of an AWS profile (default $AWS_PROFILE)")
	flags.BoolVar(&a.sandbox, "sandbox", false, "use the built-in simulated OpenStack")
	flags.BoolVar(&a.json, "json", false, "print JSON")
	root.MarkFlagsMutuallyExclusive("os-cloud", "sandbox", "region")
	root.MarkFlagsMutuallyExclusive("os-cloud", "sandbox", "profile")
	a.addVersionFlag(root)

	cobra.EnableCommandSorting = false
	addGroup(root, "Change a stack:", a.initCommand(), a.validateCommand(), a.planCommand(), a.upCommand(), a.scaleCommand(), a.signalCommand(), a.downCommand())
	addGroup(root, "Look at stacks:", a.listCommand(), a.showCommand(), a.eventsCommand(), a.outputCommand(), a.graphCommand(), a.checkCommand())
	addGroup(root, "Keep the state true:", a.adoptCommand(), a.importCommand(), a.driftCommand(),
		a.moveCommand(), a.forgetCommand(), a.protectCommand(), a.unprotectCommand(), a.historyCommand(), a.revertCommand(), a.stateCommand())
	addGroup(root, "Run Ansible:", a.inventoryCommand(), a.playCommand())
	root.AddCommand(a.serveCommand(), a.doctorCommand(), a.typesCommand(), a.schemaCommand(), a.sandboxCommand(), a.versionCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// takes checks the number of arguments, and shows the usage when it is wrong.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("give the stack's name: anneal %s", cmd.Use)
		case len(args) > most && cmd.Flags().Lookup("parameter") != nil &&
			slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "=") }):
			return fmt.Errorf("too many arguments; each parameter needs its own -p: anneal %s", cmd.Use)
		case len(args) > most && cmd.Flags().Lookup("template") != nil && !cmd.Flags().Changed("template"):
			return fmt.Errorf("too many arguments; a template goes after -t: anneal %s", cmd.Use)
		case len(args) > most:
			return fmt.Errorf("too many arguments: anneal %s", cmd.Use)
		default:
			return nil
		}
	}
}

// report prints a result as JSON if that was asked for, and otherwise as text.
func (a *app) report(result any, text func(io.Writer)) error {
	var out bytes.Buffer
	if !a.json {
		text(&colorprofile.Writer{Forward: &out, Profile: a.stdout.Profile})
		return printResult(out.String())
	}
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	return printResult(out.String())
}

// printResult fails if the result is lost, as on a full disk, but not if its reader has had enough.
func printResult(text string) error {
	if _, err := os.Stdout.WriteString(text); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}
