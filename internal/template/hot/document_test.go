package hot_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestOneRunReportsEveryMistake(t *testing.T) {
	s := load(files{
		"stack.yaml": `heat_template_version: 2016-04-08
ouputs: {}
parameters:
  image: {type: string}
resources:
  server:
    type: OS::Nova::Server
    depends_on: [netwurk]
    condition: true
    properties:
      image: {get_param: imgae}
      user_data: {get_file: boot.sh}
  network: {type: lib/net.yaml, propreties: {}}
`,
		"lib/net.yaml": header + "outputs: {id: {value: {get_resource: net}}}",
	}.definition())
	wantText(t, s.diagnostics.Error(), `lib/net.yaml:2:24: error: get_resource: there is no resource "net"
stack.yaml:2:1: error: unknown key "ouputs" in the template
  did you mean "outputs"?
stack.yaml:8:18: error: depends_on: there is no resource "netwurk"
  did you mean "network"?
stack.yaml:9:5: error: version 2016-04-08 has no "condition" in resource "server"
  it needs heat_template_version 2016-10-14 or later
stack.yaml:11:15: error: get_param: there is no parameter "imgae"
  did you mean "image"?
stack.yaml:12:29: error: cannot read boot.sh: file does not exist
stack.yaml:13:33: error: unknown key "propreties" in resource "network"
  did you mean "properties"?`)
	wantText(t, shown(s.Resources[0].Properties.Eval(s)), `{"image": ?, "user_data": ?}`)
}

func TestWhatIsNoHeatTemplateIsRefusedInOneSentence(t *testing.T) {
	for text, want := range map[string]string{
		"":      "the file is empty",
		"- a\n": "it has no heat_template_version",
		"Resources: {A: {Properties: {B: !Ref C}}}": "this is a CloudFormation template, where a Heat template (HOT) is needed",
		"resource_registry: {}":                     "goes after -e",
		"heat_template_versien: pike":               `did you mean "heat_template_version"?`,
		"heat_template_version: 2018-08-30":         `did you mean "2018-08-31"?`,
		"heat_template_version: mitaka":             "the latest is 2021-04-16",
	} {
		wantOneError(t, load(files{"stack.yaml": text}.definition()).diagnostics, want)
	}
	wantOneError(t, load(files{}.definition()).diagnostics, "cannot read stack.yaml")
}

func TestAMistakenResourceIsReportedOnce(t *testing.T) {
	for resource, want := range map[string]string{
		`r: T`:                                        "must be a map with a type",
		`r: {properties: {}}`:                         "has no type",
		`r: {type: [T]}`:                              "must be the name of a type",
		`a/b: {type: T}`:                              "slash",
		`p: {type: T}`:                                "both a resource and a parameter",
		`r: {type: gone.template}`:                    "stack.yaml:3:23: error: cannot read gone.template",
		`r: {type: "http://localhost/a.yaml"}`:        "fetching by URL is turned off",
		`r: {type: T, properties: [a]}`:               "properties: its value must be a map, not a list",
		`r: {type: T, depends_on: [get_resource: r]}`: "without get_resource",
		`r: {type: T, deletion_policy: RETAIN}`:       `did you mean "Retain"?`,
		`r: {type: T, external_id: [x]}`:              "must be a string",
		`r: {type: T, external_id: x, depends_on: r}`: "cannot wait for another",
		`r: {type: T, condition: prod}`:               `there is no condition "prod"`,
	} {
		wantOneError(t, load(files{"stack.yaml": header + "parameters: {p: {type: string}}\nresources: {" + resource + "}"}.definition()).diagnostics, want)
	}
}

func TestAResourcesFieldsMayBeComputed(t *testing.T) {
	s := mustLoad(t, files{"stack.yaml": header + `
parameters: {policy: {type: string, default: retain}}
conditions: {kept: {equals: [get_param: policy, retain]}, dropped: {not: kept}}
resources:
  first: {type: T}
  second:
    type: T
    description: The second.
    condition: dropped
    depends_on: first
    deletion_policy: {get_param: policy}
    properties: {map_merge: [{a: 1}, {b: 2}]}
    metadata: {policy: {get_param: policy}}
    update_policy: {if: [kept, {batch: 1}]}`})
	r := s.Resources[1]
	got := fmt.Sprint(r.Condition.Eval(s), r.DependsOn, r.OnDelete.Eval(s), r.Properties.Eval(s), r.Metadata.Eval(s), r.UpdatePolicy.Eval(s))
	wantText(t, got, `false [first] "Retain" {"a": 1, "b": 2} {"policy": "retain"} {"batch": 1}`)
	if first := s.Resources[0]; first.Condition != nil || first.Properties != nil || first.OnDelete != nil {
		t.Error("an absent field is not nil")
	}
}

func TestLowerCasePoliciesStartWithNewton(t *testing.T) {
	s := load(files{"stack.yaml": "heat_template_version: 2016-04-08\nresources: {r: {type: T, deletion_policy: retain}}"}.definition())
	wantOneError(t, s.diagnostics, `did you mean "Retain"?`)
}

func TestAMistakeInAConditionalResourceWaitsForItsTurn(t *testing.T) {
	s := mustLoad(t, files{"stack.yaml": header + `
parameters: {wanted: {type: boolean}}
resources: {r: {type: T, condition: {get_param: wanted}, properties: {a: {get_resource: gone}}}}`})
	s.Resources[0].Properties.Eval(s)
	wantOneError(t, s.diagnostics, `there is no resource "gone"`)
}

func TestAMistakenConditionIsReportedOnce(t *testing.T) {
	for conditions, want := range map[string]string{
		`a: {not: b}, b: {and: [true, a]}`: `condition "a" depends on itself`,
		`a: {not: bb}, b: true`:            `there is no condition "bb"`,
		`a: b, b: true`:                    `must be a boolean, not a string`,
		`a: {equals: [1]}`:                 `too few arguments`,
		`a: {get_param: text}`:             `must be a boolean, not a string`,
	} {
		s := load(files{"stack.yaml": header + "parameters: {text: {type: string, default: x}}\n" +
			"conditions: {" + conditions + "}\noutputs: {o: {value: 1, condition: a}}"}.definition())
		wantText(t, shown(s.output()), "?")
		wantOneError(t, s.diagnostics, want)
	}
}

func TestConditionsThatShareOthersAreDecidedOnce(t *testing.T) {
	var text strings.Builder
	text.WriteString(header + "outputs: {o: {value: {if: [c100, 1, 2]}}}\nconditions:\n  c0: true\n")
	for i := range 100 {
		fmt.Fprintf(&text, "  c%d: {and: [c%d, c%d]}\n", i+1, i, i)
	}
	wantText(t, shown(mustLoad(t, files{"stack.yaml": text.String()}).output()), "1")
}
