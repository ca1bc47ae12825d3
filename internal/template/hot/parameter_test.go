package hot_test

import (
	"strings"
	"testing"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// convert passes a YAML value to a parameter, and returns the result or the mistake.
func convert(t *testing.T, declaration, given string, nested bool) (string, bool) {
	t.Helper()
	s := mustLoad(t, files{"stack.yaml": header + "parameters: {p: {" + declaration + "}}"})
	node, _ := source.Parse("", []byte(given))
	v, err := s.Parameters[0].Convert(node.Value(), nested)
	if err != nil {
		return template.Diagnose(source.Pos{}, err).String(), false
	}
	return shown(v), true
}

func TestParametersCoerceAsInHeat(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ kind, given, top, nested string }{
		{"string", `yes`, `"True"`, `"True"`},
		{"string", `1.10`, `"1.1"`, refused},
		{"string", `{a: [b]}`, `"{'a': ['b']}"`, refused},
		{"number", `" 1_0 "`, `10`, `10`},
		{"number", `"1e3"`, `1000.0`, `1000.0`},
		{"number", `"0x10"`, refused, refused},
		{"boolean", `"FALSE"`, `false`, `false`},
		{"boolean", `y`, `true`, refused},
		{"boolean", `maybe`, refused, refused},
		{"comma_delimited_list", `a, b`, `["a", " b"]`, `["a", " b"]`},
		{"comma_delimited_list", `""`, `[]`, `[]`},
		{"comma_delimited_list", `["a,b", ~]`, `["a,b", "None"]`, `["a", "b", ""]`},
		{"comma_delimited_list", `[1]`, `["1"]`, refused},
		{"comma_delimited_list", `[{k: 1}]`, `["{'k': 1}"]`, `[".member.0.k=1"]`},
		{"json", `'{"z": 1.0, "a": 2}'`, `{"z": 1.0, "a": 2}`, `{"z": 1.0, "a": 2}`},
		{"json", `""`, `""`, `""`},
		{"json", `5`, `5`, refused},
		{"json", `text`, refused, refused},
	} {
		for nested, want := range map[bool]string{false: c.top, true: c.nested} {
			got, ok := convert(t, "type: "+c.kind, c.given, nested)
			if ok && got != want || !ok && want != refused {
				t.Errorf("%s as a %s, nested %t: got %s, want %s", c.given, c.kind, nested, got, want)
			}
		}
	}
}

func TestANullPropertyMasksTheDefault(t *testing.T) {
	for kind, want := range map[string]string{"string": `""`, "number": `0`, "boolean": `false`, "comma_delimited_list": `[]`, "json": `{}`} {
		got, _ := convert(t, "default: '1', type: "+kind, "~", true)
		wantText(t, got, want)
	}
}

func TestAListParameterKeepsItsKnownItems(t *testing.T) {
	s := mustLoad(t, files{"stack.yaml": header + "parameters: {p: {type: comma_delimited_list, constraints: [allowed_values: [a]]}}"})
	got, err := s.Parameters[0].Convert(value.List(value.String("a").AsSecret(), value.Unknown()), true)
	if err != nil || shown(got) != "[******, ?]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestConstraintsTellGoodValuesFromBad(t *testing.T) {
	for _, c := range []struct{ kind, constraint, good, bad string }{
		{"string", `length: {min: 2, max: 2}`, `éé`, `é`},
		{"json", `length: {max: 1}`, `{a: 1}`, `[1, 2]`},
		{"number", `range: {min: "1", max: 1.5}`, `1.5`, `0`},
		{"number", `modulo: {step: 3, offset: 1}`, `-2`, `-1`},
		{"number", `allowed_values: ["1", 2]`, `1.0`, `3`},
		{"string", `allowed_values: [80, yes]`, `"True"`, `"yes"`},
		{"comma_delimited_list", `allowed_values: [a, b]`, `b,a`, `a,c`},
		{"string", `allowed_pattern: "a|ab"`, `a`, `ab`},
		{"string", `allowed_pattern: "b$"`, `b`, `ab`},
		{"string", `allowed_pattern: '(?P<x>\w)(?P=x){,2}\Z'`, `ééé`, `aaaa`},
		{"string", `allowed_pattern: '(?=.*\d)[\_a-z-[\d]+'`, `_[1`, `_a`},
		{"string", `custom_constraint: ip_addr`, `"::1"`, `01.2.3.4`},
		{"string", `custom_constraint: net_cidr`, `10.0.0.1/8`, `10.0.0.0`},
		{"string", `custom_constraint: ip_or_cidr`, `10.0.0.0`, `10.0.0.0/33`},
		{"string", `custom_constraint: mac_addr`, `fa16.3e00.0001`, `"fa:16"`},
		{"string", `custom_constraint: dns_name`, `a.1`, `a.1.`},
		{"string", `custom_constraint: rel_dns_name`, `a-b`, `a.`},
		{"string", `custom_constraint: dns_domain`, `a.`, `a`},
		{"string", `custom_constraint: iso_8601`, `2020-01-02T03:04:05.5+01:00`, `2020-13-01`},
		{"string", `custom_constraint: expiration`, `2999-01-01`, `2001-01-01`},
		{"string", `custom_constraint: json_string`, `'{"a": 1}'`, `"{a: 1}"`},
		{"string", `custom_constraint: timezone`, `Europe/Paris`, `Local`},
		{"string", `custom_constraint: cron_expression`, `"*/5 1-3 * jan mon-fri"`, `60 * * * *`},
		{"string", `custom_constraint: cron_expression`, `0 0 * 1-5 *`, `0 0 * 5-1 *`},
		{"string", `custom_constraint: cron_expression`, `0 0 1-L * fri-sun`, `0 0 * * fri-mon`},
	} {
		t.Run(c.constraint, func(t *testing.T) {
			declaration := "type: " + c.kind + ", constraints: [{description: Ask Ops., " + c.constraint + "}]"
			if got, ok := convert(t, declaration, c.good, false); !ok {
				t.Errorf("%s is refused: %s", c.good, got)
			}
			if got, ok := convert(t, declaration, c.bad, false); ok || !strings.HasSuffix(got, "\n  Ask Ops.") {
				t.Errorf("%s gives %s, want a mistake with the description as its hint", c.bad, got)
			}
		})
	}
}

func TestAPatternThatBacktracksIsStopped(t *testing.T) {
	got, _ := convert(t, `type: string, constraints: [allowed_pattern: '(\w+\s?)+(?<!a)$']`, strings.Repeat("a", 64), false)
	if !strings.Contains(got, "over the limit of 1s") {
		t.Error(got)
	}
}

func TestAHiddenValueStaysOutOfItsMistakes(t *testing.T) {
	for _, declaration := range []string{
		"type: number", "type: boolean", "type: json",
		"type: string, constraints: [allowed_values: [Qwerty2]]",
		"type: string, constraints: [allowed_pattern: x]",
		"type: comma_delimited_list, constraints: [custom_constraint: ip_addr]",
	} {
		if got, ok := convert(t, "hidden: true, "+declaration, "Qwerty1", false); ok || strings.Contains(got, "Q") {
			t.Errorf("%s: %s", declaration, got)
		}
	}
}

func TestAParameterTellsTheEngineWhatOnlyItCanCheck(t *testing.T) {
	p := mustLoad(t, files{"stack.yaml": header + `
parameters:
  p: {type: string, immutable: true, label: P, tags: [a], constraints: [custom_constraint: nova.flavor, custom_constraint: dns_name]}
parameter_groups: [{label: All, parameters: [p]}]`}).Parameters[0]
	if !p.Immutable || strings.Join(p.Lookups, " ") != "nova.flavor" {
		t.Errorf("got immutable %t and lookups %v", p.Immutable, p.Lookups)
	}
}

func TestAMistakenParameterIsReportedOnce(t *testing.T) {
	for declaration, want := range map[string]string{
		`{type: String}`:               `did you mean "string"?`,
		`{default: 1}`:                 `has no type`,
		`{type: string, defaolt: 1}`:   `did you mean "default"?`,
		`{type: number, default: few}`: `the default of parameter "p": "few" is not a number`,
		`{type: number, default: 0, constraints: [range: {min: 1}]}`:   `must be at least 1, not 0`,
		`{type: string, constraints: [range: {min: 1}]}`:               `a string parameter cannot have it`,
		`{type: string, constraints: [lemgth: {min: 1}]}`:              `did you mean "length"?`,
		`{type: string, constraints: [length: {}]}`:                    `needs a min, a max or both`,
		`{type: string, constraints: [description: x]}`:                `tests nothing`,
		`{type: string, constraints: {length: {min: 1}}}`:              `must be a list`,
		`{type: string, constraints: [allowed_pattern: "("]}`:          `allowed_pattern: `,
		`{type: number, constraints: [modulo: {step: 0, offset: 0}]}`:  `smaller than the step`,
		"{type: string}\nparameter_groups: [parameters: [p, p]]":       `already in a group`,
		"{type: string}\nparameter_groups: [parameters: [p, another]]": `no parameter "another"`,
	} {
		wantOneError(t, load(files{"stack.yaml": header + "parameters:\n  p: " + declaration}.definition()).diagnostics, want)
	}
}

func TestAnUnusedDefaultMayBeOfTheWrongType(t *testing.T) {
	s := mustLoad(t, files{"stack.yaml": header + `parameters: {p: {type: number, default: ""}}`, "env.yaml": "parameters: {p: 2}"})
	wantText(t, shown(s.Parameter("p")), "2")
}
