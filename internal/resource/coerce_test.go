package resource_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

var schema = resource.Schema{Name: "Thing", Properties: []resource.Property{
	{Name: "text", Type: resource.String},
	{Name: "whole", Type: resource.Integer},
	{Name: "number", Type: resource.Number},
	{Name: "flag", Type: resource.Boolean},
	{Name: "list", Type: resource.List},
	{Name: "map", Type: resource.Map},
	{Name: "port", Type: resource.Integer, Default: 80, Check: resource.Between(1, 65535)},
	{Name: "mode", Type: resource.String, Allowed: []any{"fast", "careful"}},
	{Name: "network", OldNames: []string{"network_id"}, Type: resource.String, Lookup: "net"},
	{Name: "password", Type: resource.String, Secret: true},
	{Name: "shared", Type: resource.Boolean, Refused: "ask an administrator"},
	{Name: "nics", Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
		{Name: "subnet", Type: resource.String, Required: true, Lookup: "subnet"},
		{Name: "mtu", Type: resource.Integer, Default: 1500},
	}}},
}}

func parse(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestCoercion(t *testing.T) {
	for written, want := range map[string]string{
		`null`:                                 `{}`,
		`{"text": 80}`:                         `{"text": "80"}`,
		`{"text": true}`:                       `{"text": "True"}`,
		`{"whole": " 42 "}`:                    `{"whole": 42}`,
		`{"whole": "010"}`:                     `{"whole": 10}`,
		`{"whole": 2.9}`:                       `{"whole": 2}`,
		`{"number": "2"}`:                      `{"number": 2}`,
		`{"number": "2.5"}`:                    `{"number": 2.5}`,
		`{"flag": "TRUE"}`:                     `{"flag": true}`,
		`{"port": null}`:                       `{"port": 80}`,
		`{"network_id": "n"}`:                  `{"network": "n"}`,
		`{"password": "p"}`:                    `{"password": ******}`,
		`{"shared": false}`:                    `{"shared": false}`,
		`{"nics": [{"subnet": 1}]}`:            `{"nics": [{"subnet": "1"}]}`,
		`{"network": "", "network_id": "n"}`:   `{"network": "n"}`,
		`{"network": "n", "network_id": null}`: `{"network": "n"}`,

		`{"text": null, "whole": null, "flag": null, "list": null, "map": null}`: `{"text": "", "whole": 0, "flag": false, "list": [], "map": {}}`,
	} {
		if got, problems := schema.Coerce(parse(t, written)); got.String() != want || problems != nil {
			t.Errorf("%s gives %s %v, want %s", written, got, problems, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for written, want := range map[string]string{
		`[]`:                `[] properties must be a map, not a list; `,
		`{"text": 1.5}`:     `[text] property "text" must be a string, not 1.5; put it in quotes`,
		`{"whole": "2.5"}`:  `[whole] property "whole" must be an integer, not "2.5"; `,
		`{"whole": 1e30}`:   `[whole] property "whole" must be an integer, not 1e+30; `,
		`{"number": "nan"}`: `[number] property "number" must be a number, not "nan"; `,
		`{"flag": "yes"}`:   `[flag] property "flag" must be a boolean, not "yes"; write true or false`,
		`{"flag": 1}`:       `[flag] property "flag" must be a boolean, not 1; write true or false`,
		`{"list": "a,b"}`:   `[list] property "list" must be a list, not "a,b"; put it in brackets to make a list of one`,
		`{"port": 0}`:       `[port] property "port" cannot be 0: it must be from 1 to 65535; `,
		`{"mode": "fsat"}`:  `[mode] property "mode" cannot be "fsat"; did you mean "fast"?`,
		`{"networc": "n"}`:  `[networc] Thing has no property "networc"; did you mean "network"?`,
		`{"shared": true}`:  `[shared] property "shared" of Thing is not supported; ask an administrator`,
		`{"nics": [{}]}`:    `[nics 0] Thing needs property "nics.0.subnet"; `,

		`{"network": "a", "network_id": "b"}`: `[network_id] "network" and "network_id" are the same property; keep only "network"`,
	} {
		_, problems := schema.Coerce(parse(t, written))
		if len(problems) != 1 || fmt.Sprintf("%s %s; %s", problems[0].Path, problems[0].Message, problems[0].Hint) != want {
			t.Errorf("%s gives %q, want %s", written, problems, want)
		}
	}
}

func TestUnknownValuesAreNotJudged(t *testing.T) {
	for _, written := range []value.Value{value.Unknown(), value.Null.With("port", value.Unknown()).With("mode", value.Unknown())} {
		if got, problems := schema.Coerce(written); !got.Get("port").IsUnknown() || problems != nil {
			t.Errorf("%s gives %s %v", written, got, problems)
		}
	}
}

func TestSecretsStaySecret(t *testing.T) {
	got, problems := schema.Coerce(parse(t, `{"whole": "42", "nics": [{"subnet": "s"}], "port": 987654, "mode": "fastt", "flag": "hunter2"}`).
		Transform(value.Value.AsSecret))
	if !got.Get("whole").IsSecret() || !got.Get("nics").Index(0).Get("subnet").IsSecret() {
		t.Errorf("got %s", got)
	}
	text := fmt.Sprint(problems)
	if len(problems) != 3 || slices.ContainsFunc([]string{"987654", "fastt", "did you mean", "hunter2"}, func(leak string) bool { return strings.Contains(text, leak) }) {
		t.Errorf("problems = %s, want three that give nothing away", text)
	}
}

func TestDefaultsAndNamesAtEveryDepth(t *testing.T) {
	inputs := schema.WithDefaults(parse(t, `{"network": "", "nics": [{"subnet": "a"}, {"subnet": "b", "mtu": 9000}]}`))
	got := schema.ReplaceNames(inputs, func(name resource.Name) value.Value {
		return value.String(fmt.Sprintf("%s %s at %s", name.Kind, name.Value.Str(), value.Text(name.Path[1])))
	})
	want := `{"network": "", "nics": [{"subnet": "subnet a at 0", "mtu": 1500}, {"subnet": "subnet b at 1", "mtu": 9000}], "port": 80}`
	if got.String() != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
