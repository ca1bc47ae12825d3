package sandbox

import (
	"fmt"
	"net/http"
	"slices"
)

// The values of task_state. A server has one task at a time.
const (
	taskBuild   = "scheduling"
	taskDelete  = "deleting"
	taskResize  = "resize_prep"
	taskConfirm = "resize_confirming"
	taskRevert  = "resize_reverting"
	taskRebuild = "rebuilding"
	taskReboot  = "rebooting"
	taskStop    = "powering-off"
	taskStart   = "powering-on"
	taskSuspend = "suspending"
	taskResume  = "resuming"
)

var accepted = reply{status: http.StatusAccepted}

var rebuildFields = serverSettings.and(fields{
	"imageRef":                   required(identifier),
	"adminPass":                  optional(text(0, maxBody)),
	"metadata":                   optional(metadata),
	"preserve_ephemeral":         optional(boolean),
	"key_name":                   optional(nullable(text(1, 255))).since(54),
	"user_data":                  optional(nullable(userData)).since(57),
	"personality":                optional(list(unsimulated.check)).until(56),
	"trusted_image_certificates": unsimulated.since(63),
})

// startTask makes a server busy. When the task ends, outcome["changes"] is applied to it.
func startTask(r *request, server object, task string, outcome object) object {
	r.later(stepServerTask, server.id(), outcome)
	return changeServer(r, server, object{"task_state": task})
}

func finishServerTask(r *request, outcome object) {
	server := r.get(servers, outcome.id())
	changes := outcome.child("changes")
	switch server["task_state"] {
	case taskDelete:
		for _, port := range portsOf(r, server) {
			releasePort(r, port)
		}
		releaseDisks(r, server)
		r.drop(servers, server.id())
		return
	case taskBuild:
		changes = build(r, server, outcome.children("nics"), outcome.texts("groups"))
	}
	changeServer(r, server, changes.with(object{"task_state": nil}))
}

// build schedules a server and plugs it in. A failure shows only in the changes that it returns.
func build(r *request, server object, nics []object, groupIDs []string) object {
	failed := func(message string) object {
		return object{"vm_state": "error", "fault": object{"code": http.StatusInternalServerError, "created": r.timestamp(), "message": message}}
	}
	zone := schedule(r, server)
	if zone == "" {
		return failed("No valid host was found. ")
	}
	placed, unplugged := server.with(object{"availability_zone": zone}), r.savepoint()
	for _, nic := range nics {
		err := checkNIC(r, nic) // again, since time has passed
		if err == nil {
			_, err = plug(r, placed, nic, groupIDs)
		}
		if err != nil {
			r.rollback(unplugged)
			return failed(fmt.Sprintf("Build of instance %s aborted: Failed to allocate the network(s), not rescheduling. %v", server.id(), err))
		}
	}
	if err := connectDisks(r, server); err != nil {
		r.rollback(unplugged)
		return failed(fmt.Sprintf("Build of instance %s aborted: %v", server.id(), err))
	}
	return object{"vm_state": "active", "availability_zone": zone, "launched_at": r.now.Format(novaTime)}
}

// checkState refuses an operation unless the server is idle in one of the given states.
func checkState(server object, operation string, states ...string) error {
	const format = "Cannot '%s' instance %s while it is in %s %s"
	if !slices.Contains(states, server.text("vm_state")) {
		return conflict(format, operation, server.id(), "vm_state", server["vm_state"])
	}
	if server["task_state"] != nil {
		return conflict(format, operation, server.id(), "task_state", server["task_state"])
	}
	return nil
}

func actOnServer(r *request, server object) (reply, error) {
	if len(r.body) != 1 {
		return reply{}, badRequest("Malformed request body: expected exactly one action")
	}
	begin := func(operation, from, task string, changes object) error {
		if err := checkState(server, operation, from); err != nil {
			return err
		}
		startTask(r, server, task, object{"changes": changes})
		return nil
	}
	before := server.child("before_resize")
	switch action := r.body.keys()[0]; action {
	case "os-stop":
		return accepted, begin("stop", "active", taskStop, object{"vm_state": "stopped"})
	case "os-start":
		return accepted, begin("start", "stopped", taskStart, object{"vm_state": "active"})
	case "suspend":
		return accepted, begin(action, "active", taskSuspend, object{"vm_state": "suspended"})
	case "resume":
		return accepted, begin(action, "suspended", taskResume, object{"vm_state": "active"})
	case "reboot":
		if _, err := r.parse(action, fields{"type": required(matching("reboot type", `(?i)soft|hard`))}, onCreate); err != nil {
			return reply{}, err
		}
		return accepted, begin(action, "active", taskReboot, nil)
	case "resize":
		return accepted, resize(r, server)
	case "confirmResize":
		return reply{status: http.StatusNoContent}, begin(action, "resized", taskConfirm, before.only("vm_state"))
	case "revertResize":
		return accepted, begin(action, "resized", taskRevert, before)
	case "rebuild":
		return rebuild(r, server)
	case "changePassword":
		if _, err := r.parse(action, fields{"adminPass": required(text(0, maxBody))}, onCreate); err != nil {
			return reply{}, err
		}
		return accepted, checkState(server, action, "active")
	default:
		return reply{}, badRequest("There is no such action in the sandbox: %s", action)
	}
}

func resize(r *request, server object) error {
	given, err := r.parse("resize", fields{"flavorRef": required(flavorRef), "OS-DCF:diskConfig": serverSettings["OS-DCF:diskConfig"]}, onCreate)
	if err != nil {
		return err
	}
	if err := checkState(server, "resize", "active", "stopped"); err != nil {
		return err
	}
	flavor, err := flavorByRef(r, given.text("flavorRef"))
	if err != nil {
		return err
	}
	if flavor.id() == server.child("flavor").id() {
		return badRequest("When resizing, instances must change flavor!")
	}
	// Nova's API goes by the flavor that the disk was made with. It leaves a disk that has grown since to the hypervisor.
	if disk, least := flavor.number("disk"), server.number("min_disk"); disk < least && server.text("image") != "" {
		return badRequest("Flavor's disk is smaller than the minimum size specified in image metadata. Flavor disk is %d bytes, minimum size is %d bytes.",
			int64(disk)<<30, int64(least)<<30)
	}
	if err := checkComputeQuota(r, server.child("flavor"), flavor); err != nil {
		return err
	}
	startTask(r, server, taskResize, object{"changes": given.only("OS-DCF:diskConfig").with(object{
		"vm_state": "resized", "flavor": flavor, "before_resize": server.only("vm_state", "flavor"),
	})})
	return nil
}

func rebuild(r *request, server object) (reply, error) {
	given, err := r.parse("rebuild", rebuildFields, onCreate)
	if err != nil {
		return reply{}, err
	}
	if lookup(images, "id", given.text("imageRef")) == nil {
		return reply{}, badRequest("Cannot find image for rebuild")
	}
	for _, err := range []error{
		checkState(server, "rebuild", "active", "stopped"),
		checkKeyName(r, given),
		checkMetadataQuota(given.child("metadata")),
	} {
		if err != nil {
			return reply{}, err
		}
	}
	if given.flag("preserve_ephemeral") {
		return reply{}, notSimulated("preserve_ephemeral")
	}
	changes := given.only(serverSettings.names()...).with(given.only("metadata", "key_name")).with(bootData(r, given))
	switch {
	case server.text("image") != "":
		changes["image"], changes["min_disk"] = given["imageRef"], server.child("flavor")["disk"]
	case r.microversion >= 93:
		return reply{}, notSimulated("reimaging a boot volume")
	case given["imageRef"] != bootImage(r, server):
		return reply{}, badRequest("Image %s is unacceptable: Unable to rebuild with a different image for a volume-backed server.", given["imageRef"])
	}
	changeServer(r, server, changes)
	shown := showServer(r, startTask(r, server, taskRebuild, nil), r.microversion >= 75)
	return reply{http.StatusAccepted, object{"server": shown.with(object{"adminPass": adminPassword(given)})}}, nil
}

// refuseConsole answers as a Nova with every kind of console switched off.
func refuseConsole(r *request, _ object) (reply, error) {
	return reply{}, badRequest("Unavailable console type %s.", r.body.child("remote_console").text("type"))
}
