package hot

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// maxNestings bounds the pairs of a file and a registry, which entries that use
// each other can multiply.
const maxNestings = 10_000

// nesting is a document under one registry. It is its template's Language.
type nesting struct {
	*document
	registry registry
	template *template.Template
	types    map[string]string       // each resource's own, as written
	nested   map[use]*nesting        // nil for a file that is broken
	loaded   map[nestingKey]*nesting // the same, by what a use resolves to
}

// use is a type name written in a resource: its own type, or its members'.
type use struct{ resource, typeName string }

type nestingKey struct{ path, registry string }

// nest returns a document's nesting, with all the templates that it may nest.
func (c *compiler) nest(doc *document, r registry) *nesting {
	n := &nesting{document: doc, registry: r, types: map[string]string{}, nested: map[use]*nesting{}, loaded: map[nestingKey]*nesting{}}
	n.template = &template.Template{
		Description: prose(doc.root.Get("description")),
		Parameters:  doc.parameters, Resources: doc.resources, Outputs: doc.outputs,
		Language: n,
	}
	if !doc.top {
		c.nestings[nestingKey{doc.path, r.identity()}] = n
	}
	for i, resource := range doc.resources {
		n.types[resource.Name] = resource.Type
		if err := c.load(n, use{resource.Name, resource.Type}, resource.TypePos); err != nil {
			c.report(template.Diagnose(resource.TypePos, err))
			n.nested[use{resource.Name, resource.Type}] = nil
		}
		for _, member := range n.memberTypes(doc.root.Get("resources").Pairs[i].Value.Get("properties")) {
			// It may be no type at all. If it is one, Implement gives the error again.
			_ = c.load(n, use{resource.Name, member.Scalar.Str()}, member.Pos)
		}
	}
	return n
}

// load compiles the template that a use means, if it means one.
func (c *compiler) load(n *nesting, u use, at source.Pos) error {
	m, err := n.resolve(u)
	if err != nil || m.path == "" {
		return err
	}
	key := nestingKey{m.path, m.registry.identity()}
	inner, done := c.nestings[key]
	switch doc := c.nestedDocument(m.path, cmp.Or(m.namedAt, at)); {
	case done || doc == nil:
	case len(c.nestings) >= maxNestings:
		c.report(source.Errorf(source.Pos{}, "the templates nest each other in more than the limit of %d ways", maxNestings))
	default:
		inner = c.nest(doc, m.registry)
	}
	n.nested[u], n.loaded[key] = inner, inner
	return nil
}

// nestedDocument compiles a file once, and returns nil if it is no template.
func (c *compiler) nestedDocument(path string, namedAt source.Pos) *document {
	if c.documents[path] == nil {
		if root := c.templateRoot(path, namedAt); root != nil {
			c.documents[path] = c.compileDocument(path, root, nil)
		}
	}
	return c.documents[path]
}

// meaning is a provider's type, or a file and the registry inside it.
type meaning struct {
	typeName, path string
	registry       registry
	namedAt        source.Pos // if the registry names the file
}

func (n *nesting) resolve(u use) (meaning, error) {
	r, name := n.registry, u.resource
	var err error
	if u.typeName != n.types[u.resource] {
		if r, err = r.forMembers(u.resource, u.typeName); err != nil {
			return meaning{}, err
		}
		name = anyMember
	}
	if namesTemplate(u.typeName) {
		path, err := locate(n.path, u.typeName)
		return meaning{path: path, registry: r.inside(name, nil)}, err
	}
	typeName, file, err := r.resolve(name, u.typeName)
	if file == nil {
		return meaning{typeName: typeName}, err
	}
	return meaning{path: file.target, registry: r.inside(name, file), namedAt: file.pos}, nil
}

// memberTypes returns the type names that a group with these properties may ask
// for. If its members' type is computed, that is any in the file or the registry.
func (n *nesting) memberTypes(properties *source.Node) []*source.Node {
	types, computed := writtenTypes(properties)
	if !computed {
		return types
	}
	elsewhere, _ := writtenTypes(n.root.Get("parameters"))
	for _, m := range n.registry.entries {
		elsewhere = append(elsewhere, &source.Node{Pos: m.pos, Scalar: value.String(m.name)})
	}
	return append(types, elsewhere...)
}

// writtenTypes finds each "type: NAME" in plain data, as Heat's client does, and
// reports whether a group's definition of its members lacks one.
func writtenTypes(node *source.Node) (types []*source.Node, computed bool) {
	var walk func(*source.Node)
	walk = func(node *source.Node) {
		for _, item := range node.Items {
			walk(item)
		}
		for _, pair := range node.Pairs {
			switch {
			case pair.Key == "type" && pair.Value.Kind == value.KindString:
				types = append(types, pair.Value)
			case pair.Key == "resource_def" || pair.Key == "resource":
				computed = computed || pair.Value.Kind == value.KindMap && pair.Value.Get("type").Value().Str() == ""
			}
			walk(pair.Value)
		}
	}
	if node != nil {
		walk(node)
	}
	return types, computed
}

// checkDepth refuses nesting that is certain to go too deep, and cuts it off.
// Whether a conditional resource or a group nests is for the engine to find.
func (c *compiler) checkDepth(top *nesting) {
	deepest := map[*nesting]int{}
	var visit func(trail []*nesting)
	visit = func(trail []*nesting) {
		n := trail[len(trail)-1]
		if deepest[n] >= len(trail) {
			return
		}
		deepest[n] = len(trail)
		for _, resource := range n.resources {
			u := use{resource.Name, resource.Type}
			switch inner := n.nested[u]; {
			case inner == nil || resource.Condition != nil:
				continue
			case slices.Contains(trail, inner):
				c.report(source.Errorf(resource.TypePos, "%s includes itself, which makes a cycle: %s",
					inner.path, describeTrail(append(trail[slices.Index(trail, inner):], inner))).
					WithHint("remove the resource, or give it a condition that ends the nesting"))
			case len(trail) > template.MaxDepth:
				c.report(source.Errorf(resource.TypePos, "templates are nested deeper than the limit of %d", template.MaxDepth))
			default:
				visit(append(trail, inner))
				continue
			}
			n.nested[u] = nil
		}
	}
	visit([]*nesting{top})
}

func describeTrail(trail []*nesting) string {
	paths := make([]string, len(trail))
	for i, n := range trail {
		paths[i] = n.path
	}
	return strings.Join(paths, " includes ")
}
