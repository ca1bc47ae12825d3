package hot

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

// registry is the resource_registry as one stack sees it.
type registry struct {
	entries []*mapping
	depth   int // how many names of each entry's resources lie above this stack
}

// mapping is one entry of the registry.
type mapping struct {
	resources []string // the resource that it is for, after those that it is nested in
	name      string   // a type, or a prefix and a star
	target    string
	file      bool
	pos       source.Pos
}

// defaultMappings are the old names that Heat's own environment maps.
var defaultMappings = []*mapping{
	{name: "OS::Quantum*", target: "OS::Neutron*"},
	{name: "OS::Metering::Alarm", target: "OS::Ceilometer::Alarm"},
	{name: "OS::Ceilometer::Gnocchi*", target: "OS::Aodh::Gnocchi*"},
}

// readRegistry puts one file's entries on top of the environment's.
func (c *compiler) readRegistry(env *environment, section *source.Node) {
	if c.expect(section, value.KindMap, "resource_registry") {
		reader := registryReader{c, env.registry.entries, env.hooks}
		reader.read(section, nil, section.Pos.File)
		env.registry, env.hooks = registry{entries: reader.entries}, reader.hooks
	}
}

type registryReader struct {
	*compiler
	entries []*mapping
	hooks   hooks
}

// read takes in the entries for one resource, or with none for all. Files are
// relative to the file from.
func (r *registryReader) read(node *source.Node, resources []string, from string) {
	if base := node.Get("base_url"); r.expect(base, value.KindString, "base_url") {
		var err error
		if from, err = r.files.Locate(node.Pos.File, strings.TrimSuffix(cmp.Or(base.Scalar.Str(), "."), "/")+"/any file"); err != nil {
			r.report(template.Diagnose(base.Pos, err))
			return
		}
	}
	for _, pair := range node.Pairs {
		switch {
		case pair.Key == "base_url":
		case pair.Key == "hooks":
			r.readHooks(pair, resources)
		case pair.Key == "restricted_actions":
			r.report(source.Errorf(pair.KeyPos, "%s is not supported", pair.Key).WithHint("review the plan before approving it instead"))
		case pair.Key == "resources" && resources == nil:
			for _, resource := range r.pairs(pair.Value, "resources") {
				if r.expect(resource.Value, value.KindMap, "a resource's entries") {
					r.read(resource.Value, []string{resource.Key}, from)
				}
			}
		case pair.Value.Kind == value.KindMap && resources != nil:
			r.read(pair.Value, append(slices.Clip(resources), pair.Key), from)
		default:
			r.set(&mapping{resources: resources, name: pair.Key, pos: pair.Value.Pos}, pair.Value, from)
		}
	}
}

// set replaces an entry. Null removes it, and with a star all that it matches.
func (r *registryReader) set(m *mapping, target *source.Node, from string) {
	prefix, wildcard := strings.CutSuffix(m.name, "*")
	r.entries = slices.DeleteFunc(r.entries, func(old *mapping) bool {
		return slices.Equal(old.resources, m.resources) &&
			(old.name == m.name || wildcard && target.Kind == value.KindNull && strings.HasPrefix(old.name, prefix))
	})
	if !r.expect(target, value.KindString, "what "+m.name+" maps to") {
		return
	}
	m.target, m.file = target.Scalar.Str(), namesTemplate(target.Scalar.Str())
	var err error
	switch {
	case namesTemplate(m.name):
		err = mistakef("give the resource a type name and map that", "the name of a file cannot be mapped")
	case wildcard && (m.file || m.resources != nil):
		err = mistakef("map each type by its full name", "a wildcard can only map types to types, for all resources")
	case !m.file && strings.Contains(m.target, "://"):
		err = mistakef("a template's name ends in .yaml, .yml or .template", "this URL does not name a template")
	case m.file:
		m.target, err = r.files.Locate(r.origin(from, m.target), m.target)
	}
	if err != nil {
		r.report(template.Diagnose(m.pos, err))
		return
	}
	r.entries = append(r.entries, m)
}

// resolve follows the entries for a resource's type to a type that is not mapped,
// or to the entry that names a file.
func (r registry) resolve(resource, typeName string) (string, *mapping, error) {
	trail, used := []string{typeName}, []*mapping(nil)
	for {
		m := r.match(resource, typeName)
		if m == nil || m.file {
			return typeName, m, nil
		}
		typeName = m.apply(typeName)
		if trail = append(trail, typeName); slices.Contains(used, m) {
			return "", nil, mistakef("see the entry at "+m.pos.String(), "resource_registry maps in a loop: %s", strings.Join(trail, " to "))
		}
		used = append(used, m)
	}
}

// match picks an entry in Heat's order: the resource's own, then by name, which
// puts a wildcard before the full names that it covers, and then the defaults.
func (r registry) match(resource, typeName string) *mapping {
	var matches []*mapping
	for _, m := range r.entries {
		general := m.resources == nil
		if m.matches(typeName) && (general || len(m.resources) == r.depth+1 && m.resources[r.depth] == resource) {
			matches = append(matches, m)
		}
	}
	if len(matches) > 0 {
		return slices.MinFunc(matches, func(a, b *mapping) int {
			return cmp.Or(len(b.resources)-len(a.resources), cmp.Compare(a.name, b.name), slices.Compare(b.resources, a.resources))
		})
	}
	if i := slices.IndexFunc(defaultMappings, func(m *mapping) bool { return m.matches(typeName) }); i >= 0 {
		return defaultMappings[i]
	}
	return nil
}

func (m *mapping) matches(typeName string) bool {
	if prefix, wildcard := strings.CutSuffix(m.name, "*"); wildcard {
		return strings.HasPrefix(typeName, prefix) && typeName != m.target
	}
	return typeName == m.name
}

func (m *mapping) apply(typeName string) string {
	from, fromMany := strings.CutSuffix(m.name, "*")
	if to, toMany := strings.CutSuffix(m.target, "*"); fromMany && toMany {
		return to + typeName[len(from):]
	}
	return m.target
}

// inside returns the registry of the stack nested as a resource. The entry that
// selected its template is gone, so that a wrapper can use the type it overrides.
func (r registry) inside(resource string, selectedBy *mapping) registry {
	var inner registry
	for _, m := range r.entries {
		switch {
		case m == selectedBy:
		case m.resources == nil:
			inner.entries = append(inner.entries, m)
		case len(m.resources) > r.depth+1 && globMatches(m.resources[r.depth], resource):
			inner.entries, inner.depth = append(inner.entries, m), r.depth+1
		}
	}
	return inner
}

func globMatches(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "[!", "[^"), name) // a malformed pattern is just a name
	return matched || pattern == name
}

// anyMember is a name that only a wildcard over all of a group's members matches.
const anyMember = "\x00"

// forMembers returns the registry of a group's own stack. Members are implemented
// all alike, so an entry that would single some out is refused.
func (r registry) forMembers(group, typeName string) (registry, error) {
	inner := r.inside(group, nil)
	for _, m := range r.entries {
		if len(m.resources) <= r.depth || !globMatches(m.resources[r.depth], group) {
			continue
		}
		below := m.resources[r.depth+1:]
		if len(below) <= 1 && m.name == typeName || len(below) > 0 && below[0] != "*" {
			return inner, mistakef("map the type for all resources", "the resource_registry entry at %s is for a group's members, which is not supported", m.pos)
		}
	}
	return inner, nil
}

// identity is equal for registries that are.
func (r registry) identity() string {
	id := fmt.Append(nil, r.depth)
	for _, m := range r.entries {
		id = fmt.Appendf(id, " %p", m)
	}
	return string(id)
}
