package template

// Fact is a kind of question that a provider answers about a subject, which is a string.
type Fact string

// The facts that CloudFormation's functions need.
const (
	Zones      Fact = "zones"      // of a region, or for "" the current one: a list of names
	Setting    Fact = "setting"    // in the cloud's parameter store, as NAME or NAME:VERSION: a string, or for a list a list; secret if stored so
	IDs        Fact = "ids"        // of all objects of a Lookup's kind: a list
	Properties Fact = "properties" // of the object with an id: a map, as the language's rules see it
)

// The facts that machines are chosen and placed by. Each answer is a list of the
// struct that is named, as value.Encode gives it. No match is an empty list.
const (
	Flavors          Fact = "flavors"           // Flavor: all that can be used, the better of two equal sizes first
	Images           Fact = "images"            // Image: those that can boot and that the subject names
	Networks         Fact = "networks"          // Network: those with this name or id
	ExternalNetworks Fact = "external networks" // Network, with no subnets: all that give public addresses
	PublicAddresses  Fact = "public addresses"  // PublicAddress: the project's own with this address or id
)

// Stored is answered from the state, as the run found it. Its subject is an address,
// in which * stands for any one name. Its answer lists the properties of the objects
// there, newest first, less those that the cloud no longer has.
const Stored Fact = "stored"

// Flavor is a size of machine.
type Flavor struct {
	ID            string   `json:"id"`
	Name          string   `json:"name"`
	Cores         int64    `json:"cores"`
	MemoryMiB     int64    `json:"memory_mib"`
	DiskGiB       int64    `json:"disk_gib"`      // of the root disk that comes with it; 0 is none
	Architectures []string `json:"architectures"` // spelt as Image's; none means any
	Special       bool     `json:"special"`       // it has GPUs, is outdated or the like, so it is used only by name
}

// Image is what a machine boots.
type Image struct {
	ID           string `json:"id"`
	Name         string `json:"name"`
	Architecture string `json:"architecture"` // amd64, arm64, ppc64el, s390x or riscv64; "" if the cloud does not say
	MinMemoryMiB int64  `json:"min_memory_mib"`
	MinDiskGiB   int64  `json:"min_disk_gib"` // the least that it fits on
	RootDevice   string `json:"root_device"`  // on AWS
}

// Network is a Neutron network or a VPC.
type Network struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	Default    bool     `json:"default"`     // the cloud's own choice among external networks
	NoFirewall bool     `json:"no_firewall"` // its ports take no security groups
	Subnets    []Subnet `json:"subnets"`     // those for IPv4, in a lasting order
}

// Subnet is a range of a network.
type Subnet struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	CIDR     string `json:"cidr"`
	Zone     string `json:"zone"`     // on AWS
	Public   bool   `json:"public"`   // on AWS: it has a route to an internet gateway
	External string `json:"external"` // on OpenStack: the id of its router's gateway network, if that can be seen
}

// PublicAddress is a floating or elastic IP.
type PublicAddress struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	Holder  string `json:"holder"` // the id of the port, instance or interface that it leads to, or ""
}
