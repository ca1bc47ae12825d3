package yaql

import (
	"iter"
	"slices"
)

var dictionaries = []builtin{
	{function, "dict", "pair...", func(a args) any { return a.withPairs(&dict{}, a.values) }},
	{function, "dict", "items", func(a args) any {
		d := &dict{}
		for item := range a.items(0) {
			var parts []any
			if isCollection(item) {
				parts = slices.Collect(a.each(item))
			}
			if len(parts) < 2 {
				panic(failf("dict needs lists of a key and a value"))
			}
			a.put(d, parts[0], parts[1])
		}
		return d
	}},
	{method, "toDict", "items lambda valueSelector:lambda", func(a args) any {
		d := &dict{}
		for item := range a.items(0) {
			a.put(d, a.lambda(1).apply(item), a.lambda(2).apply(item))
		}
		return d
	}},
	{method, "get", "dict any default:value", lookUpOr},
	{method, "keys", "dict", func(a args) any { return set(a.dict(0).keys) }},
	{method, "values", "dict", func(a args) any { return view(a.dict(0).values) }},
	{method, "items", "dict", func(a args) any { return set(a.dict(0).pairs()) }},
	{either, "len", "dict", func(a args) any { return int64(len(a.dict(0).keys)) }},
	{method, "containsKey", "dict any", func(a args) any { _, found := a.find(a.dict(0), a.values[1]); return found }},
	{method, "containsValue", "dict any", func(a args) any { return a.position(slices.Values(a.dict(0).values), a.values[1]) >= 0 }},
	{method, "set", "dict any value", func(a args) any { return a.union(a.dict(0), &dict{keys: a.values[1:2], values: a.values[2:]}) }},
	{method, "set", "dict dict", func(a args) any { return a.union(a.dict(0), a.dict(1)) }},
	{method, "set", "dict pair...", func(a args) any { return a.withPairs(a.union(a.dict(0)), a.values[1:]) }},
	{method, "delete", "dict any...", func(a args) any { return a.without(a.dict(0), slices.Values(a.values[1:])) }},
	{method, "deleteAll", "dict items", func(a args) any { return a.without(a.dict(0), a.items(1)) }},
	{method, "mergeWith", "dict dict listMerger:lambda itemMerger:lambda maxLevels:int", func(a args) any {
		return a.merge(a.dict(0), a.dict(1), a.int(4, 0))
	}},
}

var sets = []builtin{
	{function, "set", "any...", func(a args) any { return a.setOf(a.unpacked(a.values)) }},
	{method, "toSet", "items", func(a args) any { return a.setOf(a.items(0)) }},
	{method, "union", "set set", addCollections},
	{method, "intersect", "set set", func(a args) any { return sift(a, true) }},
	{method, "difference", "set set", func(a args) any { return sift(a, false) }},
	{operator, "-", "set set", func(a args) any { return sift(a, false) }},
}

func (r *run) setOf(items iter.Seq[any]) set { return slices.Collect(r.distinct(items, itself)) }

// sift keeps those of one set that are in another, or that are not.
func sift(a args, inBoth bool) any {
	return a.setOf(filtered(a.items(0), func(item any) bool { return a.position(a.items(1), item) >= 0 == inBoth }))
}

func lookUp(a args) any {
	item, found := a.find(a.dict(0), a.values[1])
	if !found {
		panic(failf("the map has no key %s; get(KEY) would give null", a.show(a.values[1])))
	}
	return item
}

func lookUpOr(a args) any {
	if item, found := a.find(a.dict(0), a.values[1]); found {
		return item
	}
	return a.or(2, nil)
}

func (d *dict) pairs() []any {
	pairs := make([]any, len(d.keys))
	for i, key := range d.keys {
		pairs[i] = tuple{key, d.values[i]}
	}
	return pairs
}

// withPairs adds to a dict that is being built.
func (r *run) withPairs(d *dict, pairs []any) *dict {
	for _, p := range pairs {
		r.put(d, p.(mapping).key.apply(), p.(mapping).value.apply())
	}
	return d
}

// union returns a new dict, in which later ones win.
func (r *run) union(dicts ...*dict) *dict {
	all := &dict{}
	for _, d := range dicts {
		for i, key := range d.keys {
			r.put(all, key, d.values[i])
		}
	}
	return all
}

func (r *run) without(d *dict, keys iter.Seq[any]) *dict {
	unwanted, rest := &dict{}, &dict{}
	for key := range keys {
		r.put(unwanted, key, nil)
	}
	for i, key := range d.keys {
		if _, found := r.find(unwanted, key); !found {
			r.put(rest, key, d.values[i])
		}
	}
	return rest
}

// merge is mergeWith. It goes no deeper when levels is 1.
func (a args) merge(old, next *dict, levels int) *dict {
	defer a.descend()()
	merged := a.union(old)
	for i, key := range next.keys {
		item := next.values[i]
		earlier, both := a.find(old, key)
		switch deep := both && levels != 1 && (isKind(item, "dict") || isKind(item, "sequence")); {
		case deep && describe(known(earlier)) != describe(item):
			panic(failf("mergeWith cannot merge %s with %s", describe(earlier), describe(item)))
		case deep && is[*dict](item):
			item = a.merge(earlier.(*dict), item.(*dict), levels-1)
		case deep && a.has(2):
			item = a.lambda(2).apply(earlier, item)
		case deep:
			item = tuple(a.setOf(concatenated(a.each(earlier), a.each(item))))
		case both && a.has(3):
			item = a.lambda(3).apply(earlier, item)
		}
		a.put(merged, key, item)
	}
	return merged
}
