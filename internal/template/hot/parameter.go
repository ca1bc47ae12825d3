package hot

import (
	"fmt"
	"maps"
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

var parameterKeys = keySince{
	"type": icehouse, "label": icehouse, "description": icehouse, "default": icehouse, "hidden": icehouse,
	"constraints": icehouse, "immutable": icehouse, "schema": icehouse, "tags": queens,
}

// schema is what a parameter accepts.
type schema struct {
	kind        parameterType
	hidden      bool
	constraints []constraint
}

func (d *builder) parameter(pair source.Pair, given settings) *template.Parameter {
	node := pair.Value
	p := &template.Parameter{
		Name: pair.Key, Description: prose(node.Get("description")), Pos: pair.KeyPos,
		Hidden: !node.Get("hidden").Value().IsZero(), Immutable: !node.Get("immutable").Value().IsZero(),
		Given: d.merged(given[pair.Key], pair), GivenAt: given[pair.Key].pos,
	}
	s, ok := d.schema(pair, p)
	if !ok {
		p.Default = value.Unknown()
		p.Convert = func(value.Value, bool) (value.Value, error) { return value.Unknown().SecretIf(p.Hidden), nil }
		return p
	}
	p.Convert = s.convert

	override, overridden := d.environment.defaults[p.Name]
	if written := node.Get("default"); written != nil {
		p.Default, p.DefaultAt = written.Value(), written.Pos
		d.checkDefault(p, s, d.top && p.Given.IsNull() && !overridden)
	}
	if overridden {
		p.Default, p.DefaultAt = d.merged(override, pair), override.pos
	}
	p.Given, p.Default = p.Given.SecretIf(p.Hidden && !p.Given.IsNull()), p.Default.SecretIf(p.Hidden && !p.Default.IsNull())
	return p
}

func (d *builder) schema(pair source.Pair, p *template.Parameter) (*schema, bool) {
	node := pair.Value
	if !d.definition(pair, "parameter", "type", parameterKeys) || node.Get("type") == nil {
		return nil, false
	}
	d.items(node.Get("tags"), "tags")
	name := node.Get("type").Value()
	kind, ok := parameterTypes[name.Str()]
	if !ok {
		d.report(template.Diagnose(node.Get("type").Pos, undeclared("parameter type", name, slices.Collect(maps.Keys(parameterTypes)))))
		return nil, false
	}
	s := &schema{kind: kind, hidden: p.Hidden}
	for _, written := range d.items(node.Get("constraints"), "constraints") {
		switch c, ok := d.constraint(written, name.Str()); {
		case c.lookup != "":
			p.Lookups = append(p.Lookups, c.lookup)
		case ok:
			s.constraints = append(s.constraints, c)
		}
	}
	return s, true
}

// checkDefault checks the template's own default. Heat holds even an unused one
// to the constraints, custom ones apart, but lets it be of the wrong type.
func (d *builder) checkDefault(p *template.Parameter, s *schema, used bool) {
	if p.Default.IsNull() {
		return
	}
	plain := *s
	plain.constraints = slices.DeleteFunc(slices.Clone(s.constraints), func(c constraint) bool { return c.custom })
	_, err := plain.convert(p.Default, false)
	if err == nil {
		return
	}
	problem := callSite{name: fmt.Sprintf("the default of parameter %q", p.Name), pos: p.DefaultAt}.diagnose(err)
	if used || len(plain.constraints) > 0 {
		p.Default = value.Unknown()
	} else {
		problem.Severity = source.Warning
	}
	d.report(problem)
}

func (s *schema) convert(v value.Value, nested bool) (value.Value, error) {
	v = v.SecretIf(s.hidden)
	if v.IsUnknown() {
		return v, nil
	}
	coerce := s.kind.fromUser
	if nested {
		coerce = s.kind.fromProperty
	}
	converted, err := coerce(v)
	if err != nil {
		return value.Null, orHint(err, "")
	}
	converted = converted.SecretIf(v.IsSecret())
	for _, c := range s.constraints {
		if err := c.check(converted); err != nil {
			return value.Null, err
		}
	}
	return converted, nil
}

func (d *builder) checkParameterGroups(section *source.Node) {
	if section.Value().IsZero() {
		return
	}
	grouped := names{}
	for _, group := range d.items(section, "parameter_groups") {
		if group.Get("parameters").Value().IsNull() {
			d.report(source.Errorf(group.Pos, "a parameter group must be a map with a list of parameters"))
		}
		for _, item := range d.items(group.Get("parameters"), "a group's parameters") {
			name := item.Value()
			if err := d.parameterNames.check("parameter", name); err != nil && pseudoParameters[name.Str()] == nil {
				d.report(template.Diagnose(item.Pos, err))
			} else if grouped[name.Str()] {
				d.report(source.Errorf(item.Pos, "parameter %s is already in a group", name).WithHint("list it once"))
			}
			grouped[name.Str()] = true
		}
	}
}
