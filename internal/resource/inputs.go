package resource

import (
	"slices"

	"anneal/internal/value"
)

// WithDefaults fills in the defaults of coerced properties, at every depth.
func (s *Schema) WithDefaults(properties value.Value) value.Value {
	return withDefaults(&Property{Fields: s.Properties}, properties)
}

func withDefaults(p *Property, v value.Value) value.Value {
	switch {
	case p.Items != nil:
		return v.Transform(func(item value.Value) value.Value { return withDefaults(p.Items, item) })
	case p.Fields == nil || v.Kind() != value.KindMap:
		return v
	}
	entries := v.Entries()
	for i := range p.Fields {
		field := &p.Fields[i]
		switch {
		case v.Has(field.Name):
			entries = put(entries, field.Name, withDefaults(field, v.Get(field.Name)))
		case field.Default != nil:
			entries = append(entries, value.Entry{Key: field.Name, Value: withDefaults(field, value.Of(field.Default))})
		}
	}
	return value.Map(entries...)
}

// put sets an entry that is there. Adding a second would leave every stored map twice its size.
func put(entries []value.Entry, key string, v value.Value) []value.Entry {
	entries[slices.IndexFunc(entries, func(e value.Entry) bool { return e.Key == key })].Value = v
	return entries
}

// Name is a place in a resource's properties that names another object.
type Name struct {
	Kind  string
	Value value.Value // a string, not empty
	Path  []value.Value
}

// ReplaceNames returns properties with each known name replaced by what resolve
// gives for it.
func (s *Schema) ReplaceNames(properties value.Value, resolve func(Name) value.Value) value.Value {
	return replaceNames(&Property{Fields: s.Properties}, properties, nil, resolve)
}

func (p *Property) mayName() bool {
	return p.Lookup != "" || p.LookupBy != nil || p.Items != nil || p.Fields != nil
}

func replaceNames(p *Property, v value.Value, path []value.Value, resolve func(Name) value.Value) value.Value {
	under := func(step value.Value) []value.Value { return append(slices.Clip(path), step) }
	switch {
	case p.Lookup != "" && v.Str() != "":
		return resolve(Name{Kind: p.Lookup, Value: v, Path: path})
	case p.Items != nil && v.Kind() == value.KindList:
		items := v.Items()
		for i, item := range items {
			items[i] = replaceNames(p.Items, item, under(value.Int(i)), resolve)
		}
		return value.List(items...)
	case p.Fields != nil && v.Kind() == value.KindMap:
		entries := v.Entries()
		for i := range p.Fields {
			field := &p.Fields[i]
			if !v.Has(field.Name) || !field.mayName() {
				continue
			}
			if field.LookupBy != nil {
				chosen := *field
				chosen.Lookup = field.LookupBy(v)
				field = &chosen
			}
			entries = put(entries, field.Name, replaceNames(field, v.Get(field.Name), under(value.String(field.Name)), resolve))
		}
		return value.Map(entries...)
	default:
		return v
	}
}
