package nova

import (
	"slices"
	"strings"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/provider/openstack/cinder"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const (
	mappingV1     = "block_device_mapping"
	mappingV2     = "block_device_mapping_v2"
	onTermination = "delete_on_termination"
)

var volumeProperties = []resource.Property{
	{Name: "volume_id", Type: resource.String, Lookup: "cinder.volume", Doc: "An existing volume. If the server is replaced, its successor takes the volume over."},
	{Name: "snapshot_id", Type: resource.String, Lookup: "cinder.snapshot", Doc: "A snapshot, of which Nova makes a new volume for each server."},
	{Name: "volume_size", Type: resource.Integer, Check: resource.AtLeast(0), Doc: "The size of a new volume, in GiB; by default its snapshot's."},
	{Name: onTermination, Type: resource.Boolean, Doc: "True deletes the volume with the server, unless it is handed over, or is a resource that is to be kept."},
}

var mappingV1Properties = append([]resource.Property{
	{Name: "device_name", Type: resource.String, Required: true, Doc: "The device to ask for; vda is the one to boot from."},
}, volumeProperties...)

var mappingV2Properties = append([]resource.Property{
	{Name: "device_name", Type: resource.String, Doc: "The device to ask for; most hypervisors choose their own."},
	{Name: "image", OldNames: []string{"image_id"}, Type: resource.String, Lookup: "glance.image", Doc: "An image, of which Nova makes a new volume for each server."},
	{Name: "swap_size", Type: resource.Integer, Check: resource.AtLeast(0), Doc: "The size of a local swap disk, in MiB."},
	{Name: "ephemeral_size", Type: resource.Integer, Check: resource.AtLeast(1), Doc: "The size of a blank local disk, in GiB."},
	{Name: "ephemeral_format", Type: resource.String, Allowed: []any{"ext2", "ext3", "ext4", "xfs", "ntfs"}, Doc: "The file system of that disk."},
	{Name: "device_type", Type: resource.String, Allowed: []any{"cdrom", "disk"}, Doc: "What the guest takes it for."},
	{Name: "disk_bus", Type: resource.String, Allowed: []any{"ide", "lame_bus", "scsi", "usb", "virtio"}, Doc: "The bus to put it on."},
	{Name: "boot_index", Type: resource.Integer, Doc: "Its place in the boot order, or -1 for none; by default 0 for a volume."},
}, volumeProperties...)

// disk is one entry of either block device mapping.
type disk struct {
	value.Value
	property string
}

func disksOf(inputs value.Value) (disks []disk) {
	for _, property := range []string{mappingV1, mappingV2} {
		for _, entry := range inputs.Get(property).Items() {
			disks = append(disks, disk{entry, property})
		}
	}
	return disks
}

func (d disk) sets(key string) bool { return !d.Get(key).IsZero() }

// named reports whether it is a volume that exists apart from the server.
func (d disk) named() bool { return d.sets("volume_id") }

// made reports whether it is a volume that Nova makes.
func (d disk) made() bool { return d.sets("image") || d.sets("snapshot_id") }

func (d disk) ephemeral() bool { return d.sets("ephemeral_size") || d.sets("ephemeral_format") }

func (d disk) perishes() bool { return d.Get(onTermination).Bool() }

// boots reports whether it is surely the disk to boot from.
func (d disk) boots() bool {
	if d.property == mappingV1 {
		return strings.TrimPrefix(d.Get("device_name").Str(), "/dev/") == "vda"
	}
	return (d.named() || d.made()) && d.Get("boot_index").IsZero()
}

func (d disk) mayBoot() bool {
	return d.boots() || d.IsUnknown() || d.Get("boot_index").IsUnknown() || d.property == mappingV1 && d.Get("device_name").IsUnknown()
}

func bootsFromVolume(inputs value.Value) bool {
	return slices.ContainsFunc(disksOf(inputs), disk.boots)
}

// request describes the disk in the words of Nova's mapping of the same name.
func (d disk) request() value.Value {
	if d.property == mappingV1 {
		return withoutEmpty(d.Value)
	}
	fields := api.Fields{"source_type": "blank", "destination_type": "local", "boot_index": -1, onTermination: true}
	for key, source := range map[string]string{"volume_id": "volume", "snapshot_id": "snapshot", "image": "image"} {
		if d.sets(key) {
			fields = api.Fields{"uuid": d.Get(key), "source_type": source, "destination_type": "volume", "boot_index": 0, onTermination: false}
		}
	}
	if d.sets("swap_size") {
		fields["guest_format"] = "swap"
	}
	for _, pair := range [][2]string{
		{"swap_size", "volume_size"}, {"ephemeral_size", "volume_size"}, {"volume_size", "volume_size"},
		{"ephemeral_format", "guest_format"}, {"device_name", "device_name"}, {"device_type", "device_type"}, {"disk_bus", "disk_bus"},
	} {
		if d.sets(pair[0]) {
			fields[pair[1]] = d.Get(pair[0])
		}
	}
	for _, key := range []string{"boot_index", onTermination} { // of these, zero means something
		if d.Has(key) {
			fields[key] = d.Get(key)
		}
	}
	return value.Of(fields)
}

// serverHoldsData leaves out the volumes that the server names, which its claims answer for.
func serverHoldsData(inputs value.Value) bool {
	return !bootsFromVolume(inputs) || slices.ContainsFunc(disksOf(inputs), func(d disk) bool { return d.ephemeral() || d.made() && d.perishes() })
}

func volumeClaims(inputs value.Value) (claims []resource.Claim) {
	for _, d := range disksOf(inputs) {
		for _, claim := range cinder.Claim(d.property, d.Get("volume_id")) {
			if d.perishes() {
				claim.Perishes = d.Get("volume_id").Str()
			}
			claims = append(claims, claim)
		}
	}
	return claims
}

func validateDisks(in value.Value) []resource.Problem {
	if problems := plain.NotBoth(in, mappingV1, mappingV2); problems != nil {
		return problems
	}
	var problems []resource.Problem
	disks := disksOf(in)
	hasRoot := plain.Given(in.Get("image")) && !plain.Given(in.Get(mappingV1)) // Nova lets an old mapping's vda overrule the image
	for i, d := range disks {
		found := d.validate()
		if d.boots() && hasRoot {
			found = append(found, resource.Problem{
				Message: "the server has more than one disk to boot from",
				Hint:    `keep one, and remove "image" or give the others "boot_index: -1"`,
			})
		}
		problems, hasRoot = append(problems, plain.Within(found, d.property, i)...), hasRoot || d.boots()
	}
	undecided := in.Get(mappingV1).IsUnknown() || in.Get(mappingV2).IsUnknown() || slices.ContainsFunc(disks, disk.mayBoot)
	if in.Get("image").IsZero() && !undecided && len(problems) == 0 {
		problems = append(problems, resource.Problem{
			Message: `OS::Nova::Server needs property "image", or a volume to boot from`,
			Hint:    "that is the device vda of " + mappingV1 + ", or boot_index 0 of " + mappingV2,
		})
	}
	return problems
}

func (d disk) validate() []resource.Problem {
	sources := []string{"volume_id", "snapshot_id"}
	if d.property == mappingV2 {
		sources = append(sources, "image", "swap_size", "ephemeral_size", "ephemeral_format")
	}
	given := slices.DeleteFunc(slices.Clone(sources), func(key string) bool { return !plain.Given(d.Get(key)) })
	switch {
	case len(given) > 1 && given[0] != "ephemeral_size": // which goes with its format
		return plain.NotBoth(d.Value, given[0], given[1])
	case plain.Given(d.Get("image")) && !d.sets("volume_size"):
		return plain.Problem("image", `a volume made from an image needs "volume_size"`, "give its size in GiB")
	default:
		return plain.OneOf(d.Value, sources...)
	}
}

func diskWarnings(in value.Value) (warnings []resource.Problem) {
	for i, d := range disksOf(in) {
		if d.made() && !d.named() && !d.Has(onTermination) {
			warnings = append(warnings, plain.Within([]resource.Problem{{
				Message: "the volume that Nova makes for this disk stays in the cloud, outside the stack, once its server is deleted or replaced",
				Hint:    "set " + onTermination + " either way, or declare an OS::Cinder::Volume, which passes to a successor",
			}}, d.property, i)...)
		}
	}
	return warnings
}
