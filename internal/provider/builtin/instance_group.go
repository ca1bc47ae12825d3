package builtin

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

type instanceGroup struct{}

const launchProperty = "LaunchConfigurationName"

var instanceGroupSchema = resource.Schema{
	Name: "OS::Heat::InstanceGroup",
	Doc: "A number of servers from a launch configuration. It shrinks by its failed members, then its oldest. A new configuration is for new members only, " +
		"unless its `update_policy` has `RollingUpdate` (`MaxBatchSize`, `MinInstancesInService`, `PauseTime`).",
	Properties: updatable(
		resource.Property{Name: launchProperty, Doc: "A reference to an AWS::AutoScaling::LaunchConfiguration.", Type: resource.String, Required: true},
		resource.Property{Name: "Size", Doc: "How many servers there are.", Type: resource.Integer, Required: true, Check: groupSize},
		resource.Property{Name: "AvailabilityZones", Doc: "As in Heat, it is required but does not place the servers.", Type: resource.List, Required: true},
		resource.Property{Name: "Tags", Doc: "Each server's metadata.", Type: resource.List, Items: &keyValuePairs},
		resource.Property{
			Name: "LoadBalancerNames", Type: resource.List,
			Refused: "use an OS::Heat::AutoScalingGroup whose members hold a server and an OS::Octavia::PoolMember",
		},
	),
	Attributes: []resource.Attribute{{Name: "InstanceList", Doc: "An address of each server, joined with commas."}},
	Embed: func(inputs value.Value, content func(value.Value) value.Value) value.Value {
		return inputs.With(launchProperty, content(inputs.Get(launchProperty)))
	},
}

var rollingUpdate = resource.Property{Name: "RollingUpdate", Type: resource.Map, Fields: []resource.Property{
	{Name: "MaxBatchSize", Type: resource.Integer, Default: 1, Check: resource.AtLeast(1)},
	{Name: "MinInstancesInService", Type: resource.Integer, Default: 0, Check: resource.AtLeast(0)},
	{Name: "PauseTime", Type: resource.String, Default: "PT0S", Check: func(text value.Value) error {
		_, err := pauseTime(text.Str())
		return err
	}},
}}

var isoDuration = regexp.MustCompile(`^PT(\d+H)?(\d+M)?(\d+S)?$`)

func pauseTime(text string) (time.Duration, error) {
	pause, err := time.ParseDuration("0s" + strings.ToLower(strings.TrimPrefix(text, "PT")))
	if !isoDuration.MatchString(text) || err != nil || pause > time.Hour {
		return 0, errors.New("it must be an hour at most, written like PT1M30S")
	}
	return pause, nil
}

func (instanceGroup) Schema() *resource.Schema { return &instanceGroupSchema }
func (instanceGroup) MemberProperty() string   { return launchProperty }
func (instanceGroup) SizeProperty() string     { return "Size" }

func (instanceGroup) Arrange(roster resource.Roster) (resource.Layout, []resource.Problem) {
	policy, problems := updatePolicy(&instanceGroupSchema, roster.UpdatePolicy, rollingUpdate)
	size, latest := roster.Inputs.Get("Size"), roster.Inputs.Get(launchProperty)
	if !latest.IsUnknown() && !latest.Has("image_update_policy") {
		problems = append(problems, problem(launchProperty, "%s must be a get_resource of an %s", launchProperty, launchConfiguration.schema.Name)...)
		latest = value.Unknown()
	}

	layout := scaledTo(roster.SizeOr(int(size.Int())), roster)
	layout.Undecided = size.IsUnknown() || policy.HasUnknown()
	stays := map[string]bool{} // as it was launched
	if rolling := policy.Get(rollingUpdate.Name); rolling.IsNull() {
		for _, existing := range roster.Existing {
			stays[existing.Name] = !existing.Unsound && roster.Memory.Get("launched").Has(existing.Name)
		}
	} else {
		pause, _ := pauseTime(rolling.Get("PauseTime").Str()) // updatePolicy has reported any problem
		layout.Update = resource.Batching{
			Size: int(rolling.Get("MaxBatchSize").Int()), MinInService: int(rolling.Get("MinInstancesInService").Int()), Pause: pause,
		}
	}
	launchOf := func(member string) value.Value {
		if stays[member] {
			return roster.Memory.Get("launched").Get(member)
		}
		return latest
	}

	launched := make([]value.Entry, len(layout.Members))
	for i, member := range layout.Members {
		launched[i] = value.Entry{Key: member, Value: launchOf(member)}
	}
	layout.Memory = layout.Memory.With("launched", value.Map(launched...))
	metadata := instanceMetadata(roster)
	layout.Define = func(member string) resource.MemberDefinition {
		server := launchOf(member)
		if !server.IsUnknown() {
			server = server.With("metadata", metadata)
		}
		return resource.MemberDefinition{Type: "OS::Nova::Server", Properties: server, PropertiesAt: []string{launchProperty}}
	}
	return layout, problems
}

// instanceMetadata is the tags, with one by which alarms find the group unless they have such a one.
func instanceMetadata(roster resource.Roster) value.Value {
	tags := foldPairs(roster.Inputs.Get("Tags"), func(values []value.Value) value.Value { return values[len(values)-1] })
	if tags.IsUnknown() || slices.ContainsFunc(tags.Keys(), func(key string) bool { return strings.HasPrefix(key, "metering.") }) {
		return tags
	}
	return tags.With("metering.groupname", roster.ID).SecretIf(tags.IsSecret())
}

func (g instanceGroup) Attribute(path []value.Value, members []resource.Member, _ value.Value) (value.Value, error) {
	switch {
	case len(path) == 0:
		return allAttributes(g, members)
	case path[0].Str() != "InstanceList":
		return value.Null, instanceGroupSchema.NoSuchAttribute(path[0])
	}
	addresses, err := inOrder(members, []value.Value{value.String("first_address")})
	if addresses.HasUnknown() {
		return value.Unknown(), err
	}
	if addresses.Len() == 0 {
		return value.Null, err
	}
	texts := addresses.Strings()
	for i, text := range texts {
		texts[i] = cmp.Or(text, "0.0.0.0")
	}
	return value.String(strings.Join(texts, ",")).SecretIf(addresses.HasSecret()).Select(path[1:]...), err
}
