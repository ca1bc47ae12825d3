// Package inventory lays a cluster's hosts out for Ansible. It knows no cloud, no
// state and no file: a Cluster goes in, and an Inventory comes out in any format.
package inventory

import "anneal/internal/value"

// Layout names the playbooks that an inventory is meant for.
type Layout string

// The layouts.
const (
	Kubespray  Layout = "kubespray"
	K3s        Layout = "k3s"
	OpenShift3 Layout = "openshift3"
	Roles      Layout = "roles" // a group for each role
)

// Layouts lists every layout.
var Layouts = []Layout{Kubespray, K3s, OpenShift3, Roles}

// The roles that layouts know. Any other becomes a group of its own name.
const (
	Master  = "master"
	Node    = "node"
	Etcd    = "etcd"
	Storage = "storage"
	Bastion = "bastion"
)

// Cluster is hosts with roles, and the one way to their API.
type Cluster struct {
	Layout   Layout
	Hosts    []Host // the first master first
	Endpoint Endpoint

	// The user's own variables, each a map or null. They beat what a layout derives.
	Vars     value.Value
	RoleVars value.Value // by role

	User       string // to log in as; "" leaves it to Ansible
	PrivateKey string // in OpenSSH's format, if anneal keeps it; no inventory holds it
	KeyFile    string // the path of the user's own private key, or ""
}

// Host is one machine that Ansible logs in to.
type Host struct {
	Name  string
	Roles []string
	Vars  value.Value // a map, or null

	Address string // for SSH: an IP address or a name
	Port    int    // for SSH; 0 is the default
	User    string // in place of the cluster's
	Via     string // the name of the host to jump through, or ""
	HostKey string // as in authorized_keys, or "" if the user's known_hosts is to tell
	Built   bool   // by anneal, which gave it the cluster's key

	IP       string // on its own interface, for services to bind to; "" if not known
	PublicIP string // leads to it, but is on none of its interfaces; "" if it has none
}

// EndpointKind says who provides the way to the API.
type EndpointKind string

// The kinds of endpoint.
const (
	NoEndpoint EndpointKind = ""
	Managed    EndpointKind = "managed"  // a load balancer that anneal built
	OnHost     EndpointKind = "host"     // one of the hosts, which a playbook sets up
	External   EndpointKind = "external" // a name that someone else serves; never an SSH host
)

// Endpoint is where the API is reached.
type Endpoint struct {
	Kind EndpointKind
	Host string // the name of the host, for OnHost
	Port int    // of the endpoint and of the API servers; never 0

	Address       string // an IP address or a name, for the cluster's own hosts; "" with no endpoint
	PublicAddress string // for those outside, or ""
	PublicName    string // a DNS name that the user keeps for those outside, or ""

	CertificateNames []string // more names and addresses for the API's certificate
}
