package check

import (
	"fmt"
	"slices"
	"strings"
)

// homes returns the nodes' subnets, less those at the edge, which no load balancer of the region is meant to serve.
func (c *cluster) homes() (subnets []string) {
	for _, node := range c.nodes {
		subnets = append(subnets, c.Instances[node].Subnets...)
	}
	return where(sorted(subnets), func(id string) bool { return !c.Subnets[id].atEdge() })
}

// coverageFaults reports a load balancer that gets no subnet, or none in a zone that has nodes.
func (p placement) coverageFaults() []fault {
	usable, homes := p.usable(), p.homes()
	zones := where(p.zonesOf(homes), func(zone string) bool { return !slices.Contains(p.zonesOf(usable), zone) })
	f := fault{rule: "subnets", topic: p.id + " " + p.kind(), nodes: p.nodes, extent: zones}

	// With no subnet of the cluster's at all, the cloud provider takes the one that it runs in.
	fallsBack := p.byCloudProvider() && len(homes) > 0 && every(p.subnets, func(id string) bool { return len(p.tagObjection(id)) > 0 })
	switch {
	case fallsBack && every(homes, p.suits):
		if len(zones) < 2 {
			return nil
		}
		f.effect = fmt.Sprintf("An %s load balancer will get only the subnet that the controller runs in, and send nothing to the nodes in other zones", p.kind())
	case len(usable) == 0:
		f.effect = fmt.Sprintf("An %s %s, with no subnet for its load balancer", p.kind(), pending)
		f.extent = append(slices.Clip(zones), "anywhere")
	case len(zones) == 0 || slices.ContainsFunc(usable, p.zoneless):
		return nil
	default:
		f.effect = fmt.Sprintf("An %s load balancer will have no subnet in %s, and send nothing to the nodes there", p.kind(), all(zones))
	}
	p.explain(&f, zones, len(usable) == 0)
	return []fault{f}
}

// explain says why the zones have no usable subnet. If none has, it looks at every zone.
func (p placement) explain(f *fault, zones []string, anywhere bool) {
	inQuestion := where(p.subnets, func(id string) bool { return anywhere || slices.Contains(zones, p.Subnets[id].Zone) })
	passedOver := where(inQuestion, p.suits)
	var causes, fixes []string
	for _, subnets := range alike(passedOver, func(id string) string { return reasons(p.objections(id)) }) {
		causes = append(causes, fmt.Sprintf("the %s%s %s", p.sort(), agree(subnets, "", "s"), are(subnets)+" "+reasons(p.objections(subnets[0]))))
		for _, o := range p.objections(subnets[0]) {
			fixes = append(fixes, o.fix(agree(subnets, subnets[0], "those subnets")))
		}
	}
	f.objects = passedOver

	bare := where(zones, func(zone string) bool { return !slices.Contains(p.zonesOf(passedOver), zone) })
	if len(passedOver) == 0 || len(bare) > 0 && !slices.ContainsFunc(passedOver, p.zoneless) {
		cause, fix, objects := p.explainLack(bare, inQuestion)
		causes, fixes, f.objects = append(causes, cause), append(fixes, fix), append(f.objects, objects...)
	}
	f.cause, f.fix = strings.Join(causes, "; "), strings.Join(slices.Compact(fixes), ", and ")
	if anywhere && len(passedOver) == 0 && !p.internal {
		f.fix += "; or, for a cluster that is meant to be private, give --internal-only"
	}
	f.objects = slices.Concat(f.objects, where(p.nodes, func(id string) bool { return overlap(p.Instances[id].Subnets, inQuestion) }), []string{p.vpc})
}

func reasons(objections []objection) string {
	whys := make([]string, len(objections))
	for i, o := range objections {
		whys[i] = o.why
	}
	return strings.Join(whys, ", and ")
}

// sort names the subnets that suit.
func (p placement) sort() string {
	if p.internal {
		return "subnet"
	}
	return "public subnet"
}

// explainLack is for zones in which no subnet suits, whatever its tags.
func (p placement) explainLack(zones, subnets []string) (cause, fix string, objects []string) {
	place := p.vpc
	if len(zones) > 0 {
		place = all(zones)
		subnets = where(subnets, func(id string) bool { return slices.Contains(zones, p.Subnets[id].Zone) })
	}
	if p.internal {
		return fmt.Sprintf("no subnet in %s is private or tagged %s=1", place, internalRole),
			fmt.Sprintf("tag a subnet in each zone %s=1", internalRole), nil
	}
	if meant := where(subnets, p.hasRole); len(meant) > 0 {
		return fmt.Sprintf("%s tagged %s, but %s no route to an internet gateway", are(meant), publicRole, agree(meant, "has", "have")),
			"add that route to " + agree(meant, "its route table", "their route tables"), meant
	}
	cause = fmt.Sprintf("no subnet in %s has a route to an internet gateway", place)
	if len(zones) > 0 {
		cause = fmt.Sprintf("there are nodes in %s, but no subnet there has a route to an internet gateway", place)
	}
	return cause, "add a subnet with such a route in each zone that has nodes", nil
}
