package builtin

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/template"
	"anneal/internal/value"
)

// What the groups share.

var (
	groupSize = resource.Between(0, resource.MaxResources)

	batchFields = []resource.Property{
		{Name: "max_batch_size", Doc: "How many members go at once.", Type: resource.Integer, Default: 1, Check: resource.AtLeast(1)},
		{Name: "pause_time", Doc: "Seconds between batches.", Type: resource.Number, Default: 0, Check: resource.AtLeast(0)},
	}
	rollingFields = append(slices.Clone(batchFields), resource.Property{
		Name: "min_in_service", Doc: "How many members stay out of the batch. Temporary ones make up the number.",
		Type: resource.Integer, Default: 0, Check: resource.AtLeast(0),
	})

	memberFields = []resource.Property{
		{Name: "type", Doc: "A type, or a template file.", Type: resource.String, Required: true},
		{Name: "properties", Doc: "Each member's properties.", Type: resource.Map},
		{Name: "metadata", Doc: "Each member's metadata.", Type: resource.Map},
	}

	refsAttribute    = resource.Attribute{Name: "refs", Doc: "A reference to each member, as a list."}
	refsMapAttribute = resource.Attribute{Name: "refs_map", Doc: "A reference to each member, by name."}
	attributesByName = resource.Attribute{Name: "attributes", Doc: "The attribute that follows in the path, of each member by name."}

	batchCreate = resource.Property{Name: "batch_create", Type: resource.Map, Fields: batchFields}
)

// defineMember reads a property of memberFields.
func defineMember(inputs value.Value, property string) resource.MemberDefinition {
	definition := inputs.Get(property)
	return resource.MemberDefinition{
		Type: definition.Get("type").Str(), TypeAt: []string{property, "type"},
		Properties: definition.Get("properties"), PropertiesAt: []string{property, "properties"},
		Metadata: definition.Get("metadata"), OnDelete: template.Policy(definition.Get("deletion_policy").Str()),
	}
}

// updatePolicy checks a group's update_policy, which may hold these fields.
func updatePolicy(group *resource.Schema, written value.Value, fields ...resource.Property) (value.Value, []resource.Problem) {
	schema := resource.Schema{Name: group.Name, Properties: []resource.Property{
		{Name: "update_policy", Type: resource.Map, Fields: append([]resource.Property{}, fields...)},
	}}
	policy, problems := schema.Coerce(value.Null.With("update_policy", written))
	for i := range problems {
		problems[i].Path = nil // they are not among the properties
	}
	return schema.WithDefaults(policy).Get("update_policy"), problems
}

func batching(policy value.Value) resource.Batching {
	return resource.Batching{
		Size:         int(policy.Get("max_batch_size").Int()),
		MinInService: int(policy.Get("min_in_service").Int()),
		Pause:        time.Duration(policy.Get("pause_time").Float() * float64(time.Second)),
	}
}

// unusedNames returns the first n names from a sequence that are not taken.
func unusedNames(n int, name func(int) string, taken ...[]string) []string {
	skip := map[string]bool{}
	for _, used := range slices.Concat(taken...) {
		skip[used] = true
	}
	names := make([]string, 0, n)
	for i := 0; len(names) < n; i++ {
		if !skip[name(i)] {
			names = append(names, name(i))
		}
	}
	return names
}

func existingNames(roster resource.Roster) []string {
	names := make([]string, len(roster.Existing))
	for i, member := range roster.Existing {
		names[i] = member.Name
	}
	return names
}

// inOrder is ByMember as a list.
func inOrder(members []resource.Member, path []value.Value) (value.Value, error) {
	named, err := resource.ByMember(members, path)
	return value.List(named.Items()...), err
}

// references answers refs and refs_map.
func references(members []resource.Member) value.Value {
	named, _ := resource.ByMember(members, nil) // references never fail
	return value.Null.With("refs", value.List(named.Items()...)).With("refs_map", named)
}

// numberedAttribute answers what all groups with numbered members have.
func numberedAttribute(path []value.Value, members []resource.Member) (value.Value, error) {
	switch name := path[0].Str(); {
	case name == "refs":
		return references(members).Select(path...), nil
	case name == "attributes" && len(path) == 1:
		return value.Null, errors.New(`"attributes" must be followed by the name of a member's attribute`)
	case name == "attributes":
		return resource.ByMember(members, path[1:])
	case strings.HasPrefix(name, "resource."):
		return oneMember(members, path, func(which string, place int) bool { return members[place].Name() == which })
	default:
		return inOrder(members, path)
	}
}

// oneMember answers "resource.WHICH" and "resource.WHICH.ATTRIBUTE".
func oneMember(members []resource.Member, path []value.Value, is func(which string, place int) bool) (value.Value, error) {
	which, attribute, hasAttribute := strings.Cut(strings.TrimPrefix(path[0].Str(), "resource."), ".")
	if path = path[1:]; hasAttribute {
		path = append([]value.Value{value.String(attribute)}, path...)
	}
	for place, member := range members {
		if is(which, place) {
			return resource.AskMember(member, path)
		}
	}
	return value.Null, fmt.Errorf("%w as %q", resource.ErrNoSuchMember, which)
}
