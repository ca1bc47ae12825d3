heat_template_version: 2018-08-31
description: One server behind a firewall, on a network that exists.

# The defaults are the sandbox's. For your cloud, edit them, or give each with -p:
#   -p image=ubuntu-24.04 -p flavor=m1.medium -p network=private
# `openstack image list`, `flavor list` and `network list` show the choices.
parameters:
  image: {type: string, default: cirros}
  flavor: {type: string, default: m1.small}
  network: {type: string, default: demo-net}
  key_name:
    type: string
    default: ""
    description: A key pair in the cloud, to log in with.
  ssh_from:
    type: string
    default: 198.51.100.0/24
    description: The addresses that may reach SSH. The default is nobody's.

# `anneal types` lists the types, and `anneal types OS::Nova::Server` describes one.
resources:
  firewall:
    type: OS::Neutron::SecurityGroup
    properties:
      rules:
      - {protocol: tcp, port_range_min: 22, port_range_max: 22, remote_ip_prefix: {get_param: ssh_from}}

  port:
    type: OS::Neutron::Port
    properties:
      network: {get_param: network}
      security_groups: [{get_resource: firewall}] # a reference also sets the order

  server:
    type: OS::Nova::Server
    properties:
      name: {get_param: "OS::stack_name"}
      image: {get_param: image}
      flavor: {get_param: flavor}
      key_name: {get_param: key_name}
      networks: [{port: {get_resource: port}}]
      user_data_format: RAW

# `anneal output` prints these.
outputs:
  address:
    value: {get_attr: [port, fixed_ips, 0, ip_address]}
