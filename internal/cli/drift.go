package cli

import "github.com/spf13/cobra"

func (a *app) driftCommands() []*cobra.Command { return nil }
