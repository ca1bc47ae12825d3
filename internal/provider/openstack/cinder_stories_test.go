package openstack

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"anneal/internal/resource"
	"anneal/internal/value"
)

const attachedDisk = `{instance_uuid: $host, volume_id: $disk}`

// TestCloudVolumes runs on the sandbox, and with -tags lab on real services.
func TestCloudVolumes(t *testing.T) {
	openWorld(t).sideBySide(map[string]func(*world){
		"a stranger's attachment is kept":      strangersVolumeAttachment,
		"an attached volume only grows":        attachedVolume,
		"others' metadata is kept":             othersVolumeMetadata,
		"an attachment goes with its server":   orphanedAttachment,
		"a lost reply to a delete is no error": lostVolumeReplies,
	})
}

// awaitFit waits until what the cloud holds at a path fits the pattern.
func (w *world) awaitFit(path, pattern string) {
	w.Helper()
	for fits(w.outside("GET "+path, ""), w.parse(pattern)) != nil {
		time.Sleep(100 * time.Millisecond)
	}
}

// vetChange returns the objections to giving an object other properties.
func (w *world) vetChange(th thing, properties string) string {
	w.Helper()
	change := w.change(&th, properties)
	problems, err := th.Driver.(resource.ChangeVetter).VetChange(w.ctx, th.obj, change)
	w.must(err)
	return fmt.Sprint(problems)
}

func strangersVolumeAttachment(w *world) {
	disk := w.add("Cinder::Volume", "disk", `{size: 1}`)
	w.provide(diskHost)
	w.outside("POST nova/servers/$host/os-volume_attachments", `{volumeAttachment: {volumeId: $disk}}`)

	writes := w.writesDuring(func() {
		_, err := w.intend("Cinder::VolumeAttachment", "ours", attachedDisk)
		w.wantError(err, "already attached to server $host")
		w.wantError(disk.Delete(w.ctx, disk.obj), "still attached to server $host")
	})
	if len(writes) > 0 {
		w.Errorf("it wrote: %v", writes)
	}
}

func attachedVolume(w *world) {
	disk := w.add("Cinder::Volume", "disk", `{size: 2}`)
	w.provide(diskHost, fixture{"Cinder::VolumeAttachment", "attachment", attachedDisk})
	for properties, want := range map[string]string{
		`{size: 1}`:                   "[size] the volume has 2 GiB, and cannot shrink to 1 keep it at 2 or more",
		`{size: 2, read_only: true}`:  `"read_only" cannot change while the volume is attached to server $host`,
		`{size: 3, read_only: false}`: "[]",
	} {
		if got := w.vetChange(*disk, properties); !strings.Contains(got, w.expand(want)) {
			w.Errorf("%s: got %s, want %s", properties, got, want)
		}
	}

	w.loseReplyTo("/action")
	if writes := w.writesDuring(func() { w.update(disk, w.change(disk, `{size: 3, read_only: false}`)) }); len(writes) != 1 {
		w.Errorf("growing took %v", writes)
	}
	w.expect(theDisk, `{size: 3, status: in-use}`)
	server, err := disk.Driver.(resource.Fetcher).Fetch(w.ctx, disk.obj, value.Of([]any{"attachments_list", 0, "server_id"}).Items())
	w.must(err)
	w.expectValue("attachments_list", server, `$host`)

	change := w.change(disk, `{size: 1}`)
	_, err = disk.Update(w.ctx, disk.obj, change)
	w.wantError(err, "cannot shrink")
}

func othersVolumeMetadata(w *world) {
	disk := w.add("Cinder::Volume", "disk", `{size: 1, metadata: {old: x}}`)
	w.outside("POST "+theDisk+"/metadata", `{metadata: {theirs: x}}`)
	w.update(disk, w.change(disk, `{size: 1, metadata: {new: x}}`))
	w.expect(theDisk, `{metadata: {old: null, new: x, theirs: x}}`)
}

func orphanedAttachment(w *world) {
	w.provide(blankDisk, diskHost)
	attachment := w.add("Cinder::VolumeAttachment", "attachment", attachedDisk)
	w.outside("DELETE nova/servers/$host", "")
	w.must(attachment.Delete(w.ctx, attachment.obj))
	w.expect(theDisk, `{status: available}`)
}

func lostVolumeReplies(w *world) {
	disk := w.add("Cinder::Volume", "disk", `{size: 1}`)
	w.provide(diskHost)
	for _, th := range []*thing{w.add("Cinder::VolumeAttachment", "attachment", attachedDisk), disk} {
		w.loseReplyTo(disk.obj.ID)
		w.must(th.Delete(w.ctx, th.obj))
		if _, found := w.read(th); found || w.lose != "" {
			w.Errorf("%s is still there: %v", th.Schema().Name, found)
		}
	}
}

func TestVolumesCountAgainstTheQuota(t *testing.T) {
	credentials, transport := sandboxCloud(t)
	credentials.auth.Username, credentials.auth.TenantName = "small", "small"
	w := newWorld(t, credentials, transport)
	disk := w.add("Cinder::Volume", "disk", `{size: 3}`)
	usage, err := disk.Driver.(resource.Metered).Usage(w.ctx, disk.obj.Inputs)
	w.must(err)
	quotas, err := w.catalog.Quotas["Cinder"](w.ctx)
	w.must(err)
	if got := fmt.Sprint(usage, quotas); got != "map[{Cinder GiB of volumes}:3 {Cinder volumes}:1] map[GiB of volumes:{10 3} volumes:{2 1}]" {
		t.Errorf("got %s", got)
	}
	_, err = w.try("Cinder::Volume", "large", `{size: 8}`)
	w.wantError(err, "exceeds allowed gigabytes quota")
}

func TestAnOldCinderCannotGrowAnAttachedVolume(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		disk := w.add("Cinder::Volume", "disk", `{size: 1}`)
		w.provide(diskHost, fixture{"Cinder::VolumeAttachment", "attachment", attachedDisk})
		w.misbehave(func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			if r.Header.Get("OpenStack-API-Version") == "volume 3.42" {
				return answer(http.StatusNotAcceptable, "")
			}
			return sandbox.RoundTrip(r)
		})
		if got := w.vetChange(*disk, `{size: 2}`); !strings.Contains(got, "the volume is attached, so microversion 3.42") {
			w.Errorf("got %s", got)
		}
	})
}

func TestAttachingAndDetachingCanFailAfterNovaAgrees(t *testing.T) {
	inOddWorld(t, nil, func(w *oddWorld) {
		w.provide(blankDisk, diskHost)
		ignore := func(r *http.Request, sandbox http.RoundTripper) (*http.Response, error) {
			if strings.Contains(r.URL.Path, "os-volume_attachments") {
				return answer(http.StatusAccepted, "")
			}
			return sandbox.RoundTrip(r)
		}
		w.misbehave(ignore)
		_, err := w.try("Cinder::VolumeAttachment", "first", attachedDisk)
		w.wantError(err, "volume $disk could not be attached")

		w.misbehave(nil)
		attachment := w.add("Cinder::VolumeAttachment", "second", attachedDisk)
		w.misbehave(ignore)
		w.wantError(attachment.Delete(w.ctx, attachment.obj), "did not let go of volume $disk")
	})
}

func TestVolumeMistakesAreFoundWithNoCloud(t *testing.T) {
	for _, c := range [][3]string{
		{"Volume", `{image: i}`, `one of "size"`},
		{"Volume", `{size: 0}`, `at least 1`},
		{"Volume", `{size: 1, imageRef: i, snapshot_id: s}`, `cannot both be set`},
		{"Volume", `{size: 1, multiattach: true}`, `choose a volume_type`},
		{"Volume", `{size: 1, metadata: {anneal_marker: x}}`, `where anneal marks`},
		{"Volume", `{size: 1, metadata: {"a=b": x}}`, `not a key that Cinder takes`},
		{"VolumeAttachment", `{instance_uuid: s, volume_id: v, mountpoint: /mnt/data}`, `such as /dev/vdb`},
	} {
		_, problems := offlineCatalog().Type("OS::Cinder::" + c[0]).Schema().Coerce(parseYAML(t, c[1]))
		if len(problems) != 1 || !strings.Contains(fmt.Sprint(problems), c[2]) {
			t.Errorf("%s %s: got %v, want one problem with %q", c[0], c[1], problems, c[2])
		}
	}
}

func TestOnlyAnotherBackupWipesAVolume(t *testing.T) {
	schema, before := declared(t, "Cinder::Volume {backup_id: a}")
	for want, backups := range map[resource.Effect][]value.Value{
		resource.Wipe:   {value.String("b"), value.Unknown()},
		resource.Update: {value.String(""), value.Null},
	} {
		for _, backup := range backups {
			if got := schema.EffectOf("backup_id", before, before.With("backup_id", backup)); got != want {
				t.Errorf("a change to %s has effect %d, want %d", backup, got, want)
			}
		}
	}
}
