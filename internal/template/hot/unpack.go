package hot

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/value"
)

// Folder is a definition as files that name each other by relative paths.
type Folder struct {
	Template, Environment string // paths among the texts
	Texts                 map[string]string
}

// Unpack undoes what Heat's client does to a definition, which is to send templates
// as JSON, and to name each file by its URL on the sender's machine.
func Unpack(root, environment, files value.Value) (Folder, error) {
	u := unpacker{paths: map[string]string{}, Folder: Folder{Texts: map[string]string{}}}
	names := slices.Sorted(slices.Values(files.Keys()))
	common := commonFolder(names)
	for _, name := range names {
		u.paths[name] = u.reserve(localPath(name, common))
	}
	u.Template, u.Environment = u.reserve("stack.yaml"), u.reserve("environment.yaml")

	documents := map[string]value.Value{u.Template: root, u.Environment: environment}
	for name, text := range files.All() {
		u.Texts[u.paths[name]] = text.Str()
		document := text // some clients send a template as it is, and some as text
		if text.Kind() == value.KindString {
			document, _ = value.ParseJSON([]byte(text.Str()))
		}
		if document.Has(versionKey) {
			documents[u.paths[name]] = document
		} else if text.Kind() != value.KindString {
			u.Texts[u.paths[name]] = value.PythonJSON(text, false)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(documents)) {
		text, err := source.WriteReadable(u.relink(documents[file], path.Dir(file), false))
		if err != nil {
			return Folder{}, fmt.Errorf("%s: %w", file, err)
		}
		u.Texts[file] = text
	}
	return u.Folder, nil
}

type unpacker struct {
	Folder
	paths map[string]string // by the name that Heat has
}

// reserve returns a path like the one wanted that no file has.
func (u unpacker) reserve(wanted string) string {
	for n, free := 2, wanted; ; n++ {
		if _, taken := u.Texts[free]; !taken {
			u.Texts[free] = ""
			return free
		}
		free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, path.Ext(wanted)), n, path.Ext(wanted))
	}
}

// commonFolder returns the deepest one that holds all of the sender's own files.
func commonFolder(names []string) (common string) {
	for _, name := range names {
		if address, err := url.Parse(name); err == nil && address.Scheme == "file" {
			if common == "" {
				common = path.Dir(address.Path)
			}
			for common != "/" && common != "." && !strings.HasPrefix(address.Path, common+"/") {
				common = path.Dir(common)
			}
		}
	}
	return common
}

// localPath returns where a file goes: always within the folder, and with no login or query in its name.
func localPath(name, common string) string {
	if address, err := url.Parse(name); err == nil && address.Scheme != "" {
		name = path.Join(address.Hostname(), address.Path)
		if address.Scheme == "file" {
			name = strings.TrimPrefix(address.Path, common)
		}
	}
	if local := path.Clean("/" + name)[1:]; filepath.IsLocal(local) {
		return local
	}
	return "file"
}

// relink returns a part of a document in a folder, with each name of a file made its path from there.
// A name that is no URL could be any text, and counts only where a file is expected.
func (u unpacker) relink(v value.Value, folder string, expected bool) value.Value {
	if file, isFile := u.paths[v.Str()]; isFile && (expected || strings.Contains(v.Str(), "://")) {
		relative, _ := filepath.Rel(folder, file) // both are within the one folder
		return value.String(filepath.ToSlash(relative))
	}
	if v.Kind() != value.KindMap {
		return v.Transform(func(item value.Value) value.Value { return u.relink(item, folder, expected) })
	}
	entries := v.Entries()
	for i, entry := range entries {
		entries[i].Value = u.relink(entry.Value, folder, entry.Key == "get_file" || entry.Key == "type" || strings.Contains(entry.Key, "::"))
	}
	return value.Map(entries...)
}
