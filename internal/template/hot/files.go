package hot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/value"
)

// namesTemplate reports whether a type name is the name of a file.
func namesTemplate(name string) bool {
	beforeQuery, _, _ := strings.Cut(name, "?")
	return slices.ContainsFunc([]string{".yaml", ".yml", ".template"}, func(ending string) bool {
		return strings.HasSuffix(name, ending) || strings.HasSuffix(beforeQuery, ending)
	})
}

// origin returns the file that a name is relative to: the one that it is written
// in, unless a file was uploaded under that very name.
func (c *compiler) origin(from, written string) string {
	if name, err := source.Locate("", written); c.uploaded && (err != nil || c.files.Has(name)) {
		return ""
	}
	return from
}

// locate returns the name of the file that a type in the document means.
func (d *document) locate(typeName string) (string, error) {
	path, err := source.Locate(d.origin(d.path, typeName), typeName)
	if errors.Is(err, source.ErrCredentials) {
		return "", mistakef("map a type name to the URL in resource_registry", "%v, which a plan would show as part of the type", err)
	}
	return path, err
}

// locateTyped returns the name of a file that the user gave.
func (c *compiler) locateTyped(typed, what string) (string, bool) {
	path, err := c.files.Locate("", typed)
	if err != nil {
		c.report(source.Errorf(source.Pos{}, "cannot read %s: %v", what, err))
	}
	return path, err == nil
}

// read returns a file's bytes, or complains at the place that names it.
func (c *compiler) read(path string, namedAt source.Pos) ([]byte, bool) {
	data, err := c.files.Read(path)
	if err != nil {
		c.report(source.Errorf(namedAt, "cannot read %s: %v", path, err))
	}
	return data, err == nil
}

type parsedFile struct {
	root     *source.Node
	problems source.Diagnostics
}

type parseFunc func(file string, data []byte) (*source.Node, source.Diagnostics)

func (c *compiler) parse(path string, namedAt source.Pos, parse parseFunc) (*source.Node, source.Diagnostics) {
	file, done := c.parsed[path]
	if !done {
		data, ok := c.read(path, namedAt)
		if !ok {
			return nil, nil
		}
		if c.nodes > source.MaxNodes {
			return nil, nil // it has been said
		}
		file.root, file.problems = parse(path, data)
		if c.nodes += file.root.Count(); c.nodes > source.MaxNodes {
			tooMany := source.Errorf(file.root.Pos, "with their aliases expanded, the stack's files are over the limit of a million nodes")
			file = parsedFile{problems: source.Diagnostics{tooMany}}
		}
		c.parsed[path] = file
	}
	return file.root, file.problems
}

// templateRoot returns the top of a file if it is a Heat template.
func (c *compiler) templateRoot(path string, namedAt source.Pos) *source.Node {
	root, problems := c.parse(path, namedAt, source.ParseTemplate)
	if root == nil || root.Get(versionKey) != nil {
		c.report(problems...)
		return root
	}
	c.report(notHOT(root))
	return nil
}

func notHOT(root *source.Node) source.Diagnostic {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return root.Get(key) != nil })
	}
	hint := fmt.Sprintf("a template starts with a line such as \"%s: %s\"", versionKey, wallaby)
	switch {
	case root.Kind == value.KindNull:
		return source.Errorf(root.Pos, "this is not a Heat template: the file is empty").WithHint(hint)
	case has("AWSTemplateFormatVersion", "HeatTemplateFormatVersion", "Resources"):
		return source.Errorf(root.Pos, "this is a CloudFormation template, where a Heat template (HOT) is needed").
			WithHint("it can run only on AWS, as a stack of its own")
	case has("resource_registry", "parameter_defaults"):
		hint = "it looks like an environment file, which goes after -e"
	}
	for _, pair := range root.Pairs {
		if near := source.Guess(pair.Key, []string{versionKey}); near != "" {
			return source.Errorf(pair.KeyPos, "unknown key %q in the template", pair.Key).WithHint(near)
		}
	}
	return source.Errorf(root.Pos, "this is not a Heat template: it has no %s", versionKey).WithHint(hint)
}
