package hot

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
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
	chains   map[string][]chain      // by the parameter that lists their types
}

// use is a type name written in a resource: its own type, or its members'.
type use struct{ resource, typeName string }

type nestingKey struct{ path, registry string }

// nest returns a document's nesting, with all the templates that it may nest.
func (c *compiler) nest(doc *document, r registry) *nesting {
	n := &nesting{
		document: doc, registry: r, types: map[string]string{},
		nested: map[use]*nesting{}, loaded: map[nestingKey]*nesting{}, chains: map[string][]chain{},
	}
	n.template = &template.Template{
		Description: prose(doc.root.Get("description")),
		Parameters:  doc.parameters, Resources: doc.resources, Outputs: doc.outputs,
		Language: n, Source: doc.root,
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
		c.loadMembers(n, use{resource.Name, resource.Type}, doc.root.Get("resources").Pairs[i].Value.Get("properties"))
	}
	return n
}

// load compiles the template that a use means, if it means one.
func (c *compiler) load(n *nesting, u use, at source.Pos) error {
	m, err := n.resolve(u)
	if err != nil || m.path == "" {
		return err
	}
	if _, parsed := c.parsed[m.path]; m.text != nil && !parsed {
		root, problems := source.ParseTemplate(m.path, []byte(m.text.Scalar.Str()))
		c.parsed[m.path] = parsedFile{root: root, problems: problems}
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

// meaning is a provider's type, or a file and the registry inside it, or for a
// type that wraps a template both.
type meaning struct {
	typeName, path string
	registry       registry
	namedAt        source.Pos   // if the registry names the file
	text           *source.Node // if the template is no file, but written out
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
		path, err := n.locate(u.typeName)
		return meaning{path: path, registry: r.inside(name, nil)}, err
	}
	typeName, file, err := r.resolve(name, u.typeName)
	if file == nil && typeName == stackType {
		path, text, err := n.stackTemplate(u.resource)
		return meaning{typeName: typeName, path: path, text: text, registry: r.inside(name, nil)}, err
	}
	if file == nil {
		return meaning{typeName: typeName}, err
	}
	return meaning{path: file.target, registry: r.inside(name, file), namedAt: file.pos}, nil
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
