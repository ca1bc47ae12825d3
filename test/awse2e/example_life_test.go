//go:build lab

package awse2e

import (
	"strings"
	"testing"
)

func TestExampleStacksComeAndGo(t *testing.T) {
	w := newWorld(t)
	w.up(network, nodes)
	w.expectSettled(network)
	w.expectSettled(nodes)
	w.equal("check saw the node", strings.Contains(w.succeeds("check", network.name, nodes.name).stdout, "1 node"), true)
	w.downAll()
}

func TestExampleClusterForAWSComesAndGoes(t *testing.T) {
	w := newWorld(t)
	// moto has Amazon's public parameters, and not Canonical's.
	demo := w.cluster("aws.yaml", "canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id", "ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2")
	w.up(demo)
	w.equal("machines", len(w.machines()), 5)
	w.expectBalanced(1, "demo-control-0", "demo-control-1", "demo-control-2")
	w.expectSettled(demo)
	w.downAll()
}
