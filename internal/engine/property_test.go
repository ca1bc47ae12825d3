package engine_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"anneal/internal/engine"
	"anneal/internal/state"
)

// TestMain seeds the property test, so that it passes or fails alike every time.
// Explore with: go test ./internal/engine -run AnySequence -rapid.seed=0 -rapid.checks=5000
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1737897"), flag.Set("rapid.checks", "150"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// item is a resource of a drawn template.
type item struct {
	Name, Kind           string
	Colour, Shape, Image string
	Slot, Seat           string
	Parent, Peer         string // earlier items
	Size                 int
	SizeFrom             string // an anchor, whose size gives the count
	Policy               string
}

const (
	anchor  = "anchor" // a thing with no parent or slot, which nothing can evict
	single  = "single"
	seated  = "seated"
	nested  = "nested"
	indexed = "indexed"
	scaling = "scaling"
)

// memberTemplate makes a thing, and a second that is its child.
const memberTemplate = `parameters:
  label: {type: string}
  colour: {type: string}
  shape: {type: string}
  image: {type: string}
  parent: {type: string, default: ""}
  peer: {type: string, default: ""}
resources:
  main:
    type: Test::Thing
    properties:
      label: {list_join: [/, [{get_param: label}, main]]}
      colour: {get_param: colour}
      shape: {get_param: shape}
      image: {get_param: image}
      parent: {get_param: parent}
      peer: {get_param: peer}
  child:
    type: Test::Thing
    properties:
      label: {list_join: [/, [{get_param: label}, child]]}
      parent: {get_resource: main}
      colour: {get_attr: [main, colour]}
outputs:
  id: {value: {get_resource: main}}
`

type model []item

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// drawModel draws a template, most of whose items are as they were before.
func drawModel(t *rapid.T, before model) model {
	names := rapid.Permutation([]string{"a", "b", "c", "d", "e", "f"}).Draw(t, "order")
	if len(before) > 0 && pick(t, "same order", true, true, false) {
		slices.SortStableFunc(names, func(x, y string) int { return placeIn(before, x) - placeIn(before, y) })
	}
	var m model
	for _, name := range names {
		if pick(t, "absent", false, false, false, true) {
			continue
		}
		it := before.find(name)
		change := func(what string) bool { return it.Name == "" || rapid.IntRange(0, 5).Draw(t, what) == 5 }
		if it.Name == "" || rapid.IntRange(0, 11).Draw(t, "other kind") == 11 {
			it.Kind = pick(t, "kind", anchor, single, single, seated, nested, indexed, scaling)
		}
		for _, field := range []struct {
			text    *string
			choices []string
		}{
			{&it.Colour, []string{"red", "blue"}}, {&it.Shape, []string{"round", "square"}}, {&it.Image, []string{"debian", "alpine"}},
			{&it.Slot, []string{"", "1", "2"}}, {&it.Seat, []string{"1", "2"}},
			{&it.Parent, m.names(anchor, single, seated, nested)}, {&it.Peer, m.names(anchor)}, {&it.SizeFrom, append(m.names(anchor), "", "")},
			{&it.Policy, []string{"", "max_batch_size: 1", "max_batch_size: 2, pause_time: 5", "min_in_service: 2"}},
		} {
			if !slices.Contains(field.choices, *field.text) || change("change") {
				*field.text = pick(t, "value", field.choices...)
			}
		}
		if change("resize") {
			it.Size = rapid.IntRange(0, 3).Draw(t, "size")
		}
		it.Name = name
		m = append(m, m.fit(it))
	}
	return m
}

func placeIn(m model, name string) int {
	return int(uint8(slices.IndexFunc(m, func(it item) bool { return it.Name == name }))) // the absent go last
}

// fit drops what the item's kind lacks, or another has taken.
func (m model) fit(it item) item {
	if it.Kind != single || slices.ContainsFunc(m, func(other item) bool { return other.Slot == it.Slot }) {
		it.Slot = ""
	}
	if it.Kind != seated || slices.ContainsFunc(m, func(other item) bool { return other.Kind == seated }) {
		it.Seat = "" // two seats that swap in place have no order that works
	}
	if it.Kind == anchor {
		it.Parent = ""
	}
	if it.Kind != indexed {
		it.SizeFrom = ""
	}
	return it
}

func (m model) find(name string) item {
	if i := slices.IndexFunc(m, func(it item) bool { return it.Name == name }); i >= 0 {
		return m[i]
	}
	return item{}
}

// names returns the items of some kinds, after "" for none.
func (m model) names(kinds ...string) []string {
	names := []string{""}
	for _, it := range m {
		if slices.Contains(kinds, it.Kind) {
			names = append(names, it.Name)
		}
	}
	return names
}

func (m model) template() string {
	lines := []string{"marker: {type: OS::Heat::None}"}
	for _, it := range m {
		fields := []string{"colour: " + it.Colour, "shape: " + it.Shape, "image: " + it.Image}
		for _, link := range [][2]string{{"parent", it.Parent}, {"peer", it.Peer}} {
			if m.find(link[1]).Kind == nested {
				fields = append(fields, fmt.Sprintf("%s: {get_attr: [%s, id]}", link[0], link[1]))
			} else if link[1] != "" {
				fields = append(fields, fmt.Sprintf("%s: {get_resource: %s}", link[0], link[1]))
			}
		}
		lines = append(lines, it.Name+": "+it.definition(strings.Join(fields, ", ")))
	}
	slices.Sort(lines)
	return resources(lines...)
}

func (it item) definition(fields string) string {
	switch it.Kind {
	case nested:
		return fmt.Sprintf("{type: member.yaml, properties: {label: %s, %s}}", it.Name, fields)
	case indexed:
		count, policy := fmt.Sprint(it.Size), ""
		if it.SizeFrom != "" {
			count = fmt.Sprintf("{get_attr: [%s, size]}", it.SizeFrom)
		}
		if it.Policy != "" {
			policy = fmt.Sprintf("rolling_update: {%s}", it.Policy)
		}
		return fmt.Sprintf(`{type: OS::Heat::ResourceGroup, update_policy: {%s}, properties: {count: %s, `+
			`resource_def: {type: member.yaml, properties: {label: "%s/%%index%%", %s}}}}`, policy, count, it.Name, fields)
	case scaling:
		return fmt.Sprintf(`{type: OS::Heat::AutoScalingGroup, properties: {min_size: %d, max_size: %[1]d, rolling_updates: {%s}, `+
			`resource: {type: member.yaml, properties: {label: "%s/*", %s}}}}`, it.Size, it.Policy, it.Name, fields)
	}
	typeName := "Test::Thing"
	if it.Kind == seated {
		typeName = "Test::Seated"
	}
	if it.Slot != "" {
		fields += ", slot: " + it.Slot
	}
	if it.Seat != "" {
		fields += ", seat: " + it.Seat
	}
	return fmt.Sprintf("{type: %s, properties: {label: %s, size: %d, %s}}", typeName, it.Name, it.Size, fields)
}

func portrait(label, colour, shape, image, slot, seat, parent, peer string) string {
	return fmt.Sprintf("%s: %s %s %s slot=%s seat=%s parent=%s peer=%s", label, colour, shape, image, slot, seat, parent, peer)
}

// expected works out what the cloud should hold, with no help from the engine.
func (m model) expected() []string {
	var want []string
	for _, it := range m {
		parent, image := it.Parent, newCloud().images[it.Image]
		if m.find(parent).Kind == nested {
			parent += "/main"
		}
		var members []string
		switch it.Kind {
		case nested:
			members = []string{it.Name}
		case scaling:
			members = slices.Repeat([]string{it.Name + "/*"}, it.Size)
		case indexed:
			for i := range m.find(cmp.Or(it.SizeFrom, it.Name)).Size {
				members = append(members, fmt.Sprintf("%s/%d", it.Name, i))
			}
		default:
			want = append(want, portrait(it.Name, it.Colour, it.Shape, image, it.Slot, it.Seat, parent, it.Peer))
		}
		for _, member := range members {
			want = append(want,
				portrait(member+"/main", it.Colour, it.Shape, image, "", "", parent, it.Peer),
				portrait(member+"/child", it.Colour, "round", "", "", "", member+"/main", ""))
		}
	}
	slices.Sort(want)
	return want
}

func (w *world) expectModel(m model) {
	w.t.Helper()
	labelOf := func(id string) string {
		if t := w.things[id]; t != nil {
			return t.get("label")
		}
		return id
	}
	var got []string
	for _, t := range w.things {
		if t.broken {
			got = append(got, "a broken "+t.get("label"))
		}
		got = append(got, portrait(t.get("label"), t.get("colour"), t.get("shape"), t.get("image"),
			t.get("slot"), t.get("seat"), labelOf(t.get("parent")), labelOf(t.get("peer"))))
	}
	slices.Sort(got)
	w.equal("the cloud", got, m.expected())
}

// expectWithinPlan checks that each write of the last run was in its plan.
func (w *world) expectWithinPlan() {
	w.t.Helper()
	allowed, creates := map[string][]string{}, 0
	for _, change := range w.plan.Changes {
		switch {
		case change.Action == state.Update && change.LosesData:
			allowed[change.ID] = []string{"update", "wipe"}
		case change.Action == state.Update:
			allowed[change.ID] = []string{"update"}
		case change.Action != state.Create:
			allowed[change.ID] = []string{"update", "wipe", "release", "delete"}
		}
		if change.Action == state.Create || change.Action == state.Replace {
			creates++
		}
	}
	undecided := func(write write) bool {
		return len(w.plan.Undecided) > 0 && strings.Contains(write.label, "/") && (write.verb == "create" || write.verb == "update")
	}
	for _, write := range w.writes {
		switch {
		case write.verb == "create":
			if allowed[write.id] = []string{"delete"}; !undecided(write) {
				creates--
			}
		case !slices.Contains(allowed[write.id], write.verb) && !undecided(write):
			w.t.Fatalf("the run did %v, beyond its plan %+v", write, w.plan.Changes)
		}
	}
	if creates < 0 {
		w.t.Fatalf("the run created more than its plan said: %v against %+v", w.written(), w.plan.Changes)
	}
}

// drawFaults picks writes of the next run to go wrong.
func (w *world) drawFaults(t *rapid.T) bool {
	faults := rapid.MapOfN(rapid.IntRange(0, 9), rapid.SampledFrom([]fault{
		refuse, loseReply, landLate, comeUpBroken, crashBefore, crashAfter,
	}), 0, 3).Draw(t, "faults")
	count := -1
	w.fault = func(string, string) fault {
		count++
		return faults[count]
	}
	return len(faults) > 0
}

// deleteByHand removes a thing that nothing uses.
func (w *world) deleteByHand(t *rapid.T) {
	labels := []string{"", "", "", ""}
	for _, candidate := range w.things {
		labels = append(labels, candidate.get("label"))
	}
	slices.Sort(labels)
	for _, victim := range w.labelled(labels[rapid.IntRange(0, 99).Draw(t, "deleted by hand")%len(labels)]) {
		used := func(other *thing) bool { return other.get("parent") == victim.id || other.get("peer") == victim.id }
		if !slices.ContainsFunc(slices.Collect(maps.Values(w.things)), used) {
			delete(w.things, victim.id)
		}
	}
}

// converge runs with no faults. Only a plan that was undecided may need a second run.
func (w *world) converge(m model) {
	w.fault, w.rollback = nil, false
	err := w.tryUp(m.template())
	for again := 0; err != nil && w.plan != nil && len(w.plan.Undecided) > 0 && again < len(m); again++ {
		w.expectWithinPlan()
		err = w.tryUp(m.template())
	}
	w.must(err)
	w.expectWithinPlan()
	w.expectModel(m)
}

func TestAnySequenceOfTemplatesAndFailuresConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			w := newWorld(t)
			w.files = map[string]string{"member.yaml": memberTemplate}
			var last, good model
			for range rapid.IntRange(1, 5).Draw(t, "runs") {
				last = drawModel(t, last)
				t.Logf("template:\n%s", last.template())
				w.rollback = pick(t, "rollback", false, false, true)
				if !w.drawFaults(t) {
					w.converge(last)
					good = last
				} else {
					good = w.endure(last, good)
				}
				t.Logf("writes: %v", w.writes)
				w.landLateRequests()
				w.deleteByHand(t)
			}

			if pick(t, "converge before down", true, true, false) {
				w.converge(last)
				w.up(last.template())
				w.expectPlan()
				w.expectWrites()
			}
			if w.drawFaults(t) {
				_ = w.tryDown() // the next one has to finish whatever this leaves
			}
			w.fault = nil
			if err := w.tryDown(); !errors.Is(err, engine.ErrNoSuchStack) {
				w.must(err)
			}
			w.expectThings()
		})
	})
}

// endure runs under faults, and returns the last model that was applied in full.
func (w *world) endure(m, good model) model {
	err := w.tryUp(m.template())
	failure, failed := errors.AsType[*engine.RunError](err)
	switch {
	case !failed:
		w.must(err)
		w.expectWithinPlan()
		w.expectModel(m)
		return m
	case failure.RolledBack:
		w.expectModel(good)
	case !w.rollback:
		w.expectWithinPlan()
	}
	return good
}
