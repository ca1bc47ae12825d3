package heat

import (
	"cmp"

	"anneal/internal/engine"
	"anneal/internal/value"
)

var parameterTypes = map[string]string{
	"string": "String", "number": "Number", "boolean": "Boolean", "json": "Json", "comma_delimited_list": "CommaDelimitedList",
}

// validate describes the caller's own submission, so nothing in it is masked.
func (c *call) validate() error {
	s, err := c.submission()
	if err != nil {
		return err
	}
	definition := blank(c.PublicURL)
	if err := s.layOver(definition); err != nil {
		return err
	}
	e := c.Gate.NewEngine(c.caller.Scope, nil)
	outline, diagnostics := engine.Study(c.ctx, e.Catalog, e.Compile, definition)
	if diagnostics.HasErrors() {
		return invalid(definition, diagnostics)
	}
	body, env := describeTemplate(outline, c.flag("show_nested", false)), environment(definition, nil)
	registry := env.Get("resource_registry")
	for _, r := range outline.Resources() {
		if s.Get("files").Has(r.Type) {
			registry = registry.With(r.Type, value.String(r.Type))
		}
	}
	body["Environment"] = env.With("resource_registry", registry)
	return c.ok(body)
}

func describeTemplate(outline *engine.Outline, deep bool) object {
	t, parameters := outline.Template(), object{}
	for _, p := range t.Parameters {
		written := t.Source.Get("parameters").Get(p.Name).Value()
		described := object{
			"Type": parameterTypes[written.Get("type").Str()], "Description": p.Description,
			"Label": cmp.Or(written.Get("label").Str(), p.Name), "NoEcho": value.Bool(p.Hidden).String(),
		}
		if !p.Default.IsNull() {
			described["Default"] = p.Default.Reveal()
		}
		if v, given := outline.Parameter(p); given && !v.HasUnknown() {
			described["Value"] = v.Reveal()
		}
		if written.Has("tags") {
			described["Tags"] = written.Get("tags")
		}
		for _, constraint := range written.Get("constraints").Items() {
			describeConstraint(described, constraint)
		}
		parameters[p.Name] = described
	}
	body := object{"Description": cmp.Or(t.Description, noDescription), "Parameters": parameters}
	if groups := t.Source.Get("parameter_groups").Value(); !groups.IsZero() {
		body["ParameterGroups"] = groups
	}
	if nested := describeNested(outline); deep && len(nested) > 0 {
		body["NestedParameters"] = nested
	}
	return body
}

// describeNested describes each nested stack, and a group by its first member.
func describeNested(outline *engine.Outline) object {
	nested := object{}
	for _, r := range outline.Resources() {
		name := r.Address.Name()
		for r.Inner != nil && r.Inner.Template() == nil && len(r.Inner.Resources()) > 0 {
			r = r.Inner.Resources()[0]
		}
		if r.Inner != nil && r.Inner.Template() != nil {
			described := describeTemplate(r.Inner, true)
			described["Type"], nested[name] = r.Type, described
		}
	}
	return nested
}

func describeConstraint(described object, constraint value.Value) {
	for name, v := range map[string]value.Value{
		"MinLength": constraint.Get("length").Get("min"), "MaxLength": constraint.Get("length").Get("max"),
		"MinValue": constraint.Get("range").Get("min"), "MaxValue": constraint.Get("range").Get("max"),
		"Step": constraint.Get("modulo").Get("step"), "Offset": constraint.Get("modulo").Get("offset"),
		"AllowedValues": constraint.Get("allowed_values"), "AllowedPattern": constraint.Get("allowed_pattern"),
		"CustomConstraint": constraint.Get("custom_constraint"), "ConstraintDescription": constraint.Get("description"),
	} {
		if !v.IsNull() {
			described[name] = v
		}
	}
}
