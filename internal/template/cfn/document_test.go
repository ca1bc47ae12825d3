package cfn_test

import (
	"slices"
	"testing"

	"anneal/internal/source"
	"anneal/internal/template/cfn"
	"anneal/internal/value"
)

func TestRecognize(t *testing.T) {
	for text, want := range map[string]bool{
		"AWSTemplateFormatVersion: 2010-09-09":                   true,
		"Resources: {A: !Ref B}":                                 true,
		"\ufeff{\"Transform\": \"x\"}":                           true,
		"resources: {A: !Ref B}":                                 true,
		"Description: x\nResources:\n\tA: [":                     true,
		`{"Description": "x" "Resources": {}}`:                   true,
		"heat_template_version: wallaby\nResources: {A: !Ref B}": false,
		"HeatTemplateFormatVersion: 2012-12-12\nResources: {}":   false,
		"heat_template_version: wallaby\nResources: [":           false,
		"resources: {a: !secret b}":                              false,
		"resources:\n  a:\n    properties:\n      Resources: [":  false,
		"": false,
	} {
		if got := cfn.Recognize(source.FromMemory(files{"t": text}), "t"); got != want {
			t.Errorf("%q gives %t", text, got)
		}
	}
	if cfn.Recognize(source.FromMemory(nil), "t") {
		t.Error("a missing file is recognized")
	}
}

func TestAResourceKeepsWhatItDeclares(t *testing.T) {
	s := load(files{"t": `
Conditions: {Never: !Equals [a, b]}
Resources:
  A: {Type: Custom::Foo, Condition: Never, DependsOn: B, DeletionPolicy: RetainExceptOnCreate, Metadata: {a: null}}
  B: {Type: T, DependsOn: [C, D], UpdateReplacePolicy: Snapshot, Properties: }
  C: {Type: T}
  D: {Type: T}`}.definition())
	a, b := s.Resources[0], s.Resources[1]
	implementation, _ := s.Implement(a.Name, a.Type)
	got := value.List(a.Condition.Eval(s), value.String(implementation.Type), a.OnDelete.Eval(s), a.OnReplace.Eval(s),
		b.OnDelete.Eval(s), b.OnReplace.Eval(s), value.Of(slices.Concat(a.DependsOn, b.DependsOn)))
	want := `[false, "Custom::Foo", "RetainExceptOnCreate", "Delete", "Delete", "Snapshot", ["B", "C", "D"]]`
	if got.String() != want || a.Metadata != nil || b.Properties != nil || s.said() != "" {
		t.Errorf("got %s %s", got, s.said())
	}
}

func TestOutputs(t *testing.T) {
	s := load(files{"t": `
Conditions: {Never: !Equals [a, b]}
Outputs:
  A: {Value: "{{resolve:ssm:/plain}}", Export: {Name: !Sub "${AWS::StackName}:a"}}
  B: {Value: !Ref R, Condition: Never}` + oneResource}.definition())
	all, _ := s.Language.Attribute(s, nil)
	if got := all.Without("StackId").String(); got != `{"Outputs.A": "text"}` || s.Outputs[0].Export.Eval(s).Str() != "web:a" || s.said() != "" {
		t.Errorf("got %s %s", got, s.said())
	}

	text := `Outputs: {A: {Value: "{{resolve:ssm-secure:/secure}}"}}` + oneResource
	s = load(files{"t": text}.definition())
	s.Outputs[0].Value.Eval(s)
	s.wantOne(t, text, "t:1:22: error: {{resolve:ssm-secure}} can be used only in a resource's properties")
}

var sectionMistakes = map[string]string{
	`AWSTemplateFormatVersion: 2012-10-17`:             `t:1:27: error: there is no AWSTemplateFormatVersion "2012-10-17"…2010-09-09`,
	`Output: {}`:                                       `t:1:1: error: unknown key "Output" in the template…"Outputs"`,
	`Description: !Sub a`:                              `t:1:14: error: Description cannot come from a function`,
	`Outputs: [a]`:                                     `t:1:10: error: Outputs must be a map, not a list`,
	`Outputs: {a-b: {Value: x}}`:                       `t:1:11: error: "a-b" cannot be a name in Outputs`,
	`Outputs: {A: {Description: x}}`:                   `t:1:11: error: output A has no Value`,
	`Outputs: {A: {Value: x, Export: n}}`:              `t:1:33: error: Export must be a map, not a string`,
	`Outputs: {A: {Value: x, Export: {Name: a_b}}}`:    `t:1:40: error: Export: "a_b" cannot be its Name`,
	`Outputs: {A: {Value: x, Export: {Name: !Ref R}}}`: `t:1:40: error: Ref: the name of an export cannot depend on the resource "R"`,
	`Outputs: {A: {Value: x, Condition: C}}`:           `t:1:36: error: Condition: there is no condition "C"`,
	`Parameters: {R: {Type: String}}`:                  `t:2:13: error: "R" is the name of both a parameter and a resource`,
	`Mappings: {M: {a: b}}`:                            `t:1:19: error: each entry of a mapping must be a map`,
	`Mappings: {M: {a: {b: [!Ref R]}}}`:                `t:1:24: error: a value in a mapping cannot come from a function`,

	`Conditions: {A: maybe}`:                                `t:1:17: error: condition A: "maybe" is neither true nor false`,
	`Conditions: {A: !Equals [!Ref R, a]}`:                  `t:1:26: error: Ref: a condition cannot depend on the resource "R"`,
	`Conditions: {A: !Equals [!Sub "${R.Arn}", a]}`:         `t:1:26: error: Fn::Sub: a condition cannot depend on the resource "R"`,
	`Conditions: {A: !Equals [!ImportValue a, a]}`:          `t:1:26: error: Fn::ImportValue: it cannot be used in a condition`,
	`Conditions: {A: !Not [!Condition B], B: !Condition A}`: `t:1:41: error: Condition: these conditions depend on each other in a cycle: A -> B -> A`,
	`Conditions: {A: !Not [B], B: true}`:                    `t:1:17: error: Fn::Not: "B" is neither true nor false…!Condition`,

	`Hooks: {}`: `t:1:1: error: Hooks is not supported`,
	"Transform: [AWS::Serverless-2016-10-31, Name: Mine]\nGlobals: {a: !Ref Generated}": `t:1:1: error: Transform AWS::Serverless-2016-10-31, Mine is not supported…get-template`,
	"Mappings: {Fn::Transform: {Name: AWS::Include}}\nOutputs: {A: {Value: !Ref X}}":    `t:1:12: error: Fn::Transform AWS::Include is not supported`,
	`Outputs: {A: {Value: !Transform {Name: Upper}}}`:                                   `t:1:22: error: Fn::Transform Upper is not supported`,
	`Outputs: {"Fn::ForEach::Loop": [a, [b], {}]}`:                                      `t:1:11: error: Fn::ForEach is not supported`,
	`Outputs: {A: {Value: !Rain::Embed file}}`:                                          `t:1:22: error: Rain::Embed is not supported…rain pkg`,
}

func TestMistakesInSections(t *testing.T) {
	for text, want := range sectionMistakes {
		load(files{"t": text + oneResource}.definition()).wantOne(t, text, want)
	}
	for text, want := range map[string]string{
		``:                               `t:1:1: error: this is not a CloudFormation template: the file is empty`,
		`[a]`:                            `t:1:1: error: this is not a CloudFormation template: the file holds a list`,
		`heat_template_version: wallaby`: `t:1:1: error: this is a Heat template`,
		`Description: x`:                 `t:1:1: error: the template has no Resources`,
		`resources: {}`:                  `t:1:1: error: unknown key "resources"…"Resources"`,
	} {
		load(files{"t": text}.definition()).wantOne(t, text, want)
	}
	load(files{}.definition()).wantOne(t, "no file", "error: cannot read t: file does not exist")
}

func TestMistakesInAResourceAreSaidOnce(t *testing.T) {
	for resource, want := range map[string]string{
		``:                                  `t:2:3: error: resource A has no Type`,
		`{type: T}`:                         `t:2:7: error: unknown key "type" in resource A…"Type"`,
		`{Type: T, DeletionPolicy: }`:       `t:2:16: error: DeletionPolicy has no value`,
		`{Type: ""}`:                        `t:2:13: error: Type cannot be empty`,
		`{Type: T, DependsOn: [Bb]}`:        `t:2:28: error: DependsOn: there is no resource "Bb"`,
		`{Type: T, DependsOn: !Ref B}`:      `t:2:27: error: a name in DependsOn cannot come from a function`,
		`{Type: T, DeletionPolicy: retain}`: `t:2:32: error: DeletionPolicy cannot be "retain"…"Retain"`,
		`{Type: T, DeletionPolicy: !Ref B}`: `t:2:32: error: DeletionPolicy cannot come from a function`,
		`{Type: T, UpdateReplacePolicy: RetainExceptOnCreate}`: `t:2:37: error: UpdateReplacePolicy cannot be`,
		`{Type: AWS::CloudFormation::Stack}`:                   `t:2:3: error: AWS::CloudFormation::Stack needs property "TemplateURL"`,

		`{Type: T, CreationPolicy: {}}`:                                  `t:2:16: error: CreationPolicy is not supported…remove it`,
		`{Type: T, UpdatePolicy: {}}`:                                    `t:2:16: error: UpdatePolicy is not supported…remove it`,
		`{Type: T, Metadata: {AWS::CloudFormation::Init: {}}}`:           `t:2:27: error: AWS::CloudFormation::Init is not supported…UserData`,
		`{Type: T, Metadata: {AWS::CloudFormation::Authentication: {}}}`: `t:2:27: error: AWS::CloudFormation::Authentication is not supported`,
		`{Type: AWS::CloudFormation::WaitCondition}`:                     `t:2:13: error: AWS::CloudFormation::WaitCondition is not supported`,
		`{Type: AWS::CloudFormation::WaitConditionHandle}`:               `t:2:13: error: AWS::CloudFormation::WaitConditionHandle is not supported`,
		`{Type: AWS::CloudFormation::StackSet}`:                          `t:2:13: error: AWS::CloudFormation::StackSet is not supported`,
		`{Type: AWS::CloudFormation::Macro}`:                             `t:2:13: error: AWS::CloudFormation::Macro is not supported`,
		`{Type: AWS::Serverless::Function}`:                              `t:2:13: error: AWS::Serverless::Function, a type of the AWS::Serverless transform, is not supported`,
		`{Type: My::S3::Bucket::MODULE}`:                                 `t:2:13: error: the module My::S3::Bucket::MODULE is not supported`,

		`{Type: T, Properties: {Data: {UserData: !Join ["", [/opt/aws/bin/cfn-init, cfn-signal]]}, Note: cfn-hup}}`: `t:2:58: warning: this UserData calls cfn-init`,
	} {
		s := load(files{"t": "Resources:\n  A: " + resource + "\n  B: {Type: T, DependsOn: A, Properties: {V: [!Ref A, !GetAtt A.Arn]}}"}.definition())
		s.wantOne(t, resource, want)
	}
}
