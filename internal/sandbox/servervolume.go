package sandbox

var volumeAttachmentFields = fields{
	"volumeId":              required(identifier),
	"device":                optional(nullable(matching("device path", devicePath.String()))),
	"delete_on_termination": optional(boolean).since(79),
	"tag":                   unsimulated.since(49),
}

func showMapping(r *request, mapping object) object {
	shown := object{"volumeId": mapping["volume_id"], "serverId": mapping["server_id"], "device": mapping["device"]}
	if r.microversion >= 70 {
		shown["tag"] = nil
	}
	if r.microversion >= 79 {
		shown["delete_on_termination"] = mapping["delete_on_termination"]
	}
	if r.microversion >= 89 {
		return shown.with(object{"attachment_id": mapping.id(), "bdm_uuid": stableID(mapping.id())})
	}
	return shown.with(object{"id": mapping["volume_id"]})
}

// volumesAttached is what a server's own description says of its volumes.
func volumesAttached(r *request, server object) []object {
	return each(mappingsOf(r, server), func(mapping object) object {
		shown := object{"id": mapping["volume_id"]}
		if r.microversion >= 3 {
			shown["delete_on_termination"] = mapping["delete_on_termination"]
		}
		return shown
	})
}

func listVolumeAttachments(r *request, server object) (reply, error) {
	return replyOK(object{"volumeAttachments": each(mappingsOf(r, server), func(mapping object) object { return showMapping(r, mapping) })})
}

func withMapping(h func(r *request, server, mapping object) (reply, error)) handler {
	return withServer(func(r *request, server object) (reply, error) {
		mapping := lookup(mappingsOf(r, server), "volume_id", r.http.PathValue("volume"))
		if mapping == nil {
			return reply{}, notFound("Instance %s is not attached to volume %s", server.id(), r.http.PathValue("volume"))
		}
		return h(r, server, mapping)
	})
}

func getVolumeAttachment(r *request, _, mapping object) (reply, error) {
	return replyOK(object{"volumeAttachment": showMapping(r, mapping)})
}

func attachVolume(r *request, server object) (reply, error) {
	given, err := r.parse("volumeAttachment", volumeAttachmentFields, onCreate)
	if err != nil {
		return reply{}, err
	}
	if err := checkState(server, "attach_volume", "active", "stopped", "resized"); err != nil {
		return reply{}, err
	}
	id := given.text("volumeId")
	if r.own(volumes, id) == nil {
		return reply{}, notFound("Volume %s could not be found.", id)
	}
	if holder := mappingOf(r, id); holder != nil {
		return reply{}, badRequest("Invalid volume: volume %s is already attached to instances: %s", id, holder["server_id"])
	}
	if err := mapDisk(r, server, given.with(object{"source_type": "volume", "uuid": id, "device_name": given["device"]})); err != nil {
		return reply{}, err
	}
	startVolumeTask(r, r.get(volumes, id), "reserved", object{"status": "in-use"})
	return getVolumeAttachment(r, server, mappingOf(r, id))
}

// updateVolumeAttachment is for a member only what 2.85 added: anything else swaps the volume.
func updateVolumeAttachment(r *request, _, mapping object) (reply, error) {
	given, err := r.parse("volumeAttachment", volumeAttachmentFields.and(fields{"delete_on_termination": optional(boolean).since(85)}), onCreate)
	if err != nil {
		return reply{}, err
	}
	if r.microversion < 85 || given["volumeId"] != mapping["volume_id"] {
		return reply{}, novaPolicy("os-volumes-attachments:swap")
	}
	if given.has("device") && given["device"] != mapping["device"] {
		return reply{}, badRequest("The device property is not mutable")
	}
	r.patch(mappings, mapping.id(), given.only("delete_on_termination"))
	return accepted, nil
}

func detachVolume(r *request, server, mapping object) (reply, error) {
	if mapping.flag("root") {
		return reply{}, badRequest("Cannot detach a root device volume")
	}
	if err := checkState(server, "detach_volume", "active", "stopped", "resized"); err != nil {
		return reply{}, err
	}
	volume := r.get(volumes, mapping.text("volume_id"))
	startVolumeTask(r, volume, "detaching", object{"status": "available"})
	return accepted, checkVolumeState(volume, "detach", "in-use")
}
