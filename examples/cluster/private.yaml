# k3s on a network that exists, behind a bastion, with disks that outlive their machines.
anneal_cluster_version: 1
cloud: openstack
image: Ubuntu 16.04 LTS
constraints: mem=2G
cloud_init:
  packages: [python3]
ssh:
  allow: [198.51.100.7]
  bastion: true
network:
  name: demo-net
pools:
  control:
    roles: [master]
    constraints: root-disk=2G root-disk-source=volume
  workers:
    count: 2
    roles: [node]
    anti_affinity: hard
    volumes:
      data: 1G
    cloud_init: |
      #!/bin/sh
      sysctl -w vm.max_map_count=262144
    vars:
      extra_agent_args: --node-label tier=storage
api:
  load_balancer: managed
  allow: [198.51.100.7]
  public_hostname: k3s.example.test
inventory: k3s
vars:
  k3s_version: v1.33.4+k3s1
