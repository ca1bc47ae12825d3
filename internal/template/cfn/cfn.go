// Package cfn compiles CloudFormation templates, with their parameter files and
// the templates that they nest.
//
// As in CloudFormation, every scalar is text: resource types make numbers and
// booleans of it. Null is AWS::NoValue. What needs the CloudFormation service
// itself is refused by name.
//
// Compile finds the mistakes that depend on no value, in every branch.
// Expressions report the rest when they are evaluated.
package cfn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Compile is the template.Compiler for CloudFormation.
func Compile(definition *template.Definition) (*template.Template, source.Diagnostics) {
	c := &compiler{library: &library{files: definition.Files}}
	path, data, ok := c.readTyped(definition.Root, "the template")
	if !ok {
		return nil, c.diagnostics
	}
	compiled := c.compile(path, data)
	if compiled != nil {
		c.give(compiled.Parameters, definition)
	}
	return compiled, c.diagnostics.Sorted()
}

// library is what the templates of one stack share.
type library struct {
	files *source.Files
	nodes int // in all that has been compiled
}

// compiler compiles one file.
type compiler struct {
	*library
	lineage     []string // the files that nest this one, outermost first, and then itself
	diagnostics source.Diagnostics

	parameters map[string]*parameter
	resources  map[string]string // the type of each; "" if it is left out, for a mistake that has been reported
	conditions map[string]*condition
	mappings   value.Value

	place    place
	defining []string // the conditions being compiled, to name a cycle
}

func (c *compiler) report(ds ...source.Diagnostic) { c.diagnostics = append(c.diagnostics, ds...) }

func (c *compiler) fail(pos source.Pos, hint, format string, args ...any) {
	c.report(source.Errorf(pos, format, args...).WithHint(hint))
}

// readTyped reads a file that the user named.
func (c *compiler) readTyped(typed, what string) (path string, data []byte, ok bool) {
	path, err := c.files.Locate("", typed)
	if err == nil {
		what = path
		data, err = c.files.Read(path)
	}
	if err != nil {
		c.fail(source.Pos{}, "", "cannot read %s: %v", what, err)
	}
	return path, data, err == nil
}

// expect reports whether a node is there and of the kind, and complains if it
// is of another. Null counts as absent.
func (c *compiler) expect(node *source.Node, kind value.Kind, what string) bool {
	switch {
	case absent(node) || node.Kind == value.KindUnknown:
		return false
	case isCall(node):
		c.fail(node.Pos, "write it out", "%s cannot come from a function", what)
		return false
	case node.Kind != kind:
		c.fail(node.Pos, "", "%s must be %s, not %s", what, kind, node.Kind)
	}
	return node.Kind == kind
}

func absent(node *source.Node) bool { return node == nil || node.Kind == value.KindNull }

// pairs returns the entries of a node that must be a map if it is there.
func (c *compiler) pairs(node *source.Node, what string) []source.Pair {
	if !c.expect(node, value.KindMap, what) {
		return nil
	}
	return node.Pairs
}

// items returns the items of a node that must be a list if it is there.
func (c *compiler) items(node *source.Node, what string) []*source.Node {
	if !c.expect(node, value.KindList, what) {
		return nil
	}
	return node.Items
}

// text returns the value of a map's key, which must be a string if it is there.
func (c *compiler) text(node *source.Node, key string) (string, bool) {
	if written := node.Get(key); written != nil && absent(written) {
		c.fail(node.Locate(key), "give it one, or remove the key", "%s has no value", key)
	}
	if !c.expect(node.Get(key), value.KindString, key) {
		return "", false
	}
	return node.Get(key).Scalar.Str(), true
}

// fields reports whether a node is a map with the required key, and complains of
// each key that is neither that nor optional.
func (c *compiler) fields(node *source.Node, pos source.Pos, what, required string, optional ...string) bool {
	if !absent(node) && !c.expect(node, value.KindMap, what) {
		return false
	}
	known, misspelt := append([]string{required}, optional...), false
	for _, pair := range node.Pairs {
		if !slices.Contains(known, pair.Key) {
			c.fail(pair.KeyPos, source.Suggest(pair.Key, known), "unknown key %q in %s", pair.Key, what)
			misspelt = misspelt || strings.EqualFold(pair.Key, required)
		}
	}
	if absent(node.Get(required)) && !misspelt {
		c.fail(pos, "", "%s has no %s", what, required)
	}
	return !absent(node.Get(required))
}

func mistakef(hint, format string, args ...any) error {
	return &template.Mistake{Message: fmt.Sprintf(format, args...), Hint: hint}
}

// undeclared is the mistake of naming a thing that the template lacks.
func undeclared(what string, name value.Value, known []string) error {
	if name.IsSecret() {
		return mistakef("", "there is no %s %s", what, name)
	}
	return mistakef(source.Suggest(name.Str(), known), "there is no %s %s", what, name)
}

func namesOf[T any](declared map[string]T) []string { return slices.Collect(maps.Keys(declared)) }
