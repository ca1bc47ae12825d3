anneal_cluster_version: 1
cloud: aws
image: ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
ssh:
  user: ubuntu
  allow: [198.51.100.0/24]    # with no public_key or key_name, anneal makes a key and keeps it
network:
  cidr: 10.30.0.0/24          # or, for one that exists: name: vpc-0123456789abcdef0
pools:
  control:
    count: 3
    roles: [master, etcd]
    constraints: cores=1 mem=2G allocate-public-ip=true
  workers:
    count: 2
    roles: [node]
    constraints: mem=2G zones=us-east-1a,us-east-1b
    expose: [80/tcp, 443/tcp]
hosts:                        # machines that exist already
  nfs:
    address: 192.0.2.10
    roles: [storage]
api:
  port: 6443
  load_balancer: managed      # or, for one that someone else runs: hostname: api.example.test
inventory: kubespray          # or k3s, openshift3, roles
