package hot

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// constraint is one test of a parameter's value, or the name of one for the cloud.
type constraint struct {
	test        test
	description string
	custom      bool
	lookup      string
}

// test is given a value of its parameter's type, which may have unknown parts.
type test func(value.Value) error

func (c constraint) check(v value.Value) error {
	if v.IsUnknown() {
		return nil
	}
	err := c.test(v)
	if err != nil && c.description != "" {
		return &template.Mistake{Message: err.Error(), Hint: c.description}
	}
	return orHint(err, "")
}

type constraintKind struct {
	key     string
	types   []string
	compile func(args value.Value, parameterType string) (test, error)
}

const customKey = "custom_constraint"

// constraintKinds is in the order in which Heat looks for them.
var constraintKinds = []constraintKind{
	{"modulo", []string{typeNumber}, moduloTest},
	{"range", []string{typeNumber}, rangeTest},
	{"length", []string{typeString, typeList, typeJSON}, lengthTest},
	{"allowed_values", []string{typeString, typeNumber, typeBoolean, typeList}, allowedValuesTest},
	{"allowed_pattern", []string{typeString}, patternTest},
	{customKey, []string{typeString, typeNumber, typeBoolean, typeList}, formatTest},
}

var constraintKeys = keySince{
	"description": icehouse, "range": icehouse, "length": icehouse, "allowed_values": icehouse,
	"allowed_pattern": icehouse, customKey: icehouse, "modulo": ocata,
}

func (d *builder) constraint(node *source.Node, parameterType string) (constraint, bool) {
	d.checkKeysSince(node, "a constraint", constraintKeys)
	present := slices.DeleteFunc(slices.Clone(constraintKinds), func(k constraintKind) bool { return node.Get(k.key) == nil })
	if len(present) == 0 {
		if !slices.ContainsFunc(keysOf(node), func(key string) bool { return key != "description" }) {
			d.report(source.Errorf(node.Pos, "this constraint tests nothing").
				WithHint("each item needs one of length, range, modulo, allowed_values, allowed_pattern and custom_constraint"))
		}
		return constraint{}, false
	}
	kind, args := present[0], node.Get(present[0].key).Value()
	for _, extra := range present[1:] {
		d.report(source.Warnf(node.Locate(extra.key), "%s has no effect beside %s, as in Heat", extra.key, kind.key).
			WithHint("make it an item of its own"))
	}
	site := callSite{name: kind.key, pos: node.Locate(kind.key)}
	if !slices.Contains(kind.types, parameterType) {
		d.report(site.diagnose(mistakef("it is for "+strings.Join(kind.types, ", "), "a %s parameter cannot have it", parameterType)))
		return constraint{}, false
	}
	c := constraint{description: strings.TrimSpace(prose(node.Get("description"))), custom: kind.key == customKey}
	if c.custom && args.Str() != "" && formats[args.Str()].valid == nil {
		return constraint{lookup: args.Str()}, true
	}
	var err error
	if c.test, err = kind.compile(args, parameterType); err != nil {
		d.report(site.diagnose(err))
	}
	return c, err == nil
}

// numbers reads a map of two optional numbers, which may be written as text.
func numbers(args value.Value, keys ...string) (first, second value.Value, err error) {
	err = cmp.Or(want(args, "its argument", value.KindMap), onlyKeys(args, keys...))
	read := func(key string) value.Value {
		if args.Get(key).IsNull() {
			return value.Null
		}
		n, problem := toNumber(args.Get(key))
		err = cmp.Or(err, problem)
		return numeric(n)
	}
	first, second = read(keys[0]), read(keys[1])
	return first, second, err
}

// bounds is a closed range, where null is no limit.
type bounds struct{ low, high value.Value }

func readBounds(args value.Value) (bounds, error) {
	low, high, err := numbers(args, "min", "max")
	if err == nil && low.IsNull() && high.IsNull() {
		err = errors.New("it needs a min, a max or both")
	}
	return bounds{low, high}, err
}

func (b bounds) exclude(n float64) bool {
	return !b.low.IsNull() && n < b.low.Float() || !b.high.IsNull() && n > b.high.Float()
}

func (b bounds) String() string {
	switch {
	case b.high.IsNull():
		return "at least " + b.low.String()
	case b.low.IsNull():
		return "at most " + b.high.String()
	}
	return fmt.Sprintf("from %s to %s", b.low, b.high)
}

func rangeTest(args value.Value, _ string) (test, error) {
	allowed, err := readBounds(args)
	return func(v value.Value) error {
		if allowed.exclude(numeric(v).Float()) {
			return fmt.Errorf("the value must be %s, not %s", allowed, v)
		}
		return nil
	}, err
}

func lengthTest(args value.Value, _ string) (test, error) {
	allowed, err := readBounds(args)
	if allowed.low.Kind() == value.KindFloat || allowed.high.Kind() == value.KindFloat {
		err = cmp.Or(err, errors.New("min and max must be integers"))
	}
	return func(v value.Value) error {
		if err := want(v, "a value with a length", value.KindString, value.KindList, value.KindMap); err != nil {
			return err
		}
		if length := v.Len() + utf8.RuneCountInString(v.Str()); allowed.exclude(float64(length)) {
			return fmt.Errorf("the length must be %s, not %s", allowed, value.Int(length).SecretIf(v.IsSecret()))
		}
		return nil
	}, err
}

func moduloTest(args value.Value, _ string) (test, error) {
	step, offset, err := numbers(args, "step", "offset")
	switch {
	case err != nil:
		return nil, err
	case step.Kind() != value.KindInt || offset.Kind() != value.KindInt:
		return nil, errors.New("it needs a step and an offset, both integers")
	case math.Abs(offset.Float()) >= math.Abs(step.Float()) || step.Float()*offset.Float() < 0:
		return nil, errors.New("the offset must be smaller than the step, and of the same sign")
	}
	return func(v value.Value) error {
		if n := numeric(v); n.Kind() != value.KindInt || (n.Int()-offset.Int())%step.Int() != 0 {
			return fmt.Errorf("the value must be %s more than a multiple of %s, not %s", offset, step, v)
		}
		return nil
	}, nil
}

func allowedValuesTest(args value.Value, parameterType string) (test, error) {
	if err := want(args, "its argument", value.KindList); err != nil {
		return nil, err
	}
	allowed, spellings := setOf(), []string(nil)
	for _, item := range args.Items() {
		if parameterType != typeList { // the items of a list are compared as written
			var err error
			if item, err = parameterTypes[parameterType].fromUser(item); err != nil {
				return nil, err
			}
		}
		allowed.add(item)
		spellings = append(spellings, value.Text(item))
	}
	return eachItem(func(v value.Value) error {
		switch {
		case allowed.has(v).Bool():
			return nil
		case v.IsSecret(): // the choices would give it away
			return fmt.Errorf("%s is not an allowed value", v)
		}
		hint := "choose from: " + strings.Join(spellings, ", ")
		if near := source.Guess(v.Str(), spellings); v.Str() != "" && near != "" {
			hint = near
		}
		if slices.Contains(spellings, v.Str()) {
			hint = "the items of a list are strings: quote the allowed values"
		}
		return mistakef(hint, "%s is not an allowed value", v)
	}), nil
}

// eachItem applies a test to a value, or to each known item if it is a list.
func eachItem(t test) test {
	return func(v value.Value) error {
		if v.Kind() != value.KindList {
			return t(v)
		}
		for _, item := range v.Items() {
			if err := t(item); err != nil && !item.IsUnknown() {
				return err
			}
		}
		return nil
	}
}
