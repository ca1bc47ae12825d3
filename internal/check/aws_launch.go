package check

import (
	"maps"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// layMachines lays an instance, or the instances of a scaling group.
func (a *AWS) layMachines(c *change, r planned) {
	launched := c.launch(r)
	switch existing := a.Instances[r.id]; {
	case r.Action == "" && (r.Type == instanceType || c.launchSource(r).Action == ""):
	case existing != nil:
		existing.unsure = !existing.Tags.retag(r)
		if !value.Equal(r.Before.Get("SecurityGroupIds"), r.Inputs.Get("SecurityGroupIds")) {
			existing.Groups = launched.Groups
		}
	case r.Type == scalingGroupType:
		// Whether the instances that it has are replaced shows only afterwards.
		maps.DeleteFunc(a.Instances, func(id string, _ *Instance) bool { return a.maker(id) == r.id })
		if size := r.Inputs.Get("MaxSize"); size.IsUnknown() || value.Text(size) != "0" {
			a.Instances[r.id] = launched
		}
	default:
		a.Instances[r.id] = launched
		if subnet := a.Subnets[launched.Subnets[0]]; subnet != nil {
			subnet.Free--
		}
	}
}

func templateChoice(r planned) value.Value {
	return first(r.Inputs.Get("LaunchTemplate"), r.Inputs.Get("MixedInstancesPolicy").Get("LaunchTemplate").Get("LaunchTemplateSpecification"))
}

// launchReference returns what names the launch template or configuration of an instance or a group.
func launchReference(r planned) value.Value {
	choice := templateChoice(r)
	return first(choice.Get("LaunchTemplateId"), choice.Get("LaunchTemplateName"), r.Inputs.Get("LaunchConfigurationName"))
}

// launchSource returns that template or configuration, if the plan shows what it holds.
func (c *change) launchSource(r planned) planned {
	reference := launchReference(r)
	source := c.byReference[reference.Identity()]
	for _, template := range c.ofType("AWS::EC2::LaunchTemplate") {
		if reference.Str() != "" && value.Equal(template.Inputs.Get("LaunchTemplateName"), reference) {
			source = template
		}
	}
	if version := templateChoice(r).Get("Version"); source.Action == state.Update && !version.IsUnknown() && version.Str() != "$Latest" {
		return planned{} // it stays with an earlier version
	}
	return source
}

// launch returns what a new instance of the resource would be like.
func (c *change) launch(r planned) *Instance {
	source := c.launchSource(r)
	base := first(source.Inputs.Get("LaunchTemplateData"), source.Inputs)
	if source.Type == "" && !first(launchReference(r), r.Inputs.Get("InstanceId")).IsZero() {
		base = value.Unknown()
	}
	own, inherited := c.firstInterface(r.Inputs), c.firstInterface(base)
	instance := &Instance{
		Subnets: c.ids(r.Inputs.Get("VPCZoneIdentifier")),
		Groups:  c.ids(first(groupsIn(own), groupsIn(inherited))),
		Tags:    Tags{},
	}
	if len(instance.Subnets) == 0 {
		instance.Subnets = []string{c.id(first(own.Get("SubnetId"), inherited.Get("SubnetId")))}
	}
	profile := first(r.Inputs.Get("IamInstanceProfile"), base.Get("IamInstanceProfile"))
	instance.Profile = ProfileName(c.id(first(profile.Get("Name"), profile.Get("Arn"), profile)))

	written := []value.Value{r.Inputs.Get(resource.StackTags), r.Inputs.Get("Tags")}
	if r.Type == scalingGroupType && !written[1].IsUnknown() {
		written[1] = value.List(where(written[1].Items(), func(tag value.Value) bool { return tag.Get("PropagateAtLaunch").Bool() })...)
	}
	specifications := base.Get("TagSpecifications")
	instance.unsure = specifications.IsUnknown()
	for _, specification := range specifications.Items() {
		if specification.Get("ResourceType").Str() == "instance" {
			written = slices.Insert(written, 0, specification.Get("Tags"))
		}
	}
	for _, tags := range written {
		instance.unsure = !instance.Tags.add(tags) || instance.unsure
	}
	return instance
}

// ProfileName returns the name of an instance profile that may be given by its ARN.
func ProfileName(profile string) string {
	if !strings.HasPrefix(profile, "arn:") {
		return profile
	}
	return profile[strings.LastIndex(profile, "/")+1:]
}

// firstInterface returns the properties that give an instance its subnet and groups.
func (c *change) firstInterface(properties value.Value) value.Value {
	interfaces := properties.Get("NetworkInterfaces")
	if interfaces.IsUnknown() {
		return interfaces
	}
	for _, nic := range interfaces.Items() {
		if index := nic.Get("DeviceIndex"); !index.IsNull() && (index.IsUnknown() || value.Text(index) != "0") {
			continue
		}
		attached := nic.Get("NetworkInterfaceId")
		if source, found := c.byReference[attached.Identity()]; found {
			return source.Inputs
		}
		if !attached.IsZero() {
			return value.Unknown()
		}
		return nic
	}
	return properties
}

// groupsIn knows each type's name for the property.
func groupsIn(properties value.Value) value.Value {
	return first(properties.Get("GroupSet"), properties.Get("Groups"), properties.Get("SecurityGroupIds"), properties.Get("SecurityGroups"))
}
