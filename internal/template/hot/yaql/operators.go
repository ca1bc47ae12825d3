package yaql

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"anneal/internal/value"
)

var operators = []builtin{
	{operator, ".", "dict string", lookUp},
	{operator, ".", "items string", func(a args) any {
		return a.mapped(a.items(0), func(item any) any { return a.operate(".", item, a.values[1]) })
	}},
	{operator, "[]", "dict any", lookUp},
	{operator, "[]", "dict any value", lookUpOr},
	{operator, "[]", "sequence int", func(a args) any {
		items, _ := held(a.values[0])
		if i := a.int(1, 0); i >= -len(items) && i < len(items) {
			return items[(i+len(items))%len(items)]
		}
		panic(failf("the list has no item %s", a.show(a.values[1])))
	}},
	{operator, "[...]", "value...", func(a args) any { return tuple(a.values) }},
	{operator, "{...}", "pair...", func(a args) any { return a.withPairs(&dict{}, a.values) }},
	{operator, "->", "scope lambda", func(a args) any { return a.eval(a.lambda(1).node, a.values[0].(*scope)) }},

	{operator, "not", "any", func(a args) any { return !truth(a.values[0]) }},
	{operator, "and", "any lambda", func(a args) any { return shortCircuit(a, false) }},
	{operator, "or", "any lambda", func(a args) any { return shortCircuit(a, true) }},
	{operator, "=", "any any", func(a args) any { return a.equal(a.values[0], a.values[1]) }},
	{operator, "!=", "any any", func(a args) any { return !a.equal(a.values[0], a.values[1]) }},
	{operator, "<", "any any", func(a args) any { return compare(a.values[0], a.values[1]) < 0 }},
	{operator, "<=", "any any", func(a args) any { return compare(a.values[0], a.values[1]) <= 0 }},
	{operator, ">", "any any", func(a args) any { return compare(a.values[0], a.values[1]) > 0 }},
	{operator, ">=", "any any", func(a args) any { return compare(a.values[0], a.values[1]) >= 0 }},
	{operator, "in", "string string", func(a args) any { return strings.Contains(a.str(1), a.str(0)) }},
	{operator, "in", "any items", func(a args) any { return a.position(a.items(1), a.values[0]) >= 0 }},

	{operator, "+", "number", func(a args) any { return a.values[0] }},
	{operator, "-", "number", func(a args) any { return a.operate("*", a.values[0], int64(-1)) }},
	{operator, "+", "number number", arithmetic((*big.Int).Add, func(x, y float64) float64 { return x + y })},
	{operator, "-", "number number", arithmetic((*big.Int).Sub, func(x, y float64) float64 { return x - y })},
	{operator, "*", "number number", arithmetic((*big.Int).Mul, func(x, y float64) float64 { return x * y })},
	{operator, "/", "number number", dividing(arithmetic(floorDivide, func(x, y float64) float64 { return x / y }))},
	{operator, "mod", "number number", dividing(arithmetic(floorModulo, floatModulo))},
	{operator, "+", "string string", func(a args) any { return a.str(0) + a.str(1) }},
	{operator, "+", "dict dict", func(a args) any { return a.union(a.dict(0), a.dict(1)) }},
	{operator, "+", "items items", addCollections},
	{operator, "*", "string int", func(a args) any { return a.times(a.values[0], a.int(1, 0)) }},
	{operator, "*", "int string", func(a args) any { return a.times(a.values[1], a.int(0, 0)) }},
	{operator, "*", "sequence int", func(a args) any { return a.times(a.values[0], a.int(1, 0)) }},
	{operator, "*", "int sequence", func(a args) any { return a.times(a.values[1], a.int(0, 0)) }},
}

var basics = []builtin{
	{function, "let", "binding...", func(a args) any {
		values, named := a.bindings(0)
		s := &scope{outer: a.scope.with(values...)}
		for i, name := range named.keys {
			s = &scope{s, a.run.str(name), named.values[i]}
		}
		return s
	}},
	{function, "switch", "pair...", func(a args) any {
		for _, branch := range a.values {
			if branch := branch.(mapping); branch.key.test() {
				return branch.value.apply()
			}
		}
		return nil
	}},
	{function, "coalesce", "lambda...", func(a args) any {
		for i := range a.values {
			if v := known(a.lambda(i).apply()); v != nil {
				return v
			}
		}
		return nil
	}},
	{function, "bool", "any", func(a args) any { return truth(a.values[0]) }},
	{function, "int", "any", func(a args) any { return toInt(a.run, a.values[0]) }},
	{function, "float", "any", func(a args) any { return asFloat(toNumber(a.run, a.values[0])) }},
	{function, "abs", "number", func(a args) any {
		if math.Signbit(asFloat(a.values[0])) {
			return a.operate("*", a.values[0], int64(-1))
		}
		return a.values[0]
	}},
	{function, "max", "any any", func(a args) any { return greater(a.values[0], a.values[1]) }},
	{function, "min", "any any", func(a args) any { return lesser(a.values[0], a.values[1]) }},
	{function, "isString", "any", isA("string")},
	{function, "isNumber", "any", isA("number")},
	{function, "isBoolean", "any", isA("bool")},
	{function, "isList", "any", isA("sequence")},
	{function, "isDict", "any", isA("dict")},
	{function, "isInteger", "any", func(a args) any { return is[int64](a.values[0]) }},
}

func isA(kind string) func(args) any { return func(a args) any { return isKind(a.values[0], kind) } }

// bindings splits the arguments from the i'th into plain and named ones.
func (a args) bindings(i int) ([]any, *dict) {
	rest := a.values[i:]
	if first := slices.IndexFunc(rest, is[mapping]); first >= 0 {
		return rest[:first], a.withPairs(&dict{}, rest[first:])
	}
	return rest, &dict{}
}

func shortCircuit(a args, decisive bool) any {
	if truth(a.values[0]) == decisive {
		return a.values[0]
	}
	return a.lambda(1).apply()
}

// compare puts null before everything.
func compare(x, y any) int {
	switch x, y = known(x), known(y); {
	case x == nil || y == nil:
		return cmp.Compare(plainNumber(x != nil).(int64), plainNumber(y != nil).(int64))
	case is[string](x) && is[string](y):
		return cmp.Compare(x.(string), y.(string))
	case is[int64](x) && is[int64](y):
		return cmp.Compare(x.(int64), y.(int64))
	case isKind(x, "number") && isKind(y, "number"):
		return cmp.Compare(asFloat(x), asFloat(y))
	}
	panic(failf("%s cannot be compared with %s", describe(x), describe(y)))
}

func greater(x, y any) any {
	if compare(y, x) > 0 {
		return y
	}
	return x
}

func lesser(x, y any) any {
	if compare(y, x) > 0 {
		return x
	}
	return y
}

func asFloat(number any) float64 { return value.Of(number).Float() }

var errHugeInteger = failf("an integer beyond 64 bits %w", ErrUnsupported)

func parseNumber(text string) any {
	n, ok := value.ParseNumber(text)
	if !ok {
		panic(errHugeInteger)
	}
	return n.Native()
}

func toNumber(r *run, v any) any {
	if text, ok := v.(string); ok {
		if n, ok := value.ParseNumber(text); ok {
			return n.Native()
		}
	}
	if v == nil {
		return int64(0)
	}
	if v = plainNumber(v); !isKind(v, "number") {
		panic(failf("%s is not a number", r.show(v)))
	}
	return v
}

func toInt(r *run, v any) any {
	n := toNumber(r, v)
	switch {
	case is[int64](n):
		return n
	case is[string](v):
		panic(failf("%s is not an integer", r.show(v)))
	case math.Abs(asFloat(n)) < math.MaxInt64:
		return int64(asFloat(n))
	}
	panic(errHugeInteger)
}

func arithmetic(onInts func(z, x, y *big.Int) *big.Int, onFloats func(x, y float64) float64) func(args) any {
	return func(a args) any {
		x, y := a.values[0], a.values[1]
		if is[float64](x) || is[float64](y) {
			return onFloats(asFloat(x), asFloat(y))
		}
		z := onInts(new(big.Int), big.NewInt(x.(int64)), big.NewInt(y.(int64)))
		if !z.IsInt64() {
			panic(errHugeInteger)
		}
		return z.Int64()
	}
}

func dividing(divide func(args) any) func(args) any {
	return func(a args) any {
		if asFloat(a.values[1]) == 0 {
			panic(failf("it divides by zero"))
		}
		return divide(a)
	}
}

// floorModulo has the sign of y, as in Python.
func floorModulo(z, x, y *big.Int) *big.Int {
	if z.Rem(x, y); z.Sign()*y.Sign() < 0 {
		z.Add(z, y)
	}
	return z
}

func floorDivide(z, x, y *big.Int) *big.Int { return z.Quo(z.Sub(x, floorModulo(z, x, y)), y) }

func floatModulo(x, y float64) float64 {
	z := math.Mod(x, y)
	if z != 0 && z < 0 != (y < 0) {
		z += y
	}
	return math.Copysign(z, y)
}

func addCollections(a args) any {
	left, right := a.values[0], a.values[1]
	switch both := concatenated(a.items(0), a.items(1)); {
	case is[tuple](left) && is[tuple](right):
		return tuple(slices.Collect(both))
	case is[set](left) && is[set](right):
		return a.setOf(both)
	default:
		return a.lazy(both)
	}
}

func (r *run) times(v any, count int) any {
	count = max(count, 0)
	r.allocate(size(v) * count)
	switch v := v.(type) {
	case tuple:
		return slices.Repeat(v, count)
	case list:
		return slices.Repeat(v, count)
	}
	return strings.Repeat(v.(string), count)
}
