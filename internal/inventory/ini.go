package inventory

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"anneal/internal/value"
)

func (inv Inventory) writeINI() []byte {
	var sections []string
	add := func(title string, lines []string) {
		sections = append(sections, strings.Join(append([]string{"[" + title + "]"}, lines...), "\n")+"\n")
	}
	addVars := func(group string, vars value.Value) {
		var lines []string
		for name, v := range vars.Reveal().All() {
			lines = append(lines, name+"="+iniValue(v))
		}
		if len(lines) > 0 {
			add(group+":vars", lines)
		}
	}

	var hosts []string
	for _, host := range inv.Hosts {
		words := []string{host.Name}
		for name, v := range host.Vars.Reveal().All() {
			words = append(words, name+"="+iniWord(iniValue(v)))
		}
		hosts = append(hosts, strings.Join(words, " "))
	}
	add("all", hosts)
	addVars("all", inv.Vars)
	for _, group := range inv.Groups {
		if len(group.Hosts) > 0 || len(group.Children) == 0 {
			add(group.Name, group.Hosts)
		}
		if len(group.Children) > 0 {
			add(group.Name+":children", group.Children)
		}
		addVars(group.Name, group.Vars)
	}
	return []byte(strings.Join(sections, "\n"))
}

// iniValue spells v for Ansible, which reads a value as a Python literal if it can.
func iniValue(v value.Value) string {
	if isBare(v.Str()) {
		return v.Str()
	}
	return value.Repr(v)
}

// iniWord quotes a value once more for a host's line, which is first split as by a shell.
func iniWord(literal string) string {
	if strings.Contains(literal, "'") {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(literal) + `"`
	}
	return shellescape.Quote(literal)
}
