package cfn

import (
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// declareResources notes the resources' names, and returns those that are maps with a type.
func (c *compiler) declareResources(pairs []source.Pair) []source.Pair {
	c.resources = make(map[string]string, len(pairs))
	var typed []source.Pair
	for _, pair := range pairs {
		if c.parameters[pair.Key] != nil {
			c.fail(pair.KeyPos, "rename one of them", "%q is the name of both a parameter and a resource", pair.Key)
		}
		c.resources[pair.Key] = ""
		if !c.fields(pair.Value, pair.KeyPos, "resource "+pair.Key, "Type", "Properties", "Condition", "DependsOn", "Metadata",
			"DeletionPolicy", "UpdateReplacePolicy", "CreationPolicy", "UpdatePolicy", "Description", "Version") {
			continue
		}
		if typeName, ok := c.text(pair.Value, "Type"); ok {
			typed = append(typed, pair)
			if !c.refuseType(typeName, pair.Value.Get("Type").Pos) && logicalID.MatchString(pair.Key) {
				c.resources[pair.Key] = typeName
			}
		}
	}
	return typed
}

func (c *compiler) resource(pair source.Pair) *template.Resource {
	node, properties := pair.Value, pair.Value.Get("Properties")
	c.refuseKeys(node, refusedAttributes)
	c.refuseKeys(node.Get("Metadata"), refusedMetadata)
	c.warnOfHelpers(properties, false)
	r := &template.Resource{
		Name: pair.Key, Pos: pair.KeyPos, Type: node.Get("Type").Scalar.Str(), TypePos: node.Get("Type").Pos,
		Condition: c.guard(node), DependsOn: c.dependsOn(node.Get("DependsOn")),
		OnDelete:  c.policy(node, "DeletionPolicy", template.RetainUnlessUndone),
		OnReplace: c.policy(node, "UpdateReplacePolicy"),
	}
	if !absent(properties) {
		r.Properties, r.PropertiesSource = resolving(c.expr(properties), properties, true), properties
	}
	if r.Type == stackType {
		r.Nested = c.nested(pair)
	}
	return r
}

func (c *compiler) dependsOn(node *source.Node) []string {
	if absent(node) {
		return nil
	}
	items := node.Items
	if node.Kind != value.KindList {
		items = []*source.Node{node}
	}
	var names []string
	for _, item := range items {
		if !c.expect(item, value.KindString, "a name in DependsOn") {
			continue
		}
		switch typeName, declared := c.resources[item.Scalar.Str()]; {
		case !declared:
			c.report(site{name: "DependsOn", pos: item.Pos}.diagnose(undeclared("resource", item.Scalar, namesOf(c.resources))))
		case typeName != "":
			names = append(names, item.Scalar.Str())
		}
	}
	return names
}

// policy compiles what becomes of an object that is no longer wanted.
func (c *compiler) policy(resource *source.Node, key string, more ...template.Policy) template.Expr {
	written, ok := c.text(resource, key)
	var choices []string
	for _, policy := range append(more, template.Delete, template.Retain, template.Snapshot) {
		choices = append(choices, string(policy))
	}
	if slices.Contains(choices, written) {
		return literal(value.String(written))
	}
	if ok {
		c.fail(resource.Get(key).Pos, source.Suggest(written, choices), "%s cannot be %q", key, written)
	}
	return literal(value.String(string(template.Delete)))
}
