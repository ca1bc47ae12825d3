package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Show what the cloud offers, and at which URLs",
		Long: `Show the login, each service's URL and versions, the zones, the external networks,
the quota left, and what anneal cannot do on this cloud. It changes nothing, and
fails only if it cannot log in.`,
		Example: `  anneal doctor --os-cloud lab
  anneal doctor --sandbox --json`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cloud, _, err := a.connect(cmd.Context())
			if err != nil {
				return err
			}
			report := cloud.Examine(cmd.Context())
			if err := context.Cause(cmd.Context()); err != nil {
				return err // the report would blame the cloud for the interruption
			}
			return a.report(report, func(w io.Writer) { view.Doctor(w, report) })
		},
	}
}
