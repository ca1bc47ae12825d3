package openstack

const (
	itsVolume     = "cinder/volumes/$it"
	theDisk       = "cinder/volumes/$disk"
	unpluggedHost = `{flavor: t1, image: cirros, networks: [{allocate_network: none}]}`
)

var (
	blankDisk = fixture{"Cinder::Volume", "disk", `{size: 1}`}
	diskHost  = fixture{"Nova::Server", "host", unpluggedHost}
)

var cinderScenarios = []scenario{
	{name: "minimal", typ: "Cinder::Volume", path: itsVolume, creates: "/volumes", replaced: `{size: 1, imageRef: cirros}`, lookalike: true, stages: []stage{{
		properties: `{size: 1}`,
		cloud:      `{name: $stack-it, description: null, size: 1, status: available, bootable: "false"}`,
		attributes: `{display_name: $stack-it, display_description: null, size: "1", snapshot_id: None, encrypted: "False", bootable: "false", metadata: "{}"}`,
	}}},
	{name: "full", typ: "Cinder::Volume", path: itsVolume, creates: "/volumes", stages: []stage{{
		properties: `{name: $stack-v, description: d, size: 1, image: cirros, availability_zone: nova, volume_type: __DEFAULT__,
			metadata: {text: x, number: 1}, read_only: true, multiattach: false}`,
		cloud: `{name: $stack-v, description: d, bootable: "true", volume_image_metadata: {image_id: $cirros}, availability_zone: nova,
			metadata: {text: x, number: "1", readonly: "True"}}`,
		attributes: `{display_description: d, volume_type: __DEFAULT__, metadata_values: {text: x}}`,
	}, {
		properties: `{name: $stack-w, description: e, size: 2, image: cirros, availability_zone: nova, metadata: {text: y}, read_only: false}`,
		cloud:      `{name: $stack-w, description: e, size: 2, status: available, volume_type: __DEFAULT__, metadata: {text: y, number: null, readonly: "False"}}`,
		attributes: `{size: "2"}`,
	}, {
		properties: `{size: 2, image: cirros, availability_zone: nova}`,
		cloud:      `{name: $stack-it, description: null, metadata: {text: null}}`,
	}}},
	{name: "copied", typ: "Cinder::Volume", path: itsVolume, creates: "/volumes", given: []fixture{blankDisk}, stages: []stage{{
		properties: `{source_volid: $disk}`, cloud: `{size: 1, source_volid: $disk}`, attributes: `{source_volid: $disk}`,
	}}},
	{name: "placed", typ: "Cinder::Volume", only: onLab, path: itsVolume, creates: "/volumes", given: []fixture{blankDisk}, stages: []stage{{
		properties: `{size: 1, scheduler_hints: {same_host: [$disk]}}`, cloud: `{status: available}`,
	}}},
	{
		name: "restored", typ: "Cinder::Volume", only: onLab, path: itsVolume, creates: "/volumes",
		given: []fixture{
			blankDisk, {"cinder/backups", "blank", `{backup: {volume_id: $disk}}`},
			{"Cinder::Volume", "system", `{size: 2, image: cirros}`}, {"cinder/backups", "bootable", `{backup: {volume_id: $system}}`},
		},
		stages: []stage{{
			properties: `{backup_id: $blank, description: d, metadata: {text: x}}`,
			cloud:      `{name: $stack-it, description: d, size: 1, metadata: {text: x, src_backup_id: $blank}}`,
		}, {
			properties: `{backup_id: $bootable, size: 2, description: d, metadata: {text: x}}`,
			cloud:      `{name: $stack-it, size: 2, bootable: "true", metadata: {text: x, src_backup_id: $bootable}}`, rewrites: true,
		}},
	},

	{
		name: "minimal", typ: "Cinder::VolumeAttachment", unmarked: true, path: "nova/servers/$host", creates: "/os-volume_attachments",
		given:  []fixture{blankDisk, diskHost},
		remove: [2]string{"DELETE nova/servers/$host/os-volume_attachments/$disk"}, gone: `{"os-extended-volumes:volumes_attached": []}`,
		replaced: `{instance_uuid: $host, volume_id: $disk, mountpoint: /dev/vdd}`, lookalike: true,
		stages: []stage{{
			properties: `{instance_uuid: $host, volume_id: $disk}`,
			cloud:      `{"os-extended-volumes:volumes_attached": [{id: $disk}]}`,
			elsewhere:  map[string]string{theDisk: `{status: in-use, attachments: [{server_id: $host}]}`}, attributes: `{show: {server_id: $host, volume_id: $disk}}`,
		}},
	},
	{
		name: "full", typ: "Cinder::VolumeAttachment", unmarked: true, path: theDisk, creates: "/os-volume_attachments",
		given: []fixture{blankDisk, diskHost}, gone: `{status: available, attachments: []}`,
		stages: []stage{{
			properties: `{instance_uuid: $host, volume_id: $disk, mountpoint: /dev/vdc}`,
			cloud:      `{attachments: [{server_id: $host, device: /dev/sdc}]}`,
		}},
	},
}
