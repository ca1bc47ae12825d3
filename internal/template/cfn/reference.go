package cfn

import (
	"fmt"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

var pseudoParameters = map[string]func(template.Stack) value.Value{
	"AWS::AccountId":        func(s template.Stack) value.Value { return s.Project },
	"AWS::NoValue":          func(template.Stack) value.Value { return value.Null },
	"AWS::NotificationARNs": func(template.Stack) value.Value { return value.List() },
	"AWS::Partition":        func(s template.Stack) value.Value { return partitionOf(s.Region).name },
	"AWS::Region":           func(s template.Stack) value.Value { return s.Region },
	"AWS::StackId":          stackARN,
	"AWS::StackName":        func(s template.Stack) value.Value { return s.Name },
	"AWS::URLSuffix":        func(s template.Stack) value.Value { return partitionOf(s.Region).urlSuffix },
}

type partition struct{ name, urlSuffix value.Value }

func partitionOf(region value.Value) partition {
	if region.IsUnknown() {
		return partition{value.Unknown(), value.Unknown()}
	}
	for _, p := range []struct{ prefix, name, urlSuffix string }{
		{"cn-", "aws-cn", "amazonaws.com.cn"},
		{"us-gov-", "aws-us-gov", "amazonaws.com"},
		{"us-iso-", "aws-iso", "c2s.ic.gov"},
		{"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},
		{"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"},
		{"us-isof-", "aws-iso-f", "csp.hci.ic.gov"},
		{"eusc-", "aws-eusc", "amazonaws.eu"},
	} {
		if strings.HasPrefix(region.Str(), p.prefix) {
			return partition{value.String(p.name), value.String(p.urlSuffix)}
		}
	}
	return partition{value.String("aws"), value.String("amazonaws.com")}
}

func stackARN(s template.Stack) value.Value {
	if value.List(s.Region, s.Project, s.Name, s.ID).HasUnknown() {
		return value.Unknown()
	}
	return value.String(fmt.Sprintf("arn:%s:cloudformation:%s:%s:stack/%s/%s",
		partitionOf(s.Region).name.Str(), s.Region.Str(), s.Project.Str(), s.Name.Str(), s.ID.Str()))
}

func (c *compiler) ref(s site) expr {
	if s.args.Kind != value.KindString {
		return c.reject(s, mistakef("to choose between names, use Fn::If", "the name must be written out, not %s", s.args.Kind))
	}
	return c.reference(s, s.args.Scalar.Str())
}

// reference compiles the use of a parameter, a pseudo parameter or a resource.
func (c *compiler) reference(s site, name string) expr {
	if pseudo := pseudoParameters[name]; pseudo != nil {
		return func(e *evaluation) value.Value { return pseudo(e.Stack()) }
	}
	if p := c.parameters[name]; p != nil {
		return p.value
	}
	switch typeName, declared := c.resources[name]; {
	case !declared:
		return c.reject(s, c.noSuchName(s, name))
	case typeName == stackType:
		return c.attribute(s, name, literal(value.String(stackID)))
	}
	return c.useResource(s, name, func(e *evaluation, _ []value.Value) (value.Value, error) { return e.Reference(name) })
}

func (c *compiler) noSuchName(s site, name string) error {
	hint := source.Suggest(name, slices.Concat(namesOf(c.parameters), namesOf(c.resources), namesOf(pseudoParameters)))
	switch resource, _, _ := strings.Cut(name, "."); {
	case c.resources[resource] != "":
		hint = "for an attribute, use Fn::GetAtt"
	case s.name == "Fn::Sub" && hint == "":
		hint = "to keep it as text, as for a shell, write ${!" + name + "}"
	}
	return mistakef(hint, "there is no parameter or resource %q", name)
}

// useResource compiles a question about a resource.
func (c *compiler) useResource(s site, name string, f query, args ...expr) expr {
	switch typeName, declared := c.resources[name]; {
	case !declared:
		return c.reject(s, undeclared("resource", value.String(name), namesOf(c.resources)))
	case c.place.what != "":
		return c.reject(s, mistakef("use a parameter", "%s cannot depend on the resource %q", c.place.what, name))
	case typeName == "":
		return broken
	}
	return s.ask(func(e *evaluation, args []value.Value) (value.Value, error) {
		e.usedResource = true
		v, err := f(e, args)
		if v.IsNull() { // it must not pass for AWS::NoValue
			v = value.String("")
		}
		return asText(v), err
	}, args...)
}

func (c *compiler) getAtt(s site) expr {
	items := s.args.Items
	if resource, attribute, _ := strings.Cut(s.args.Scalar.Str(), "."); attribute != "" {
		return c.attribute(s, resource, literal(value.String(attribute)))
	}
	if len(items) < 2 || items[0].Kind != value.KindString {
		return c.reject(s, mistakef("write Resource.Attribute or [Resource, Attribute]", "it needs a resource's name, written out, and an attribute"))
	}
	return c.attribute(s, items[0].Scalar.Str(), c.apply(s, func(parts []value.Value) (value.Value, error) {
		return concatenate(parts, ".", "the attribute's name")
	}, items[1:]...))
}

func (c *compiler) attribute(s site, resource string, name expr) expr {
	return c.useResource(s, resource, func(e *evaluation, path []value.Value) (value.Value, error) {
		return e.Attribute(resource, path)
	}, name)
}
