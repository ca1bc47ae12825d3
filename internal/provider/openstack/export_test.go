package openstack

import (
	"slices"
	"strings"
)

// TestedOn says where a type's scenarios run, or gives "" if it has none.
func TestedOn(typ string) string {
	catalog := offlineCatalog()
	names := map[venue][]string{}
	for _, s := range scenarios {
		if catalog.Type("OS::"+s.typ).Schema().Name == typ {
			names[s.only] = append(names[s.only], s.name)
		}
	}
	var where string
	switch {
	case len(names) == 0:
		return ""
	case names[anywhere] != nil:
		where = "the lab and the sandbox"
	case names[onLab] != nil:
		where = "the lab"
	default:
		return "**a stub only**"
	}
	if stubbed := slices.Compact(names[onStub]); len(stubbed) > 0 {
		where += "; **a stub only** for: " + strings.Join(stubbed, ", ")
	}
	return where
}
