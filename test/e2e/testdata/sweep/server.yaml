heat_template_version: 2018-08-31
description: A new release replaces the server, which hands its fixed address to its successor.

parameters:
  release: {type: string, default: one}

resources:
  key:
    type: OS::Nova::KeyPair
    properties: {name: swept}
  server:
    type: OS::Nova::Server
    properties:
      flavor: t1
      image: cirros
      key_name: {get_resource: key}
      networks: [{subnet: private-subnet, fixed_ip: 10.0.200.5}]
      user_data_format: RAW
      user_data: {get_param: release}
      metadata: {release: {get_param: release}}
