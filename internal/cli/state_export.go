package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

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
		ValidArgsFunction: a.completeStacks,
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
