package engine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"anneal/internal/engine"
	"anneal/internal/template"
)

const numberedMember = `parameters: {number: {type: string, default: ""}}
resources: {server: {type: Test::Thing, properties: {label: m}}}
outputs: {id: {value: {get_resource: server}}}`

// scalables are the kinds of group, by the text that declares one of a size.
var scalables = map[string]string{
	"pool":    `g: {type: Anneal::Pool, properties: {count: %v, member: {type: member.yaml}}}`,
	"indexed": `g: {type: OS::Heat::ResourceGroup, properties: {count: %v, resource_def: {type: member.yaml}}}`,
	"scaling": `g: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 0, max_size: 9, desired_capacity: %v, resource: {type: member.yaml}}}`,
}

// sized is a stack with a group, and a thing that changes after it whenever its members do.
func sized(kind string, size any, more ...string) string {
	ids := "{get_attr: [g, attributes, id]}"
	switch kind {
	case "pool":
		ids = "{get_attr: [g, id]}"
	case "scaling":
		ids = "{get_attr: [g, outputs, id]}"
	}
	return resources(append(more, fmt.Sprintf(scalables[kind], size), aThing("user", "colour: {list_join: [',', ["+ids+"]]}"))...) +
		"outputs: {ids: {value: " + ids + "}}"
}

func forEachScalable(t *testing.T, test func(w *world, kind string)) {
	for kind := range scalables {
		t.Run(kind, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.files = map[string]string{"member.yaml": numberedMember}
				test(w, kind)
			})
		})
	}
}

// rerun runs the stored definition, with a scaling or none.
func (w *world) rerun(scaling *engine.Scaling) error {
	request := w.request("")
	request.Scale = scaling
	request.Define = func(stored *template.Definition) (*template.Definition, error) { return stored, nil }
	_, err := w.engine.Up(w.ctx, request)
	return err
}

func (w *world) scale(size *int, remove ...string) {
	w.t.Helper()
	w.must(w.rerun(&engine.Scaling{Group: "g", Size: size, Remove: remove}))
}

// members returns "NAME ID" for each member in order, once the cloud is seen to hold just those.
func (w *world) members() (members []string) {
	w.t.Helper()
	for name, id := range w.stack().Outputs.Get("ids").All() {
		members = append(members, name+" "+id.Str())
		w.equal("member "+name+" is in the cloud", w.things[id.Str()] != nil, true)
	}
	w.equal("members in the cloud", len(w.labelled("m")), len(members))
	return members
}

func nameOf(member string) string { return strings.Fields(member)[0] }
func idOf(member string) string   { return strings.Fields(member)[1] }

func (w *world) expectWarning(words string) {
	w.t.Helper()
	if got := fmt.Sprint(w.plan.Warnings); !strings.Contains(got, words) || words == "" && len(w.plan.Warnings) > 0 {
		w.t.Fatalf("the warnings are %q, want %q", got, words)
	}
}

func TestRemovingTheMiddleMemberDisturbsNoOther(t *testing.T) {
	forEachScalable(t, func(w *world, kind string) {
		w.up(sized(kind, 3))
		m := w.members()
		w.scale(nil, nameOf(m[1]))
		w.expectWrites("update user", "delete m")
		w.equal("members", w.members(), []string{m[0], m[2]})

		w.scale(new(2), idOf(m[2]))
		w.expectWrites("create m", "update user", "delete m")
		replaced := w.members()
		w.equal("the first member", replaced[0], m[0])
		w.equal("a name is used again", slices.Contains([]string{nameOf(m[1]), nameOf(m[2])}, nameOf(replaced[1])), false)

		w.scale(nil, "g-"+nameOf(m[1]), "g/"+nameOf(m[2]), idOf(m[2]))
		w.expectWrites()
		w.expectWarning("does not count twice")
		w.equal("redefined", w.plan.Redefined, false)
		w.down()
	})
}

func TestAScaledSizeStandsUntilTheTemplatesChanges(t *testing.T) {
	forEachScalable(t, func(w *world, kind string) {
		w.up(sized(kind, 3))
		removed := w.members()[1]
		w.scale(new(5), nameOf(removed))
		scaled := w.members()

		w.up(sized(kind, 3))
		w.expectPlan()
		w.expectWarning("g has the size 5, as set by scale, and not the template's 3")
		w.equal("redefined", w.plan.Redefined, false)

		w.up(sized(kind, 6))
		w.expectWarning("g gets the size 6 in place of the 5 set by scale")
		w.equal("the members that stay", w.members()[:5], scaled)
		w.equal("the removed name is back", nameOf(w.members()[5]) == nameOf(removed), false)

		w.up(sized(kind, 3))
		w.expectWarning("")
		w.equal("size", len(w.members()), 3)
	})
}

func TestAScaledSizeLapsesEvenIfTheTemplatesIsKnownOnlyDuringApply(t *testing.T) {
	forEachScalable(t, func(w *world, kind string) {
		deploy := func(size int) {
			w.up(sized(kind, "{get_attr: [a, size]}", aThing("a", fmt.Sprintf("size: %d, shape: s%[1]d", size))))
		}
		deploy(1)
		w.scale(new(2))
		deploy(3)
		w.equal("undecided", fmt.Sprint(w.plan.Undecided), "[g]")
		w.equal("size", len(w.members()), 3)
		w.up(sized(kind, 1))
		w.equal("size", len(w.members()), 1)
	})
}

func TestAGroupThatIsMadeAgainForgetsItsScale(t *testing.T) {
	forEachScalable(t, func(w *world, kind string) {
		w.up(sized(kind, 2))
		w.scale(new(1), nameOf(w.members()[0]))
		w.upFails(resources(aThing("bad", "colour: invalid")), "is no colour")
		w.up(sized(kind, 2))
		w.expectWrites() // the group was never removed

		w.up(resources(aThing("other", "")))
		w.up(sized(kind, 2))
		w.equal("size", len(w.members()), 2)
	})
}

func TestRollbackUndoesAScalingWhoseGroupWasDone(t *testing.T) {
	forEachScalable(t, func(w *world, kind string) {
		w.up(sized(kind, 3))
		before := w.members()
		w.rollback = true
		for _, scaling := range []engine.Scaling{{Size: new(5)}, {Size: new(1)}, {Size: new(3), Remove: []string{nameOf(before[1])}}} {
			scaling.Group = "g"
			w.once("update", "user", refuse)
			failure, _ := errors.AsType[*engine.RunError](w.rerun(&scaling))
			w.equal("rolled back", failure != nil && failure.RolledBack, true)
			w.equal("members", w.members(), before)
			w.up(sized(kind, 3))
			w.expectPlan()
		}
	})
}

func TestAScalingGroupStaysWithinItsBounds(t *testing.T) {
	inWorld(t, func(w *world) {
		bounded := func(most int) string {
			return resources(fmt.Sprintf("g: {type: OS::Heat::AutoScalingGroup, properties: {min_size: 1, max_size: %d, "+
				"resource: {type: Test::Thing, properties: {label: m}}}}", most))
		}
		w.up(bounded(3))
		w.expectError(w.rerun(&engine.Scaling{Group: "g", Size: new(4)}), "stack.yaml:3", "cannot have the size 4: its max_size is 3")
		w.expectError(w.rerun(&engine.Scaling{Group: "g", Remove: []string{w.only("m").id}}), "its min_size is 1", "give the size 1 as well")
		w.scale(new(3))
		w.up(bounded(2))
		w.expectThings("m", "m")
		w.up(bounded(3))
		w.expectThings("m", "m")
	})
}

func TestScalingIsHeldAgainstTheQuota(t *testing.T) {
	forEachScalable(t, func(w *world, kind string) {
		w.up(sized(kind, 1))
		w.quota = 3
		w.expectError(w.rerun(&engine.Scaling{Group: "g", Size: new(3)}), "quota")
		w.must(w.rerun(nil))
		w.expectPlan()
	})
}

func TestGroupsAreFoundAtAnyDepth(t *testing.T) {
	inWorld(t, func(w *world) {
		scale := func(group string, remove ...string) error {
			return w.rerun(&engine.Scaling{Group: group, Size: new(2), Remove: remove})
		}
		w.files = map[string]string{"rack.yaml": resources(indexedGroup(1, "", ""))}
		w.up(resources("racks: {type: OS::Heat::ResourceGroup, properties: {resource_def: {type: rack.yaml}}}", aThing("plain", "")))
		w.must(scale("g"))
		w.expectPlan("update racks/0/g", "create racks/0/g/1")
		w.must(scale("racks"))
		w.expectThings("m0", "m0", "m1", "plain")

		w.expectError(scale("g"), "several groups", "racks/0/g, racks/1/g")
		w.expectError(scale("rakcs"), `did you mean "racks"?`, "racks, racks/0/g, racks/1/g")
		w.expectError(scale("plain"), "Test::Thing, which anneal cannot scale", "groups are racks")
		for _, stranger := range []string{"2", "", "racks-0", "racks/0/g/0", w.only("m1").id, w.only("plain").id} {
			w.expectError(scale("1/g", stranger), "racks/1/g has no member", "its members are 0")
		}
		w.must(scale("racks", w.only("m1").id))
		w.expectThings("m0", "m0", "plain")
	})
}

// drawScaling returns a scaling of some members, the size that it should come to, and the members that it names.
func drawScaling(t *rapid.T, members []string) (scaling *engine.Scaling, size int, named []string) {
	scaling = &engine.Scaling{Group: "g"}
	for _, member := range members {
		if as := pick(t, "remove", "", "", "", "", nameOf(member), idOf(member)); as != "" {
			scaling.Remove, named = append(scaling.Remove, as), append(named, member)
		}
	}
	if size = len(members) - len(named); pick(t, "sized", true, false) {
		size = rapid.IntRange(0, 5).Draw(t, "size")
		scaling.Size = &size
	}
	return scaling, size, named
}

func TestAnySequenceOfScalingsAndKillsKeepsIdentities(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			w, kind, retired := newWorld(t), pick(t, "kind", "pool", "indexed", "scaling"), map[string]bool{}
			w.files = map[string]string{"member.yaml": numberedMember}
			w.up(sized(kind, 3))
			for range rapid.IntRange(1, 3).Draw(t, "runs") {
				before := w.members()
				scaling, size, named := drawScaling(t, before)
				writes, trouble := rapid.IntRange(0, 5).Draw(t, "writes"), pick(t, "fault", crashBefore, crashAfter, refuse)
				w.fault = func(string, string) fault {
					if writes--; writes == -1 {
						return trouble
					}
					return none
				}
				_ = w.rerun(scaling) // the next run has to finish whatever this leaves
				w.fault = nil
				switch pick(t, "finish by", "scale", "up", "up -t") {
				case "scale":
					w.must(w.rerun(scaling))
				case "up":
					w.must(w.rerun(nil))
				default:
					w.up(sized(kind, 3))
				}

				after := w.members()
				w.equal("size", len(after), size)
				stay := slices.DeleteFunc(before, func(m string) bool { return slices.Contains(named, m) })
				if kept := min(size, len(stay)); kind == "scaling" {
					w.equal("the newest stay", after[:kept], stay[len(stay)-kept:])
				} else {
					w.equal("the first stay", after[:kept], stay[:kept])
				}
				for _, member := range named {
					retired[nameOf(member)] = true
				}
				w.equal("a removed name is back", slices.ContainsFunc(after, func(m string) bool { return retired[nameOf(m)] }), false)
				w.must(w.rerun(scaling))
				w.expectPlan()
			}
			w.down()
		})
	})
}
