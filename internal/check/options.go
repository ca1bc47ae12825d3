package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Options choose the rules. The zero Options are today's cloud provider.
type Options struct {
	Controller Controller
	Version    Version

	// ClusterName is the id that the controller is configured with. Without
	// one it comes from the instances' tags.
	ClusterName ClusterName

	// InternalOnly is set for a cluster that is to have no internet-facing load balancer.
	InternalOnly bool
}

// Controller is what makes a Service's load balancer. Like Version and ClusterName, it is a flag's value.
type Controller string

// The controllers.
const (
	CloudProviderAWS       Controller = "cloud-provider-aws"
	LoadBalancerController Controller = "aws-load-balancer-controller"
	CloudProviderOpenStack Controller = "cloud-provider-openstack"
)

// Controllers are the names that Set takes.
var Controllers = []string{string(CloudProviderAWS), string(LoadBalancerController), string(CloudProviderOpenStack)}

func (c *Controller) String() string { return string(*c) }

// Type names the value in a command's help.
func (*Controller) Type() string { return "name" }

// Set refuses a controller whose rules are not known.
func (c *Controller) Set(name string) error {
	if !slices.Contains(Controllers, name) {
		return errors.New("choose from " + strings.Join(Controllers, ", "))
	}
	*c = Controller(name)
	return nil
}

// Version is the N of Kubernetes 1.N, and 0 for today's.
type Version int

// untaggedSubnetsSince is when the cloud provider began to use subnets that have no cluster's tag.
const untaggedSubnetsSince Version = 21

var versionPattern = regexp.MustCompile(`^v?1\.([1-9]\d{0,2})(\.\d+([-+].+)?)?$`)

func (v *Version) String() string {
	if *v == 0 {
		return ""
	}
	return fmt.Sprintf("1.%d", *v)
}

// Type names the value in a command's help.
func (*Version) Type() string { return "version" }

// Set reads a version as people and kubectl write it.
func (v *Version) Set(text string) error {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return errors.New("give Kubernetes' own version, such as 1.20 or v1.31.2")
	}
	minor, err := strconv.Atoi(match[1])
	*v = Version(minor)
	return err
}

func (v Version) before(other Version) bool { return v != 0 && v < other }

// ClusterName is a cluster's id: what follows kubernetes.io/cluster/ in its tag.
type ClusterName string

func (n *ClusterName) String() string { return string(*n) }

// Type names the value in a command's help.
func (*ClusterName) Type() string { return "name" }

// Set refuses what would match no tag by mistake.
func (n *ClusterName) Set(name string) error {
	if name == "" || name != strings.TrimSpace(name) || strings.HasPrefix(name, clusterPrefix) {
		return errors.New("give only what follows " + clusterPrefix + " in the cluster's tag")
	}
	*n = ClusterName(name)
	return nil
}

// given reports whether the user has said anything, and so that there is a cluster.
func (o Options) given() bool { return o != Options{} }
