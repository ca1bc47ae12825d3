package openstack

import (
	"net/http"
	"net/http/httptest"
)

// serveDisk offers Glance a kibibyte to download, at $site/disk.
func (w *world) serveDisk() {
	mux := http.NewServeMux()
	mux.HandleFunc("/disk", func(reply http.ResponseWriter, _ *http.Request) { _, _ = reply.Write(make([]byte, 1024)) })
	server := httptest.NewServer(mux)
	w.Cleanup(server.Close)
	w.names["site"] = server.URL
}

const (
	rawDisk  = `location: "$site/disk", disk_format: raw, container_format: bare`
	someUUID = "0a1b2c3d-0000-4000-8000-000000000001"
)

var glanceScenarios = []scenario{
	{name: "minimal", typ: "Glance::WebImage", only: onLab, path: "glance/images/$it", creates: "/images", stages: []stage{{
		properties: `{` + rawDisk + `}`, cloud: `{name: null, status: active, size: 1024, visibility: private, tags: [$marker]}`, attributes: `{show: {tags: []}}`,
	}}, replaced: `{` + rawDisk + `, min_ram: 1}`},
	{name: "full", typ: "Glance::WebImage", only: onLab, account: "admin", path: "glance/images/$it", creates: "/images", stages: []stage{{
		properties: `{` + rawDisk + `, name: $stack-image, min_disk: 1, min_ram: 2, protected: true, active: false, visibility: shared, members: [a, b], tags: [z],
			architecture: arm, os_distro: debian, os_version: 12, kernel_id: ` + someUUID + `, ramdisk_id: ` + someUUID + `,
			extra_properties: {a/b~c: 1, hw_disk_bus: scsi, os_hidden: true}}`,
		cloud: `{name: $stack-image, min_disk: 1, min_ram: 2, protected: true, status: deactivated, visibility: shared, tags: [z, $marker], os_hidden: true,
			architecture: arm, os_distro: debian, os_version: "12", kernel_id: ` + someUUID + `, ramdisk_id: ` + someUUID + `, a/b~c: "1", hw_disk_bus: scsi}`,
		elsewhere: map[string]string{"glance/images/$it/members": `[{member_id: a}, {member_id: b}]`},
	}, {
		properties: `{` + rawDisk + `, name: $stack-image, min_disk: 1, min_ram: 2, visibility: private, owner: $member_project, extra_properties: {hw_disk_bus: ide, os_distro: other}}`,
		cloud: `{protected: false, status: active, visibility: private, owner: $member_project, tags: [$marker], os_hidden: false,
			architecture: null, os_distro: other, os_version: null, kernel_id: null, ramdisk_id: null, a/b~c: null, hw_disk_bus: ide}`,
	}, {
		properties: `{` + rawDisk + `, name: $stack-image, min_disk: 1, min_ram: 2, visibility: shared, members: [c]}`,
		cloud:      `{visibility: shared, owner: $project, os_distro: null}`,
		elsewhere:  map[string]string{"glance/images/$it/members": `[{member_id: c}]`},
	}}},
}
