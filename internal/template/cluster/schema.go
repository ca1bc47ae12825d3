package cluster

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"anneal/internal/source"
	"anneal/internal/value"
)

// Schema is the cluster file's JSON Schema. Editors and anneal check a file's shape by the same text.
//
//go:embed schema.json
var Schema string

// shape is the part of JSON Schema that Schema uses.
type shape struct {
	Ref                  string `json:"$ref"`
	Type                 any    // a name, or a list of names
	Enum, Required       []string
	Minimum, Maximum     int64
	Items                *shape
	Properties           map[string]*shape
	AdditionalProperties *shape
	Definitions          map[string]*shape

	forbidden bool // the schema false
}

func (s *shape) UnmarshalJSON(data []byte) error {
	type plain shape
	if s.forbidden = string(data) == "false"; s.forbidden {
		return nil
	}
	return json.Unmarshal(data, (*plain)(s))
}

var fileShape = sync.OnceValue(func() (root *shape) {
	if err := json.Unmarshal([]byte(Schema), &root); err != nil {
		panic(err)
	}
	return root
})

func (s *shape) types() []string {
	if name, alone := s.Type.(string); alone {
		return []string{name}
	}
	return value.Of(s.Type).Strings()
}

var typeWords = map[string]string{"object": "a map", "array": "a list", "string": "text", "integer": "a whole number", "boolean": "true or false"}

// forms shows the keys that people write as a list or a map of the wrong kind.
var forms = map[string]string{
	"constraints":      "write them on one line, as in `constraints: cores=2 mem=8G`",
	"pools":            "write each under its name and with no dash, as in `workers: {count: 2}`",
	"hosts":            "write each under its name and with no dash, as in `nfs: {address: 192.0.2.10}`",
	"volumes":          "write each under its name and with no dash, as in `data: 100G`",
	"public_addresses": "write each under its machine's number, as in `0: 203.0.113.7`",
}

// conform checks a node whose scalars are all text, and returns it with the schema's types.
func (f *file) conform(s *shape, node *source.Node, at ...string) value.Value {
	if s.Ref != "" {
		s = fileShape().Definitions[path.Base(s.Ref)]
	}
	types, empty := s.types(), node.Kind == value.KindNull
	switch {
	case (node.Kind == value.KindMap || empty && len(types) == 1) && slices.Contains(types, "object"):
		return f.conformMap(s, node, at)
	case (node.Kind == value.KindList || empty) && types[0] == "array":
		items := make([]value.Value, len(node.Items))
		for i, item := range node.Items {
			items[i] = f.conform(s.Items, item, append(at, strconv.Itoa(i))...)
		}
		return value.List(items...)
	case node.Kind == value.KindList || node.Kind == value.KindMap:
		f.fail(at, forms[value.Of(at).Index(len(at)-1).Str()], "%s must be %s, not %s", dotted(at), typeWords[types[0]], node.Kind)
	case strings.TrimSpace(node.Scalar.Str()) == "":
		f.fail(at, "give it one, or remove it", "%s has no value", dotted(at))
	default:
		return f.conformScalar(s, strings.TrimSpace(node.Scalar.Str()), at)
	}
	return value.Null
}

func (f *file) conformScalar(s *shape, text string, at []string) value.Value {
	hint, wanted := "", s.types()[0]
	switch wanted {
	case "string":
		if (text == "true" || text == "false") && f.top.Value().At(value.Of(at).Items()...).Kind() == value.KindBool {
			f.fail(at, "put it in quotes", "%s must be text, and YAML reads this word as %s", dotted(at), text)
		} else if s.Enum != nil && !slices.Contains(s.Enum, text) {
			f.fail(at, source.Suggest(text, s.Enum), "%s cannot be %q", dotted(at), text)
		}
		return value.String(text)
	case "integer":
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && n >= s.Minimum && n <= s.Maximum {
			return value.Int(n)
		}
		hint = fmt.Sprintf("it may be from %d to %d", s.Minimum, s.Maximum)
	case "boolean":
		if text == "true" || text == "false" {
			return value.Bool(text == "true")
		}
	case "array":
		hint = "put it in brackets, with commas between the items"
	case "object":
		hint = "write KEY: VALUE on the lines below, indented, with a space after each colon"
	}
	f.fail(at, hint, "%s must be %s", dotted(at), typeWords[wanted]) // the text may be a secret
	return value.Null
}

func (f *file) conformMap(s *shape, node *source.Node, at []string) value.Value {
	var entries []value.Entry
	for _, pair := range node.Pairs {
		switch inner := cmp.Or(s.Properties[pair.Key], s.AdditionalProperties); {
		case inner == nil: // the user's own data
			f.warnOfLostZero(pair.Value.Scalar.Str(), append(at, pair.Key))
		case inner.forbidden:
			f.fail(append(at, pair.Key), suggestKey(pair.Key, s), "%s has no key %q", dotted(at), pair.Key)
		default:
			entries = append(entries, value.Entry{Key: pair.Key, Value: f.conform(inner, pair.Value, append(at, pair.Key)...)})
		}
	}
	for _, key := range s.Required {
		if node.Get(key) == nil {
			f.fail(at, "", "%s needs the key %q", dotted(at), key)
		}
	}
	return value.Map(entries...)
}

// elsewhere answers keys that people bring from other tools.
var elsewhere = map[string]string{
	"flavor": "instance-type=NAME", "instance_type": "instance-type=NAME", "zone": "zones=NAME", "zones": "zones=A,B",
	"availability_zone": "zones=NAME", "cores": "cores=2", "mem": "mem=8G", "memory": "mem=8G", "root_disk": "root-disk=40G",
	"floating_ip": "allocate-public-ip=true", "public_ip": "allocate-public-ip=true",
}

func suggestKey(key string, s *shape) string {
	if constraint := elsewhere[key]; constraint != "" && s.Properties["constraints"] != nil {
		return "say it as a constraint: `constraints: " + constraint + "`"
	}
	known := slices.Sorted(maps.Keys(s.Properties))
	return cmp.Or(source.Suggest(key, known), "choose from: "+strings.Join(known, ", "))
}

func dotted(path []string) string { return cmp.Or(strings.Join(path, "."), "a cluster file") }
