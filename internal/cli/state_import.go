package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/words"
)

func (a *app) importStateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE [NAME]...",
		Short: "Add the stacks of an export to the state",
		Long: `Show what an export holds, ask, and add all of it to the state, or only the named
stacks. It adds everything or nothing, replaces no stack, and needs no cloud.
FILE may be - for standard input.

If the export's key is not this state's, give it with --key-file. Its secrets are
then sealed again, with this state's key.`,
		Example: `  anneal state import backup.json
  anneal state import backup.json web --key-file old/state.db.key --state new.db`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return fmt.Errorf("give the export's file: anneal state %s", cmd.Use)
			}
			return nil
		},
	}
	keyFile := cmd.Flags().String("key-file", "", "the `file` with the key of the state that was exported (default this state's)")
	var yes bool
	registerYes(cmd, &yes)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		export, err := a.readExport(args[0], args[1:], *keyFile)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		store, err := a.openState(ctx)
		if err != nil {
			return err
		}
		report := view.NewTransferReport(export)
		err = store.Import(ctx, export, func() error {
			view.Diagnostics(a.stderr, append(warnOfRuns(export), a.warnOfSandbox(export)...))
			return a.showAndAsk(ctx, yes, func(w io.Writer) {
				view.Transfer(w, report)
				fmt.Fprintf(w, "\nImport: %s to add, as of %s.\n", words.Count(len(report.Stacks), "stack"), report.ExportedAt.Format(time.DateTime))
			})
		})
		if errors.Is(err, state.ErrOtherKey) {
			return fmt.Errorf("%w; give the key of the state that it came from with --key-file", err)
		} else if err != nil {
			return err
		}
		view.Note(a.stderr, "Imported. From now on change these stacks only through this state, whose key is in "+store.KeyFile()+".")
		return a.report(report, func(io.Writer) {})
	}
	return cmd
}

// readExport finds all that is wrong with the file before the state is opened, which may make one.
func (a *app) readExport(path string, names []string, keyFile string) (*state.Export, error) {
	file, err := readFileOrInput(path)
	if err != nil {
		return nil, errors.Unwrap(err) // less the name
	}
	export, err := state.ParseExport(file)
	if err != nil {
		return nil, err
	}
	if len(names) > 0 || a.sandbox {
		var all []*state.Stack
		export.Keep(func(stack *state.Stack) bool {
			if a.sandbox && !inSandbox(stack) {
				return false
			}
			all = append(all, stack)
			return len(names) == 0 || slices.Contains(names, stack.Name)
		})
		for _, name := range names {
			if !slices.Contains(stackNames(all), name) {
				return nil, noSuchStack(name, all)
			}
		}
		if len(all) == 0 {
			return nil, errors.New("it has no stack of the sandbox; leave out --sandbox")
		}
	}
	if keyFile == "" {
		return export, nil
	}
	if err = export.Unlock(keyFile); errors.Is(err, state.ErrOtherKey) {
		err = fmt.Errorf("%w; --key-file is for the key of the state that it came from", err)
	}
	return export, err
}

// warnOfSandbox tells where the objects of the sandbox's stacks will be looked for, if nothing is there.
func (a *app) warnOfSandbox(export *state.Export) source.Diagnostics {
	if _, err := os.Stat(a.sandboxFile()); err == nil || !slices.ContainsFunc(export.Stacks(), func(e state.Exported) bool { return inSandbox(e.Stack) }) {
		return nil
	}
	return source.Diagnostics{source.Warnf(source.Pos{}, "the sandbox's cloud is no part of an export").
		WithHint("for its stacks to find their objects, copy the old state's .sandbox file to " + a.sandboxFile())}
}

func readFileOrInput(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(path)
}
