package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/engine"
	"anneal/internal/inventory/installer"
	"anneal/internal/source"
	"anneal/internal/template"
)

func (a *app) validateCommand() *cobra.Command {
	var flags definitionFlags
	cmd := &cobra.Command{
		Use:   "validate -t FILE",
		Short: "Find the mistakes in a template",
		Long: `Check a template, its environments and all that it nests, with no cloud and no
state. Parameters may be missing. Names of images, networks and the like are
checked by plan.`,
		Example: "  anneal validate -t stack.yaml -e env.yaml -p count=3",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if flags.template == "" {
				return errors.New("give the template with -t FILE")
			}
			if err := flags.check(); err != nil {
				return err
			}
			provider := flags.provider(a.chosenProvider())
			if err := flags.suits(provider); err != nil {
				return err
			}
			diagnostics := validate(cmd.Context(), &flags, provider)
			result := struct {
				Valid       bool               `json:"valid"`
				Diagnostics source.Diagnostics `json:"diagnostics"`
			}{!diagnostics.HasErrors(), append(source.Diagnostics{}, diagnostics...)}

			view.Diagnostics(a.stderr, diagnostics)
			err := a.report(result, func(w io.Writer) {
				if result.Valid {
					fmt.Fprintf(w, "%s is valid.\n", source.Shown(flags.template))
				}
			})
			if err == nil && !result.Valid {
				return exitCode(1)
			}
			return err
		},
	}
	flags.register(cmd)
	return cmd
}

// validate checks flags that name a template.
func validate(ctx context.Context, flags *definitionFlags, provider string) source.Diagnostics {
	if flags.isInstallers() {
		_, _, diagnostics := installer.Read(flags.sources(), flags.template)
		if len(flags.parameters)+len(flags.environments)+len(flags.from) > 0 {
			diagnostics = append(diagnostics, source.Errorf(source.Pos{}, "an installer's file has no parameters; leave out -p, -e and --from"))
		}
		return diagnostics
	}
	if empty := flags.checkNotEmpty(); empty != nil {
		return empty
	}
	flags.cloud = offline(provider)
	definition, err := flags.define(nil)
	if err != nil {
		return source.Diagnostics{template.Diagnose(source.Pos{}, err)}
	}
	return engine.Validate(ctx, flags.cloud.catalog(), flags.cloud.compile, definition)
}
