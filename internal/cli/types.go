package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/resource"
	"anneal/internal/source"
)

func (a *app) typesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "types [TYPE]",
		Short: "List the resource types, or describe one",
		Long:  "List the resource types. For one type, show its attributes and properties, and what changing each does.",
		Example: `  anneal types
  anneal types OS::Nova::Server`,
		Args: takes(0, 1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return a.allTypes().Names(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			catalog := a.allTypes()
			if len(args) == 0 {
				var summaries []view.TypeSummary
				for _, name := range catalog.Names() {
					summaries = append(summaries, view.NewTypeSummary(name, catalog.Type(name).Schema()))
				}
				return a.report(summaries, func(w io.Writer) { view.Types(w, summaries) })
			}
			typ := catalog.Type(args[0])
			if typ == nil {
				return withHint(fmt.Errorf("there is no type %q", args[0]), suggestType(args[0], catalog.Names()))
			}
			report := view.NewTypeReport(args[0], typ.Schema())
			return a.report(report, func(w io.Writer) { view.Type(w, report) })
		},
	}
}

// allTypes returns the types of the provider that the flags choose, or of all. Heat has
// borrowed a name from AWS, which then stands for AWS's type.
func (a *app) allTypes() *resource.Catalog {
	if chosen := a.chosenProvider(); chosen != "" {
		return offline(chosen).catalog()
	}
	all, more := offline(openstackProvider).catalog(), offline(awsProvider).catalog()
	for _, name := range more.Names() {
		all.Add(more.Type(name))
	}
	return all
}

// suggestType knows a type by the end of its name too: "server".
func suggestType(typed string, names []string) string {
	if i := slices.IndexFunc(names, func(name string) bool {
		return strings.HasSuffix(strings.ToLower(name), "::"+strings.ToLower(typed))
	}); i >= 0 {
		return fmt.Sprintf("did you mean %q?", names[i])
	}
	return cmp.Or(source.Suggest(typed, names), "`anneal types` lists them")
}
