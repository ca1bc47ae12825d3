package own

import (
	"anneal/internal/resource"
	"anneal/internal/value"
)

type each struct{}

var eachSchema = resource.Schema{
	Name: "Anneal::Each",
	Doc:  "One resource for each key of a map. Any attribute is given for each member, by name.",
	Properties: []resource.Property{
		{Name: "type", Doc: "The members' type.", Type: resource.String, Required: true, OnChange: resource.Update},
		{Name: "members", Doc: "Each member's properties, by its name.", Type: resource.Map, Required: true, OnChange: resource.Update},
	},
}

func (each) Schema() *resource.Schema { return &eachSchema }
func (each) MemberProperty() string   { return "members" }

func (each) Arrange(roster resource.Roster) (resource.Layout, []resource.Problem) {
	members := roster.Inputs.Get("members")
	return resource.Layout{
		Undecided: members.IsUnknown(),
		Members:   members.Keys(),
		Define: func(name string) resource.MemberDefinition {
			return resource.MemberDefinition{Type: roster.Inputs.Get("type").Str(), Properties: members.Get(name)}
		},
		Spares: noSpares,
	}, nil
}

func (each) Attribute(path []value.Value, members []resource.Member, _ value.Value) (value.Value, error) {
	return resource.ByMember(members, path)
}
