package cli

import "github.com/spf13/cobra"

func (a *app) rearrangingCommands() []*cobra.Command { return nil }
