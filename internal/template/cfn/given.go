package cfn

import (
	"maps"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// given is a value that a user gave for a parameter.
type given struct {
	name          string
	value         value.Value
	namePos, from source.Pos
}

// give hands the top template's parameters their values. Later ones win.
func (c *compiler) give(declared []*template.Parameter, definition *template.Definition) {
	var all []given
	for _, typed := range definition.Environments {
		all = append(all, c.parameterFile(typed)...)
	}
	for _, name := range slices.Sorted(maps.Keys(definition.Parameters)) {
		all = append(all, given{name: name, value: value.String(definition.Parameters[name])})
	}
	for _, g := range all {
		i := slices.IndexFunc(declared, func(p *template.Parameter) bool { return p.Name == g.name })
		if i < 0 {
			c.fail(g.namePos, source.Suggest(g.name, namesOf(c.parameters)), "the template has no parameter %q", g.name)
			continue
		}
		declared[i].Given, declared[i].GivenAt = g.value.SecretIf(declared[i].Hidden), g.from
	}
}

const parameterForms = `write [{"ParameterKey": "Name", "ParameterValue": "value"}], ["Name=value"] or {"Name": "value"}`

// parameterFile reads any of the forms that the AWS CLI takes.
func (c *compiler) parameterFile(typed string) []given {
	path, data, ok := c.readTyped(typed, "the parameter file")
	if !ok {
		return nil
	}
	top, problems := source.ParseText(path, data, nil)
	c.report(problems...)
	switch {
	case top == nil || top.Kind == value.KindUnknown:
	case top.Kind == value.KindNull:
		c.fail(top.Pos, "write [] if every parameter is to have its default", "the parameter file is empty")
	case top.Kind == value.KindList:
		return c.givenList(top)
	case top.Kind != value.KindMap:
		c.fail(top.Pos, parameterForms, "a parameter file must be a list or a map, not %s", top.Kind)
	case c.isSection(top, versionKey) || c.isSection(top, "Resources"):
		c.fail(top.Pos, "a template goes after -t", "this is a template, not a parameter file")
	case c.isSection(top, "parameters") || c.isSection(top, "parameter_defaults") || c.isSection(top, "resource_registry"):
		c.fail(top.Pos, parameterForms, "this is a Heat environment, which a CloudFormation template cannot use")
	case c.isSection(top, "Parameters") || c.isSection(top, "Tags"):
		return c.givenConfiguration(top)
	default:
		return c.givenMap(top)
	}
	return nil
}

// isSection reports whether a parameter file has a key that is not one of the template's parameters.
func (c *compiler) isSection(top *source.Node, key string) bool {
	section := top.Get(key)
	return section != nil && (c.parameters[key] == nil || section.Kind == value.KindMap)
}

// givenConfiguration reads CodePipeline's form, or what `create-stack --cli-input-json` takes.
func (c *compiler) givenConfiguration(top *source.Node) []given {
	for _, pair := range top.Pairs {
		hint := "remove it"
		if pair.Key == "Tags" {
			hint = "give the stack's tags with --tags"
		}
		if pair.Key != "Parameters" && !pair.Value.Value().IsZero() {
			c.fail(pair.KeyPos, hint, "%s is not supported in a parameter file: only Parameters has an effect", pair.Key)
		}
	}
	section := top.Get("Parameters")
	if section != nil && section.Kind == value.KindList {
		return c.givenList(section)
	}
	return c.givenMap(section)
}

func (c *compiler) givenMap(node *source.Node) []given {
	var all []given
	for _, pair := range c.pairs(node, "Parameters") {
		all = append(all, c.givenValue(pair.Key, pair.KeyPos, pair.Value))
	}
	return all
}

func (c *compiler) givenValue(name string, namePos source.Pos, node *source.Node) given {
	if absent(node) {
		c.fail(namePos, `write "" for empty text, or remove the entry to use the default`, "parameter %q is given no value", name)
		return given{name, value.Unknown(), namePos, namePos}
	}
	return given{name, node.Value(), namePos, node.Pos}
}

func (c *compiler) givenList(list *source.Node) []given {
	var all []given
	lines := map[string]int{}
	for _, item := range list.Items {
		g, ok := c.givenItem(item)
		if !ok {
			continue
		}
		if first, repeated := lines[g.name]; repeated {
			c.report(source.Warnf(g.namePos, "this parameter repeats the one on line %d, and replaces it", first))
		}
		all, lines[g.name] = append(all, g), g.namePos.Line
	}
	return all
}

func (c *compiler) givenItem(item *source.Node) (given, bool) {
	if name, text, ok := strings.Cut(item.Scalar.Str(), "="); ok {
		if name == "ParameterKey" && c.parameters[name] == nil {
			c.fail(item.Pos, parameterForms, "ParameterKey=...,ParameterValue=... is the form for a command line, not for a file")
			return given{}, false
		}
		return given{strings.TrimSpace(name), value.String(text), item.Pos, item.Pos}, true
	}
	if item.Kind != value.KindMap {
		c.fail(item.Pos, parameterForms, "this entry does not give a parameter a value")
		return given{}, false
	}
	if !c.fields(item, item.Pos, "a parameter's entry", "ParameterKey", "ParameterValue", "UsePreviousValue", "ResolvedValue") {
		return given{}, false
	}
	name, ok := c.text(item, "ParameterKey")
	if !ok {
		return given{}, false
	}
	namePos := item.Get("ParameterKey").Pos
	if resolved, _ := c.text(item, "ResolvedValue"); resolved != "" {
		c.fail(item.Locate("ResolvedValue"), "remove it", "ResolvedValue is not supported: an SSM parameter is read anew by each run")
	}
	if previous, ok := c.text(item, "UsePreviousValue"); ok && !strings.EqualFold(previous, "false") {
		c.fail(item.Locate("UsePreviousValue"), "give its ParameterValue, or leave out -t and -e to keep every stored value and change some with -p",
			"UsePreviousValue is not supported: the files that you give are the whole definition")
		return given{name, value.Unknown(), namePos, namePos}, true
	}
	return c.givenValue(name, namePos, item.Get("ParameterValue")), true
}
