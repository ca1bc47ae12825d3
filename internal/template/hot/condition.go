package hot

import (
	"fmt"
	"maps"
	"slices"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

func (d *builder) compileConditions(pairs []source.Pair) {
	d.conditions = make(map[string]expr, len(pairs))
	for _, pair := range pairs {
		site := callSite{name: fmt.Sprintf("condition %q", pair.Key), pos: pair.Value.Pos}
		d.conditions[pair.Key] = call{site, d.conditionExpr(pair.Value), func(v value.Value) (value.Value, error) {
			return v, orHint(want(v, "its value", value.KindBool), "use equals, contains, not, and, or, or get_param of a boolean")
		}}
	}
	var blind blindScope
	scope := &conditionScope{&blind, map[string]*value.Value{}}
	for _, pair := range pairs {
		scope.decide(pair.Key, d.conditions[pair.Key])
	}
	if len(blind.found) > 0 {
		// A mistake spreads to the conditions that use it, and a cycle has no one
		// place, so none of them is evaluated again.
		d.report(blind.found...)
		for name := range d.conditions {
			d.conditions[name] = unknown
		}
	}
}

// conditionExpr compiles a node in which only condition functions may be called.
func (d *builder) conditionExpr(node *source.Node) expr {
	inner := *d
	inner.inCondition = true
	return inner.expr(node)
}

// condition compiles a place where a condition is needed.
func (d *builder) condition(node *source.Node) expr {
	return condition{node.Pos, d.conditionExpr(node), d.conditions}
}

// condition gives true, false or unknown, for a boolean or the name of a condition.
type condition struct {
	pos   source.Pos
	expr  expr
	named map[string]expr
}

func (c condition) Eval(scope template.Scope) value.Value {
	shared, ok := scope.(*conditionScope)
	if !ok {
		shared = &conditionScope{scope, map[string]*value.Value{}}
	}
	v := c.expr.Eval(shared)
	var err error
	switch definition, declared := c.named[v.Str()]; {
	case v.IsNull():
		return value.Bool(true)
	case v.Kind() != value.KindString:
		err = want(v, "a condition", value.KindBool, value.KindString)
	case !declared:
		err = undeclared("condition", v, slices.Collect(maps.Keys(c.named)))
	default:
		truth, acyclic := shared.decide(v.Str(), definition)
		if !acyclic {
			err = fmt.Errorf("condition %s depends on itself, which makes a cycle", v)
		}
		v = truth.SecretIf(v.IsSecret())
	}
	if err != nil {
		scope.Report(template.Diagnose(c.pos, err))
		return value.Unknown()
	}
	return v
}

// conditionScope remembers the named conditions met while deciding one. That
// finds cycles, and keeps conditions that build on each other from taking
// exponential time.
type conditionScope struct {
	template.Scope
	decided map[string]*value.Value // nil while it is being decided
}

func (s *conditionScope) decide(name string, definition expr) (truth value.Value, acyclic bool) {
	if known, met := s.decided[name]; known != nil {
		return *known, true
	} else if met {
		return value.Unknown(), false
	}
	s.decided[name] = nil
	truth = definition.Eval(s)
	s.decided[name] = &truth
	return truth, true
}

func equals(args value.Value) (value.Value, error) {
	return setOf(args.Index(0)).has(args.Index(1)).SecretIf(args.HasSecret()), nil
}

func compileNot(d *builder, site callSite) expr {
	if site.args.Kind == value.KindNull {
		return site.broken(mistakef("write not: CONDITION", "its argument is missing"))
	}
	return call{site, d.condition(site.args), func(v value.Value) (value.Value, error) {
		return value.Bool(!v.Bool()).SecretIf(v.IsSecret()), nil
	}}
}

// connective compiles "and" or "or": any operand that is decisive decides it.
func connective(decisive bool) compileFunc {
	return func(d *builder, site callSite) expr {
		if err := wantArguments(site.args.Value(), 2, many); err != nil {
			return site.broken(orHint(err, "write "+site.name+": [CONDITION, CONDITION, ...]"))
		}
		operands := collection{pos: site.pos, kind: value.KindList}
		for _, item := range site.args.Items {
			operands.items = append(operands.items, d.condition(item))
		}
		return call{site, operands, func(truths value.Value) (value.Value, error) {
			result := value.Bool(!decisive)
			switch {
			case slices.ContainsFunc(truths.Items(), func(v value.Value) bool { return value.Equal(v, value.Bool(decisive)) }):
				result = value.Bool(decisive)
			case truths.HasUnknown():
				result = value.Unknown()
			}
			return result.SecretIf(truths.HasSecret()), nil
		}}
	}
}

func compileIf(d *builder, site callSite) expr {
	args := site.args.Items
	switch {
	case len(args) == 3:
		return choice{d.condition(args[0]), d.expr(args[1]), d.expr(args[2])}
	case len(args) == 2 && d.version >= wallaby:
		return choice{d.condition(args[0]), d.expr(args[1]), nil}
	case len(args) == 2:
		return site.broken(mistakef("to leave it out, "+needs(wallaby), "the value for a false condition is missing"))
	}
	return site.broken(orHint(wantArguments(site.args.Value(), 3, 3), "write if: [CONDITION, VALUE IF TRUE, VALUE IF FALSE]"))
}

// choice is an if. With no otherwise, a false condition removes the key or item
// that holds it.
type choice struct{ condition, then, otherwise expr }

func (c choice) Eval(scope template.Scope) value.Value {
	v, _ := evalOptional(c, scope)
	return v
}

// presence says whether a key or item is there.
type presence int

const (
	present presence = iota
	absent
	undecided
)

// evalOptional evaluates what may be a choice that gives nothing.
func evalOptional(e expr, scope template.Scope) (value.Value, presence) {
	c, ok := e.(choice)
	switch {
	case e == nil:
		return value.Null, absent
	case !ok:
		return e.Eval(scope), present
	}
	truth := c.condition.Eval(scope)
	if truth.IsUnknown() {
		then, ifTrue := evalOptional(c.then, muted{scope})
		otherwise, ifFalse := evalOptional(c.otherwise, muted{scope})
		if ifTrue != ifFalse {
			ifTrue = undecided
		}
		return unknownFrom(value.List(truth, then, otherwise)), ifTrue
	}
	taken := c.otherwise
	if truth.Bool() {
		taken = c.then
	}
	v, there := evalOptional(taken, scope)
	return v.SecretIf(truth.IsSecret()), there
}
