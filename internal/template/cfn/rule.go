package cfn

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

type assertion struct {
	holds   expr
	failure source.Diagnostic
}

// rule compiles an entry of Rules to a check that reports each assertion that is false.
func (c *compiler) rule(pair source.Pair) expr {
	node, what := pair.Value, "rule "+pair.Key
	if !c.fields(node, pair.KeyPos, what, "Assertions", "RuleCondition") {
		return broken
	}
	defer c.enter(place{what: "a rule", condition: true, rule: true})()
	applies := literal(truth(true))
	if condition := node.Get("RuleCondition"); condition != nil {
		applies = c.test(what, condition)
	}
	var assertions []assertion
	for _, item := range c.items(node.Get("Assertions"), "Assertions") {
		if c.fields(item, item.Pos, "an assertion", "Assert", "AssertDescription") {
			description, _ := c.text(item, "AssertDescription")
			failure := source.Errorf(item.Locate("Assert"), "the parameters break %s", what).WithHint(strings.TrimSpace(description))
			assertions = append(assertions, assertion{c.test(what, item.Get("Assert")), failure})
		}
	}
	return func(e *evaluation) value.Value {
		if !isTrue(applies(e)) {
			return value.Null
		}
		for _, a := range assertions {
			if isFalse(a.holds(e)) {
				e.Report(a.failure)
			}
		}
		return value.Null
	}
}

func contains(args []value.Value) (value.Value, error) {
	err := cmp.Or(want(args[0], "its first argument", value.KindList), want(args[1], "its second argument", value.KindString))
	return among(value.List(args[1]), args[0]), err
}

func eachMemberEquals(args []value.Value) (value.Value, error) {
	err := cmp.Or(want(members(args[0]), "its first argument", value.KindList), want(args[1], "its second argument", value.KindString))
	return among(members(args[0]), value.List(args[1])), err
}

func eachMemberIn(args []value.Value) (value.Value, error) {
	err := cmp.Or(want(members(args[0]), "its first argument", value.KindList), want(args[1], "its second argument", value.KindList))
	return among(members(args[0]), args[1]), err
}

// members takes a string as a list of one, which Fn::ValueOf gives for a single object.
func members(v value.Value) value.Value {
	if v.Kind() == value.KindString {
		return value.List(v)
	}
	return v
}

// among says whether each item of a list is in another.
func among(items, allowed value.Value) value.Value {
	if items.HasUnknown() || allowed.HasUnknown() {
		return unknownFrom(items, allowed)
	}
	set := map[string]bool{}
	for _, text := range allowed.Strings() {
		set[text] = true
	}
	stranger := slices.ContainsFunc(items.Strings(), func(text string) bool { return !set[text] })
	return truth(!stranger).SecretIf(items.HasSecret() || allowed.HasSecret())
}

// ruleAttributes are what rules can ask of each kind of object, besides Tags.KEY.
var ruleAttributes = map[string][]string{
	"AWS::EC2::VPC::Id":           {"DefaultNetworkAcl", "DefaultSecurityGroup"},
	"AWS::EC2::Subnet::Id":        {"AvailabilityZone", "VpcId"},
	"AWS::EC2::SecurityGroup::Id": {"VpcId"},
}

func (c *compiler) refAll(s site) expr { return c.allOfKind(s, s.args) }

func (c *compiler) allOfKind(s site, kind *source.Node) expr {
	if ruleAttributes[kind.Scalar.Str()] == nil {
		return c.reject(s, errNoSuchKind)
	}
	return s.ask(func(e *evaluation, _ []value.Value) (value.Value, error) { return e.Ask(template.IDs, kind.Scalar) })
}

var errNoSuchKind = mistakef("the types are AWS::EC2::VPC::Id, AWS::EC2::Subnet::Id and AWS::EC2::SecurityGroup::Id",
	"it works only for VPCs, subnets and security groups")

func (c *compiler) valueOfAll(s site) expr {
	kind := s.args.Items[0]
	return c.attributeOfEach(s, kind.Scalar.Str(), c.allOfKind(s, kind))
}

func (c *compiler) valueOf(s site) expr {
	name := s.args.Items[0]
	if !c.expect(name, value.KindString, "the parameter's name in Fn::ValueOf") {
		return broken
	}
	p := c.parameters[name.Scalar.Str()]
	if p == nil {
		return c.reject(s, undeclared("parameter", name.Scalar, namesOf(c.parameters)))
	}
	return c.attributeOfEach(s, p.item, p.value)
}

// attributeOfEach compiles the attribute of an object, or of each of a list of them.
func (c *compiler) attributeOfEach(s site, kind string, ids expr) expr {
	name, known := s.args.Items[1].Scalar, ruleAttributes[kind]
	path := []value.Value{name}
	switch key, isTag := strings.CutPrefix(name.Str(), "Tags."); {
	case known == nil:
		return c.reject(s, errNoSuchKind)
	case isTag:
		path = []value.Value{value.String("Tags"), value.String(key)}
	case !slices.Contains(known, name.Str()):
		return c.reject(s, undeclared("attribute of "+kind+" named", name, append([]string{"Tags.KEY"}, known...)))
	}
	return s.ask(func(e *evaluation, args []value.Value) (value.Value, error) { return attributeOf(e, args[0], path) }, ids)
}

// attributeOf is empty for a tag that the object lacks, and for a parameter that was left empty.
func attributeOf(e *evaluation, id value.Value, path []value.Value) (value.Value, error) {
	if id.Kind() == value.KindList {
		items := id.Items()
		for i := range items {
			var err error
			if items[i], err = attributeOf(e, items[i], path); err != nil {
				return value.Null, err
			}
		}
		return value.List(items...), nil
	}
	if id.IsZero() {
		return id, nil
	}
	properties, err := e.Ask(template.Properties, id)
	if v := properties.At(path...); !v.IsNull() {
		return v, err
	}
	return value.String(""), err
}
