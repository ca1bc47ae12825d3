package yaql

import (
	"cmp"
	"iter"
	"slices"
)

var queries = []builtin{
	{function, "list", "value...", func(a args) any { return tuple(slices.Collect(a.unpacked(a.values))) }},
	{method, "toList", "items", func(a args) any { return tuple(slices.Collect(a.items(0))) }},
	{function, "range", "int", func(a args) any { return a.counting(0, a.int64(0, 0), 1) }},
	{function, "range", "int int step:int", func(a args) any { return a.counting(a.int64(0, 0), a.int64(1, 0), a.int64(2, 1)) }},
	{method, "repeat", "value times:int", func(a args) any {
		return a.lazy(func(yield func(any) bool) {
			for left := a.int(1, -1); left != 0 && yield(a.values[0]); {
				left--
			}
		})
	}},

	{method, "where", "items lambda", where},
	{method, "filter", "items lambda", where},
	{method, "select", "items lambda", project},
	{method, "map", "items lambda", project},
	{method, "selectMany", "items lambda", func(a args) any {
		return a.lazy(a.spread(a.each(project(a)), isCollection, 1))
	}},
	{method, "flatten", "items", func(a args) any { return a.lazy(a.spread(a.items(0), isCollection, maxDepth)) }},
	{either, "distinct", "items keySelector:lambda", func(a args) any { return a.lazy(a.distinct(a.items(0), a.lambda(1).apply)) }},
	{method, "skip", "items int", func(a args) any {
		left := a.count(1)
		return a.lazy(filtered(a.items(0), func(any) bool { left--; return left < 0 }))
	}},
	{method, "take", "items int", take},
	{method, "limit", "items int", take},
	{either, "append", "items value...", func(a args) any { return a.lazy(concatenated(a.items(0), slices.Values(a.values[1:]))) }},
	{either, "concat", "items items...", func(a args) any {
		return a.lazy(a.spread(slices.Values(a.values), isCollection, 1))
	}},
	{either, "enumerate", "items start:int", func(a args) any {
		i := a.int64(1, 0) - 1
		return a.mapped(a.items(0), func(item any) any { i++; return list{i, item} })
	}},
	{method, "zip", "items items...", zip},
	{method, "reverse", "items", func(a args) any {
		items := slices.Collect(a.items(0))
		slices.Reverse(items)
		return a.lazy(slices.Values(items))
	}},
	{method, "orderBy", "items lambda", func(a args) any { return orderBy(a, 1) }},
	{method, "orderByDescending", "items lambda", func(a args) any { return orderBy(a, -1) }},
	{method, "groupBy", "items lambda valueSelector:lambda aggregator:lambda", groupBy},
	{method, "defaultIfEmpty", "items items", func(a args) any {
		switch items := slices.Collect(a.items(0)); {
		case len(items) == 0:
			return a.values[1]
		case is[*stream](a.values[0]):
			return a.lazy(slices.Values(items))
		}
		return a.values[0]
	}},

	{either, "len", "sequence", lenHeld},
	{either, "len", "set", lenHeld},
	{either, "len", "stream", countItems},
	{method, "count", "items", countItems},
	{method, "first", "items default:value", func(a args) any {
		for item := range a.items(0) {
			return item
		}
		return a.ifEmpty(1)
	}},
	{method, "last", "items default:value", func(a args) any {
		if items := slices.Collect(a.items(0)); len(items) > 0 {
			return items[len(items)-1]
		}
		return a.ifEmpty(1)
	}},
	{method, "single", "items", func(a args) any {
		if items := slices.Collect(a.items(0)); len(items) == 1 {
			return items[0]
		}
		panic(failf("single needs exactly one item"))
	}},
	{either, "any", "items predicate:lambda", func(a args) any {
		return indexWhere(a.items(0), func(item any) bool { return !a.has(1) || a.lambda(1).test(item) }) >= 0
	}},
	{either, "all", "items predicate:lambda", func(a args) any {
		return indexWhere(a.items(0), func(item any) bool { return !a.lambda(1).test(item) }) < 0
	}},
	{method, "contains", "items any", func(a args) any { return a.position(a.items(0), a.values[1]) >= 0 }},
	{method, "indexOf", "items any", func(a args) any { return a.position(a.items(0), a.values[1]) }},
	{method, "lastIndexOf", "items any", func(a args) any {
		items := slices.Collect(a.items(0))
		slices.Reverse(items)
		if fromEnd := a.position(slices.Values(items), a.values[1]); fromEnd >= 0 {
			return int64(len(items)) - 1 - fromEnd
		}
		return int64(-1)
	}},
	{method, "indexWhere", "items lambda", func(a args) any {
		return indexWhere(a.items(0), func(item any) bool { return a.lambda(1).test(item) })
	}},
	{method, "aggregate", "items lambda seed:value", aggregate},
	{method, "reduce", "items lambda seed:value", aggregate},
	{method, "sum", "items initial:value", func(a args) any { return a.fold(1, func(x, y any) any { return a.operate("+", x, y) }) }},
	{method, "max", "items initial:value", func(a args) any { return a.fold(1, greater) }},
	{method, "min", "items initial:value", func(a args) any { return a.fold(1, lesser) }},
}

func isCollection(v any) bool { return isKind(v, "items") }

func filtered(items iter.Seq[any], keep func(any) bool) iter.Seq[any] {
	return func(yield func(any) bool) {
		items(func(item any) bool { return !keep(item) || yield(item) })
	}
}

func concatenated(first, second iter.Seq[any]) iter.Seq[any] {
	return func(yield func(any) bool) {
		for item := range first {
			if !yield(item) {
				return
			}
		}
		second(yield)
	}
}

func (r *run) mapped(items iter.Seq[any], f func(any) any) *stream {
	return r.lazy(func(yield func(any) bool) {
		items(func(item any) bool { return yield(f(item)) })
	})
}

// spread puts their own items in place of the items that open, to a depth.
func (r *run) spread(items iter.Seq[any], opens func(any) bool, depth int) iter.Seq[any] {
	return func(yield func(any) bool) {
		for item := range items {
			inner := slices.Values([]any{item})
			if depth > 0 && opens(item) {
				inner = r.spread(r.each(item), opens, depth-1)
			}
			for part := range inner {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// unpacked is the arguments of list and set: a stream gives its items, a list itself.
func (r *run) unpacked(values []any) iter.Seq[any] {
	return r.each(r.lazy(r.spread(slices.Values(values), is[*stream], maxDepth)))
}

func (r *run) distinct(items iter.Seq[any], key func(...any) any) iter.Seq[any] {
	seen := map[string]bool{}
	return filtered(items, func(item any) bool {
		id := r.identity(key(item))
		defer func() { seen[id] = true }()
		return !seen[id]
	})
}

func itself(values ...any) any { return values[0] }

func (r *run) counting(start, stop, step int64) *stream {
	if step == 0 {
		panic(failf("the step of range is zero"))
	}
	return r.lazy(func(yield func(any) bool) {
		for i := start; cmp.Compare(stop, i) == cmp.Compare(step, 0) && yield(i); {
			i += step
		}
	})
}

func indexWhere(items iter.Seq[any], matches func(any) bool) int64 {
	var i int64
	for item := range items {
		if matches(item) {
			return i
		}
		i++
	}
	return -1
}

func (r *run) position(items iter.Seq[any], wanted any) int64 {
	id := r.identity(wanted)
	return indexWhere(items, func(item any) bool { return r.identity(item) == id })
}

func (a args) count(i int) int {
	if a.int(i, 0) < 0 {
		panic(failf("a count is negative"))
	}
	return a.int(i, 0)
}

// ifEmpty returns the i'th argument, which stands in for an empty collection.
func (a args) ifEmpty(i int) any {
	if !a.has(i) {
		panic(failf("the collection is empty"))
	}
	return a.values[i]
}

// fold combines the items, starting with the seed'th argument if there is one.
func (a args) fold(seed int, combine func(x, y any) any) any {
	for item := range a.items(0) {
		if a.has(seed) {
			item = combine(a.values[seed], item)
		}
		a.values[seed] = item
	}
	return a.ifEmpty(seed)
}

func aggregate(a args) any { return a.fold(2, func(x, y any) any { return a.lambda(1).apply(x, y) }) }

func where(a args) any {
	return a.lazy(filtered(a.items(0), func(item any) bool { return a.lambda(1).test(item) }))
}

func project(a args) any {
	return a.mapped(a.items(0), func(item any) any { return a.lambda(1).apply(item) })
}

func take(a args) any {
	items, left := a.items(0), a.count(1)
	return a.lazy(func(yield func(any) bool) {
		if left > 0 {
			items(func(item any) bool { left--; return yield(item) && left > 0 })
		}
	})
}

func lenHeld(a args) any { return int64(size(a.values[0]) / itemBytes) }

func countItems(a args) any { return int64(len(slices.Collect(a.items(0)))) }

func zip(a args) any {
	columns := make([]*stream, len(a.values))
	for i := range columns {
		columns[i] = a.lazy(a.items(i))
	}
	return &stream{func() (any, bool) {
		row, ok := make(tuple, len(columns)), true
		for i := 0; ok && i < len(row); i++ {
			row[i], ok = columns[i].next()
		}
		a.spend(len(row))
		return row, ok
	}}
}

func orderBy(a args, direction int) any {
	key := a.lambda(1).apply
	return view(slices.SortedStableFunc(a.items(0), func(x, y any) int { return direction * compare(key(x), key(y)) }))
}

func groupBy(a args) any {
	groups := &dict{}
	for item := range a.items(0) {
		key := a.lambda(1).apply(item)
		found, _ := a.find(groups, key)
		members, _ := found.(list)
		a.put(groups, key, append(members, a.lambda(2).apply(item)))
	}
	aggregator := &aggregator{lambda: a.lambda(3)}
	return a.mapped(slices.Values(groups.pairs()), func(group any) any { return aggregator.of(group.(tuple)) })
}

// aggregator is given a group's members. Before YAQL 1.1.2 it was given, and gave,
// a pair of the key and the members; one that fails is tried that way too.
type aggregator struct {
	lambda
	firstFault error
	surelyNew  bool
}

func (g *aggregator) of(group tuple) any {
	if g.firstFault == nil {
		members := group[1].(list)
		var result any
		if result, g.firstFault = g.try(members); g.firstFault == nil {
			parts, isPair := pairOf(result)
			g.surelyNew = g.surelyNew || len(members) != 2 || !isPair || !g.run.equal(parts[0], members[0])
			return tuple{group[0], result}
		}
	}
	if !g.surelyNew {
		if result, err := g.try(group); err == nil {
			if _, isPair := pairOf(result); isPair {
				return result
			}
		}
	}
	panic(failure{g.firstFault})
}

func pairOf(v any) ([]any, bool) {
	parts, _ := held(v)
	return parts, len(parts) == 2
}
