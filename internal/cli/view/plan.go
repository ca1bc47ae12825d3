package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"anneal/internal/engine"
	"anneal/internal/resource"
	"anneal/internal/state"
)

var actions = map[state.Action]struct {
	sign, doing, done string
	style             lipgloss.Style
}{
	state.Create:   {"+", "creating", "created", good},
	state.Update:   {"~", "updating", "updated", caution},
	state.Replace:  {"!", "replacing", "replaced", grave},
	state.Delete:   {"-", "deleting", "deleted", bad},
	state.Rollback: {"<", "rolling back", "rolled back", grave},
	state.Adopt:    {"", "adopting", "adopted", good},
	state.Check:    {"", "checking", "checked", good},
	state.Suspend:  {"", "suspending", "suspended", caution},
	state.Resume:   {"", "resuming", "resumed", good},
}

// Plan prints a plan as a tree, and its total.
func Plan(w io.Writer, plan *engine.Plan) {
	if len(plan.Resets) > 0 {
		fmt.Fprintln(w, caution.Render("These stored parameters are not given now, and return to their defaults:"))
		for _, reset := range plan.Resets {
			fmt.Fprintf(w, "  %s: %s -> %s\n", oneLine(reset.Name), shown(reset.Before), shown(reset.After))
		}
		fmt.Fprintln(w)
	}
	if len(plan.Changes)+len(plan.Undecided) == 0 {
		fmt.Fprintf(w, "No changes to the resources of %s.\n", plan.Stack)
		if plan.Redefined {
			fmt.Fprintln(w, "Its definition differs from the stored one, and up stores it.")
		}
		return
	}
	for _, block := range newOutline(plan).blocks("") {
		block.print(w, "")
	}
	fmt.Fprintf(w, "\n%s %s\n", strong.Render("Plan for "+plan.Stack+":"), total(plan))
	twins(w, plan.Twins)
}

func twins(w io.Writer, twins []engine.Twin) {
	const most = 30
	if len(twins) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%s\n", caution.Render("Some of what is deleted is just like what is created. If only its address has changed, keep it with:"))
	for _, twin := range twins[:min(len(twins), most)] {
		fmt.Fprintln(w, "  "+oneLine(twin.Command))
	}
	if len(twins) > most {
		fmt.Fprintf(w, "and %d more, which --json lists.\n", len(twins)-most)
	}
}

// retain is what people are told of a delete that leaves the object in the cloud.
const retain state.Action = "retain"

func shownAction(change engine.Change) state.Action {
	if change.Action == state.Delete && change.Retained {
		return retain
	}
	return change.Action
}

func total(plan *engine.Plan) string {
	counts, losses := map[state.Action]int{}, 0
	for _, change := range plan.Changes {
		if counts[shownAction(change)]++; change.LosesData {
			losses++
		}
	}
	text := fmt.Sprintf("%d to create, %d to update, %d to replace, %d to delete",
		counts[state.Create], counts[state.Update], counts[state.Replace], counts[state.Delete])
	if counts[retain] > 0 {
		text += fmt.Sprintf(", %d to retain", counts[retain])
	}
	text += "."
	if len(plan.Undecided) > 0 {
		text += fmt.Sprintf(" %d decided during apply.", len(plan.Undecided))
	}
	if losses > 0 {
		text += " " + alarm.Render(fmt.Sprintf("Data is lost in %d.", losses))
	}
	return text
}

// outline is a plan arranged by address.
type outline struct {
	*engine.Plan
	changes  map[resource.Address][]engine.Change
	children map[resource.Address][]resource.Address
}

func newOutline(plan *engine.Plan) outline {
	o := outline{plan, map[resource.Address][]engine.Change{}, map[resource.Address][]resource.Address{}}
	listed := map[resource.Address]bool{"": true}
	list := func(address resource.Address) {
		for ; !listed[address]; address = address.Parent() {
			listed[address] = true
			o.children[address.Parent()] = append(o.children[address.Parent()], address)
		}
	}
	for _, change := range plan.Changes {
		list(change.Address)
		if !change.Temporary || change.Action != state.Delete { // its creation says as much
			o.changes[change.Address] = append(o.changes[change.Address], change)
		}
	}
	for _, address := range plan.Undecided {
		list(address)
	}
	return o
}

// block is one resource of the tree, or several members that are alike.
type block struct {
	sign     string
	names    []string
	heading  string
	details  []detail
	children []*block
}

// blocks returns what changes directly within a stack or group.
func (o outline) blocks(parent resource.Address) []*block {
	var blocks []*block
	byShape := map[string]*block{}
	for _, address := range slices.SortedFunc(slices.Values(o.children[parent]), resource.Address.Compare) {
		changes := o.changes[address]
		if len(changes) == 0 {
			changes = []engine.Change{{Address: address, Type: o.Containers[address].Type}}
		}
		for i, change := range changes {
			b := o.block(change)
			if i == len(changes)-1 {
				b.children = o.blocks(address)
			}
			if !o.Containers[parent].Group {
				blocks = append(blocks, b)
			} else if shape := b.shape(); byShape[shape] == nil {
				blocks, byShape[shape] = append(blocks, b), b
			} else {
				byShape[shape].names = append(byShape[shape].names, b.names...)
				byShape[shape].fold(b)
			}
		}
	}
	return blocks
}

func (o outline) block(change engine.Change) *block {
	b := &block{sign: " ", names: []string{oneLine(change.Address.Name())}, heading: faint.Render(oneLine(change.Type))}
	if action, acts := actions[change.Action]; acts {
		b.sign = action.style.Render(action.sign)
		b.heading += "  " + action.style.Render(string(shownAction(change)))
	}
	if change.LosesData {
		b.heading += "  " + alarm.Render("LOSES DATA")
	}
	if change.Protected {
		b.heading += "  " + alarm.Render("PROTECTED")
	}
	for _, remark := range o.remarks(change) {
		b.details = append(b.details, detail{label: faint.Render("# " + oneLine(remark))})
	}
	for _, diff := range change.Properties {
		b.details = append(b.details, describe(diff, change.Action))
	}
	return b
}

func (o outline) remarks(change engine.Change) (remarks []string) {
	remark := func(applies bool, text string) {
		if applies {
			remarks = append(remarks, text)
		}
	}
	container, undecided := o.Containers[change.Address], slices.Contains(o.Undecided, change.Address)
	rolling := fmt.Sprintf("members change %d at a time", container.Rolling.Size)
	if container.Rolling.Pause > 0 {
		rolling += fmt.Sprintf(", with a pause of %v", container.Rolling.Pause)
	}
	remark(change.Reason != "", change.Reason)
	remark(change.Retained, "the object stays in the cloud, as it is retained or external")
	remark(change.Snapshot, "its data is copied before it is deleted, as its policy is Snapshot")
	remark(change.DeleteFirst && change.Action == state.Replace, "the old object is deleted first")
	remark(change.DeleteFirst && change.Action == state.Delete, "it is deleted first, as a new object needs its place")
	remark(change.Temporary && o.Containers[change.Address.Parent()].Group, "temporary: it serves during the rolling update and is then deleted")
	remark(container.Rolling.Size > 0, rolling)
	remark(undecided && container.Group, "its members are known only during apply")
	remark(undecided && !container.Group, "its condition is known only during apply")
	return remarks
}

// shape is the same for members that differ only in their names and values.
func (b *block) shape() string {
	parts := []string{b.heading}
	for _, d := range b.details {
		parts = append(parts, d.label+d.mark)
	}
	for _, child := range b.children {
		parts = append(parts, strings.Join(child.names, ","), child.shape())
	}
	return fmt.Sprintf("%q", parts)
}

// fold notes where a member of the same shape has other values.
func (b *block) fold(other *block) {
	for i := range b.details {
		own, others := &b.details[i], other.details[i]
		own.varies = own.varies || others.varies || own.text != others.text || !slices.Equal(own.lines, others.lines)
	}
	for i, child := range b.children {
		child.fold(other.children[i])
	}
}

func (b *block) print(w io.Writer, margin string) {
	fmt.Fprintf(w, "%s%s %s  %s\n", margin, b.sign, strong.Render(b.title()), b.heading)
	for _, d := range b.details {
		d.print(w, margin+"    ")
	}
	for _, child := range b.children {
		child.print(w, margin+"  ")
	}
}

func (b *block) title() string {
	const most = 6
	switch n := len(b.names); {
	case n == 1:
		return b.names[0]
	case n <= most:
		return fmt.Sprintf("%s (%d alike)", strings.Join(b.names, ", "), n)
	default:
		return fmt.Sprintf("%s, %s ... %s (%d alike)", b.names[0], b.names[1], b.names[n-1], n)
	}
}
