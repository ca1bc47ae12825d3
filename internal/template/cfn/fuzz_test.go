package cfn_test

import (
	"strings"
	"testing"

	"anneal/internal/template"
	"anneal/internal/value"
)

// evaluateAll returns the value of each expression of the template.
func (s *stack) evaluateAll() []value.Value {
	var all []template.Expr
	for _, r := range s.Resources {
		if all = append(all, r.Condition, r.Properties, r.OnDelete, r.OnReplace); r.Nested != nil {
			r.Nested(s)
		}
	}
	for _, output := range s.Outputs {
		all = append(all, output.Condition, output.Value, output.Export)
	}
	var values []value.Value
	for _, e := range all {
		if e != nil {
			values = append(values, e.Eval(s))
		}
	}
	return values
}

func FuzzCompile(f *testing.F) {
	for text := range sectionMistakes {
		f.Add(text+oneResource, "[]")
	}
	for text := range parameterFileMistakes {
		f.Add(twoParameters, text)
	}
	f.Add(nestingOf("p"), nestingOf("t"))
	f.Add(`Parameters: {P: {Type: List<AWS::EC2::VPC::Id>, AllowedPattern: '[\Qa\E-z&&[^\p{Digit}]]+', MinLength: 1}}
Rules: {A: {RuleCondition: true, Assertions: [Assert: !EachMemberIn [!ValueOf [P, Tags.a], !RefAll AWS::EC2::VPC::Id]]}}`+oneResource, "P: a")
	f.Fuzz(func(t *testing.T, text, parameters string) {
		s := load(files{"t": text, "p": parameters}.definition())
		if s.Template == nil {
			if !s.diagnostics.HasErrors() {
				t.Fatal("no template and no error")
			}
			return
		}
		for _, v := range s.evaluateAll() {
			if v.Size() > value.MaxSize {
				t.Error("a value is over the limit")
			}
		}
	})
}

func FuzzSecretsStayMasked(f *testing.F) {
	for expression := range functionCases {
		f.Add(strings.NewReplacer("!Ref Name", "!Ref Password", "${Name}", "${Password}", "!Ref Count", "!Ref Password").Replace(expression))
	}
	f.Fuzz(func(t *testing.T, expression string) {
		s := withProperty(expression)
		if s.Template == nil || strings.Contains(expression, "unter") || !s.parameters["Password"].IsSecret() {
			return
		}
		if text := value.List(s.evaluateAll()...).String() + s.said(); strings.Contains(text, "hunter2") {
			t.Errorf("the secret shows in %s", text)
		}
	})
}
