package view

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

func expect(t *testing.T, want string, write func(io.Writer)) {
	t.Helper()
	var out strings.Builder
	write(&out)
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), ansi.Strip(out.String())); diff != "" {
		t.Error(diff)
	}
}

func change(address string, action state.Action, diffs ...engine.Diff) engine.Change {
	return engine.Change{Address: resource.Address(address), Type: "T", Action: action, Properties: diffs}
}

func diffOf(name string, before, after any) engine.Diff {
	return engine.Diff{Name: name, Before: value.Of(before), After: value.Of(after)}
}

func TestMembersFoldOnlyWhenAlike(t *testing.T) {
	plan := &engine.Plan{Stack: "web", Containers: map[resource.Address]engine.Container{
		"g": {Type: "Group", Group: true, Rolling: resource.Batching{Size: 2, Pause: time.Minute}},
	}}
	for i := range 12 {
		member := fmt.Sprint("g/", i)
		plan.Containers[resource.Address(member)] = engine.Container{Type: "node.yaml"}
		c := change(member+"/server", state.Update, diffOf("name", nil, member), diffOf("size", 1, 2))
		if c.LosesData = i == 3; i >= 10 {
			c = change(member+"/server", state.Delete)
		}
		plan.Changes = append(plan.Changes, c)
	}
	plan.Changes = append(plan.Changes, change("x", state.Create), change("y", state.Create))
	expect(t, `
  g  Group
    # members change 2 at a time, with a pause of 1m0s
    0, 1 ... 9 (9 alike)  node.yaml
    ~ server  T  update
        name: (not set) -> "g/0"  (the first member's; others differ)
        size: 1 -> 2
    3  node.yaml
    ~ server  T  update  LOSES DATA
        name: (not set) -> "g/3"
        size: 1 -> 2
    10, 11 (2 alike)  node.yaml
    - server  T  delete
+ x  T  create
+ y  T  create

Plan for web: 2 to create, 10 to update, 0 to replace, 2 to delete. Data is lost in 1.
`, func(w io.Writer) { Plan(w, plan) })
}

func TestAPlanSaysWhyAndHow(t *testing.T) {
	plan := &engine.Plan{
		Stack:      "web",
		Resets:     []engine.Diff{diffOf("count", 5, 1)},
		Undecided:  []resource.Address{"later"},
		Containers: map[resource.Address]engine.Container{"g": {Type: "Group", Group: true}, "later": {Type: "Group", Group: true}},
		Changes: []engine.Change{
			{Address: "a", Type: "T", Action: state.Replace, DeleteFirst: true, Properties: []engine.Diff{{Name: "zone", After: value.Unknown(), Replaces: true}}},
			{Address: "b", Type: "T", Action: state.Delete, Retained: true},
			{Address: "c", Type: "T", Action: state.Create, Reason: "it is gone"},
			{Address: "g/2", Type: "T", Action: state.Create, Temporary: true},
			{Address: "g/2", Type: "T", Action: state.Delete, Temporary: true},
		},
	}
	expect(t, `
These stored parameters are not given now, and return to their defaults:
  count: 5 -> 1

! a  T  replace
    # the old object is deleted first
    zone: (not set) -> (known after apply)  (forces replacement)
- b  T  retain
    # the object stays in the cloud, as it is retained or external
+ c  T  create
    # it is gone
  g  Group
  + 2  T  create
      # temporary: it serves during the rolling update and is then deleted
  later  Group
    # its members are known only during apply

Plan for web: 2 to create, 0 to update, 1 to replace, 1 to delete, 1 to retain. 1 decided during apply.
`, func(w io.Writer) { Plan(w, plan) })
}

func TestLongValuesShowOnlyWhatDiffers(t *testing.T) {
	long := strings.Repeat("x", valueWidth)
	for name, c := range map[string]struct {
		before, after any
		want          string
	}{
		"lines":  {long + "\nold\nsame", long + "\nsame\nnew", "p:\n  - old\n  + new\n"},
		"items":  {[]any{long, 1, 1}, []any{long, 1, 2}, "p:\n  - 1\n  + 2\n"},
		"keys":   {map[string]any{"a": long, "b": 1}, map[string]any{"a": long, "b": 2}, "p:\n  - b: 1\n  + b: 2\n"},
		"order":  {long + "\na", "a\n" + long, "p:\n  - " + long + "\n  - a\n  + a\n  + " + long + "\n"},
		"unset":  {[]any{long}, nil, "p:\n  - \"" + long + "\"\n"},
		"secret": {long, value.String("two\nlines").AsSecret(), "p:\n  - \"" + long + "\"\n  + ******\n"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, c.want, func(w io.Writer) { describe(diffOf("p", c.before, c.after), state.Update).print(w, "") })
		})
	}
}
