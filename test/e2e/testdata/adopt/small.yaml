heat_template_version: 2018-08-31
description: Few objects, at three depths, with a group that an alarm could scale.

parameters:
  range: {type: string, default: 10.30.0.0/24}
  broken: {type: boolean, default: false}

resources:
  network:
    type: OS::Neutron::Net
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: network}, cidr: {get_param: range}}
  last:
    type: OS::Heat::TestResource
    properties: {value: {get_resource: subnet}, fail: {get_param: broken}}
  group:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 1
      max_size: 3
      resource: {type: files/port.yaml}
  grow:
    type: OS::Heat::ScalingPolicy
    properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}
