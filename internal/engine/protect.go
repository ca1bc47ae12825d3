package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
)

// Protection is a check of the plan. Apply destroys nothing that its plan did not list, so that is enough.

func (ed *editing) protect() error {
	records, err := ed.find()
	if err != nil {
		return err
	}
	if ed.Idle = slices.ContainsFunc(ed.protected, ed.isAtAddress); ed.Idle {
		return nil
	}
	for _, rec := range records {
		ed.list(rec, "")
	}
	ed.protected = append(slices.Clip(ed.protected), state.Protection{Address: ed.Address, Since: time.Now()})
	return nil
}

func (ed *editing) isAtAddress(p state.Protection) bool { return p.Address == ed.Address }

func (ed *editing) unprotect() error {
	name, had := ed.stack.Name, slices.ContainsFunc(ed.protected, ed.isAtAddress)
	ed.protected = slices.DeleteFunc(slices.Clone(ed.protected), ed.isAtAddress)
	around, inside := ed.protected.Covering(ed.Address), ed.protected.Within(ed.Address)
	switch {
	case had:
	case len(around) > 0:
		return fmt.Errorf("%s is protected as a part of %s; %s", ed.Address, subject(name, around[0].Address), howToLift(name, around))
	case len(inside) > 0:
		return fmt.Errorf("%s is not protected as a whole, but %s is; %s", subject(name, ed.Address), inside[0].Address, howToLift(name, inside))
	default:
		_, err := ed.find()
		ed.Idle = true
		return err
	}
	for _, rec := range ed.ledger.within(ed.Address) {
		if len(ed.protected.Covering(rec.Address)) == 0 {
			ed.list(rec, "")
		}
	}
	for _, p := range slices.Concat(around, inside) {
		ed.warn(howToLift(name, state.Protections{p}), "%s stays protected", subject(name, p.Address))
	}
	return nil
}

// carryProtection keeps what is moved as protected as it was, even if it leaves a protected stack or group.
func (ed *editing) carryProtection(follow func(resource.Address) resource.Address) {
	before := ed.protected.Covering(ed.Address)
	var carried state.Protections
	for _, p := range ed.protected {
		p.Address = follow(p.Address)
		if !slices.ContainsFunc(carried, func(other state.Protection) bool { return other.Address == p.Address }) {
			carried = append(carried, p)
		}
	}
	if len(before) > 0 && len(carried.Covering(ed.To)) == 0 {
		carried = append(carried, state.Protection{Address: ed.To, Since: before[0].Since})
	}
	ed.protected = carried
}

func subject(stack string, address resource.Address) string {
	return cmp.Or(string(address), "the stack "+stack)
}

func howToLift(stack string, protections state.Protections) string {
	var commands []string
	for _, p := range protections {
		commands = append(commands, "`"+command(state.Unprotect, stack, p.Address)+"`")
	}
	return "lift that with " + enumerate(union(commands))
}

// CheckDeletable says why a stack cannot be deleted, if it cannot.
func CheckDeletable(stack *state.Stack) error {
	protections := stack.Settings.Protected
	if len(protections) == 0 {
		return nil
	}
	var subjects []string
	for _, p := range protections {
		subjects = append(subjects, subject(stack.Name, p.Address))
	}
	return fmt.Errorf("stack %s cannot be deleted while protection is set on %s; %s", stack.Name, enumerate(subjects), howToLift(stack.Name, protections))
}

// CheckReplaceable says why what is at an address, or within it, cannot be replaced.
func CheckReplaceable(stack *state.Stack, address resource.Address) error {
	protections := slices.Concat(stack.Settings.Protected.Covering(address), stack.Settings.Protected.Within(address))
	if len(protections) == 0 {
		return nil
	}
	return fmt.Errorf("%s cannot be replaced while %s is protected; %s", address, subject(stack.Name, protections[0].Address), howToLift(stack.Name, protections))
}

// checkProtection refuses a plan that would harm what is protected.
func (t *tree) checkProtection() {
	type offence struct{ guard, harm string }
	var offences []offence
	harmed, guards := map[offence][]*record{}, map[offence]state.Protections{}
	for _, rec := range t.ledger.within("") {
		if !t.forbids(rec) {
			continue
		}
		protections := t.protectionsOf(rec)
		o := offence{howToLift(t.stack.Name, protections), t.harm(rec)}
		if harmed[o] == nil {
			offences = append(offences, o)
		}
		harmed[o], guards[o] = append(harmed[o], rec), protections
	}
	for _, o := range offences {
		what, guard := addressesOf(harmed[o]), subject(t.stack.Name, guards[o][0].Address)
		if what == guard {
			t.refuse(o.guard, "%s is protected, and would be %s", what, o.harm)
		} else {
			t.refuse(o.guard, "%s is protected, and %s would be %s", guard, what, o.harm)
		}
	}
}

// forbids reports whether a protection stands against what the plan would do to an object.
func (t *tree) forbids(rec *record) bool {
	return rec != nil && len(t.protectionsOf(rec)) > 0 && t.harm(rec) != ""
}

// protectionsOf returns those that hold for an object. A rollback may take away
// what the failed definition made, unless that was protected afterwards.
func (r *run) protectionsOf(rec *record) state.Protections {
	beingUndone := !r.undoneSince.IsZero() && !rec.CreatedAt.Before(r.undoneSince)
	return slices.DeleteFunc(r.stack.Settings.Protected.Covering(rec.Address), func(p state.Protection) bool {
		return beingUndone && rec.CreatedAt.After(p.Since)
	})
}

// harm says what the plan would do to an object that is worth keeping, or gives "".
func (t *tree) harm(rec *record) string {
	switch {
	case rec.gone || rec.stillborn() || rec.OnDelete == template.External:
		return ""
	case t.wiped[rec]:
		return "erased by its update"
	case t.wanted[rec]:
		return ""
	case rec.succeeded:
		return "replaced"
	case rec.retained:
		return "taken out of the stack"
	default:
		return "deleted"
	}
}

// stillborn reports whether the object's create was given up, or has failed.
func (rec *record) stillborn() bool {
	return rec.Phase == state.Lost || rec.Form == state.Plain && rec.Phase == state.Creating && (rec.Fault != "" || rec.seen.Broken != "")
}

// refuse makes Up stop before any change, and the plan say so.
func (t *tree) refuse(hint, format string, args ...any) {
	refusal := source.Errorf(source.Pos{}, format, args...).WithHint(hint)
	t.refusals = append(t.refusals, refusal)
	t.plan.Warnings = append(t.plan.Warnings, source.Warnf(source.Pos{}, "up will refuse this plan: %s", refusal.Message).WithHint(hint))
}
