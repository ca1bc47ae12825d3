package own

import (
	"fmt"
	"slices"
	"strconv"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type pool struct{}

// mostMembers is also the limit on a pool's count in the schema of cluster files.
const mostMembers = 5000

var poolSchema = resource.Schema{
	Name: "Anneal::Pool",
	Doc:  "A cluster's like machines, numbered from 0. Those that exist change one at a time. Any attribute is given for each member, by number.",
	Properties: []resource.Property{
		{
			Name: "count", Doc: "How many members there are. The highest numbers go first.",
			Type: resource.Integer, Required: true, Check: resource.Between(0, mostMembers), OnChange: resource.Update,
		},
		{
			Name: "member", Doc: "What each member is. It also gets the property `number`.",
			Type: resource.Map, Required: true, OnChange: resource.Update, Fields: []resource.Property{
				{Name: "type", Doc: "Its type.", Type: resource.String, Required: true},
				{Name: "properties", Doc: "Its properties.", Type: resource.Map},
			},
		},
	},
}

func (pool) Schema() *resource.Schema { return &poolSchema }
func (pool) MemberProperty() string   { return "member" }
func (pool) SizeProperty() string     { return "count" }

// CheckSize holds `anneal scale` to the limit.
func (pool) CheckSize(_ value.Value, size int) *resource.Problem {
	if size <= mostMembers {
		return nil
	}
	return &resource.Problem{Message: fmt.Sprintf("a pool has %d machines at most", mostMembers), Hint: "add another pool to the cluster file"}
}

// Arrange keeps the lowest numbers, and gives each new member a higher one than all
// that stay. So the members' order never changes, and the first stays first.
func (pool) Arrange(roster resource.Roster) (resource.Layout, []resource.Problem) {
	count, member := roster.Inputs.Get("count"), roster.Inputs.Get("member")
	size, members := roster.SizeOr(int(count.Int())), settledMembers(roster)
	members = extend(members[:min(size, len(members))], size, roster.Removed)
	return resource.Layout{
		Undecided: count.IsUnknown() || member.Get("type").IsUnknown(),
		Members:   members,
		Memory:    value.Null.With("members", value.Of(members)),
		Define: func(number string) resource.MemberDefinition {
			return resource.MemberDefinition{Type: member.Get("type").Str(), Properties: member.Get("properties").With("number", value.String(number))}
		},
		Spares: func(n int) []string { return extend(members, size+n, roster.Removed)[size:] },
		Update: resource.Batching{Size: 1},
	}, nil
}

// settledMembers returns those of the last complete layout that are still there. What an
// unfinished run has begun is left out: extend comes to the same numbers again.
func settledMembers(roster resource.Roster) []string {
	stays := map[string]bool{}
	for _, existing := range roster.Existing {
		stays[existing.Name] = !slices.Contains(roster.Removed, existing.Name)
	}
	return slices.DeleteFunc(roster.Memory.Get("members").Strings(), func(number string) bool { return !stays[number] })
}

// extend counts on from the last member, past the removed numbers, until there are size members.
func extend(members []string, size int, removed []string) []string {
	next := 0
	if len(members) > 0 {
		last, _ := strconv.Atoi(members[len(members)-1]) // extend made it
		next = last + 1
	}
	for members = slices.Clip(members); len(members) < size; next++ {
		if number := strconv.Itoa(next); !slices.Contains(removed, number) {
			members = append(members, number)
		}
	}
	return members
}

func (pool) Attribute(path []value.Value, members []resource.Member, _ value.Value) (value.Value, error) {
	return resource.ByMember(members, path)
}

func noSpares(int) []string { return nil }
