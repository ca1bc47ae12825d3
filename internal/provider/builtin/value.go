package builtin

import (
	"anneal/internal/resource"
	"anneal/internal/value"
)

type plainValue struct{}

var valueTypes = map[string]resource.DataType{
	"string": resource.String, "number": resource.Number, "boolean": resource.Boolean,
	"comma_delimited_list": resource.List, "json": resource.Map,
}

var valueSchema = resource.Schema{
	Name: "OS::Heat::Value",
	Doc:  "Gives a name to a computed value.",
	Properties: []resource.Property{
		{Name: "value", Doc: "Any value.", Type: resource.Any, Required: true, OnChange: resource.Update},
		{
			Name: "type", Doc: "The parameter type to convert the value to.", Type: resource.String, OnChange: resource.Update,
			Allowed: []any{"string", "number", "comma_delimited_list", "json", "boolean"},
		},
	},
	Attributes: []resource.Attribute{{Name: "value", Doc: "The value, converted."}, showAttribute},
	Validate: func(inputs value.Value) []resource.Problem {
		_, problems := convertValue(inputs)
		return problems
	},
}

func (plainValue) Schema() *resource.Schema { return &valueSchema }

func (plainValue) Attributes(obj resource.Object, _ resource.Place) value.Value {
	v, _ := convertValue(obj.Inputs) // Validate has reported any problem
	return value.Null.With("value", v)
}

func convertValue(inputs value.Value) (value.Value, []resource.Problem) {
	v, typeName := inputs.Get("value"), inputs.Get("type")
	if typeName.IsUnknown() {
		return value.Unknown().SecretIf(v.HasSecret()), nil
	}
	dataType, typed := valueTypes[typeName.Str()]
	if !typed {
		return v, nil
	}
	return (&resource.Property{Name: "value", Type: dataType}).Coerce(v)
}
