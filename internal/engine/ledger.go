package engine

import (
	"cmp"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
)

// record is a stored object, with what this run has learnt of it.
//
// While a plan is applied, a record's fate is decided once, through the ledger.
// Only then may it be changed: by the node that kept it, or under its busy lock
// by whoever takes it down.
type record struct {
	state.Object
	typ    resource.Type  // nil for a nested stack
	origin resource.Place // that its signal URLs name, if it has been moved from there

	seen      resource.Observation
	drifts    []resource.Drift // if it was audited, until it is repaired
	gone      bool             // it is not in the cloud: deleted by someone else, or never made
	retained  bool             // if it leaves the stack, it stays in the cloud
	copied    bool             // if it is deleted, its data is copied first
	succeeded bool             // the plan has a new object stand in for it
	ours      bool             // this run made it

	fate fate
	busy *semaphore.Weighted
}

type fate uint8

const (
	open fate = iota
	kept
	leaving
)

// phantom reports whether the record is only a marker to look out for.
func (rec *record) phantom() bool { return rec.Phase == state.Lost && rec.ID == "" }

// isWhole reports whether the object is ours, finished and in the cloud.
func (rec *record) isWhole() bool {
	return rec.Phase == state.Ready && !rec.gone && rec.OnDelete != template.External
}

// ledger holds a stack's records.
type ledger struct {
	mu        sync.Mutex
	byKey     map[int64]*record
	byID      map[string][]*record // where ids are names, types can share one
	byAddress map[resource.Address][]*record
	children  map[resource.Address][]resource.Address // in order of first appearance
}

func newLedger() *ledger {
	return &ledger{
		byKey:     map[int64]*record{},
		byID:      map[string][]*record{},
		byAddress: map[resource.Address][]*record{"": nil},
		children:  map[resource.Address][]resource.Address{},
	}
}

func (l *ledger) add(rec *record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mention(rec.Address)
	rec.busy = semaphore.NewWeighted(1)
	l.byKey[rec.Key] = rec
	l.byAddress[rec.Address] = append(l.byAddress[rec.Address], rec)
	if rec.ID != "" {
		l.byID[rec.ID] = append(l.byID[rec.ID], rec)
	}
}

func (l *ledger) mention(address resource.Address) {
	if _, known := l.byAddress[address]; !known {
		l.byAddress[address] = nil
		l.children[address.Parent()] = append(l.children[address.Parent()], address)
		l.mention(address.Parent())
	}
}

// identify gives a record its id.
func (l *ledger) identify(rec *record, id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rec.ID, l.byID[id] = id, append(l.byID[id], rec)
}

func (l *ledger) remove(rec *record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.byKey, rec.Key)
	same := func(other *record) bool { return other == rec }
	l.byID[rec.ID] = slices.DeleteFunc(l.byID[rec.ID], same)
	l.byAddress[rec.Address] = slices.DeleteFunc(l.byAddress[rec.Address], same)
}

func (l *ledger) withKey(key int64) *record {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byKey[key]
}

// withID returns the newest record with the id, or nil.
func (l *ledger) withID(id string) *record {
	l.mu.Lock()
	defer l.mu.Unlock()
	if found := l.byID[id]; len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

// holds reports whether an object of the type has the id.
func (l *ledger) holds(typ resource.Type, id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.byID[id], func(rec *record) bool { return rec.typ != nil && rec.typ.Schema().Name == typ.Schema().Name })
}

// shares reports whether another object stays at a record's address.
func (l *ledger) shares(rec *record) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.byAddress[rec.Address], func(other *record) bool { return other.fate == kept })
}

// candidate is a record whose fate was open, as it was at that moment.
type candidate struct {
	record *record
	state.Object
}

// isOf reports whether the object is of the node's type, under any of that type's names.
func (c candidate) isOf(n *node) bool {
	return c.Form == n.form && (n.form == state.Nested || c.record.typ.Schema().Name == n.typ.Schema().Name)
}

// candidates returns the records at an address that are still to be had, newest first.
func (l *ledger) candidates(address resource.Address) []candidate {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []candidate
	for _, rec := range slices.Backward(l.byAddress[address]) {
		if rec.fate == open && rec.Phase != state.Lost {
			found = append(found, candidate{rec, rec.Object})
		}
	}
	return found
}

// decide settles a record's fate, and reports whether it has that fate now.
func (l *ledger) decide(rec *record, wanted fate) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if rec.fate == open {
		rec.fate = wanted
	}
	return rec.fate == wanted
}

// reopen puts the records' fates in question again.
func (l *ledger) reopen(records ...*record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, rec := range records {
		rec.fate = open
	}
}

// within returns the records at an address and below it, oldest first.
func (l *ledger) within(address resource.Address) []*record {
	return l.collect(address, func(*record) bool { return true })
}

// unwanted returns the objects within an address that no node has kept.
func (l *ledger) unwanted(address resource.Address) []*record {
	return l.collect(address, func(rec *record) bool { return rec.fate == leaving || rec.fate == open && !rec.phantom() })
}

func (l *ledger) collect(address resource.Address, want func(*record) bool) []*record {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []*record
	for queue := []resource.Address{address}; len(queue) > 0; queue = queue[1:] {
		for _, rec := range l.byAddress[queue[0]] {
			if want(rec) {
				found = append(found, rec)
			}
		}
		queue = append(queue, l.children[queue[0]]...)
	}
	slices.SortFunc(found, func(a, b *record) int { return cmp.Compare(a.Key, b.Key) })
	return found
}
