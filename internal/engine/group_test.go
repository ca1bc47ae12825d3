package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func indexedGroup(count int, policy, properties string) string {
	return fmt.Sprintf(`g: {type: OS::Heat::ResourceGroup, update_policy: {%s}, properties: {count: %d, `+
		`resource_def: {type: Test::Thing, properties: {label: "m%%index%%", %s}}}}`, policy, count, properties)
}

func TestGroupTouchesOnlyMembersThatComeOrGo(t *testing.T) {
	inWorld(t, func(w *world) {
		outputs := "outputs: {labels: {value: {get_attr: [g, label]}}}"
		w.up(resources(indexedGroup(2, "", "")) + outputs)
		w.up(resources(indexedGroup(3, "", "")) + outputs)
		w.expectPlan("update g", "create g/2")
		w.equal("output", w.output("labels"), `["m0", "m1", "m2"]`)

		w.up(resources(indexedGroup(1, "", "")) + outputs)
		w.expectPlan("update g", "delete g/1", "delete g/2")
		w.expectThings("m0")
	})
}

func TestRollingUpdateCleansUpBatchByBatch(t *testing.T) {
	inWorld(t, func(w *world) {
		const policy = "rolling_update: {max_batch_size: 1, pause_time: 600}"
		w.up(resources(indexedGroup(3, policy, "")))
		start := time.Now()
		w.up(resources(indexedGroup(3, policy, "shape: flat")))
		w.expectWrites("create m0", "delete m0", "create m1", "delete m1", "create m2", "delete m2")
		w.equal("pauses", int(time.Since(start)/(600*time.Second)), 2)
	})
}

func TestRollingUpdateStopsAtTheMemberThatFails(t *testing.T) {
	inWorld(t, func(w *world) {
		const policy = "rolling_update: {max_batch_size: 1}"
		w.up(resources(indexedGroup(3, policy, "")))
		w.once("create", "m1", refuse)
		w.upFails(resources(indexedGroup(3, policy, "shape: flat")), "g/1")
		w.expectWrites("create m0", "delete m0")

		w.up(resources(indexedGroup(3, policy, "shape: flat")))
		w.expectPlan("replace g/1", "replace g/2")
	})
}

func TestTemporaryMembersKeepAGroupInService(t *testing.T) {
	inWorld(t, func(w *world) {
		const policy = "rolling_update: {min_in_service: 2}"
		w.up(resources(indexedGroup(2, policy, "image: debian")))
		w.up(resources(indexedGroup(2, policy, "image: alpine")))
		w.expectPlan("update g/0", "update g/1", "create g/2", "delete g/2")
		w.expectWrites("create m2", "wipe m0", "wipe m1", "delete m2")
	})
}

func TestBatchCreatePacesNewMembers(t *testing.T) {
	inWorld(t, func(w *world) {
		w.once("create", "m1", refuse)
		w.upFails(resources(indexedGroup(4, "batch_create: {max_batch_size: 2}", "")), "g/1")
		w.expectThings("m0")
	})
}

// On Heat this update fails: the member that has not had its turn passes a
// property that the new file lacks.
func TestRollingUpdateDropsAParameterOfTheMemberFile(t *testing.T) {
	inWorld(t, func(w *world) {
		deploy := func(pools ...string) {
			var outer, properties, parameters, inner []string
			for _, pool := range pools {
				outer = append(outer, aThing(pool, ""))
				properties = append(properties, fmt.Sprintf("%s: {get_resource: %[1]s}", pool))
				parameters = append(parameters, pool+": {type: string}")
				inner = append(inner, aThing("in_"+pool, "parent: {get_param: "+pool+"}"))
			}
			w.files = map[string]string{"member.yaml": "parameters" + resources(parameters...)[len("resources"):] + resources(inner...)}
			w.up(resources(append(outer,
				"g: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 2, max_size: 2, resource: {type: member.yaml, properties: {"+strings.Join(properties, ", ")+"}}}}")...))
		}
		deploy("one", "two")
		deploy("one")
		w.expectWrites("delete in_two", "delete in_two", "delete two")
	})
}

func TestUndoneShrinkKeepsAScalingGroupsMembers(t *testing.T) {
	inWorld(t, func(w *world) {
		group := func(size int) string {
			return fmt.Sprintf("g: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: 5, desired_capacity: %d, "+
				"resource: {type: Test::Thing, properties: {label: m}}}}", size)
		}
		w.up(resources(group(3)))
		w.rollback = true
		w.upFails(resources(group(1), aThing("bad", "colour: invalid")), "is no colour")
		w.expectWrites()
		w.expectThings("m", "m", "m")
	})
}

func TestUnknownCountExpandsDuringApply(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(resources(
			aThing("a", "size: 2"),
			`g: {type: OS::Heat::ResourceGroup, properties: {count: {get_attr: [a, size]}, resource_def: {type: Test::Thing, properties: {label: "m%index%"}}}}`,
			aThing("user", "parent: {get_attr: [g, resource.1]}")))
		w.expectPlan("create a", "create g", "create user")
		w.equal("undecided", fmt.Sprint(w.plan.Undecided), "[g]")
		w.equal("parent", w.only("user").get("parent"), w.only("m1").id)
		w.down()
	})
}

func TestNestedStackKeepsItsID(t *testing.T) {
	inWorld(t, func(w *world) {
		w.files = map[string]string{"inner.yaml": resources(aThing("a", `shape: {get_param: "OS::stack_id"}, colour: {get_param: "OS::stack_name"}`))}
		w.up(resources("inner: {type: inner.yaml}"))
		w.up(resources("inner: {type: inner.yaml}"))
		w.expectPlan()
		w.equal("its own id", w.only("a").get("shape") != w.stack().ID, true)
	})
}
