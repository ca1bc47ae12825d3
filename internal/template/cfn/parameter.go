package cfn

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// objectTypes are the parameter types whose values name something in the account.
var objectTypes = []string{
	"AWS::EC2::AvailabilityZone::Name", "AWS::EC2::Image::Id", "AWS::EC2::Instance::Id", "AWS::EC2::KeyPair::KeyName",
	"AWS::EC2::SecurityGroup::GroupName", "AWS::EC2::SecurityGroup::Id", "AWS::EC2::Subnet::Id", "AWS::EC2::VPC::Id",
	"AWS::EC2::Volume::Id", "AWS::Route53::HostedZone::Id", "AWS::SSM::Parameter::Name",
}

// parameterType is a parameter's Type, taken apart.
type parameterType struct {
	item   string // String, Number or one of objectTypes
	list   bool
	stored bool // what is given is the name of an SSM parameter, which holds the value
}

func parseType(written string) (t parameterType, ok bool) {
	written, t.stored = unwrap(written, "AWS::SSM::Parameter::Value")
	if written == "CommaDelimitedList" || written == "List<CommaDelimitedList>" {
		written = "List<String>"
	}
	t.item, t.list = unwrap(written, "List")
	return t, t.item == "String" || t.item == "Number" || slices.Contains(objectTypes, t.item)
}

// unwrap returns what is within outer<...>, or else all the text.
func unwrap(text, outer string) (string, bool) {
	if inner, ok := strings.CutPrefix(text, outer+"<"); ok && strings.HasSuffix(inner, ">") {
		return inner[:len(inner)-1], true
	}
	return text, false
}

func suggestType(written string) string {
	plain := []string{"String", "Number", "List<Number>", "CommaDelimitedList"}
	known := append(slices.Clone(plain), "AWS::SSM::Parameter::Value<String>")
	for _, item := range objectTypes {
		known = append(known, item, "List<"+item+">", "AWS::SSM::Parameter::Value<"+item+">")
	}
	return cmp.Or(source.Suggest(written, known), "use "+strings.Join(plain, ", ")+", or a type such as AWS::EC2::VPC::Id")
}

// parameter is an entry of Parameters.
type parameter struct {
	template.Parameter
	parameterType
	constraints []constraint
	advice      string // its ConstraintDescription
}

func (c *compiler) declareParameters(pairs []source.Pair) []*template.Parameter {
	c.parameters = make(map[string]*parameter, len(pairs))
	declared := make([]*template.Parameter, len(pairs))
	for i, pair := range pairs {
		p := &parameter{Parameter: template.Parameter{Name: pair.Key, Pos: pair.KeyPos}}
		p.Convert = p.convert
		if !c.describe(p, pair.Value) {
			p.Default = value.Unknown()
			p.Convert = func(value.Value, bool) (value.Value, error) { return value.Unknown().SecretIf(p.Hidden), nil }
		}
		c.parameters[p.Name], declared[i] = p, &p.Parameter
	}
	return declared
}

// describe fills in a parameter, and reports whether it could.
func (c *compiler) describe(p *parameter, node *source.Node) bool {
	if !c.fields(node, p.Pos, "parameter "+p.Name, "Type", "Default", "Description", "NoEcho", "ConstraintDescription",
		"AllowedValues", "AllowedPattern", "MinLength", "MaxLength", "MinValue", "MaxValue") {
		return false
	}
	p.Description, _ = c.text(node, "Description")
	p.advice, _ = c.text(node, "ConstraintDescription")
	if noEcho, ok := c.text(node, "NoEcho"); ok {
		if p.Hidden = !strings.EqualFold(noEcho, "false"); p.Hidden && !strings.EqualFold(noEcho, "true") {
			c.fail(node.Get("NoEcho").Pos, "", "NoEcho must be true or false")
		}
	}
	written, ok := c.text(node, "Type")
	if !ok {
		return false
	}
	if p.parameterType, ok = parseType(written); !ok {
		c.fail(node.Get("Type").Pos, suggestType(written), "there is no parameter type %q", written)
		return false
	}
	if !p.stored && slices.Contains(objectTypes, p.item) {
		p.Lookups = []string{p.item}
	}
	p.constraints = c.constraints(node, p.given())
	fallback, ok := c.text(node, "Default")
	if ok {
		p.Default, p.DefaultAt = value.String(fallback).SecretIf(p.Hidden), node.Get("Default").Pos
	}
	return ok || node.Get("Default") == nil
}

// given returns the type of what a user gives for the parameter.
func (t parameterType) given() parameterType {
	if t.stored {
		return parameterType{item: "String"}
	}
	return t
}

func (p *parameter) convert(v value.Value, _ bool) (value.Value, error) {
	v, err := p.given().shape(v.SecretIf(p.Hidden))
	if err != nil {
		return value.Null, err
	}
	for item := range v.Leaves() {
		if item.IsUnknown() {
			continue
		}
		for _, check := range p.constraints {
			if err := check(item); err != nil {
				return value.Null, advise(err, p.advice)
			}
		}
	}
	return v, nil
}

// advise gives an error the author's own hint, if there is one.
func advise(err error, advice string) error {
	if advice = strings.TrimSpace(advice); advice == "" {
		return err
	}
	return mistakef(advice, "%v", err)
}

var numberForm = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// shape returns a value as text, or as a list of text.
func (t parameterType) shape(v value.Value) (value.Value, error) {
	v, err := asText(v), error(nil)
	switch {
	case v.Kind() == value.KindList && !t.list:
		v, err = concatenate(v.Items(), ",", "each item")
	case v.Kind() == value.KindString && t.list:
		v = value.Of(strings.Split(v.Str(), ",")).SecretIf(v.IsSecret())
	case v.Kind() == value.KindMap:
		err = fmt.Errorf("its value must be text, not %s", v.Kind())
	}
	if err != nil {
		return value.Null, err
	}
	if t.list || t.item == "Number" {
		v = trimmed(v)
	}
	for _, item := range members(v).Items() {
		if err := want(item, "each item", value.KindString); err != nil {
			return value.Null, err
		}
		if t.item == "Number" && !item.IsUnknown() && !numberForm.MatchString(item.Str()) {
			return value.Null, fmt.Errorf("%s is not a number", item)
		}
	}
	return v, nil
}

func trimmed(v value.Value) value.Value {
	if v.Kind() == value.KindString {
		return value.String(strings.TrimSpace(v.Str())).SecretIf(v.IsSecret())
	}
	return v.Transform(trimmed)
}

// value is what a Ref of the parameter gives.
func (p *parameter) value(e *evaluation) value.Value {
	v := e.Parameter(p.Name)
	if !p.stored {
		return v
	}
	v, err := setting(e, v, false)
	if err == nil {
		v, err = p.shape(v)
	}
	return site{name: fmt.Sprintf("parameter %q", p.Name), pos: p.Pos}.result(e, v, err)
}

// settingChecks read each SSM parameter that is named, so that a wrong name is found even if nothing uses it.
func (c *compiler) settingChecks(declared []*template.Parameter) []template.Expr {
	var checks []template.Expr
	for _, d := range declared {
		if p := c.parameters[d.Name]; p.stored {
			checks = append(checks, expr(p.value))
		}
	}
	return checks
}
