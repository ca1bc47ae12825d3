package inventory

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"anneal/internal/value"
)

// Format is a way to write an inventory down.
type Format string

// The formats. Each name is also an extension that Ansible knows the format by.
const (
	YAML Format = "yaml"
	JSON Format = "json"
	INI  Format = "ini"
)

// Formats lists every format. The first carries any value.
var Formats = []Format{YAML, JSON, INI}

// Write returns the inventory as a file for Ansible's -i, with its secrets revealed.
// It refuses, by name, each variable that would not reach a play as it is.
func (inv Inventory) Write(format Format) ([]byte, error) {
	if !slices.Contains(Formats, format) {
		return nil, fmt.Errorf("there is no inventory format %q: use yaml, json or ini", format)
	}
	if err := inv.fits(format); err != nil {
		return nil, err
	}
	switch format {
	case JSON:
		return writeJSON(inv.tree())
	case INI:
		return inv.writeINI(), nil
	}
	return writeYAML(inv.tree())
}

func (inv Inventory) fits(format Format) error {
	errs := format.refusals("every host", inv.Vars)
	for _, host := range inv.Hosts {
		if !IsHostName(host.Name) {
			errs = append(errs, fmt.Errorf("a host cannot be named %q: %s", host.Name, HostNameRule))
		}
		errs = append(errs, format.refusals("the host "+host.Name, host.Vars)...)
	}
	for _, group := range inv.Groups {
		if !IsGroupName(group.Name) {
			errs = append(errs, fmt.Errorf("a group cannot be named %q: %s", group.Name, VariableNameRule))
		}
		errs = append(errs, format.refusals("the group "+group.Name, group.Vars)...)
	}
	return errors.Join(errs...)
}

func (f Format) refusals(owner string, vars value.Value) []error {
	var errs []error
	for name, v := range vars.All() {
		switch obstacle := f.obstacle(v); {
		case !IsVariableName(name):
			errs = append(errs, fmt.Errorf("a variable of %s cannot be named %q: %s", owner, name, VariableNameRule))
		case v.HasUnknown():
			errs = append(errs, fmt.Errorf("the variable %s of %s is not known yet", name, owner))
		case obstacle != "":
			errs = append(errs, fmt.Errorf("%s cannot carry the variable %s of %s, which holds %s: use --format yaml",
				strings.ToUpper(string(f)), name, owner, obstacle))
		}
	}
	return errs
}

// obstacle says what in v the format has no spelling for, or "".
func (f Format) obstacle(v value.Value) string {
	switch {
	case f == INI && isTemplate(v.Str()):
		return "text that Ansible would run as a template"
	case f != YAML && (math.IsInf(v.Float(), 0) || math.IsNaN(v.Float())):
		return "a number that is not finite"
	case f == JSON && slices.ContainsFunc(v.Keys(), func(key string) bool { return strings.HasPrefix(key, "__ansible_") }):
		return "a key that Ansible keeps for itself"
	}
	for _, item := range v.Items() {
		if obstacle := f.obstacle(item); obstacle != "" {
			return obstacle
		}
	}
	return ""
}

// isTemplate reports whether Ansible would hand text to Jinja.
func isTemplate(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#") || strings.HasPrefix(text, "#jinja2:")
}

// tree returns the inventory as Ansible's yaml plugin reads it, from YAML or from JSON.
// The hosts come before the groups: once a group exists, it takes the variables
// of a host of the same name.
func (inv Inventory) tree() value.Value {
	var hosts []value.Entry
	for _, host := range inv.Hosts {
		hosts = append(hosts, value.Entry{Key: host.Name, Value: Merge(host.Vars)})
	}
	unwritten := map[string]Group{}
	var tops []string
	for _, group := range inv.Groups {
		unwritten[group.Name] = group
		if !slices.ContainsFunc(inv.Groups, func(parent Group) bool { return slices.Contains(parent.Children, group.Name) }) {
			tops = append(tops, group.Name)
		}
	}
	return value.Null.With("all", sections(inv.Vars, hosts, branches(tops, unwritten))).Reveal()
}

// branches writes each group out where it is first named.
func branches(names []string, unwritten map[string]Group) []value.Entry {
	var entries []value.Entry
	for _, name := range names {
		group := unwritten[name]
		delete(unwritten, name)
		var hosts []value.Entry
		for _, host := range group.Hosts {
			hosts = append(hosts, value.Entry{Key: host})
		}
		entries = append(entries, value.Entry{Key: name, Value: sections(group.Vars, hosts, branches(group.Children, unwritten))})
	}
	return entries
}

func sections(vars value.Value, hosts, children []value.Entry) value.Value {
	all := []value.Entry{{Key: "vars", Value: vars}, {Key: "hosts", Value: value.Map(hosts...)}, {Key: "children", Value: value.Map(children...)}}
	return value.Map(slices.DeleteFunc(all, func(section value.Entry) bool { return section.Value.Len() == 0 })...)
}
