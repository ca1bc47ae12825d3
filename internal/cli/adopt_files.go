package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/term"

	"anneal/internal/cli/view"
	"anneal/internal/provider/openstack/heat"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/template/hot"
	"anneal/internal/value"
)

// hiddenFile is the environment with the parameters that Heat hides. It is stored, sealed, and never saved.
const hiddenFile = "(hidden parameters)"

// unpack reads Heat's definition of the stack as files, and saves them if that is asked for.
func (ad *adoption) unpack(ctx context.Context, held *heat.Stack) (hot.Folder, heat.Definition, error) {
	if held == nil || held.Releasing() {
		return hot.Folder{}, heat.Definition{}, errors.New("a release of the stack has begun, so Heat no longer has its templates; only the state that adopted it can go on")
	}
	ctx, cancel := within(ctx, ad.timeout)
	defer cancel()
	read, err := held.Definition(ctx)
	if err != nil {
		return hot.Folder{}, read, err
	}
	folder, err := hot.Unpack(read.Template, read.Environment, read.Files)
	if err != nil || ad.saveTo == "" {
		return folder, read, err
	}
	if err := save(ad.saveTo, folder.Texts); err != nil {
		return folder, read, fmt.Errorf("--save: %w", err)
	}
	ad.result.Saved = &view.SavedFiles{
		Template: filepath.Join(ad.saveTo, folder.Template), Environment: filepath.Join(ad.saveTo, folder.Environment),
		Hidden: slices.Concat(slices.Collect(maps.Values(read.Hidden))...),
	}
	view.Note(ad.stderr, fmt.Sprintf("Saved %d files in %s.", len(folder.Texts), ad.saveTo))
	return folder, read, nil
}

// save writes texts into a folder, or none if that would overwrite another. They are private, as any may hold a password.
func save(folder string, texts map[string]string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	names := slices.Sorted(maps.Keys(texts))
	for _, name := range names {
		if there, err := root.ReadFile(name); !errors.Is(err, fs.ErrNotExist) && string(there) != texts[name] {
			return fmt.Errorf("%s exists already; name a new folder", filepath.Join(folder, name))
		}
	}
	for _, name := range names {
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, []byte(texts[name]), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// complete returns the whole definition, and the values that the user gave for what Heat hides.
func (ad *adoption) complete(ctx context.Context, folder hot.Folder, hidden map[string][]string) (_ *template.Definition, unread []string, _ error) {
	given, err := ad.givenValues(slices.Concat(slices.Collect(maps.Values(hidden))...))
	if err != nil {
		return nil, nil, err
	}
	sections := value.Map()
	for _, section := range slices.Sorted(maps.Keys(hidden)) {
		for _, name := range hidden[section] {
			if !given.Has(name) {
				text, err := ad.askHidden(ctx, name)
				if err != nil {
					return nil, nil, err
				}
				given = given.With(name, value.String(text))
			}
			sections, unread = sections.With(section, sections.Get(section).With(name, given.Get(name))), append(unread, given.Get(name).Str())
		}
	}
	texts := maps.Clone(folder.Texts)
	texts[hiddenFile] = value.PythonJSON(sections, false)
	definition := &template.Definition{Root: folder.Template, Environments: []string{folder.Environment}, PublicURL: ad.definition.publicURL, Files: source.FromMemory(texts)}
	if sections.Len() > 0 {
		definition.Environments = append(definition.Environments, hiddenFile)
	}
	return definition, unread, nil
}

// givenValues returns what the flags say of the hidden parameters. An environment may hold others too.
func (ad *adoption) givenValues(hidden []string) (given value.Value, _ error) {
	for _, file := range ad.definition.environments {
		data, err := source.FromDisk().Read(file)
		if err != nil {
			return value.Null, fmt.Errorf("cannot read %s: %w", file, err)
		}
		environment, problems := source.Parse(file, data)
		if problems.HasErrors() {
			return value.Null, problems
		}
		given = value.Map(slices.Concat(given.Entries(), environment.Get("parameter_defaults").Value().Entries(), environment.Get("parameters").Value().Entries())...)
	}
	for _, parameter := range ad.definition.parameters {
		name, text, _ := strings.Cut(parameter, "=")
		if name = strings.TrimSpace(name); !slices.Contains(hidden, name) {
			return value.Null, withHint(fmt.Errorf("-p %s: Heat hides no parameter of that name, and the others are taken as it has them", name), source.Suggest(name, hidden))
		}
		given = given.With(name, value.String(text))
	}
	return given, nil
}

func (ad *adoption) askHidden(ctx context.Context, name string) (string, error) {
	if !isTerminal(os.Stdin) {
		return "", fmt.Errorf("the parameter %q is hidden by Heat; give its value with -p, or in a file with -e", name)
	}
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(ad.stderr, "Heat hides the parameter %q. Its value: ", name)
	defer fmt.Fprintln(ad.stderr)
	var text []byte
	typed := make(chan error, 1)
	go func() {
		var err error
		text, err = term.ReadPassword(terminal)
		typed <- err
	}()
	select {
	case err := <-typed:
		return string(text), err
	case <-ctx.Done():
		return "", errors.Join(context.Cause(ctx), term.Restore(terminal, before))
	}
}
