package engine

import (
	"cmp"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// Twin is an object that a plan deletes, and a resource just like it that the plan creates.
type Twin struct {
	From    resource.Address `json:"from"`
	To      resource.Address `json:"to"`
	Command string           `json:"command"` // that would keep the object
}

// mostPairs bounds the comparisons of one kind of object, which grow as the square.
const mostPairs = 250_000

// likeness is how well a stored object would do for a new resource.
type likeness int

const (
	unlike  likeness = iota
	similar          // but for one property, which can change in place
	same
)

// matchmaker finds the twins of one plan.
type matchmaker struct {
	*tree
	unborn map[any]*node // by the identity of their references
	gone   map[resource.Address]bool
	taken  map[resource.Address]bool
}

// family is what twins have in common. They lie in one member of a group that stays, or in none.
type family struct {
	member   resource.Address
	typeName string
}

type pair struct {
	old *record
	new *node

	likeness  likeness
	closeness int // of their addresses
}

func (p pair) rank(other pair) int {
	return cmp.Or(cmp.Compare(other.likeness, p.likeness), cmp.Compare(other.closeness, p.closeness))
}

// twins returns the moves that would spare the plan a delete and a create.
func (t *tree) twins() (found []Twin) {
	m := matchmaker{tree: t, unborn: map[any]*node{}, gone: map[resource.Address]bool{}, taken: map[resource.Address]bool{}}
	pairs := m.pairs()
	// A stack or group that moves whole comes before its parts.
	slices.SortStableFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(depth(a.old.Address), depth(b.old.Address)), a.rank(b), a.old.Address.Compare(b.old.Address), a.new.address.Compare(b.new.address))
	})
	ofOld, ofNew := map[*record][]pair{}, map[*node][]pair{}
	for _, p := range pairs {
		ofOld[p.old], ofNew[p.new] = append(ofOld[p.old], p), append(ofNew[p.new], p)
	}
	for _, p := range pairs {
		rivals := func(other pair) bool { return m.rivals(p, other) }
		if m.free(p) && !slices.ContainsFunc(ofOld[p.old], rivals) && !slices.ContainsFunc(ofNew[p.new], rivals) {
			m.gone[p.old.Address], m.taken[p.new.address] = true, true
			found = append(found, Twin{p.old.Address, p.new.address, command(state.Move, t.stack.Name, p.old.Address, p.new.address)})
		}
	}
	return found
}

func depth(address resource.Address) int { return strings.Count(string(address), resource.Separator) }

// pairs returns each doomed object with each new resource that is like it.
func (m matchmaker) pairs() (pairs []pair) {
	nodes := map[resource.Address]*node{}
	news, olds := map[family][]*node{}, map[family][]*record{}
	for _, n := range m.nodes {
		nodes[n.address] = n
		if n.reference.IsUnknown() {
			m.unborn[n.reference.Identity()] = n
		}
	}
	for _, n := range m.nodes {
		if n.isNew() {
			f := family{stayingMember(nodes, n.address), kindOf(n.typ, n.form)}
			news[f] = append(news[f], n)
		}
	}
	for _, rec := range m.doomedWithin("") {
		// Another object that stays at its address would be moved along with it.
		if rec.isWhole() && !rec.succeeded && len(m.ledger.candidates(rec.Address)) == 1 {
			f := family{stayingMember(nodes, rec.Address), kindOf(rec.typ, rec.Form)}
			olds[f] = append(olds[f], rec)
		}
	}
	for f, records := range olds {
		if len(records)*len(news[f]) <= mostPairs {
			pairs = append(pairs, m.pairsOf(records, news[f], nodes)...)
		}
	}
	return pairs
}

func (m matchmaker) pairsOf(olds []*record, news []*node, nodes map[resource.Address]*node) (pairs []pair) {
	for _, rec := range olds {
		for _, n := range news {
			if isTurnover(nodes, rec.Address) && isTurnover(nodes, n.address) {
				continue
			}
			if alike := m.compare(rec, n); alike != unlike {
				pairs = append(pairs, pair{rec, n, alike, closeness(rec.Address, n.address)})
			}
		}
	}
	return pairs
}

func (n *node) isNew() bool {
	return n.step.action == state.Create && n.step.keep == nil && n.step.old == nil && !n.temporary && !n.isExternal()
}

func kindOf(typ resource.Type, form state.Form) string {
	if form == state.Nested {
		return ""
	}
	return typ.Schema().Name
}

// stayingMember returns the innermost member around an address that the plan keeps, or "".
func stayingMember(nodes map[resource.Address]*node, address resource.Address) resource.Address {
	for ancestor := range address.Ancestors() {
		if n := nodes[ancestor]; n != nil && n.step.keep != nil && n.frame.owner != nil && n.frame.owner.group != nil {
			return ancestor
		}
	}
	return ""
}

// isTurnover reports whether an address lies in a member that joins or leaves a group which stays.
// One that joins is no twin of one that leaves: groups scale and roll that way.
func isTurnover(nodes map[resource.Address]*node, address resource.Address) bool {
	for member := address; member != ""; member = member.Parent() {
		if group := nodes[member.Parent()]; group != nil && group.group != nil && group.step.keep != nil {
			return nodes[member] == nil || nodes[member].step.keep == nil
		}
	}
	return false
}

// closeness counts the names that two addresses share at their starts and at their ends.
func closeness(a, b resource.Address) (shared int) {
	x, y := strings.Split(string(a), resource.Separator), strings.Split(string(b), resource.Separator)
	for range 2 {
		for i := 0; i < min(len(x), len(y)) && x[i] == y[i]; i++ {
			shared++
		}
		slices.Reverse(x)
		slices.Reverse(y)
	}
	return shared
}

// free reports whether no move so far has either side of a pair.
func (m matchmaker) free(p pair) bool {
	claimed := func(set map[resource.Address]bool, address resource.Address) bool {
		return set[address] || slices.ContainsFunc(slices.Collect(address.Ancestors()), func(a resource.Address) bool { return set[a] })
	}
	return !claimed(m.gone, p.old.Address) && !claimed(m.taken, p.new.address)
}

// rivals reports whether another pair is as likely. To guess between them could swap two servers' data.
func (m matchmaker) rivals(p, other pair) bool {
	if other == p || other.rank(p) > 0 || !m.free(other) {
		return false
	}
	group := p.new.innermostGroup()
	anyMemberWillDo := other.old == p.old && other.rank(p) == 0 && group != nil && group == other.new.innermostGroup()
	return !anyMemberWillDo
}

// innermostGroup returns the nearest one around the node, or nil.
func (n *node) innermostGroup() *node {
	for at := range n.frame.owner.lineage {
		if at.group != nil {
			return at
		}
	}
	return nil
}

func (m matchmaker) compare(rec *record, n *node) likeness {
	switch {
	case !rec.isWhole() || n.form == "" || !(candidate{rec, rec.Object}).isOf(n):
		return unlike
	case n.form == state.Plain:
		return m.compareProperties(rec, n)
	}
	stored := m.ledger.collect(rec.Address, func(part *record) bool { return part.Address.Parent() == rec.Address && part.Phase != state.Lost })
	wanted := slices.DeleteFunc(slices.Clone(n.inner.nodes), func(part *node) bool { return part.absent })
	switch {
	case len(stored) == 0 || len(wanted) == 0:
		return unlike
	case n.form == state.Group: // its size may differ, and its members' names
		first := slices.MinFunc(stored, func(a, b *record) int { return a.Address.Compare(b.Address) })
		return m.compare(first, wanted[0])
	case len(stored) != len(wanted):
		return unlike
	}
	least := same
	for _, part := range stored {
		namesake := n.inner.byName[part.Address.Name()]
		if namesake == nil {
			return unlike
		}
		least = min(least, m.compareParts(part, namesake))
	}
	return least
}

// compareParts is compare within two stacks, which are twins even if their values, configurations or lost parts differ.
func (m matchmaker) compareParts(rec *record, n *node) likeness {
	if n.form == state.Plain && rec.Form == state.Plain && (!rec.inCloud() || !rec.isWhole()) && (candidate{rec, rec.Object}).isOf(n) {
		return max(similar, m.compare(rec, n))
	}
	return m.compare(rec, n)
}

func (m matchmaker) compareProperties(rec *record, n *node) likeness {
	schema := n.typ.Schema()
	before, after := schema.WithDefaults(rec.Properties), schema.WithDefaults(n.step.properties)
	var differing []string
	for _, key := range union(before.Keys(), after.Keys()) {
		if !m.wouldEqual(before.Get(key), after.Get(key)) {
			differing = append(differing, key)
		}
	}
	switch {
	case len(differing) == 0:
		return same
	case len(differing) > 1 || rec.Properties.Without(differing[0], resource.StackTags, resource.PublicURL).Len() == 0:
		return unlike
	case schema.EffectOf(differing[0], rec.Inputs, n.step.inputs) == resource.Update:
		return similar
	default:
		return unlike
	}
}

// wouldEqual reports whether a value could be the stored one, were the new objects in it to turn out twins too.
func (m matchmaker) wouldEqual(stored, wanted value.Value) bool {
	switch {
	case wanted.IsUnknown() && wanted.Identity() != nil:
		rec, n := m.ledger.withID(stored.Str()), m.unborn[wanted.Identity()]
		return rec != nil && n != nil && m.dooms(rec) && (candidate{rec, rec.Object}).isOf(n)
	case wanted.IsUnknown():
		return true
	case !wanted.HasUnknown() || stored.Kind() != wanted.Kind() || stored.Len() != wanted.Len():
		return value.Equal(stored, wanted)
	case wanted.Kind() == value.KindList:
		return slices.EqualFunc(stored.Items(), wanted.Items(), m.wouldEqual)
	default:
		return !slices.ContainsFunc(wanted.Keys(), func(key string) bool { return !m.wouldEqual(stored.Get(key), wanted.Get(key)) })
	}
}
