heat_template_version: 2018-08-31
description: A new release replaces the server, which hands both its volumes to its successor.

parameters:
  release: {type: string, default: one}

resources:
  root:
    type: OS::Cinder::Volume
    properties: {size: 1, image: cirros}
  data:
    type: OS::Cinder::Volume
    properties: {size: 1}
  server:
    type: OS::Nova::Server
    properties:
      flavor: t1
      networks: [{allocate_network: none}]
      block_device_mapping_v2: [{volume_id: {get_resource: root}, delete_on_termination: true}]
      user_data_format: RAW
      user_data: {get_param: release}
      metadata: {release: {get_param: release}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties:
      instance_uuid: {get_resource: server}
      volume_id: {get_resource: data}
