package ec2

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/template"
	"anneal/internal/value"
)

// kind is what a typed parameter can name.
type kind struct {
	name, noun    string
	prefix        string // of its ids
	filter, field string // that hold what the parameter gives
	list          func(context.Context, []types.Filter) (value.Value, error)
}

func (s service) kinds() []kind {
	return []kind{
		{"AWS::EC2::VPC::Id", "VPC", "vpc-", "vpc-id", "VpcId", asValues(s.listVPCs)},
		{"AWS::EC2::Subnet::Id", "subnet", "subnet-", "subnet-id", "SubnetId", asValues(s.listSubnets)},
		{"AWS::EC2::SecurityGroup::Id", "security group", "sg-", "group-id", "GroupId", asValues(s.listSecurityGroups)},
		{"AWS::EC2::SecurityGroup::GroupName", "security group", "", "group-name", "GroupName", asValues(s.listSecurityGroups)},
		{"AWS::EC2::Instance::Id", "instance", "i-", "instance-id", "InstanceId", asValues(s.listInstances)},
		{"AWS::EC2::Volume::Id", "volume", "vol-", "volume-id", "VolumeId", asValues(s.listVolumes)},
		{"AWS::EC2::Image::Id", "image", "ami-", "image-id", "ImageId", asValues(s.listImages)},
		{"AWS::EC2::KeyPair::KeyName", "key pair", "", "key-name", "KeyName", asValues(s.listKeyPairs)},
		{"AWS::EC2::AvailabilityZone::Name", "zone", "", "zone-name", "ZoneName", asValues(s.listZones)},
	}
}

func asValues[T any](list func(context.Context, ...types.Filter) ([]T, error)) func(context.Context, []types.Filter) (value.Value, error) {
	return func(ctx context.Context, filters []types.Filter) (value.Value, error) {
		items, err := list(ctx, filters...)
		return api.ValueOf(items), err
	}
}

func (s service) registerLookups(catalog *resource.Catalog) {
	for _, k := range s.kinds() {
		catalog.Lookups[k.name] = func(ctx context.Context, name string) (string, error) {
			return name, api.Err(s.find(ctx, k, name))
		}
	}
	catalog.Facts[template.Zones] = s.zonesOf
	catalog.Facts[template.IDs] = s.idsOf
	catalog.Facts[template.Properties] = s.propertiesOf
	catalog.Facts[template.Flavors] = resource.Listing(s.flavors)
	catalog.Facts[template.Networks] = resource.Listing(s.networks)
	catalog.Facts[template.PublicAddresses] = resource.Listing(s.publicAddresses)
	catalog.Facts[template.Images] = resource.Listing(func(ctx context.Context, subject string) ([]template.Image, error) {
		return s.images(ctx, subject, catalog.Facts[template.Setting])
	})
}

// find returns the named object. The stack that made it may have finished only a moment ago.
func (s service) find(ctx context.Context, k kind, name string) (found value.Value, err error) {
	const looks = 6
	for look, pace := 1, s.cloud.Pace(); ; look++ {
		listed, err := k.list(ctx, []types.Filter{filter(k.filter, name)})
		if err != nil {
			return found, err
		}
		if i := slices.IndexFunc(listed.Items(), func(item value.Value) bool { return item.Get(k.field).Str() == name }); i >= 0 {
			return listed.Index(i), nil
		}
		if look == looks {
			return found, fmt.Errorf("the %s %q was %w in %s of account %s", k.noun, name, resource.ErrNoSuchName, s.cloud.Region, s.cloud.Account)
		}
		if err := pace.Wait(ctx); err != nil {
			return found, err
		}
	}
}

// zonesOf is Fn::GetAZs, which leaves out zones with no default subnet, unless none has one.
func (s service) zonesOf(ctx context.Context, region string) (value.Value, error) {
	if region != "" {
		s.Client = ec2.New(s.Options(), func(o *ec2.Options) { o.Region = region })
	}
	zones, err := s.listZones(ctx)
	if err != nil {
		return value.Null, err
	}
	subnets, err := s.listSubnets(ctx, filter("default-for-az", "true"))
	defaults := plain.Index(subnets, func(subnet types.Subnet) *string { return subnet.AvailabilityZone })
	var names []string
	for _, zone := range zones {
		_, hasDefault := defaults[aws.ToString(zone.ZoneName)]
		if aws.ToString(zone.ZoneType) == "availability-zone" && (hasDefault || len(defaults) == 0) {
			names = append(names, aws.ToString(zone.ZoneName))
		}
	}
	slices.Sort(names)
	return value.Of(names), err
}

func (s service) idsOf(ctx context.Context, name string) (value.Value, error) {
	for _, k := range s.kinds() {
		if k.name == name {
			listed, err := k.list(ctx, nil)
			return value.List(listed.Items()...).Transform(func(item value.Value) value.Value { return item.Get(k.field) }), err
		}
	}
	return value.Null, fmt.Errorf("%s cannot be listed", name)
}

func (s service) propertiesOf(ctx context.Context, id string) (value.Value, error) {
	kinds := s.kinds()
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.prefix != "" && strings.HasPrefix(id, k.prefix) })
	if i < 0 {
		return value.Null, fmt.Errorf("%q is not the id of a VPC, a subnet or a security group", id)
	}
	found, err := s.find(ctx, kinds[i], id)
	properties := api.Pick(found, "VpcId", "AvailabilityZone").With("Tags", value.Of(plain.TagMap(found.Get("Tags"))))
	if err != nil || !strings.HasPrefix(id, "vpc-") {
		return properties, err
	}
	vpcs, err := s.readVPCs(ctx, []resource.Object{{ID: id}})
	return properties.With("DefaultNetworkAcl", value.String(vpcs[id].defaultACL)).With("DefaultSecurityGroup", value.String(vpcs[id].defaultGroup)), err
}
