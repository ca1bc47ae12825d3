package hot

import (
	"errors"
	"fmt"
	"strings"

	"anneal/internal/value"
)

// parameterType coerces a value that is not wholly unknown. What a user gives
// goes straight to the parameter. A property of a nested stack's resource is first
// held to the stricter rules for properties, by which null is the zero value.
type parameterType struct{ fromUser, fromProperty pureFunc }

const (
	typeString  = "string"
	typeNumber  = "number"
	typeBoolean = "boolean"
	typeList    = "comma_delimited_list"
	typeJSON    = "json"
)

var parameterTypes = map[string]parameterType{
	typeString:  {toString, property(value.String(""), toString, value.KindString, value.KindInt, value.KindBool)},
	typeNumber:  {toNumber, property(value.Int(0), toNumber, value.KindInt, value.KindFloat, value.KindString, value.KindBool)},
	typeBoolean: {toBoolean, property(value.Bool(false), trueOrFalse, value.KindBool, value.KindString)},
	typeList:    {toList, property(value.List(), rejoined, value.KindList, value.KindString)},
	typeJSON:    {toJSON, property(value.Map(), toJSON, value.KindMap, value.KindList, value.KindString)},
}

func property(zero value.Value, coerce pureFunc, kinds ...value.Kind) pureFunc {
	return func(v value.Value) (value.Value, error) {
		if v.IsNull() {
			return zero, nil
		}
		if err := want(v, "the value", kinds...); err != nil {
			return value.Null, err
		}
		return coerce(v)
	}
}

func toString(v value.Value) (value.Value, error) { return str(v), nil }

// str is Python's, except that an unknown keeps its identity.
func str(v value.Value) value.Value {
	switch {
	case v.IsUnknown():
		return v
	case v.HasUnknown():
		return unknownFrom(v)
	}
	return value.String(value.Text(v)).SecretIf(v.HasSecret())
}

func toNumber(v value.Value) (value.Value, error) {
	if v.IsNumber() || v.Kind() == value.KindBool { // to Python, True is a number
		return v, nil
	}
	if n, ok := value.ParseNumber(v.Str()); ok {
		return n, nil
	}
	return value.Null, fmt.Errorf("%s is not a number", v)
}

func toBoolean(v value.Value) (value.Value, error) {
	switch strings.ToLower(strings.TrimSpace(value.Text(v))) {
	case "1", "t", "true", "on", "y", "yes":
		return value.Bool(true), nil
	case "0", "f", "false", "off", "n", "no":
		return value.Bool(false), nil
	}
	return value.Null, mistakef("write true or false", "%s is not a boolean", v)
}

func trueOrFalse(v value.Value) (value.Value, error) {
	if text := strings.ToLower(value.Text(v)); text == "true" || text == "false" {
		return value.Bool(text == "true"), nil
	}
	return value.Null, mistakef("write true or false", "%s is not a boolean", v)
}

func toList(v value.Value) (value.Value, error) {
	switch {
	case v.Kind() == value.KindList:
		return v.Transform(str), nil
	case v.Kind() != value.KindString:
		return value.Null, orHint(want(v, "the value", value.KindList, value.KindString), "quote it, or put it in brackets")
	case v.Str() == "":
		return value.List(), nil
	}
	return split(value.String(","), v)
}

// rejoined passes a list as Heat does, joined with commas and split again. An
// item that holds a comma is cut in two, and an unknown one is taken to hold none.
func rejoined(v value.Value) (value.Value, error) {
	if v.Kind() == value.KindString {
		return toList(v)
	}
	items := v.Items()
	if v.Index(0).Kind() == value.KindMap {
		if err := wantEach(v, "each item", value.KindMap); err != nil || v.HasUnknown() {
			return unknownFrom(v), err
		}
		items = memberFields(items)
	} else if err := wantEach(v, "each item", value.KindString, value.KindNull); err != nil {
		return value.Null, orHint(err, "quote it")
	}
	if len(items) == 1 && items[0].IsZero() {
		return value.List(), nil
	}
	var parts []value.Value
	for _, item := range items {
		if item.IsUnknown() {
			parts = append(parts, item)
			continue
		}
		pieces, err := split(value.String(","), printed(item))
		if err != nil {
			return value.Null, err
		}
		parts = append(parts, pieces.Items()...)
	}
	return value.List(parts...), nil
}

// memberFields flattens maps to the form that Fn::MemberListToMap reads.
func memberFields(members []value.Value) []value.Value {
	var fields []value.Value
	for i, member := range members {
		for key, item := range member.All() {
			fields = append(fields, value.String(fmt.Sprintf(".member.%d.%s=%s", i, key, value.Text(item))).SecretIf(item.HasSecret()))
		}
	}
	return fields
}

func toJSON(v value.Value) (value.Value, error) {
	if v.Str() == "" {
		return v, nil
	}
	parsed, err := value.ParseJSON([]byte(v.Str()))
	switch {
	case err == nil:
		return parsed, nil
	case v.IsSecret(): // the parser's message quotes the text
		return value.Null, errors.New("the value is not valid JSON")
	}
	return value.Null, fmt.Errorf("the value is not valid JSON: %w", err)
}
