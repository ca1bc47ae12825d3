package cfn_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/template/cfn"
	"anneal/internal/value"
)

type files map[string]string

func (f files) definition(parameters ...string) *template.Definition {
	d := &template.Definition{Root: "t", Files: source.FromMemory(f), Parameters: map[string]string{}}
	for _, name := range []string{"p", "later"} {
		if _, ok := f[name]; ok {
			d.Environments = append(d.Environments, name)
		}
	}
	for _, parameter := range parameters {
		key, text, _ := strings.Cut(parameter, "=")
		d.Parameters[key] = text
	}
	return d
}

// stack is a compiled template and a scope for it. A parameter with no value is
// unknown, and so is all about the resource New.
type stack struct {
	*template.Template
	region      value.Value
	parameters  map[string]value.Value
	asked       []string
	diagnostics source.Diagnostics
}

func load(definition *template.Definition) *stack {
	s := &stack{region: value.String("us-east-1"), parameters: map[string]value.Value{}}
	if s.Template, s.diagnostics = cfn.Compile(definition); s.Template == nil {
		return s
	}
	for _, p := range s.Parameters {
		given, at := p.Given, p.GivenAt
		if given.IsNull() {
			given, at = p.Default, p.DefaultAt
		}
		if given.IsNull() {
			given = value.Unknown()
		}
		v, err := p.Convert(given, false)
		if err != nil {
			s.Report(template.Diagnose(at, err))
			v = value.Unknown()
		}
		s.parameters[p.Name] = v
	}
	for _, check := range s.Checks {
		check.Eval(s)
	}
	return s
}

func (s *stack) Stack() template.Stack {
	return template.Stack{ID: value.String("uuid"), Name: value.String("web"), Project: value.String("123456789012"), Region: s.region}
}

func (s *stack) Parameter(name string) value.Value { return s.parameters[name] }
func (s *stack) Facade() (template.Facade, bool)   { return template.Facade{}, false }
func (s *stack) Report(d source.Diagnostic)        { s.diagnostics = append(s.diagnostics, d) }

func (s *stack) Reference(resource string) (value.Value, error) {
	if s.asked = append(s.asked, resource); resource == "New" {
		return value.UnknownID(resource), nil
	}
	return value.String("id-" + resource), nil
}

func (s *stack) Attribute(resource string, path []value.Value) (value.Value, error) {
	if s.asked = append(s.asked, resource); resource == "New" || path[0].IsUnknown() {
		return value.Unknown(), nil
	}
	attributes := value.Of(map[string]any{
		"Arn": "arn-" + resource, "Port": 80, "Weight": 2.0, "Public": true, "Ports": []any{1, 2}, "Group.Name": "g", "Absent": nil,
	})
	if !attributes.Has(path[0].Str()) {
		return value.Null, fmt.Errorf("it has no attribute %s", path[0])
	}
	return attributes.Select(path...), nil
}

var facts = value.Of(map[string]any{
	"zones ":                   []string{"a", "b"},
	"zones eu-west-1":          []string{"eu"},
	"setting /plain":           "text",
	"setting /plain:2":         "older",
	"setting /list":            []string{"x", "y"},
	"setting /secure":          value.String("hunter2").AsSecret(),
	"ids AWS::EC2::VPC::Id":    []string{"vpc-1"},
	"ids AWS::EC2::Subnet::Id": []string{"subnet-1", "subnet-2"},
	"properties vpc-1":         map[string]any{"Tags": map[string]string{"team.name": "it"}},
	"properties subnet-1":      map[string]any{"VpcId": "vpc-1", "AvailabilityZone": "a"},
	"properties subnet-2":      map[string]any{"VpcId": "vpc-2", "AvailabilityZone": "a"},
})

func (s *stack) Ask(kind template.Fact, subject value.Value) (value.Value, error) {
	question := string(kind) + " " + subject.Str()
	switch s.asked = append(s.asked, question); {
	case subject.IsUnknown():
		return value.Unknown(), nil
	case !facts.Has(question):
		return value.Unknown(), errors.New(value.Redact("the cloud has no "+question, subject))
	}
	return facts.Get(question).SecretIf(subject.IsSecret()), nil
}

func (s *stack) Import(name value.Value) (value.Value, error) {
	if name.IsUnknown() {
		return name, nil
	}
	return value.String("imported " + name.Str()), nil
}

// property evaluates the first resource's property V.
func (s *stack) property() value.Value { return s.Resources[0].Properties.Eval(s).Get("V") }

func (s *stack) said() string { return s.diagnostics.Sorted().Error() }

// wantOne fails unless there is exactly one diagnostic, which starts with the first
// part of want and holds the others. The parts are separated by "…".
func (s *stack) wantOne(t *testing.T, input, want string) {
	t.Helper()
	parts := strings.Split(want, "…")
	lacks := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(s.said(), part) })
	if len(s.diagnostics.Sorted()) != 1 || !strings.HasPrefix(s.said(), parts[0]) || lacks || strings.Contains(s.said(), "hunter") {
		t.Errorf("%s\n got: %s\nwant: %s", input, s.said(), want)
	}
}

const oneResource = "\nResources: {R: {Type: T}}"
