package engine_test

import (
	"strings"
	"testing"
)

func spread(count int, zones, properties string) string {
	return resources(strings.Replace(indexedGroup(count, "", properties), "update_policy: {}", "metadata: {anneal: {zones: "+zones+"}}", 1))
}

func (w *world) expectZones(east, west int) {
	w.t.Helper()
	w.equal("east, west and all", []int{len(w.inZone("east")), len(w.inZone("west")), len(w.things)}, []int{east, west, east + west})
}

func TestMembersSpreadOverTheZonesThatHaveRoom(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(spread(6, "any", ""))
		w.expectZones(3, 3)
		w.equal("writes, with two failures in the full zone", len(w.writes), 6+2*2)

		w.up(spread(6, "[west]", ""))
		w.expectPlan()
	})
}

func TestNewMembersEvenOutTheOnesThatExist(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(spread(2, "[east]", ""))
		w.up(spread(4, "[east, west, shut]", ""))
		w.expectZones(2, 2)
	})
}

func TestFullZoneIsNotOfferedAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(strings.Replace(spread(3, "[full, east]", ""), "metadata:", "update_policy: {batch_create: {max_batch_size: 1}}, metadata:", 1))
		w.expectWrites("create m0", "delete m0", "create m0", "create m1", "create m2")
	})
}

func TestSettingWithinEachMemberStillSpreadsTheGroup(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"member.yaml": resources("a: {type: Test::Thing, metadata: {anneal: {zones: [east, west]}}, properties: {label: a}}")}
		w.up(resources("g: {type: OS::Heat::ResourceGroup, properties: {count: 4, resource_def: {type: member.yaml}}}"))
		w.expectZones(2, 2)
	})
}

func TestEveryZonesFaultIsListedAndNothingIsLeft(t *testing.T) {
	inWorld(t, func(w *world) {
		w.room["east"] = 0
		w.upFails(spread(1, "[full, east]", ""), "every allowed zone", "full: no room", "east: no room")
		w.expectThings()
	})
}

func TestZoneThatTheTemplateNamesIsNeverOverridden(t *testing.T) {
	inWorld(t, func(w *world) {
		w.upFails(spread(1, "any", "zone: full"), "no room; to let anneal try other zones, remove zone, and add metadata")
		w.expectWrites("create m0")
	})
}

func TestCrashInAFullZoneIsFinishedInAnother(t *testing.T) {
	inWorld(t, func(w *world) {
		w.once("create", "m0", crashAfter)
		w.upFails(spread(1, "[full, east]", ""))
		w.up(spread(1, "[full, east]", ""))
		w.expectZones(1, 0)
	})
}

func TestZoneSettingsThatCannotWorkAreRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		for zones, words := range map[string]string{
			"[eest]":        `did you mean "east"?`,
			"[shut]":        "none of the allowed zones is available",
			"east":          "a single zone goes in brackets too",
			"[]":            "must be any, or a list",
			"any, zoens: 1": `has no setting "zoens"`,
		} {
			w.upFails(spread(1, zones, ""), "stack.yaml:3:3", words)
			w.expectWrites()
		}
		w.upFails(resources("v: {type: OS::Heat::Value, metadata: {anneal: {zones: any}}, properties: {value: 1}}"),
			"cannot choose a zone for OS::Heat::Value")
	})
}
