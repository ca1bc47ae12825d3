package resource

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/value"
)

// Coerce checks properties as a template wrote them, and returns them with the
// declared types and current names. What is wrong becomes unknown.
func (s *Schema) Coerce(written value.Value) (value.Value, []Problem) {
	if s.Placeholder {
		return value.Map(), nil
	}
	if written.IsUnknown() {
		entries := make([]value.Entry, len(s.Properties))
		for i, p := range s.Properties {
			entries[i] = value.Entry{Key: p.Name, Value: value.Unknown()}
		}
		return value.Map(entries...), nil
	}
	c := coercion{owner: s.Name, open: s.Open, partial: s.Partial}
	top := Property{Type: Map, Fields: append([]Property{}, s.Properties...)}
	properties := c.coerce(&top, written, nil)
	if s.Validate != nil && properties.Kind() == value.KindMap {
		c.problems = append(c.problems, s.Validate(s.WithDefaults(properties))...)
	}
	return properties, c.problems
}

// Coerce converts one value to the property's type.
func (p *Property) Coerce(v value.Value) (value.Value, []Problem) {
	var c coercion
	v = c.coerce(p, v, []string{p.Name})
	return v, c.problems
}

type coercion struct {
	owner         string
	open, partial bool
	problems      []Problem
}

func (c *coercion) fail(path []string, hint, format string, args ...any) value.Value {
	c.problems = append(c.problems, Problem{Path: slices.Clone(path), Message: fmt.Sprintf(format, args...), Hint: hint})
	return value.Unknown()
}

func describe(path []string) string {
	if len(path) == 0 {
		return "properties"
	}
	return fmt.Sprintf("property %q", strings.Join(path, "."))
}

func (c *coercion) coerce(p *Property, v value.Value, path []string) value.Value {
	if v.IsNull() {
		v = p.forNull()
	}
	v = v.SecretIf(p.Secret)
	if p.Refused != "" && !v.IsZero() && !value.Equal(v, value.Of(p.Default)) {
		return c.fail(path, p.Refused, "%s of %s is not supported", describe(path), c.owner)
	}
	if v.IsUnknown() {
		return v
	}
	converted, ok := p.Type.convert(v)
	if !ok {
		return c.fail(path, p.Type.hint(v), "%s must be %s, not %s", describe(path), p.Type.withArticle(), found(v))
	}
	v = converted.SecretIf(v.IsSecret())
	switch {
	case p.Fields != nil:
		v = c.fields(p.Fields, v, path)
	case p.Items != nil:
		items := v.Items()
		for i, item := range items {
			items[i] = c.coerce(p.Items, item, append(path, strconv.Itoa(i)))
		}
		v = value.List(items...)
	case p.Values != nil:
		entries := v.Entries()
		for i, entry := range entries {
			entries[i].Value = c.coerce(p.Values, entry.Value, append(path, entry.Key))
		}
		v = value.Map(entries...)
	}
	return c.constrain(p, v, path)
}

func found(v value.Value) string {
	if v.Kind() == value.KindList || v.Kind() == value.KindMap {
		return v.Kind().String()
	}
	return v.String()
}

func (c *coercion) constrain(p *Property, v value.Value, path []string) value.Value {
	if v.HasUnknown() {
		return v
	}
	if p.Allowed != nil && !slices.ContainsFunc(p.Allowed, func(a any) bool { return value.Equal(v, value.Of(a)) }) {
		choices := make([]string, len(p.Allowed))
		for i, allowed := range p.Allowed {
			choices[i] = fmt.Sprint(allowed)
		}
		hint := source.Suggest(value.Text(v), choices)
		if hint == "" || v.IsSecret() {
			hint = "choose from: " + strings.Join(choices, ", ")
		}
		return c.fail(path, hint, "%s cannot be %s", describe(path), v)
	}
	if p.Check != nil && !value.Equal(v, value.String("")) {
		if err := p.Check(v); err != nil {
			return c.fail(path, "", "%s cannot be %s: %s", describe(path), found(v), value.Redact(err.Error(), v))
		}
	}
	return v
}

func (c *coercion) fields(fields []Property, v value.Value, path []string) value.Value {
	var entries []value.Entry
	spelling := map[string]string{}
	for key, item := range v.All() {
		i := slices.IndexFunc(fields, func(p Property) bool { return p.Name == key || slices.Contains(p.OldNames, key) })
		if i < 0 {
			entries = append(entries, c.undeclared(fields, value.Entry{Key: key, Value: item}, path)...)
			continue
		}
		name := fields[i].Name
		if other, twice := spelling[name]; twice {
			if item.IsZero() {
				continue
			}
			if !v.Get(other).IsZero() {
				c.fail(append(path, key), fmt.Sprintf("keep only %q", name), "%q and %q are the same property", other, key)
			}
		}
		spelling[name] = key
		entries = append(entries, value.Entry{Key: name, Value: c.coerce(&fields[i], item, append(path, key))})
	}
	for _, p := range fields {
		if _, given := spelling[p.Name]; p.Required && !given {
			c.fail(path, "", "%s needs %s", c.owner, describe(append(path, p.Name)))
			entries = append(entries, value.Entry{Key: p.Name, Value: value.Unknown()})
		}
	}
	return value.Map(entries...)
}

// undeclared returns the entry if the type takes it all the same.
func (c *coercion) undeclared(fields []Property, entry value.Entry, path []string) []value.Entry {
	at, hint := append(slices.Clip(path), entry.Key), source.Suggest(entry.Key, names(fields))
	switch {
	case c.open && len(path) == 0:
		return []value.Entry{entry}
	case c.partial:
		c.fail(at, cmp.Or(hint, "`anneal types "+c.owner+"` lists those that are"), "%s of %s is unknown or not supported", describe(at), c.owner)
	default:
		c.fail(at, hint, "%s has no %s", c.owner, describe(at))
	}
	return nil
}

func names(properties []Property) []string {
	names := make([]string, len(properties))
	for i, p := range properties {
		names[i] = p.Name
	}
	return names
}

// forNull is what an explicit null means: the default, else the type's zero.
func (p *Property) forNull() value.Value {
	if p.Default != nil {
		return value.Of(p.Default)
	}
	switch p.Type {
	case String:
		return value.String("")
	case Integer, Number:
		return value.Int(0)
	case Boolean:
		return value.Bool(false)
	case List:
		return value.List()
	case Map:
		return value.Map()
	default:
		return value.Null
	}
}

func (t DataType) withArticle() string {
	if t == Integer {
		return "an integer"
	}
	return "a " + string(t)
}

func (t DataType) hint(v value.Value) string {
	switch {
	case t == String && v.Kind() == value.KindFloat:
		return "put it in quotes"
	case t == List && v.Kind() != value.KindMap:
		return "put it in brackets to make a list of one"
	case t == Boolean:
		return "write true or false"
	default:
		return ""
	}
}

func (t DataType) convert(v value.Value) (value.Value, bool) {
	kind := v.Kind()
	switch t {
	case String:
		return value.String(value.Text(v)), kind == value.KindString || kind == value.KindInt || kind == value.KindBool
	case Integer, Number:
		return toNumber(v, t == Integer)
	case Boolean:
		text := strings.ToLower(value.Text(v))
		return value.Bool(text == "true"), text == "true" || text == "false"
	case List:
		return v, kind == value.KindList
	case Map:
		return v, kind == value.KindMap
	default:
		return v, true
	}
}

func toNumber(v value.Value, whole bool) (value.Value, bool) {
	text := strings.TrimSpace(value.Text(v))
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value.Int(n), true
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsInf(f, 0) || math.IsNaN(f):
		return v, false
	case whole:
		return value.Int(int64(f)), v.IsNumber() && math.Abs(f) < math.MaxInt64 // Heat drops a number's fraction, but not a string's
	default:
		return value.Float(f), true
	}
}

// Between returns a Check that a number lies within bounds.
func Between(low, high float64) func(value.Value) error {
	return func(v value.Value) error {
		if v.Float() < low || v.Float() > high {
			return fmt.Errorf("it must be from %v to %v", low, high)
		}
		return nil
	}
}

// AtLeast returns a Check that a number is not below a bound.
func AtLeast(low float64) func(value.Value) error {
	return func(v value.Value) error {
		if v.Float() < low {
			return fmt.Errorf("it must be at least %v", low)
		}
		return nil
	}
}
