package installer

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

// listing is what `ansible-inventory --list` prints: groups, and _meta.
type listing map[string]listingEntry

type listingEntry struct {
	Hosts    []string
	Children []string
	Hostvars map[string]any
}

func parseListing(t *testing.T, data []byte) listing {
	t.Helper()
	var l listing
	if err := json.Unmarshal(data, &l); err != nil {
		t.Fatal(err)
	}
	for _, entry := range l {
		slices.Sort(entry.Children)
	}
	return l
}

// eachCase reads every file of testdata, checks those that are to be refused, and hands on the others.
func eachCase(t *testing.T, check func(*testing.T, inventory.Inventory, listing)) {
	paths, _ := filepath.Glob("testdata/*/installer.cfg.yml")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		dir := filepath.Dir(path)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			inv, _, problems := Read(source.FromDisk(), path)
			expected, err := os.ReadFile(filepath.Join(dir, "expected.json"))
			if errors.Is(err, fs.ErrNotExist) {
				checkRefusal(t, problems, filepath.Join(dir, "error.txt"))
				return
			}
			if problems.HasErrors() {
				t.Fatal(problems)
			}
			check(t, inv, parseListing(t, expected))
		})
	}
}

func checkRefusal(t *testing.T, problems source.Diagnostics, path string) {
	t.Helper()
	expected, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !problems.HasErrors() || problems[0].Line == 0 {
		t.Fatalf("want an error with its line, got %v", problems)
	}
	said := strings.ToLower(problems[0].Message + " " + problems[0].Hint)
	for line := range strings.Lines(string(expected)) {
		names, found := strings.CutPrefix(strings.TrimSpace(line), "names: ")
		if found && !slices.ContainsFunc(strings.Split(names, "|"), func(name string) bool { return strings.Contains(said, name) }) {
			t.Errorf("%q does not name %s", said, names)
		}
	}
}

func TestCases(t *testing.T) {
	eachCase(t, func(t *testing.T, inv inventory.Inventory, want listing) {
		if diff := cmp.Diff(want, list(t, inv), cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
	})
}

// list does for an installer's inventory what ansible-inventory does.
func list(t *testing.T, inv inventory.Inventory) listing {
	hostvars := map[string]value.Value{}
	all := map[string]any{
		"all":   map[string]any{"children": []string{"ungrouped", inv.Groups[0].Name}},
		"_meta": map[string]any{"hostvars": hostvars},
	}
	for _, group := range inv.Groups {
		if len(group.Hosts)+len(group.Children) > 0 {
			all[group.Name] = map[string]any{"hosts": group.Hosts, "children": group.Children}
		}
	}
	for _, host := range inv.Hosts {
		hostvars[host.Name] = seenBy(inv, host.Name)
	}
	data, err := json.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	return parseListing(t, data)
}

// seenBy returns all of a host's variables.
func seenBy(inv inventory.Inventory, name string) value.Value {
	vars := inv.Groups[0].Vars
	for _, group := range inv.Groups {
		if slices.Contains(group.Hosts, name) {
			vars = inventory.Merge(vars, group.Vars)
		}
	}
	i := slices.IndexFunc(inv.Hosts, func(host inventory.Entry) bool { return host.Name == name })
	return inventory.Merge(vars, inv.Hosts[i].Vars)
}
