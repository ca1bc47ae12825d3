package ec2

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

func (s service) runInstance(ctx context.Context, obj resource.Object) (string, error) {
	request := &ec2.RunInstancesInput{
		MinCount: new(int32(1)), MaxCount: new(int32(1)), ClientToken: new(string(obj.Marker)),
		TagSpecifications: tagsFor(obj, types.ResourceTypeInstance), IamInstanceProfile: profileNamed(obj.Inputs.Get("IamInstanceProfile").Str()),
	}
	tags := plain.Tags(obj)
	if delete(tags, plain.MarkerKey); len(tags) > 0 && obj.Inputs.Get("PropagateTagsToVolumeOnCreation").Bool() {
		request.TagSpecifications = append(request.TagSpecifications, types.TagSpecification{ResourceType: types.ResourceTypeVolume, Tags: plain.TagList[types.Tag](tags)})
	}
	out, err := api.Send(ctx, s.RunInstances, request, launchFields(obj.Inputs))
	if err != nil {
		return "", err
	}
	return aws.ToString(out.Instances[0].InstanceId), nil
}

// launchFields returns the properties as RunInstances takes them.
func launchFields(inputs value.Value) value.Value {
	fields := api.Pick(inputs, "ImageId", "InstanceType", "KeyName", "UserData", "SubnetId", "PrivateIpAddress", "SecurityGroupIds", "SecurityGroups",
		"Ipv6AddressCount", "Ipv6Addresses", "EbsOptimized", "DisableApiTermination", "InstanceInitiatedShutdownBehavior",
		"CpuOptions", "EnclaveOptions", "HibernationOptions", "MetadataOptions")
	for _, part := range []value.Entry{
		{Key: "Placement", Value: api.Pick(inputs, "AvailabilityZone", "PlacementGroupName>GroupName", "Tenancy", "HostId")},
		{Key: "Monitoring", Value: api.Pick(inputs, "Monitoring>Enabled")},
		{Key: "CreditSpecification", Value: api.Pick(inputs.Get("CreditSpecification"), "CPUCredits>CpuCredits")},
		{Key: "LaunchTemplate", Value: withoutEmpty(inputs.Get("LaunchTemplate"))},
		{Key: "BlockDeviceMappings", Value: inputs.Get("BlockDeviceMappings").Transform(launchedDevice)},
		{Key: "NetworkInterfaces", Value: inputs.Get("NetworkInterfaces").Transform(launchedInterface)},
	} {
		if part.Value.Len() > 0 {
			fields = fields.With(part.Key, part.Value)
		}
	}
	return withoutEmpty(fields)
}

func launchedDevice(device value.Value) value.Value {
	fields := api.Pick(device, "DeviceName", "VirtualName")
	if device.Has("Ebs") {
		fields = fields.With("Ebs", withoutEmpty(device.Get("Ebs")))
	}
	if suppressed := device.Get("NoDevice"); !suppressed.IsNull() && !strings.EqualFold(value.Text(suppressed), "false") {
		fields = fields.With("NoDevice", value.String(""))
	}
	return fields
}

func launchedInterface(nic value.Value) value.Value {
	fields := withoutEmpty(nic.Without("GroupSet").With("Groups", nic.Get("GroupSet")))
	if !fields.Has("NetworkInterfaceId") && !fields.Has("DeleteOnTermination") {
		return fields.With("DeleteOnTermination", value.Bool(true)) // nothing else would ever delete it
	}
	return fields
}

func profileNamed(name string) *types.IamInstanceProfileSpecification {
	switch {
	case name == "":
		return nil
	case strings.HasPrefix(name, "arn:"):
		return &types.IamInstanceProfileSpecification{Arn: &name}
	}
	return &types.IamInstanceProfileSpecification{Name: &name}
}
