package cluster

import (
	"slices"

	"anneal/internal/source"
	"anneal/internal/value"
)

// anneal's own types.
const (
	poolType   = "Anneal::Pool"
	eachType   = "Anneal::Each"
	choiceType = "Anneal::Choice"
	sshKeyType = "Anneal::SSHKey"
)

// choice declares something that anneal decides and the state keeps.
func (st *stack) choice(pos source.Pos, name string, asked value.Value, choose expr) {
	st.add(pos, name, choiceType, func(s scope) fields { return fields{"asked": asked, "chosen": choose(s)} })
}

// pin declares a choice of the top stack that is made once for what is asked.
func (st *stack) pin(pos source.Pos, name string, asked value.Value, choose expr) {
	st.choice(pos, name, asked, func(s scope) any {
		if earlier := s.earlier(name, asked); len(earlier) > 0 {
			return earlier[0]
		}
		return choose(s)
	})
}

func (s scope) chosen(choice string, path ...any) value.Value {
	return s.attribute(choice, append([]any{"chosen"}, path...)...)
}

// earlier returns what the choices at an address chose when they were asked the same, newest first.
func (s scope) earlier(address string, asked value.Value) (chosen []value.Value) {
	for _, properties := range s.stored(address) {
		if value.Equal(properties.Get("asked"), asked) {
			chosen = append(chosen, properties.Get("chosen"))
		}
	}
	return chosen
}

// last returns what a choice that is asked nothing chose last, or null.
func (s scope) last(address string) value.Value {
	return value.List(s.earlier(address, value.Null)...).Index(0)
}

// withSlots gives each name that has no slot the first free one. It reports whether there were enough.
func withSlots(held value.Value, names []string, slots []value.Value) (value.Value, bool) {
	for _, name := range names {
		if held.Has(name) {
			continue
		}
		taken := held.Items()
		free := slices.IndexFunc(slots, func(slot value.Value) bool {
			return !slices.ContainsFunc(taken, func(other value.Value) bool { return value.Equal(slot, other) })
		})
		if free < 0 {
			return held, false
		}
		held = held.With(name, slots[free])
	}
	return held, true
}
