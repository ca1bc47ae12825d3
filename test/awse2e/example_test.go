//go:build lab

package awse2e

import (
	"path/filepath"
	"testing"

	"anneal/test/awslab"
)

// The stacks of examples/aws-cluster.
var (
	network = stack{"net", []string{"-t", filepath.Join("..", "..", "examples", "aws-cluster", "network.yaml")}}
	nodes   = stack{"nodes", []string{"-t", filepath.Join("..", "..", "examples", "aws-cluster", "nodes.yaml"), "--from", "net", "-p", "NodeSubnet=@net.SubnetIds[1]"}}
)

func TestExampleSurvivesWhatMotoHides(t *testing.T) {
	w := newWorld(t)
	w.survives([]stack{network, nodes}, func() {
		w.equal("tagged subnets", len(w.subnetsTagged("kubernetes.io/cluster/demo")), 2)
		w.equal("instances", w.census()["InstanceId"], 1)
	})
}

func TestNewStackTagsLeaveACustomResourcesAlone(t *testing.T) {
	w := newWorld(t)
	w.succeeds(append(network.up(), "--tags", "team=red,cost=7")...)
	w.up(nodes)
	w.equal("subnets with the stack's tag", len(w.subnetsTagged("cost")), 2)
	w.succeeds(append(network.up(), "--tags", "Key=team,Value=blue")...)
	w.equal("subnets with the tag that was dropped", len(w.subnetsTagged("cost")), 0)
	w.equal("subnets with the custom resource's", len(w.subnetsTagged("kubernetes.io/cluster/demo")), 2)
	w.downAll()
}

func TestAZoneThatStaysFullFailsWithItsCauseAndCanBeResumed(t *testing.T) {
	w := newWorld(t)
	w.up(network)
	var full awslab.Injected
	w.wire.Inject(full.FullZone("", 1_000_000))
	w.fails("sufficient capacity", append(nodes.up(), "--timeout", "20s")...)
	w.wire.Inject()
	w.up(nodes)
	w.equal("instances", w.census()["InstanceId"], 1)
	w.downAll()
}

func TestExampleKilledAtAnyWrite(t *testing.T) {
	t.Run("network", func(t *testing.T) { sweep(t, func(*world) stack { return network }) })
	t.Run("nodes", func(t *testing.T) {
		sweep(t, func(w *world) stack {
			w.up(network)
			return nodes
		})
	})
}
