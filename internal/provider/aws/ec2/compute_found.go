package ec2

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

type instanceSubject = plain.Subject[types.Instance]

var instanceComparison = plain.Comparison{
	Shared: []string{"Volumes"}, Verbatim: []string{"BlockDeviceMappings"}, Unaudited: []string{"CreditSpecification"},
	Spelling: map[string]func(string) string{"IamInstanceProfile": strings.ToLower, "UserData": withoutSpace},
}

func (s service) foundOnInstance(ctx context.Context, i instanceSubject) (value.Value, error) {
	found := plain.Told(plain.Held(i.Current, "InstanceType", "KeyName", "SubnetId", "PrivateIpAddress", "MetadataOptions",
		"Placement.AvailabilityZone", "Placement.Tenancy", "Placement.GroupName>PlacementGroupName"))
	if strings.HasPrefix(i.Inputs.Get("ImageId").Str(), "ami-") { // and not a parameter for EC2 to resolve
		found = found.With("ImageId", api.ValueOf(i.Current.ImageId))
	}
	if i.Inputs.Get("EbsOptimized").Bool() { // most types are, whatever was asked
		found = found.With("EbsOptimized", api.ValueOf(i.Current.EbsOptimized))
	}
	if state := api.ValueOf(i.Current.Monitoring).Get("State").Str(); state == "enabled" || state == "disabled" {
		found = found.With("Monitoring", value.Bool(state == "enabled"))
	}
	profile := api.ValueOf(i.Current.IamInstanceProfile).Get("Arn").Str()
	if profile != "" && !strings.HasPrefix(i.Inputs.Get("IamInstanceProfile").Str(), "arn:") {
		profile = path.Base(profile)
	}
	attributes, err := s.foundInAttributes(ctx, i)
	return plain.Merge(found, foundOnPrimaryInterface(i), foundOnDevices(i), attributes).With("IamInstanceProfile", value.String(profile)), err
}

// foundOnPrimaryInterface leaves an interface that is a resource of the stack to speak for itself.
func foundOnPrimaryInterface(i instanceSubject) value.Value {
	groups := i.Current.SecurityGroups
	for _, nic := range i.Current.NetworkInterfaces {
		if nic.Attachment != nil && aws.ToInt32(nic.Attachment.DeviceIndex) == 0 {
			if i.HasSibling(aws.ToString(nic.NetworkInterfaceId)) {
				return value.Null
			}
			if len(i.Current.NetworkInterfaces) > 1 {
				groups = nic.Groups
			}
		}
	}
	byName, byID := i.Inputs.Get("SecurityGroups").Strings(), i.Inputs.Get("SecurityGroupIds").Strings()
	groups = slices.DeleteFunc(slices.Clone(groups), func(g types.GroupIdentifier) bool {
		return slices.Contains(byName, aws.ToString(g.GroupName)) && !slices.Contains(byID, aws.ToString(g.GroupId))
	})
	return plain.Told(plain.Held(i.Current, "SourceDestCheck")).With("SecurityGroupIds", plain.Each(groups, "GroupId"))
}

func foundOnDevices(i instanceSubject) value.Value {
	var volumes []value.Value
	disks := map[string]*types.EbsInstanceBlockDevice{}
	for _, device := range i.Current.BlockDeviceMappings {
		disks[aws.ToString(device.DeviceName)] = device.Ebs
		volumes = append(volumes, plain.Held(device, "DeviceName>Device", "Ebs.VolumeId"))
	}
	mappings := i.Inputs.Get("BlockDeviceMappings").Transform(func(device value.Value) value.Value {
		if disk := disks[device.Get("DeviceName").Str()]; disk != nil && device.Has("Ebs") {
			return device.With("Ebs", plain.Merge(device.Get("Ebs"), plain.Told(plain.Held(disk, "DeleteOnTermination"))))
		}
		return device
	})
	return value.Null.With("Volumes", value.List(volumes...)).With("BlockDeviceMappings", mappings)
}

// foundInAttributes makes a call for each that is given, since no listing has them.
func (s service) foundInAttributes(ctx context.Context, i instanceSubject) (found value.Value, _ error) {
	for _, property := range []string{"DisableApiTermination", "InstanceInitiatedShutdownBehavior", "UserData"} {
		if !i.Gives(property) {
			continue
		}
		attribute := types.InstanceAttributeName(strings.ToLower(property[:1]) + property[1:])
		out, err := s.DescribeInstanceAttribute(ctx, &ec2.DescribeInstanceAttributeInput{InstanceId: &i.ID, Attribute: attribute})
		if err != nil {
			return value.Null, err
		}
		found = found.With(property, api.ValueOf(out).Get(property).Get("Value").SecretIf(property == "UserData")) // boot scripts often hold secrets
	}
	return found, nil
}

// withoutSpace allows for Base64 that is written in lines.
func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

func foundOnInterface(_ context.Context, n plain.Subject[types.NetworkInterface]) (value.Value, error) {
	found := plain.Held(n.Current, "SubnetId", "PrivateIpAddress", "Description", "PrivateIpAddresses", "Ipv6Addresses").
		With("GroupSet", plain.Each(n.Current.Groups, "GroupId"))
	if a := n.Current.Attachment; a != nil && aws.ToInt32(a.DeviceIndex) == 0 && n.HasSibling(aws.ToString(a.InstanceId)) {
		return found, nil // the instance's SourceDestCheck sets this one's too
	}
	return plain.Merge(found, plain.Told(plain.Held(n.Current, "SourceDestCheck"))), nil
}

var volumeComparison = plain.Comparison{
	Unaudited: []string{"AutoEnableIO"},
	Irreparable: func(property string, given, found value.Value) string {
		if property == "Size" && found.Int() > given.Int() {
			return "a volume cannot shrink; give the template its new size"
		}
		return ""
	},
}

// foundOnVolume passes over the encryption that an account or a snapshot may add.
func foundOnVolume(_ context.Context, v plain.Subject[types.Volume]) (value.Value, error) {
	names := []string{"AvailabilityZone", "SnapshotId", "Size", "VolumeType", "Iops", "Throughput", "MultiAttachEnabled"}
	if v.Inputs.Get("Encrypted").Bool() {
		names = append(names, "Encrypted")
	}
	return plain.Told(plain.Held(v.Current, names...)), nil
}

func foundOnKeyPair(_ context.Context, k plain.Subject[types.KeyPairInfo]) (value.Value, error) {
	if generatesKey(k.Inputs) {
		return plain.Held(k.Current, "KeyName", "KeyType"), nil
	}
	return plain.Held(k.Current, "KeyName"), nil
}

// foundOnLaunchTemplate goes by the latest version, which is the one that an update makes.
func (s service) foundOnLaunchTemplate(ctx context.Context, t plain.Subject[types.LaunchTemplate]) (value.Value, error) {
	latest, err := s.templateVersion(ctx, value.Of(map[string]string{"LaunchTemplateId": t.ID}), "$Latest")
	if err != nil {
		return value.Null, err
	}
	if data := latest.LaunchTemplateData; data != nil { // the template's own tags are no part of what it launches
		data.TagSpecifications = slices.DeleteFunc(data.TagSpecifications, func(s types.LaunchTemplateTagSpecification) bool {
			return s.ResourceType == types.ResourceTypeLaunchTemplate
		})
	}
	tags, err := s.tagsOf(ctx, t.ID)
	held, specifications := plain.HeldTags(tags), t.Inputs.Get("TagSpecifications")
	return plain.Merge(plain.Held(t.Current, "LaunchTemplateName"), plain.Held(latest, versioned...)).
		With(resource.StackTags, plain.StackTagsFound(t.Object, specifiedTags(specifications.Items()), held)).
		With("TagSpecifications", specifications.Transform(func(specification value.Value) value.Value {
			return specification.With("Tags", plain.TagsFound(specification.Get("Tags"), held))
		})), err
}

// launchComparison allows for the zeros that EC2 adds to a price, and leaves out a date that it rewrites.
var launchComparison = plain.Comparison{
	Verbatim: []string{"TagSpecifications"},
	Spelling: map[string]func(string) string{
		"Ipv6Address": canonicalAddress, "UserData": withoutSpace, "MaxPrice": plain.Price,
		"ValidUntil": func(string) string { return "" },
	},
}
