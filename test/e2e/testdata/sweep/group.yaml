heat_template_version: 2018-08-31
description: A new release replaces the members one at a time, while a temporary one stands in.

parameters:
  release: {type: string, default: one}

resources:
  group:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 2
      max_size: 2
      rolling_updates: {max_batch_size: 1, min_in_service: 2}
      resource:
        type: OS::Nova::Server
        properties:
          flavor: t1
          image: cirros
          networks: [{allocate_network: none}]
          user_data_format: RAW
          user_data: {get_param: release}
          metadata: {release: {get_param: release}}
