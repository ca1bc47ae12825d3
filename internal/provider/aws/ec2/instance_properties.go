package ec2

import (
	"encoding/base64"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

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
		plain.InPlace(plain.Boolean("PropagateTagsToVolumeOnCreation")), plain.TagsProperty("Tags"),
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
