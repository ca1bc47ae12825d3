package check

import (
	"fmt"
	"slices"
	"strings"

	"anneal/internal/words"
)

// neededAddresses is how many must be free in each subnet of a load balancer.
const neededAddresses = 8

// placement is how the controller chooses the subnets for one kind of load balancer.
type placement struct {
	*cluster
	internal bool
}

func (p placement) kind() string {
	if p.internal {
		return "internal"
	}
	return "internet-facing"
}

func (p placement) role() string {
	if p.internal {
		return internalRole
	}
	return publicRole
}

// placements returns the kinds of load balancer that the cluster should be able to have.
func (c *cluster) placements() []placement {
	if c.InternalOnly || c.privateByDesign() {
		return []placement{{c, true}}
	}
	return []placement{{c, false}, {c, true}}
}

// privateByDesign holds for a VPC that has no way in from the internet, and whose tags ask for none.
func (c *cluster) privateByDesign() bool {
	return !c.VPCs[c.vpc].InternetGateway &&
		slices.ContainsFunc(c.subnets, func(id string) bool { return c.Subnets[id].Tags.has(internalRole) }) &&
		!slices.ContainsFunc(c.subnets, func(id string) bool { return c.public(id) || c.Subnets[id].Tags.has(publicRole) })
}

func (c *cluster) subnetFaults() (faults []fault) {
	if slices.ContainsFunc(c.subnets, func(id string) bool { return c.Subnets[id].unsure }) {
		return nil
	}
	var chosen []string
	for i, p := range c.placements() {
		// The cloud provider lets an internal load balancer use any subnet that a public one can.
		if i == 0 || !c.byCloudProvider() {
			faults = append(faults, p.coverageFaults()...)
		}
		faults = append(faults, p.choiceFaults()...)
		chosen = append(chosen, p.surelyChosen(c.full)...)
	}
	if full := sorted(chosen); len(full) > 0 { // only the cloud provider chooses such a subnet
		faults = append(faults, fault{
			rule: "free-addresses", topic: c.id, objects: slices.Concat(full, c.nodes), nodes: c.nodes, extent: full,
			effect: "AWS will refuse the load balancer, so a " + pending,
			cause:  fmt.Sprintf("it needs %d free addresses in each subnet, but %s fewer, and the cloud provider chooses without counting", neededAddresses, have(full)),
			fix:    fmt.Sprintf("free some addresses, or put the tag %s or %s on a larger subnet of that zone instead", publicRole, internalRole),
		})
	}
	return faults
}

func (c *cluster) full(subnet string) bool { return c.Subnets[subnet].Free < neededAddresses }

// objection is why a controller passes a subnet over. It follows "is" or "are".
type objection struct {
	why string
	fix func(subnets string) string
}

// tagObjection says what the controller has against a subnet's cluster tags, if anything.
func (c *cluster) tagObjection(subnet string) []objection {
	tags, source := c.Subnets[subnet].Tags, "the nodes are tagged "+c.nodeTag()
	fix := func(subnets string) string { return fmt.Sprintf("tag %s %s=shared", subnets, c.key()) }
	if c.ClusterName != "" {
		source = "the cluster's name calls for " + c.key()
	} else if others := tags.clusterKeys(); len(others) == 1 && c.mayBeMisnamed(others[0]) {
		fix = func(subnets string) string {
			return fmt.Sprintf("tag %s %s=shared, or change the nodes' key to %s", subnets, c.key(), others[0])
		}
	}
	switch old := c.byCloudProvider() && c.Version.before(untaggedSubnetsSince); {
	case c.owns(tags):
		return nil
	case len(tags.clusterKeys()) > 0 || old && len(tags.clusters()) > 0:
		return []objection{{fmt.Sprintf("tagged %s, while %s", all(tags.clusterTags()), source), fix}}
	case old:
		return []objection{{fmt.Sprintf("without a cluster tag, which Kubernetes before 1.21 demands, while %s", source), fix}}
	default:
		return nil
	}
}

// mayBeMisnamed reports whether another key could be the cluster's true one: no
// instance has it, and the cluster's own is on nothing else.
func (c *cluster) mayBeMisnamed(key string) bool {
	return c.mentions(c.id) == 0 && !slices.ContainsFunc(c.instances, func(id string) bool { return c.Instances[id].Tags.has(key) })
}

// hasRole differs by controller: the cloud provider takes any value.
func (p placement) hasRole(subnet string) bool {
	text, tagged := p.Subnets[subnet].Tags[p.role()]
	return tagged && (p.byCloudProvider() || text == "" || text == "1")
}

// suits reports whether a subnet is of the sort that this kind of load balancer goes in.
func (p placement) suits(subnet string) bool {
	if p.byCloudProvider() {
		return !p.Subnets[subnet].atEdge() && (p.internal || p.public(subnet))
	}
	return p.hasRole(subnet) || p.public(subnet) != p.internal
}

func (p placement) objections(subnet string) []objection {
	objections := p.tagObjection(subnet)
	if p.byCloudProvider() {
		return objections
	}
	if !p.hasRole(subnet) && slices.ContainsFunc(p.subnets, p.hasRole) {
		objections = append(objections, objection{
			fmt.Sprintf("without the tag %s=1, which the controller demands since %s it", p.role(), have(where(p.subnets, p.hasRole))),
			func(subnets string) string { return fmt.Sprintf("tag %s %s=1", subnets, p.role()) },
		})
	}
	if p.full(subnet) {
		objections = append(objections, objection{
			fmt.Sprintf("short of the %d free addresses that the controller demands", neededAddresses),
			func(subnets string) string { return "free some addresses in " + subnets + " or add a larger subnet" },
		})
	}
	return objections
}

func (p placement) usable() []string {
	return where(p.subnets, func(id string) bool { return p.suits(id) && len(p.objections(id)) == 0 })
}

// surelyChosen returns the subnets that win their zone and of which something holds.
// A tie goes to the lowest id, so until the ids are known it must hold of all that tie.
func (p placement) surelyChosen(holds func(subnet string) bool) (chosen []string) {
	usable := p.usable()
	if len(usable) > 1 && slices.ContainsFunc(usable, p.zoneless) {
		return nil
	}
	for _, rivals := range alike(usable, func(id string) string { return "in " + p.Subnets[id].Zone }) {
		for _, prefers := range p.preferences() {
			if preferred := where(rivals, prefers); len(preferred) > 0 {
				rivals = preferred
			}
		}
		if !slices.ContainsFunc(rivals, func(id string) bool { return p.Subnets[id].unborn }) {
			rivals = rivals[:1]
		}
		if every(rivals, holds) {
			chosen = append(chosen, rivals...)
		}
	}
	return chosen
}

func (p placement) preferences() []func(subnet string) bool {
	return []func(string) bool{p.hasRole, func(id string) bool { return p.owns(p.Subnets[id].Tags) }}
}

func (s *site) zoneless(subnet string) bool { return s.Subnets[subnet].Zone == "" }

func (s *site) zonesOf(subnets []string) (zones []string) {
	for _, id := range subnets {
		zones = append(zones, s.Subnets[id].Zone)
	}
	return sorted(zones)
}

// choiceFaults reports what is wrong with the subnets that the AWS Load Balancer
// Controller chooses. The cloud provider never chooses such ones.
func (p placement) choiceFaults() (faults []fault) {
	if p.byCloudProvider() {
		return nil
	}
	if closed := p.surelyChosen(func(id string) bool { return !p.public(id) }); !p.internal && len(closed) > 0 {
		faults = append(faults, fault{
			rule: "role-tags", topic: p.id, objects: slices.Concat(closed, p.nodes), nodes: p.nodes, extent: closed,
			effect: "An internet-facing load balancer will not be reachable in " + some(closed),
			cause: fmt.Sprintf("%s tagged %s, which the controller trusts, but %s no route to an internet gateway",
				are(closed), publicRole, agree(closed, "has", "have")),
			fix: "move that tag to public subnets, or add the route",
		})
	}
	remote := func(id string) bool { return p.Subnets[id].atEdge() || p.Subnets[id].Outpost }
	far, near := p.surelyChosen(remote), p.surelyChosen(func(id string) bool { return !remote(id) })
	if len(far) > 0 && len(near) > 0 {
		faults = append(faults, fault{
			rule: "zone-kinds", topic: p.id + " " + p.kind(), objects: slices.Concat(far, p.nodes), nodes: p.nodes, extent: far,
			effect: fmt.Sprintf("An %s %s", p.kind(), pending),
			cause: fmt.Sprintf("the controller needs subnets of one kind, but of those that it chooses %s in a Local Zone, a Wavelength Zone or an Outpost, and %s not",
				are(far), are(near)),
			fix: fmt.Sprintf("put the tag %s=1 on the subnets of ordinary zones, and on no others", p.role()),
		})
	}
	return faults
}

func (c *cluster) summary() string {
	rules := "the AWS Load Balancer Controller"
	if c.byCloudProvider() {
		rules = strings.TrimSpace(string(CloudProviderAWS) + " " + c.Version.String())
	}
	var kinds []string
	for _, p := range c.placements() {
		kinds = append(kinds, p.kind())
	}
	nodes := words.Count(len(c.nodes), "node")
	if zones := c.zonesOf(c.homes()); len(zones) > 0 {
		nodes += " in " + all(zones)
	}
	text := fmt.Sprintf("Checked %s for the %s load balancers of %s, by the rules of %s: %s, and %s.",
		c.vpc, all(kinds), c.nodeTag(), rules, words.Count(len(c.subnets), "subnet"), nodes)
	if c.privateByDesign() {
		text += " The VPC has no internet gateway, and is taken to be private by design."
	}
	return text
}
