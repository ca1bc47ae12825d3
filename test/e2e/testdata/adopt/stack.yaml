heat_template_version: 2018-08-31
description: What Heat keeps in its own database, and what it knows by ids of its own.

parameters:
  password: {type: string, hidden: true}
  count: {type: number, default: 2}
  retired: {type: comma_delimited_list, default: []}

resources:
  key:
    type: OS::Nova::KeyPair
    properties: {name: adopted, public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA}
  token:
    type: OS::Heat::RandomString
  handle:
    type: OS::Heat::WaitConditionHandle
  boot:
    type: OS::Heat::SoftwareConfig
    properties:
      config:
        str_replace:
          template: {get_file: files/boot.txt}
          params: {PASSWORD: {get_param: password}, TOKEN: {get_resource: token}, REPORT: {get_attr: [handle, curl_cli]}}
  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules: [{protocol: tcp, port_range_min: 22, port_range_max: 22}, {remote_mode: remote_group_id}]
  server:
    type: OS::Nova::Server
    metadata: {role: first}
    properties:
      flavor: m1.tiny
      image: cirros
      availability_zone: nova
      key_name: {get_resource: key}
      networks: [{subnet: private-subnet}]
      security_groups: [{get_resource: firewall}]
      user_data_format: SOFTWARE_CONFIG
      user_data: {get_resource: boot}
  address:
    type: OS::Neutron::FloatingIP
    properties: {floating_network: ext-net}
  association:
    type: OS::Neutron::FloatingIPAssociation
    properties:
      floatingip_id: {get_resource: address}
      port_id: {get_attr: [server, addresses, demo-net, 0, port]}
  volume:
    type: OS::Cinder::Volume
    properties: {size: 1}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {volume_id: {get_resource: volume}, instance_uuid: {get_resource: server}}
  farewell:
    type: OS::Heat::SoftwareDeployment
    properties: {server: {get_resource: server}, config: {get_resource: boot}, signal_transport: NO_SIGNAL, actions: [CREATE, UPDATE, DELETE]}
  ports:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      removal_policies: [{resource_list: {get_param: retired}}]
      resource_def: {type: files/port.yaml}
  apart:
    type: OS::Heat::Stack
    properties:
      template: {get_file: files/port.yaml}

outputs:
  token: {value: {get_attr: [token, value]}}
  key: {value: {get_attr: [key, public_key]}}
  ports: {value: {get_attr: [ports, attributes, id]}}
  id: {value: {get_param: "OS::stack_id"}}
