heat_template_version: 2018-08-31
description: A server that can be replaced, and after it a second that can be sent to a full zone.

parameters:
  release: {type: string, default: one}
  ssh_port: {type: number, default: 22}
  second_zone: {type: string, default: ""}

conditions:
  has_second: {not: {equals: [{get_param: second_zone}, ""]}}

resources:
  key:
    type: OS::Nova::KeyPair
    properties: {name: halfway, save_private_key: true}
  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules: [{protocol: tcp, port_range_min: {get_param: ssh_port}, port_range_max: {get_param: ssh_port}}]
  port:
    type: OS::Neutron::Port
    properties: {network: demo-net, security_groups: [{get_resource: firewall}]}
  first:
    type: OS::Nova::Server
    properties:
      name: first
      flavor: t1
      image: cirros
      key_name: {get_resource: key}
      networks: [{port: {get_resource: port}}]
      user_data_format: RAW
      user_data: {get_param: release}
  second:
    type: OS::Nova::Server
    condition: has_second
    depends_on: first
    properties:
      name: second
      flavor: t1
      image: cirros
      availability_zone: {get_param: second_zone}
      networks: [{subnet: private-subnet}]
