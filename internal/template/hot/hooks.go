package hot

import (
	"slices"

	"anneal/internal/source"
	"anneal/internal/value"
)

var hookNames = []string{"pre-create", "pre-update", "pre-delete", "post-create", "post-update", "post-delete"}

// hooks are the registry's pauses, each for the resources that a path of patterns matches.
type hooks []hookEntry

type hookEntry struct{ patterns, names []string }

// readHooks replaces what an earlier environment says for the same patterns.
func (r *registryReader) readHooks(pair source.Pair, patterns []string) {
	if patterns == nil {
		r.report(source.Errorf(pair.KeyPos, "hooks belong to resources").WithHint("put them under resources: NAME:"))
		return
	}
	entry, written := hookEntry{patterns: patterns}, []*source.Node{pair.Value}
	if pair.Value.Kind != value.KindString {
		written = r.items(pair.Value, "hooks")
	}
	for _, node := range written {
		if entry.names = append(entry.names, node.Scalar.Str()); !slices.Contains(hookNames, node.Scalar.Str()) {
			r.report(source.Errorf(node.Pos, "there is no hook %s", node.Value()).WithHint(source.Suggest(node.Scalar.Str(), hookNames)))
		}
	}
	r.hooks = append(slices.DeleteFunc(r.hooks, func(old hookEntry) bool { return slices.Equal(old.patterns, patterns) }), entry)
}

func (h hooks) at(address []string) (names []string) {
	for _, entry := range h {
		if slices.EqualFunc(entry.patterns, address, globMatches) {
			names = append(names, entry.names...)
		}
	}
	return names
}
