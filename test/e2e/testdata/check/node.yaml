heat_template_version: 2018-08-31
parameters:
  subnet: {type: string}
  metadata: {type: json, default: {KubernetesCluster: prod}}
resources:
  node:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: t1
      metadata: {get_param: metadata}
      networks: [{subnet: {get_param: subnet}}]
