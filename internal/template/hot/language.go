package hot

import (
	"fmt"
	"strings"

	"anneal/internal/template"
	"anneal/internal/value"
)

func (n *nesting) Implement(resource, typeName string) (template.Implementation, error) {
	u := use{resource, typeName}
	inner, loaded := n.nested[u]
	m, err := n.resolve(u)
	if !loaded {
		if err != nil || m.path == "" {
			return template.Implementation{Type: m.typeName}, err
		}
		// A group within a group asks under a name that the template does not have.
		if inner, loaded = n.loaded[nestingKey{m.path, m.registry.identity()}]; !loaded {
			return template.Implementation{}, mistakef("write the file's name after type:, or map a type name to it in resource_registry",
				"the template %s was not loaded, because its name is computed", m.path)
		}
	}
	if inner == nil { // Compile has said what is wrong with it
		return template.Implementation{Type: brokenType}, nil
	}
	return template.Implementation{Type: m.typeName, Nested: inner.template}, nil
}

func (n *nesting) Reference(inner template.Scope) value.Value {
	for _, output := range n.outputs {
		if output.Name == "OS::stack_id" {
			return output.Value.Eval(inner)
		}
	}
	stack := inner.Stack()
	if value.List(stack.Project, stack.Name, stack.ID).HasUnknown() {
		if stack.ID.IsUnknown() {
			return stack.ID // it tells this stack from others
		}
		return value.Unknown()
	}
	return value.String(fmt.Sprintf("arn:openstack:heat::%s:stacks/%s/%s",
		quote(stack.Project.Str(), ""), quote(stack.Name.Str(), ""), quote(stack.ID.Str(), "")))
}

func (n *nesting) Attribute(inner template.Scope, path []value.Value) (value.Value, error) {
	if len(path) == 0 {
		entries := make([]value.Entry, len(n.outputs))
		for i, output := range n.outputs {
			entries[i] = value.Entry{Key: output.Name, Value: output.Value.Eval(inner)}
		}
		return value.Map(entries...), nil
	}
	name := path[0]
	if name.IsUnknown() {
		return value.Unknown(), nil
	}
	if rest, ok := strings.CutPrefix(name.Str(), "resource."); ok {
		return n.resourceAttribute(inner, value.String(rest).SecretIf(name.IsSecret()), path[1:])
	}
	known := make([]string, len(n.outputs))
	for i, output := range n.outputs {
		if known[i] = output.Name; output.Name == name.Str() {
			return output.Value.Eval(inner).Select(path[1:]...), nil
		}
	}
	return value.Null, undeclared("output of "+n.path+" named", name, known)
}

// resourceAttribute reaches a resource of the nested stack, named as NAME or
// NAME.ATTRIBUTE.
func (n *nesting) resourceAttribute(inner template.Scope, named value.Value, path []value.Value) (value.Value, error) {
	resource, attribute, dotted := strings.Cut(named.Str(), ".")
	if err := n.resourceNames.check("resource of "+n.path+" named", value.String(resource).SecretIf(named.IsSecret())); err != nil {
		return value.Null, err
	}
	if dotted {
		path = append([]value.Value{value.String(attribute).SecretIf(named.IsSecret())}, path...)
	}
	if len(path) == 0 {
		return inner.Reference(resource)
	}
	return inner.Attribute(resource, path)
}
