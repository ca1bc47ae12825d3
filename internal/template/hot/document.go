package hot

import (
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// document is one compiled file, less what its type names mean: that depends on
// where it is nested.
type document struct {
	path       string
	origin     func(from, written string) string
	top        bool // only the top template is given parameters
	root       *source.Node
	version    version
	conditions map[string]expr

	parameterNames, resourceNames names

	parameters []*template.Parameter
	resources  []*template.Resource
	outputs    []*template.Output
}

// names is the set of names that a section declares.
type names map[string]bool

func namesOf(section *source.Node) names {
	set := names{}
	for _, key := range keysOf(section) {
		set[key] = true
	}
	return set
}

// builder is a document while it is being compiled.
type builder struct {
	*compiler
	*document
	inCondition bool
}

var (
	sectionKeys = keySince{
		versionKey: icehouse, "description": icehouse, "parameter_groups": icehouse, "parameters": icehouse,
		"resources": icehouse, "outputs": icehouse, "conditions": newton,
	}
	resourceKeys = keySince{
		"type": icehouse, "properties": icehouse, "metadata": icehouse, "depends_on": icehouse, "update_policy": icehouse,
		"deletion_policy": icehouse, "description": icehouse, "condition": newton, "external_id": newton,
	}
	outputKeys = keySince{"value": icehouse, "description": icehouse, "condition": newton}
)

// compileDocument compiles a file. given is nil for a nested one.
func (c *compiler) compileDocument(path string, root *source.Node, given settings) *document {
	d := &builder{compiler: c, document: &document{
		path:           path,
		origin:         c.origin,
		top:            given != nil,
		root:           root,
		version:        c.readVersion(root.Get(versionKey)),
		parameterNames: namesOf(root.Get("parameters")),
		resourceNames:  namesOf(root.Get("resources")),
	}}
	d.checkKeysSince(root, "the template", sectionKeys)
	for _, pair := range d.section("parameters") {
		d.parameters = append(d.parameters, d.parameter(pair, given))
	}
	d.checkParameterGroups(root.Get("parameter_groups"))
	d.compileConditions(d.section("conditions"))
	for _, pair := range d.section("resources") {
		d.resources = append(d.resources, d.resource(pair))
	}
	for _, pair := range d.section("outputs") {
		d.outputs = append(d.outputs, d.output(pair))
	}
	return d.document
}

// section returns a section's entries. Heat takes anything empty for none.
func (d *builder) section(name string) []source.Pair {
	node := d.root.Get(name)
	if node != nil && len(node.Pairs) == 0 && node.Value().IsZero() {
		return nil
	}
	return d.pairs(node, name)
}

// definition checks the outline of a parameter, resource or output, and reports
// whether it is a map at all.
func (d *builder) definition(pair source.Pair, what, required string, keys keySince) bool {
	what += " " + value.String(pair.Key).String()
	if pair.Value.Kind != value.KindMap {
		d.report(source.Errorf(pair.KeyPos, "%s must be a map with a %s, not %s", what, required, pair.Value.Kind).
			WithHint("check the indentation below it"))
		return false
	}
	d.checkKeysSince(pair.Value, what, keys)
	if pair.Value.Get(required) == nil {
		d.report(source.Errorf(pair.KeyPos, "%s has no %s", what, required))
	}
	return true
}

// brokenType stands in for the type of a resource that has none. It takes any
// property and has any attribute, so that one mistake is reported once.
const brokenType = "OS::Heat::None"

func (d *builder) resource(pair source.Pair) *template.Resource {
	node := pair.Value
	r := &template.Resource{Name: pair.Key, Type: brokenType, Pos: pair.KeyPos, TypePos: pair.KeyPos}
	switch {
	case r.Name == "" || strings.Contains(r.Name, "/"):
		d.report(source.Errorf(r.Pos, "a resource's name cannot be empty or hold a slash"))
	case d.parameterNames[r.Name]:
		d.report(source.Errorf(r.Pos, "%q names both a resource and a parameter", r.Name).WithHint("rename one of them"))
	}
	if !d.definition(pair, "resource", "type", resourceKeys) {
		return r
	}
	if written := node.Get("type"); written != nil {
		if r.TypePos = written.Pos; written.Scalar.Str() != "" {
			r.Type = written.Scalar.Str()
		} else {
			d.report(source.Errorf(r.TypePos, "a resource's type must be the name of a type or of a template file"))
		}
	}

	certain := true
	if written := node.Get("condition"); written != nil {
		condition := d.condition(written)
		r.Condition, certain = d.checked(condition, true), holdsAlways(condition)
	}
	field := func(key string, check func(value.Value) (value.Value, error)) template.Expr {
		written := node.Get(key)
		if written == nil {
			return nil
		}
		return d.checked(call{callSite{name: key, pos: written.Pos}, d.expr(written), check}, certain)
	}
	r.Properties, r.PropertiesSource = field("properties", mapOrNull), node.Get("properties")
	r.Metadata = field("metadata", mapOrNull)
	r.UpdatePolicy = field("update_policy", mapOrNull)
	r.OnDelete = field("deletion_policy", d.version.deletionPolicy)
	r.ExternalID = field("external_id", func(v value.Value) (value.Value, error) {
		return v, want(v, "its value", value.KindString, value.KindNull)
	})
	r.DependsOn = d.dependsOn(node.Get("depends_on"))
	if r.ExternalID != nil && len(r.DependsOn) > 0 {
		d.report(source.Errorf(node.Locate("depends_on"), "a resource with an external_id exists already, and cannot wait for another").
			WithHint("remove depends_on"))
	}
	return r
}

func mapOrNull(v value.Value) (value.Value, error) {
	return v, want(v, "its value", value.KindMap, value.KindNull)
}

func (v version) deletionPolicy(written value.Value) (value.Value, error) {
	var known []string
	for _, policy := range []template.Policy{template.Delete, template.Retain, template.Snapshot} {
		name := string(policy)
		if written.Str() == name || v >= newton && written.Str() == strings.ToLower(name) {
			return value.String(name), nil
		}
		known = append(known, name)
	}
	if written.IsNull() {
		return written, nil
	}
	return value.Null, undeclared("policy", written, known)
}

func (d *builder) dependsOn(node *source.Node) []string {
	written := []*source.Node{node}
	if node == nil || node.Kind != value.KindString {
		written = d.items(node, "depends_on")
	}
	var dependencies []string
	for _, item := range written {
		if item.Kind != value.KindString {
			d.report(source.Errorf(item.Pos, "depends_on takes names of resources, not %s", item.Kind).
				WithHint("write the name alone, without get_resource"))
		} else if err := d.resourceNames.check("resource", item.Scalar); err != nil {
			d.report(callSite{name: "depends_on", pos: item.Pos}.diagnose(err))
		} else {
			dependencies = append(dependencies, item.Scalar.Str())
		}
	}
	return dependencies
}

func (d *builder) output(pair source.Pair) *template.Output {
	node := pair.Value
	output := &template.Output{Name: pair.Key, Description: prose(node.Get("description")), Pos: pair.KeyPos, Value: unknown}
	if !d.definition(pair, "output", "value", outputKeys) || node.Get("value") == nil {
		return output
	}
	result := d.expr(node.Get("value"))
	if written := node.Get("condition"); written != nil {
		result = choice{d.condition(written), result, literal{value.Null}}
	}
	output.Value = d.checked(result, true)
	return output
}
