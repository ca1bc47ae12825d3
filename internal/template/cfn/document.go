package cfn

import (
	"regexp"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

const onlyVersion = "2010-09-09"

// compile returns the template in a file, or nil if too little of it makes sense.
func (c *compiler) compile(path string, data []byte) *template.Template {
	c.lineage = append(c.lineage, path)
	top := c.parse(path, data)
	if top == nil || c.refuseRewrites(top) {
		return nil
	}
	c.fields(top, top.Pos, "the template", "Resources",
		versionKey, "Description", "Metadata", "Parameters", "Rules", "Mappings", "Conditions", "Outputs", "Hooks")
	c.refuseKeys(top, refusedSections)
	if version, ok := c.text(top, versionKey); ok && version != onlyVersion {
		c.fail(top.Get(versionKey).Pos, "the only one is "+onlyVersion, "there is no %s %q", versionKey, version)
	}

	t := &template.Template{}
	t.Description, _ = c.text(top, "Description")
	t.Parameters = c.declareParameters(c.named(top, "Parameters"))
	c.declareMappings(c.named(top, "Mappings"))
	resources := c.declareResources(c.named(top, "Resources"))
	c.declareConditions(c.pairs(top.Get("Conditions"), "Conditions"))

	t.Checks = c.settingChecks(t.Parameters)
	for _, pair := range c.pairs(top.Get("Rules"), "Rules") {
		t.Checks = append(t.Checks, c.rule(pair))
	}
	for _, pair := range resources {
		if r := c.resource(pair); c.resources[pair.Key] != "" {
			t.Resources = append(t.Resources, r)
		}
	}
	for _, pair := range c.named(top, "Outputs") {
		if c.fields(pair.Value, pair.KeyPos, "output "+pair.Key, "Value", "Description", "Export", "Condition") {
			t.Outputs = append(t.Outputs, c.output(pair))
		}
	}
	t.Language = language{t.Outputs}
	return t
}

// parse returns the top of a file if it could be a template.
func (c *compiler) parse(path string, data []byte) *source.Node {
	var top *source.Node
	if c.nodes <= source.MaxNodes {
		var problems source.Diagnostics
		top, problems = source.ParseText(path, data, longForm)
		c.report(problems...)
	}
	switch c.nodes += top.Count(); {
	case c.nodes > source.MaxNodes:
		c.fail(source.Pos{File: path}, "", "with their aliases expanded, the stack's files are over the limit of a million nodes")
	case top == nil:
	case top.Kind == value.KindNull:
		c.fail(top.Pos, "", "this is not a CloudFormation template: the file is empty")
	case top.Kind != value.KindMap:
		c.fail(top.Pos, "a template is a map with a Resources section", "this is not a CloudFormation template: the file holds %s", top.Kind)
	case isHeat(top):
		c.fail(top.Pos, "run it as a stack of its own", "this is a Heat template, not a CloudFormation template")
	default:
		return top
	}
	return nil
}

var logicalID = regexp.MustCompile(`^[A-Za-z0-9]{1,255}$`)

// named returns the entries of a section whose keys are logical ids.
func (c *compiler) named(top *source.Node, section string) []source.Pair {
	pairs := c.pairs(top.Get(section), section)
	for _, pair := range pairs {
		if !logicalID.MatchString(pair.Key) {
			c.fail(pair.KeyPos, "use only A-Z, a-z and 0-9, up to 255 of them", "%q cannot be a name in %s", pair.Key, section)
		}
	}
	return pairs
}

func (c *compiler) output(pair source.Pair) *template.Output {
	node := pair.Value
	output := &template.Output{
		Name: pair.Key, Pos: pair.KeyPos, Condition: c.guard(node),
		Value: resolving(c.expr(node.Get("Value")), node.Get("Value"), false),
	}
	output.Description, _ = c.text(node, "Description")
	if export := node.Get("Export"); export != nil && c.fields(export, node.Locate("Export"), "Export", "Name") {
		defer c.enter(place{what: "the name of an export"})()
		output.Export = c.apply(site{"Export", export.Get("Name").Pos, nil}, exportName, export.Get("Name"))
	}
	return output
}

var exportForm = regexp.MustCompile(`^[A-Za-z0-9:-]{1,255}$`)

func exportName(args []value.Value) (value.Value, error) {
	name := args[0]
	if err := want(name, "its Name", value.KindString); err != nil || name.IsUnknown() || exportForm.MatchString(name.Str()) {
		return name, err
	}
	return name, mistakef("use only A-Z, a-z, 0-9, colons and hyphens, up to 255 of them", "%s cannot be its Name", name)
}
