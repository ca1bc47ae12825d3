package yaql

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/value"
)

// A value is nil, a bool, an int64, a float64, a string, a *pattern.Pattern, a
// *scope, or one of these. They follow Python's, where a list never equals a tuple.
type (
	tuple   []any // the data's lists, and [...]
	list    []any // what split and a few others give
	view    []any // it can only be iterated
	set     []any // in the order of arrival
	unknown struct{ value.Value }

	// stream computes its items when they are asked for, and gives each once.
	stream struct{ next func() (any, bool) }

	dict struct {
		keys, values []any
		index        map[string]int // by identity
	}
)

// known ends the run if v is not.
func known(v any) any {
	if is[unknown](v) {
		panic(failure{errUnknown})
	}
	return v
}

// held returns the items of a collection that is no stream.
func held(v any) ([]any, bool) {
	switch v := v.(type) {
	case tuple:
		return v, true
	case list:
		return v, true
	case view:
		return v, true
	case set:
		return v, true
	}
	return nil, false
}

func size(v any) int {
	if text, ok := v.(string); ok {
		return len(text)
	}
	items, _ := held(v)
	return len(items) * itemBytes
}

func (r *run) lazy(items iter.Seq[any]) *stream {
	var next func() (any, bool)
	return &stream{func() (any, bool) {
		if next == nil {
			const cost = 20
			r.spend(cost)
			if r.streams++; r.streams > maxStreams {
				panic(failf("it is over the limit of %d unfinished queries", maxStreams))
			}
			var stop func()
			next, stop = iter.Pull(func(yield func(any) bool) { items(yield); r.streams-- })
			r.stops = append(r.stops, stop)
		}
		return next()
	}}
}

// each iterates over a collection, within Heat's limit.
func (r *run) each(collection any) iter.Seq[any] {
	if items, ok := held(collection); ok {
		limitItems(len(items))
		r.spend(len(items))
		return slices.Values(items)
	}
	return func(yield func(any) bool) {
		for count := 1; ; count++ {
			item, ok := collection.(*stream).next()
			if !ok {
				return
			}
			r.spend(1)
			if limitItems(count); !yield(item) {
				return
			}
		}
	}
}

func (r *run) find(d *dict, key any) (any, bool) {
	if i, ok := d.index[r.identity(key)]; ok {
		return d.values[i], true
	}
	return nil, false
}

// put is only for a dict that is being built.
func (r *run) put(d *dict, key, item any) {
	id := r.identity(key)
	if i, ok := d.index[id]; ok {
		d.values[i] = item
		return
	}
	if d.index == nil {
		d.index = map[string]int{}
	}
	d.index[id], d.keys, d.values = len(d.keys), append(d.keys, key), append(d.values, item)
}

// plainNumber returns a boolean as the integer that it is to Python.
func plainNumber(v any) any {
	switch v {
	case true:
		return int64(1)
	case false:
		return int64(0)
	}
	return v
}

// identity is the same for values that are equal.
func (r *run) identity(v any) string {
	defer r.descend()()
	var parts []string
	switch v := plainNumber(known(v)).(type) {
	case nil, int64:
		return fmt.Sprint(v)
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < math.MaxInt64 {
			return fmt.Sprint(int64(v))
		}
		return fmt.Sprint(v)
	case string:
		r.spend(len(v) / stepBytes)
		return strconv.Itoa(len(v)) + ":" + v
	case tuple, list, set:
		items, _ := held(v)
		for _, item := range items {
			parts = append(parts, r.identity(item))
		}
	case *dict:
		for i, key := range v.keys {
			parts = append(parts, r.identity(key)+"="+r.identity(v.values[i]))
		}
	default:
		return fmt.Sprintf("%p", v)
	}
	if is[set](v) || is[*dict](v) {
		slices.Sort(parts)
	}
	id := fmt.Sprintf("%T%s", v, parts)
	r.spend(len(id) / stepBytes)
	return id
}

func (r *run) equal(a, b any) bool { return r.identity(a) == r.identity(b) }

func truth(v any) bool {
	switch v := plainNumber(known(v)).(type) {
	case nil:
		return false
	case int64, float64:
		return asFloat(v) != 0
	case string, tuple, list, set, view:
		return size(v) > 0
	case *dict:
		return len(v.keys) > 0
	}
	return true
}

func describe(v any) string {
	switch v.(type) {
	case nil, bool, int64, float64, string:
		return value.Of(v).Kind().String()
	case tuple, list:
		return "a list"
	case *dict:
		return "a map"
	case set:
		return "a set"
	case *stream, view:
		return "a query (add .toList())"
	}
	return "an object"
}

// show is for messages.
func (r *run) show(v any) string {
	if r.secret {
		return value.Masked
	}
	return r.repr(v)
}

// str is Python's.
func (r *run) str(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return r.repr(v)
}

func (r *run) repr(v any) string {
	defer r.descend()()
	var parts []string
	brackets := "[]"
	switch v := known(v).(type) {
	case nil, bool, int64, float64, string:
		return value.Repr(value.Of(v))
	case tuple, list:
		items, _ := held(v)
		for _, item := range items {
			parts = append(parts, r.repr(item))
			r.allocate(len(parts[len(parts)-1]))
		}
	case *dict:
		for i, key := range v.keys {
			parts = append(parts, r.repr(key)+": "+r.repr(v.values[i]))
			r.allocate(len(parts[len(parts)-1]))
		}
		brackets = "{}"
	default:
		panic(failf("%s cannot be turned into text", describe(v)))
	}
	if is[tuple](v) {
		if brackets = "()"; len(parts) == 1 {
			brackets = "(,)"
		}
	}
	return brackets[:1] + strings.Join(parts, ", ") + brackets[1:]
}

// fromValue costs no steps, since the data has a limit of its own.
func (r *run) fromValue(v value.Value) any {
	defer func(steps int) { r.steps = steps }(r.steps)
	defer r.descend()()
	switch v.Kind() {
	case value.KindUnknown:
		return unknown{v}
	case value.KindList:
		items := make(tuple, v.Len())
		for i := range items {
			items[i] = r.fromValue(v.Index(i))
		}
		return items
	case value.KindMap:
		d := &dict{}
		for key, item := range v.All() {
			r.put(d, key, r.fromValue(item))
		}
		return d
	default:
		return v.Native()
	}
}

func (r *run) toValue(v any) value.Value {
	defer r.descend()()
	r.spend(size(v) / stepBytes)
	switch v := v.(type) {
	case nil, bool, int64, float64, string:
		return value.Of(v)
	case unknown:
		return v.Value
	case *dict:
		limitItems(len(v.keys))
		entries := make([]value.Entry, len(v.keys))
		for i, key := range v.keys {
			name := r.toValue(key)
			if name.Kind() == value.KindList || name.Kind() == value.KindMap {
				panic(failf("a key of the result is %s", name.Kind()))
			}
			entries[i] = value.Entry{Key: value.Key(name), Value: r.toValue(v.values[i])}
		}
		return value.Map(entries...)
	}
	if !isKind(v, "items") {
		panic(failf("the result holds %s that is not data", describe(v)))
	}
	var items []value.Value
	for item := range r.each(v) {
		items = append(items, r.toValue(item))
	}
	return value.List(items...)
}
