// Package installer reads installer.cfg.yml, the file of OpenShift 3's quick installer,
// in its versions v1 and v2. It gives the inventory that the installer would have
// written, and never writes the file.
package installer

import (
	"path/filepath"
	"regexp"
	"slices"

	"anneal/internal/inventory"
	"anneal/internal/source"
	"anneal/internal/value"
)

// otherMarks are keys that only templates and cluster files have.
var otherMarks = []string{
	"heat_template_version", "resources", "HeatTemplateFormatVersion", "AWSTemplateFormatVersion", "Resources",
	"anneal_cluster_version", "pools",
}

var signed = regexp.MustCompile(`(?m)^(heat_template_version|AWSTemplateFormatVersion):`)

// Recognize reports whether a file is meant for the installer, even if it has faults.
// Only where it has no keys to tell by does its name count.
func Recognize(files *source.Files, path string) bool {
	name, _ := files.Locate("", path) // parse meets any error again
	if data, _ := files.Read(name); signed.Match(data) {
		return false // spares a large template a second parse
	}
	root, _ := parse(files, path)
	if root == nil || root.Kind != value.KindMap {
		return filepath.Base(path) == "installer.cfg.yml"
	}
	top := root.Value()
	if slices.ContainsFunc(otherMarks, top.Has) {
		return false
	}
	return slices.ContainsFunc([]string{"deployment", "variant", "variant_version"}, top.Has) ||
		slices.Contains([]string{"v1", "v2"}, top.Get("version").Str()) || top.Get("hosts").Index(0).Has("connect_to")
}

// Read returns a file's inventory, and its hosts as SSH reaches them. The cluster
// is for reaching them only: its own Inventory would not be the installer's.
// Both are empty if there is an error.
func Read(files *source.Files, path string) (inventory.Inventory, inventory.Cluster, source.Diagnostics) {
	root, problems := parse(files, path)
	if root == nil {
		return inventory.Inventory{}, inventory.Cluster{}, problems
	}
	f := &file{root: root, problems: problems}
	f.read(spelledVersion(files, path))
	if !f.problems.HasErrors() {
		f.check()
		f.settleEndpoint()
	}
	if f.problems.HasErrors() {
		return inventory.Inventory{}, inventory.Cluster{}, f.problems.Sorted()
	}
	inv := f.inventory()
	return inv, f.cluster(inv), f.problems.Sorted()
}

func parse(files *source.Files, path string) (*source.Node, source.Diagnostics) {
	name, err := files.Locate("", path)
	if err != nil {
		return nil, source.Diagnostics{source.Errorf(source.Pos{File: source.Shown(path)}, "%v", err)}
	}
	data, err := files.Read(name)
	if err != nil {
		return nil, source.Diagnostics{source.Errorf(source.Pos{File: name}, "%v", err)}
	}
	return source.Parse(name, data)
}

// spelledVersion returns variant_version as it is typed, since the number 3.10 is 3.1.
func spelledVersion(files *source.Files, path string) string {
	name, _ := files.Locate("", path)
	data, _ := files.Read(name)
	root, _ := source.ParseText(name, data, nil)
	return root.Get("variant_version").Value().Str()
}
