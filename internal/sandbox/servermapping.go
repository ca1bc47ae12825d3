package sandbox

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

// A mapping is Nova's record of one of a server's volumes. It has no "volume_id"
// until the volume is made, and no "attached_at" while that is only reserved.

var legacyMappingFields = fields{
	"device_name":           optional(matching("device name", `[a-zA-Z0-9._/-]{1,255}`)),
	"volume_id":             optional(identifier),
	"volume_size":           optional(volumeSize),
	"delete_on_termination": fixed(boolean, false),
	"snapshot_id":           unsimulated,
	"virtual_name":          unsimulated,
	"no_device":             unsimulated,
}

var mappingFields = legacyMappingFields.and(fields{
	"source_type":      optional(oneOf("volume", "image", "snapshot", "blank")),
	"destination_type": optional(oneOf("local", "volume")),
	"uuid":             optional(text(1, 255)),
	"boot_index":       optional(nullable(integer(math.MinInt32, math.MaxInt32))),
	"guest_format":     optional(shortText),
	"device_type":      optional(shortText),
	"disk_bus":         optional(oneOf("fdc", "ide", "sata", "scsi", "usb", "virtio", "xen", "lxc", "uml")),
	"volume_type":      optional(nullable(shortText)).since(67),
	"tag":              unsimulated.since(42),
})

var devicePath = regexp.MustCompile(`^(/dev/x?[a-z]?d?)([a-z]+)[0-9]*$`)

// splitDevice gives "/dev/vd" and "b" for "/dev/vdb" or "vdb". Nova honours only the letter.
func splitDevice(name string) (prefix, letter string) {
	parts := devicePath.FindStringSubmatch("/dev/" + strings.TrimPrefix(name, "/dev/"))
	if parts == nil {
		return "/dev/sd", "" // as the lab's driver names disks
	}
	return parts[1], parts[2]
}

func namesRoot(disk object) bool {
	_, letter := splitDevice(disk.text("device_name"))
	return letter == "a"
}

func mappingOf(r *request, volumeID string) object {
	return first(r.where(mappings, "volume_id", volumeID))
}

func mappingsOf(r *request, server object) []object {
	return keep(r.where(mappings, "server_id", server.id()), func(m object) bool { return m.has("volume_id") })
}

// requestedDisks returns a new server's disks in the newer syntax, its image among them.
func requestedDisks(r *request, given object) ([]object, error) {
	const v2 = "block_device_mapping_v2"
	legacy, image := given.children("block_device_mapping"), given.text("imageRef")
	var disks []object
	for _, item := range listOf(given[v2]) {
		disk, err := r.parseValue(v2, item, mappingFields, onCreate)
		if err != nil {
			return nil, err
		}
		disks = append(disks, disk)
	}
	if len(legacy) > 0 && len(disks) > 0 {
		return nil, badRequest("Using different block_device_mapping syntaxes is not allowed in the same request.")
	}
	for _, disk := range legacy {
		disk = disk.with(object{"source_type": "volume", "destination_type": "volume", "uuid": disk["volume_id"]})
		if namesRoot(disk) {
			disk["boot_index"] = 0
		}
		disks = append(disks, disk)
	}
	if image != "" && len(given.children(v2)) == 0 {
		disks = append(disks, object{"source_type": "image", "destination_type": "local", "uuid": image, "boot_index": 0})
	}
	return disks, nil
}

// mapDisks checks a new server's disks, and reserves the volumes that exist.
func mapDisks(r *request, server, given object) error {
	disks, err := requestedDisks(r, given)
	if err != nil {
		return err
	}
	var order []int
	for _, disk := range disks {
		if err := checkDisk(r, disk, given.text("imageRef")); err != nil {
			return err
		}
		if disk["boot_index"] != nil && disk.number("boot_index") >= 0 {
			order = append(order, disk.number("boot_index"))
		}
		if disk["destination_type"] == "volume" {
			if err := mapDisk(r, server, disk); err != nil {
				return err
			}
		}
	}
	slices.Sort(order)
	if len(order) == 0 || len(slices.Compact(slices.Clone(order))) != len(order) || order[len(order)-1] != len(order)-1 {
		return badRequest("Block Device Mapping is Invalid: Boot sequence for the instance and image/block device mapping combination is not valid.")
	}
	return nil
}

func checkDisk(r *request, disk object, image string) error {
	invalid := func(format string, args ...any) error {
		return badRequest("Block Device Mapping is Invalid: "+format, args...)
	}
	source, id := disk["source_type"], disk.text("uuid")
	switch local := disk["destination_type"] != "volume"; {
	case source == "snapshot":
		return notSimulated("volume snapshots")
	case source == nil || (source == "blank") != (id == ""):
		return invalid("Invalid or missing device UUID.")
	case local && source == "image" && image != "" && boots(disk):
		return nil
	case local && source == "image":
		return invalid("Mapping image to local is not supported.")
	case local && source == "blank" && disk.has("volume_size"): // no flavor has room for one
		return badRequest("Swap drive or ephemeral disks requested are larger than the instance type allows.")
	case local:
		return notSimulated("this local disk")
	case image != "" && namesRoot(disk):
		return badRequest("The volume cannot be assigned the same device name as the root device vda")
	case source == "image" && lookup(images, "id", id) == nil:
		return invalid("failed to get image %s.", id)
	case source != "volume" && !disk.has("volume_size"):
		return badRequest("Images and blank volumes with destination_type 'volume' need to have a non-zero size specified")
	case source != "volume":
		if _, err := volumeTypeName(disk.text("volume_type")); err != nil {
			return badRequest("Volume type %s could not be found.", disk["volume_type"])
		}
	case disk.text("volume_type") != "":
		return invalid("Specifying volume type to existing volume is not supported.")
	case r.own(volumes, id) == nil:
		return invalid("failed to get volume %s.", id)
	case boots(disk) && r.own(volumes, id).text("_image") == "":
		return badRequest("Block Device %s is not bootable.", id)
	}
	return nil
}

// mapDisk gives a disk a device, and reserves its volume if it has one.
func mapDisk(r *request, server, disk object) error {
	device, err := freeDevice(r, server, disk)
	if err != nil {
		return err
	}
	mapping := object{
		"id": r.newID(), "server_id": server.id(), "device": device, "root": boots(disk),
		"delete_on_termination": disk.flag("delete_on_termination"),
	}
	if disk["source_type"] != "volume" {
		r.put(mappings, mapping.with(object{"wanted": object{
			"name": "", "description": "", "size": disk["volume_size"], "imageRef": disk["uuid"], "volume_type": disk["volume_type"],
		}}))
		return nil
	}
	volume := r.own(volumes, disk.text("uuid"))
	r.put(mappings, mapping.with(object{"volume_id": volume.id()}))
	changeVolume(r, volume.id(), object{"status": "reserved"})
	return checkVolumeState(volume, "reserve", "available")
}

func boots(disk object) bool { return disk.text("boot_index") == "0" }

func freeDevice(r *request, server, disk object) (string, error) {
	prefix, asked := splitDevice(disk.text("device_name"))
	if boots(disk) {
		return prefix + "a", nil
	}
	others := r.where(mappings, "server_id", server.id())
	prefix, _ = splitDevice(lookup(others, "root", "true").text("device"))
	taken := []string{"a"}
	for _, other := range others {
		_, letter := splitDevice(other.text("device"))
		taken = append(taken, letter)
	}
	if slices.Contains(taken, asked) {
		return "", conflict("The supplied device path (%s) is in use.", disk["device_name"])
	}
	for _, letter := range append([]string{asked}, strings.Split("bcdefghijklmnopqrstuvwxyz", "")...) {
		if letter != "" && !slices.Contains(taken, letter) {
			return prefix + letter, nil
		}
	}
	return "", notSimulated("more than 26 disks")
}

// connectDisks makes the volumes that a building server lacks, and attaches them all.
func connectDisks(r *request, server object) error {
	for _, mapping := range r.where(mappings, "server_id", server.id()) {
		id := mapping.text("volume_id")
		if id == "" {
			volume, err := makeVolume(r, mapping.child("wanted"))
			if err != nil {
				return err
			}
			id = volume.id()
		}
		r.patch(mappings, mapping.id(), object{"volume_id": id, "attached_at": r.now.Format(novaTime)})
		changeVolume(r, id, object{"status": "in-use"})
	}
	return nil
}

// releaseDisks frees the volumes of a deleted server, or deletes them with it.
func releaseDisks(r *request, server object) {
	for _, mapping := range mappingsOf(r, server) {
		id := mapping.text("volume_id")
		r.drop(transitions, id)
		if mapping.flag("delete_on_termination") {
			r.drop(volumes, id)
		} else {
			changeVolume(r, id, object{"status": "available"})
		}
	}
	r.dropWhere(mappings, "server_id", server.id())
}

// bootImage returns the image that a server was made from, perhaps by way of a volume.
func bootImage(r *request, server object) string {
	root := lookup(mappingsOf(r, server), "root", "true")
	return cmp.Or(server.text("image"), r.get(volumes, root.text("volume_id")).text("_image"))
}
