package check

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// AWS is what some VPCs hold. Each map is by id.
type AWS struct {
	VPCs      map[string]*VPC
	Subnets   map[string]*Subnet
	Routes    map[string]Routes // by route table
	Groups    map[string]*SecurityGroup
	Instances map[string]*Instance // less those that are terminated, or about to be
}

// NewAWS returns a model with nothing in it.
func NewAWS() *AWS {
	return &AWS{map[string]*VPC{}, map[string]*Subnet{}, map[string]Routes{}, map[string]*SecurityGroup{}, map[string]*Instance{}}
}

// VPC is one VPC.
type VPC struct {
	MainTable       string
	InternetGateway bool // one is attached

	detached bool // it loses its gateway, so the routes to that lead nowhere
}

// Routes tells, for each destination, whether an internet gateway is its target.
type Routes map[string]bool

// Subnet is one subnet.
type Subnet struct {
	VPC     string
	Zone    string // "" if AWS is yet to choose it
	Table   string // "" for the VPC's main one
	Tags    Tags
	Free    int // addresses
	Outpost bool

	unborn bool // it has no id yet, by which to win a tie
	unsure bool // its tags or routes may turn out otherwise
}

// SecurityGroup is one security group.
type SecurityGroup struct {
	Tags    Tags
	Default bool
	Admits  []string // the groups that its rules let in

	unsure bool // its tags may turn out otherwise
}

// Instance is one instance or, in a plan, all that a scaling group will make.
type Instance struct {
	Subnets []string // that it may be in
	Groups  []string // of its first interface; "" for one that is not known yet
	Profile string
	Tags    Tags

	unsure bool // it may get more tags
}

// Tags are an object's tags.
type Tags map[string]string

const (
	clusterPrefix = "kubernetes.io/cluster/"
	legacyKey     = "KubernetesCluster"
	publicRole    = "kubernetes.io/role/elb"
	internalRole  = "kubernetes.io/role/internal-elb"

	// ScalingGroupKey is the tag by which AWS names the group that made an instance.
	ScalingGroupKey = "aws:autoscaling:groupName"
)

func (t Tags) has(key string) bool {
	_, found := t[key]
	return found
}

func (t Tags) clusterKeys() []string {
	return where(keys(t), func(key string) bool { return strings.HasPrefix(key, clusterPrefix) })
}

// clusters returns the ids that the tags give, in either form.
func (t Tags) clusters() []string {
	ids := []string{t[legacyKey]}
	for _, key := range t.clusterKeys() {
		ids = append(ids, strings.TrimPrefix(key, clusterPrefix))
	}
	return sorted(ids)
}

// clusterTags spells out the tags that name a cluster.
func (t Tags) clusterTags() []string {
	if t[legacyKey] == "" {
		return t.clusterKeys()
	}
	return append(t.clusterKeys(), legacyKey+"="+t[legacyKey])
}

func (t Tags) forKubernetes() bool {
	return len(t.clusters()) > 0 || t.has(publicRole) || t.has(internalRole)
}

// An ordinary zone is its region and a letter. Local and Wavelength Zones have longer names.
var ordinaryZone = regexp.MustCompile(`^([a-z]+-)+\d+[a-z]$`)

func (s *Subnet) atEdge() bool { return s.Zone != "" && !ordinaryZone.MatchString(s.Zone) }

func (a *AWS) table(subnet string) string {
	s := a.Subnets[subnet]
	return cmp.Or(s.Table, a.VPCs[s.VPC].MainTable)
}

// public is Kubernetes' test, in which a route's destination plays no part.
func (a *AWS) public(subnet string) bool {
	for _, toInternet := range a.Routes[a.table(subnet)] {
		if toInternet {
			return !a.VPCs[a.Subnets[subnet].VPC].detached
		}
	}
	return false
}

func (a *AWS) maker(id string) string {
	if instance := a.Instances[id]; instance != nil {
		return cmp.Or(instance.Tags[ScalingGroupKey], id)
	}
	return id
}

// site is one VPC under one set of rules.
type site struct {
	*AWS
	Options
	vpc                string
	subnets, instances []string
}

func (a *AWS) judge(options Options) (v verdict) {
	for _, vpc := range keys(a.VPCs) {
		s := &site{AWS: a, Options: options, vpc: vpc}
		s.subnets = where(keys(a.Subnets), func(id string) bool { return a.Subnets[id].VPC == vpc })
		s.instances = where(keys(a.Instances), func(id string) bool { return overlap(a.Instances[id].Subnets, s.subnets) })

		clusters, faults := s.clusters()
		v.faults = append(v.faults, faults...)
		for _, c := range clusters {
			v.faults = slices.Concat(v.faults, c.subnetFaults(), c.groupFaults())
			v.checked = append(v.checked, c.summary())
		}
		if len(clusters) == 0 {
			v.checked = append(v.checked, fmt.Sprintf(
				"%s has no cluster to judge, since no instance names one by a tag %sNAME. To judge it for one, give --cluster-name.", vpc, clusterPrefix))
		}
	}
	return v
}

// byCloudProvider is false for the AWS Load Balancer Controller.
func (s *site) byCloudProvider() bool { return s.Controller != LoadBalancerController }

// ReadAWS returns the VPCs that some objects are, or lie in. A clue is an
// object's id or a scaling group's name. One that leads nowhere is no error.
type ReadAWS func(ctx context.Context, clues []string) (*AWS, error)

// OnAWS returns a checker of VPCs.
func OnAWS(read ReadAWS, options Options) (*Checker, error) {
	if options.Controller == CloudProviderOpenStack {
		return nil, fmt.Errorf("%s does not run on AWS; choose %s or %s", options.Controller, CloudProviderAWS, LoadBalancerController)
	}
	return &Checker{read, options}, nil
}

func (read ReadAWS) read(ctx context.Context, clues []string, _ []Stack, _ []string) (model, error) {
	if len(clues) == 0 {
		return NewAWS(), nil
	}
	return read(ctx, clues)
}

var ec2ID = regexp.MustCompile(`^(vpc|subnet|sg|rtb|i)-[0-9a-f]{8,17}$`)

// KindOf returns what a clue's id starts with, such as "subnet", or "" for a scaling group's name.
func KindOf(clue string) string {
	if match := ec2ID.FindStringSubmatch(clue); match != nil {
		return match[1]
	}
	return ""
}

func (ReadAWS) clues(object Object) []string {
	texts := []string{object.ID}
	for leaf := range object.Inputs.Leaves() {
		texts = append(texts, strings.FieldsFunc(leaf.Str(), func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	ids := where(texts, ec2ID.MatchString)
	if object.Type == scalingGroupType {
		ids = append(ids, object.ID)
	}
	return ids
}
