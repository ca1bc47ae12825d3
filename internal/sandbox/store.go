package sandbox

import (
	"cmp"
	"maps"
	"slices"
)

// A kind names a table. For the objects of an API it is also their key in a body.
type kind string

const (
	networks     kind = "network"
	subnets      kind = "subnet"
	ports        kind = "port"
	routers      kind = "router"
	groups       kind = "security_group"
	rules        kind = "security_group_rule"
	floatingIPs  kind = "floatingip"
	servers      kind = "server"
	keypairs     kind = "keypair"
	serverGroups kind = "server_group"
	addedFlavors kind = "flavor"
	volumes      kind = "volume"
	mappings     kind = "block_device_mapping"
	balancers    kind = "loadbalancer"
	listeners    kind = "listener"
	pools        kind = "pool"
	members      kind = "member"
	monitors     kind = "healthmonitor"
	transitions  kind = "transition"
)

func (k kind) plural() string { return string(k) + "s" }

// A store holds the cloud's objects in the order they were made, and can undo
// every change since the last commit.
type store struct {
	tables map[kind]*table
	made   int
	undo   []undo
}

type table struct {
	rows    map[string]*row
	indexes map[string]index // by dotted path; each is built when first asked for
}

type row struct {
	order  int
	object object
}

// An index maps a value to the rows that hold it.
type index map[string]map[*row]bool

type undo struct {
	kind   kind
	id     string
	before *row
}

// A change is an object's new value. Nil means that it is gone.
type change struct {
	Kind   kind   `json:"kind"`
	ID     string `json:"id"`
	Object object `json:"object"`
}

func newStore() *store { return &store{tables: map[kind]*table{}} }

func (s *store) table(k kind) *table {
	if s.tables[k] == nil {
		s.tables[k] = &table{rows: map[string]*row{}, indexes: map[string]index{}}
	}
	return s.tables[k]
}

// get returns nil if there is no such object.
func (s *store) get(k kind, id string) object {
	if found := s.table(k).rows[id]; found != nil {
		return found.object
	}
	return nil
}

func (s *store) all(k kind) []object {
	return oldestFirst(slices.Collect(maps.Values(s.table(k).rows)))
}

// where returns the objects that hold value at a dotted path.
func (s *store) where(k kind, path, value string) []object {
	return oldestFirst(slices.Collect(maps.Keys(s.table(k).index(path)[value])))
}

func (s *store) count(k kind, path, value string) int {
	return len(s.table(k).index(path)[value])
}

func (s *store) size() int {
	total := 0
	for _, t := range s.tables {
		total += len(t.rows)
	}
	return total
}

// put stores o, which the caller may not change afterwards.
func (s *store) put(k kind, o object) object {
	s.apply(change{k, o.id(), o})
	return o
}

// patch changes some keys of a stored object.
func (s *store) patch(k kind, id string, changes object) object {
	return s.put(k, s.get(k, id).with(changes))
}

func (s *store) drop(k kind, id string) { s.apply(change{k, id, nil}) }

func (s *store) dropWhere(k kind, path, value string) {
	for _, o := range s.where(k, path, value) {
		s.drop(k, o.id())
	}
}

func (s *store) apply(c change) {
	t := s.table(c.Kind)
	before := t.rows[c.ID]
	s.undo = append(s.undo, undo{c.Kind, c.ID, before})
	switch {
	case c.Object == nil:
		t.set(c.ID, nil)
	case before != nil:
		t.set(c.ID, &row{before.order, c.Object})
	default:
		s.made++
		t.set(c.ID, &row{s.made, c.Object})
	}
}

func (s *store) savepoint() int { return len(s.undo) }

func (s *store) rollback(savepoint int) {
	for _, u := range slices.Backward(s.undo[savepoint:]) {
		s.table(u.kind).set(u.id, u.before)
	}
	s.undo = s.undo[:savepoint]
}

func (s *store) commit() { s.undo = nil }

// uncommitted lists each object that changed since the last commit, once.
func (s *store) uncommitted() []change {
	var changes []change
	seen := map[undo]bool{}
	for _, u := range s.undo {
		if key := (undo{kind: u.kind, id: u.id}); !seen[key] {
			seen[key] = true
			changes = append(changes, change{u.kind, u.id, s.get(u.kind, u.id)})
		}
	}
	return changes
}

// snapshot lists the changes that build this store from an empty one.
func (s *store) snapshot() []change {
	var changes []change
	for k := range s.tables {
		for _, o := range s.all(k) {
			changes = append(changes, change{k, o.id(), o})
		}
	}
	return changes
}

func (t *table) set(id string, after *row) {
	before := t.rows[id]
	for path, ix := range t.indexes {
		ix.remove(path, before)
		ix.add(path, after)
	}
	if after == nil {
		delete(t.rows, id)
	} else {
		t.rows[id] = after
	}
}

func (t *table) index(path string) index {
	if t.indexes[path] == nil {
		t.indexes[path] = index{}
		for _, r := range t.rows {
			t.indexes[path].add(path, r)
		}
	}
	return t.indexes[path]
}

func (ix index) add(path string, r *row) {
	if r == nil {
		return
	}
	for _, value := range r.object.texts(path) {
		if ix[value] == nil {
			ix[value] = map[*row]bool{}
		}
		ix[value][r] = true
	}
}

func (ix index) remove(path string, r *row) {
	if r == nil {
		return
	}
	for _, value := range r.object.texts(path) {
		if delete(ix[value], r); len(ix[value]) == 0 {
			delete(ix, value)
		}
	}
}

func oldestFirst(rows []*row) []object {
	slices.SortFunc(rows, func(a, b *row) int { return cmp.Compare(a.order, b.order) })
	return each(rows, func(r *row) object { return r.object })
}
