heat_template_version: 2018-08-31

resources:
  firewall:
    type: OS::Neutron::SecurityGroup
    properties: {rules: [{protocol: icmp}]}
  rule:
    type: OS::Neutron::SecurityGroupRule
    properties: {security_group: {get_resource: firewall}, protocol: udp}
  port:
    type: OS::Neutron::Port
    properties: {network: demo-net, security_groups: [{get_resource: firewall}], tags: [swept]}
  address:
    type: OS::Neutron::FloatingIP
    properties: {floating_network: ext-net}
  association:
    type: OS::Neutron::FloatingIPAssociation
    properties: {floatingip_id: {get_resource: address}, port_id: {get_resource: port}}
