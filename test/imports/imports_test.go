package imports

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

const module = "anneal/"

// layers lists the rooms from the top down. A room is a folder with all below it that is not listed itself.
// It may import itself and the lower layers, but no other room of its own layer.
var layers = [][]string{
	{"cmd"},
	{"internal/cli"},
	{"internal/server"},
	{"internal/template/hot", "internal/template/cfn", "internal/template/cluster", "internal/provider/openstack", "internal/provider/aws", "internal/provider/builtin", "internal/provider/own"},
	{"internal/check", "internal/play"},
	{"internal/inventory"},
	{"internal/engine"},
	{"internal/state", "internal/dag"},
	{"internal/resource"},
	{"internal/template"},
	{"internal/source"},
	{"internal/value", "internal/words"},
}

// sandbox stands apart. It shares no code with the program, so it cannot share a mistake.
const sandbox = "internal/sandbox"

// keptTo says which room alone may import something. So no front end
// reaches a cloud's client, nor the engine a terminal, even through another package.
var keptTo = map[string]string{
	module + sandbox:           "internal/cli",
	"github.com/gophercloud":   "internal/provider/openstack",
	"github.com/aws":           "internal/provider/aws",
	"charm.land":               "internal/cli",
	"github.com/charmbracelet": "internal/cli",
	"github.com/spf13/cobra":   "internal/cli",
	"golang.org/x/term":        "internal/cli",
	"modernc.org/sqlite":       "internal/state",
	"github.com/jackc":         "internal/state",
}

func within(name, folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") }

// roomOf returns the room of a folder and its layer, counted from the top, or "".
func roomOf(folder string) (room string, layer int) {
	if within(folder, sandbox) {
		return sandbox, len(layers)
	}
	for i, rooms := range layers {
		for _, candidate := range rooms {
			if folder == candidate || within(folder, candidate) && candidate != "internal/template" { // a new language is a new room
				return candidate, i
			}
		}
	}
	return "", 0
}

// objection says why a folder that has a room may not import a package, or gives "".
func objection(folder, imported string) string {
	room, layer := roomOf(folder)
	for kept, keeper := range keptTo {
		if within(imported, kept) && room != keeper && !within(imported, module+room) {
			return "only " + keeper + " may"
		}
	}
	other, ours := strings.CutPrefix(imported, module)
	switch otherRoom, otherLayer := roomOf(other); {
	case !ours || otherRoom == room:
		return ""
	case otherRoom == "":
		return "it is in no layer"
	case otherLayer <= layer:
		return "it is not in a lower layer"
	default:
		return ""
	}
}

// survey reads the program's files for every system and build tag. Tests may import anything.
func survey(t *testing.T, project fs.FS) (rooms map[string]bool, faults []string) {
	rooms = map[string]bool{}
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		room, _ := roomOf(path.Dir(name))
		if rooms[room] = true; room == "" {
			faults = append(faults, path.Dir(name)+" is in no layer; add it here and to docs/architecture.md")
			return nil
		}
		for _, imported := range importsOf(t, project, name) {
			if why := objection(path.Dir(name), imported); why != "" {
				faults = append(faults, fmt.Sprintf("%s imports %s, but %s", name, imported, why))
			}
		}
		return nil
	}
	for _, top := range []string{"cmd", "internal"} {
		if err := fs.WalkDir(project, top, visit); err != nil {
			t.Fatal(err)
		}
	}
	return rooms, slices.Compact(faults)
}

func importsOf(t *testing.T, project fs.FS, name string) (imports []string) {
	text, err := fs.ReadFile(project, name)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range file.Imports {
		imports = append(imports, strings.Trim(spec.Path.Value, `"`))
	}
	return imports
}

func TestImportsPointDownward(t *testing.T) {
	rooms, faults := survey(t, os.DirFS("../.."))
	for _, fault := range faults {
		t.Error(fault)
	}
	for _, room := range slices.Concat(layers...) {
		if !rooms[room] {
			t.Errorf("%s is listed, and has no code", room)
		}
	}
}

func TestEachRuleCanFail(t *testing.T) {
	for _, c := range []struct{ file, imported, want string }{
		{"internal/engine/a.go", "anneal/internal/template/hot", "not in a lower layer"},
		{"internal/engine/a.go", "anneal/internal/provider/openstack/api", "not in a lower layer"},
		{"internal/engine/a.go", "charm.land/lipgloss/v2", "only internal/cli"},
		{"internal/state/a.go", "anneal/internal/engine", "not in a lower layer"},
		{"internal/template/a.go", "anneal/internal/template/cfn", "not in a lower layer"},
		{"internal/template/hot/yaql/a.go", "anneal/internal/provider/builtin", "not in a lower layer"},
		{"internal/template/cfn/a.go", "github.com/aws/aws-sdk-go-v2/aws", "only internal/provider/aws"},
		{"internal/server/heat/a.go", "anneal/internal/cli/view", "not in a lower layer"},
		{"internal/server/a.go", "anneal/internal/sandbox", "only internal/cli"},
		{"internal/sandbox/a.go", "anneal/internal/value", "not in a lower layer"},
		{"internal/cli/a.go", "anneal/test/proxy", "it is in no layer"},
		{"internal/fresh/a.go", "fmt", "internal/fresh is in no layer"},
		{"internal/template/bicep/a.go", "fmt", "bicep is in no layer"},

		{"internal/cli/view/a.go", "anneal/internal/engine", ""},
		{"internal/cli/a.go", "anneal/internal/sandbox", ""},
		{"internal/engine/a_test.go", "anneal/internal/sandbox", ""},
	} {
		_, faults := survey(t, fstest.MapFS{
			"cmd/anneal/main.go": {Data: []byte("package main")},
			c.file:               {Data: fmt.Appendf(nil, "package p; import %q", c.imported)},
		})
		if len(faults) != min(1, len(c.want)) || !strings.Contains(strings.Join(faults, ""), c.want) {
			t.Errorf("%s importing %s: got %q, want %q", c.file, c.imported, faults, c.want)
		}
	}
}
