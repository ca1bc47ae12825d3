//go:build differential

package differential

import (
	"iter"
	"maps"
	"slices"
)

// object is decoded JSON. Asking it for what it lacks gives a zero value.
type object map[string]any

func asObject(v any) object {
	if o, ok := v.(object); ok {
		return o
	}
	o, _ := v.(map[string]any)
	return o
}

func asList(v any) []any {
	list, _ := v.([]any)
	return list
}

func (o object) child(key string) object { return asObject(o[key]) }

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

func (o object) sorted() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for _, key := range slices.Sorted(maps.Keys(o)) {
			if !yield(key, o[key]) {
				return
			}
		}
	}
}

func mapList(list []any, f func(any) any) []any {
	result := make([]any, len(list))
	for i, item := range list {
		result[i] = f(item)
	}
	return result
}
