package hot_test

import (
	"strings"
	"testing"

	"anneal/internal/template"
	"anneal/internal/value"
)

func FuzzCompile(f *testing.F) {
	f.Add(header+`
parameters:
  n: {type: number, default: 3, constraints: [modulo: {step: 2, offset: 1}, range: {min: 0}]}
  s: {type: string, default: a, constraints: [allowed_pattern: '(?P<x>[a-z]){,2}', custom_constraint: dns_name]}
  j: {type: json}
conditions: {c: {not: {equals: [get_param: n, 1]}}}
resources:
  a: {type: A, condition: c, depends_on: b, properties: {resource_def: {type: stack.yaml}}}
  b: {type: B, deletion_policy: Retain}
outputs: {o: {value: {get_attr: [a, x]}, condition: c}}`,
		"parameters: {j: {a: [1]}}\nparameter_merge_strategies: {default: deep_merge}\n"+
			"resource_registry: {A: stack.yaml, B*: C*, resources: {a: {b: {B: D}}}}")
	f.Fuzz(func(t *testing.T, text, environment string) {
		s := load(files{"stack.yaml": text, "env.yaml": environment, "later.yaml": environment}.definition())
		if s.Template == nil {
			if !s.diagnostics.HasErrors() {
				t.Fatal("no template and no error")
			}
			return
		}
		for _, r := range s.Resources {
			if got, err := s.Implement(r.Name, r.Type); err != nil && !s.diagnostics.HasErrors() {
				t.Errorf("Compile missed that %s gives %v, %v", r.Type, got, err)
			}
			for _, e := range []template.Expr{r.Condition, r.Properties, r.Metadata, r.UpdatePolicy, r.OnDelete, r.ExternalID} {
				if e != nil && e.Eval(s).Size() > value.MaxSize {
					t.Error("a value is over the limit")
				}
			}
		}
		if _, err := s.Language.Attribute(s, nil); err != nil {
			t.Error(err)
		}
	})
}

func FuzzSecretsStayMasked(f *testing.F) {
	for _, seed := range []string{
		`{str_replace_strict: {template: {get_param: password}, params: {get_param: vault}}}`,
		`{repeat: {for_each: {X: {get_param: vault}, Y: [a, get_resource: a]}, template: {XY: [X]}}}`,
		`{map_replace: [{map_merge: [get_param: vault, get_param: data]}, {keys: {a: b}, values: {get_param: vault}}]}`,
		`{list_join: [a, {filter: [[~], {list_concat_unique: [{str_split: [x, get_param: password]}]}]}]}`,
		`{if: [{contains: [get_param: later, [a]]}, {make_url: {query: {get_param: vault}}}, {digest: [md5, a]}]}`,
		`{yaql: {expression: "$.data.keys().select($.toUpper())", data: {get_param: vault}}}`,
		`{yaql: {expression: {list_join: ["", [get_param: password, "()"]]}}}`,
		`{"Fn::Select": [0, [{"Fn::MemberListToMap": [a, b, {"Fn::Split": [x, Ref: password]}]}]]}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expression string) {
		for _, version := range []string{"2013-05-23", "wallaby"} {
			s := load(files{"stack.yaml": "heat_template_version: " + version + fixtures + "outputs:\n  o:\n    value: " + expression}.definition())
			if s.Template == nil || len(s.Outputs) == 0 || strings.Contains(expression, "hunter") {
				return
			}
			if text := s.output().String() + s.diagnostics.Error(); strings.Contains(text, "hunter2") {
				t.Errorf("the secret shows in %s", text)
			}
		}
	})
}
