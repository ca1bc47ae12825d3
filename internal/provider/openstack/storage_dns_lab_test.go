//go:build lab

package openstack

import (
	"net/http"
	"testing"

	"github.com/google/uuid"

	"anneal/internal/provider/openstack/api"
	"anneal/internal/resource"
)

func TestZonesContainersAndImages(t *testing.T) {
	w := openWorld(t)
	w.serveDisk()
	w.sideBySide(map[string]func(*world){
		"a stranger's records keep their zone": strangersRecords,
		"a container's name is not proof":      containerNames,
		"objects keep their container":         objectsKeepContainer,
		"a download fails":                     failedDownload,
		"a protected image stays":              protectedImage,
	})
}

func strangersRecords(w *world) {
	zone := w.add("Designate::Zone", "zone", dnsZone("g").properties)
	quotas, err := w.catalog.Quotas[api.Designate.Name](w.ctx)
	if zones := quotas["zones"]; zones.Used < 1 || zones.Limit < zones.Used {
		w.Errorf("the quotas are %v, %v", quotas, err)
	}
	w.stranger("theirs", "designate/zones/"+zone.obj.ID+"/recordsets", `{name: mail.g.$stack.test., type: A, records: [10.0.0.9]}`)
	w.wantError(zone.Delete(w.ctx, zone.obj), "record set mail.g.$stack.test. A")
	w.expect("designate/zones/$zone/recordsets/$theirs", `{records: [10.0.0.9]}`)

	_, err = w.try("Designate::RecordSet", "bad", `{zone: $zone, type: A, records: [nowhere]}`)
	w.wantError(err, "nowhere")
}

func containerNames(w *world) {
	const properties = `{name: $stack-taken, X-Container-Read: ".r:*", PurgeOnDelete: true}`
	late, err := w.intend("Swift::Container", "late", properties)
	w.must(err)
	first := w.add("Swift::Container", "box", properties)
	_, err = w.try("Swift::Container", "second", properties)
	w.wantError(err, "exists already")

	w.outside("DELETE swift/$box", "")
	w.outside("PUT swift/$box", "")
	defer w.outside("DELETE swift/$box", "")
	_, err = late.Create(w.ctx, late.obj)
	w.wantError(err, "exists already")
	if _, found := w.read(first); found {
		w.Error("Read takes a stranger's container for ours")
	}
	_, err = first.Update(w.ctx, first.obj, resource.Change{})
	w.wantError(err, "no longer exists")
	w.must(first.Delete(w.ctx, first.obj))
	if held := w.outside("GET swift/$box", ""); held.Has("x-container-read") || resource.MarkerIn(held.String()) != "" {
		w.Errorf("the stranger's container has %s", held)
	}
}

func objectsKeepContainer(w *world) {
	box := w.add("Swift::Container", "box", `{}`)
	for _, name := range []string{"a", "b/../c", "/d//", "é ?#%41"} {
		_, err := w.cloud.session.Do(w.ctx, api.Request{Service: api.Swift, Method: http.MethodPut, Path: []string{box.obj.ID, name}, Body: w.parse("x")})
		w.must(err)
	}
	w.wantError(box.Delete(w.ctx, box.obj), "holds 4 objects", "PurgeOnDelete")
	w.update(box, w.change(box, `{PurgeOnDelete: true}`))
	w.expectValue("attributes", box.attributes, `{ObjectCount: "4"}`)
	w.must(box.Delete(w.ctx, box.obj))
	if held, err := w.call("GET swift/$box", ""); !isGone(err) {
		w.Errorf("after a purge the cloud has %s, %v", held, err)
	}
}

func failedDownload(w *world) {
	image, err := w.try("Glance::WebImage", "image", `{location: "$site/missing", disk_format: raw, container_format: bare, protected: true}`)
	w.wantError(err, "could not download")
	if seen, _ := w.read(image); seen.Broken == "" {
		w.Error("Read does not find it broken")
	}
}

func protectedImage(w *world) {
	id := uuid.NewString()
	image := w.add("Glance::WebImage", "image", `{`+rawDisk+`, id: `+id+`, protected: true}`)
	w.wantError(image.Delete(w.ctx, image.obj), "protected: false")
	w.expect("glance/images/"+id, `{status: active}`)
	w.update(image, w.change(image, `{`+rawDisk+`, id: `+id+`}`))
}
