heat_template_version: 2018-08-31
parameters:
  joined: {type: boolean, default: true}
conditions:
  joined: {get_param: joined}
resources:
  net: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.9.0.0/24}
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: ext-net}}
  joint:
    type: OS::Neutron::RouterInterface
    condition: joined
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
outputs:
  subnet: {value: {get_resource: subnet}}
