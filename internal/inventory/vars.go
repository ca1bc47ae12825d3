package inventory

import (
	"slices"
	"strings"

	"anneal/internal/value"
)

// vars makes a map of alternating names and values, less the values that are "" or 0.
func vars(pairs ...any) value.Value {
	var made value.Value
	for pair := range slices.Chunk(pairs, 2) {
		if name, _ := pair[0].(string); pair[1] != "" && pair[1] != 0 {
			made = made.With(name, value.Of(pair[1]))
		}
	}
	return made
}

// Merge returns the variables of all the maps. A later one wins.
func Merge(maps ...value.Value) value.Value {
	var entries []value.Entry
	for _, m := range maps {
		entries = append(entries, m.Entries()...)
	}
	if len(entries) == 0 {
		return value.Null
	}
	return value.Map(entries...)
}

// userVars returns the user's variables as a host will see them. Of two groups,
// Ansible lets the one win whose name sorts last.
func (c Cluster) userVars(host Host) value.Value {
	scopes := []value.Value{c.Vars}
	byGroup := func(a, b string) int { return strings.Compare(c.Layout.Group(a), c.Layout.Group(b)) }
	for _, role := range slices.SortedFunc(slices.Values(host.Roles), byGroup) {
		scopes = append(scopes, c.RoleVars.Get(role))
	}
	return Merge(append(scopes, host.Vars)...)
}

func (e *Entry) set(name string, v value.Value) { e.Vars = e.Vars.With(name, v) }

// offer gives the i'th host the derived variables that the user has not set for it.
func (c Cluster) offer(inv *Inventory, i int, derived value.Value) {
	inv.Hosts[i].Vars = Merge(inv.Hosts[i].Vars, derived.Without(c.userVars(c.Hosts[i]).Keys()...))
}

// extend adds to the list of that name, for every host, and keeps what the user put in it.
func (inv *Inventory) extend(name string, items []string) {
	if len(items) == 0 {
		return
	}
	inv.Vars = inv.Vars.With(name, inv.Vars.Get(name))
	add := func(scope *value.Value) {
		if scope.Has(name) {
			*scope = scope.With(name, value.Of(distinct(slices.Concat(items, scope.Get(name).Strings()))))
		}
	}
	add(&inv.Vars)
	for i := range inv.Groups {
		add(&inv.Groups[i].Vars)
	}
	for i := range inv.Hosts {
		add(&inv.Hosts[i].Vars)
	}
}

// group returns a group that the layout is known to have.
func (inv *Inventory) group(name string) *Group {
	return &inv.Groups[slices.IndexFunc(inv.Groups, func(g Group) bool { return g.Name == name })]
}

// withWords returns the user's command-line text with more words after it.
func withWords(text value.Value, words ...string) value.Value {
	return value.String(strings.TrimSpace(strings.TrimSpace(text.Str()) + " " + strings.Join(words, " "))).SecretIf(text.IsSecret())
}
