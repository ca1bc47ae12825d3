package hot_test

import (
	"testing"

	"anneal/internal/value"
)

func TestTheNearestSourceOfAParameterWins(t *testing.T) {
	definition := files{
		"stack.yaml": header + "parameters: {a: &p {type: string, default: template}, b: *p, c: *p, d: *p, e: *p}",
		"env.yaml":   "parameters: {a: first, b: first, c: first}\nparameter_defaults: {c: default, d: default, unused: 1}",
		"later.yaml": "parameters: {a: later, b: later, c: null}\nencrypted_param_names: [a]",
	}.definition()
	definition.Parameters = map[string]string{"a": "typed"}
	s := load(definition)
	var got []value.Value
	for _, p := range s.Parameters {
		got = append(got, s.Parameter(p.Name))
	}
	wantText(t, shown(value.List(got...))+s.diagnostics.Error(), `["typed", "later", "first", "default", "template"]`)
	wantText(t, s.Parameters[1].GivenAt.String(), "later.yaml:1:27")
}

func TestOnlyDefaultsReachNestedTemplates(t *testing.T) {
	const parameters = "parameters: {a: &p {type: string, default: template}, b: *p}\n"
	inner := mustLoad(t, files{
		"stack.yaml": header + parameters + "resources: {r: {type: inner.yaml}}",
		"inner.yaml": header + parameters + "outputs: {o: {value: [get_param: a, get_param: b]}}",
		"env.yaml":   "parameters: {a: given}\nparameter_defaults: {b: default}",
	}).nested(t, "r", "inner.yaml")
	wantText(t, shown(inner.output()), `["template", "default"]`)
}

func TestMergeStrategiesJoinValues(t *testing.T) {
	for _, c := range []struct{ kind, strategy, first, later, want string }{
		{"string", "p: merge", `a`, `b`, `"ab"`},
		{"string", "p: overwrite, default: merge", `a`, `b`, `"b"`},
		{"comma_delimited_list", "default: merge", `"a,b"`, `[c]`, `["a", "b", "c"]`},
		{"json", "p: merge", `{a: {x: 1}, b: 1}`, `'{"a": {"y": 2}, "b": null}'`, `{"a": {"y": 2}, "b": 1}`},
		{"json", "p: deep_merge", `{a: {l: [1], s: x}}`, `{a: {l: [2], s: y, n: 1}}`, `{"a": {"l": [1, 2], "s": "xy", "n": 1}}`},
	} {
		s := mustLoad(t, files{
			"stack.yaml": header + "parameters: {p: {type: " + c.kind + "}}",
			"env.yaml":   "parameters: {p: " + c.first + "}\nparameter_merge_strategies: {" + c.strategy + "}",
			"later.yaml": "parameters: {p: " + c.later + "}",
		})
		wantText(t, shown(s.Parameter("p")), c.want)
	}
}

func TestMergeStrategiesReachNestedTemplates(t *testing.T) {
	inner := mustLoad(t, files{
		"stack.yaml": header + "resources: {r: {type: inner.yaml}}",
		"inner.yaml": header + "parameters: {p: {type: json}}",
		"env.yaml":   "parameter_defaults: {p: {a: 1}}\nparameter_merge_strategies: {p: merge}",
		"later.yaml": "parameter_defaults: {p: {b: 2}}",
	}).nested(t, "r", "inner.yaml")
	wantText(t, shown(inner.Parameter("p")), `{"a": 1, "b": 2}`)
}

func TestAMistakenEnvironmentIsReportedOnce(t *testing.T) {
	for environment, want := range map[string]string{
		"parameter: {}":                      `later.yaml:1:1: error: unknown key "parameter" in the environment`,
		"parameters: {neme: x}":              "there is no parameter \"neme\" in the template\n  did you mean \"name\"?",
		"parameters: [name]":                 "must be a map, not a list",
		header:                               "this is a template",
		"event_sinks: [{type: zaqar-queue}]": "event_sinks is not supported",
		"resource_registry: {resources: {r: {hooks: pre-craete}}}":           `did you mean "pre-create"?`,
		"resource_registry: {hooks: pre-create}":                             "hooks belong to resources",
		"resource_registry: {resources: {r: {restricted_actions: update}}}":  "restricted_actions is not supported",
		"resource_registry: {resources: {r: {restricted_actions: replace}}}": "restricted_actions is not supported",
		"resource_registry: {Unused: gone.yaml}":                             "later.yaml:1:29: error: cannot read gone.yaml",
		"resource_registry: {A: B, B: A}":                                    "loop: A to B to A to B",
		"resource_registry: {A*: AA*}":                                       "loop",
		"resource_registry: {B*: stack.yaml}":                                "a wildcard can only map types to types",
		"resource_registry: {A: 'https://user:secret@localhost/a.yaml'}":     "cannot read https://localhost/a.yaml: fetching by URL is turned off",
		"parameter_merge_strategies: {name: marge}":                          `did you mean "merge"?`,
		"parameters: {name: b}\nparameter_merge_strategies: {name: merge}":   "overwrite in an earlier environment",
	} {
		wantOneError(t, load(files{
			"stack.yaml": header + "parameters: {name: {type: string}}\nresources: {r: {type: A}}",
			"env.yaml":   "parameters: {name: a}", "later.yaml": environment,
		}.definition()).diagnostics, want)
	}
}

func TestTheRegistryMapsTypes(t *testing.T) {
	for _, c := range []struct{ written, first, later, want string }{
		{"A", ``, ``, "A"},
		{"A", `A: B, B: C`, ``, "C"},
		{"A", `A: B`, `A: C`, "C"},
		{"A", `A: B`, `A: null`, "A"},
		{"AB", `AB: C`, `A*: null`, "AB"},
		{"My::Net", `My::*: OS::Neutron::*`, ``, "OS::Neutron::Net"},
		{"OS::X", `OS::*: OS::Heat::None, OS::X: B`, ``, "OS::Heat::None"},
		{"A", `A: B, resources: {r: {A: C}, other: {A: D}}`, ``, "C"},
		{"OS::Quantum::Net", ``, ``, "OS::Neutron::Net"},
		{"OS::Ceilometer::Alarm", ``, ``, "OS::Ceilometer::Alarm"},
	} {
		s := mustLoad(t, files{
			"stack.yaml": header + "resources: {r: {type: " + c.written + "}}",
			"env.yaml":   "resource_registry: {" + c.first + "}", "later.yaml": "resource_registry: {" + c.later + "}",
		})
		wantText(t, s.implement(t, "r", c.written).Type, c.want)
	}
}

func TestAWrapperUsesTheTypeThatItOverrides(t *testing.T) {
	wrapper := mustLoad(t, files{
		"stack.yaml":    header + "resources: {outer: {type: A}}",
		"lib/wrap.yaml": header + "resources: {real: {type: A}, outer: {type: B}, inner: {type: B}}",
		"env.yaml":      "resource_registry: {base_url: lib, A: wrap.yaml, resources: {outer: {B: Wrong}, out*: {inner: {B: C}}}}",
	}).nested(t, "outer", "A")
	wantText(t, wrapper.implement(t, "real", "A").Type, "A")
	wantText(t, wrapper.implement(t, "outer", "B").Type, "B")
	wantText(t, wrapper.implement(t, "inner", "B").Type, "C")
}
