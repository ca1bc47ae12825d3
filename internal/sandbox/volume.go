package sandbox

import (
	"cmp"
	"math"
	"net/http"
	"slices"
)

var (
	volumeMetadata = dictionary(matching("metadata key", `[a-zA-Z0-9_:. /-]{1,255}`), shortText)
	volumeSize     = integer(1, math.MaxInt32)

	// nullOnly accepts a field that clients send empty whether or not it is used.
	nullOnly = optional(nullable(unsimulated.check))
)

var volumeSettings = fields{
	"name":        mutable(nullable(shortText), nil),
	"description": mutable(nullable(shortText), nil),
	"metadata":    optional(nullable(volumeMetadata)),
}

var volumeFields = volumeSettings.and(fields{
	"size":                optional(nullable(volumeSize)),
	"availability_zone":   optional(nullable(text(1, 255))),
	"volume_type":         optional(nullable(shortText)),
	"imageRef":            optional(nullable(shortText)),
	"source_volid":        fixed(nullable(identifier), nil),
	"multiattach":         optional(nullable(boolean)),
	"image_id":            nullOnly,
	"snapshot_id":         nullOnly,
	"backup_id":           nullOnly,
	"group_id":            nullOnly,
	"consistencygroup_id": nullOnly,
})

func createVolume(r *request) (reply, error) {
	if len(r.body.child("OS-SCH-HNT:scheduler_hints")) > 0 {
		return reply{}, notSimulated("scheduler hints")
	}
	asked := r.body.child("volume")
	if asked != nil && r.microversion < 53 {
		asked = asked.only(volumeFields.names()...)
	}
	given, err := r.parseValue("volume", asked, volumeFields, onCreate)
	if err != nil {
		return reply{}, err
	}
	if given.flag("multiattach") {
		return reply{}, badRequest("multiattach parameter has been removed. Use a volume type that allows it.")
	}
	volume, err := makeVolume(r, given)
	if err != nil {
		return reply{}, err
	}
	shown := showVolume(r, startVolumeTask(r, volume, "creating", object{"status": "available"}))
	return reply{http.StatusAccepted, object{"volume": shown}}, nil
}

// makeVolume stores an available volume. Like the lab, it takes any zone for its only one.
func makeVolume(r *request, given object) (object, error) {
	typeName, err := volumeTypeName(given.text("volume_type"))
	if err != nil {
		return nil, err
	}
	origin, err := volumeOrigin(r, given)
	if err != nil {
		return nil, err
	}
	size := cmp.Or(given.number("size"), origin.number("size"))
	switch {
	case size == 0:
		return nil, badRequest("Invalid input received: Volume size 'None' must be an integer and greater than 0")
	case size < origin.number("size"):
		return nil, badRequest("Invalid input received: Volume size '%d'GB cannot be smaller than original volume size %dGB.", size, origin.number("size"))
	}
	if err := checkVolumeQuota(r, 1, size); err != nil {
		return nil, err
	}
	return r.put(volumes, volumeFields.initial().with(given.only("name", "description", "source_volid")).with(object{
		"id": r.newID(), "project_id": r.account.projectID, "created_at": r.now.Format(novaTime), "updated_at": nil,
		"status": "available", "size": size, "volume_type": typeName,
		"metadata": object{}.with(given.child("metadata")), "_image": origin["_image"],
	})), nil
}

// volumeOrigin returns what a new volume inherits from the volume or image that it is a copy of.
func volumeOrigin(r *request, given object) (object, error) {
	image, id := given.text("imageRef"), given.text("source_volid")
	switch source := r.own(volumes, id); {
	case image != "" && id != "":
		return nil, badRequest("Invalid input received: May specify only one of snapshot, imageRef, source volume or backup")
	case image != "" && lookup(images, "id", image) == nil:
		return nil, badRequest("Invalid image identifier or unable to access requested image.")
	case id == "":
		return object{"_image": image}, nil
	case source == nil:
		return nil, notFound("Volume %s could not be found.", id)
	default:
		return source, checkVolumeState(source, "be cloned", "available", "in-use")
	}
}

func checkVolumeState(volume object, operation string, states ...string) error {
	if slices.Contains(states, volume.text("status")) {
		return nil
	}
	return badRequest("Invalid volume: Volume %s status must be %s to %s, currently %s.", volume.id(), states[0], operation, volume["status"])
}

func changeVolume(r *request, id string, changes object) object {
	return r.patch(volumes, id, changes.with(object{"updated_at": r.now.Format(novaTime)}))
}

// startVolumeTask gives a volume a passing status. When that ends, the changes are applied.
func startVolumeTask(r *request, volume object, status string, changes object) object {
	r.later(stepVolumeTask, volume.id(), object{"changes": changes})
	return changeVolume(r, volume.id(), object{"status": status})
}

func finishVolumeTask(r *request, outcome object) {
	id := outcome.id()
	switch r.get(volumes, id)["status"] {
	case "deleting":
		r.drop(volumes, id)
		return
	case "reserved":
		r.patch(mappings, mappingOf(r, id).id(), object{"attached_at": r.now.Format(novaTime)})
	case "detaching":
		r.dropWhere(mappings, "volume_id", id)
	}
	changeVolume(r, id, outcome.child("changes"))
}

func withVolume(h func(r *request, volume object) (reply, error)) handler {
	return func(r *request) (reply, error) {
		volume := r.own(volumes, r.http.PathValue("id"))
		if volume == nil {
			return reply{}, notFound("Volume %s could not be found.", r.http.PathValue("id"))
		}
		return h(r, volume)
	}
}

func showVolume(r *request, volume object) object {
	shown := volume.only("id", "name", "description", "status", "size", "volume_type", "source_volid", "created_at", "updated_at").with(object{
		"availability_zone": volumeZone, "user_id": r.account.userID, "os-vol-tenant-attr:tenant_id": r.account.projectID,
		"bootable": textOf(volume.text("_image") != ""), "encrypted": false, "multiattach": false,
		"snapshot_id": nil, "consistencygroup_id": nil, "replication_status": nil, "attachments": none,
		"metadata": volume.child("metadata").with(volume.child("_admin_metadata")),
		"links":    []object{link("self", r.origin()+r.service.root+"/volumes/"+volume.id())},
	})
	if image := lookup(images, "id", volume.text("_image")); image != nil {
		shown["volume_image_metadata"] = object{"image_id": image.id(), "image_name": image["name"]}
	}
	if mapping := mappingOf(r, volume.id()); mapping.has("attached_at") {
		shown["attachments"] = []object{mapping.only("server_id", "volume_id", "device", "attached_at").with(object{
			"id": volume.id(), "attachment_id": mapping.id(), "host_name": nil,
		})}
	}
	return shown
}

func listVolumes(detailed bool) handler {
	return func(r *request) (reply, error) {
		found := r.where(volumes, "project_id", r.account.projectID)
		slices.Reverse(found)
		query := r.http.URL.Query()
		for name := range query {
			switch name {
			case "limit":
			case "marker":
				if r.own(volumes, query.Get(name)) == nil {
					return reply{}, notFound("Volume %s could not be found.", query.Get(name))
				}
			case "name", "status":
				found = keep(found, func(volume object) bool { return volume[name] == query.Get(name) })
			default:
				return reply{}, notSimulated("the query parameter '" + name + "'")
			}
		}
		return r.novaList("volumes", found, r.owns, func(volume object) object {
			if detailed {
				return showVolume(r, volume)
			}
			return showVolume(r, volume).only("id", "name", "links")
		})
	}
}

func getVolume(r *request, volume object) (reply, error) {
	return replyOK(object{"volume": showVolume(r, volume)})
}

func updateVolume(r *request, volume object) (reply, error) {
	given, err := r.parse("volume", volumeSettings, onUpdate)
	if err != nil {
		return reply{}, err
	}
	return getVolume(r, changeVolume(r, volume.id(), given))
}

// writeVolumeMetadata replaces all items on PUT, and merges on POST.
func writeVolumeMetadata(r *request, volume object) (reply, error) {
	given, err := r.parseValue("body", r.body, fields{"metadata": required(volumeMetadata)}, onCreate)
	if err != nil {
		return reply{}, err
	}
	if r.http.Method == http.MethodPost {
		given["metadata"] = volume.child("metadata").with(given.child("metadata"))
	}
	return replyOK(changeVolume(r, volume.id(), given).only("metadata"))
}

func deleteVolumeMetadataItem(r *request, volume object) (reply, error) {
	items, key := volume.child("metadata"), r.http.PathValue("key")
	if !items.has(key) {
		return reply{}, notFound("Volume %s has no metadata with key %s.", volume.id(), key)
	}
	changeVolume(r, volume.id(), object{"metadata": items.only(without(items.keys(), key)...)})
	return reply{status: http.StatusOK}, nil
}

func deleteVolume(r *request, volume object) (reply, error) {
	if volume["status"] != "available" {
		return reply{}, badRequest("Invalid volume: Volume status must be available or error and must not be migrating, attached, belong to a group or have snapshots.")
	}
	startVolumeTask(r, volume, "deleting", nil)
	return accepted, nil
}

func actOnVolume(r *request, volume object) (reply, error) {
	if len(r.body) != 1 {
		return reply{}, badRequest("Malformed request body: expected exactly one action")
	}
	switch action := r.body.keys()[0]; action {
	case "os-extend":
		return accepted, extendVolume(r, volume)
	case "os-update_readonly_flag":
		given, err := r.parse(action, fields{"readonly": required(boolean)}, onCreate)
		if err != nil {
			return reply{}, err
		}
		changeVolume(r, volume.id(), object{"_admin_metadata": object{"readonly": map[bool]string{true: "True", false: "False"}[given.flag("readonly")]}})
		return accepted, checkVolumeState(volume, "update readonly flag", "available")
	case "os-retype":
		if _, err := volumeTypeName(r.body.child(action).text("new_type")); err != nil {
			return reply{}, err
		}
		return reply{}, badRequest("Invalid volume: Retype needs a type that is different from the volume's.") // and there is only one
	default:
		return reply{}, badRequest("There is no such action in the sandbox: %s", action)
	}
}

func extendVolume(r *request, volume object) error {
	given, err := r.parse("os-extend", fields{"new_size": required(volumeSize)}, onCreate)
	if err != nil {
		return err
	}
	size, states := given.number("new_size"), []string{"available"}
	if size <= volume.number("size") {
		return badRequest("Invalid input received: New size for extend must be greater than current size. (current: %d, extended: %d).", volume.number("size"), size)
	}
	if r.microversion >= 42 {
		states = append(states, "in-use")
	}
	startVolumeTask(r, volume, "extending", object{"size": size, "status": volume["status"]})
	return cmp.Or(checkVolumeState(volume, "extend", states...), checkVolumeQuota(r, 0, size-volume.number("size")))
}
