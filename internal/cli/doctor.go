package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/provider/aws"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Show what the cloud offers, and at which URLs",
		Long: `Show the login, each service's URL and versions, the zones, the external networks,
the quota left, and what anneal cannot do on this cloud. It changes nothing, and
fails only if it cannot log in. On AWS it shows the login, the region and the zones.`,
		Example: `  anneal doctor --os-cloud lab
  anneal doctor --sandbox --json`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			cloud, err := a.connect(cmd.Context(), cmp.Or(a.chosenProvider(), ambientProvider(), openstackProvider))
			if err != nil {
				return err
			}
			report, show := examine(cmd.Context(), cloud)
			if err := context.Cause(cmd.Context()); err != nil {
				return err // the report would blame the cloud for the interruption
			}
			return a.report(report, show)
		},
	}
}

func examine(ctx context.Context, cloud *connection) (_ any, show func(io.Writer)) {
	if cloud.aws != nil {
		report := aws.Examine(ctx, cloud.aws)
		return report, func(w io.Writer) { view.AWSDoctor(w, report) }
	}
	report := cloud.openstack.Examine(ctx)
	return report, func(w io.Writer) { view.Doctor(w, report) }
}
