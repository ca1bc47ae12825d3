package engine

import (
	"fmt"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
)

// forgetAll takes the objects at an address, and within it, out of the stack, and leaves them in the cloud.
func (ed *editing) forgetAll() error {
	records, err := ed.find()
	if err != nil {
		return err
	}
	if ps := slices.Concat(ed.protected.Covering(ed.Address), ed.protected.Within(ed.Address)); len(ps) > 0 {
		return fmt.Errorf("%s cannot be forgotten while %s is protected; %s", subject(ed.stack.Name, ed.Address), subject(ed.stack.Name, ps[0].Address), howToLift(ed.stack.Name, ps))
	}
	for _, rec := range records {
		ed.list(rec, "")
	}
	if ed.erases() {
		return ed.checkExports()
	}
	ed.warnOfForgetting(records)
	ed.dropped = slices.Concat(records, ed.phantomsOf(records))
	ed.bridge(records)
	ed.depart(func(address resource.Address) resource.Address {
		if ed.Address.Holds(address) {
			return ""
		}
		return address
	})
	return nil
}

// erases reports whether the edit forgets the stack itself.
func (e *StateEdit) erases() bool { return e.Action == state.Forget && e.Address == "" }

func (ed *editing) checkExports() error {
	for name := range ed.stack.Exports.All() {
		if importers := ed.neighbours.Importers(name); len(importers) > 0 {
			return fmt.Errorf("stack %s cannot be forgotten while its export %q is imported by %s", ed.stack.Name, name, enumerate(importers))
		}
	}
	ed.departures = nil
	ed.warn("`anneal state export` keeps a copy", "the stack's definitions, history and generated secrets are lost for good")
	return nil
}

// phantomsOf returns the intents elsewhere in the stack that, having no marker to go by,
// would find one of the forgotten objects and have it swept.
func (ed *editing) phantomsOf(forgotten []*record) []*record {
	elsewhere := ed.ledger.collect("", func(rec *record) bool { return rec.phantom() && !ed.Address.Holds(rec.Address) })
	found := overtaken(slices.Concat(elsewhere, forgotten))
	return slices.DeleteFunc(elsewhere, func(rec *record) bool { return !found[rec] })
}

// bridge makes what depended on a forgotten record depend on what that did.
func (ed *editing) bridge(forgotten []*record) {
	isForgotten := func(key int64) bool {
		rec := ed.ledger.withKey(key)
		return rec != nil && ed.Address.Holds(rec.Address)
	}
	var inherited []int64
	for _, rec := range forgotten {
		inherited = append(inherited, rec.DependsOn...)
	}
	inherited = union(inherited)
	for _, rec := range ed.ledger.within("") {
		if !isForgotten(rec.Key) && slices.ContainsFunc(rec.DependsOn, isForgotten) {
			rec.DependsOn = slices.DeleteFunc(union(rec.DependsOn, inherited), func(key int64) bool { return key == rec.Key || isForgotten(key) })
			ed.placed[rec] = true
		}
	}
}

func (ed *editing) warnOfForgetting(forgotten []*record) {
	isForgotten := setOf(forgotten)
	var users, used, bodiless, nameless []*record
	for rec, itsUsers := range newIndex(ed.ledger.within("")).users {
		for _, user := range itsUsers {
			if isForgotten[rec] && !isForgotten[user] {
				users = append(users, user)
			} else if isForgotten[user] && !isForgotten[rec] && user.inCloud() && rec.inCloud() {
				used = append(used, rec)
			}
		}
	}
	for _, rec := range forgotten {
		if rec.Form == state.Plain && !rec.inCloud() {
			bodiless = append(bodiless, rec)
		} else if rec.ID == "" && exists(rec) {
			nameless = append(nameless, rec)
		}
	}
	for _, warning := range []struct {
		records      []*record
		format, hint string
	}{
		{users, "what is forgotten is used by %s", "give its id in the template where there was a reference, or declare it with an external_id"},
		{used, "what is forgotten uses %s, which the stack keeps", "a later down may fail on that, or take it away from under the forgotten object"},
		{bodiless, "only the state holds %s", "a generated secret or a signal URL is lost for good"},
		{nameless, "a run was stopped while it made %s, which has no id yet", "run up first, or look for the object in the cloud yourself"},
	} {
		if len(warning.records) > 0 {
			ed.warn(warning.hint, warning.format, addressesOf(warning.records))
		}
	}
}

func (rec *record) inCloud() bool {
	_, has := rec.typ.(resource.Driver)
	return has || rec.OnDelete == template.External
}
