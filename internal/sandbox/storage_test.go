package sandbox_test

import (
	"testing"
	"testing/synctest"
	"time"

	"anneal/internal/sandbox"
)

const (
	theVolume      = cinder + "/volumes/$volume"
	theAttachments = theServer + "/os-volume_attachments"
	disklessServer = `"name": "web", "flavorRef": "1", "networks": [{"uuid": "$home"}]`
)

func TestVolumesAreCheckedBeforeTheyAreAccepted(t *testing.T) {
	c := demo(t).as("small")
	c.make("volume", cinder+"/volumes", `"size": 2, "imageRef": "$cirros"`)
	c.refuses(cinder+"/volumes", "", []refusal{
		{`"name": "sizeless"`, 400, "must be an integer"},
		{`"size": 1, "imageRef": "$nowhere"`, 400, "Invalid image identifier"},
		{`"size": 1, "volume_type": "fast"`, 404, "could not be found"},
		{`"size": 1, "source_volid": "$volume"`, 400, "cannot be smaller"},
		{`"size": 1, "metadata": {"n": 1}`, 400, "not a valid string"},
		{`"size": 1, "snapshot_id": "$nowhere"`, 400, "does not simulate"},
		{`"size": 9`, 413, "gigabytes quota"},
	})
	c.make("copy", cinder+"/volumes", `"source_volid": "$volume"`).has("volume.size", "2").has("volume.bootable", "true")
	c.refuses(cinder+"/volumes", "", []refusal{{`"size": 1`, 413, "VolumeLimitExceeded"}})
	c.want(413, "POST", theVolume+"/action", `{"os-extend": {"new_size": 9}}`)
	c.get(cinder+"/limits").has("limits.absolute.totalGigabytesUsed", "4")
}

func TestAVolumePassesThroughItsStates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, sandbox.Options{Delay: time.Second})
		passes := func(during, after string) {
			t.Helper()
			c.get(theVolume).has("volume.status", during)
			c.want(400, "DELETE", theVolume, "")
			time.Sleep(time.Second)
			c.get(theVolume).has("volume.status", after)
		}
		c.make("server", nova+"/servers", tinyServer)
		c.make("volume", cinder+"/volumes", `"size": 1`)
		passes("creating", "available")

		const attach, extend = `{"volumeAttachment": {"volumeId": "$volume", "device": "/dev/vdc"}}`, `{"os-extend": {"new_size": 2}}`
		c.want(200, "POST", theAttachments, attach).has("volumeAttachment.device", "/dev/sdc")
		passes("reserved", "in-use")
		c.want(400, "POST", theAttachments, attach).says("already attached")
		c.want(400, "POST", theVolume+"/action", `{"os-update_readonly_flag": {"readonly": true}}`)
		c.want(400, "POST", theVolume+"/action", extend)
		c.with("OpenStack-API-Version", "volume 3.42").want(202, "POST", theVolume+"/action", extend)
		passes("extending", "in-use")
		c.get(theVolume).has("volume.size", "2").has("volume.attachments.0.server_id", "$server")

		c.want(202, "DELETE", theAttachments+"/$volume", "")
		passes("detaching", "available")
		c.get(theAttachments).has("volumeAttachments", "[]")
		c.want(202, "DELETE", theVolume, "")
		time.Sleep(time.Second)
		c.want(404, "GET", theVolume, "")
	})
}

func TestBlockDeviceMappingsAreChecked(t *testing.T) {
	c := demo(t)
	c.make("volume", cinder+"/volumes", `"size": 1`)
	disk := func(fields string) string {
		return `"block_device_mapping_v2": [{"destination_type": "volume", ` + fields + `}]`
	}
	c.refuses(nova+"/servers", disklessServer, []refusal{
		{disk(`"source_type": "volume", "uuid": "$nowhere", "boot_index": 0`), 400, "failed to get volume"},
		{disk(`"source_type": "volume", "uuid": "$volume", "boot_index": 0`), 400, "not bootable"},
		{disk(`"source_type": "volume", "uuid": "$volume", "boot_index": -1`) + `, "imageRef": "$cirros"`, 400, "Boot sequence"},
		{disk(`"source_type": "image", "uuid": "$cirros", "boot_index": 0`), 400, "non-zero size"},
		{`"imageRef": "$cirros", "block_device_mapping": [{"device_name": "vda", "volume_id": "$volume"}]`, 400, "same device name as the root"},
	})
}

func TestAServerTakesOnlyItsDoomedVolumesWithIt(t *testing.T) {
	c := demo(t)
	c.make("volume", cinder+"/volumes", `"size": 1, "imageRef": "$cirros"`)
	c.make("server", nova+"/servers", disklessServer+`, "block_device_mapping_v2": [
		{"source_type": "volume", "destination_type": "volume", "uuid": "$volume", "boot_index": 0, "delete_on_termination": true},
		{"source_type": "blank", "destination_type": "volume", "volume_size": 3, "delete_on_termination": true}]`)
	c.get(theServer).has("server.image", "")
	c.get(cinder+"/volumes/detail").has("volumes.*.status", `["in-use","in-use"]`)
	c.want(400, "DELETE", theAttachments+"/$volume", "").says("root device")

	const spare = `{"volumeAttachment": {"volumeId": "$volume", "delete_on_termination": false}}`
	c.microversion("2.84").want(400, "PUT", theAttachments+"/$volume", spare)
	c.microversion("2.85").want(202, "PUT", theAttachments+"/$volume", spare)
	c.microversion("2.79").get(theAttachments).has("volumeAttachments.*.delete_on_termination", "[false,true]")
	c.want(204, "DELETE", theServer, "")
	c.get(cinder+"/volumes/detail").has("volumes.*.id", `["$volume"]`).has("volumes.0.status", "available")
}
