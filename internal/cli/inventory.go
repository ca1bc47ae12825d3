package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/inventory"
)

func (a *app) inventoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inventory NAME | -t FILE",
		Short: "Print an Ansible inventory of a stack's servers",
		Long: `Print an inventory of a cluster's hosts, of the servers of a Heat or CloudFormation
stack, or of the hosts in an installer.cfg.yml. Variables are printed as they were
written, secrets included. It holds no private key.`,
		Example: `  anneal inventory k8s > hosts.yml
  anneal inventory web --user ubuntu --format ini
  anneal inventory -t installer.cfg.yml`,
		ValidArgsFunction: a.completeStack,
	}
	from := a.registerHosts(cmd)
	format := cmd.Flags().String("format", string(inventory.YAML), "yaml, json or ini")
	completeFrom(cmd, "format", inventory.Formats)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 1 || (len(args) == 1) == (from.file != ""):
			return fmt.Errorf("give either the name of a stack or a file: anneal %s", cmd.Use)
		case a.json && cmd.Flags().Changed("format") && *format != string(inventory.JSON):
			return fmt.Errorf("--json and --format %s contradict each other", *format)
		case a.json:
			*format = string(inventory.JSON)
		}
		return choice("format", *format, inventory.Formats)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		found, err := from.find(cmd.Context(), strings.Join(args, ""))
		if err != nil {
			return err
		}
		laidOut, err := found.inventory()
		if err != nil {
			return err
		}
		text, err := laidOut.Write(inventory.Format(*format))
		if err != nil {
			return err
		}
		return printResult(string(text))
	}
	return cmd
}

func (h hosts) inventory() (inventory.Inventory, error) {
	if h.fixed != nil {
		return *h.fixed, nil
	}
	return h.cluster.Inventory()
}
