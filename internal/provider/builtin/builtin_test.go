package builtin_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"anneal/internal/provider/builtin"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

func heatType(name string) resource.Type {
	catalog := resource.NewCatalog()
	builtin.Register(catalog, nil, state.Scope{})
	return catalog.Type("OS::Heat::" + name)
}

func parse(t *testing.T, yaml string) value.Value {
	t.Helper()
	node, diagnostics := source.Parse("test", []byte(yaml))
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return node.Value()
}

func inputs(t *testing.T, typ resource.Type, written value.Value) value.Value {
	t.Helper()
	properties, problems := typ.Schema().Coerce(written)
	if problems != nil {
		t.Fatalf("%s: %v", written, problems)
	}
	return typ.Schema().WithDefaults(properties)
}

// build makes an object of a local type, and returns its attributes.
func build(t *testing.T, typ resource.Type, inputs value.Value) value.Value {
	t.Helper()
	object := resource.Object{ID: "id", Inputs: inputs}
	if preparer, prepares := typ.(resource.Preparer); prepares {
		var err error
		if object.Private, err = preparer.Prepare(t.Context(), object); err != nil || !object.Private.IsSecret() {
			t.Fatalf("Prepare = %s, %v; want a secret", object.Private, err)
		}
	}
	return typ.(resource.Local).Attributes(object, resource.Place{Project: "project", StackName: "web", StackID: "stack", Resource: "scale up?"})
}

func TestMistakesAcrossProperties(t *testing.T) {
	for _, c := range []struct{ typ, written, want string }{
		{"Value", `{type: number, value: many}`, "must be a number"},
		{"Value", `{type: comma_delimited_list, value: "a,b"}`, "must be a list"},
		{"RandomString", `{length: 513}`, "from 1 to 512"},
		{"RandomString", `{length: 2, character_classes: [{class: digits, min: 3}]}`, "sum of the minimums"},
		{"RandomString", `{character_classes: []}`, "no characters"},
		{"RandomString", `{character_sequences: [{sequence: ""}]}`, "no characters"},
		{"ResourceGroup", `{count: -1, resource_def: {type: T}}`, "from 0 to 100000"},
		{"ResourceGroup", `{index_var: "%i", resource_def: {type: T}}`, "at least 3 characters"},
		{"AutoScalingGroup", `{min_size: 2, max_size: 1, resource: {type: T}}`, "above max_size"},
		{"AutoScalingGroup", `{min_size: 1, max_size: 2, desired_capacity: 3, resource: {type: T}}`, "desired_capacity 3 must be"},
		{
			"ScalingPolicy", `{auto_scaling_group_id: g, adjustment_type: exact_capacity, scaling_adjustment: 1, min_adjustment_step: 1}`,
			"needs the adjustment_type percent",
		},
	} {
		if _, problems := heatType(c.typ).Schema().Coerce(parse(t, c.written)); len(problems) != 1 || !strings.Contains(problems[0].Message, c.want) {
			t.Errorf("%s %s gives %v, want %q", c.typ, c.written, problems, c.want)
		}
	}
}

func TestValueConverts(t *testing.T) {
	typ := heatType("Value")
	for written, want := range map[string]string{
		`{value: [1, "2"]}`:               `[1, "2"]`,
		`{value: null}`:                   `null`,
		`{value: "2", type: number}`:      `2`,
		`{value: 2, type: string}`:        `"2"`,
		`{value: null, type: string}`:     `""`,
		`{value: "False", type: boolean}`: `false`,
		`{value: {a: 1}, type: json}`:     `{"a": 1}`,
	} {
		if got := build(t, typ, inputs(t, typ, parse(t, written))).Get("value"); got.String() != want {
			t.Errorf("%s gives %s, want %s", written, got, want)
		}
	}
	secret := parse(t, `{type: number}`).With("value", value.String("7").AsSecret())
	if got := build(t, typ, inputs(t, typ, secret)).Get("value"); !got.IsSecret() || got.Int() != 7 {
		t.Errorf("a secret gives %s", got)
	}
}

func TestRandomStringDrawsFromItsAlphabets(t *testing.T) {
	typ := heatType("RandomString")
	for written, pattern := range map[string]string{
		`{}`:                        `^[a-zA-Z0-9]{32}$`,
		`{character_classes: null}`: `^[a-zA-Z0-9]{32}$`,
		`{sequence: octdigits}`:     `^[0-7]{32}$`,

		`{character_classes: [{class: hexdigits}]}`:                                             `^[0-9A-F]{32}$`,
		`{length: 2, character_sequences: [{sequence: é}]}`:                                     `^(é[a-zA-Z0-9]|[a-zA-Z0-9]é)$`,
		`{length: 9, character_classes: [{class: digits, min: 8}, {class: uppercase, min: 1}]}`: `^\d*[A-Z]\d*$`,
	} {
		drawn := map[string]bool{}
		for range 50 {
			got := build(t, typ, inputs(t, typ, parse(t, written))).Get("value")
			if drawn[got.Str()] = true; !got.IsSecret() || !regexp.MustCompile(pattern).MatchString(got.Str()) {
				t.Fatalf("%s gives %q, want a secret like %s", written, got.Str(), pattern)
			}
		}
		if len(drawn) == 1 {
			t.Errorf("%s gives the same string each time", written)
		}
	}
}

func TestSignalURLs(t *testing.T) {
	typ, given := heatType("ScalingPolicy"), value.Null.With(resource.PublicURL, value.String("https://host/anneal/"))
	attributes := build(t, typ, given)
	_, token, _ := strings.Cut(attributes.Get("alarm_url").Str(), "?secret=")
	for name, path := range map[string]string{"alarm_url": "signal/stack/id", "signal_url": "project/stacks/web/stack/resources/scale%20up%3F/signal"} {
		got, want := attributes.Get(name), fmt.Sprintf("https://host/anneal/v1/%s?secret=%s", path, token)
		if got.Str() != want || !got.IsSecret() {
			t.Errorf("%s = %q, want %q as a secret", name, got.Str(), want)
		}
	}
	if len(token) < 26 || value.Equal(attributes, build(t, typ, given)) {
		t.Errorf("the token %q is short or not fresh", token)
	}
	planned := typ.(resource.Local).Attributes(resource.Object{Inputs: given, Private: value.Unknown()}, resource.Place{}).Get("alarm_url")
	if !planned.IsUnknown() || !planned.IsSecret() {
		t.Errorf("a planned URL is %s, want an unknown secret", planned)
	}
}
