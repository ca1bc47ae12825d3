package value

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Of converts what encoding/json decodes, and a few literals that declarations
// use. A Go map's keys come out sorted. Any other type is a programming error.
func Of(x any) Value {
	switch x := x.(type) {
	case nil:
		return Null
	case Value:
		return x
	case bool:
		return Bool(x)
	case int:
		return Int(x)
	case int64:
		return Int(x)
	case float64:
		return Float(x)
	case json.Number:
		return number(x)
	case string:
		return String(x)
	case []string:
		return listOf(x)
	case []any:
		return listOf(x)
	case map[string]string:
		return mapOf(x)
	case map[string]any:
		return mapOf(x)
	}
	panic(fmt.Sprintf("value: cannot convert a %T", x))
}

func number(text json.Number) Value {
	if n, err := text.Int64(); err == nil {
		return Int(n)
	}
	f, _ := text.Float64() // out of range gives an infinity, as in Python
	return Float(f)
}

func listOf[T any](xs []T) Value {
	items := make([]Value, len(xs))
	for i, x := range xs {
		items[i] = Of(x)
	}
	return List(items...)
}

func mapOf[T any](xs map[string]T) Value {
	entries := make([]Entry, 0, len(xs))
	for _, key := range slices.Sorted(maps.Keys(xs)) {
		entries = append(entries, Entry{key, Of(xs[key])})
	}
	return Map(entries...)
}

// Native returns v as plain Go data for a request body. It reveals secrets, and
// an unknown becomes nil.
func (v Value) Native() any {
	switch v.kind {
	case KindList:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = v.Index(i).Native()
		}
		return items
	case KindMap:
		fields := make(map[string]any, v.Len())
		for key, item := range v.All() {
			fields[key] = item.Native()
		}
		return fields
	case KindUnknown:
		return nil
	default:
		return v.data
	}
}

// Strings returns the text of each item of a list.
func (v Value) Strings() []string {
	texts := make([]string, v.Len())
	for i := range texts {
		texts[i] = v.Index(i).Str()
	}
	return texts
}
