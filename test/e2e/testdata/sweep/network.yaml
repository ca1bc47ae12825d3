heat_template_version: 2018-08-31

resources:
  network: {type: OS::Neutron::Net}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: network}, cidr: 10.30.0.0/24}
  router:
    type: OS::Neutron::Router
    properties: {external_gateway_info: {network: ext-net}}
  interface:
    type: OS::Neutron::RouterInterface
    properties: {router: {get_resource: router}, subnet: {get_resource: subnet}}
