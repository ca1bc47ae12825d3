anneal_cluster_version: 1
cloud: openstack
image: cirros
ssh: {allow: [198.51.100.7]}
pools:
  control:
    roles: [master]
    constraints: zones=az2 allocate-public-ip=true
    anti_affinity: soft
