package hot_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

func (s *stack) implement(t *testing.T, resource, typeName string) template.Implementation {
	t.Helper()
	implementation, err := s.Implement(resource, typeName)
	if err != nil {
		t.Fatal(err)
	}
	return implementation
}

func (s *stack) nested(t *testing.T, resource, typeName string) *stack {
	t.Helper()
	implementation := s.implement(t, resource, typeName)
	if implementation.Nested == nil {
		t.Fatalf("%s is the type %s, not a template", typeName, implementation.Type)
	}
	return instantiate(implementation.Nested)
}

func TestAStoredDefinitionNeedsNoDisk(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "mes modèles")
	for name, text := range (files{
		"stack.yaml":      header + "resources: {r: {type: My::Node}}",
		"env/a b.yaml":    "resource_registry: {My::Node: ../lib/nœud.yml}",
		"lib/nœud.yml":    "heat_template_version: 2013-05-23\noutputs: {o: {value: {Fn::Join: [+, [get_file: boot.sh, get_file: 'file://" + strings.ReplaceAll(dir, " ", "%20") + "/key']]}}}",
		"lib/boot.sh":     "boot",
		"key":             "key",
		"never-mentioned": "",
	}) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	definition := &template.Definition{Root: dir + "/stack.yaml", Environments: []string{dir + "/env/a b.yaml"}, Files: source.FromDisk()}
	wantText(t, load(definition).diagnostics.Error(), "")

	var stored template.Definition
	if data, err := json.Marshal(definition); err != nil || json.Unmarshal(data, &stored) != nil || os.RemoveAll(dir) != nil {
		t.Fatal("cannot store the definition and remove its files")
	}
	wantText(t, shown(load(&stored).nested(t, "r", "My::Node").output()), `"boot+key"`)
}

func TestGetFileGivesWhatHeatsClientSends(t *testing.T) {
	for _, c := range []struct{ content, want, warning string }{
		{"é\n", "é\n", ""},
		{"", "", ""},
		{"a\r\nb\r\n", "a\r\nb\r\n", "CRLF"},
		{"\ufeffa", "\ufeffa", "byte-order mark"},
		{"a\xe9b", "Yeli\n", "base64"},
		{strings.Repeat("\xff", 60), strings.Repeat("/", 76) + "\n////\n", "base64"},
	} {
		s := mustLoad(t, files{"stack.yaml": header + "outputs: {o: {value: {get_file: f}}}", "f": c.content})
		wantText(t, s.output().Str(), c.want)
		if got := s.diagnostics.Error(); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
			t.Errorf("%q: got %q, want a warning with %q", c.content, got, c.warning)
		}
	}
}

func TestGroupsFindTheirMembersTemplates(t *testing.T) {
	s := mustLoad(t, files{
		"stack.yaml": header + `
parameters: {kind: {type: string}}
resources:
  plain: {type: Group, properties: {resource_def: {type: node.yaml}}}
  twice: {type: Group, properties: {resource_def: {type: Group, properties: {resource: {type: deep.yaml}}}}}
  computed: {type: Group, properties: {resource: {type: {get_param: kind}}}}
  singled: {type: Group, properties: {resource_def: {type: My::Node}}}`,
		"env.yaml":  "resource_registry: {My::Node: node.yaml, resources: {singled: {'0': {My::Node: Other}}}}",
		"node.yaml": header + "description: node", "deep.yaml": header + "description: deep", "unnamed.yaml": header,
	})
	wantText(t, s.nested(t, "plain", "node.yaml").Description, "node")
	wantText(t, s.nested(t, "0", "deep.yaml").Description, "deep")
	wantText(t, s.nested(t, "computed", "My::Node").Description, "node")
	if first := s.implement(t, "plain", "node.yaml"); first != s.implement(t, "plain", "node.yaml") {
		t.Error("two members have different templates")
	}
	for _, c := range [][3]string{{"computed", "unnamed.yaml", "was not loaded"}, {"singled", "My::Node", "is for a group's members"}} {
		if _, err := s.Implement(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[2])
		}
	}
}

func TestNestingEnds(t *testing.T) {
	chain := func(depth int) files {
		f, name := files{}, "stack.yaml"
		for i := range depth {
			next := fmt.Sprint(i, ".yaml")
			f[name], name = header+"resources: {a: &r {type: "+next+"}, b: *r, c: *r, d: *r}", next
		}
		f[name] = header
		return f
	}
	mustLoad(t, chain(template.MaxDepth))
	if got := load(chain(template.MaxDepth + 1).definition()).diagnostics.Error(); !strings.Contains(got, "deeper than the limit of 16") {
		t.Errorf("got %q, want the limit", got)
	}

	cycle := files{"stack.yaml": header + "resources: {r: {type: a.yaml}}", "a.yaml": header + "resources: {r: {type: stack.yaml}}"}
	wantOneError(t, load(cycle.definition()).diagnostics, "a.yaml includes stack.yaml includes a.yaml")

	cycle["a.yaml"] = header + "parameters: {more: {type: boolean}}\nresources: {r: {type: a.yaml, condition: {get_param: more}}}"
	inner := mustLoad(t, cycle).nested(t, "r", "a.yaml")
	if inner.nested(t, "r", "a.yaml").Template != inner.Template {
		t.Error("a template that includes itself on a condition is not its own implementation")
	}
}

func TestANestedStackOffersItsOutputsAndResources(t *testing.T) {
	s := mustLoad(t, files{"stack.yaml": header + `
resources: {r: {type: T}}
outputs: {ports: {value: [80, 443]}, skipped: {value: 1, condition: false}}`})
	wantText(t, s.Language.Reference(s).Str(), "arn:openstack:heat::p:stacks/shop/1d")
	for path, want := range map[string]string{
		`[]`:                     `{"ports": [80, 443], "skipped": null}`,
		`["ports", 1]`:           `443`,
		`["ports", 2]`:           `null`,
		`["resource.r"]`:         `?`,
		`["resource.r.a.b", 0]`:  `["r", "a.b", 0]`,
		`["resource.r", "name"]`: `["r", "name"]`,
		`["port"]`:               "error: there is no output of stack.yaml named \"port\"\n  did you mean \"ports\"?",
		`["resource.x"]`:         "error: there is no resource of stack.yaml named \"x\"\n  choose from: r",
	} {
		steps, _ := value.ParseJSON([]byte(path))
		v, err := s.Language.Attribute(s, steps.Items())
		got := shown(v)
		if err != nil {
			got = template.Diagnose(source.Pos{}, err).String()
		}
		wantText(t, got, want)
	}

	s = mustLoad(t, files{"stack.yaml": header + "outputs: {OS::stack_id: {value: mine}}"})
	wantText(t, s.Language.Reference(s).Str(), "mine")
}
