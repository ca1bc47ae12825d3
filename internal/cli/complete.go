package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"anneal/internal/resource"
)

// completeStack completes a stack's name, and after it the name of an output.
func (a *app) completeStack(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	_, stacks, _ := a.stacks(cmd.Context()) // with no state there is nothing to offer
	if len(args) == 0 {
		return stackNames(stacks), cobra.ShellCompDirectiveNoFileComp
	}
	var keys []string
	for _, stack := range stacks {
		if cmd.Name() == "output" && len(args) == 1 && stack.Name == args[0] {
			keys = append(keys, stack.Outputs.Keys()...)
		}
	}
	return keys, cobra.ShellCompDirectiveNoFileComp
}

// completeObjects completes a stack's name, and after it the address of an object whose type is wanted.
func (a *app) completeObjects(cmd *cobra.Command, args []string, typed string, wanted func(resource.Type) bool) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) != 1 {
		return a.completeStack(cmd, args, typed)
	}
	var addresses []string
	store, stacks, _ := a.stacks(cmd.Context()) // with no state there is nothing to offer
	for _, stack := range stacks {
		if stack.Name != args[0] {
			continue
		}
		objects, _ := store.Objects(cmd.Context(), stack)
		catalog := offline(stack.Scope.Provider).catalog()
		for _, o := range objects {
			if wanted(catalog.Type(o.Type)) {
				addresses = append(addresses, string(o.Address))
			}
		}
	}
	return addresses, cobra.ShellCompDirectiveNoFileComp
}

// completeAddress completes a stack's name, and after it an address.
func (a *app) completeAddress(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	addresses, directive := a.completeObjects(cmd, args, typed, func(resource.Type) bool { return true })
	slices.Sort(addresses)
	return slices.Compact(addresses), directive
}

// completeGroup completes a stack's name, and after it the address of a group.
func (a *app) completeGroup(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.completeObjects(cmd, args, typed, func(typ resource.Type) bool {
		_, scalable := typ.(resource.Scalable)
		return scalable
	})
}

// completeStacks is for a command that takes any number of them.
func (a *app) completeStacks(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return a.completeStack(cmd, nil, typed)
}
