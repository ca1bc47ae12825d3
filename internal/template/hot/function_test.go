package hot_test

import (
	"fmt"
	"strings"
	"testing"

	"anneal/internal/template"
	"anneal/internal/value"
)

func checkValues(t *testing.T, version string, cases map[string]string) {
	t.Helper()
	for expression, want := range cases {
		t.Run(expression, func(t *testing.T) {
			got, s := evaluate(version, expression)
			wantText(t, s.diagnostics.Error(), "")
			wantText(t, shown(got), want)
		})
	}
}

func TestFunctionsGiveHeatsValues(t *testing.T) {
	checkValues(t, "wallaby", map[string]string{
		`{get_param: [data, list, "0"]}`:     `"xy"`,
		`{get_param: [data, list, 0, -1]}`:   `"y"`,
		`{get_param: [data, list, 1, none]}`: `null`,
		`{get_param: [data, list, 2]}`:       `""`,
		`{get_param: [data, 0]}`:             `""`,
		`[{get_param: "OS::stack_id"}, {get_param: "OS::stack_name"}, {get_param: "OS::project_id"}]`: `["1d", "shop", "p"]`,
		`{get_attr: [a, null]}`:      `["a"]`,
		`{get_attr: [a]}`:            `["a"]`,
		`{get_attr: [a, ips, 0]}`:    `["a", "ips", 0]`,
		`{get_param: flag, more: 1}`: `{"get_param": "flag", "more": 1}`,

		`{str_replace: {template: abc, params: {bc: X, ab: bc, c: Y}}}`:                       `"bcY"`,
		`{str_replace: {template: abcd, params: {ab: X, bcd: Y}}}`:                            `"aY"`,
		`{str_replace: {template: A B C D, params: {A: yes, B: 1.0, C: ~, D: {z: 1, a: é}}}}`: `"True 1.0  {\"a\": \"\\u00e9\", \"z\": 1}"`,
		`{str_replace_vstrict: {template: A B, params: {A: 0, B: false}}}`:                    `"0 False"`,
		`{list_join: ["-", [a, ~], ~, [[1, true]]]}`:                                          `"a--[1, true]"`,
		`{str_split: [",", "a,,b"]}`:                                                          `["a", "", "b"]`,
		`{str_split: [",", "a,b", "-1"]}`:                                                     `"b"`,
		`{str_split: [~, " a  b"]}`:                                                           `["a", "b"]`,
		`{str_split: [",", ~]}`:                                                               `null`,
		`{digest: [MD5, é]}`:                                                                  `"3406877694691ddd1dfb0aca54681407"`,

		`{make_url: {scheme: http, username: a@b, password: "c d", host: "::1", port: 80, path: x y/z, fragment: f}}`: `"http://a%40b:c%20d@[::1]:80/x%20y/z#f"`,
		`{make_url: {host: h, query: {z: a/b c, a: true, m: ~}}}`:                                                     `"//h?z=a/b+c&a=True&m=None"`,

		`{repeat: {for_each: {Z: ["1", "2"], A: [x, y]}, template: ZA}}`:                  `["1x", "1y", "2x", "2y"]`,
		`{repeat: {for_each: {K: {z: 1, a: 2}}, template: {K: [K, 5]}}}`:                  `[{"z": ["z", 5]}, {"a": ["a", 5]}]`,
		`{repeat: {for_each: {A: [a, b], B: [c, d]}, template: AB, permutations: false}}`: `["ac", "bd"]`,
		`{repeat: {for_each: {A: [B], B: [c]}, template: A}}`:                             `["c"]`,
		`{repeat: {for_each: {A: [a], B: ~}, template: A}}`:                               `[]`,

		`{yaql: {expression: $.data.list.len(), data: {get_param: data}}}`:        `2`,
		`{if: [{yaql: {expression: not $.data, data: {get_param: flag}}}, a, b]}`: `"b"`,

		`{map_merge: [{a: {x: 1}, b: 1}, ~, {a: {y: 2}}]}`:                `{"a": {"y": 2}, "b": 1}`,
		`{map_replace: [{a: x, b: [x]}, {keys: {a: c}, values: {x: 1}}]}`: `{"c": 1, "b": ["x"]}`,
		`{filter: [[1, ~], [true, 1.0, "1", ~]]}`:                         `["1"]`,
		`{list_concat: [[a], ~, [a, [b]]]}`:                               `["a", "a", ["b"]]`,
		`{list_concat_unique: [[b, a], [b, {x: 1}, {x: 1.0}]]}`:           `["b", "a", {"x": 1}]`,
		`[{contains: [b, abc]}, {contains: ["1", [1]]}]`:                  `[true, false]`,

		`{if: [{equals: ["1", 1]}, same, different]}`:                `"different"`,
		`{if: [{equals: [{get_param: flag}, 1]}, same, different]}`:  `"same"`,
		`{if: [{and: [true, {not: {or: [false, false]}}]}, 1, 2]}`:   `1`,
		`[a, {if: [false, b]}, {k: {if: [true, {if: [false, c]}]}}]`: `["a", {}]`,
		`{if: [false, b]}`: `null`,
	})
}

func TestTheFirstVersionHasCloudFormationsFunctions(t *testing.T) {
	checkValues(t, "2013-05-23", map[string]string{
		`[{Ref: flag}, {Ref: a}]`:           `[true, ?]`,
		`{"Fn::Select": ["1", [a, b]]}`:     `"b"`,
		`{"Fn::Select": [2, [a, b]]}`:       `""`,
		`{"Fn::Select": [k, '{"k": [1]}']}`: `[1]`,
		`{"Fn::Join": ["-", [a, ~, b]]}`:    `"a--b"`,
		`{"Fn::Split": [",", "a,b"]}`:       `["a", "b"]`,
		`{"Fn::Replace": [{$a: 1}, $a $a]}`: `"1 1"`,
		`{"Fn::Base64": text}`:              `"text"`,
		`{get_attr: [a, ips, 1]}`:           `"ips"`,
		`{"Fn::MemberListToMap": [K, V, [.member.0.K=a, .member.1.K=b, .member.0.V=x=y]]}`: `{"a": "x=y"}`,
	})
}

func TestUnknownsSpreadNoFurtherThanTheyMust(t *testing.T) {
	checkValues(t, "wallaby", map[string]string{
		`{str_replace: {template: A, params: {A: {get_param: later}}}}`:             `?`,
		`{str_replace: {template: A, params: {A: x, B: {get_param: later}}}}`:       `"x"`,
		`{list_join: [",", [a, [{get_param: later}]]]}`:                             `?`,
		`{list_concat: [[a], [{get_param: later}]]}`:                                `["a", ?]`,
		`{list_concat: [[a], {get_param: later}]}`:                                  `?`,
		`{list_concat_unique: [[{get_resource: a}], [{get_resource: b}, x, x]]}`:    `[?, ?, "x"]`,
		`{list_concat_unique: [[x], [{get_param: later}]]}`:                         `?`,
		`{filter: [[""], ["", {get_resource: a}]]}`:                                 `[?]`,
		`{map_merge: [{a: {get_param: later}, b: {get_param: later}}, {a: 1}]}`:     `{"a": 1, "b": ?}`,
		`{map_replace: [{a: {get_param: later}}, {keys: {a: b}}]}`:                  `{"b": ?}`,
		`{repeat: {for_each: {X: [a, {get_param: later}]}, template: [X-1, same]}}`: `[["a-1", "same"], [?, "same"]]`,
		`{repeat: {for_each: {X: [{get_param: later}]}, template: {X: 1}}}`:         `[?]`,
		`{contains: [a, [{get_param: later}, a]]}`:                                  `true`,
		`{contains: [b, [{get_param: later}, a]]}`:                                  `?`,
		`{if: [{or: [{equals: [{get_param: later}, x]}, true]}, 1, 2]}`:             `1`,
		`[a, {if: [{equals: [{get_param: later}, x]}, 1, 2]}]`:                      `["a", ?]`,
		`[a, {if: [{equals: [{get_param: later}, x]}, 1]}]`:                         `?`,
		`{digest: [md5, {get_param: later}]}`:                                       `?`,
		`{make_url: {host: {get_param: later}}}`:                                    `?`,
		`{str_split: [",", {get_param: later}, 0]}`:                                 `?`,
		`{get_param: [data, {get_param: later}]}`:                                   `?`,
	})
}

func TestAnUnknownIDKeepsItsIdentity(t *testing.T) {
	got, s := evaluate("wallaby", `{repeat: {for_each: {X: [{get_resource: a}]}, template: X}}`)
	got, _ = s.Parameters[0].Convert(got.Index(0), true)
	if !value.MayEqual(got, value.UnknownID("a")) || value.MayEqual(got, value.UnknownID("b")) {
		t.Error("the id of a cannot be told from the id of b")
	}
}

func TestSecretsPassThroughEveryFunction(t *testing.T) {
	checkValues(t, "wallaby", map[string]string{
		`[a, {get_param: password}]`:                                            `["a", ******]`,
		`{get_param: [vault, hunter2]}`:                                         value.Masked,
		`{str_replace: {template: A, params: {A: [{get_param: password}]}}}`:    value.Masked,
		`{list_join: [",", [a, {get_param: password}]]}`:                        value.Masked,
		`{str_split: [t, {get_param: password}]}`:                               value.Masked,
		`{digest: [md5, {get_param: password}]}`:                                value.Masked,
		`{make_url: {password: {get_param: password}}}`:                         value.Masked,
		`{map_merge: [{get_param: vault}]}`:                                     value.Masked,
		`{map_replace: [{a: 1}, {keys: {a: {get_param: password}}}]}`:           value.Masked,
		`{map_replace: [{a: x}, {values: {x: {get_param: password}}}]}`:         `{"a": ******}`,
		`{repeat: {for_each: {X: [{get_param: password}]}, template: [X1, b]}}`: `[[******, "b"]]`,
		`{repeat: {for_each: {X: {get_param: vault}}, template: {X: 1}}}`:       `[******]`,
		`{list_concat: [[a], [{get_param: password}]]}`:                         `["a", ******]`,
		`{filter: [[{get_param: password}], [hunter2, b]]}`:                     value.Masked,
		`{contains: [hunt, {get_param: password}]}`:                             value.Masked,
		`{if: [{equals: [{get_param: password}, hunter2]}, right, wrong]}`:      value.Masked,
	})
}

func TestMessagesHoldNoSecret(t *testing.T) {
	for _, expression := range []string{
		`{get_param: {get_param: password}}`,
		`{get_resource: {get_param: password}}`,
		`{if: [{get_param: password}, 1, 2]}`,
		`{digest: [{get_param: password}, x]}`,
		`{str_split: [",", a, {get_param: password}]}`,
		`{make_url: {port: {get_param: password}}}`,
		`{make_url: {get_param: vault}}`,
		`{str_replace_strict: {template: x, params: {get_param: vault}}}`,
		`{map_replace: [{a: 1, b: 2}, {keys: {a: {get_param: password}, b: {get_param: password}}}]}`,
	} {
		_, s := evaluate("wallaby", expression)
		wantOneError(t, s.diagnostics, value.Masked)
		if strings.Contains(s.diagnostics.Error(), "hunter") {
			t.Errorf("%s gives away the secret: %v", expression, s.diagnostics)
		}
	}
}

func TestAMistakenCallIsReportedOnce(t *testing.T) {
	for _, c := range []struct{ version, expression, want string }{
		{"wallaby", `{get_param: flog}`, "there is no parameter \"flog\"\n  did you mean \"flag\"?"},
		{"wallaby", `{get_param: a}`, "use get_resource"},
		{"wallaby", `{get_param: "OS::stackid"}`, `did you mean "OS::stack_id"?`},
		{"wallaby", `{get_resource: [a]}`, "must be a string, not a list"},
		{"wallaby", `{get_attr: a.name}`, "write get_attr: [RESOURCE, ATTRIBUTE, ...]"},
		{"wallaby", `{get_file: {get_param: later}}`, "must be written out"},
		{"wallaby", `{list_join: [",", [{get_param: later}, 1]]}`, "not an integer"},
		{"wallaby", `{list_join: [",", {get_param: flag}]}`, "must be a list, not a boolean"},
		{"wallaby", `{str_replace: {template: x}}`, "params is missing"},
		{"wallaby", `{str_replace_strict: {template: x, params: {A: 1}}}`, `the template has no "A"`},
		{"wallaby", `{str_replace_vstrict: {template: A, params: {A: []}}}`, `"A" is empty`},
		{"wallaby", `{str_split: [",", a, 1]}`, "no part 1"},
		{"wallaby", `{digest: [sha257, a]}`, `did you mean "sha256"?`},
		{"wallaby", `{digest: [md5, €]}`, "Latin-1"},
		{"wallaby", `{make_url: {hots: h}}`, `did you mean "host"?`},
		{"wallaby", `{repeat: {for_each: {A: [1]}, template: A}}`, "must be a string, not an integer"},
		{"wallaby", `{repeat: {for_each: {A: [a], B: []}, template: A, permutations: false}}`, "equally long"},
		{"wallaby", `{map_replace: [{a: 1, b: 2}, {keys: {a: b}}]}`, "already in the map"},
		{"wallaby", `{if: [{get_attr: [a, x]}, 1, 2]}`, "not allowed in a condition"},
		{"wallaby", `{if: [{and: [true]}, 1, 2]}`, "too few arguments"},
		{"wallaby", `{if: [false, {yaql: {expression: now()}}, 2]}`, "yaql: the function now is not supported"},
		{"wallaby", `{yaql: {expression: $.data +, data: {get_param: later}}}`, "ends too soon"},
		{"wallaby", `{yaql: {expression: $, date: 1}}`, `did you mean "data"?`},
		{"wallaby", `{yaql: {expression: {list_join: ["", [now, ()]]}}}`, "the function now is not supported"},
		{"ocata", `{if: [{yaql: {expression: "true"}}, 1, 2]}`, "not allowed in a condition"},
		{"wallaby", `{map_replace: [{a: 1}, {keys: {a: [b]}}]}`, "a new key must be a string"},
		{"wallaby", `{get_attr: [a, x, {}]}`, "each step of the path must be a string"},
		{"wallaby", `{resource_facade: metadata}`, "not nested"},
		{"wallaby", `{Ref: a}`, "Ref: removed in version 2014-10-16"},
		{"rocky", `{if: [true, 1]}`, "2021-04-16 or later"},
		{"2015-10-15", `{"Fn::Select": [0, [a]]}`, "removed in version 2015-10-15"},
		{"2016-04-08", `{repeat: {for_each: {A: {a: 1}}, template: A}}`, "must be a list, not a map"},
		{"2015-04-30", `{get_attr: [a]}`, "too few arguments"},
		{"2015-04-30", `{list_join: [",", [a], [b]]}`, "too many arguments"},
		{"2015-04-30", `{str_replace: {template: A, params: {A: [1]}}}`, "2015-10-15 or later"},
		{"2013-05-23", `{"Fn::GetAZs": ""}`, "Fn::GetAZs: this function is not supported"},
	} {
		t.Run(c.expression, func(t *testing.T) {
			got, s := evaluate(c.version, c.expression)
			wantOneError(t, s.diagnostics, c.want)
			if !got.IsUnknown() && !strings.Contains(c.expression, "yaql") {
				t.Errorf("got %v, want an unknown", got)
			}
		})
	}
}

func TestWhatIsNoFunctionIsDataWithAWarning(t *testing.T) {
	for _, c := range []struct{ version, name, hint string }{
		{"2014-10-16", "repeat", "2015-04-30"}, {"2015-04-30", "str_split", "2015-10-15"},
		{"2015-10-15", "map_merge", "2016-04-08"}, {"2016-04-08", "yaql", "2016-10-14"},
		{"newton", "filter", "2017-02-24"}, {"ocata", "make_url", "2017-09-01"},
		{"wallaby", "get_parm", `did you mean "get_param"?`},
	} {
		got, s := evaluate(c.version, "{"+c.name+": 1}")
		wantText(t, shown(got), `{"`+c.name+`": 1}`)
		if s.diagnostics.HasErrors() || !strings.Contains(s.diagnostics.Error(), c.hint) {
			t.Errorf("%s in %s: got %q, want a warning with %q", c.name, c.version, s.diagnostics, c.hint)
		}
	}
}

func TestIfDependsOnTheBranchesThatItMayTake(t *testing.T) {
	const branches = `{get_resource: a}, [{get_resource: b}, {get_param: typo}]]}`
	for condition, want := range map[string]string{`{get_param: flag}`: "[a]", `{equals: [{get_param: later}, x]}`: "[a b]"} {
		_, s := evaluate("wallaby", "{if: ["+condition+", "+branches)
		wantText(t, fmt.Sprint(s.asked)+s.diagnostics.Error(), want)
	}
	_, s := evaluate("wallaby", "{if: [{not: {get_param: flag}}, "+branches)
	wantOneError(t, s.diagnostics, "typo")
}

func TestANestedTemplateSeesItsFacade(t *testing.T) {
	s := mustLoad(t, files{"stack.yaml": header + `outputs: {o: {value: [
  {resource_facade: metadata}, {resource_facade: update_policy}, {resource_facade: deletion_policy}]}}`})
	s.facade = &template.Facade{Metadata: value.Of(map[string]any{"k": 1}), OnDelete: template.Retain}
	wantText(t, shown(s.output()), `[{"k": 1}, {}, "Retain"]`)
}

func TestNoValueGrowsPastTheLimit(t *testing.T) {
	thousand := strings.Repeat("x", 1000)
	grow := func(text string) string {
		return "{str_replace: {template: " + thousand + ", params: {x: " + text + "}}}"
	}
	million, ten := grow(thousand), "[a, a, a, a, a, a, a, a, a, a]"
	for name, expression := range map[string]string{
		"replacing": grow(million),
		"joining":   "{list_join: [" + million + ", {str_split: [x, " + thousand + "]}]}",
		"listing":   "[" + strings.Repeat(million+",", 17) + "]",
		"splitting": "{str_split: [x, {str_replace: {template: yyyyy, params: {y: " + million + "}}}]}",
		"filling":   "{repeat: {for_each: {x: [" + million + "]}, template: " + million + "}}",
		"permuting": "{repeat: {for_each: {A: &t " + ten + ", B: *t, C: *t, D: *t, E: *t, F: *t, G: *t, H: *t, I: *t}, template: " + thousand + "}}",
	} {
		t.Run(name, func(t *testing.T) {
			_, s := evaluate("wallaby", expression)
			wantOneError(t, s.diagnostics, "over the limit of 16 MiB")
		})
	}
}
