# The machines of a cluster, with their network, firewall and Ansible inventory.
# `anneal schema` describes every key.
anneal_cluster_version: 1

cloud: openstack              # or aws
image: cirros                 # the sandbox's; on your cloud, a name from `openstack image list`, or an AMI

ssh:                          # anneal makes a key and keeps it, unless you give public_key or key_name
  allow: [198.51.100.0/24]    # nobody's addresses: put those that you run Ansible from

network:
  cidr: 10.30.0.0/24          # or, for one that exists: name: demo-net

pools:
  control:
    count: 1
    roles: [master, etcd]
    constraints: mem=2G allocate-public-ip=true
  workers:                    # with no public address, they are reached through the first that has one
    count: 2
    roles: [node]
    constraints: mem=2G       # the smallest flavor that fits; or instance-type=NAME

inventory: kubespray          # or k3s, openshift3, roles
