package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"anneal/internal/cli/view"
	"anneal/internal/source"
	"anneal/internal/state"
)

func (a *app) stateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "state",
		Short: "Export and import the state, to back it up or to move it",
		Example: `  anneal state export -o backup.json
  anneal state import backup.json --key-file state.db.key --state postgres://db/anneal`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.exportStateCommand(), a.importStateCommand())
	return cmd
}

func (a *app) exportStateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [NAME]... [-o FILE]",
		Short: "Write the state, or some of its stacks, as JSON",
		Long: `Write the state as it is at one moment, even during a run. It needs no cloud.

Secrets stay sealed, and the key is not in the file. Keep a copy of the key too:
the export cannot be imported without it.`,
		Example: `  anneal state export -o backup.json
  anneal state export net web > two.json`,
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return a.completeStack(cmd, nil, typed)
		},
	}
	path := cmd.Flags().StringP("output", "o", "-", "the `file` to write, or - for standard output; only an earlier export is replaced")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		export, err := a.takeExport(cmd.Context(), names)
		if err != nil {
			return err
		}
		file, err := export.Marshal()
		if err != nil {
			return err
		}
		if *path == "-" {
			err = printResult(string(file))
		} else if err = saveExport(*path, file); err != nil {
			err = fmt.Errorf("write %s: %w", *path, err)
		} else {
			report := view.NewTransferReport(export)
			err = a.report(report, func(w io.Writer) { view.Transfer(w, report) })
		}
		if err != nil {
			return err
		}
		view.Diagnostics(a.stderr, warnOfRuns(export))
		if key := a.store.KeyFile(); key != "" {
			view.Note(a.stderr, "Secrets are sealed with the key in "+key+". An import needs that file too.")
		} else {
			view.Note(a.stderr, "Secrets are sealed with the state's key, which is not here. An import needs it.")
		}
		return nil
	}
	return cmd
}

// takeExport exports the named stacks, or else those that list would show and what is left of deleted ones.
func (a *app) takeExport(ctx context.Context, names []string) (*state.Export, error) {
	store, err := a.openState(ctx)
	if err != nil {
		return nil, err
	}
	var wanted func(*state.Stack) bool
	if a.sandbox {
		wanted = inSandbox
	}
	ids := map[string]bool{}
	for _, name := range names {
		_, stack, err := a.findStack(ctx, name)
		if err != nil && filepath.Ext(name) == ".json" {
			return nil, fmt.Errorf("%w; the file to write goes after -o", err)
		} else if err != nil {
			return nil, err
		}
		ids[stack.ID] = true
		wanted = func(stack *state.Stack) bool { return ids[stack.ID] }
	}
	export, err := store.Export(ctx, wanted)
	if err == nil && len(export.Stacks())+export.Documents() == 0 { // a slip in --state must not replace a backup
		return nil, errors.New("there are no stacks to export; check --state and ANNEAL_STATE")
	}
	return export, err
}

// saveExport writes a private file, whole or not at all.
func saveExport(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := checkReplaceable(path); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return errors.Unwrap(err) // less the made-up name
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// checkReplaceable keeps an export from taking the place of the state, its key or a template.
func checkReplaceable(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a file; name one, or leave out -o for standard output")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 64))
	if err == nil && len(start) > 0 && !state.LooksLikeExport(start) {
		return errors.New("it exists and is not an export; choose another name")
	}
	return err
}

func warnOfRuns(export *state.Export) (warnings source.Diagnostics) {
	for _, stack := range export.Stacks() {
		if stack.Outcome == state.InProgress {
			warnings = append(warnings, source.Warnf(source.Pos{}, "a run on %s had not ended, and the export lacks whatever it makes later", stack.Name).
				WithHint("to move a state, let its runs end and export it again"))
		}
		for _, action := range stack.Due {
			warnings = append(warnings, source.Warnf(source.Pos{}, "a server was asked to %s %s, and one will do so wherever this is imported", action, stack.Name))
		}
	}
	return warnings
}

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
				fmt.Fprintf(w, "\nImport: %d stack(s) to add, as they were at %s.\n", len(report.Stacks), report.ExportedAt.Format(time.DateTime))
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
	file, err := os.ReadFile(path)
	if path == "-" {
		file, err = io.ReadAll(os.Stdin)
	}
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
