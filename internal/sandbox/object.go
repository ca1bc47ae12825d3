package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// An object is a JSON object. Keys that start with "_" are never shown to a
// client. A stored object is immutable: change a copy, made by with.
type object map[string]any

func (o object) id() string { return o.text("id") }

func (o object) has(key string) bool {
	_, present := o[key]
	return present
}

func (o object) text(key string) string { return textOf(o[key]) }

func (o object) flag(key string) bool { return o[key] == true }

func (o object) number(key string) int {
	n, _ := strconv.Atoi(o.text(key))
	return n
}

func (o object) child(key string) object { return objectOf(o[key]) }

func (o object) children(key string) []object { return each(listOf(o[key]), objectOf) }

// texts returns every value at a dotted path, looking through lists on the way.
func (o object) texts(path string) []string {
	key, rest, nested := strings.Cut(path, ".")
	var found []string
	for _, item := range listOf(o[key]) {
		if nested {
			found = append(found, objectOf(item).texts(rest)...)
		} else {
			found = append(found, textOf(item))
		}
	}
	return found
}

// with returns a copy of o with changes on top.
func (o object) with(changes object) object {
	merged := make(object, len(o)+len(changes))
	maps.Copy(merged, o)
	maps.Copy(merged, changes)
	return merged
}

// only returns a copy of o with just those of keys that it has.
func (o object) only(keys ...string) object {
	picked := object{}
	for _, key := range keys {
		if value, present := o[key]; present {
			picked[key] = value
		}
	}
	return picked
}

// public returns a copy of o without its private keys.
func (o object) public() object {
	shown := maps.Clone(o)
	maps.DeleteFunc(shown, func(key string, _ any) bool { return strings.HasPrefix(key, "_") })
	return shown
}

func (o object) keys() []string { return slices.Sorted(maps.Keys(o)) }

func textOf(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

func objectOf(value any) object {
	if m, decoded := value.(map[string]any); decoded {
		return m
	}
	o, _ := value.(object)
	return o
}

// listOf reads null as no items, and any other single value as one.
func listOf(value any) []any {
	switch v := value.(type) {
	case nil:
		return nil
	case []any:
		return v
	case []object:
		return each(v, func(o object) any { return o })
	case []string:
		return each(v, func(s string) any { return s })
	}
	return []any{value}
}

// each maps a slice. The result is never nil, so that it encodes as a list.
func each[A, B any](items []A, convert func(A) B) []B {
	converted := make([]B, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// keep returns the items that pass a test, in a new slice that is never nil.
func keep[T any](items []T, wanted func(T) bool) []T {
	kept := []T{}
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// first returns the first object, or nil.
func first(objects []object) object {
	if len(objects) == 0 {
		return nil
	}
	return objects[0]
}

// lookup returns the first object whose key holds value, or nil.
func lookup(objects []object, key, value string) object {
	return first(keep(objects, func(o object) bool { return o.text(key) == value }))
}
