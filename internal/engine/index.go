package engine

import (
	"slices"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// index is how the stored objects bore on each other when a plan was made.
type index struct {
	users   map[*record][]*record // those whose inputs hold the record's id
	holders map[string][]holder   // by the key of the claim
	pinned  map[name]bool
	owned   map[string]*record // by id, less the external ones
}

type holder struct {
	*record
	claim      resource.Claim
	releasable bool // it can give the claim up and live on
}

func newIndex(records []*record) index {
	x := index{users: map[*record][]*record{}, holders: map[string][]holder{}, pinned: map[name]bool{}, owned: map[string]*record{}}
	byID := map[string][]*record{}
	for _, rec := range records {
		if rec.ID != "" && rec.OnDelete != template.External {
			x.owned[rec.ID], byID[rec.ID] = rec, append(byID[rec.ID], rec)
		}
	}
	pinned := pins{}
	for _, rec := range records {
		if rec.Form != state.Plain || rec.phantom() || rec.OnDelete == template.External {
			continue
		}
		storedInputs(rec.typ.Schema(), rec.Object, pinned)
		for leaf := range rec.Inputs.Leaves() {
			for _, used := range byID[leaf.Str()] {
				// Where ids are names, one in the inputs may be the object's own name and no reference.
				if used != rec && (used.ID != rec.ID || slices.Contains(rec.DependsOn, used.Key)) {
					x.users[used] = append(x.users[used], rec)
				}
			}
		}
		for key, claim := range claims(rec.typ.Schema(), rec.Inputs) {
			releaser, ok := rec.typ.(resource.Releaser)
			x.holders[key] = append(x.holders[key], holder{rec, claim, ok && !rec.gone && releaser.CanRelease(claim, rec.seen)})
		}
	}
	for key := range pinned {
		x.pinned[key] = true
	}
	return x
}

// claims returns the claims of an object that are fully known, by key.
func claims(schema *resource.Schema, inputs value.Value) map[string]resource.Claim {
	if schema.Claims == nil {
		return nil
	}
	known := map[string]resource.Claim{}
	for _, claim := range schema.Claims(inputs) {
		if !claim.Key.HasUnknown() {
			known[value.PythonJSON(claim.Key, true)] = claim
		}
	}
	return known
}

// rivals returns the stored objects that hold something that the node's step needs.
func (x index) rivals(n *node) []holder {
	var rivals []holder
	if n.form != state.Plain || n.step.action == "" || n.isExternal() {
		return nil
	}
	for key := range claims(n.typ.Schema(), n.step.inputs) {
		for _, holder := range x.holders[key] {
			if holder.record != n.step.keep {
				rivals = append(rivals, holder)
			}
		}
	}
	return rivals
}

// withUsers returns a record with all that use it, directly or not, as far as
// the condition holds for them.
func (x index) withUsers(rec *record, condition func(*record) bool) []*record {
	all, seen := []*record{rec}, map[*record]bool{rec: true}
	for i := 0; i < len(all); i++ {
		for _, user := range x.users[all[i]] {
			if !seen[user] && condition(user) {
				all, seen[user] = append(all, user), true
			}
		}
	}
	return all
}
