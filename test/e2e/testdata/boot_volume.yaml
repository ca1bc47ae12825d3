heat_template_version: 2018-08-31

parameters:
  release: {type: string, default: one}
  zone: {type: string, default: nova}
  disposable: {type: boolean}

resources:
  root:
    type: OS::Cinder::Volume
    properties: {name: root, size: 1, image: cirros}

  server:
    type: OS::Nova::Server
    properties:
      name: server
      flavor: t1
      availability_zone: {get_param: zone}
      networks: [{network: demo-net}]
      user_data: {get_param: release}
      block_device_mapping_v2:
        - volume_id: {get_resource: root}
          delete_on_termination: {get_param: disposable}
