package check_test

import (
	"fmt"
	"testing"

	"anneal/internal/check"
	"anneal/internal/value"
)

type rule struct {
	name    string
	options check.Options
	edits   []edit
	want    []string
}

func hold(t *testing.T, rules []rule) {
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			expect(t, findingsOf(t, checkerOf(t, r.options, func() (*check.AWS, error) { return healthy(r.edits...), nil })), r.want...)
		})
	}
}

func TestCloudProviderChoosesSubnets(t *testing.T) {
	inPublic := []edit{instance(nodeA, publicA, nodeGroup, prod), instance(nodeB, publicB, nodeGroup, prod), tagAll(other)}
	hold(t, []rule{
		{name: "untagged subnets serve today"},
		{name: "and since 1.21", options: check.Options{Version: 21}},
		{name: "but not before", options: old, want: []string{"subnets at " + publicA + "|stay pending|before 1.21|" + prod + "=shared"}},
		{name: "tagged ones always do", options: old, edits: []edit{tagAll(prod + "=anything")}},
		{name: "as do those with the legacy tag", options: old, edits: []edit{tagAll("KubernetesCluster=prod")}},
		{name: "another's legacy tag is none today", edits: []edit{tagAll("KubernetesCluster=other")}},
		{name: "another key on every subnet is one finding", edits: []edit{tagAll(other)},
			want: []string{"stay pending|" + publicA + " and " + publicB + " are tagged " + other + ", while the nodes are tagged " + prod + "|change the nodes' key"}},
		{name: "a node in a public subnet does not save the others", edits: []edit{tagAll(other), instance(newcomer, publicA, nodeGroup, prod)},
			want: []string{"stay pending"}},
		{name: "a subnet may have both keys", edits: []edit{tagAll(other), tagAll(prod)}},
		{name: "the controller's own public subnet will do for one zone", edits: append(inPublic, without(nodeB))},
		{name: "but not for two", edits: inPublic, want: []string{"only the subnet that the controller runs in|" + other + "|" + prod}},
		{name: "and not while a private one is a candidate", edits: append(inPublic, without(nodeB), tag(prod, privateA)), want: []string{"stay pending"}},
		{name: "a zone's public subnet is another's", edits: []edit{tag(other, publicB)}, want: []string{"no subnet in " + zoneB + "|!" + zoneA + "|" + other}},
		{name: "a zone with nodes has none", edits: []edit{without(publicB)}, want: []string{"at " + nodeB + "|no subnet in " + zoneB + "|internet gateway"}},
		{name: "a zone with no nodes needs none", edits: []edit{without(publicB, nodeB)}},
		{name: "nor does one at the edge", edits: []edit{subnet(spare, zoneOfEdge, ""), instance(newcomer, spare, nodeGroup, prod)}},
		{name: "whose subnets are never chosen", edits: []edit{without(publicA, publicB), subnet(spare, zoneOfEdge, openTable)}, want: []string{"stay pending"}},
		{name: "the main table may be public", edits: []edit{without(publicA, publicB), func(a *check.AWS) { a.VPCs[vpc].MainTable = openTable }}},
		{name: "a role does not make a subnet public", edits: []edit{subnet(publicB, zoneB, "", elb)}, want: []string{"at " + publicB + "|" + elb + ", but has no route"}},
		{name: "and misleads nobody", edits: []edit{tag(elb, privateA)}},
		{name: "the winner is full", edits: []edit{free(7, publicA)}, want: []string{"free-addresses at " + publicA}},
		{name: "eight addresses are enough", edits: []edit{free(8, publicA)}},
		{name: "a loser is full", edits: []edit{free(0, privateA)}},
		{name: "its role makes it win", edits: []edit{free(0, privateA), tag(private+"=yes", privateA), tag(prod, publicA)}, want: []string{"free-addresses at " + privateA}},
		{name: "its cluster tag does", edits: []edit{free(0, privateA), tag(prod, privateA)}, want: []string{"free-addresses at " + privateA}},
	})
}

func TestPrivateClusters(t *testing.T) {
	closed, internal := without(publicA, publicB), check.Options{InternalOnly: true}
	hold(t, []rule{
		{name: "with no sign of intent", edits: []edit{closed, noGateway}, want: []string{"stay pending|--internal-only"}},
		{name: "by the flag", options: internal, edits: []edit{closed}},
		{name: "by role tags and no gateway", edits: []edit{closed, noGateway, tag(private, privateA)}},
		{name: "not with a gateway", edits: []edit{closed, tag(private, privateA)}, want: []string{"stay pending"}},
		{name: "nor with a public role", edits: []edit{closed, noGateway, tag(private, privateA), tag(elb, privateB)}, want: []string{"stay pending"}},
		{name: "every zone still needs a subnet", options: internal, edits: []edit{closed, tag(other, privateB)}, want: []string{"An internal|" + zoneB}},
	})
}

func TestLoadBalancerControllerChoosesSubnets(t *testing.T) {
	hold(t, []rule{
		{name: "by routes", options: lbc},
		{name: "whatever the version", options: check.Options{Controller: check.LoadBalancerController, Version: 19}},
		{name: "by roles", options: lbc, edits: []edit{tag(elb+"=1", publicA, publicB), tag(private, privateA, privateB)}},
		{name: "one role shuts out the rest", options: lbc, edits: []edit{tag(elb+"=1", publicA)}, want: []string{"at " + publicB + "|" + zoneB + "|" + elb + "=1"}},
		{name: "another value is no role", options: lbc, edits: []edit{tag(elb+"=1", publicA), tag(elb+"=true", publicB)}, want: []string{zoneB}},
		{name: "so routes decide", options: lbc, edits: []edit{tag(elb+"=true", privateA)}},
		{name: "a role on a private subnet", options: lbc, edits: []edit{tag(elb, publicA, privateB)}, want: []string{"role-tags at " + privateB}},
		{name: "another cluster's subnets", options: lbc, edits: []edit{tagAll(other)}, want: []string{"An internet-facing|" + other, "An internal|" + other}},
		{name: "the legacy tag means nothing", options: lbc, edits: []edit{tag(other, publicA), tag("KubernetesCluster=prod", publicA)}, want: []string{zoneA}},
		{name: "a full subnet is passed over", options: lbc, edits: []edit{free(7, privateA)}, want: []string{"An internal|" + zoneA + "|8 free addresses"}},
		{name: "for another", options: lbc, edits: []edit{free(7, privateA), subnet(spare, zoneA, "")}},
		{name: "no private subnet", options: lbc, edits: []edit{subnet(privateA, zoneA, openTable), subnet(privateB, zoneB, openTable)},
			want: []string{"An internal|stay pending|" + private}},
		{name: "a Local Zone among others", options: lbc, edits: []edit{subnet(spare, zoneOfEdge, openTable)}, want: []string{"zone-kinds at " + spare}},
		{name: "unless it is set aside", options: lbc, edits: []edit{subnet(spare, zoneOfEdge, openTable, "kubernetes.io/cluster/unmanaged")}},
		{name: "instances' tags do not matter", options: lbc, edits: []edit{tagAll(prod), instance(nodeA, privateA, nodeGroup, prod, other), instance(nodeB, privateB, nodeGroup)}},
	})
}

func TestNodesAndTheirTags(t *testing.T) {
	nameless := []edit{instance(nodeA, privateA, nodeGroup), instance(nodeB, privateB, nodeGroup)}
	named := check.Options{ClusterName: "prod"}
	hold(t, []rule{
		{name: "two keys", edits: []edit{tagAll(prod), instance(nodeA, privateA, nodeGroup, prod, other), instance(nodeB, privateB, nodeGroup, other, prod)},
			want: []string{"node-tags|" + nodeA + " and " + nodeB + "|" + other + " and " + prod}},
		{name: "a legacy tag that disagrees", edits: []edit{tagAll(prod), instance(nodeA, privateA, nodeGroup, prod, "KubernetesCluster=other")},
			want: []string{prod + " and KubernetesCluster=other"}},
		{name: "one that agrees", edits: []edit{instance(nodeA, privateA, nodeGroup, prod, "KubernetesCluster=prod")}},
		{name: "one alone", edits: []edit{tagAll(other), without(nodeB), instance(nodeA, privateA, nodeGroup, "KubernetesCluster=prod")},
			want: []string{other + ", while the nodes are tagged KubernetesCluster=prod"}},
		{name: "no tag where subnets have one", edits: append(nameless, tagAll(prod)), want: []string{"will not start|" + prod + "=owned"}},
		{name: "no sign of Kubernetes", edits: nameless},
		{name: "only a bastion so far", edits: []edit{tagAll(prod), without(nodeA, nodeB), instance(newcomer, publicA, sshGroup)}},
		{name: "the id is configured", options: named, edits: append(nameless, tagAll(prod))},
		{name: "and the subnets disagree with it", options: named, edits: append(nameless, tagAll(other)), want: []string{other + "|" + prod}},
		{name: "before there are nodes", options: named, edits: []edit{without(nodeA, nodeB), tagAll(other)}, want: []string{"stay pending"}},
		{name: "a node's twin has no tag", edits: nameless[1:], want: []string{"node-tags at " + nodeB + "|no cluster tag"}},
		{name: "a bastion does not count", edits: []edit{instance(newcomer, publicA, nodeGroup+" "+sshGroup)}},
		{name: "even with just the nodes' group", edits: []edit{instance(newcomer, publicA, nodeGroup)}},
		{name: "nodes disagree", edits: []edit{tagAll(prod), instance(nodeA, privateA, nodeGroup, other)}, want: []string{"node-tags at " + nodeA + "|" + other + "|" + prod}},
		{name: "across groups that admit each other", want: []string{"two clusters"},
			edits: []edit{instance(nodeA, privateA, sshGroup, other), func(a *check.AWS) { a.Groups[sshGroup].Admits = []string{nodeGroup} }}},
		{name: "two clusters with their own groups", edits: []edit{instance(nodeA, privateA, sshGroup, other)}},
		{name: "or the default one", edits: []edit{instance(nodeA, privateA, defaultGroup, other), instance(nodeB, privateB, defaultGroup, prod)}},
		{name: "or subnets tagged for both", edits: []edit{tagAll(prod), tagAll(other), instance(nodeA, privateA, nodeGroup, other)}},
		{name: "each is judged", edits: []edit{tagAll(prod), instance(nodeA, privateA, sshGroup, other)}, want: []string{"subnets|nodes are tagged " + other + "|!change the nodes' key"}},
		{name: "unless one is named", options: named, edits: []edit{tagAll(prod), instance(nodeA, privateA, sshGroup, other)}},
	})
}

func TestEachNodeHasOneGroupToOpen(t *testing.T) {
	both := func(a *check.AWS) {
		for _, node := range a.Instances {
			node.Groups = []string{sshGroup, nodeGroup}
		}
	}
	hold(t, []rule{
		{name: "two untagged", edits: []edit{both}, want: []string{"security-groups at " + nodeA + "|" + nodeB + "|" + nodeGroup + " and " + sshGroup + "|none is tagged " + prod}},
		{name: "one tagged", edits: []edit{both, tag(prod, nodeGroup)}},
		{name: "for another cluster", edits: []edit{both, tag(other, nodeGroup)}, want: []string{prod + ", only " + other}},
		{name: "two tagged", edits: []edit{both, tag(prod, nodeGroup, sshGroup)}, want: []string{"each tagged " + prod}},
		{name: "a lone one may be anyone's", edits: []edit{tag(other, nodeGroup)}},
		{name: "the legacy tag serves", edits: []edit{both, tag("KubernetesCluster=prod", nodeGroup)}},
		{name: "but not the other controller", options: lbc, edits: []edit{both, tag("KubernetesCluster=prod", nodeGroup)}, want: []string{"security-groups"}},
		{name: "a long list is cut", want: []string{"and 37 more"}, edits: []edit{func(a *check.AWS) {
			for i := range 40 {
				instance(fmt.Sprintf("i-%08d", i), privateA, "", prod)(a)
			}
		}, both}},
	})
}

func TestFindingsNameResourcesAndMaskSecrets(t *testing.T) {
	checker := checkerOf(t, check.Options{}, func() (*check.AWS, error) {
		return healthy(tagAll(other), instance(nodeA, privateA, nodeGroup+" "+sshGroup, prod, check.ScalingGroupKey+"=pool")), nil
	})
	expect(t, findingsOf(t, checker,
		check.Stack{Name: "net", Objects: []check.Object{{Address: "inner/Public", Type: "AWS::EC2::Subnet", ID: publicA}}},
		check.Stack{Name: "tags", Parameters: value.List(value.String("other").AsSecret()), Objects: []check.Object{
			{Address: "Tagger", Type: "AWS::CloudFormation::CustomResource", ID: publicA},
			{Address: "Workers", Type: "AWS::AutoScaling::AutoScalingGroup", ID: "pool"},
		}},
	), "at inner/Public:|kubernetes.io/cluster/"+value.Masked+"|!"+other, "at Workers:")
}

func TestOptionsRefuseWhatTheyCannotUse(t *testing.T) {
	for text, want := range map[string]check.Version{"1.20": 20, "v1.31.2": 31, "1.9": 9, "v1.29.3-eks-adc7111": 29, "4.1": 0, "1": 0, "1.x": 0, "1.0": 0, "": 0} {
		var got check.Version
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("version %q: got %d, %v", text, got, err)
		}
	}
	for _, name := range []string{"", " prod", prod} {
		if new(check.ClusterName).Set(name) == nil {
			t.Errorf("took the cluster name %q", name)
		}
	}
	if _, err := check.OnAWS(nil, check.Options{Controller: check.CloudProviderOpenStack}); err == nil {
		t.Error("took OpenStack's controller on AWS")
	}
}
