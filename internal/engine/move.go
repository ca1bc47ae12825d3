package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
)

// move gives the objects at an address, and within it, another. The stacks and groups
// around the new address need not exist: the next run gives them their rows.
func (ed *editing) move() error {
	if err := ed.checkAddresses(); err != nil {
		return err
	}
	records, err := ed.find()
	if err != nil {
		return err
	}
	// A resource that is wrapped in a stack of its own name leaves that stack's other contents where they are.
	own := func(rec *record) bool { return rec.Address == ed.Address && rec.Form == state.Plain }
	wraps := ed.Address.Holds(ed.To) && slices.ContainsFunc(records, func(rec *record) bool { return own(rec) && exists(rec) })
	if wraps {
		records = slices.DeleteFunc(records, func(rec *record) bool { return !own(rec) })
	}
	if err := ed.checkTarget(records); err != nil {
		return err
	}
	ed.warnOfMove()
	ed.pinURLs(records)
	ed.keepOrder(records)

	taken := map[resource.Address]bool{}
	for _, rec := range records {
		to := ed.relocated(rec.Address)
		if ed.list(rec, to); !taken[to] {
			ed.moved, taken[to] = append(ed.moved, Edited{Address: rec.Address, To: to}), true
		}
		rec.Address, ed.placed[rec] = to, true
	}
	slices.SortFunc(ed.moved, func(a, b Edited) int { return (len(b.Address) - len(a.Address)) * (len(ed.To) - len(ed.Address)) })
	follow := func(address resource.Address) resource.Address {
		if wraps && address != ed.Address {
			return address
		}
		return ed.relocated(address)
	}
	ed.carryProtection(follow)
	ed.depart(follow)
	return nil
}

// relocated returns what the move makes of an address.
func (ed *editing) relocated(address resource.Address) resource.Address {
	if !ed.Address.Holds(address) {
		return address
	}
	return ed.To + address[len(ed.Address):]
}

func (ed *editing) checkAddresses() error {
	names := strings.Split(string(ed.To), resource.Separator)
	switch {
	case ed.Address == "" || ed.To == "":
		return errors.New("give the address that it has, and the one that it is to have")
	case ed.Address == ed.To:
		return fmt.Errorf("the old and the new address are both %s", ed.To)
	case slices.Contains(names, ""):
		return fmt.Errorf("%q is no address: write names with one %s between them, such as app/server", ed.To, resource.Separator)
	case len(names) > template.MaxDepth+1:
		return fmt.Errorf("%s is deeper than the limit of %d stacks and groups", ed.To, template.MaxDepth)
	default:
		return nil
	}
}

// checkTarget refuses an address that has an object. One that was never finished may stay, for the next plan to delete.
func (ed *editing) checkTarget(moving []*record) error {
	isMoving := setOf(moving)
	// A resource may take the name of the stack that it leaves, as when a template changes a type.
	unwraps := ed.To.Holds(ed.Address) && !slices.ContainsFunc(moving, func(rec *record) bool { return rec.Form != state.Plain || rec.Address != ed.Address })
	for _, rec := range ed.ledger.within(ed.To) {
		if isMoving[rec] || rec.stillborn() || unwraps && (rec.Address != ed.To || rec.Form != state.Plain) {
			continue
		}
		return fmt.Errorf("%s is taken by %s %s; move that elsewhere first, or leave it to the cloud with `%s`",
			rec.Address, rec.Type, rec.ID, command(state.Forget, ed.stack.Name, ed.To))
	}
	return nil
}

func setOf(records []*record) map[*record]bool {
	set := make(map[*record]bool, len(records))
	for _, rec := range records {
		set[rec] = true
	}
	return set
}

func (ed *editing) warnOfMove() {
	for ancestor := range ed.To.Ancestors() {
		if there := ed.ledger.candidates(ancestor); ancestor != ed.Address && len(there) > 0 && there[0].Form == state.Plain {
			ed.warn("move it too, if it is to be kept", "%s is of the type %s, and holds other resources only if the template makes it a nested stack", ancestor, there[0].Type)
		}
	}
}

// pinURLs notes the place that a moving object's signal URLs name. Guests hold those URLs, and
// new ones would replace the servers that boot with them. What lies deeper keeps its place.
func (ed *editing) pinURLs(moving []*record) {
	place := resource.Place{Project: ed.Scope.Project, StackName: ed.stack.Name, StackID: ed.stack.ID, Resource: ed.Address.Name()}
	for _, around := range slices.Backward(ed.ledger.candidates(ed.Address.Parent())) {
		if around.Form != state.Plain {
			place.StackName, place.StackID = around.Name, around.ID
		}
	}
	for _, rec := range moving {
		if _, local := rec.typ.(resource.Local); local && rec.Address == ed.Address && rec.Inputs.Has(resource.PublicURL) {
			rec.origin = cmp.Or(rec.origin, place)
		}
	}
}

func (ed *editing) origins() map[string]resource.Place {
	origins := map[string]resource.Place{}
	for _, rec := range ed.ledger.collect("", func(rec *record) bool { return rec.origin != resource.Place{} }) {
		origins[rec.ID] = rec.origin
	}
	return origins
}

// place returns where the node's object stands, as far as its signal URLs go.
func (n *node) place() resource.Place {
	stack := n.frame.stack
	here := resource.Place{Project: stack.Project.Str(), StackName: stack.Name.Str(), StackID: stack.ID.Str(), Resource: n.decl.Name}
	if n.step.keep == nil {
		return here
	}
	return cmp.Or(n.step.keep.origin, here)
}

// keepOrder makes what waited for a stack or group go on waiting for the records that leave it.
func (ed *editing) keepOrder(moving []*record) {
	var left, keys []int64
	for _, rec := range ed.ledger.within("") {
		if rec.Form != state.Plain && rec.Address != ed.Address && rec.Address.Holds(ed.Address) {
			left = append(left, rec.Key)
		}
	}
	for _, rec := range moving {
		if rec.Address == ed.Address {
			keys = append(keys, rec.Key)
		}
	}
	for _, rec := range ed.ledger.within("") {
		if !ed.Address.Holds(rec.Address) && slices.ContainsFunc(rec.DependsOn, func(key int64) bool { return slices.Contains(left, key) }) {
			rec.DependsOn, ed.placed[rec] = union(rec.DependsOn, keys), true
		}
	}
}
