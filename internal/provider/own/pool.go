package own

import (
	"strconv"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type pool struct{}

var poolSchema = resource.Schema{
	Name: PoolType,
	Doc:  "A cluster's like machines, numbered from 0. Those that exist change one at a time. Any attribute is given for each member, by number.",
	Properties: []resource.Property{
		{
			Name: "count", Doc: "How many members there are. The highest numbers go first.",
			Type: resource.Integer, Required: true, Check: resource.Between(0, resource.MaxResources), OnChange: resource.Update,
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

func (pool) Arrange(roster resource.Roster) (resource.Layout, []resource.Problem) {
	count, member := roster.Inputs.Get("count"), roster.Inputs.Get("member")
	members := make([]string, count.Int())
	for i := range members {
		members[i] = strconv.Itoa(i)
	}
	return resource.Layout{
		Undecided: count.IsUnknown(),
		Members:   members,
		Define: func(number string) resource.MemberDefinition {
			return resource.MemberDefinition{Type: member.Get("type").Str(), Properties: member.Get("properties").With("number", value.String(number))}
		},
		Spares: noSpares,
		Update: resource.Batching{Size: 1},
	}, nil
}

func (pool) Attribute(path []value.Value, members []resource.Member, _ value.Value) (value.Value, error) {
	return resource.ByMember(members, path)
}

func noSpares(int) []string { return nil }
