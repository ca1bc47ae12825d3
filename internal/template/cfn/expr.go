package cfn

import (
	"fmt"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// expr is a compiled expression.
type expr func(*evaluation) value.Value

// evaluation is one call of Eval.
type evaluation struct {
	template.Scope
	decided      map[*condition]value.Value // conditions that share others would else take exponential time
	doubts       int                        // how many of the branches being evaluated may not be taken
	usedResource bool
	failed       bool
}

// Eval implements template.Expr.
func (x expr) Eval(scope template.Scope) value.Value { return settle(x(&evaluation{Scope: scope})) }

// Report lets no mistake stop the plan if its branch may not be taken.
func (e *evaluation) Report(d source.Diagnostic) {
	if e.doubts > 0 {
		d.Severity = source.Warning
	}
	e.failed = e.failed || d.Severity == source.Error
	e.Scope.Report(d)
}

// perhapsNothing is an unknown that may turn out to be AWS::NoValue, and so
// change the length of the list that it is in. It never leaves an expression.
var perhapsNothing = value.UnknownID("AWS::NoValue")

func isPerhapsNothing(v value.Value) bool { return v.Identity() == perhapsNothing.Identity() }

func settle(v value.Value) value.Value {
	if isPerhapsNothing(v) {
		return unknownFrom(v)
	}
	return v
}

func literal(v value.Value) expr { return func(*evaluation) value.Value { return v } }

// broken stands in for what has been reported.
var broken = literal(value.Unknown())

// place is a part of a template, which decides what its expressions may use. The
// zero place allows resources.
type place struct {
	what      string // for messages
	condition bool   // of Conditions or Rules
	rule      bool
}

// enter compiles for a place until leave is called.
func (c *compiler) enter(p place) (leave func()) {
	outer := c.place
	c.place = p
	return func() { c.place = outer }
}

// expr compiles any part of a template in which functions may be called.
func (c *compiler) expr(node *source.Node) expr {
	switch {
	case isCall(node) || c.namesCondition(node):
		return c.call(node.Pairs[0])
	case node.Kind == value.KindList:
		return c.list(node)
	case node.Kind == value.KindMap:
		return c.object(node)
	case node.Kind == value.KindNull:
		c.fail(node.Pos, `remove it, or write "" for empty text or !Ref AWS::NoValue for nothing`, "a value is missing here: CloudFormation has no null")
		return broken
	case c.refuseSecretsManager(node):
		return broken
	}
	return literal(node.Scalar)
}

func (c *compiler) exprs(nodes []*source.Node) []expr {
	compiled := make([]expr, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.expr(node)
	}
	return compiled
}

func (c *compiler) list(node *source.Node) expr {
	items, at := c.exprs(node.Items), site{name: "this list", pos: node.Pos}
	return func(e *evaluation) value.Value {
		present, lengthKnown := make([]value.Value, 0, len(items)), true
		for i, size := 0, 0; i < len(items) && size <= value.MaxSize; i++ {
			if v := items[i](e); !v.IsNull() {
				present, size, lengthKnown = append(present, v), size+v.Size(), lengthKnown && !isPerhapsNothing(v)
			}
		}
		list := at.result(e, value.List(present...), nil)
		if !lengthKnown {
			return unknownFrom(list)
		}
		return list
	}
}

func (c *compiler) object(node *source.Node) expr {
	items, at := make([]expr, len(node.Pairs)), site{name: "this map", pos: node.Pos}
	for i, pair := range node.Pairs {
		if strings.HasPrefix(pair.Key, "Fn::") {
			c.fail(pair.KeyPos, "check the indentation of the keys beside it", "%s must be the only key of its map", pair.Key)
			return broken
		}
		items[i] = c.expr(pair.Value)
	}
	return func(e *evaluation) value.Value {
		present := make([]value.Entry, 0, len(items))
		for i, size := 0, 0; i < len(items) && size <= value.MaxSize; i++ {
			if v := items[i](e); !v.IsNull() {
				present, size = append(present, value.Entry{Key: node.Pairs[i].Key, Value: settle(v)}), size+v.Size()
			}
		}
		return at.result(e, value.Map(present...), nil)
	}
}

// site is a call as it is written.
type site struct {
	name string
	pos  source.Pos
	args *source.Node
}

func (s site) diagnose(err error) source.Diagnostic {
	diagnostic := template.Diagnose(s.pos, err)
	diagnostic.Message = s.name + ": " + diagnostic.Message
	return diagnostic
}

var errTooLarge = fmt.Errorf("the result is over the limit of %d MiB for one value", value.MaxSize>>20)

// result returns v, or reports err and returns an unknown.
func (s site) result(e *evaluation, v value.Value, err error) value.Value {
	if err == nil && v.Size() > value.MaxSize {
		err = errTooLarge
	}
	if err != nil {
		e.Report(s.diagnose(err))
		return unknownFrom(v)
	}
	return v
}

// reject reports a call that can never work.
func (c *compiler) reject(s site, err error) expr {
	c.report(s.diagnose(err))
	return broken
}

// pure is a function of its arguments alone. Any part of them may be unknown.
type pure func(args []value.Value) (value.Value, error)

// query is a function that may ask the scope.
type query func(e *evaluation, args []value.Value) (value.Value, error)

// apply compiles a call of f. It tries f on what is written out, to find the
// mistakes of a branch that is not taken too.
func (c *compiler) apply(s site, f pure, args ...*source.Node) expr {
	call := s.ask(func(_ *evaluation, args []value.Value) (value.Value, error) { return f(args) }, c.exprs(args)...)
	sketches := make([]value.Value, len(args))
	for i, arg := range args {
		sketches[i] = c.sketch(arg)
	}
	if _, err := f(sketches); err != nil {
		return c.reject(s, err)
	}
	return call
}

// ask returns a call of f, whose result is secret if an argument is so as a whole.
func (s site) ask(f query, args ...expr) expr {
	return func(e *evaluation) value.Value {
		values, secret := make([]value.Value, len(args)), false
		for i, arg := range args {
			values[i] = settle(arg(e))
			secret = secret || values[i].IsSecret()
		}
		v, err := f(e, values)
		return s.result(e, v.SecretIf(secret), err)
	}
}

// sketch returns a node's value as far as it is written out.
func (c *compiler) sketch(node *source.Node) value.Value {
	switch {
	case isCall(node) || c.namesCondition(node) || node.Kind == value.KindNull:
		return value.Unknown()
	case node.Kind == value.KindMap:
		return value.Map()
	case node.Kind != value.KindList:
		return node.Scalar
	}
	items := make([]value.Value, len(node.Items))
	for i, item := range node.Items {
		items[i] = c.sketch(item)
	}
	return value.List(items...)
}
