# Machines that exist already, behind a load balancer that someone else runs. No cloud is needed:
#   anneal inventory -t hosts.yaml
anneal_cluster_version: 1
ssh:
  user: admin
hosts:
  gate: {address: 192.0.2.1, roles: [bastion]}
  m1: {address: 10.0.0.11, via: gate, roles: [master, etcd]}
  m2: {address: 10.0.0.12, via: gate, roles: [master, etcd]}
  m3: {address: 10.0.0.13, via: gate, roles: [master, etcd]}
  w1: {address: 10.0.0.21, via: gate, roles: [node]}
api:
  hostname: api.example.test
inventory: kubespray
