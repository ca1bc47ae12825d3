heat_template_version: 2018-08-31
description: Two kinds of group, to be scaled.

resources:
  web:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def:
        type: OS::Nova::Server
        properties: {name: web-%index%, flavor: t1, image: cirros, networks: [{network: demo-net}]}
  workers:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 1
      max_size: 3
      resource:
        type: OS::Nova::Server
        properties: {name: worker, flavor: t1, image: cirros, networks: [{network: demo-net}]}
