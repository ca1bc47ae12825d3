package hot

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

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
		return source.Errorf(root.Pos, "this is a CloudFormation template, and only Heat templates (HOT) are supported")
	case has("resource_registry", "parameter_defaults"):
		hint = "it looks like an environment file, which goes after -e"
	}
	for _, pair := range root.Pairs {
		if near := source.Suggest(pair.Key, []string{versionKey}); isGuess(near) {
			return source.Errorf(pair.KeyPos, "unknown key %q in the template", pair.Key).WithHint(near)
		}
	}
	return source.Errorf(root.Pos, "this is not a Heat template: it has no %s", versionKey).WithHint(hint)
}

// isGuess reports whether a hint from source.Suggest names one near match.
func isGuess(hint string) bool { return strings.HasSuffix(hint, "?") }

// getFile compiles get_file to the text that Heat's client would send: the bytes
// as they are, since one that differs replaces a server.
func getFile(d *builder, site callSite) expr {
	if site.args.Kind != value.KindString {
		return site.broken(mistakef("files are read before anything is evaluated; choose between them with if",
			"the name of the file must be written out, not %s", site.args.Kind))
	}
	path, err := d.files.Locate(d.document.origin(d.path, site.args.Scalar.Str()), site.args.Scalar.Str())
	if err != nil {
		d.report(site.diagnose(err))
		return unknown
	}
	data, ok := d.read(path, site.args.Pos)
	if !ok {
		return unknown
	}
	file, done := d.included[path]
	if !done {
		file = include(data)
		d.included[path] = file
	}
	if file.oddity != "" {
		d.report(source.Warnf(site.args.Pos, "%s %s", path, file.oddity).WithHint("if that is not meant, save it " + file.fix))
	}
	return literal{value.String(file.text)}
}

// included is what get_file gives for a file, and what is odd about it.
type included struct{ text, oddity, fix string }

func include(data []byte) included {
	switch text := string(data); {
	case !utf8.Valid(data):
		return included{base64Lines(data), "is not UTF-8, so get_file gives it in base64", "as UTF-8"}
	case strings.Contains(text, "\x00"):
		return included{text, "holds zero bytes, as UTF-16 does, and get_file keeps them", "as UTF-8"}
	case strings.HasPrefix(text, "\ufeff"):
		return included{text, "starts with a byte-order mark, which get_file keeps", "as UTF-8 without the mark"}
	case strings.Contains(text, "\r"):
		return included{text, "has carriage returns (CRLF line ends), which get_file keeps", "with LF line ends"}
	default:
		return included{text: text}
	}
}

// base64Lines encodes as MIME does, in lines of 76 characters.
func base64Lines(data []byte) string {
	var text []byte
	for line := range slices.Chunk(data, base64.StdEncoding.DecodedLen(76)) {
		text = append(base64.StdEncoding.AppendEncode(text, line), '\n')
	}
	return string(text)
}
