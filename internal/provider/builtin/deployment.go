package builtin

import (
	"cmp"
	"slices"
	"strconv"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// deployment pairs a configuration with a server. Nothing takes it to the guest
// yet, so only one that waits for no answer can be built.
type deployment struct{ schema resource.Schema }

var deploymentProperties = append(updatable(
	resource.Property{Name: "config", Doc: "A reference to the configuration.", Type: resource.String},
	resource.Property{Name: "input_values", Doc: "Values for its inputs.", Type: resource.Map},
	resource.Property{Name: "name", Doc: "A name, by which a server's deployments are ordered.", Type: resource.String},
	resource.Property{
		Name: "actions", Doc: "The steps in its life at which it is applied.", Type: resource.List, Default: []any{"CREATE", "UPDATE"},
		Items: &resource.Property{Type: resource.String, Allowed: []any{"CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME"}},
	}),
	resource.Property{
		Name: "signal_transport", Doc: "How the guest answers. Only `NO_SIGNAL` can be built.",
		Type: resource.String, Default: "CFN_SIGNAL", Allowed: signalTransports,
	},
)

var (
	softwareDeployment   = newDeployment("OS::Heat::SoftwareDeployment", "A configuration for a server's agent to apply.")
	structuredDeployment = newDeployment("OS::Heat::StructuredDeployment", "A StructuredConfig for a server's agent to apply.",
		resource.Property{Name: "input_key", Doc: "The key that stands for an input in the configuration.", Type: resource.String, Default: "get_input"},
		resource.Property{
			Name: "input_values_validate", Doc: "Whether an input with no value is an error (`STRICT`) or null.",
			Type: resource.String, Default: "LAX", Allowed: []any{"LAX", "STRICT"},
		})
)

func newDeployment(name, doc string, more ...resource.Property) deployment {
	server := resource.Property{Name: "server", Doc: "The server's id.", Type: resource.String, Required: true}
	return deployment{resource.Schema{
		Name: name, Doc: doc + " It is stored, but not yet delivered to the guest. Its attributes, which include the configuration's outputs, are null.",
		Caveat:     "anneal does not deliver deployments yet, so the guest will not apply this one",
		Properties: slices.Concat([]resource.Property{server}, deploymentProperties, more),
		Attributes: []resource.Attribute{
			{Name: "deploy_stdout", Doc: "What it printed."},
			{Name: "deploy_stderr", Doc: "What it printed as errors."},
			{Name: "deploy_status_code", Doc: "How it exited."},
			showAttribute,
		},
		AnyAttribute: true,
		Unbuildable:  awaitsAnswer,
	}}
}

var noSignal = value.String("NO_SIGNAL")

func awaitsAnswer(inputs value.Value) string {
	if value.MayEqual(inputs.Get("signal_transport"), noSignal) {
		return ""
	}
	return "it waits for a signal, which anneal cannot receive yet; run the script from the server's user_data instead"
}

func (d *deployment) Schema() *resource.Schema { return &d.schema }

func (*deployment) Attributes(obj resource.Object, _ resource.Place) value.Value {
	if value.Equal(obj.Inputs.Get("signal_transport"), noSignal) {
		return value.Map()
	}
	return value.Unknown()
}

// deploymentGroup is one deployment for each of a number of servers.
type deploymentGroup struct {
	schema resource.Schema
	member string
}

func groupOf(kind *deployment) *deploymentGroup {
	name := kind.schema.Name
	properties := slices.Clone(kind.schema.Properties)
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
