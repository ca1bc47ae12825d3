package heat

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// The names of what a request gives without one. No client names a file so.
const (
	rootName        = "(template)"
	environmentName = "(environment %.4x)"
)

const (
	mostTags, longestTag = 100, 80
	longestTimeout       = 7 * 24 * 60 // minutes
)

// submission is the body of a request to make, change or try out a stack.
type submission struct{ value.Value }

var unsupported = map[string]string{
	"template_url":     "the server fetches no URL; send the template itself",
	"files_container":  "the server reads nothing from Swift; send the files themselves",
	"adopt_stack_data": "anneal takes no stack in this form",
	"converge":         "an update already makes again what has vanished, and does not undo other changes",
}

func (c *call) submission() (submission, error) {
	body, err := c.body()
	for _, key := range slices.Sorted(maps.Keys(unsupported)) {
		if !body.Get(key).IsZero() {
			return submission{}, notSupported("%s is not supported: %s", key, unsupported[key])
		}
	}
	for key, kind := range map[string]value.Kind{"files": value.KindMap, "parameters": value.KindMap, "environment_files": value.KindList, "clear_parameters": value.KindList} {
		if v := body.Get(key); !v.IsNull() && v.Kind() != kind {
			return submission{}, badRequest("%s must be %s, not %s", key, kind, v.Kind())
		}
	}
	return submission{body}, err
}

// fileBytes returns a file, which clients send as text or as what it parses to.
func fileBytes(v value.Value) []byte {
	if v.Kind() == value.KindString {
		return []byte(v.Str())
	}
	data, _ := v.MarshalJSON() // a value always marshals
	return data
}

// writtenName is the reverse of source's naming of a file: Heat's client writes a path as a URL.
func writtenName(name string) string {
	if strings.HasPrefix(name, "/") {
		return "file://" + name
	}
	return name
}

// blank is the definition that a whole submission is laid over. Its files are
// in memory and fetch nothing, so a template can name only what came with it.
func blank(publicURL string) *template.Definition {
	return &template.Definition{PublicURL: publicURL, Files: source.FromMemory(nil)}
}

// layOver changes a definition to what the submission asks for.
func (s submission) layOver(d *template.Definition) (err error) {
	put := func(written string, content value.Value) string {
		name, failure := d.Files.Put(written, fileBytes(content))
		if failure != nil && err == nil {
			err = badRequest("cannot take the file %s: %v", source.Shown(written), failure)
		}
		d.Uploaded = true
		return name
	}
	for written, content := range s.Get("files").All() {
		put(written, content)
	}
	if given := s.Get("template"); !given.IsZero() {
		d.Root = put(rootName, given)
	} else if d.Root == "" {
		return badRequest("the request has no template")
	}

	// With environment_files, clients also send those merged as environment, which Heat then ignores.
	var added []string
	for _, written := range s.Get("environment_files").Strings() {
		if !s.Get("files").Has(written) {
			return badRequest("environment_files names %s, which is not among the files", source.Shown(written))
		}
		added = append(added, put(written, s.Get("files").Get(written)))
	}
	if given := s.Get("environment"); added == nil && !given.IsZero() {
		added = []string{put(fmt.Sprintf(environmentName, sha256.Sum256(fileBytes(given))), given)}
	}
	d.Environments = append(slices.DeleteFunc(d.Environments, func(name string) bool { return slices.Contains(added, name) }), added...)
	s.layParameters(d, added)
	return err
}

// layParameters gives the new values, and takes away the old ones that are cleared, overridden or no longer declared.
func (s submission) layParameters(d *template.Definition, newEnvironments []string) {
	if d.Values == nil {
		d.Values = map[string]json.RawMessage{}
	}
	forget := func(name string) {
		delete(d.Values, name)
		delete(d.Parameters, name)
		delete(d.Feeds, name)
	}
	set := func(name string, v value.Value) {
		forget(name)
		d.Values[name], _ = v.MarshalJSON() // a value always marshals
	}
	old := *d
	old.Environments = d.Environments[:len(d.Environments)-len(newEnvironments)]
	declared := parsed(d, d.Root).Get("parameters")
	for _, name := range append(environment(&old, nil).Get("parameters").Keys(), s.Get("clear_parameters").Strings()...) {
		if declared.Get(name) == nil || slices.Contains(s.Get("clear_parameters").Strings(), name) {
			set(name, value.Null)
		}
	}
	for _, file := range newEnvironments {
		for _, name := range parsed(d, file).Get("parameters").Value().Keys() {
			forget(name)
		}
	}
	for name, v := range s.Get("parameters").All() {
		if !v.IsNull() {
			set(name, v)
		}
	}
}

func splitTags(text string) (tags []string) {
	for tag := range strings.SplitSeq(text, ",") {
		if tag = strings.TrimSpace(tag); tag != "" && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// settings returns the old ones with what the submission gives on top.
func (s submission) settings(old state.Settings) (state.Settings, error) {
	if given := s.Get("timeout_mins"); !given.IsNull() {
		minutes, err := strconv.Atoi(value.Text(given))
		if err != nil || minutes < 0 || minutes > longestTimeout {
			return old, badRequest("timeout_mins must be a whole number from 0 to %d", longestTimeout)
		}
		old.Timeout = time.Duration(minutes) * time.Minute
	}
	if given := s.Get("disable_rollback"); !given.IsNull() {
		disabled, err := strconv.ParseBool(value.Text(given))
		if err != nil {
			return old, badRequest("disable_rollback must be true or false")
		}
		old.Rollback = !disabled
	}
	switch given := s.Get("tags"); given.Kind() {
	case value.KindNull:
	case value.KindString:
		old.Tags = splitTags(given.Str())
	default:
		if given.Kind() != value.KindList || slices.ContainsFunc(given.Strings(), func(tag string) bool { return tag == "" || strings.Contains(tag, ",") }) {
			return old, badRequest("tags must be a list of texts with no commas, or one text with commas between them")
		}
		old.Tags = splitTags(strings.Join(given.Strings(), ","))
	}
	if len(old.Tags) > mostTags || slices.ContainsFunc(old.Tags, func(tag string) bool { return len([]rune(tag)) > longestTag }) {
		return old, badRequest("a stack can have %d tags of %d characters at most", mostTags, longestTag)
	}
	return old, nil
}
