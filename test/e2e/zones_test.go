package e2e

import (
	"bytes"
	"slices"
	"testing"

	"anneal/test/proxy"
)

func (w *world) upInZones(zones string) []string {
	return []string{"up", "spread", "--yes", "-t", w.edited(example("zones"), "zones: any", "zones: "+zones) + "/stack.yaml"}
}

// expectActiveIn checks every server's zone, and that each has one port and there are no others.
func (w *world) expectActiveIn(want counts) {
	w.Helper()
	got, servers := counts{}, w.cloud.list("server")
	for _, server := range servers {
		w.equal("status", server.text("status"), "ACTIVE")
		got[server.text("OS-EXT-AZ:availability_zone")]++
	}
	w.equal("servers by zone", got, want)
	w.equal("ports", len(w.made()["port"]), len(servers))
}

func triedFullZone(r result) bool {
	return slices.ContainsFunc(proxy.Writes(r.requests), func(r proxy.Request) bool { return bytes.Contains(r.Body, []byte(`"az-full"`)) })
}

func TestServersSpreadOverTheZonesWithRoom(t *testing.T) {
	w := newWorld(t)
	w.equal("the full zone was tried", triedFullZone(w.succeeds(w.upInZones("any")...)), true)
	w.expectActiveIn(counts{"nova": 3, "az2": 3})
	w.expectSettled("spread")
	w.expectSettled("spread", w.upInZones("[az2]")[3:]...)
	w.down("spread")
}

func TestServersAllMoveToTheOneAllowedZoneWithRoom(t *testing.T) {
	w := newWorld(t)
	w.equal("the full zone was tried", triedFullZone(w.succeeds(w.upInZones("[az-full, az2]")...)), true)
	w.expectActiveIn(counts{"az2": 6})
	w.down("spread")
}

func TestOnlyAFullZoneFailsClearlyAndPilesNothingUp(t *testing.T) {
	w := newWorld(t)
	for range 3 {
		w.fails("az-full: the server is in state ERROR: No valid host was found", w.upInZones("[az-full]")...)
		w.equal("objects", w.made(), inventory{})
	}
	w.down("spread")
}

func TestNamedZoneIsKeptAndTheErrorSaysHowToAllowOthers(t *testing.T) {
	w := newWorld(t)
	for range 2 {
		w.fails("remove availability_zone, and add metadata: {anneal: {zones: any}}",
			"up", "half", "--yes", "-t", "testdata/halfway.yaml", "-p", "second_zone=az-full")
		w.equal("servers", len(w.made()["server"]), 2)
	}
	w.down("half")
}
