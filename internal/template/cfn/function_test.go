package cfn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"anneal/internal/value"
)

const fixtures = `
  Old: {Type: T}
  New: {Type: T}
Parameters:
  Name: {Type: String, Default: web}
  Count: {Type: Number, Default: 3}
  Zones: {Type: CommaDelimitedList, Default: "a, b"}
  Later: {Type: String}
  Password: {Type: String, NoEcho: true, Default: hunter2}
Mappings:
  Sizes: {web: {Small: 1.10, Ports: [80, 443]}, 012: {true: yes}}
Conditions:
  Three: !Equals [3, !Ref Count]
  Never: !Not [!Condition Three]
  Maybe: !Equals [!Ref Later, x]
  Secret: !Not [!Equals [!Ref Password, ""]]
  Both: !And [!Condition Three, Condition: Maybe]
  Neither: !And [!Condition Maybe, !Condition Never]
  Either: !Or [!Condition Maybe, !Condition Three]
  Nor: !Or [!Condition Never, false]
`

// withProperty puts an expression at line 5, column 10.
func withProperty(expression string) *stack {
	return load(files{"t": "Resources:\n  R:\n    Type: T\n    Properties:\n      V: " + expression + fixtures}.definition())
}

const unknown, masked = value.NotYetKnown, value.Masked

var functionCases = map[string]string{
	`[1.10, 012345678901, 2012-10-17, 0x1F, 1e3, yes, Off, True, "yes", 22:22]`: `["1.10", "012345678901", "2012-10-17", "0x1F", "1e3", "true", "false", "true", "yes", "22:22"]`,
	`{Condition: Three, Ref: x}`:  `{"Condition": "Three", "Ref": "x"}`,
	`{Condition: {Bool: {a: b}}}`: `{"Condition": {"Bool": {"a": "b"}}}`,

	`[!Ref Name, Ref: Count, !Ref Zones, !Ref Old]`:                                        `["web", "3", ["a", "b"], "id-Old"]`,
	`[!Ref AWS::AccountId, !Ref AWS::Region, !Ref AWS::StackName]`:                         `["123456789012", "us-east-1", "web"]`,
	`[!Ref AWS::StackId, !Ref AWS::NotificationARNs]`:                                      `["arn:aws:cloudformation:us-east-1:123456789012:stack/web/uuid", []]`,
	`{a: !Ref AWS::NoValue, b: [x, !Ref AWS::NoValue, !If [Never, y, !Ref AWS::NoValue]]}`: `{"b": ["x"]}`,

	`[!GetAtt Old.Arn, !GetAtt [Old, Arn], "Fn::GetAtt": Old.Arn]`:                    `["arn-Old", "arn-Old", "arn-Old"]`,
	`[!GetAtt Old.Port, !GetAtt Old.Weight, !GetAtt Old.Public, !GetAtt Old.Ports]`:   `["80", "2", "true", ["1", "2"]]`,
	`[!GetAtt Old.Group.Name, !GetAtt [Old, Group.Name], !GetAtt [Old, Group, Name]]`: `["g", "g", "g"]`,
	`[!GetAtt Old.Absent, !GetAtt [Old, !Ref Later]]`:                                 `["", ` + unknown + `]`,

	`!Sub "${Name}-${ Count }.${Old}/${Old.Group.Name}@${AWS::Region}"`: `"web-3.id-Old/g@us-east-1"`,
	`!Sub "${!Literal} ${!a:-${Name}} $Name ${open"`:                    `"${Literal} ${a:-web} $Name ${open"`,
	`!Sub ["${Name}${a.b}${a.b}", {Name: "${Count}", a.b: !Ref Count}]`: `"${Count}33"`,
	`!Sub ["a${b}", {b: !Ref AWS::NoValue}]`:                            `"a"`,
	`!Sub ""`:                                                           `""`,

	`!Join [-, [a, 1, !Ref AWS::NoValue, !Ref Name]]`:         `"a-1-web"`,
	`[!Join [", ", !Ref Zones], !Join [x, []]]`:               `["a, b", ""]`,
	`[!Split [",", "a,,b "], !Split [x, ""]]`:                 `[["a", "", "b "], [""]]`,
	`[!Select [1, !Ref Zones], !Select ["0", [a, !Ref New]]]`: `["b", "a"]`,
	`{"Fn::Base64": !Sub "é${Name}"}`:                         `"w6l3ZWI="`,
	`[!GetAZs "", !GetAZs eu-west-1, "Fn::GetAZs": null]`:     `[["a", "b"], ["eu"], ["a", "b"]]`,
	`!GetAZs`: `["a", "b"]`,
	`{"Fn::ImportValue": !Sub "${Name}-vpc"}`: `"imported web-vpc"`,

	`[!FindInMap [Sizes, !Ref Name, Small], !FindInMap [Sizes, web, Ports], !FindInMap [Sizes, "012", True]]`: `["1.10", ["80", "443"], "true"]`,

	`!Cidr [10.0.0.0/16, 3, 12]`:           `["10.0.0.0/20", "10.0.16.0/20", "10.0.32.0/20"]`,
	`!Cidr [255.255.255.9/24, 2, 7]`:       `["255.255.255.0/25", "255.255.255.128/25"]`,
	`!Cidr ["2001:db8:0:f00::/56", 2, 64]`: `["2001:db8:0:f00::/64", "2001:db8:0:f01::/64"]`,

	`[!If [Three, a, b], !If [Never, a, b], !If [Neither, a, b], !If [Either, a, b], !If [Nor, a, b]]`: `["a", "b", "b", "a", "b"]`,
	`[!Equals [a, a], !Equals [!Ref Zones, [a, c]], !Equals [1, 1.0]]`:                                 `["true", "false", "false"]`,

	`[!If [Both, a, b], x]`:                                  `[` + unknown + `, "x"]`,
	`[!If [Maybe, a, !Ref AWS::NoValue], x]`:                 unknown,
	`[!If [Three, !If [Maybe, !Ref AWS::NoValue, a], b], x]`: unknown,
	`{a: !If [Maybe, a, !Ref AWS::NoValue], b: x}`:           `{"a": ` + unknown + `, "b": "x"}`,

	`"{{resolve:ssm:/plain}} {{resolve:ssm:/plain:2}} {{resolve:ssm:/list}} {{x}}"`: `"text older x,y {{x}}"`,
	`[a: !Join ["", ["{{resolve:ssm:", /plain, "}}"]]]`:                             `[{"a": "text"}]`,
	`!Sub ["{{resolve:ssm:${n}}}", {n: /plain}]`:                                    `"text"`,
	`[x, "a{{resolve:ssm-secure:/secure}}", "{{resolve:ssm-secure:/plain}}"]`:       `["x", ` + masked + `, ` + masked + `]`,
}

func TestFunctions(t *testing.T) {
	for expression, want := range functionCases {
		s := withProperty(expression)
		if s.Template == nil {
			t.Errorf("%s: %s", expression, s.said())
		} else if got := s.property().String(); got != want || s.said() != "" {
			t.Errorf("%s\n got: %s %s\nwant: %s", expression, got, s.said(), want)
		}
	}
}

func TestJSONKeepsNumbersAsWritten(t *testing.T) {
	s := load(files{"t": `{"Resources": {"R": {"Type": "T", "Properties": {"V": [1.10, 1e3, 123456789012345678901, false, {"Fn::Base64": 1}]}}}}`}.definition())
	if got, want := s.property().String(), `["1.10", "1e3", "123456789012345678901", "false", "MQ=="]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUnknownAndSecretPassThrough(t *testing.T) {
	for form, text := range map[string]string{
		`!Join [x, [a, %s]]`: "b", `!Join [%s, [a]]`: "b", `!Split [x, %s]`: "b", `!Split [%s, a]`: "b",
		`!Select [%s, [a]]`: "0", `!Select [0, [%s]]`: "b", `{"Fn::Base64": %s}`: "b", `!Sub ["a${v}", {v: %s}]`: "b",
		`!Cidr [%s, 1, 8]`: "10.0.0.0/8", `!Cidr [10.0.0.0/8, %s, 8]`: "1", `!Cidr [10.0.0.0/8, 1, %s]`: "8",
		`!FindInMap [%s, web, Small]`: "Sizes", `!FindInMap [Sizes, %s, Small]`: "web", `!FindInMap [Sizes, web, %s]`: "Small",
		`!GetAtt [Old, %s]`: "Arn", `{"Fn::GetAZs": %s}`: "eu-west-1", `{"Fn::ImportValue": %s}`: "b",
		`!Not [!Equals [[%s], a]]`: "b", `!And [true, %s]`: "true", `!Or [false, %s]`: "true", `!If [Three, %s, a]`: "b",
	} {
		s := withProperty(fmt.Sprintf(form, "!Ref Later"))
		for _, given := range []value.Value{value.Unknown(), value.Unknown().AsSecret(), value.String(text), value.String(text).AsSecret()} {
			s.parameters["Later"] = given
			if got := s.property(); got.IsUnknown() != given.IsUnknown() || got.IsSecret() != given.IsSecret() || s.said() != "" {
				t.Errorf("%s of %s (secret: %t) gives %s (secret: %t) %s", form, given, given.IsSecret(), got, got.IsSecret(), s.said())
			}
		}
	}
	if got := withProperty(`!If [Secret, a, b]`).property(); !got.IsSecret() || got.Str() != "a" {
		t.Errorf("a choice by a secret gives %s", got)
	}
}

func TestTheIDOfANewObjectStaysThatID(t *testing.T) {
	for _, expression := range []string{
		`!Ref New`, `!If [Three, !Ref New, !Ref AWS::NoValue]`, `!Sub "${New}"`,
		`!Select [1, [a, !If [Three, !Ref New, !Ref AWS::NoValue]]]`,
	} {
		if got := withProperty(expression).property(); got.Identity() != value.UnknownID("New").Identity() {
			t.Errorf("%s loses the id", expression)
		}
	}
	for _, expression := range []string{`!If [Maybe, !Ref New, !Ref AWS::NoValue]`, `!Sub "a${New}"`} {
		if got := withProperty(expression).property(); !value.MayEqual(got, value.String("anything")) {
			t.Errorf("%s passes for an id", expression)
		}
	}
}

func TestOnlyBranchesThatMayBeTakenAskTheScope(t *testing.T) {
	for expression, want := range map[string][]string{
		`!If [Three, !Ref Old, [!Ref New, !GetAZs "", "{{resolve:ssm:/plain}}"]]`: {"Old"},
		`!If [Never, !GetAtt Old.Arn, !Ref New]`:                                  {"New"},
		`!If [Maybe, !Ref Old, !Sub "${New.Arn}"]`:                                {"Old", "New"},
		`!Join [!Ref Later, [!Ref New, !Ref Old]]`:                                {"New", "Old"},
		`!GetAtt [Old, !Ref Later]`:                                               {"Old"},
	} {
		s := withProperty(expression)
		if s.property(); !slices.Equal(s.asked, want) {
			t.Errorf("%s asks for %q, want %q", expression, s.asked, want)
		}
	}
}

func TestThePartitionFollowsTheRegion(t *testing.T) {
	s := withProperty(`!Sub "${AWS::Partition} ${AWS::URLSuffix}"`)
	for region, want := range map[string]string{
		"eu-west-1": "aws amazonaws.com", "cn-north-1": "aws-cn amazonaws.com.cn",
		"us-gov-west-1": "aws-us-gov amazonaws.com", "us-isob-east-1": "aws-iso-b sc2s.sgov.gov",
	} {
		if s.region = value.String(region); s.property().Str() != want {
			t.Errorf("%s gives %s", region, s.property())
		}
	}
	if s.region = value.Unknown(); !s.property().IsUnknown() {
		t.Errorf("an unknown region gives %s", s.property())
	}
}

func TestMistakesFoundEvenInABranchNotTaken(t *testing.T) {
	for expression, want := range map[string]string{
		`!Ref Naem`:                  `Ref: there is no parameter or resource "Naem"…did you mean "Name"?`,
		`!Ref AWS::Regoin`:           `Ref: there is no…did you mean "AWS::Region"?`,
		`!Ref Old.Arn`:               `Ref: there is no…use Fn::GetAtt`,
		`!Ref [Name]`:                `Ref: the name must be written out`,
		`!GetAtt Old`:                `Fn::GetAtt: it needs a resource's name`,
		`!GetAtt Odl.Arn`:            `Fn::GetAtt: there is no resource "Odl"`,
		`!GetAtt [Old, [a]]`:         `Fn::GetAtt: the attribute's name must be a string`,
		`!Sub "${HOSTNAME}"`:         `Fn::Sub: there is no parameter or resource "HOSTNAME"…${!HOSTNAME}`,
		`!Sub "${#list[@]}"`:         `Fn::Sub: "#list[@]" is not the name of a variable…${!`,
		`!Sub [!Ref Name, {}]`:       `Fn::Sub: its text must be written out`,
		`!Sub ["${a}", {a: [b]}]`:    `Fn::Sub: ${a} must be a string, not a list`,
		`!Join [a]`:                  `Fn::Join: too few arguments…[delimiter, list]`,
		`!Join a`:                    `Fn::Join: its arguments must be written out as a list`,
		`!Join [a, b]`:               `Fn::Join: what it joins must be a list, not a string`,
		`!Join [a, [!Ref Name, {}]]`: `Fn::Join: each item must be a string, not a map`,
		`!Split ["", !Ref Name]`:     `Fn::Split: the delimiter cannot be empty`,
		`!Select [-1, !Ref Zones]`:   `Fn::Select: the index must be a whole number`,
		`!Select [1, [a]]`:           `Fn::Select: there is no item "1" in a list of 1`,
		`!Base64 [a]`:                `Fn::Base64: its argument must be a string`,
		`!GetAZs [a]`:                `Fn::GetAZs: the region must be a string`,
		`!Cidr [!Ref Name, 257, 8]`:  `Fn::Cidr: the count must be a whole number from 1 to 256`,
		`!Cidr [10.0.0.0, 1, 8]`:     `Fn::Cidr: "10.0.0.0" is not a CIDR block`,
		`!Cidr [10.0.0.0/23, 3, 8]`:  `Fn::Cidr: "10.0.0.0/23" has no room for "3" subnets`,
		`!Cidr [10.0.0.0/8, 1, 64]`:  `Fn::Cidr: "10.0.0.0/8" has no room`,
		`!FindInMap [Size, a, b]`:    `Fn::FindInMap: there is no mapping "Size"…did you mean "Sizes"?`,
		`!If [Tree, a, b]`:           `Fn::If: there is no condition "Tree"…did you mean "Three"?`,
		`!If [!Equals [a, b], a, b]`: `Fn::If: it needs a condition's name`,
		`!If [Three, a, b, c]`:       `Fn::If: too many arguments`,
		`!Not [a]`:                   `Fn::Not: "a" is neither true nor false`,
		`!And [true]`:                `Fn::And: too few arguments`,
		`!Contains [[a], a]`:         `Fn::Contains: it can be used only in Rules`,
		`!Getatt Old.Arn`:            `there is no function Fn::Getatt…did you mean "GetAtt"?`,
		`!Length [a]`:                `Fn::Length is not supported…AWS::LanguageExtensions`,
		`!ToJsonString {}`:           `Fn::ToJsonString is not supported`,
		`null`:                       `a value is missing here`,
		`"{{resolve:secretsmanager:db:SecretString:password}}"`: `{{resolve:secretsmanager}} is not supported…NoEcho`,
	} {
		withProperty("!If [Three, a, "+expression+"]").wantOne(t, expression, "t:5:25: error: "+want)
	}
	for expression, want := range map[string]string{
		`{"Fn::Join": [a, [b]], c: d}`:                `t:5:11: error: Fn::Join must be the only key`,
		`!FindInMap [Sizes, a, b, {DefaultValue: c}]`: `t:5:35: error: a DefaultValue in Fn::FindInMap is not supported`,
		`{"Fn::ImportValue": !Ref Old}`:               `t:5:30: error: Ref: the name of an import cannot depend on the resource "Old"`,
		`!Sub "{{resolve:secretsmanager:${Later}}}"`:  `t:5:10: error: {{resolve:secretsmanager}} is not supported`,
	} {
		withProperty(expression).wantOne(t, expression, want)
	}
}

func TestMistakesThatDependOnValues(t *testing.T) {
	for expression, want := range map[string]string{
		`!Select [2, !Ref Zones]`:                           `t:5:10: error: Fn::Select: there is no item "2" in a list of 2`,
		`!Select [!Ref Password, [a]]`:                      `t:5:10: error: Fn::Select: the index must be…not ` + masked,
		`!Select [0, !Ref Name]`:                            `t:5:10: error: Fn::Select: what it selects from must be a list`,
		`!Sub "${Zones}"`:                                   `t:5:10: error: Fn::Sub: ${Zones} must be a string, not a list…Fn::Join`,
		`!Join [!Ref AWS::NoValue, [a]]`:                    `t:5:10: error: Fn::Join: the delimiter must be a string, not AWS::NoValue`,
		`!FindInMap [Sizes, wbe, !Ref Later]`:               `t:5:10: error: Fn::FindInMap: there is no entry of mapping "Sizes" named "wbe"…"web"`,
		`!FindInMap [Sizes, web, !Ref Password]`:            `t:5:10: error: Fn::FindInMap: there is no key under "web" in mapping "Sizes" named ` + masked,
		`!GetAtt Old.Nope`:                                  `t:5:10: error: Fn::GetAtt: it has no attribute "Nope"`,
		`!GetAZs mars`:                                      `t:5:10: error: Fn::GetAZs: the cloud has no zones mars`,
		`!If [Maybe, !Select [2, !Ref Zones], a]`:           `t:5:22: warning: Fn::Select: there is no item`,
		`{a: [b, "{{resolve:ssm:/nope}}"]}`:                 `t:5:18: error: the cloud has no setting /nope`,
		`"{{resolve:ssm:/secure}}"`:                         `t:5:7: error: the SSM parameter "/secure" is a SecureString…ssm-secure`,
		`"{{resolve:vault:a}}"`:                             `t:5:7: error: this dynamic reference is not valid`,
		`!Sub "{{resolve:ssm:${Password}}}"`:                `t:5:7: error: the cloud has no setting ` + masked,
		`!Join [":", ["{{resolve", secretsmanager, "a}}"]]`: `t:5:7: error: {{resolve:secretsmanager}} is not supported`,
	} {
		s := withProperty(expression)
		if got := s.property(); !got.HasUnknown() {
			t.Errorf("%s gives %s", expression, got)
		}
		s.wantOne(t, expression, want)
	}
}

func TestNoValueGrowsPastTheLimit(t *testing.T) {
	for _, expression := range []string{
		`!Join [!Ref Later, [a, b, c, d]]`, `!Sub "${Later}${Later}${Later}"`, `!Split [x, !Ref Later]`,
		`[!Ref Later, !Ref Later, !Ref Later]`, `{a: !Ref Later, b: !Ref Later, c: !Ref Later}`,
		`{"Fn::Base64": !Sub "${Later}${Later}"}`,
	} {
		s := withProperty(expression)
		s.parameters["Later"] = value.String(strings.Repeat("x", 7<<20))
		s.property()
		s.wantOne(t, expression, "t:5:…over the limit of 16 MiB")
	}
}

func TestAConditionIsEvaluatedOnceHoweverItIsShared(t *testing.T) {
	var text strings.Builder
	text.WriteString("Resources: {R: {Type: T, Condition: C20}}\nConditions:\n  C0: !Equals [!GetAZs '', [a, b]]\n")
	for i := range 20 {
		fmt.Fprintf(&text, "  C%d: !And [!Condition C%d, !Condition C%[2]d]\n", i+1, i)
	}
	s := load(files{"t": text.String()}.definition())
	if got := s.Resources[0].Condition.Eval(s); !got.Bool() || len(s.asked) != 1 {
		t.Errorf("got %s after %d questions", got, len(s.asked))
	}
}
