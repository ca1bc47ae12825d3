package aodh

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"anneal/internal/provider/openstack/plain"
	"anneal/internal/value"
)

func (k kind) auditing() plain.Auditing {
	probes := map[string]plain.Probe{}
	for _, p := range k.rule {
		probes[p.Name] = func(_ context.Context, a *plain.Audit) error {
			rule := a.Current.Get(k.aodh + "_rule")
			if k.unshape != nil {
				rule = k.unshape(rule)
			}
			a.CompareGiven(p.Name, withoutScope(a.Inputs.Get(p.Name), rule.Get(p.Name)))
			return nil
		}
	}
	for _, state := range states {
		probes[state.actions] = func(_ context.Context, a *plain.Audit) error {
			compareActions(a, state.actions, state.queues)
			return nil
		}
	}
	return plain.Auditing{Mutable: []string{"time_constraints"}, Probes: probes}
}

// withoutScope gives each query that is held as it was written, if all that Aodh did was to confine it to the project.
func withoutScope(written, held value.Value) value.Value {
	query, err := value.ParseJSON([]byte(held.Str()))
	if err != nil || query.Kind() != value.KindMap {
		return held.Transform(func(part value.Value) value.Value { return withoutScope(written, part) })
	}
	for leaf := range written.Leaves() {
		if wanted, err := value.ParseJSON([]byte(leaf.Str())); err == nil && confines(query, wanted) {
			return leaf
		}
	}
	return held
}

// confines reports whether a query is the wanted one, within any number of {"and": [a project's filter, ...]}.
func confines(query, wanted value.Value) bool {
	both := query.Get("and")
	return value.Equal(query, wanted) || both.Len() == 2 && strings.Contains(both.Index(0).String(), "project_id") && confines(both.Index(1), wanted)
}

// compareActions parts the URLs that an alarm posts to into the two properties that they come from.
func compareActions(a *plain.Audit, actions, queues string) {
	wanted := plain.TagSet(a.Inputs.Get(actions))
	var urls, names []value.Value
	for _, held := range a.Current.Get(actions).Items() {
		at := slices.IndexFunc(wanted.Items(), func(action value.Value) bool { return target(action) == target(held) })
		switch parsed, err := url.Parse(held.Str()); {
		case at >= 0:
			urls = append(urls, wanted.Index(at))
		case err == nil && parsed.Scheme == "trust+zaqar" && parsed.Query().Has("queue_name"):
			names = append(names, value.String(parsed.Query().Get("queue_name")))
		default:
			urls = append(urls, held.AsSecret())
		}
	}
	a.Compare(actions, wanted, value.List(urls...))
	a.Compare(queues, plain.TagSet(a.Inputs.Get(queues)), value.List(names...))
}

// target is an action without the trust that Aodh adds to it, and however Aodh spells a URL with no host.
func target(action value.Value) [4]string {
	parsed, err := url.Parse(action.Str())
	if err != nil {
		return [4]string{action.Str()}
	}
	return [4]string{parsed.Scheme, parsed.Host, parsed.Path, parsed.RawQuery}
}
