package check_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"anneal/internal/check"
	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/value"
)

// inputs reads JSON with single quotes, in which '@Name' is a new object's id, '?' is unknown and '*text' is secret.
func inputs(text string, args ...any) value.Value {
	v, err := value.ParseJSON([]byte(strings.ReplaceAll(fmt.Sprintf(text, args...), "'", `"`)))
	if err != nil {
		panic(err)
	}
	var mark func(value.Value) value.Value
	mark = func(v value.Value) value.Value {
		switch text := v.Str(); {
		case text == "?":
			return value.Unknown()
		case strings.HasPrefix(text, "@"):
			return value.UnknownID(text[1:])
		case strings.HasPrefix(text, "*"):
			return value.String(text[1:]).AsSecret()
		}
		return v.Transform(mark)
	}
	return mark(v)
}

// step is one resource of the stack "s". It is stored if it has an id.
type step struct {
	address, typ, id string
	action           state.Action
	before, after    value.Value
}

func create(address, typ, text string, args ...any) step {
	return step{address: address, typ: typ, action: state.Create, after: inputs(text, args...)}
}

func keep(address, typ, id, text string, args ...any) step {
	return step{address, typ, id, "", inputs(text, args...), inputs(text, args...)}
}

func (s step) updated(text string, args ...any) step {
	s.action, s.after = state.Update, inputs(text, args...)
	return s
}

func (s step) deleted() step {
	s.action = state.Delete
	return s
}

// planOf gives each resource a file of its own name, so that a position tells which it is.
func planOf(steps []step) (*engine.Plan, check.Stack) {
	plan, stack := &engine.Plan{Stack: "s"}, check.Stack{Name: "s"}
	for _, s := range steps {
		address, reference := resource.Address(s.address), value.UnknownID(s.address)
		if s.id != "" {
			reference = value.String(s.id)
			stack.Objects = append(stack.Objects, check.Object{Address: address, Type: s.typ, ID: s.id, Inputs: s.before})
		}
		if s.action != "" {
			plan.Changes = append(plan.Changes, engine.Change{Address: address, Type: s.typ, Action: s.action, ID: s.id})
		}
		if s.action != state.Delete {
			plan.Resources = append(plan.Resources, engine.Planned{
				Address: address, Type: s.typ, Pos: source.Pos{File: s.address}, Action: s.action, Reference: reference, Inputs: s.after, Before: s.before,
			})
		}
	}
	return plan, stack
}

func stored(stacks ...check.Stack) func(context.Context) ([]check.Stack, error) {
	return func(context.Context) ([]check.Stack, error) { return stacks, nil }
}

func texts(warnings source.Diagnostics) (texts []string) {
	for _, warning := range warnings {
		texts = append(texts, warning.String())
	}
	return texts
}

const (
	instanceType, subnetType = "AWS::EC2::Instance", "AWS::EC2::Subnet"
	groupType, routeType     = "AWS::EC2::SecurityGroup", "AWS::EC2::Route"
	customType, scalingType  = "AWS::CloudFormation::CustomResource", "AWS::AutoScaling::AutoScalingGroup"
	associationType          = "AWS::EC2::SubnetRouteTableAssociation"
)

func node(subnet, key string) step {
	return create("Node", instanceType, `{'NetworkInterfaces': [{'DeviceIndex': 0, 'SubnetId': '%s'}], 'Tags': [{'Key': '%s', 'Value': '?'}]}`, subnet, key)
}

func wholeNetwork(key string, more ...step) []step {
	return append([]step{
		create("VPC", "AWS::EC2::VPC", `{}`), create("Gateway", "AWS::EC2::InternetGateway", `{}`), create("Table", "AWS::EC2::RouteTable", `{}`),
		create("Out", routeType, `{'RouteTableId': '@Table', 'GatewayId': '@Gateway', 'DestinationCidrBlock': '0.0.0.0/0'}`),
		create("Public", subnetType, `{'VpcId': '@VPC', 'AvailabilityZone': 'us-east-1a', 'CidrBlock': '10.0.0.0/28', 'stack_tags': {'%s': 'shared'}}`, key),
		create("Private", subnetType, `{'VpcId': '@VPC', 'AvailabilityZone': 'us-east-1a', 'CidrBlock': '10.0.1.0/24'}`),
		create("Join", associationType, `{'SubnetId': '@Public', 'RouteTableId': '@Table'}`),
	}, more...)
}

func TestPlansWarnOfWhatIsSure(t *testing.T) {
	mismatch, empty := []edit{without(nodeA, nodeB), tagAll(other)}, []edit{without(nodeA, nodeB)}
	route := keep("Out", routeType, "route", `{'RouteTableId': '%s', 'GatewayId': 'igw-00000001', 'DestinationCidrBlock': '0.0.0.0/0'}`, openTable)
	public := keep("Public", subnetType, publicB, `{'VpcId': '%s'}`, vpc)
	mistagged := keep("Public", subnetType, publicB, `{'Tags': [{'Key': '%s'}]}`, other)
	pool := func(launch, tags string) step {
		return create("Pool", scalingType, `{'VPCZoneIdentifier': ['%s', '%s'], 'MaxSize': '3', %s, 'Tags': [%s]}`, privateA, privateB, launch, tags)
	}
	template := create("Template", "AWS::EC2::LaunchTemplate",
		`{'LaunchTemplateData': {'SecurityGroupIds': ['%s', '%s'], 'TagSpecifications': [{'ResourceType': 'instance', 'Tags': [{'Key': '%s'}]}]}}`, nodeGroup, sshGroup, prod)
	const fromTemplate, fromConfiguration = `'LaunchTemplate': {'LaunchTemplateId': '@Template', 'Version': '?'}`, `'LaunchConfigurationName': '@Launch'`
	configuration := create("Launch", "AWS::AutoScaling::LaunchConfiguration", `{'SecurityGroups': ['%s']}`, nodeGroup)
	var crowd []step
	for i := range 4 {
		crowd = append(crowd, node("@Public", prod))
		crowd[i].address += fmt.Sprint(i)
	}

	for _, c := range []struct {
		name   string
		cloud  []edit
		steps  []step
		want   []string
		unread bool
	}{
		{name: "a new node disagrees with another stack's subnets", cloud: mismatch, steps: []step{node(privateA, prod)}, want: []string{"Node: warning|" + prod + "|" + other}},
		{name: "or agrees", cloud: mismatch, steps: []step{node(privateA, other)}},
		{name: "its key is secret", cloud: mismatch, steps: []step{node(privateA, "*"+prod)}, want: []string{value.Masked + "|!prod"}},
		{name: "its key is unknown", cloud: mismatch, steps: []step{node(privateA, "?")}},
		{name: "its subnet is unknown", cloud: mismatch, steps: []step{node("?", prod)}, unread: true},
		{name: "a node that stays is told again", cloud: []edit{tagAll(other)}, steps: []step{keep("Node", instanceType, nodeA, `{'stack_tags': {'%s': ''}}`, prod)}, want: []string{"Node: "}},
		{name: "not if the plan mends it", cloud: []edit{tagAll(other), without(nodeB)},
			steps: []step{keep("Node", instanceType, nodeA, `{'stack_tags': {'%s': ''}}`, prod).updated(`{'stack_tags': {'%s': ''}}`, other)}},
		{name: "another cluster's trouble is not ours", cloud: []edit{tagAll(other)}, steps: []step{node(privateA, other)}},

		{name: "a custom resource may tag the subnets", cloud: mismatch, steps: []step{node(privateA, prod), create("Tag", customType, `{'Subnets': 'x,%s'}`, publicA)}},
		{name: "as may a function of the stack", cloud: mismatch, steps: []step{node(privateA, prod), create("Tag", customType, `{}`), create("F", "AWS::Lambda::Function", `{}`)}},
		{name: "but not one that is given only an address", cloud: mismatch, steps: []step{node(privateA, prod), create("Join", customType, `{'Ip': '?'}`)}, want: []string{other}},
		{name: "nor one that is not invoked", cloud: mismatch, steps: []step{node(privateA, prod), keep("Tag", customType, "x", `{'Subnets': ['%s']}`, publicA)}, want: []string{other}},

		{name: "one template is sound", steps: wholeNetwork(prod, node("@Private", prod)), unread: true},
		{name: "one template disagrees", steps: wholeNetwork(other, node("@Private", prod)), want: []string{"Public: warning|Public is tagged " + other}, unread: true},
		{name: "one route is unknown", steps: wholeNetwork(other, node("@Private", prod), create("Odd", routeType, `{'RouteTableId': '?'}`)), unread: true},
		{name: "its nodes use up a subnet", steps: wholeNetwork(prod, crowd...), want: []string{"8 free addresses|Public has fewer"}, unread: true},
		{name: "or just fit", steps: wholeNetwork(prod, crowd[1:]...), unread: true},
		{name: "the stack's tags reach two groups", unread: true, want: []string{"Node: |A and B, which are each tagged"}, steps: wholeNetwork(prod,
			create("A", groupType, `{'stack_tags': {'%s': ''}}`, prod), create("B", groupType, `{'stack_tags': {'%s': ''}}`, prod),
			create("Node", instanceType, `{'SubnetId': '@Private', 'SecurityGroupIds': ['@A', '@B'], 'stack_tags': {'%s': ''}}`, prod))},
		{name: "one group is unknown", cloud: empty,
			steps: []step{create("Node", instanceType, `{'SubnetId': '%s', 'SecurityGroupIds': ['%s', '%s', '?'], 'stack_tags': {'%s': ''}}`, privateA, nodeGroup, sshGroup, prod)}},

		{name: "a group passes its tag on", cloud: mismatch, want: []string{"Pool: |" + other},
			steps: []step{configuration, pool(fromConfiguration, `{'Key': '`+prod+`', 'PropagateAtLaunch': true}`)}},
		{name: "or keeps it", cloud: mismatch, unread: true, steps: []step{configuration, pool(fromConfiguration, `{'Key': '`+prod+`', 'PropagateAtLaunch': false}`)}},
		{name: "a launch template gives tags and groups", cloud: append(empty, without(publicB)), steps: []step{template, pool(fromTemplate, "")},
			want: []string{"Pool: |" + zoneB, "Pool has the groups"}},

		{name: "a network stack drops its route", steps: []step{route.deleted(), public}, want: []string{"stay pending"}},
		{name: "or turns it to a NAT gateway", want: []string{"Out: |stay pending"},
			steps: []step{route.updated(`{'RouteTableId': '%s', 'NatGatewayId': '?', 'DestinationCidrBlock': '0.0.0.0/0'}`, openTable)}},
		{name: "or drops an association", steps: []step{keep("Join", associationType, "x", `{'SubnetId': '%s'}`, publicB).deleted()}, want: []string{zoneB}},
		{name: "or the gateway", steps: []step{keep("Attach", "AWS::EC2::VPCGatewayAttachment", "x", `{'VpcId': '%s'}`, vpc).deleted()}, want: []string{"stay pending"}},
		{name: "or tags a subnet for another", steps: []step{public.updated(`{'Tags': [{'Key': '%s'}]}`, other)}, want: []string{"Public: |" + zoneB}},
		{name: "which leaves a tag that it did not set", cloud: []edit{tagAll(prod)}, steps: []step{public.updated(`{'Tags': [{'Key': '%s'}]}`, other)}},
		{name: "what was broken before is not its doing", cloud: []edit{tagAll(other)}, steps: []step{mistagged.updated(`{'Tags': [{'Key': '%s'}, {'Key': '%s'}]}`, other, elb)}},
		{name: "with no cluster it breaks none", cloud: empty, steps: []step{route.deleted()}},

		{name: "no cluster: a server in a cluster's VPC", cloud: []edit{tagAll(other)}, unread: true,
			steps: []step{node(privateA, "Name"), create("Web", groupType, `{'VpcId': '%s'}`, vpc)}},
		{name: "no cluster: a network that stays", cloud: []edit{tagAll(other)}, steps: []step{route, mistagged}, unread: true},
		{name: "no cluster: a new network", steps: wholeNetwork(other), unread: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			reads := 0
			plan, stack := planOf(c.steps)
			checker := checkerOf(t, check.Options{}, func() (*check.AWS, error) {
				reads++
				return healthy(c.cloud...), nil
			})
			expect(t, texts(checker.Watch(stored(stack)).Foresee(t.Context(), plan)), c.want...)
			if c.unread != (reads == 0) {
				t.Errorf("read the cloud %d times", reads)
			}
		})
	}
}

func TestUpWarnsOnlyOfWhatIsNewlyKnown(t *testing.T) {
	cloud, stacks := []edit{without(nodeA, nodeB), tagAll(other)}, []check.Stack(nil)
	watch := checkerOf(t, check.Options{}, func() (*check.AWS, error) { return healthy(cloud...), nil }).
		Watch(func(context.Context) ([]check.Stack, error) { return stacks, nil })
	plan, _ := planOf([]step{node(privateA, prod)})
	expect(t, texts(watch.Foresee(t.Context(), plan)), "stay pending|"+other)

	_, built := planOf([]step{keep("Node", instanceType, newcomer, `{}`)})
	cloud, stacks = slices.Concat(cloud, []edit{instance(newcomer, privateA, nodeGroup+" "+sshGroup, prod)}), []check.Stack{built}
	expect(t, texts(watch.Review(t.Context())), "Node: |"+newcomer+" has the groups")
}

func TestAnUnreadCloudIsAWarningForAClusterAlone(t *testing.T) {
	checker := checkerOf(t, check.Options{}, func() (*check.AWS, error) { return nil, errors.New("denied") })
	plan, _ := planOf([]step{node(privateA, prod)})
	expect(t, texts(checker.Watch(stored()).Foresee(t.Context(), plan)), "warning: could not tell|denied")
	plan, _ = planOf([]step{create("More", subnetType, `{'VpcId': '%s'}`, vpc)})
	expect(t, texts(checker.Watch(stored()).Foresee(t.Context(), plan)))
}
