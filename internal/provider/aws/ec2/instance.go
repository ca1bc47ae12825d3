package ec2

import (
	"context"
	"encoding/base64"
	"errors"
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

type instanceEdit = plain.Edit[types.Instance]

// instances is the driver of instances. One that AWS terminated is Broken, so that
// AWS's reason is told; to remover it is gone, like any that is terminated.
type instances struct {
	*plain.Driver[types.Instance]
	remover *plain.Driver[types.Instance]
	service service
}

func (s service) instance() resource.Type {
	l := listing[types.Instance]{s.listInstances, "instance-id", func(i types.Instance) *string { return i.InstanceId }}
	t := plain.Type[types.Instance]{
		Schema: resource.Schema{
			Name:       "AWS::EC2::Instance",
			Doc:        "A server. A change of InstanceType, UserData or EbsOptimized stops and starts it, which gives it another public address.",
			Properties: instanceProperties(),
			Attributes: slices.Concat(
				plain.Attributes("InstanceId", "AvailabilityZone", "VpcId", "PrivateIp", "PrivateDnsName"),
				plain.ChangingWith(needingRestart, "PublicIp", "PublicDnsName"),
			),
			HoldsData: resource.Always, Validate: validateInstance, Effect: instanceEffect, Claims: instanceClaims, After: afterGateway,
		},
		Create: s.runInstance,
		State:  instanceState,
		Describe: func(_ resource.Object, i types.Instance) map[string]any {
			return map[string]any{
				"InstanceId": i.InstanceId, "AvailabilityZone": api.ValueOf(i.Placement).Get("AvailabilityZone"), "VpcId": i.VpcId,
				"PrivateIp": i.PrivateIpAddress, "PrivateDnsName": aws.ToString(i.PrivateDnsName),
				"PublicIp": aws.ToString(i.PublicIpAddress), "PublicDnsName": aws.ToString(i.PublicDnsName),
			}
		},
		Steps:   s.instanceSteps(),
		Found:   s.foundOnInstance,
		Compare: instanceComparison,
		Delete: func(ctx context.Context, e instanceEdit) error {
			return api.Err(s.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{e.ID}}))
		},
	}
	remover := tagged(s, l, t)
	t.State = func(i types.Instance) (plain.Phase, string) {
		phase, why := instanceState(i)
		if (phase == plain.Leaving || phase == plain.Gone) && !wasShutDown(i) {
			return plain.Broken, why
		}
		return phase, why
	}
	return instances{tagged(s, l, t), remover, s}
}

// Delete implements resource.Driver.
func (d instances) Delete(ctx context.Context, obj resource.Object) error {
	return d.remover.Delete(ctx, obj)
}

func instanceProperties() []resource.Property {
	return slices.Concat(
		plain.Text("ImageId", "InstanceType", "KeyName", "IamInstanceProfile", "SubnetId", "PrivateIpAddress"),
		plain.Text("AvailabilityZone", "PlacementGroupName", "HostId"), plain.OneOf("Tenancy", "default", "dedicated", "host"),
		[]resource.Property{{Name: "UserData", Type: resource.String, Check: checkBase64}},
		plain.TextList("SecurityGroupIds", "SecurityGroups"), plain.Integer("Ipv6AddressCount"), ipv6Addresses(),
		plain.Boolean("EbsOptimized", "Monitoring", "DisableApiTermination"), plain.Default(true, plain.Boolean("SourceDestCheck")),
		plain.OneOf("InstanceInitiatedShutdownBehavior", "stop", "terminate"),
		plain.Struct("LaunchTemplate", plain.Text("LaunchTemplateId", "LaunchTemplateName"), plain.Required(plain.Text("Version"))),
		plain.Struct("CreditSpecification", plain.OneOf("CPUCredits", "standard", "unlimited")),
		plain.Struct("CpuOptions", plain.Integer("CoreCount", "ThreadsPerCore")),
		plain.Struct("EnclaveOptions", plain.Boolean("Enabled")), plain.Struct("HibernationOptions", plain.Boolean("Configured")),
		plain.Struct("MetadataOptions", plain.Like[types.InstanceMetadataOptionsRequest]()),
		plain.Structs("BlockDeviceMappings",
			plain.Required(plain.Text("DeviceName")), plain.Text("VirtualName"), []resource.Property{{Name: "NoDevice", Type: resource.Any}},
			plain.Struct("Ebs", plain.Default(true, plain.Boolean("DeleteOnTermination")), plain.Boolean("Encrypted"),
				plain.Integer("Iops", "VolumeSize"), plain.Text("KmsKeyId", "SnapshotId", "VolumeType")),
		),
		plain.Structs("NetworkInterfaces",
			plain.Required(plain.Integer("DeviceIndex")), plain.Text("NetworkInterfaceId", "SubnetId", "Description", "PrivateIpAddress"),
			plain.Boolean("AssociatePublicIpAddress", "AssociateCarrierIpAddress", "DeleteOnTermination"), plain.TextList("GroupSet"),
			plain.Integer("SecondaryPrivateIpAddressCount", "Ipv6AddressCount"), privateAddresses(), ipv6Addresses(),
		),
		plain.Structs("Volumes", plain.Required(plain.Text("Device", "VolumeId"))),
		inPlace(plain.Boolean("PropagateTagsToVolumeOnCreation")), plain.TagsProperty("Tags"),
	)
}

func checkBase64(v value.Value) error {
	if _, err := base64.StdEncoding.DecodeString(v.Str()); err != nil {
		return errors.New("it must be Base64; put the text in Fn::Base64")
	}
	return nil
}

func validateInstance(inputs value.Value) []resource.Problem {
	inputs = withoutEmpty(inputs)
	problems := append(oneAtLeast(inputs, "ImageId", "LaunchTemplate"), oneAtMost(inputs, "Ipv6AddressCount", "Ipv6Addresses")...)
	for _, name := range []string{"SubnetId", "PrivateIpAddress", "SecurityGroupIds", "SecurityGroups"} {
		for _, problem := range oneAtMost(inputs, "NetworkInterfaces", name) {
			problem.Hint = "give each interface its own SubnetId, PrivateIpAddress and GroupSet"
			problems = append(problems, problem)
		}
	}
	if template := inputs.Get("LaunchTemplate"); template.Kind() == value.KindMap {
		problems = append(problems, problemsUnder(oneExactly(template, "LaunchTemplateId", "LaunchTemplateName"), "LaunchTemplate")...)
	}
	return problems
}

// withoutEmpty drops the empty texts and lists of a map, which templates write for absent ones.
func withoutEmpty(fields value.Value) value.Value {
	for name, v := range fields.All() {
		if isAbsent(v) || v.Kind() == value.KindList && v.Len() == 0 {
			fields = fields.Without(name)
		}
	}
	return fields
}

func instanceEffect(p resource.Property, before, after value.Value) resource.Effect {
	fixedPart := func(inputs value.Value) value.Value {
		return inputs.Get(p.Name).Transform(func(device value.Value) value.Value {
			if device.Get("Ebs").Kind() != value.KindMap {
				return device
			}
			return device.With("Ebs", device.Get("Ebs").Without("DeleteOnTermination"))
		})
	}
	if p.Name == "BlockDeviceMappings" && mayHaveChanged(fixedPart(before), fixedPart(after)) {
		return resource.Replace
	}
	return p.OnChange
}

func instanceClaims(inputs value.Value) []resource.Claim {
	claims := addressClaims(inputs, "")
	for _, nic := range inputs.Get("NetworkInterfaces").Items() {
		claims = slices.Concat(claims, addressClaims(nic, "NetworkInterfaces"), interfaceClaim(nic, "NetworkInterfaces"))
	}
	for _, volume := range inputs.Get("Volumes").Items() {
		claims = append(claims, volumeClaim(volume, "Volumes")...)
	}
	return claims
}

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

func instanceState(i types.Instance) (plain.Phase, string) {
	why := string(i.State.Name)
	if reason := api.ValueOf(i.StateReason).Get("Message").Str(); reason != "" && reason != why {
		why += " (" + reason + ")"
	}
	switch i.State.Name {
	case types.InstanceStateNameRunning, types.InstanceStateNameStopped:
		return plain.Ready, why
	case types.InstanceStateNameShuttingDown:
		return plain.Leaving, why
	case types.InstanceStateNameTerminated:
		return plain.Gone, why
	default:
		return plain.Pending, why
	}
}

func endReason(i types.Instance) string { return api.ValueOf(i.StateReason).Get("Code").Str() }

// wasShutDown reports whether an instance's end was asked for, from outside or within.
func wasShutDown(i types.Instance) bool {
	code := endReason(i)
	return code == "" || code == "Client.UserInitiatedShutdown" || code == "Client.InstanceInitiatedShutdown"
}
