package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"anneal/internal/source"
)

// timeoutValue is a flag's duration that must be above zero.
type timeoutValue time.Duration

func (t *timeoutValue) String() string { return time.Duration(*t).String() }
func (*timeoutValue) Type() string     { return "duration" }

func (t *timeoutValue) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("give a time above zero with its unit, such as 90s or 20m")
	}
	*t = timeoutValue(d)
	return nil
}

func registerTimeout(cmd *cobra.Command, timeout *time.Duration) {
	*timeout = time.Hour
	cmd.Flags().Var((*timeoutValue)(timeout), "timeout", "give up waiting after this long, such as 90s or 20m")
}

func registerYes(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "do not ask")
}

// completeFrom makes a shell offer a flag's few values.
func completeFrom[T ~string](cmd *cobra.Command, flag string, names []T) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(texts(names), cobra.ShellCompDirectiveNoFileComp)))
}

// choice checks a flag that takes one of a few names.
func choice[T ~string](flag, typed string, names []T) error {
	if slices.Contains(names, T(typed)) {
		return nil
	}
	return withHint(fmt.Errorf("--%s cannot be %q", flag, typed), source.Suggest(typed, texts(names)))
}

func texts[T ~string](names []T) (all []string) {
	for _, name := range names {
		all = append(all, string(name))
	}
	return all
}

func within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %v", timeout))
}
