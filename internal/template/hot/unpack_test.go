package hot_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/template/hot"
	"anneal/internal/value"
)

func fromJSON(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestUnpackedFilesNameEachOtherByPath(t *testing.T) {
	folder, err := hot.Unpack(
		fromJSON(t, `{"heat_template_version": "2018-08-31", "description": "stack.yaml", "resources": {
			"z": {"type": "file:///home/web/parts/node.yaml"}, "a": {"type": "Our::Node"}, "plain": {"type": "stack.yaml"}}}`),
		fromJSON(t, `{"resource_registry": {"Our::Node": "https://user:pass@127.0.0.1/lib/node.yaml?token=1"}}`),
		value.Of(map[string]any{
			"file:///home/web/parts/node.yaml": `{"heat_template_version": "2018-08-31", "outputs": {"o": {"value": {"get_file": "file:///home/web/boot%20it.sh"}}}}`,
			"file:///home/web/boot%20it.sh":    "{\"kept\":  1}\n",
			"stack.yaml":                       "heat_template_version: 2018-08-31 # as it came\n",
			"../../etc/outside":                "",

			"https://user:pass@127.0.0.1/lib/node.yaml?token=1": `{"heat_template_version": "2018-08-31"}`,
		}))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"stack-2.yaml": "heat_template_version: '2018-08-31'\ndescription: stack.yaml\nresources:\n" +
			"  z:\n    type: parts/node.yaml\n  a:\n    type: Our::Node\n  plain:\n    type: stack.yaml\n",
		"environment.yaml":        "resource_registry:\n  Our::Node: 127.0.0.1/lib/node.yaml\n",
		"parts/node.yaml":         "heat_template_version: '2018-08-31'\noutputs:\n  o:\n    value:\n      get_file: ../boot it.sh\n",
		"boot it.sh":              "{\"kept\":  1}\n",
		"stack.yaml":              "heat_template_version: 2018-08-31 # as it came\n",
		"etc/outside":             "",
		"127.0.0.1/lib/node.yaml": "heat_template_version: '2018-08-31'\n",
	}
	if diff := cmp.Diff(want, folder.Texts); diff != "" {
		t.Fatalf("%v (-want +got):\n%s", slices.Sorted(maps.Keys(folder.Texts)), diff)
	}
	_, mistakes := hot.Compile(&template.Definition{Root: folder.Template, Environments: []string{folder.Environment}, Files: source.FromMemory(folder.Texts)})
	if len(mistakes) > 0 {
		t.Fatal(mistakes)
	}
}

// A script that came back with one byte changed would replace its server.
func TestUnpackedTextsReadBackAsTheyWere(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\n\n", " ", "\t", "\r", "a", "#", ": ", "- ", "---", "yes", "010", "1e3", "2018-08-31", "~", "'", `"`, `\`, "é", "\u2028", "\u0085", "\ufeff", "\x00", "\U0001F600"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")
		root := value.Of(map[string]any{"list": []any{text, map[string]any{text: text}}})
		folder, err := hot.Unpack(root, value.Map(), value.Map())
		if err != nil {
			t.Fatal(err)
		}
		read, problems := source.Parse(folder.Template, []byte(folder.Texts[folder.Template]))
		if problems.HasErrors() || !value.Equal(read.Value(), root) {
			t.Fatalf("wrote\n%s\nand read %v, %v", folder.Texts[folder.Template], read.Value(), problems)
		}
	})
}
