package cfn

import (
	"fmt"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// function is an intrinsic function.
type function struct {
	form        string // of its arguments, for a hint
	least, most int    // items of its list of arguments; 0 if it takes its argument as it is
	rulesOnly   bool
	compile     func(*compiler, site) expr
}

var functions map[string]function

func init() { // the functions compile their arguments, which looks here
	const most = 10
	functions = map[string]function{
		"Ref":             {compile: (*compiler).ref},
		"Fn::GetAtt":      {compile: (*compiler).getAtt},
		"Fn::Sub":         {compile: (*compiler).sub},
		"Fn::GetAZs":      {compile: (*compiler).getAZs},
		"Fn::ImportValue": {compile: (*compiler).importValue},
		"Fn::Base64":      {compile: applying(encodeBase64)},
		"Fn::Cidr":        {form: "[block, count, host bits]", least: 3, most: 3, compile: applying(cidr)},
		"Fn::FindInMap":   {form: "[mapping, top key, second key]", least: 3, most: 4, compile: (*compiler).findInMap},
		"Fn::Join":        {form: "[delimiter, list]", least: 2, most: 2, compile: applying(join)},
		"Fn::Select":      {form: "[index, list]", least: 2, most: 2, compile: applying(selectItem)},
		"Fn::Split":       {form: "[delimiter, text]", least: 2, most: 2, compile: applying(split)},

		"Condition":  {compile: (*compiler).conditionCall},
		"Fn::If":     {form: "[condition's name, value if true, value if false]", least: 3, most: 3, compile: (*compiler).choice},
		"Fn::Equals": {form: "[value, value]", least: 2, most: 2, compile: applying(equals)},
		"Fn::Not":    {form: "[condition]", least: 1, most: 1, compile: applying(not)},
		"Fn::And":    {form: "[condition, condition, ...]", least: 2, most: most, compile: applying(and)},
		"Fn::Or":     {form: "[condition, condition, ...]", least: 2, most: most, compile: applying(or)},

		"Fn::Contains":         {form: "[list, text]", least: 2, most: 2, rulesOnly: true, compile: applying(contains)},
		"Fn::EachMemberEquals": {form: "[list, text]", least: 2, most: 2, rulesOnly: true, compile: applying(eachMemberEquals)},
		"Fn::EachMemberIn":     {form: "[list, allowed list]", least: 2, most: 2, rulesOnly: true, compile: applying(eachMemberIn)},
		"Fn::RefAll":           {rulesOnly: true, compile: (*compiler).refAll},
		"Fn::ValueOf":          {form: "[parameter, attribute]", least: 2, most: 2, rulesOnly: true, compile: (*compiler).valueOf},
		"Fn::ValueOfAll":       {form: "[parameter type, attribute]", least: 2, most: 2, rulesOnly: true, compile: (*compiler).valueOfAll},
	}
}

func applying(f pure) func(*compiler, site) expr {
	return func(c *compiler, s site) expr {
		if functions[s.name].most == 0 {
			return c.apply(s, f, s.args)
		}
		return c.apply(s, f, s.args.Items...)
	}
}

func isCall(node *source.Node) bool {
	return len(node.Pairs) == 1 && (node.Pairs[0].Key == "Ref" || strings.HasPrefix(node.Pairs[0].Key, "Fn::"))
}

// namesCondition reports whether a node is a call of Condition. Elsewhere than in
// a condition, that is a key like any other, as in IAM policies.
func (c *compiler) namesCondition(node *source.Node) bool {
	return c.place.condition && len(node.Pairs) == 1 && node.Pairs[0].Key == "Condition"
}

func (c *compiler) call(pair source.Pair) expr {
	s := site{pair.Key, pair.KeyPos, pair.Value}
	f, known := functions[s.name]
	switch count := len(s.args.Items); {
	case c.refuse(s.name, s.pos, refusedFunctions):
		return broken
	case !known:
		c.fail(s.pos, suggestFunction(s.name), "there is no function %s", s.name)
		return broken
	case f.rulesOnly && !c.place.rule:
		return c.reject(s, mistakef("", "it can be used only in Rules"))
	case f.most > 0 && s.args.Kind != value.KindList:
		return c.reject(s, mistakef("write "+f.form, "its arguments must be written out as a list"))
	case count < f.least:
		return c.reject(s, mistakef("write "+f.form, "too few arguments: it needs %d and has %d", f.least, count))
	case f.most > 0 && count > f.most:
		return c.reject(s, mistakef("write "+f.form, "too many arguments: it takes %d and has %d", f.most, count))
	}
	return f.compile(c, s)
}

func suggestFunction(name string) string {
	var tags []string
	for known := range functions {
		tags = append(tags, strings.TrimPrefix(known, "Fn::"))
	}
	if hint := source.Suggest(strings.ReplaceAll(name, "Fn::", ""), tags); hint != "" {
		return hint
	}
	return "if this is text that starts with !, put it in quotes"
}

// want fails unless v is of the kind, or unknown.
func want(v value.Value, what string, kind value.Kind) error {
	switch {
	case v.IsUnknown() || v.Kind() == kind:
		return nil
	case v.IsNull():
		return fmt.Errorf("%s must be %s, not AWS::NoValue", what, kind)
	case v.Kind() == value.KindList && kind == value.KindString:
		return mistakef("pick an item with Fn::Select, or join them with Fn::Join", "%s must be a string, not a list", what)
	}
	return fmt.Errorf("%s must be %s, not %s", what, kind, v.Kind())
}

// unknownFrom returns the result of computing on values that are not all known.
func unknownFrom(values ...value.Value) value.Value {
	return value.Unknown().SecretIf(value.List(values...).HasSecret())
}

// asText returns v with each number and boolean in it as a string.
func asText(v value.Value) value.Value {
	switch v.Kind() {
	case value.KindFloat:
		return value.String(strconv.FormatFloat(v.Float(), 'f', -1, 64)).SecretIf(v.IsSecret())
	case value.KindInt, value.KindBool:
		return value.String(value.Key(v)).SecretIf(v.IsSecret())
	default:
		return v.Transform(asText)
	}
}

func (c *compiler) getAZs(s site) expr {
	region := literal(value.String(""))
	if !absent(s.args) {
		region = c.apply(s, oneString("the region"), s.args)
	}
	return s.ask(func(e *evaluation, args []value.Value) (value.Value, error) { return e.Ask(template.Zones, args[0]) }, region)
}

func (c *compiler) importValue(s site) expr {
	if c.place.condition {
		return c.reject(s, mistakef("pass the value as a parameter", "it cannot be used in %s", c.place.what))
	}
	defer c.enter(place{what: "the name of an import"})()
	return s.ask(func(e *evaluation, args []value.Value) (value.Value, error) {
		v, err := e.Import(args[0])
		return asText(v), err
	}, c.apply(s, oneString("the name"), s.args))
}

// oneString passes a string on.
func oneString(what string) pure {
	return func(args []value.Value) (value.Value, error) { return args[0], want(args[0], what, value.KindString) }
}
