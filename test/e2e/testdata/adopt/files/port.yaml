heat_template_version: 2018-08-31

resources:
  port:
    type: OS::Neutron::Port
    properties: {network: demo-net}

outputs:
  id: {value: {get_resource: port}}
