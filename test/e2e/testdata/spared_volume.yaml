heat_template_version: 2021-04-16

parameters:
  policy: {type: string, default: Delete}
  server_policy: {type: string, default: Delete}
  release: {type: string, default: one}
  served: {type: boolean, default: true}
  failing: {type: boolean, default: false}
  foreign: {type: string, default: ""}

conditions:
  served: {get_param: served}
  failing: {get_param: failing}
  own: {equals: [{get_param: foreign}, ""]}

resources:
  data:
    type: OS::Cinder::Volume
    condition: own
    deletion_policy: {get_param: policy}
    properties: {name: data, size: 1}

  server:
    type: OS::Nova::Server
    condition: served
    deletion_policy: {get_param: server_policy}
    properties:
      flavor: t1
      image: cirros
      user_data: {get_param: release}
      networks: [{network: demo-net}]
      block_device_mapping_v2:
        - volume_id: {if: [own, {get_resource: data}, {get_param: foreign}]}
          boot_index: -1
          delete_on_termination: true

  failure:
    type: OS::Heat::TestResource
    condition: failing
    depends_on: server
    properties: {fail: true}
