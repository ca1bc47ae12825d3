package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"anneal/internal/template/cluster"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of cluster files, for editors",
		Long:    "Print the JSON Schema of cluster files. With it, an editor completes and explains their keys.",
		Example: "  anneal schema > cluster.schema.json",
		Args:    takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return printResult(cluster.Schema) },
	}
}

// clusterProvider returns where a cluster file is to run, given the provider that it names.
func (op *operation) clusterProvider(ctx context.Context, name, named string) (string, error) {
	chosen := op.chosenProvider()
	provider := cmp.Or(chosen, named)
	if named == noProvider || (named == awsProvider) != (provider == awsProvider) {
		if diagnostics := validate(ctx, &op.definition, named); diagnostics.HasErrors() {
			return "", diagnostics
		}
	}
	switch {
	case named == noProvider && chosen != "":
		return "", errors.New("this cluster file names no cloud; leave out --os-cloud, --sandbox, --region and --profile")
	case named == awsProvider && provider != awsProvider:
		return "", errors.New("this cluster file says `cloud: aws`; leave out --os-cloud and --sandbox, which are for OpenStack")
	case named != awsProvider && provider == awsProvider:
		return "", errors.New("this cluster file says `cloud: openstack`, and --region and --profile are for AWS; use --os-cloud or OS_REGION_NAME")
	case provider == sandboxProvider:
		return provider, nil
	}

	// No flag chooses a stack that has no cloud, so it can share its name with no other.
	store, err := op.openState(ctx)
	if err != nil {
		return "", err
	}
	others, err := store.Providers(ctx, name)
	others = slices.DeleteFunc(others, func(other string) bool { return other == provider || other == sandboxProvider })
	switch {
	case slices.Contains(others, noProvider):
		return "", fmt.Errorf("stack %s is a cluster with no cloud; run `anneal down %[1]s` first, which touches no host", name)
	case provider == noProvider && len(others) > 0:
		return "", fmt.Errorf("stack %s is on %s, and this cluster file names no cloud; keep its `cloud:` line, or use another name", name, others[0])
	default:
		return provider, err
	}
}
