package hot_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"anneal/internal/source"
	"anneal/internal/template"
)

func TestAStackSavedOnWindowsInAFolderWithAccents(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "Zoë's stacks #1")
	for name, text := range map[string]string{
		"à la carte.yml": "---\n" + header + "parameters: {p: {type: json}}\nresources:\n  r: {type: My::Part}\n",
		"env é.yml":      "parameters:\n  p:\n    a: &a {x: 1}\n    b: {<<: *a, y: 2}\nresource_registry:\n  My::Part: 100% sûr.yml\n",
		"100% sûr.yml":   "{\n\t\"heat_template_version\": \"wallaby\",\n\t\"outputs\": {\"o\": {\"value\": \"é\"}}\n}\n",
	} {
		saved := []byte("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
		if os.MkdirAll(folder, 0o700) != nil || os.WriteFile(filepath.Join(folder, name), saved, 0o600) != nil {
			t.Fatal("cannot write", name)
		}
	}
	environment := url.URL{Scheme: "file", Path: filepath.Join(folder, "env é.yml")}
	s := load(&template.Definition{Root: filepath.Join(folder, "à la carte.yml"), Environments: []string{environment.String()}, Files: source.FromDisk()})
	wantText(t, s.diagnostics.Error(), "")
	wantText(t, shown(s.Parameter("p")), `{"a": {"x": 1}, "b": {"x": 1, "y": 2}}`)
	wantText(t, shown(s.nested(t, "r", "My::Part").output()), `"é"`)
}

func TestTextThatEndsATemplateLosesItsNewlineAndOneThatEndsAnEnvironmentDoesNot(t *testing.T) {
	s := load(&template.Definition{Root: "t.yaml", Environments: []string{"e.yaml"}, Files: source.FromMemory(map[string]string{
		"t.yaml": header + "parameters: {p: {type: string}}\noutputs:\n  o:\n    value: |\n      a\n      b\n\n",
		"e.yaml": "parameters:\n  p: |\n    c\n",
	})})
	wantText(t, shown(s.output()), `"a\nb"`)
	wantText(t, shown(s.Parameter("p")), `"c\n"`)
}
