package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/cli/view"
	"anneal/internal/source"
	"anneal/internal/state"
)

// stacks returns the stored stacks: with --sandbox the sandbox's, and otherwise all.
func (a *app) stacks(ctx context.Context) (*state.Store, []*state.Stack, error) {
	store, err := a.openState(ctx)
	if err != nil {
		return nil, nil, err
	}
	stacks, err := store.Stacks(ctx)
	return store, slices.DeleteFunc(stacks, func(s *state.Stack) bool { return a.sandbox && !inSandbox(s) }), err
}

func inSandbox(stack *state.Stack) bool { return stack.Scope.Provider == sandboxProvider }

// findStack returns the named stack. It logs in only to choose between projects or regions.
func (a *app) findStack(ctx context.Context, name string) (*state.Store, *state.Stack, error) {
	store, all, err := a.stacks(ctx)
	if err != nil {
		return nil, nil, err
	}
	named := slices.DeleteFunc(slices.Clone(all), func(s *state.Stack) bool { return s.Name != name })
	if len(named) > 1 || a.chosenProvider() != "" {
		provider, err := a.providerOf(ctx, name)
		if err != nil {
			return nil, nil, err
		}
		named = slices.DeleteFunc(named, func(s *state.Stack) bool { return s.Scope.Provider != provider })
	}
	switch len(named) {
	case 0:
		return nil, nil, noSuchStack(name, all)
	case 1:
		if inSandbox(named[0]) && !a.sandbox {
			view.Note(a.stderr, "This stack is in the sandbox, a simulated OpenStack.")
		}
		return store, named[0], nil
	}

	cloud, err := a.connect(ctx, named[0].Scope.Provider)
	var places []string
	for _, stack := range named {
		if err == nil && stack.Scope == cloud.scope {
			return store, stack, nil
		}
		places = append(places, view.Scope(stack.Scope))
	}
	if err == nil {
		err = fmt.Errorf("these are for %s", view.Scope(cloud.scope))
	}
	return nil, nil, fmt.Errorf("there is a stack %s in %s; credentials choose between them, but: %w", name, strings.Join(places, " and in "), err)
}

var errNoStack = errors.New("there is no stack")

func noSuchStack(name string, stacks []*state.Stack) error {
	names := slices.DeleteFunc(stackNames(stacks), func(other string) bool { return other == name })
	return withHint(fmt.Errorf("%w %q", errNoStack, name), source.Suggest(name, names))
}

func withHint(err error, hint string) error {
	if hint == "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, hint)
}

func stackNames(stacks []*state.Stack) []string {
	names := make([]string, len(stacks))
	for i, stack := range stacks {
		names[i] = stack.Name
	}
	return slices.Compact(names)
}
