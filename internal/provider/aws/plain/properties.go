package plain

import (
	"reflect"
	"slices"

	"anneal/internal/resource"
)

// These declare properties a few at a time, for slices.Concat to join. They carry
// no descriptions: each has the meaning that CloudFormation's reference gives it.

func declare(like resource.Property, names []string) []resource.Property {
	properties := make([]resource.Property, len(names))
	for i, name := range names {
		properties[i] = like
		properties[i].Name = name
	}
	return properties
}

// Text declares strings.
func Text(names ...string) []resource.Property {
	return declare(resource.Property{Type: resource.String}, names)
}

// Integer declares whole numbers.
func Integer(names ...string) []resource.Property {
	return declare(resource.Property{Type: resource.Integer}, names)
}

// Number declares numbers that may have a fraction.
func Number(names ...string) []resource.Property {
	return declare(resource.Property{Type: resource.Number}, names)
}

// Boolean declares booleans.
func Boolean(names ...string) []resource.Property {
	return declare(resource.Property{Type: resource.Boolean}, names)
}

// TextList declares lists of strings.
func TextList(names ...string) []resource.Property {
	return declare(resource.Property{Type: resource.List, Items: &resource.Property{Type: resource.String}}, names)
}

// TextMap declares maps of strings.
func TextMap(names ...string) []resource.Property {
	return declare(resource.Property{Type: resource.Map, Values: &resource.Property{Type: resource.String}}, names)
}

// Document declares policies, which are written as a map or as JSON text. See api.Document.
func Document(names ...string) []resource.Property {
	return declare(resource.Property{Type: resource.Any}, names)
}

// Struct declares a map with these fields.
func Struct(name string, fields ...[]resource.Property) []resource.Property {
	return []resource.Property{{Name: name, Type: resource.Map, Fields: append([]resource.Property{}, slices.Concat(fields...)...)}}
}

// Structs declares a list of maps with these fields.
func Structs(name string, fields ...[]resource.Property) []resource.Property {
	return []resource.Property{{Name: name, Type: resource.List, Items: &Struct("", fields...)[0]}}
}

// Required makes properties required.
func Required(properties ...[]resource.Property) []resource.Property {
	return each(slices.Concat(properties...), func(p *resource.Property) { p.Required = true })
}

// InPlace declares properties that change in place with no step of their own.
func InPlace(properties ...[]resource.Property) []resource.Property {
	return each(slices.Concat(properties...), func(p *resource.Property) { p.OnChange = resource.Update })
}

// Default gives properties the value that AWS gives them when they are left out.
func Default(v any, properties []resource.Property) []resource.Property {
	return each(properties, func(p *resource.Property) { p.Default = v })
}

// OneOf declares a string with few possible values.
func OneOf(name string, allowed ...any) []resource.Property {
	return []resource.Property{{Name: name, Type: resource.String, Allowed: allowed}}
}

// Secret keeps properties out of plans and errors.
func Secret(properties []resource.Property) []resource.Property {
	return each(properties, func(p *resource.Property) { p.Secret = true })
}

func each(properties []resource.Property, change func(*resource.Property)) []resource.Property {
	properties = slices.Clone(properties)
	for i := range properties {
		change(&properties[i])
	}
	return properties
}

// Like declares the fields of one of the SDK's structs, at every depth, less the
// named ones. It suits a part of a template that api.Fill passes on as it is.
func Like[Struct any](except ...string) []resource.Property {
	return slices.DeleteFunc(shapeOf(reflect.TypeFor[Struct]()).Fields, func(p resource.Property) bool { return slices.Contains(except, p.Name) })
}

func shapeOf(t reflect.Type) *resource.Property {
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.Bool:
		return &resource.Property{Type: resource.Boolean}
	case reflect.Int32, reflect.Int64:
		return &resource.Property{Type: resource.Integer}
	case reflect.Float32, reflect.Float64:
		return &resource.Property{Type: resource.Number}
	case reflect.Slice:
		return &resource.Property{Type: resource.List, Items: shapeOf(t.Elem())}
	case reflect.Map:
		return &resource.Property{Type: resource.Map, Values: shapeOf(t.Elem())}
	case reflect.Struct:
		if t.PkgPath() == "time" {
			break
		}
		shape := &resource.Property{Type: resource.Map, Fields: []resource.Property{}}
		for field := range t.Fields() {
			if field.IsExported() {
				shape.Fields = append(shape.Fields, declare(*shapeOf(field.Type), []string{field.Name})...)
			}
		}
		return shape
	}
	return &resource.Property{Type: resource.String}
}

// Attributes declares attributes that no update changes, but one of a property of the same name.
func Attributes(names ...string) []resource.Attribute { return ChangingWith(nil, names...) }

// ChangingWith declares attributes that an update of the properties may change.
func ChangingWith(properties []string, names ...string) []resource.Attribute {
	attributes := make([]resource.Attribute, len(names))
	for i, name := range names {
		attributes[i] = resource.Attribute{Name: name, ChangesWith: properties}
	}
	return attributes
}
