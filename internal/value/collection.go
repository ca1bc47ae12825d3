package value

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// collection is a list, or with keys a map in the order it was written.
type collection struct {
	items                 []Value
	keys                  []string
	index                 map[string]int // only for maps too long to scan
	size                  int
	hasUnknown, hasSecret bool
}

const longMap = 16

var noParts collection

func (v Value) parts() *collection {
	if c, ok := v.data.(*collection); ok {
		return c
	}
	return &noParts
}

func (c *collection) find(key string) int {
	if c.index == nil {
		return slices.Index(c.keys, key)
	}
	if i, ok := c.index[key]; ok {
		return i
	}
	return -1
}

func (c *collection) seal(kind Kind) Value {
	for _, item := range c.items {
		c.size += item.Size()
		c.hasUnknown = c.hasUnknown || item.HasUnknown()
		c.hasSecret = c.hasSecret || item.HasSecret()
	}
	for _, key := range c.keys {
		c.size += len(key)
	}
	return Value{kind: kind, data: c}
}

// List returns a list of the items, and keeps the slice.
func List(items ...Value) Value { return (&collection{items: items}).seal(KindList) }

// Entry is one key of a map with its value.
type Entry struct {
	Key   string
	Value Value
}

// Map returns a map in the order given. A repeated key keeps its first place
// and its last value.
func Map(entries ...Entry) Value {
	c := &collection{items: make([]Value, 0, len(entries)), keys: make([]string, 0, len(entries))}
	if len(entries) > longMap {
		c.index = make(map[string]int, len(entries))
	}
	for _, e := range entries {
		if i := c.find(e.Key); i >= 0 {
			c.items[i] = e.Value
			continue
		}
		if c.index != nil {
			c.index[e.Key] = len(c.keys)
		}
		c.keys, c.items = append(c.keys, e.Key), append(c.items, e.Value)
	}
	return c.seal(KindMap)
}

// Len returns the length of a list or map, and 0 for anything else.
func (v Value) Len() int { return len(v.parts().items) }

// Items returns the items of a list or the values of a map, in a new slice.
func (v Value) Items() []Value {
	items := make([]Value, v.Len())
	for i := range items {
		items[i] = v.Index(i)
	}
	return items
}

// Index returns the i'th item of a list, or null if there is none.
func (v Value) Index(i int) Value {
	switch items := v.parts().items; {
	case v.IsUnknown():
		return Unknown().SecretIf(v.secret)
	case i < 0 || i >= len(items):
		return Null
	default:
		return items[i].SecretIf(v.secret)
	}
}

// Keys returns the keys of a map in order, in a new slice.
func (v Value) Keys() []string { return slices.Clone(v.parts().keys) }

// All iterates over a map in order.
func (v Value) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for i, key := range v.parts().keys {
			if !yield(key, v.Index(i)) {
				return
			}
		}
	}
}

// Entries returns the entries of a map in order, in a new slice.
func (v Value) Entries() []Entry {
	entries := make([]Entry, 0, v.Len())
	for key, item := range v.All() {
		entries = append(entries, Entry{key, item})
	}
	return entries
}

// Has reports whether v is a map with the key.
func (v Value) Has(key string) bool { return v.parts().find(key) >= 0 }

// Get returns the value of a map's key, or null if there is none.
func (v Value) Get(key string) Value { return v.Index(v.parts().find(key)) }

// At follows a path of map keys and list indexes, and gives null where it leads
// nowhere. An index may be a string, and a negative one counts from the end.
func (v Value) At(path ...Value) Value { return v.follow(path, Value.step) }

// Select is At for a path that a template gives into an attribute. As in Heat, only
// a string is a key and only an integer is an index, which also picks from a string.
func (v Value) Select(path ...Value) Value { return v.follow(path, Value.subscript) }

func (v Value) subscript(step Value) Value {
	if step.kind == KindBool && step.Bool() {
		step = Int(1)
	} else if step.kind == KindBool {
		step = Int(0)
	}
	switch {
	case v.kind == KindString && step.kind == KindInt:
		return Of(strings.Split(v.Str(), "")).step(step).SecretIf(v.secret)
	case v.kind == KindMap && step.kind != KindString, v.kind == KindList && step.kind != KindInt:
		return Null.SecretIf(v.secret)
	}
	return v.step(step)
}

func (v Value) follow(path []Value, next func(v, step Value) Value) Value {
	for _, step := range path {
		if step.IsUnknown() {
			return Unknown().SecretIf(v.HasSecret() || step.secret)
		}
		v = next(v, step).SecretIf(step.secret)
	}
	return v
}

func (v Value) step(step Value) Value {
	if v.kind != KindList {
		return v.Get(Text(step))
	}
	i, err := strconv.Atoi(Text(step))
	if err != nil {
		return Null
	}
	if i < 0 {
		i += v.Len()
	}
	return v.Index(i)
}

// With returns the map v with key set. Null counts as an empty map.
func (v Value) With(key string, item Value) Value {
	return Map(append(v.Entries(), Entry{key, item})...)
}

// Without returns the map v less the keys.
func (v Value) Without(keys ...string) Value {
	return Map(slices.DeleteFunc(v.Entries(), func(e Entry) bool { return slices.Contains(keys, e.Key) })...)
}

// Transform returns a list or map with f applied to each of its own items.
// Any other value is returned as it is.
func (v Value) Transform(f func(Value) Value) Value {
	if v.Len() == 0 {
		return v
	}
	old := v.parts()
	c := &collection{items: v.Items(), keys: old.keys, index: old.index}
	for i, item := range c.items {
		c.items[i] = f(item)
	}
	return c.seal(v.kind).SecretIf(v.secret)
}

// Leaves iterates over everything in v that is not a list or map.
func (v Value) Leaves() iter.Seq[Value] {
	return func(yield func(Value) bool) { v.eachLeaf(yield) }
}

func (v Value) eachLeaf(yield func(Value) bool) bool {
	if v.kind != KindList && v.kind != KindMap {
		return yield(v)
	}
	for i := range v.Len() {
		if !v.Index(i).eachLeaf(yield) {
			return false
		}
	}
	return true
}
