package check

import (
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

const (
	vpcType          = "AWS::EC2::VPC"
	subnetType       = "AWS::EC2::Subnet"
	routeType        = "AWS::EC2::Route"
	associationType  = "AWS::EC2::SubnetRouteTableAssociation"
	gatewayType      = "AWS::EC2::InternetGateway"
	attachmentType   = "AWS::EC2::VPCGatewayAttachment"
	groupType        = "AWS::EC2::SecurityGroup"
	ingressType      = "AWS::EC2::SecurityGroupIngress"
	instanceType     = "AWS::EC2::Instance"
	scalingGroupType = "AWS::AutoScaling::AutoScalingGroup"
	customType       = "AWS::CloudFormation::CustomResource"
	functionType     = "AWS::Lambda::Function"
)

// plenty stands for a number of free addresses that is not known.
const plenty = math.MaxInt32

func (read ReadAWS) stake(c *change, options Options) stake {
	machines := c.ofType(instanceType, scalingGroupType)
	namesCluster := func(r planned) bool {
		tags, _ := tagsIn(r.Inputs)
		return len(tags.clusters()) > 0
	}
	switch {
	case slices.ContainsFunc(machines, func(r planned) bool { return len(c.launch(r).Tags.clusters()) > 0 }),
		len(machines) > 0 && slices.ContainsFunc(c.ofType(subnetType, groupType), namesCluster),
		options.ClusterName != "" && len(machines)+len(c.ofType(subnetType)) > 0:
		return holdsCluster
	case slices.ContainsFunc(machines, func(r planned) bool { return c.launch(r).unsure }), read.altersNetwork(c):
		return mayAffect
	default:
		return noStake
	}
}

// altersNetwork reports whether a change touches what the rules read, in a VPC that is there already.
func (read ReadAWS) altersNetwork(c *change) bool {
	for _, r := range c.resources {
		switch {
		case r.Action == "":
		case r.Action == state.Update && (r.Type == subnetType || r.Type == groupType):
			before, _ := tagsIn(r.Before)
			if after, known := tagsIn(r.Inputs); !known || !maps.Equal(before, after) && (before.forKubernetes() || after.forKubernetes()) {
				return true
			}
		case r.Type == subnetType || r.Type == routeType || r.Type == associationType || r.Type == attachmentType || r.Type == customType:
			if len(read.clues(Object{Inputs: r.Inputs})) > 0 {
				return true
			}
		}
	}
	return c.removes(subnetType, routeType, associationType, attachmentType) ||
		slices.ContainsFunc(c.leaving(), func(o Object) bool { return o.Type == customType && len(read.clues(o)) > 0 })
}

// tagsIn returns the stack's tags and a resource's own, and whether those are all that matter.
func tagsIn(inputs value.Value) (tags Tags, known bool) {
	tags = Tags{}
	ofStack, own := tags.add(inputs.Get(resource.StackTags)), tags.add(inputs.Get("Tags"))
	return tags, ofStack && own
}

// add reads a map, or a list of Key and Value, and reports whether all that matters of it is known.
func (t Tags) add(written value.Value) (known bool) {
	known = !written.IsUnknown()
	set := func(key, text value.Value) {
		valueMatters := slices.Contains([]string{legacyKey, publicRole, internalRole}, key.Str())
		if key.IsUnknown() || text.IsUnknown() && valueMatters {
			known = false
		} else {
			t[key.Str()] = text.Str()
		}
	}
	for key, text := range written.All() {
		set(value.String(key), text)
	}
	if written.Kind() == value.KindList {
		for _, tag := range written.Items() {
			set(tag.Get("Key"), tag.Get("Value"))
		}
	}
	return known
}

// retag changes only what the stack has set, as up does, and reports whether the result is known.
func (t Tags) retag(r planned) bool {
	before, _ := tagsIn(r.Before)
	after, known := tagsIn(r.Inputs)
	if !maps.Equal(before, after) {
		maps.DeleteFunc(t, func(key, _ string) bool { return before.has(key) })
		maps.Copy(t, after)
	}
	return known
}

func (a *AWS) lay(c *change) {
	for _, o := range c.leaving() {
		a.remove(o)
	}
	for _, r := range c.changing(vpcType) {
		if r.fresh() {
			a.VPCs[r.id] = &VPC{}
		}
	}
	lost := slices.Concat(
		a.layEach(c, subnetType, a.laySubnet), a.layEach(c, associationType, a.layAssociation),
		a.layEach(c, routeType, a.layRoute), a.layEach(c, attachmentType, a.layAttachment))
	for _, r := range c.changing(groupType) {
		a.layGroup(c, r)
	}
	for _, r := range c.changing(ingressType) {
		if group := a.Groups[c.id(r.Inputs.Get("GroupId"))]; group != nil {
			group.Admits = append(group.Admits, c.id(r.Inputs.Get("SourceSecurityGroupId")))
		}
	}
	for _, r := range c.ofType(instanceType, scalingGroupType) {
		a.layMachines(c, r)
	}
	for _, subnet := range a.Subnets {
		subnet.unsure = subnet.unsure || len(lost) > 0
	}
	a.doubtCustomResources(c)
	for _, instance := range a.Instances {
		instance.Subnets = where(instance.Subnets, func(id string) bool { return a.Subnets[id] != nil })
	}
}

// layEach returns the resources that could not be laid, since what they refer to is not known yet.
func (a *AWS) layEach(c *change, typ string, lay func(*change, planned) bool) []planned {
	return where(c.changing(typ), func(r planned) bool { return !lay(c, r) })
}

func (a *AWS) remove(o Object) {
	for _, subnet := range a.Subnets {
		subnet.Free = plenty // whatever goes may give addresses back
	}
	switch o.Type {
	case vpcType:
		delete(a.VPCs, o.ID)
	case subnetType:
		delete(a.Subnets, o.ID)
	case instanceType, scalingGroupType:
		maps.DeleteFunc(a.Instances, func(id string, _ *Instance) bool { return a.maker(id) == o.ID })
	case routeType:
		delete(a.Routes[o.Inputs.Get("RouteTableId").Str()], destination(o.Inputs))
	case attachmentType:
		if vpc := a.VPCs[o.Inputs.Get("VpcId").Str()]; vpc != nil {
			vpc.detached = true
		}
	case associationType:
		if subnet := a.Subnets[o.Inputs.Get("SubnetId").Str()]; subnet != nil {
			subnet.Table = ""
		}
	}
}

func (a *AWS) laySubnet(c *change, r planned) bool {
	if r.fresh() {
		const reserved = 5 // by AWS, in every subnet
		subnet := &Subnet{
			VPC: c.id(r.Inputs.Get("VpcId")), Zone: r.Inputs.Get("AvailabilityZone").Str(), Outpost: !r.Inputs.Get("OutpostArn").IsZero(),
			Tags: Tags{}, Free: plenty, unborn: true,
		}
		if cidr, err := netip.ParsePrefix(r.Inputs.Get("CidrBlock").Str()); err == nil && cidr.Addr().Is4() {
			subnet.Free = 1<<(32-cidr.Bits()) - reserved
		}
		if a.VPCs[subnet.VPC] == nil {
			return false
		}
		a.Subnets[r.id] = subnet
	}
	if subnet := a.Subnets[r.id]; subnet != nil {
		subnet.unsure = !subnet.Tags.retag(r)
	}
	return true
}

func (a *AWS) layAssociation(c *change, r planned) bool {
	subnet, table := a.Subnets[c.id(r.Inputs.Get("SubnetId"))], c.id(r.Inputs.Get("RouteTableId"))
	if subnet != nil {
		subnet.Table = table
	}
	return subnet != nil && table != ""
}

func destination(route value.Value) string {
	return first(route.Get("DestinationCidrBlock"), route.Get("DestinationIpv6CidrBlock"), route.Get("DestinationPrefixListId")).Str()
}

func (a *AWS) layRoute(c *change, r planned) bool {
	table, gateway := c.id(r.Inputs.Get("RouteTableId")), r.Inputs.Get("GatewayId")
	if table == "" || gateway.IsUnknown() && c.id(gateway) == "" {
		return false
	}
	if a.Routes[table] == nil {
		a.Routes[table] = Routes{}
	}
	to := destination(r.Inputs)
	if to == "" {
		to = r.id
	}
	a.Routes[table][to] = strings.HasPrefix(gateway.Str(), "igw") || c.byReference[gateway.Identity()].Type == gatewayType
	return true
}

func (a *AWS) layAttachment(c *change, r planned) bool {
	vpc := a.VPCs[c.id(r.Inputs.Get("VpcId"))]
	if vpc != nil {
		vpc.InternetGateway, vpc.detached = true, false
	}
	return vpc != nil
}

func (a *AWS) layGroup(c *change, r planned) {
	if a.Groups[r.id] == nil {
		a.Groups[r.id] = &SecurityGroup{Tags: Tags{}}
	}
	group := a.Groups[r.id]
	group.unsure = !group.Tags.retag(r)
	for _, rule := range r.Inputs.Get("SecurityGroupIngress").Items() {
		group.Admits = append(group.Admits, c.id(rule.Get("SourceSecurityGroupId")))
	}
}

// doubtCustomResources allows for the tags that the run's custom resources may set or remove.
func (a *AWS) doubtCustomResources(c *change) {
	var invoked []value.Value
	for _, r := range c.resources {
		if r.Type == customType && r.Action != "" {
			invoked = append(invoked, r.Inputs)
		}
	}
	for _, o := range c.leaving() {
		if o.Type == customType {
			invoked = append(invoked, o.Inputs)
		}
	}
	if len(invoked) == 0 {
		return
	}
	inputs := value.List(invoked...)
	given := ReadAWS(nil).clues(Object{Inputs: inputs})
	for leaf := range inputs.Leaves() {
		given = append(given, c.id(leaf))
	}
	// A function of this stack may know the network without being told, and an unknown may name a new part of it.
	anything := len(c.ofType(functionType)) > 0 || overlap(given, keys(a.VPCs))
	unknown := inputs.HasUnknown() && slices.ContainsFunc(c.ofType(subnetType), planned.fresh)
	for id, subnet := range a.Subnets {
		subnet.unsure = subnet.unsure || anything || unknown || slices.Contains(given, id)
	}
	for id, group := range a.Groups {
		group.unsure = group.unsure || anything || unknown || slices.Contains(given, id)
	}
	for id, instance := range a.Instances {
		instance.unsure = instance.unsure || anything || slices.Contains(given, id)
	}
}
