package e2e

import (
	"fmt"
	"strings"
	"testing"

	"anneal/test/proxy"
)

func fleet(count int) []string {
	return []string{"-t", example("fleet/stack.yaml"), "-p", fmt.Sprintf("count=%d", count)}
}

func fleetMembers(count int) counts { return counts{"server": count, "port": count, "address": count} }

func wholeFleet(count int) counts {
	return counts{"server": count, "port": count + 1, "address": count, "network": 1, "subnet": 1, "router": 1, "firewall": 1, "rule": 4}
}

func memberChanges(action string, members ...int) []string {
	changes := []string{"update nodes"}
	for _, member := range members {
		for _, part := range []string{"", "/address", "/port", "/server"} {
			changes = append(changes, fmt.Sprintf("%s nodes/%d%s", action, member, part))
		}
	}
	return changes
}

func TestFleetTouchesOnlyTheMembersThatComeOrGo(t *testing.T) {
	w := newWorld(t)
	_, three, _ := w.deploy("fleet", fleet(3)...)
	w.equal("three", three.counts(), wholeFleet(3))
	w.expectSettled("fleet", fleet(3)...)

	var writes []string
	w.proxy.SetRule(func(r proxy.Request) proxy.Fault {
		if r.IsWrite() {
			writes = append(writes, r.Method)
		}
		return nil
	})
	changes, came, went := w.deploy("fleet", "-p", "count=5")
	w.equal("plan", changes, memberChanges("create", 3, 4))
	w.equal("came and went", []counts{came.counts(), went.counts()}, []counts{fleetMembers(2), {}})

	kept := []string{w.cloud.named("server", "fleet-0").id(), w.cloud.named("server", "fleet-1").id()}
	changes, came, went = w.deploy("fleet", "-p", "count=2")
	w.equal("plan", changes, memberChanges("delete", 2, 3, 4))
	w.equal("came and went", []counts{came.counts(), went.counts()}, []counts{{}, fleetMembers(3)})
	w.equal("servers kept", []string{w.cloud.named("server", "fleet-0").id(), w.cloud.named("server", "fleet-1").id()}, kept)
	w.equal("writes", strings.Join(writes, " "), strings.TrimSpace(strings.Repeat("POST ", 6)+strings.Repeat("DELETE ", 9)))

	w.cloud.remove("server", kept[1])
	changes, came, went = w.deploy("fleet")
	w.equal("plan", changes, []string{"create nodes/1/server"})
	w.equal("came and went", []counts{came.counts(), went.counts()}, []counts{{"server": 1}, {}})
	w.equal("status", w.cloud.named("server", "fleet-1").text("status"), "ACTIVE")
	w.expectSettled("fleet")
	w.down("fleet")
}
