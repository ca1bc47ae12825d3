package plain

import (
	"cmp"
	"context"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// ValueSpecs is the property whose keys are sent as they are.
const ValueSpecs = "value_specs"

// Edit is an update that is about to be sent.
type Edit struct {
	resource.Object
	Change  resource.Change
	Current value.Value // the object as the cloud has it
	Fields  value.Value // what is to be sent
}

// Touches reports whether any of the properties is being changed.
func (e Edit) Touches(properties ...string) bool {
	return slices.ContainsFunc(properties, func(p string) bool { return slices.Contains(e.Change.Properties, p) })
}

// Shorten fits a generated name to a limit as Heat does. It keeps the end, which
// is the part that makes it unique.
func Shorten(name string, limit int) string {
	letters := []rune(name)
	if len(letters) <= limit {
		return name
	}
	return string(letters[:2]) + "-" + string(letters[len(letters)-limit+3:])
}

const longestName = 255

// fields describes the whole object in the service's words.
func (t *Type) fields(obj resource.Object) value.Value {
	fields := t.translate(&resource.Property{Fields: t.Declared.Properties}, obj.Inputs.Without(t.Unsent...).Without(t.Parent, ValueSpecs))
	if t.Declared.Property("name") != nil {
		name := obj.Inputs.Get("name")
		if name.IsNull() {
			name = value.String(Shorten(obj.Name, longestName))
		}
		fields = fields.With("name", name)
	}
	fields = value.Map(append(fields.Entries(), obj.Inputs.Get(ValueSpecs).Entries()...)...)
	if t.Shape != nil {
		fields = t.Shape(obj.Inputs, fields)
	}
	return t.Marking.Put(fields, obj.Marker)
}

func (t *Type) translate(p *resource.Property, v value.Value) value.Value {
	if p.Items != nil {
		items := slices.DeleteFunc(v.Items(), isBlank)
		return value.List(items...).Transform(func(item value.Value) value.Value { return t.translate(p.Items, item) })
	}
	if p.Fields == nil {
		return v
	}
	var entries []value.Entry
	for i, field := range p.Fields {
		if item := v.Get(field.Name); !isBlank(item) {
			entries = append(entries, value.Entry{Key: t.fieldFor(field.Name), Value: t.translate(&p.Fields[i], item)})
		}
	}
	return value.Map(entries...)
}

func isBlank(v value.Value) bool { return v.IsNull() || value.Equal(v, value.String("")) }

func (t *Type) fieldFor(property string) string { return cmp.Or(t.Rename[property], property) }

func (t *Type) changedFields(ctx context.Context, edit Edit) (value.Value, error) {
	wanted := t.fields(edit.Object)
	var names []string
	for _, property := range edit.Change.Properties {
		switch {
		case property == ValueSpecs && slices.Contains(edit.Change.Repairs, property):
			names = append(names, differing(edit.Inputs.Get(ValueSpecs), edit.Change.Before.Get(ValueSpecs)).Keys()...)
		case property == ValueSpecs:
			names = append(names, edit.Inputs.Get(ValueSpecs).Keys()...)
			// Of a key that went, we know the default only if it is a field of ours.
			for _, key := range edit.Change.Before.Get(ValueSpecs).Keys() {
				if _, known := t.Reset[key]; known || wanted.Has(key) {
					names = append(names, key)
				}
			}
		case !slices.Contains(t.Unsent, property):
			names = append(names, t.fieldFor(property))
		}
	}
	for _, name := range names {
		if wanted.Has(name) {
			edit.Fields = edit.Fields.With(name, wanted.Get(name))
		} else if edit.Current.Has(name) { // else the cloud lacks the extension, and has nothing to reset
			edit.Fields = edit.Fields.With(name, value.Of(t.Reset[name]))
		}
	}
	fields := edit.Fields
	if t.Amend != nil {
		var err error
		if fields, err = t.Amend(ctx, edit); err != nil {
			return value.Null, err
		}
	}
	return differing(fields, edit.Current), nil
}

// differing returns the fields that the object does not hold already.
func differing(fields, current value.Value) value.Value {
	return value.Map(slices.DeleteFunc(fields.Entries(), func(e value.Entry) bool { return holds(current.Get(e.Key), e.Value) })...)
}

// holds reports whether a field is surely as wanted. A map to which the service
// has added keys is not: one of them may be a key that the template has dropped.
func holds(held, wanted value.Value) bool {
	empty := wanted.IsZero() && wanted.Kind() != value.KindBool && !wanted.IsNumber()
	return value.Equal(held, wanted) || empty && held.IsNull()
}

// MetadataText returns an item of metadata as services keep it: what is not text becomes JSON.
func MetadataText(item value.Value) value.Value {
	if item.Kind() == value.KindString {
		return item
	}
	return value.String(value.PythonJSON(item, false)).SecretIf(item.HasSecret())
}
