package builtin

import (
	"cmp"
	"slices"
	"strconv"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// deploymentGroup is one deployment for each of a number of servers.
type deploymentGroup struct {
	schema resource.Schema
	member string
}

func groupOf(kind *resource.Schema) *deploymentGroup {
	name := kind.Name
	properties := slices.Clone(kind.Properties)
	properties[0] = resource.Property{Name: "servers", Doc: "The servers' ids, each under the name of its member.", Type: resource.Map, Required: true}
	return &deploymentGroup{member: name, schema: resource.Schema{
		Name: name + "Group", Aliases: []string{name + "s"},
		Doc: "One " + name + " for each server. Its `update_policy` takes `rolling_update` and `batch_create`, " +
			"each with `max_batch_size` and `pause_time`. Any other attribute is that of each member, by name.",
		Properties: updatable(properties...),
		Attributes: []resource.Attribute{
			{Name: "deploy_stdouts", Doc: "What each printed."},
			{Name: "deploy_stderrs", Doc: "What each printed as errors."},
			{Name: "deploy_status_codes", Doc: "How each exited."},
		},
		Validate: func(inputs value.Value) []resource.Problem {
			if servers := inputs.Get("servers"); servers.IsSecret() && servers.Len() > 0 {
				return problem("servers", "servers cannot be hidden as a whole, since its keys name the members in plans")
			}
			return nil
		},
	}}
}

func (g *deploymentGroup) Schema() *resource.Schema { return &g.schema }
func (*deploymentGroup) MemberProperty() string     { return "servers" }

func (g *deploymentGroup) Arrange(roster resource.Roster) (resource.Layout, []resource.Problem) {
	policy, problems := updatePolicy(&g.schema, roster.UpdatePolicy,
		resource.Property{Name: "rolling_update", Type: resource.Map, Fields: batchFields}, batchCreate)
	servers := roster.Inputs.Get("servers")
	return resource.Layout{
		Undecided: servers.IsUnknown() || servers.IsSecret() && servers.Len() > 0 || policy.HasUnknown(),
		Members:   servers.Keys(),
		Define: func(member string) resource.MemberDefinition {
			return resource.MemberDefinition{Type: g.member, Properties: roster.Inputs.Without("servers").With("server", servers.Get(member))}
		},
		Spares: func(n int) []string { return unusedNames(n, strconv.Itoa, servers.Keys()) },
		Create: batching(policy.Get("batch_create")),
		Update: batching(policy.Get("rolling_update")),
	}, problems
}

var memberAttributes = map[string]string{
	"deploy_stdouts": "deploy_stdout", "deploy_stderrs": "deploy_stderr", "deploy_status_codes": "deploy_status_code",
}

func (g *deploymentGroup) Attribute(path []value.Value, members []resource.Member, _ value.Value) (value.Value, error) {
	if len(path) == 0 {
		return allAttributes(g, members)
	}
	name := value.String(cmp.Or(memberAttributes[path[0].Str()], value.Text(path[0])))
	named, err := resource.ByMember(members, []value.Value{name})
	return named.Select(path[1:]...), err
}

// allAttributes returns each attribute that a group declares.
func allAttributes(group resource.Group, members []resource.Member) (value.Value, error) {
	all := value.Map()
	for _, attribute := range group.Schema().Attributes {
		v, err := group.Attribute([]value.Value{value.String(attribute.Name)}, members, value.Null)
		if err != nil {
			return value.Null, err
		}
		all = all.With(attribute.Name, v)
	}
	return all, nil
}
