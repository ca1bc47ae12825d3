package engine

import (
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Some objects, such as boot configurations, are referred to by id and used for
// their content. An object that embeds one holds the content among its inputs,
// so it changes when that does, and not when only the id does.

// offerContent makes the content of the node's object available under its reference.
func (t *tree) offerContent(n *node) {
	if attribute := n.typ.Schema().Content; attribute != "" && n.reference.Identity() != nil {
		t.contents.Store(n.reference.Identity(), n.attributes.Get(attribute))
	}
}

func (t *tree) content(id value.Value) value.Value {
	if content, found := t.contents.Load(id.Identity()); found {
		return content.(value.Value)
	}
	return id
}

// embed puts content in the place of ids, and checks what could not be checked without it.
func (s *scope) embed(inputs value.Value) value.Value {
	schema := s.node.typ.Schema()
	if schema.Embed == nil {
		return inputs
	}
	inputs = schema.Embed(inputs, s.tree.content)
	if schema.Validate != nil {
		s.reportProblems(schema.Validate(inputs))
	}
	return inputs
}

// embedStored is embed with the content that an object was made with.
func embedStored(schema *resource.Schema, inputs, stored value.Value) value.Value {
	if schema.Embed == nil {
		return inputs
	}
	return fillUnknowns(schema.Embed(inputs, func(value.Value) value.Value { return value.Unknown() }), stored)
}

func fillUnknowns(v, from value.Value) value.Value {
	switch {
	case v.IsUnknown():
		return from
	case !v.HasUnknown():
		return v
	case v.Kind() == value.KindList:
		items := v.Items()
		for i, item := range items {
			items[i] = fillUnknowns(item, from.Index(i))
		}
		return value.List(items...)
	}
	for key, item := range v.All() {
		if filled := fillUnknowns(item, from.Get(key)); filled.IsNull() && !from.Has(key) {
			v = v.Without(key)
		} else {
			v = v.With(key, filled)
		}
	}
	return v
}
