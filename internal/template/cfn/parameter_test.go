package cfn_test

import (
	"slices"
	"strconv"
	"testing"

	"anneal/internal/value"
)

func withParameter(declaration string, given ...string) *stack {
	return load(files{"t": "Parameters:\n  P: {" + declaration + "}\nResources: {R: {Type: T, Properties: {V: !Ref P}}}"}.definition(given...))
}

func TestParameterValues(t *testing.T) {
	for _, c := range []struct{ declaration, given, want string }{
		{`Type: String`, " a,b ", `" a,b "`},
		{`Type: String, Default: x`, "", `""`},
		{`Type: String, MinLength: 2, MaxLength: "2"`, "éé", `"éé"`},
		{`Type: String, NoEcho: "True"`, "a", masked},
		{`Type: Number, MinValue: 1.1, MaxValue: 1.1, AllowedValues: [1.1]`, " 1.10", `"1.10"`},
		{`Type: List<Number>, MinValue: 1`, "1, 2", `["1", "2"]`},
		{`Type: CommaDelimitedList`, "", `[""]`},
		{`Type: CommaDelimitedList, AllowedValues: [a, b], AllowedPattern: "."`, "b , a", `["b", "a"]`},
		{`Type: "List<AWS::EC2::Subnet::Id>"`, "subnet-1,subnet-2", `["subnet-1", "subnet-2"]`},
		{`Type: "AWS::SSM::Parameter::Name"`, "/plain", `"/plain"`},
		{`Type: "AWS::SSM::Parameter::Value<String>", AllowedValues: [/plain]`, "/plain", `"text"`},
		{`Type: "AWS::SSM::Parameter::Value<String>", NoEcho: true`, "/plain", masked},
		{`Type: "AWS::SSM::Parameter::Value<String>"`, "/list", `"x,y"`},
		{`Type: "AWS::SSM::Parameter::Value<List<String>>"`, "/list", `["x", "y"]`},
		{`Type: "AWS::SSM::Parameter::Value<CommaDelimitedList>"`, "/plain", `["text"]`},
		{`Type: "AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>"`, "/plain:2", `"older"`},
	} {
		s := withParameter(c.declaration, "P="+c.given)
		if got := s.property().String(); got != c.want || s.said() != "" {
			t.Errorf("%s given %q is %s, want %s %s", c.declaration, c.given, got, c.want, s.said())
		}
	}
}

func TestParametersTakeWhatOutputsFeed(t *testing.T) {
	for _, c := range []struct {
		kind string
		fed  any
		want string
	}{
		{"String", 8080, `"8080"`},
		{"Number", 3.0, `"3"`},
		{"String", []any{"a", 1}, `"a,1"`},
		{"String", []any{"a", value.String("b").AsSecret()}, masked},
		{"List<Number>", 1, `["1"]`},
		{"List<Number>", []any{1, value.Unknown()}, `["1", ` + unknown + `]`},
		{"CommaDelimitedList", value.String("a,b").AsSecret(), masked},
		{"String", map[string]any{}, "its value must be text, not a map"},
		{"CommaDelimitedList", []any{[]any{}}, "each item must be a string, not a list"},
	} {
		v, err := withParameter("MinLength: 1, Type: " + c.kind).Parameters[0].Convert(value.Of(c.fed), false)
		if err == nil && v.String() != c.want || err != nil && err.Error() != c.want {
			t.Errorf("%s fed %v gives %s, %v", c.kind, c.fed, v, err)
		}
	}
}

func TestParametersThatNameObjectsAreLookedUp(t *testing.T) {
	for kind, want := range map[string][]string{
		"String":                     nil,
		"AWS::EC2::KeyPair::KeyName": {"AWS::EC2::KeyPair::KeyName"},
		"List<AWS::EC2::VPC::Id>":    {"AWS::EC2::VPC::Id"},
		"AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>": nil,
	} {
		if got := withParameter("Type: " + kind).Parameters[0].Lookups; !slices.Equal(got, want) {
			t.Errorf("%s is looked up as %q", kind, got)
		}
	}
}

func TestParameterMistakes(t *testing.T) {
	for declaration, want := range map[string]string{
		`Type: String, Default: `:                             `t:2:21: error: Default has no value`,
		`Default: "e\u0301", Type: String, AllowedPattern: é`: `t:2:16: error: …does not match…NFD`,
		`Default: a`:                            `t:2:3: error: parameter P has no Type`,
		`Type: string`:                          `t:2:13: error: there is no parameter type "string"…"String"`,
		`Type: AWS::EC2::Vpc::Id`:               `t:2:13: error: there is no parameter type…"AWS::EC2::VPC::Id"`,
		`Type: String, Defalut: a`:              `t:2:21: error: unknown key "Defalut" in parameter P…"Default"`,
		`Type: String, Default: [a]`:            `t:2:30: error: Default must be a string, not a list`,
		`Type: String, NoEcho: maybe`:           `t:2:29: error: NoEcho must be true or false`,
		`Type: String, MinValue: 1`:             `t:2:21: error: MinValue applies only to numbers`,
		`Type: String, MinLength: few`:          `t:2:32: error: MinLength must be a number`,
		`Type: String, AllowedValues: a`:        `t:2:36: error: AllowedValues must be a list`,
		`Type: String, AllowedPattern: "a)(b"`:  `t:2:37: error: AllowedPattern is not valid…a)(b`,
		`Type: String, AllowedPattern: "[a[b]"`: `t:2:37: error: AllowedPattern is not valid…[a[b]`,

		`Default: 0x10, Type: Number`:                                                              `t:2:16: error: "0x10" is not a number`,
		`Default: "1,,2", Type: List<Number>`:                                                      `t:2:16: error: "" is not a number`,
		`Default: 0, Type: Number, MinValue: 1`:                                                    `t:2:16: error: "0" is less than the MinValue of 1`,
		`Default: "1,3", Type: List<Number>, MaxValue: 2`:                                          `t:2:16: error: "3" is more than the MaxValue of 2`,
		`Default: ab, Type: String, MaxLength: 1`:                                                  `t:2:16: error: "ab" is longer than the MaxLength of 1`,
		`Default: prd, Type: String, AllowedValues: [prod]`:                                        `t:2:16: error: "prd" is not one of its AllowedValues…"prod"`,
		`Default: yes, Type: String, AllowedValues: ["yes"]`:                                       `t:2:16: error: "true" is not one of…unless they are in quotes`,
		`Default: "no", Type: String, AllowedValues: [yes, no]`:                                    `t:2:16: error: "no" is not one of…unless they are in quotes`,
		`Default: a1, Type: String, AllowedPattern: "[a-z]+", ConstraintDescription: letters only`: `t:2:16: error: "a1" does not match the pattern [a-z]+…letters only`,

		`Default: hunter2, NoEcho: true, Type: Number`:                                `t:2:16: error: ` + masked + ` is not a number`,
		`Default: hunter2, NoEcho: true, Type: String, MinLength: 8`:                  `t:2:16: error: ` + masked + ` is shorter than the MinLength of 8`,
		`Default: hunter2, NoEcho: true, Type: String, AllowedValues: [hunter3]`:      `t:2:16: error: ` + masked + ` is not one of`,
		`Default: hunter2, NoEcho: true, Type: CommaDelimitedList, AllowedPattern: a`: `t:2:16: error: ` + masked + ` does not match`,

		`Default: /nope, Type: AWS::SSM::Parameter::Value<String>`:                 `t:2:3: error: parameter "P": the cloud has no setting /nope`,
		`Default: /secure, Type: AWS::SSM::Parameter::Value<String>`:               `t:2:3: error: parameter "P": the SSM parameter "/secure" is a SecureString`,
		`Default: /secure, NoEcho: true, Type: AWS::SSM::Parameter::Value<String>`: `t:2:3: error: parameter "P": the SSM parameter ` + masked + ` is a SecureString`,
	} {
		withParameter(declaration).wantOne(t, declaration, want)
	}
}

func TestAllowedPatternIsJavasAndMatchesTheWholeValue(t *testing.T) {
	for _, c := range []struct{ pattern, good, bad string }{
		{`a|ab`, "ab", "abc"},
		{`^a$`, "a", "a\n"},
		{`\d\w`, "1_", "٣é"},
		{`(?i)(?!.*--)[a-z-]+`, "A-b", "a--b"},
		{`\p{Alpha}[\p{Digit}\p{Punct}]\P{Lower}\p{L}`, "a[Aé", "é[Aé"},
		{`[a-z&&[^b]]+`, "ac", "ab"},
		{`[^a[0-9]]`, "\n", "5"},
		{`[a-c-[x]]+`, "a-x", "d"},
		{`[\w-.]+`, "a-.", "a/"},
		{`[]^\Q-]\E]+\Q.*`, "]^-.*", "]ab"},
		{`a*+b\_\/`, "aab_/", "aa"},
		{`[a&]&&`, "&&&", "b&&"},
	} {
		declaration := "Type: String, AllowedPattern: " + strconv.Quote(c.pattern)
		if s := withParameter(declaration, "P="+c.good); s.said() != "" {
			t.Errorf("%s: %s", c.pattern, s.said())
		}
		withParameter(declaration, "P="+c.bad).wantOne(t, c.pattern, "error: …does not match")
	}
}

const twoParameters = "Parameters: {Name: {Type: String, Default: d}, Ids: {Type: CommaDelimitedList, Default: d}}" + oneResource

func TestParameterFilesOfEveryForm(t *testing.T) {
	for _, text := range []string{
		`[{"ParameterKey": "Name", "ParameterValue": 1.10}, {"ParameterKey": "Ids", "ParameterValue": "a=,b", "UsePreviousValue": false}]`,
		"- ParameterKey: Name\r\n  ParameterValue: 1.10\r\n- Ids=a=,b\r\n",
		"\ufeff" + `["Name=1.10", "Ids=a=, b"]`,
		`{"Parameters": {"Name": "1.10", "Ids": "a=,b"}, "Tags": {}}`,
		`{"Parameters": [{"ParameterKey": "Name", "ParameterValue": "1.10"}, "Ids=a=,b"]}`,
		"Name: 1.10\nIds: [a=, b]",
	} {
		s := load(files{"t": twoParameters, "p": text}.definition())
		if got := value.List(s.parameters["Name"], s.parameters["Ids"]).String(); got != `["1.10", ["a=", "b"]]` || s.said() != "" {
			t.Errorf("%s gives %s %s", text, got, s.said())
		}
	}
}

func TestLaterValuesWin(t *testing.T) {
	s := load(files{"t": twoParameters, "p": "{Name: first, Ids: first}", "later": "{Name: later, Ids: later}"}.definition("Ids=typed"))
	if got := value.List(s.parameters["Name"], s.parameters["Ids"]).String(); got != `["later", ["typed"]]` {
		t.Errorf("got %s", got)
	}
}

var parameterFileMistakes = map[string]string{
	`{"Naem": "hunter2"}`:       `p:1:2: error: the template has no parameter "Naem"…"Name"`,
	``:                          `p:1:1: error: the parameter file is empty…[]`,
	`Name=hunter2`:              `p:1:1: error: a parameter file must be a list or a map…"Name=value"`,
	`["hunter2"]`:               `p:1:2: error: this entry does not give a parameter a value`,
	`Name:`:                     `p:1:1: error: parameter "Name" is given no value`,
	`Name: !hunter2`:            `p:1:7: error: this YAML tag is not supported`,
	`Name: {a: hunter2}`:        `p:1:7: error: its value must be text, not a map`,
	`[Name=a, Name=hunter2]`:    `p:1:10: warning: this parameter repeats the one on line 1`,
	`[ParameterKey: Name]`:      `p:1:16: error: parameter "Name" is given no value`,
	`[ParameterValue: hunter2]`: `p:1:2: error: a parameter's entry has no ParameterKey`,
	`["ParameterKey=Name,ParameterValue=hunter2"]`:                `p:1:2: error: ParameterKey=...,ParameterValue=... is the form for a command line`,
	`[{ParameterKey: Name, UsePreviousValue: true}]`:              `p:1:23: error: UsePreviousValue is not supported…leave out -t`,
	`[{ParameterKey: Name, ParameterValue: a, ResolvedValue: b}]`: `p:1:42: error: ResolvedValue is not supported`,
	`{Parameters: {}, Tags: {a: b}}`:                              `p:1:18: error: Tags is not supported in a parameter file…--tags`,
	`{Parameters: {}, StackPolicy: {Statement: []}}`:              `p:1:18: error: StackPolicy is not supported in a parameter file`,
	`parameters: {Name: a}`:                                       `p:1:1: error: this is a Heat environment`,
	twoParameters:                                                 `p:1:1: error: this is a template, not a parameter file`,
}

func TestParameterFileMistakes(t *testing.T) {
	for text, want := range parameterFileMistakes {
		load(files{"t": twoParameters, "p": text}.definition()).wantOne(t, text, want)
	}
	load(files{"t": twoParameters}.definition("name=a")).wantOne(t, "-p", `error: the template has no parameter "name"…"Name"`)
}
