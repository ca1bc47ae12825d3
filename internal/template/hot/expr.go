package hot

import (
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

type expr = template.Expr

// literal is data with no call in it.
type literal struct{ value value.Value }

func (l literal) Eval(template.Scope) value.Value { return l.value }

// unknown stands in for what is broken and has been reported.
var unknown expr = literal{value.Unknown()}

// collection is a list or map with a call in it.
type collection struct {
	pos   source.Pos
	kind  value.Kind
	keys  []string // of a map
	items []expr
}

func (c collection) Eval(scope template.Scope) value.Value {
	var entries []value.Entry
	var items []value.Value
	lengthKnown := true
	for i, item := range c.items {
		switch v, presence := evalOptional(item, scope); {
		case presence == absent:
		case c.kind == value.KindMap:
			entries = append(entries, value.Entry{Key: c.keys[i], Value: v})
		default:
			items, lengthKnown = append(items, v), lengthKnown && presence == present
		}
	}
	result := value.List(items...)
	if c.kind == value.KindMap {
		result = value.Map(entries...)
	}
	switch {
	case result.Size() > value.MaxSize:
		scope.Report(template.Diagnose(c.pos, errTooLarge))
		return unknownFrom(result)
	case !lengthKnown:
		return unknownFrom(result)
	}
	return result
}

// callSite is a call as it is written.
type callSite struct {
	name string
	pos  source.Pos
	args *source.Node
}

func (s callSite) diagnose(err error) source.Diagnostic {
	diagnostic := template.Diagnose(s.pos, err)
	diagnostic.Message = s.name + ": " + diagnostic.Message
	return diagnostic
}

// result returns v, or reports err and returns an unknown.
func (s callSite) result(scope template.Scope, v value.Value, err error) value.Value {
	if err == nil && v.Size() > value.MaxSize {
		err = errTooLarge
	}
	if err != nil {
		scope.Report(s.diagnose(err))
		return value.Unknown()
	}
	return v
}

// broken returns a call that fails if it is ever evaluated.
func (s callSite) broken(err error) expr {
	return call{s, literal{}, func(value.Value) (value.Value, error) { return value.Null, err }}
}

// call applies a function of its arguments alone.
type call struct {
	callSite
	args  expr
	apply func(args value.Value) (value.Value, error)
}

func (c call) Eval(scope template.Scope) value.Value {
	args := c.args.Eval(scope)
	if args.IsUnknown() {
		return unknownFrom(args)
	}
	v, err := c.apply(args)
	return c.result(scope, v, err)
}

// query applies a function that asks the scope.
type query struct {
	callSite
	args expr
	ask  func(scope template.Scope, args value.Value) (value.Value, error)
}

func (q query) Eval(scope template.Scope) value.Value {
	args := q.args.Eval(scope)
	if args.IsUnknown() {
		return unknownFrom(args)
	}
	v, err := q.ask(scope, args)
	return q.result(scope, v.SecretIf(args.HasSecret()), err)
}

// expr compiles any part of a template in which functions may be called.
func (d *builder) expr(node *source.Node) expr {
	if compiled, ok := d.call(node); ok {
		return compiled
	}
	if node.Kind != value.KindList && node.Kind != value.KindMap {
		return literal{node.Scalar}
	}
	c := collection{pos: node.Pos, kind: node.Kind, keys: keysOf(node)}
	for _, item := range node.Items {
		c.items = append(c.items, d.expr(item))
	}
	for _, pair := range node.Pairs {
		c.items = append(c.items, d.expr(pair.Value))
	}
	if slices.ContainsFunc(c.items, func(e expr) bool { _, ok := e.(literal); return !ok }) {
		return c
	}
	var scope blindScope
	constant := c.Eval(&scope)
	d.report(scope.found...)
	return literal{constant}
}
