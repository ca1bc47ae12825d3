package hot

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/value"
)

// Compile reads every file that a stack can need, so it has to foresee the
// templates that a resource's properties may nest.

const (
	stackType = "OS::Heat::Stack"
	chainType = "OS::Heat::ResourceChain"
)

// fixedMembers are the groups whose members' type is not written, though a registry may map it.
var fixedMembers = map[string]string{
	"OS::Heat::InstanceGroup":             "OS::Nova::Server",
	"OS::Heat::SoftwareDeploymentGroup":   "OS::Heat::SoftwareDeployment",
	"OS::Heat::SoftwareDeployments":       "OS::Heat::SoftwareDeployment",
	"OS::Heat::StructuredDeploymentGroup": "OS::Heat::StructuredDeployment",
	"OS::Heat::StructuredDeployments":     "OS::Heat::StructuredDeployment",
}

// chain is a resource that takes a list of types.
type chain struct {
	in       *nesting
	resource string
}

// loadMembers loads what a resource of the type may nest, given its properties.
func (c *compiler) loadMembers(n *nesting, u use, properties *source.Node) {
	members := n.memberTypes(properties)
	m, _ := n.resolve(u) // load has reported any mistake
	typeNames := []string{m.typeName}
	for _, member := range members {
		typeNames = append(typeNames, member.Scalar.Str())
		c.loadMember(n, u.resource, member.Scalar.Str(), member.Pos)
	}
	for _, typeName := range typeNames {
		if member, fixed := fixedMembers[typeName]; fixed {
			c.loadMember(n, u.resource, member, source.Pos{})
		}
		if typeName == chainType {
			c.loadListed(chain{n, u.resource}, n, propertyNamed("resources", properties))
		}
	}
	if m.typeName == stackType {
		properties = properties.Get("parameters")
	}
	if inner := n.nested[u]; inner != nil && inner != n && properties != nil {
		for _, pair := range properties.Pairs {
			for _, fed := range inner.chains[pair.Key] {
				c.loadListed(fed, n, pair.Value)
			}
		}
	}
}

func (c *compiler) loadMember(n *nesting, group, typeName string, at source.Pos) {
	// It may be no type at all. If it is one, Implement gives the error again.
	_ = c.load(n, use{group, typeName}, at)
}

// loadListed loads for a chain each type that a list may hold. The list is written
// in from, which is the chain's own template or one that passes it down.
func (c *compiler) loadListed(to chain, from *nesting, list *source.Node) {
	loadAll := func(v value.Value, at source.Pos) {
		for leaf := range v.Leaves() {
			for typeName := range strings.SplitSeq(leaf.Str(), ",") {
				c.loadMember(to.in, to.resource, typeName, at)
			}
		}
	}
	walk(list, func(key string, node *source.Node) {
		if key != "get_param" {
			loadAll(node.Scalar, node.Pos)
			return
		}
		name := node.Value()
		if name.Kind() == value.KindList {
			name = name.Index(0)
		}
		for _, p := range from.parameters {
			if p.Name != name.Str() {
				continue
			}
			if !slices.Contains(from.chains[p.Name], to) {
				from.chains[p.Name] = append(from.chains[p.Name], to)
			}
			raw, at := p.Given, p.GivenAt
			if raw.IsNull() {
				raw, at = p.Default, p.DefaultAt
			}
			v, _ := p.Convert(raw, false) // the engine reports one that does not convert
			loadAll(v, cmp.Or(at, p.Pos))
		}
	})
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
func writtenTypes(root *source.Node) (types []*source.Node, computed bool) {
	walk(root, func(key string, node *source.Node) {
		switch {
		case key == "type" && node.Kind == value.KindString:
			types = append(types, node)
		case key == "resource_def" || key == "resource":
			computed = computed || node.Kind == value.KindMap && node.Get("type").Value().Str() == ""
		}
	})
	return types, computed
}

// walk visits a node and all within it, each with its key if it has one.
func walk(root *source.Node, visit func(key string, node *source.Node)) {
	var descend func(string, *source.Node)
	descend = func(key string, node *source.Node) {
		visit(key, node)
		for _, item := range node.Items {
			descend("", item)
		}
		for _, pair := range node.Pairs {
			descend(pair.Key, pair.Value)
		}
	}
	if root != nil {
		descend("", root)
	}
}

// propertyNamed finds a property of a resource, or of the members that it defines.
func propertyNamed(name string, properties *source.Node) *source.Node {
	if properties == nil {
		return nil
	}
	members := cmp.Or(properties.Get("resource_def"), properties.Get("resource")).Get("properties")
	return cmp.Or(properties.Get(name), propertyNamed(name, cmp.Or(members, properties.Get("resource_properties"))))
}

// stackTemplate returns the path of the template that an OS::Heat::Stack is given.
// Text that is written out gets a path beside its file's.
func (n *nesting) stackTemplate(resource string) (path string, text *source.Node, err error) {
	given := propertyNamed("template", n.root.Get("resources").Get(resource).Get("properties"))
	switch file := given.Get("get_file"); {
	case given == nil:
		return "", nil, mistakef("", `%s needs property "template"`, stackType)
	case namesTemplate(given.Scalar.Str()) && !strings.Contains(given.Scalar.Str(), "\n"):
		return "", nil, mistakef("write template: {get_file: "+given.Scalar.Str()+"}", "%s takes a template's text, not its name", stackType)
	case given.Kind == value.KindString:
		return n.path + "#" + resource, given, nil
	case file != nil && file.Kind == value.KindString:
		path, err = n.locate(file.Scalar.Str())
		return path, nil, err
	default:
		return "", nil, mistakef("write it out as a string or use get_file, and pass what varies in parameters",
			"a computed template of %s is not supported", stackType)
	}
}
