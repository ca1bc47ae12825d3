//go:build lab

package openstack

import (
	"testing"

	"anneal/internal/resource"
)

// TestCloudVolumeCopiesAndTypes is the stories that the sandbox cannot tell.
func TestCloudVolumeCopiesAndTypes(t *testing.T) {
	openWorld(t).sideBySide(map[string]func(*world){
		"a stranger's snapshot blocks a delete": strangersSnapshot,
		"a backup is made once":                 repeatedBackup,
		"types":                                 volumeTypes,
	})
}

func strangersSnapshot(w *world) {
	disk := w.add("Cinder::Volume", "disk", `{size: 2}`)
	w.Cleanup(func() { w.awaitGone("cinder/snapshots/$theirs") })
	w.stranger("theirs", "cinder/snapshots", `{snapshot: {volume_id: $disk, name: $stack-snapshot}}`)
	w.awaitFit("cinder/snapshots/$theirs", `{status: available}`)
	w.wantError(disk.Delete(w.ctx, disk.obj), "still used by snapshot $theirs")

	w.add("Cinder::Volume", "copy", `{snapshot_id: $stack-snapshot}`)
	w.expect("cinder/volumes/$copy", `{size: 2, snapshot_id: $theirs}`)
}

func repeatedBackup(w *world) {
	disk := w.add("Cinder::Volume", "disk", `{size: 1}`)
	copied := disk.obj
	copied.Marker = resource.NewMarker(w.stack)
	w.loseReplyTo("/backups")
	for range 2 {
		w.must(disk.Driver.(resource.Snapshotter).Snapshot(w.ctx, copied))
	}
	const itsBackups = "cinder/backups/detail?volume_id=$disk"
	w.names["backup"], w.names["marker"] = idOf(w.outside("GET "+itsBackups, "").Index(0)), string(copied.Marker)
	w.Cleanup(func() { w.outside("DELETE cinder/backups/$backup", "") })
	w.expect(itsBackups, `[{status: available, description: $marker}]`)

	// The restore brings the first volume's marker along, which must not hide the new one's.
	restored, err := w.intend("Cinder::Volume", "restored", `{backup_id: $backup}`)
	w.must(err)
	restored.obj.ID, err = restored.Create(w.ctx, restored.obj)
	w.must(err)
	w.awaitFit("cinder/volumes/"+restored.obj.ID, `{status: available, metadata: {anneal_marker: "`+string(disk.obj.Marker)+`"}}`)
	for _, th := range []*thing{disk, restored} {
		if id, err := th.Find(w.ctx, th.obj); id != th.obj.ID {
			w.Errorf("Find gives %q, %v for %s", id, err, th.obj.Name)
		}
	}
}

func volumeTypes(w *world) {
	admin := w.as("admin")
	for name, specs := range map[string]string{"alike": `{}`, "nowhere": `{volume_backend_name: missing}`, "shared": `{multiattach: "<is> True"}`} {
		admin.stranger(name, "cinder/types", `{volume_type: {name: $stack-`+name+`, extra_specs: `+specs+`}}`)
	}
	disk := w.add("Cinder::Volume", "disk", `{size: 1}`)
	w.update(disk, w.change(disk, `{size: 1, volume_type: $stack-alike}`))
	w.expect(theDisk, `{volume_type: $stack-alike}`)

	change := w.change(disk, `{size: 1, volume_type: $stack-nowhere}`)
	_, err := disk.Update(w.ctx, disk.obj, change)
	w.wantError(err, "could not be retyped")
	unplaced, err := w.try("Cinder::Volume", "unplaced", `{size: 1, volume_type: $stack-nowhere}`)
	w.wantError(err, "could not be made, and is in state error")
	if seen, _ := w.read(unplaced); seen.Broken == "" {
		w.Error("a volume in error is not broken")
	}

	w.provide(fixture{"Cinder::Volume", "shared", `{size: 1, volume_type: $stack-shared}`}, diskHost, fixture{"Nova::Server", "other", unpluggedHost})
	first := w.add("Cinder::VolumeAttachment", "first", `{instance_uuid: $host, volume_id: $shared}`)
	w.add("Cinder::VolumeAttachment", "second", `{instance_uuid: $other, volume_id: $shared}`)
	w.must(first.Delete(w.ctx, first.obj))
	w.expect("cinder/volumes/$shared", `{attachments: [{server_id: $other}]}`)
}
