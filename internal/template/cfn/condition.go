package cfn

import (
	"slices"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// condition is an entry of Conditions.
type condition struct {
	source.Pair
	begun bool
	test  expr // nil until it is compiled
}

func (c *compiler) declareConditions(pairs []source.Pair) {
	c.conditions = make(map[string]*condition, len(pairs))
	for _, pair := range pairs {
		c.conditions[pair.Key] = &condition{Pair: pair}
	}
	for _, pair := range pairs {
		c.define(c.conditions[pair.Key])
	}
}

func (c *compiler) define(named *condition) {
	if named.begun {
		return
	}
	named.begun = true
	defer c.enter(place{what: "a condition", condition: true})()
	c.defining = append(c.defining, named.Key)
	named.test = c.test("condition "+named.Key, named.Value)
	c.defining = c.defining[:len(c.defining)-1]
}

// test compiles what must come to "true" or "false".
func (c *compiler) test(name string, node *source.Node) expr {
	return c.apply(site{name: name, pos: node.Pos}, func(args []value.Value) (value.Value, error) { return args[0], wantTruths(args) }, node)
}

func (named *condition) holds(e *evaluation) value.Value {
	v, done := e.decided[named]
	if !done {
		if v = named.test(e); e.decided == nil {
			e.decided = map[*condition]value.Value{}
		}
		e.decided[named] = v
	}
	return v
}

func (c *compiler) conditionCall(s site) expr { return c.conditionNamed(s, s.args) }

// conditionNamed compiles the use of a condition.
func (c *compiler) conditionNamed(s site, name *source.Node) expr {
	if name.Kind != value.KindString {
		return c.reject(s, mistakef("declare the condition under Conditions, and give only its name", "it needs a condition's name, not %s", name.Kind))
	}
	named := c.conditions[name.Scalar.Str()]
	if named == nil {
		return c.reject(s, undeclared("condition", name.Scalar, namesOf(c.conditions)))
	}
	if named.begun && named.test == nil {
		cycle := c.defining[slices.Index(c.defining, named.Key):]
		return c.reject(s, mistakef("", "these conditions depend on each other in a cycle: %s -> %s", strings.Join(cycle, " -> "), named.Key))
	}
	c.define(named)
	return named.holds
}

// guard compiles the Condition of a resource or an output, if it has one.
func (c *compiler) guard(owner *source.Node) template.Expr {
	name := owner.Get("Condition")
	if name == nil {
		return nil
	}
	holds := c.conditionNamed(site{name: "Condition", pos: name.Pos}, name)
	return expr(func(e *evaluation) value.Value {
		v := holds(e)
		if v.IsUnknown() {
			return v
		}
		return value.Bool(isTrue(v))
	})
}

// choice compiles Fn::If.
func (c *compiler) choice(s site) expr {
	holds, branches := c.conditionNamed(s, s.args.Items[0]), c.exprs(s.args.Items[1:])
	return func(e *evaluation) value.Value {
		v := holds(e)
		switch {
		case isTrue(v):
			return branches[0](e).SecretIf(v.IsSecret())
		case !v.IsUnknown():
			return branches[1](e).SecretIf(v.IsSecret())
		}
		e.doubts++
		either := []value.Value{branches[0](e), branches[1](e), v}
		e.doubts--
		if slices.ContainsFunc(either, func(v value.Value) bool { return v.IsNull() || isPerhapsNothing(v) }) {
			return perhapsNothing.SecretIf(value.List(either...).HasSecret())
		}
		return unknownFrom(either...)
	}
}

func truth(b bool) value.Value { return value.String(strconv.FormatBool(b)) }

func isTrue(v value.Value) bool  { return v.Str() == "true" }
func isFalse(v value.Value) bool { return v.Str() == "false" }

func wantTruths(args []value.Value) error {
	for _, v := range args {
		if !v.IsUnknown() && !isTrue(v) && !isFalse(v) {
			return mistakef("compare with Fn::Equals, or name a condition with !Condition", "%s is neither true nor false", v)
		}
	}
	return nil
}

func equals(args []value.Value) (value.Value, error) {
	both := value.List(args...)
	if both.HasUnknown() {
		return unknownFrom(both), nil
	}
	return truth(value.Equal(args[0], args[1])).SecretIf(both.HasSecret()), nil
}

func not(args []value.Value) (value.Value, error) {
	if args[0].IsUnknown() {
		return value.Unknown(), nil
	}
	return truth(isFalse(args[0])), wantTruths(args)
}

func and(args []value.Value) (value.Value, error) { return unless(false, args), wantTruths(args) }
func or(args []value.Value) (value.Value, error)  { return unless(true, args), wantTruths(args) }

// unless returns the decisive truth if any of the truths is that, even among
// unknowns, and else its opposite.
func unless(decisive bool, truths []value.Value) value.Value {
	switch {
	case slices.ContainsFunc(truths, func(v value.Value) bool { return value.Equal(v, truth(decisive)) }):
		return truth(decisive)
	case slices.ContainsFunc(truths, value.Value.IsUnknown):
		return value.Unknown()
	}
	return truth(!decisive)
}
