package builtin

import (
	"slices"

	"anneal/internal/resource"
	"anneal/internal/value"
)

const notInHeat = "Heat does not implement it either; remove it"

// keyValuePairs is how the AWS types write a map.
var keyValuePairs = resource.Property{Type: resource.Map, Fields: []resource.Property{
	{Name: "Key", Doc: "The key.", Type: resource.String, Required: true},
	{Name: "Value", Doc: "Its value.", Type: resource.String, Required: true},
}}

var launchConfiguration = config{render: serverProperties, schema: resource.Schema{
	Name: "AWS::AutoScaling::LaunchConfiguration", Content: "server",
	Doc: "What the servers of an OS::Heat::InstanceGroup are made from.",
	Properties: []resource.Property{
		{Name: "ImageId", Doc: "The image, by name or id.", Type: resource.String, Required: true},
		{Name: "InstanceType", Doc: "The flavor.", Type: resource.String, Required: true},
		{Name: "KeyName", Doc: "The key pair.", Type: resource.String},
		{Name: "UserData", Doc: "What the guest is given at its first boot.", Type: resource.String},
		{Name: "SecurityGroups", Doc: "The security groups.", Type: resource.List},
		{Name: "NovaSchedulerHints", Doc: "Hints for Nova's choice of host. A repeated key gives a list.", Type: resource.List, Items: &keyValuePairs},
		{Name: "BlockDeviceMappings", Doc: "Volumes to boot with.", Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: []resource.Property{
			{Name: "DeviceName", Doc: "The device, such as vdb.", Type: resource.String, Required: true},
			{Name: "Ebs", Doc: "The volume.", Type: resource.Map, Required: true, Fields: []resource.Property{
				{Name: "SnapshotId", Doc: "The snapshot to make it from.", Type: resource.String, Required: true},
				{Name: "VolumeSize", Doc: "Its size in GiB.", Type: resource.String},
				{Name: "DeleteOnTermination", Doc: "Whether it goes with the server.", Type: resource.Boolean, Default: true},
				{Name: "Iops", Type: resource.Number, Refused: notInHeat},
				{Name: "VolumeType", Type: resource.String, Refused: notInHeat},
			}},
			{Name: "NoDevice", Type: resource.Map, Refused: notInHeat},
			{Name: "VirtualName", Type: resource.String, Refused: notInHeat},
		}}},
		{Name: "InstanceId", Type: resource.String, Refused: "anneal does not copy a server's settings; give ImageId and InstanceType"},
		{Name: "KernelId", Type: resource.String, Refused: notInHeat},
		{Name: "RamDiskId", Type: resource.String, Refused: notInHeat},
	},
	Attributes: []resource.Attribute{{Name: "server", Doc: "The same settings, as properties of an OS::Nova::Server."}, showConfig},
}}

func serverProperties(inputs value.Value) (value.Value, error) {
	volumes := inputs.Get("BlockDeviceMappings").Transform(func(mapping value.Value) value.Value {
		volume := mapping.Get("Ebs")
		return withoutNulls(value.Of(map[string]any{
			"device_name": mapping.Get("DeviceName"), "snapshot_id": volume.Get("SnapshotId"),
			"volume_size": volume.Get("VolumeSize"), "delete_on_termination": volume.Get("DeleteOnTermination"),
		}))
	})
	server := value.Of(map[string]any{
		"image": inputs.Get("ImageId"), "image_update_policy": "REPLACE", "flavor": inputs.Get("InstanceType"),
		"key_name": inputs.Get("KeyName"), "user_data": inputs.Get("UserData"), "security_groups": inputs.Get("SecurityGroups"),
		"block_device_mapping": volumes, "scheduler_hints": schedulerHints(inputs.Get("NovaSchedulerHints")),
	})
	return value.Map(slices.DeleteFunc(server.Entries(), func(e value.Entry) bool { return e.Value.IsZero() })...), nil
}

func schedulerHints(pairs value.Value) value.Value {
	return foldPairs(pairs, func(values []value.Value) value.Value {
		if len(values) == 1 {
			return values[0]
		}
		return value.List(values...)
	})
}

// foldPairs turns keyValuePairs into a map, with what fold makes of each key's values.
func foldPairs(pairs value.Value, fold func([]value.Value) value.Value) value.Value {
	folded, values := value.Map(), map[string][]value.Value{}
	unknown, secret := pairs.IsUnknown(), false
	for _, pair := range pairs.Items() {
		key := pair.Get("Key")
		unknown, secret = unknown || key.IsUnknown(), secret || key.IsSecret()
		values[key.Str()] = append(values[key.Str()], pair.Get("Value"))
		folded = folded.With(key.Str(), fold(values[key.Str()]))
	}
	if unknown {
		return value.Unknown().SecretIf(pairs.HasSecret())
	}
	return folded.SecretIf(secret)
}
