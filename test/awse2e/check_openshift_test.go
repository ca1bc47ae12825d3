//go:build lab && corpus

package awse2e

import (
	"path/filepath"
	"testing"
)

const (
	keyOfCluster        = "kubernetes.io/cluster/" + clusterName
	keyOfInfrastructure = "kubernetes.io/cluster/" + infrastructureName
)

func TestTheFirstFixIsCaughtBeforeTheMastersAreBuilt(t *testing.T) {
	w := newWorld(t)
	stacks := w.openShift(afterPR1590, "2")
	bootstrap, masters := stacks[3], stacks[4]
	words := []string{"stay pending", "are tagged " + keyOfInfrastructure + ", while the nodes are tagged " + keyOfCluster + "."}
	w.up(stacks[:3]...)
	w.expectOne(w.warnings(masters.plan()...), words...)
	w.up(bootstrap)
	w.expectOne(w.warnings(masters.plan()...)[:1], words...)
	w.up(masters)
	w.succeeds(bootstrap.down()...)

	w.expectOne(w.check("vpc", "infra", "security", "masters"), words...)
	w.expectOne(w.check("masters"), words...)
	w.expectOne(w.checkWithNoState(w.output("vpc", "VpcId")), words...)
}

func TestOpenShiftIsCleanOnceTheBootstrapStackIsDown(t *testing.T) {
	for _, set := range []string{current, afterPR1620, beforeFix} {
		t.Run(filepath.Base(set), func(t *testing.T) {
			w := newWorld(t)
			stacks := w.openShift(set, "2")
			w.up(stacks[:4]...)
			if set == current { // its bootstrap machine has no cluster tag
				w.expectNone(w.warnings(stacks[4].up()...))
			} else {
				w.expectOne(w.warnings(stacks[4].up()...), "security groups")
				w.expectOne(w.check("masters"), "BootstrapInstance: ")
			}
			w.succeeds(stacks[3].down()...)
			w.expectNone(w.warnings(stacks[5].up()...))
			w.expectNone(w.check("vpc", "infra", "security", "masters", "worker"))
			w.expectNone(w.checkWithNoState(w.output("vpc", "VpcId")))

			if old := w.check("masters", "--kubernetes-version", "1.13"); set == beforeFix {
				w.expectOne(old, "stay pending", "before 1.21", keyOfCluster)
			} else {
				w.expectNone(old)
			}
		})
	}
}
