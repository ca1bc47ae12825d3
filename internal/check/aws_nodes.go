package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// No cloud says which instances are nodes. This file works that out from their
// tags and what they share, and judges the nodes themselves.

// cluster is the nodes of one VPC that go by one id.
type cluster struct {
	*site
	id    string
	nodes []string
}

// key stands for the cluster in every message. The bare id never does: where
// that is secret, only the whole key may be known to be.
func (c *cluster) key() string { return clusterPrefix + c.id }

// owns reports whether the controller takes tags for this cluster's.
func (c *cluster) owns(tags Tags) bool {
	return tags.has(c.key()) || c.byCloudProvider() && tags[legacyKey] == c.id
}

// clusters returns the VPC's clusters, and the faults in how their nodes are tagged.
func (s *site) clusters() (clusters []*cluster, faults []fault) {
	tagged := where(s.instances, func(id string) bool { return len(s.Instances[id].Tags.clusters()) > 0 })
	untagged := where(s.instances, func(id string) bool { return len(s.Instances[id].Tags.clusters()) == 0 && !s.Instances[id].unsure })
	switch {
	case s.ClusterName != "":
		return []*cluster{s.namedCluster(tagged, untagged)}, nil
	case len(tagged) == 0:
		return nil, s.namelessFaults(untagged)
	}

	clusters, faults = s.reconcile(alike(tagged, s.clusterOf))
	for _, c := range clusters {
		twins := where(untagged, c.hasTwin)
		untagged = where(untagged, func(id string) bool { return !slices.Contains(twins, id) })
		if len(twins) > 0 {
			faults = append(faults, c.twinFault(twins))
			c.nodes = append(c.nodes, twins...)
		}
	}
	if !s.byCloudProvider() { // which alone reads the instances' tags
		return clusters, nil
	}
	return clusters, append(s.ambiguityFaults(tagged), faults...)
}

// namedCluster is the cluster of a controller that is told its id, so that the nodes' tags need not agree with it.
func (s *site) namedCluster(tagged, untagged []string) *cluster {
	c := &cluster{site: s, id: string(s.ClusterName)}
	c.nodes = where(tagged, func(id string) bool { return slices.Contains(s.Instances[id].Tags.clusters(), c.id) })
	switch {
	case len(tagged) == 0:
		c.nodes = s.lessBastion(untagged)
	case len(c.nodes) == 0 && len(alike(tagged, s.clusterOf)) == 1:
		c.nodes = tagged
	}
	return c
}

// lessBastion leaves out an instance that stands alone in a public subnet.
func (s *site) lessBastion(instances []string) []string {
	if len(instances) == 1 && s.exposed(instances[0]) {
		return nil
	}
	return instances
}

func (s *site) exposed(instance string) bool { return every(s.Instances[instance].Subnets, s.public) }

// clusterOf takes, of several ids, the one that the rest of the VPC knows best.
func (s *site) clusterOf(instance string) string {
	return slices.MaxFunc(s.Instances[instance].Tags.clusters(), func(a, b string) int { return s.mentions(a) - s.mentions(b) })
}

// mentions counts the subnets and security groups that are tagged for a cluster.
func (s *site) mentions(id string) int {
	names := func(tags Tags) bool { return slices.Contains(tags.clusters(), id) }
	return len(where(s.subnets, func(subnet string) bool { return names(s.Subnets[subnet].Tags) })) +
		len(where(keys(s.Groups), func(group string) bool { return names(s.Groups[group].Tags) }))
}

// reconcile tells clusters that share the VPC from one whose nodes disagree: an id
// is a slip if only instances bear it, and they work together with another's.
func (s *site) reconcile(byID [][]string) (clusters []*cluster, faults []fault) {
	slices.SortStableFunc(byID, func(a, b []string) int {
		return cmp.Or(s.mentions(s.clusterOf(b[0]))-s.mentions(s.clusterOf(a[0])), len(b)-len(a))
	})
	for _, nodes := range byID {
		c := &cluster{s, s.clusterOf(nodes[0]), nodes}
		i := slices.IndexFunc(clusters, c.worksWith)
		if i < 0 || s.mentions(c.id) > 0 {
			clusters = append(clusters, c)
			continue
		}
		main := clusters[i]
		faults = append(faults, fault{
			rule: "node-tags", topic: c.id, objects: slices.Concat(nodes, main.nodes), nodes: slices.Concat(nodes, main.nodes), extent: nodes,
			effect: "The cloud provider will take these nodes for two clusters, and a load balancer will miss some of them",
			cause: fmt.Sprintf("%s tagged %s, but %s tagged %s, though their security groups or instance profile join them",
				are(nodes), c.nodeTag(), are(main.nodes), main.nodeTag()),
			fix: "give them all one key; or, if they are two clusters, tag a subnet or security group of each with its own",
		})
		main.nodes = slices.Concat(main.nodes, nodes)
	}
	return clusters, faults
}

// nodeTag is the tag by which the nodes name the cluster.
func (c *cluster) nodeTag() string {
	if len(c.nodes) > 0 && !c.Instances[c.nodes[0]].Tags.has(c.key()) && c.Instances[c.nodes[0]].Tags[legacyKey] == c.id {
		return legacyKey + "=" + c.id
	}
	return c.key()
}

func (c *cluster) worksWith(other *cluster) bool {
	ours, theirs := c.gear(), other.gear()
	return overlap(ours.profiles, theirs.profiles) || overlap(ours.groupSets, theirs.groupSets) ||
		overlap(ours.admitted, theirs.groups) || overlap(theirs.admitted, ours.groups)
}

// gear is what a cluster's nodes are fitted with.
type gear struct{ profiles, groupSets, groups, admitted []string }

func (c *cluster) gear() (g gear) {
	for _, node := range c.nodes {
		groups := c.chosenGroups(node)
		g.profiles, g.groupSets = append(g.profiles, c.Instances[node].Profile), append(g.groupSets, strings.Join(groups, " "))
		g.groups = append(g.groups, groups...)
	}
	for _, group := range sorted(g.groups) {
		g.admitted = append(g.admitted, c.Groups[group].Admits...)
	}
	return gear{sorted(g.profiles), sorted(g.groupSets), sorted(g.groups), sorted(g.admitted)}
}

// chosenGroups leaves out the VPC's default group, which strangers share too.
func (s *site) chosenGroups(instance string) []string {
	return sorted(where(s.Instances[instance].Groups, func(id string) bool { return s.Groups[id] != nil && !s.Groups[id].Default }))
}

// hasTwin reports whether an instance is fitted just as a node is. A bastion may borrow
// the nodes' groups, so in a public subnet it takes their profile too.
func (c *cluster) hasTwin(id string) bool {
	instance, groups := c.Instances[id], c.chosenGroups(id)
	if len(groups) == 0 || instance.Profile == "" && c.exposed(id) {
		return false
	}
	return slices.ContainsFunc(c.nodes, func(node string) bool {
		return c.Instances[node].Profile == instance.Profile && slices.Equal(c.chosenGroups(node), groups)
	})
}

func (c *cluster) twinFault(twins []string) fault {
	return fault{
		rule: "node-tags", objects: twins, nodes: slices.Concat(twins, c.nodes), extent: twins,
		effect: fmt.Sprintf("The cloud provider will not start on %s, nor count %s among the nodes", some(twins), agree(twins, "it", "them")),
		cause: fmt.Sprintf("%s the security groups and instance profile of the nodes that are tagged %s, but no cluster tag",
			have(twins), c.nodeTag()),
		fix: fmt.Sprintf("tag %s %s=owned", some(twins), c.key()),
	}
}

// namelessFaults is for a VPC in which no instance names a cluster. Those that
// stand in a place that is tagged for Kubernetes are taken to be its nodes.
func (s *site) namelessFaults(untagged []string) []fault {
	if !s.byCloudProvider() || len(untagged) < len(s.instances) {
		return nil
	}
	var signs []string
	nodes := s.lessBastion(where(untagged, func(id string) bool {
		around := where(s.surroundings(id), Tags.forKubernetes)
		for _, tags := range around {
			signs = append(signs, tags.clusterKeys()...)
		}
		return len(around) > 0
	}))
	if len(nodes) == 0 {
		return nil
	}
	key, sign := clusterPrefix+"NAME", "for Kubernetes"
	if signs = sorted(signs); len(signs) > 0 {
		sign = all(signs)
	}
	if len(signs) == 1 {
		key = signs[0]
	}
	return []fault{{
		rule: "node-tags", objects: nodes, nodes: nodes, extent: nodes, presumed: true,
		effect: "The cloud provider will not start, so every " + pending,
		cause: fmt.Sprintf("it reads the cluster's id from its instance's tags, and %s no cluster tag, though %s subnets or security groups are tagged %s",
			have(nodes), agree(nodes, "its", "their"), sign),
		fix: fmt.Sprintf("tag every node %s=owned; or, if the cloud config sets the id, give it with --cluster-name", key),
	}}
}

// surroundings returns the tags of an instance's subnets and security groups.
func (s *site) surroundings(instance string) (tags []Tags) {
	for _, subnet := range s.Instances[instance].Subnets {
		tags = append(tags, s.Subnets[subnet].Tags)
	}
	for _, group := range s.chosenGroups(instance) {
		tags = append(tags, s.Groups[group].Tags)
	}
	return tags
}

func (s *site) ambiguityFaults(tagged []string) (faults []fault) {
	tagsOf := func(id string) string { return all(s.Instances[id].Tags.clusterTags()) }
	for _, nodes := range alike(where(tagged, func(id string) bool { return len(s.Instances[id].Tags.clusters()) > 1 }), tagsOf) {
		faults = append(faults, fault{
			rule: "node-tags", topic: tagsOf(nodes[0]), objects: nodes, nodes: nodes, extent: nodes,
			effect: fmt.Sprintf("The cloud provider will not start on %s, so a %s", some(nodes), pending),
			cause:  fmt.Sprintf("it reads one cluster's id from its instance's tags, but %s tagged %s", are(nodes), tagsOf(nodes[0])),
			fix:    "keep only the tag of the cluster that the node belongs to",
		})
	}
	return faults
}

// groupFaults holds each node to the rule that the controller can tell which one of its groups to open.
func (c *cluster) groupFaults() (faults []fault) {
	groupsOf := func(node string) []string { return sorted(c.Instances[node].Groups) }
	known := func(id string) bool { return c.Groups[id] != nil && !c.Groups[id].unsure }
	judged := where(c.nodes, func(node string) bool { return len(groupsOf(node)) > 1 && every(c.Instances[node].Groups, known) })
	for _, nodes := range alike(judged, func(node string) string { return all(groupsOf(node)) }) {
		groups := groupsOf(nodes[0])
		ours := where(groups, func(id string) bool { return c.owns(c.Groups[id].Tags) })
		f := fault{
			rule: "security-groups", topic: c.id, objects: slices.Concat(nodes, groups), nodes: c.nodes, extent: nodes,
			effect: "Every " + pending + ", since the controller cannot tell which of a node's security groups to open",
		}
		if !c.byCloudProvider() {
			f.effect = "A load balancer will not reach its targets, since the controller cannot tell which of a node's security groups to open"
		}
		switch len(ours) {
		case 1:
			continue
		case 0:
			f.cause = fmt.Sprintf("%s the groups %s, and none is tagged %s%s", have(nodes), all(groups), c.key(), c.otherKeysOn(groups))
			f.fix = fmt.Sprintf("tag exactly one of them %s=owned, or leave %s with one group", c.key(), agree(nodes, "the instance", "the instances"))
		default:
			f.cause = fmt.Sprintf("%s the groups %s, which are each tagged %s", have(nodes), all(ours), c.key())
			f.fix = "keep that tag on only one of them; a tag on a whole stack reaches every group in it"
		}
		faults = append(faults, f)
	}
	return faults
}

func (c *cluster) otherKeysOn(groups []string) string {
	var others []string
	for _, id := range groups {
		others = append(others, c.Groups[id].Tags.clusterTags()...)
	}
	if len(others) == 0 {
		return ""
	}
	return ", only " + all(sorted(others))
}
