package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/play"
)

func (a *app) playCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "play NAME | -t FILE  PLAYBOOK [-- ANSIBLE FLAGS]",
		Short: "Wait for SSH, then run a playbook on a stack's servers",
		Long: `Wait until every host can be logged in to, then run ansible-playbook with the
inventory, the key and the jump host. What follows -- goes to Ansible, and its exit
code is anneal's. The machines of a cluster file are verified by the host keys that
anneal gave them. Keys are on disk only during the run.`,
		Example: `  anneal play k8s cluster.yml -- --become
  anneal play web site.yml --user ubuntu -- --limit workers --check
  anneal play -t installer.cfg.yml config.yml`,
		DisableFlagsInUseLine: true,
	}
	from := a.registerHosts(cmd)
	request := play.Request{Note: func(text string) { view.Note(a.stderr, text) }}
	cmd.Flags().BoolVar(&request.NoWait, "no-wait", false, "start Ansible without waiting for SSH; it still verifies host keys")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; Ansible's flags go after --, and see `%s --help`", err, cmd.CommandPath())
	})
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 0 && from.file == "" {
			return a.completeStack(cmd, args, typed)
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
	var stack string
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, request.Flags = args[:dash], args[dash:]
		}
		if from.file == "" && len(args) > 0 {
			stack, args = args[0], args[1:]
		}
		switch {
		case len(args) != 1:
			return fmt.Errorf("give the name of a stack or a file, and one playbook: anneal %s", cmd.Use)
		case a.json:
			return errors.New("play prints what Ansible prints; in place of --json, set ANSIBLE_STDOUT_CALLBACK")
		}
		request.Playbook = args[0]
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		found, err := from.find(cmd.Context(), stack)
		if err != nil {
			return err
		}
		request.Cluster, request.Inventory, request.Timeout = found.cluster, found.fixed, from.timeout
		request.Simulated = found.simulated
		a.interrupts.release()
		code, err := play.Run(cmd.Context(), request)
		if err == nil && code != 0 {
			return exitCode(code)
		}
		return err
	}
	return cmd
}
