package engine_test

import (
	"strings"
	"testing"

	"anneal/internal/engine"
	"anneal/internal/state"
)

// expectTwins plans a template, and checks the moves that it suggests, each as "OLD NEW".
func (w *world) expectTwins(text string, want ...string) []engine.Twin {
	w.t.Helper()
	plan, err := w.engine.Plan(w.ctx, w.request(text))
	w.must(err)
	var got []string
	for _, twin := range plan.Twins {
		got = append(got, strings.TrimPrefix(twin.Command, "anneal move demo "))
	}
	w.equal("suggested moves", got, want)
	return plan.Twins
}

func alike(name, properties string) string {
	return name + ": {type: Test::Thing, properties: {label: m, " + properties + "}}"
}

func TestWhatIsATwin(t *testing.T) {
	pool := func(name, count string) string { return name + strings.TrimPrefix(groupOf(count, plainThing), "g") }
	for name, c := range map[string]struct{ before, after, want []string }{
		"each by its properties": {
			[]string{alike("a", "slot: one"), alike("b", "slot: two")}, []string{alike("x", "slot: two"), alike("y", "slot: one")}, []string{"a y", "b x"},
		},
		"with what it refers to": {
			[]string{aThing("net", ""), alike("a", "parent: {get_resource: net}")},
			[]string{"lan: {type: Test::Thing, properties: {label: net}}", alike("b", "parent: {get_resource: lan}")}, []string{"a b", "net lan"},
		},
		"with one update":      {[]string{alike("a", "name: a")}, []string{alike("b", "name: b")}, []string{"a b"}},
		"a name to quote":      {[]string{alike("a", "")}, []string{alike("it's $b", "")}, []string{`a 'it'"'"'s $b'`}},
		"the first member":     {[]string{alike("a", "")}, []string{pool("g", "3")}, []string{"a g/0"}},
		"a group that grows":   {[]string{pool("g", "2")}, []string{pool("h", "3")}, []string{"g h"}},
		"not with two updates": {[]string{alike("a", "name: a")}, []string{alike("b", "name: b, size: 2")}, nil},
		"not if replaced":      {[]string{alike("a", "slot: one")}, []string{alike("b", "slot: two")}, nil},
		"not if erased":        {[]string{alike("a", "image: debian")}, []string{alike("b", "image: alpine")}, nil},
		"not of another type":  {[]string{alike("a", "")}, []string{"b: {type: Test::Seated, properties: {label: m}}"}, nil},
		"not on a new parent": {
			[]string{aThing("net", ""), alike("a", "parent: {get_resource: net}")},
			[]string{aThing("net", ""), aThing("lan", ""), alike("b", "parent: {get_resource: lan}")}, nil,
		},
		"not by guessing":    {[]string{alike("a", ""), alike("b", "")}, []string{alike("x", ""), alike("y", "")}, nil},
		"not between groups": {[]string{pool("g", "2"), pool("h", "1")}, []string{pool("g", "1"), pool("h", "2")}, nil},
		"not within a group": {
			[]string{pool("g", "1")}, []string{strings.Replace(pool("g", "1"), "count", "removal_policies: [{resource_list: ['0']}], count", 1)}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.up(resources(c.before...))
				w.expectTwins(resources(c.after...), c.want...)
			})
		})
	}
}

func TestTheSuggestedMovesEmptyThePlan(t *testing.T) {
	inBoxedWorld(t, func(w *world) {
		stack := resources(groupOf("2", "{type: box.yaml}"))
		w.up(stack)
		w.files["box.yaml"] = "resources: {vm: " + plainThing + "}"
		for _, twin := range w.expectTwins(stack, "g/0/server g/0/vm", "g/1/server g/1/vm") {
			w.edit(state.Move, twin.From, twin.To)
		}
		w.up(stack)
		w.expectPlan()
	})
}

func TestAMemberThatTakesAnothersPlaceIsNoTwin(t *testing.T) {
	forEachScalable(t, func(w *world, kind string) {
		w.up(sized(kind, 2))
		member := strings.TrimPrefix(w.addresses()[1], "g/")
		w.must(w.rerun(&engine.Scaling{Group: "g", Size: new(2), Remove: []string{member}}))
		w.equal("suggested moves", w.plan.Twins, []engine.Twin{})
	})
}
