//go:build lab

package aws

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/template/cfn"
	"anneal/internal/value"
	"anneal/test/awslab"
)

var _ = depart("AWS::EC2::PlacementGroup.Tags", "EC2 retags a group in place, and a new one would replace its instances")

var _ = register(scenario{
	typ: "AWS::EC2::PlacementGroup",
	stages: []stage{
		{check: func(w *world) { w.expect(placementGroup(w), "Strategy", "cluster") }},
		{properties: `Strategy: spread, SpreadLevel: rack`, replaces: true, check: func(w *world) {
			w.expect(placementGroup(w), "Strategy", "spread")
			w.expect(placementGroup(w), "SpreadLevel", "rack")
		}},
		{properties: `Strategy: partition, PartitionCount: 3`, replaces: true, check: func(w *world) { w.expect(placementGroup(w), "PartitionCount", "3") }},
	},
	tags: func(w *world) any { return placementGroup(w).Tags },
	addTag: func(w *world, key, text string) {
		request := &ec2.CreateTagsInput{Resources: []string{*placementGroup(w).GroupId}, Tags: []types.Tag{{Key: &key, Value: &text}}}
		must(client(w, ec2.NewFromConfig).CreateTags(w.ctx, request))(w)
	},
})

func placementGroup(w *world) types.PlacementGroup {
	request := &ec2.DescribePlacementGroupsInput{Filters: []types.Filter{{Name: new("group-name"), Values: []string{w.ref("It")}}}}
	return must(client(w, ec2.NewFromConfig).DescribePlacementGroups(w.ctx, request))(w).PlacementGroups[0]
}

func TestAPlacementGroupsSettingsMustSuitItsStrategy(t *testing.T) {
	w := newWorld(t)
	for properties, want := range map[string]string{
		"Strategy: spread, PartitionCount: 2": "needs the Strategy partition", "SpreadLevel: rack": "needs the Strategy spread",
	} {
		failsWith(w, w.try(stackOf("It: {Type: AWS::EC2::PlacementGroup, Properties: {"+properties+"}}")), want)
	}
}

const roamingServer = "{Type: AWS::EC2::Instance, Properties: {" + computeImage + "InstanceType: t3.micro}}"

type constant struct{ value.Value }

func (c constant) Eval(template.Scope) value.Value { return c.Value }

// allowTwoZones lets the engine place every instance, as a cluster file does and CloudFormation cannot.
func allowTwoZones(w *world) {
	w.engine.Compile = func(definition *template.Definition) (*template.Template, source.Diagnostics) {
		compiled, problems := cfn.Compile(definition)
		for _, r := range compiled.Resources {
			r.Metadata = constant{value.Null.With("anneal", value.Null.With("zones", value.Of([]string{"us-east-1a", "us-east-1b"})))}
		}
		return compiled, problems
	}
}

func TestAnInstanceLeavesAFullZoneAtOnce(t *testing.T) {
	w := newWorld(t)
	allowTwoZones(w)
	var refused awslab.Injected
	var tokens []string
	w.wire.Inject(func(call awslab.Call, forward func() (*http.Response, error)) (*http.Response, error) {
		if call.Operation == "RunInstances" {
			tokens = append(tokens, call.Form().Get("ClientToken"))
		}
		return forward()
	}, refused.FullZone("us-east-1a", 1000))
	text := stackOf("It: " + roamingServer)
	w.up(text)
	instanceHas("Placement.AvailabilityZone", "us-east-1b")(w)
	if refused.Load() != 1 || len(tokens) != 2 || tokens[0] == tokens[1] {
		t.Errorf("%d launches were refused, and the tokens were %q", refused.Load(), tokens)
	}
	if writes := w.wire.WritesDuring(func() { w.up(text) }); len(writes)+len(w.plan.Changes) > 0 {
		t.Errorf("an unchanged up planned %v and wrote %q", w.plan.Changes, writes)
	}
	id := w.ref("It")
	w.up(strings.Replace(text, "t3.micro", "t3.small, SourceDestCheck: false", 1))
	instanceHas("InstanceId", id, "InstanceType", "t3.small", "SourceDestCheck", "false")(w)
	it := w.object("It").Object
	if seen := must(w.engine.Catalog.Type(it.Type).(resource.Driver).Read(w.ctx, []resource.Object{it}))(w); seen[id].Zone != "us-east-1b" {
		t.Errorf("it is seen in %q", seen[id].Zone)
	}
	w.down()
}

func TestAnInstanceLeavesAZoneThatTurnsItAwayLate(t *testing.T) {
	w := newWorld(t)
	allowTwoZones(w)
	w.wire.Inject(endFirstInstance(w, "Server.InsufficientInstanceCapacity"))
	w.up(stackOf("It: " + roamingServer))
	instanceHas("Placement.AvailabilityZone", "us-east-1b", "State.Name", "running")(w)
	w.down()

	w.wire.Inject(endFirstInstance(w, "Client.InvalidKMSKey.InvalidState"))
	writes := w.wire.WritesDuring(func() { failsWith(w, w.try(stackOf("It: "+roamingServer)), "InvalidKMSKey") })
	if !slices.Equal(writes, []string{"ec2 RunInstances"}) {
		t.Errorf("a failure that is not the zone's led to %q", writes)
	}
	w.down()
}

func TestOnlyAZonesOwnRefusalsLeadToAnother(t *testing.T) {
	const full, other, final = "full", "worth another zone", "final"
	w := newWorld(t)
	w.cloud.Lag /= 50 // some are waited out
	instances := w.engine.Catalog.Type("AWS::EC2::Instance").(resource.Driver)
	for _, c := range []struct {
		zone          string
		status        int
		code, message string
		want          string
	}{
		{"us-east-1a", 500, "InsufficientInstanceCapacity", "", full},
		{"us-east-1a", 400, "InsufficientFreeAddressesInSubnet", "", full},
		{"us-east-1a", 400, "InvalidSubnetID.NotFound", "", full},
		{"us-east-1a", 400, "InvalidInput", "No default subnet for availability zone: 'us-east-1a'.", full},
		{"us-east-1a", 400, "Unsupported", "That type is not supported in your requested Availability Zone (us-east-1a).", other},
		{"us-east-1a", 400, "VolumeTypeNotAvailableInZone", "", other},
		{"us-east-1a", 400, "Unsupported", "The requested configuration is currently not supported.", final},
		{"us-east-1a", 400, "VcpuLimitExceeded", "", final},
		{"us-east-1a", 403, "UnauthorizedOperation", "", final},
		{"us-east-1a", 500, "InternalError", "", final},
		{"", 500, "InsufficientInstanceCapacity", "", final},
	} {
		w.wire.Inject(func(call awslab.Call, _ func() (*http.Response, error)) (*http.Response, error) {
			return awslab.Refuse(call, c.status, c.code, c.message)
		})
		_, err := instances.Create(w.ctx, resource.Object{Zone: c.zone, Marker: resource.NewMarker(w.stack), Inputs: value.Null.With("ImageId", value.String("ami-1"))})
		got := final
		if zonal, ok := errors.AsType[*resource.ZoneError](err); ok {
			got = map[bool]string{true: full, false: other}[zonal.Full]
		}
		if err == nil || got != c.want || errors.Is(err, resource.ErrOutcomeUnknown) != (c.code == "InternalError") {
			t.Errorf("in zone %q, %v is %s, want %s", c.zone, err, got, c.want)
		}
	}
}

func TestAnInstanceThatNamesItsPlaceHasNoChoiceOfZone(t *testing.T) {
	t.Parallel()
	placer := schemas.Type("AWS::EC2::Instance").(resource.Placer)
	free := value.Of(map[string]any{"SubnetId": "", "NetworkInterfaces": []any{}, "PlacementGroupName": "apart"})
	if property := placer.FixedBy(free); property != "" {
		t.Errorf("%s is fixed by %s", free, property)
	}
	for _, property := range []string{"SubnetId", "AvailabilityZone", "NetworkInterfaces", "HostId", "Volumes"} {
		if got := placer.FixedBy(free.With(property, value.Unknown())); got != property {
			t.Errorf("with %s it is fixed by %q", property, got)
		}
	}
}
