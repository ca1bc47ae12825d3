package builtin

import (
	"slices"
	"strconv"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type chain struct{}

var chainSchema = resource.Schema{
	Name: "OS::Heat::ResourceChain",
	Doc: "One member of each of a list of types, all with the same properties. They are named 0, 1, 2 and so on, built in order and deleted in reverse. " +
		"`resource.N` is one member, `resource.N.NAME` its attribute, and any other attribute is listed for every member.",
	Properties: updatable(
		resource.Property{Name: "resources", Doc: "Each member's type or template file.", Type: resource.List, Required: true, Items: &resource.Property{Type: resource.String}},
		resource.Property{Name: "resource_properties", Doc: "The properties of every member.", Type: resource.Map},
		resource.Property{Name: "concurrent", Doc: "Whether the members go all at once.", Type: resource.Boolean, Default: false},
	),
	Attributes: []resource.Attribute{refsAttribute, attributesByName},
	Validate: func(inputs value.Value) []resource.Problem {
		if slices.ContainsFunc(inputs.Get("resources").Items(), value.Value.IsZero) {
			return problem("resources", "an item of resources is empty")
		}
		return nil
	},
}

func (chain) Schema() *resource.Schema { return &chainSchema }
func (chain) MemberProperty() string   { return "resource_properties" }

func (chain) Arrange(roster resource.Roster) (resource.Layout, []resource.Problem) {
	_, problems := updatePolicy(&chainSchema, roster.UpdatePolicy)
	types := roster.Inputs.Get("resources")
	return resource.Layout{
		Undecided: roster.Inputs.Without("resource_properties").HasUnknown() || slices.Contains(types.Strings(), ""),
		Members:   unusedNames(types.Len(), strconv.Itoa),
		Chained:   !roster.Inputs.Get("concurrent").Bool(),
		Define: func(member string) resource.MemberDefinition {
			return resource.MemberDefinition{
				Type: types.At(value.String(member)).Str(), TypeAt: []string{"resources", member},
				Properties: roster.Inputs.Get("resource_properties"), PropertiesAt: []string{"resource_properties"},
			}
		},
		Spares: func(int) []string { return nil },
	}, problems
}

func (chain) Attribute(path []value.Value, members []resource.Member, _ value.Value) (value.Value, error) {
	if len(path) == 0 {
		return references(members).Without("refs_map").With("attributes", value.Null), nil
	}
	return numberedAttribute(path, members)
}
