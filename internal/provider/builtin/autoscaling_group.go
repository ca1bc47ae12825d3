package builtin

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type autoScalingGroup struct{}

var autoScalingGroupSchema = resource.Schema{
	Name: "OS::Heat::AutoScalingGroup",
	Doc: "A number of like members, between bounds, that change in batches. It shrinks by its failed members, then its oldest. " +
		"`resource.N` is the Nth member, and `resource.N.NAME` its attribute.",
	Properties: []resource.Property{
		{
			Name: "resource", Doc: "What each member is.", Type: resource.Map, Required: true, OnChange: resource.Update,
			Fields: append(slices.Clone(memberFields),
				resource.Property{Name: "description", Doc: "A remark for readers of the template.", Type: resource.String},
				resource.Property{
					Name: "deletion_policy", Doc: "Whether a member that leaves stays in the cloud.",
					Type: resource.String, Allowed: []any{"Delete", "Retain", "Snapshot"},
				}),
		},
		{Name: "min_size", Doc: "The fewest members.", Type: resource.Integer, Required: true, Check: groupSize, OnChange: resource.Update},
		{Name: "max_size", Doc: "The most members.", Type: resource.Integer, Required: true, Check: resource.AtLeast(0), OnChange: resource.Update},
		{
			Name: "desired_capacity", Doc: "The size at first, and whenever this value changes. Without it the group starts at `min_size`.",
			Type: resource.Integer, Check: groupSize, OnChange: resource.Update,
		},
		{Name: "cooldown", Doc: "Seconds after scaling in which signals are ignored.", Type: resource.Integer, OnChange: resource.Update},
		{Name: "rolling_updates", Doc: "How members change.", Type: resource.Map, Fields: rollingFields, Default: map[string]any{}, OnChange: resource.Update},
	},
	Attributes: []resource.Attribute{
		refsAttribute, refsMapAttribute,
		{Name: "outputs", Doc: "The attribute that follows in the path, of each member by name."},
		{Name: "outputs_list", Doc: "The attribute that follows in the path, of each member in order."},
		{Name: "current_size", Doc: "How many members there are."},
	},
	Validate: func(inputs value.Value) []resource.Problem {
		low, high, desired := inputs.Get("min_size"), inputs.Get("max_size"), inputs.Get("desired_capacity")
		switch {
		case !low.IsNumber() || !high.IsNumber():
			return nil
		case low.Int() > high.Int():
			return problem("min_size", "min_size %s is above max_size %s", low, high)
		case desired.Int() != 0 && (desired.Int() < low.Int() || desired.Int() > high.Int()):
			return problem("desired_capacity", "desired_capacity %s must be from min_size %s to max_size %s", desired, low, high)
		default:
			return nil
		}
	},
}

func (autoScalingGroup) Schema() *resource.Schema { return &autoScalingGroupSchema }
func (autoScalingGroup) MemberProperty() string   { return "resource" }
func (autoScalingGroup) SizeProperty() string     { return "desired_capacity" }

func (autoScalingGroup) CheckSize(inputs value.Value, size int) *resource.Problem {
	beyond := func(bound string) *resource.Problem {
		return &resource.Problem{Path: []string{bound}, Message: fmt.Sprintf("its %s is %s", bound, inputs.Get(bound)), Hint: "change " + bound + " and run up first"}
	}
	switch {
	case int64(size) < inputs.Get("min_size").Int():
		return beyond("min_size")
	case int64(size) > inputs.Get("max_size").Int():
		return beyond("max_size")
	default:
		return nil
	}
}

func (autoScalingGroup) Arrange(roster resource.Roster) (resource.Layout, []resource.Problem) {
	var problems []resource.Problem
	if !roster.UpdatePolicy.IsZero() {
		problems = []resource.Problem{{Message: autoScalingGroupSchema.Name + " takes no update_policy", Hint: "use the rolling_updates property"}}
	}
	inputs := roster.Inputs
	layout := scaledTo(roster.SizeOr(scalingSize(inputs, roster.Memory)), roster)
	layout.Undecided = inputs.Without("resource", "cooldown").HasUnknown() || inputs.Get("resource").Get("type").IsUnknown()
	layout.Memory = layout.Memory.With("desired", inputs.Get("desired_capacity"))
	layout.Define = func(string) resource.MemberDefinition { return defineMember(inputs, "resource") }
	layout.Update = batching(inputs.Get("rolling_updates"))
	return layout, problems
}

// scaledTo begins the layout of a group whose members have made-up names. They
// look random but follow from the group, so that a plan shows the real ones.
func scaledTo(size int, roster resource.Roster) resource.Layout {
	named := int(roster.Memory.Get("named").Int())
	newName := func(i int) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", roster.Seed, named+i))
		return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:12])
	}
	members := survivors(roster, size)
	added := unusedNames(size-len(members), newName, members, existingNames(roster), roster.Removed)
	members = append(members, added...)
	return resource.Layout{
		Members: members,
		Memory:  value.Of(map[string]any{"members": members, "named": named + len(added)}),
		Spares:  func(n int) []string { return unusedNames(n, newName, members, existingNames(roster), roster.Removed) },
	}
}

// scalingSize keeps the size that the group has until the template asks for another.
func scalingSize(inputs, memory value.Value) int {
	size := int64(memory.Get("members").Len())
	if desired := inputs.Get("desired_capacity"); desired.Int() != 0 && !value.Equal(desired, memory.Get("desired")) {
		size = desired.Int()
	}
	return int(max(min(size, inputs.Get("max_size").Int()), inputs.Get("min_size").Int()))
}

// survivors returns up to size of the members that there are, oldest first. Those
// of an unfinished run are taken only to fill up.
func survivors(roster resource.Roster, size int) []string {
	removed := func(name string) bool { return slices.Contains(roster.Removed, name) }
	members := slices.DeleteFunc(roster.Memory.Get("members").Strings(), removed)
	isMember, sound := map[string]bool{}, map[string]bool{}
	for _, name := range members {
		isMember[name] = true
	}
	for _, existing := range roster.Existing {
		sound[existing.Name] = !existing.Unsound
		if !isMember[existing.Name] && !removed(existing.Name) && len(members) < size {
			members, isMember[existing.Name] = append(members, existing.Name), true
		}
	}
	surplus := len(members) - size
	members = slices.DeleteFunc(members, func(name string) bool {
		if surplus <= 0 || sound[name] {
			return false
		}
		surplus--
		return true
	})
	return members[max(surplus, 0):]
}

func (autoScalingGroup) Attribute(path []value.Value, members []resource.Member, _ value.Value) (value.Value, error) {
	if len(path) == 0 {
		return references(members).With("current_size", value.Int(len(members))).With("outputs", value.Null).With("outputs_list", value.Null), nil
	}
	switch name := path[0].Str(); {
	case name == "refs" || name == "refs_map":
		return references(members).Select(path...), nil
	case name == "current_size":
		return value.Int(len(members)), nil
	case (name == "outputs" || name == "outputs_list") && len(path) == 1:
		return value.Null, fmt.Errorf("%q must be followed by the name of a member's attribute", name)
	case name == "outputs":
		return resource.ByMember(members, path[1:])
	case name == "outputs_list":
		return inOrder(members, path[1:])
	case strings.HasPrefix(name, "resource."):
		return oneMember(members, path, func(which string, place int) bool { return strconv.Itoa(place) == which })
	default:
		return value.Null, autoScalingGroupSchema.NoSuchAttribute(path[0])
	}
}
