package yaql

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/template/hot/pattern"
)

// form says how a name is called. A method's receiver is its first argument.
type form int

const (
	function form = 1 << iota
	method
	operator
	either = function | method
)

// builtin is one meaning of a name. Its signature lists kinds of parameter: one
// written NAME:KIND is optional and may be given by name, and the last may be
// written KIND... to take any number.
type builtin struct {
	form      form
	name      string
	signature string
	body      func(args) any
}

type overload struct {
	builtin
	params []parameter
	rest   string
}

type parameter struct{ name, kind string }

// overloads is set in init because its functions call it.
var overloads = map[string][]overload{}

func init() {
	for _, b := range slices.Concat(operators, basics, queries, dictionaries, sets, texts, patterns) {
		o := overload{builtin: b}
		for word := range strings.FieldsSeq(b.signature) {
			if kind, variadic := strings.CutSuffix(word, "..."); variadic {
				o.rest = kind
			} else if name, kind, named := strings.Cut(word, ":"); named {
				o.params = append(o.params, parameter{name, kind})
			} else {
				o.params = append(o.params, parameter{kind: word})
			}
		}
		overloads[b.name] = append(overloads[b.name], o)
	}
}

// Functions returns the names of the functions and methods.
func Functions() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(overloads)), func(name string) bool { return overloads[name][0].form == operator })
}

// checkSupport refuses a call that fits no signature, whatever its values.
func checkSupport(n *node) {
	named := slices.DeleteFunc(slices.Clone(overloads[n.name]), func(o overload) bool { return o.form&n.form == 0 })
	switch {
	case prefixPower[n.name]+infixPower[n.name] > 0:
		panic(failf("%s needs a space before its bracket", n.name))
	case len(named) == 0:
		panic(failf("%s %w", n.title(), ErrUnsupported))
	case !slices.ContainsFunc(named, func(o overload) bool { _, fits := o.place(n); return fits }):
		panic(failf("%s %w with these arguments", n.title(), ErrUnsupported))
	}
}

func (n *node) title() string {
	return map[form]string{function: "the function ", method: "the method ", operator: "the operator "}[n.form] + n.name
}

// place puts a call's arguments in the order of the parameters, with nil for one
// that is left out.
func (o overload) place(n *node) (placed []*node, fits bool) {
	placed = make([]*node, len(o.params))
	for i, arg := range n.args {
		switch {
		case arg.kind != pair && i < len(o.params):
			placed[i] = arg
		case o.rest == "binding" || o.rest != "" && (arg.kind == pair) == (o.rest == "pair"):
			placed = append(placed, arg)
		case arg.kind != pair || arg.args[0].kind != keyword:
			return nil, false
		default:
			at := slices.IndexFunc(o.params, func(p parameter) bool { return p.name == arg.args[0].value })
			if at < 0 || placed[at] != nil {
				return nil, false
			}
			placed[at] = arg.args[1]
		}
	}
	for i, p := range o.params {
		if p.name == "" && placed[i] == nil {
			return nil, false
		}
	}
	return placed, o.form&n.form != 0
}

// scope is one variable, and those around it.
type scope struct {
	outer *scope
	name  string
	value any
}

// with returns s with values as $1, $2 and so on.
func (s *scope) with(values ...any) *scope {
	for i, v := range values {
		s = &scope{s, strconv.Itoa(i + 1), v}
	}
	return s
}

// lambda is an argument that its function evaluates as it sees fit.
type lambda struct {
	run   *run
	node  *node
	scope *scope
}

func (l lambda) apply(values ...any) any { return l.run.eval(l.node, l.scope.with(values...)) }

// try is apply that returns a failure. What is not known yet still ends the evaluation.
func (l lambda) try(v any) (result any, err error) {
	defer func() {
		if errors.Is(err, errUnknown) {
			panic(failure{err})
		}
	}()
	defer catch(&err)
	return l.apply(v), nil
}

func (l lambda) test(values ...any) bool { return truth(l.apply(values...)) }

// mapping is an argument written KEY => VALUE.
type mapping struct{ key, value lambda }

func (r *run) eval(n *node, s *scope) any {
	r.spend(1)
	var result any
	switch n.kind {
	case constant, keyword:
		result = n.value
	case variable:
		for ; s != nil && s.name != cmp.Or(n.name, "1"); s = s.outer {
			r.spend(1)
		}
		if s != nil {
			result = s.value
		}
	case pair:
		result = mapping{lambda{r, n.args[0], s}, lambda{r, n.args[1], s}}
	case call:
		result = r.call(n, s)
	}
	r.allocate(size(result))
	return result
}

// operate applies an operator to values.
func (r *run) operate(name string, left, right any) any {
	return r.eval(operation(name, &node{value: left}, &node{value: right}), nil)
}

// call runs the first overload that takes the arguments.
func (r *run) call(n *node, s *scope) any {
	evaluated := map[*node]any{}
	valueOf := func(arg *node) any {
		if _, done := evaluated[arg]; !done {
			evaluated[arg] = r.eval(arg, s)
		}
		return evaluated[arg]
	}
	if n.nullSafe && known(valueOf(n.args[0])) == nil {
		return nil
	}
	for _, o := range overloads[n.name] {
		placed, fits := o.place(n)
		a := args{r, s, make([]any, len(placed))}
		for i := 0; fits && i < len(placed); i++ {
			kind := o.rest
			if i < len(o.params) {
				kind = o.params[i].kind
			}
			switch {
			case placed[i] == nil:
				a.values[i] = omitted{}
			case kind == "lambda":
				a.values[i] = lambda{r, placed[i], s}
			default:
				a.values[i] = valueOf(placed[i])
				fits = isKind(a.values[i], kind)
			}
		}
		if fits {
			return o.body(a)
		}
	}
	var kinds []string
	for _, arg := range n.args {
		if v, done := evaluated[arg]; done {
			kinds = append(kinds, describe(v))
		}
	}
	panic(failf("%s cannot take %s", n.title(), cmp.Or(strings.Join(kinds, " and "), "these arguments")))
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func isKind(v any, kind string) bool {
	if kind == "value" || kind == "binding" || kind == "pair" { // these only carry what they are given
		return true
	}
	switch v = known(v); kind {
	case "string":
		return is[string](v)
	case "string?":
		return is[string](v) || v == nil
	case "int":
		return is[int64](v) || is[bool](v)
	case "number":
		return is[int64](v) || is[float64](v)
	case "bool":
		return is[bool](v)
	case "dict":
		return is[*dict](v)
	case "sequence":
		return is[tuple](v) || is[list](v)
	case "set":
		return is[set](v)
	case "stream":
		return is[*stream](v)
	case "items":
		_, held := held(v)
		return held || is[*stream](v)
	case "regex":
		return is[*pattern.Pattern](v)
	case "scope":
		return is[*scope](v)
	}
	return kind == "any"
}

// args is what a builtin is given: values of the kinds that it asked for.
type args struct {
	*run
	scope  *scope
	values []any
}

type omitted struct{}

func (a args) has(i int) bool { return !is[omitted](a.values[i]) }

func (a args) or(i int, fallback any) any {
	if a.has(i) {
		return a.values[i]
	}
	return fallback
}

func (a args) str(i int) string { return a.values[i].(string) }

func (a args) dict(i int) *dict { return a.values[i].(*dict) }

func (a args) items(i int) iter.Seq[any] { return a.each(a.values[i]) }

func (a args) int64(i int, fallback int64) int64 { return plainNumber(a.or(i, fallback)).(int64) }

// int clamps, which keeps arithmetic on counts and indexes from overflowing.
func (a args) int(i, fallback int) int {
	const huge = 1 << 30
	return int(max(-huge, min(huge, a.int64(i, int64(fallback)))))
}

// lambda gives $1 itself for one that is left out.
func (a args) lambda(i int) lambda {
	return a.or(i, lambda{a.run, &node{kind: variable}, nil}).(lambda)
}
