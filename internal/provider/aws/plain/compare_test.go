package plain

import (
	"slices"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

func parsed(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestComparison(t *testing.T) {
	schema := &resource.Schema{Properties: slices.Concat(
		Text("Note", "Protocol"), Integer("Port"), Boolean("On"), TextList("Groups", "Targets", "Policies"),
		Struct("Options", Text("Mode", "Other"), TextMap("Variables")), Structs("Rules", Text("Name"), Integer("Days")),
	)}
	for i := range schema.Properties {
		schema.Properties[i].OnChange = resource.Update
	}
	schema.Properties = append(schema.Properties, Text("Zone")...)
	c := Comparison{Shared: []string{"Targets"}, Exact: []string{"Policies"}, Spelling: map[string]func(string) string{"Protocol": strings.ToUpper}}

	for name, test := range map[string]struct {
		given, found, want string
		imported           bool
	}{
		"what is not given":        {given: `{"Note": ""}`, found: `{"Note": "a", "Port": 80, "Groups": ["default"]}`, want: `{}`},
		"what is not read":         {given: `{"Note": "a", "Options": {"Mode": "a"}}`, found: `{"Options": {}}`, want: `{}`},
		"what is unset":            {given: `{"Note": "a", "On": false, "Options": {"Mode": "a"}}`, found: `{"Note": "", "On": null, "Options": null}`, want: `{"Note": null, "Options": null}`},
		"another spelling":         {given: `{"Protocol": "http", "Port": 80}`, found: `{"Protocol": "HTTP", "Port": "80"}`, want: `{}`},
		"another value":            {given: `{"Note": "a", "Port": 80, "On": false}`, found: `{"Note": "A", "Port": "81", "On": true}`, want: `{"Note": "A", "Port": 81, "On": true}`},
		"order and repeats":        {given: `{"Groups": ["a", "b", "a"]}`, found: `{"Groups": ["b", "a"]}`, want: `{}`},
		"an item more":             {given: `{"Groups": ["a"], "Targets": ["a"]}`, found: `{"Groups": ["b", "a"], "Targets": ["b", "a"]}`, want: `{"Groups": ["a", "b"]}`},
		"an item less":             {given: `{"Targets": ["a", "b"]}`, found: `{"Targets": ["c", "b"]}`, want: `{"Targets": ["b"]}`},
		"an exact list":            {given: `{}`, found: `{"Policies": ["admin"]}`, want: `{"Policies": ["admin"]}`},
		"defaults within an item":  {given: `{"Rules": [{"Name": "a"}]}`, found: `{"Rules": [{"Name": "a", "Days": 7}]}`, want: `{}`},
		"a changed item":           {given: `{"Rules": [{"Days": 1}]}`, found: `{"Rules": [{"Name": null, "Days": 7}]}`, want: `{"Rules": [{"Days": 7}]}`},
		"a changed field":          {given: `{"Options": {"Mode": "a"}}`, found: `{"Options": {"Mode": "b", "Other": "c"}}`, want: `{"Options": {"Mode": "b"}}`},
		"an added key stays shut":  {given: `{"Options": {"Variables": {"a": ""}}}`, found: `{"Options": {"Variables": {"a": "", "b": "hush"}}}`, want: `{"Options": {"Variables": {"a": "", "b": "******"}}}`},
		"what cannot change":       {given: `{"Zone": "a"}`, found: `{"Zone": "b"}`, want: `{}`},
		"an import of another one": {given: `{"Zone": "a"}`, found: `{"Zone": "b"}`, imported: true, want: `{"Zone": "b"}`},
	} {
		got := value.Map()
		for _, drift := range c.Drifts(schema, resource.Object{Inputs: parsed(t, test.given), Adopted: test.imported}, parsed(t, test.found)) {
			got = got.With(drift.Property, drift.Found)
		}
		if shown, _ := got.MarshalJSON(); !value.Equal(parsed(t, string(shown)), parsed(t, test.want)) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestSamePolicy(t *testing.T) {
	for _, test := range []struct {
		given, held string
		same        bool
	}{
		{`"Action": ["s3:Get*"], "Resource": ["b", "a"]`, `"Sid": "", "Action": "S3:get*", "Resource": ["a", "b"]`, true},
		{`"Principal": {"AWS": [123456789012]}`, `"Principal": {"AWS": "arn:aws:iam::123456789012:root"}`, true},
		{`"Principal": "*"`, `"Principal": {"AWS": "*"}`, true},
		{`"Condition": {"Bool": {"aws:SecureTransport": false}}`, `"Condition": {"Bool": {"aws:securetransport": ["false"]}}`, true},
		{`"Principal": {"CanonicalUser": "79a5"}`, `"Principal": {"AWS": "arn:aws:iam::cloudfront:user/E1"}`, true},
		{`"Effect": "Allow"`, `"Effect": "Deny"`, false},
		{`"Action": "s3:GetObject"`, `"NotAction": "s3:GetObject"`, false},
		{`"Resource": "arn:aws:s3:::a/B"`, `"Resource": "arn:aws:s3:::a/b"`, false},
		{`"Principal": {"AWS": "123456789012"}`, `"Principal": {"AWS": ["123456789012", "210987654321"]}`, false},
		{`"Condition": {"Bool": {"aws:SecureTransport": true}}`, `"Condition": {}`, false},
	} {
		given, held := parsed(t, `{"Statement": {`+test.given+`}}`), value.String(`{"Version": "2008-10-17", "Statement": [{`+test.held+`}]}`)
		if SamePolicy(given, held) != test.same {
			t.Errorf("%s and %s: same is not %t", test.given, test.held, test.same)
		}
	}
}
