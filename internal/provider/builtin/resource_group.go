package builtin

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type resourceGroup struct{}

var resourceGroupSchema = resource.Schema{
	Name: "OS::Heat::ResourceGroup",
	Doc: "A number of like members, named 0, 1, 2 and so on. Its `update_policy` takes `rolling_update` " +
		"(`max_batch_size`, `pause_time`, `min_in_service`) and `batch_create` (`max_batch_size`, `pause_time`). " +
		"`resource.N` is one member, `resource.N.NAME` its attribute, and any other attribute is listed for every member.",
	Properties: []resource.Property{
		{Name: "count", Doc: "How many members there are. The highest numbers go first.", Type: resource.Integer, Default: 1, Check: groupSize, OnChange: resource.Update},
		{Name: "resource_def", Doc: "What each member is.", Type: resource.Map, Required: true, Fields: memberFields, OnChange: resource.Update},
		{
			Name: "index_var", Doc: "The text that becomes the member's name within its properties.",
			Type: resource.String, Default: "%index%", OnChange: resource.Update,
		},
		{
			Name: "removal_policies", Doc: "Members to remove. Their numbers are not used again.", OnChange: resource.Update,
			Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
				{Name: "resource_list", Doc: "Members, by name or by reference.", Type: resource.List},
			}},
		},
		{
			Name: "removal_policies_mode", Doc: "Whether `removal_policies` adds to the members removed so far, or is the whole list.",
			Type: resource.String, Default: "append", Allowed: []any{"append", "update"}, OnChange: resource.Update,
		},
	},
	Attributes: []resource.Attribute{
		refsAttribute, refsMapAttribute, attributesByName,
		{Name: "removed_rsrc_list", Doc: "The names that removal policies and `anneal scale` have retired."},
	},
	Validate: func(inputs value.Value) []resource.Problem {
		if v := inputs.Get("index_var"); !v.IsUnknown() && utf8.RuneCountInString(v.Str()) < 3 {
			return problem("index_var", "index_var needs at least 3 characters")
		}
		return nil
	},
}

func (resourceGroup) Schema() *resource.Schema { return &resourceGroupSchema }
func (resourceGroup) MemberProperty() string   { return "resource_def" }
func (resourceGroup) SizeProperty() string     { return "count" }

func (resourceGroup) Arrange(roster resource.Roster) (resource.Layout, []resource.Problem) {
	policy, problems := updatePolicy(&resourceGroupSchema, roster.UpdatePolicy,
		resource.Property{Name: "rolling_update", Type: resource.Map, Fields: rollingFields}, batchCreate)
	inputs, definition := roster.Inputs, roster.Inputs.Get("resource_def")
	removed := removedMembers(roster)
	members := unusedNames(roster.SizeOr(int(inputs.Get("count").Int())), strconv.Itoa, removed)
	return resource.Layout{
		Undecided: inputs.Without("resource_def").HasUnknown() || definition.Get("type").IsUnknown() || policy.HasUnknown(),
		Members:   members,
		Memory:    value.Null.With("removed", value.Of(removed)),
		Define: func(member string) resource.MemberDefinition {
			defined := defineMember(inputs, "resource_def")
			defined.Properties = withIndex(withoutNulls(defined.Properties), inputs.Get("index_var").Str(), member)
			return defined
		},
		Spares: func(n int) []string { return unusedNames(n, strconv.Itoa, removed, members, existingNames(roster)) },
		Create: batching(policy.Get("batch_create")),
		Update: batching(policy.Get("rolling_update")),
	}, problems
}

// removedMembers returns the names that are never to be used. A policy retires
// only a member that exists, except when the group is new.
func removedMembers(roster resource.Roster) []string {
	before := roster.Memory.Get("removed").Strings()
	removed := slices.Clone(roster.Removed)
	if roster.Inputs.Get("removal_policies_mode").Str() == "append" {
		removed = append(removed, before...)
	}
	for _, policy := range roster.Inputs.Get("removal_policies").Items() {
		for _, listed := range policy.Get("resource_list").Items() {
			if listed.IsNull() {
				continue // it would match the reference of a member that is not built
			}
			name := value.Text(listed)
			i := slices.IndexFunc(roster.Existing, func(m resource.Existing) bool { return m.Name == name || value.Equal(m.Reference, listed) })
			switch {
			case i >= 0:
				removed = append(removed, roster.Existing[i].Name)
			case slices.Contains(before, name) || roster.Memory.IsNull() && !listed.IsSecret():
				removed = append(removed, name)
			}
		}
	}
	slices.Sort(removed)
	return slices.Compact(removed)
}

// withoutNulls lets a member's own defaults apply, as they do in Heat's groups.
func withoutNulls(properties value.Value) value.Value {
	if properties.Kind() != value.KindMap {
		return properties
	}
	return value.Map(slices.DeleteFunc(properties.Entries(), func(e value.Entry) bool { return e.Value.IsNull() })...)
}

func withIndex(v value.Value, placeholder, member string) value.Value {
	if placeholder != "" && strings.Contains(v.Str(), placeholder) {
		return value.String(strings.ReplaceAll(v.Str(), placeholder, member)).SecretIf(v.IsSecret())
	}
	return v.Transform(func(item value.Value) value.Value { return withIndex(item, placeholder, member) })
}

func (resourceGroup) Attribute(path []value.Value, members []resource.Member, memory value.Value) (value.Value, error) {
	if len(path) == 0 {
		return references(members).With("removed_rsrc_list", memory.Get("removed")).With("attributes", value.Null), nil
	}
	switch path[0].Str() {
	case "refs_map":
		return references(members).Select(path...), nil
	case "removed_rsrc_list":
		return memory.Get("removed").Select(path[1:]...), nil
	default:
		return numberedAttribute(path, members)
	}
}
