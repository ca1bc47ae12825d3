// Package hot compiles Heat Orchestration Templates, with their environments and
// the files that they name.
//
// Values print, compare and coerce as in Heat, and whatever Heat would do that
// anneal does not is refused by name. Compile reads every file that the stack can
// need; evaluation reads none.
//
// Expressions report their mistakes when they are evaluated, since one in a
// branch that is not taken is no mistake in Heat. Compile finds those that do not
// depend on any value by evaluating everything once with nothing known.
package hot

import (
	"fmt"
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Compile is the template.Compiler for HOT.
func Compile(definition *template.Definition) (*template.Template, source.Diagnostics) {
	c := &compiler{
		files:     definition.Files,
		uploaded:  definition.Uploaded,
		parsed:    map[string]parsedFile{},
		included:  map[string]included{},
		documents: map[string]*document{},
		nestings:  map[nestingKey]*nesting{},
	}
	path, ok := c.locateTyped(definition.Root, "the template")
	if !ok {
		return nil, c.diagnostics
	}
	root := c.templateRoot(path, source.Pos{})
	c.environment = c.readEnvironments(definition.Environments)
	if root == nil {
		return nil, c.diagnostics.Sorted()
	}
	given := c.givenParameters(definition, root.Get("parameters"))
	top := c.nest(c.compileDocument(path, root, given), c.environment.registry)
	c.checkDepth(top)
	if hooks := c.environment.hooks; len(hooks) > 0 {
		top.template.Hooks = hooks.at
	}
	return top.template, c.diagnostics.Sorted()
}

// compiler is one run of Compile.
type compiler struct {
	files       *source.Files
	uploaded    bool
	environment *environment
	parsed      map[string]parsedFile
	documents   map[string]*document // the nested ones
	nestings    map[nestingKey]*nesting
	included    map[string]included
	nodes       int // in all the files parsed
	diagnostics source.Diagnostics
}

func (c *compiler) report(ds ...source.Diagnostic) { c.diagnostics = append(c.diagnostics, ds...) }

// expect reports whether a node is there and of the kind, and complains if it
// is of another. Null counts as absent.
func (c *compiler) expect(node *source.Node, kind value.Kind, what string) bool {
	if node == nil || node.Kind == value.KindNull || node.Kind == value.KindUnknown {
		return false
	}
	if node.Kind != kind {
		c.report(source.Errorf(node.Pos, "%s must be %s, not %s", what, kind, node.Kind))
	}
	return node.Kind == kind
}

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

// checkKeys complains of each key of a map that is not among the known ones.
func (c *compiler) checkKeys(node *source.Node, what string, known ...string) {
	for _, pair := range node.Pairs {
		if !slices.Contains(known, pair.Key) {
			c.report(source.Errorf(pair.KeyPos, "unknown key %q in %s", pair.Key, what).WithHint(source.Suggest(pair.Key, known)))
		}
	}
}

// keysOf returns the keys of a map, and nothing for any other node.
func keysOf(node *source.Node) []string {
	if node == nil {
		return nil
	}
	keys := make([]string, len(node.Pairs))
	for i, pair := range node.Pairs {
		keys[i] = pair.Key
	}
	return keys
}

// prose returns a description, which Heat takes in any shape.
func prose(node *source.Node) string {
	if v := node.Value(); !v.IsNull() {
		return value.Text(v)
	}
	return ""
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
