package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/state"
	"anneal/internal/value"
)

// applied returns the properties to store for an object: the definition's, unless
// the object may lag behind that. Its maker then knows what it was last given.
func (h *heir) applied(ctx context.Context, t *tree, b *bequest) (value.Value, error) {
	wanted, schema := b.record.Properties, b.record.typ.Schema()
	doubtful := h.lagging || b.node == nil || wanted.HasUnknown()
	if b.Imported() || !doubtful && !h.mayHoldUnread(wanted) {
		return wanted, nil
	}
	written, err := b.Applied(ctx)
	switch {
	case err != nil:
		return value.Null, err
	case schema.Placeholder && written.Len() > 0:
		return value.Null, errors.New("it has an object, and an update that failed has switched its type off; finish or roll back that update first")
	case schema.Placeholder:
		return wanted, nil
	case written.IsNull() && (b.node == nil || wanted.HasUnknown()):
		return value.Null, errors.New("the definition does not say what it was made with, and its events no longer do")
	case written.IsNull():
		h.note("%s is taken to be as its template says, since its events no longer tell; check with `anneal drift`", b.Address)
		return wanted, nil
	}

	had, _ := schema.Coerce(value.Taint(written, t.secrets()...)) // what is wrong with it stays unknown
	if group, ok := b.record.typ.(resource.Group); ok {
		had = had.Without(group.MemberProperty())
	}
	if !doubtful {
		return wanted, h.checkUnread(had, wanted)
	}
	return h.reconcile(had, wanted), nil
}

// reconcile returns the properties that an object had, in the definition's terms where both mean the same.
func (h *heir) reconcile(had, wanted value.Value) value.Value {
	had = value.Map(had.Entries()...)
	for key, v := range wanted.All() {
		// An object holds its maker's signal URLs where the definition now gives ours.
		if value.Equal(had.Get(key), v) || key == resource.PublicURL || !v.HasUnknown() && h.holdsSignalURL(v) {
			had = had.With(key, v)
		} else if had.Has(key) {
			had = had.With(key, had.Get(key).SecretIf(v.HasSecret()))
		}
	}
	return had
}

func (r *run) holdsSignalURL(v value.Value) bool {
	return v.HasSecret() && mentions(v, strings.TrimRight(r.wantedDefinition.PublicURL, "/")+"/v1/")
}

// checkUnread refuses a hidden parameter's value that the object was not made with.
func (h *heir) checkUnread(had, wanted value.Value) error {
	for key, v := range wanted.All() {
		fits := !h.mayHoldUnread(v) || value.Equal(had.Get(key), v)
		if h.holdsSignalURL(v) { // then the rest differs anyway
			fits = !slices.ContainsFunc(h.unread, func(text string) bool { return mentions(v, text) && !mentions(had.Get(key), text) })
		}
		if !fits {
			return fmt.Errorf("its property %s was made with another value of a hidden parameter than the one given; give that, and change it after the adoption", key)
		}
	}
	return nil
}

func (h *heir) mayHoldUnread(v value.Value) bool { return v.HasSecret() && mentions(v, h.unread...) }

// mentions reports whether any part of a value holds any of the texts.
func mentions(v value.Value, texts ...string) bool {
	for leaf := range v.Leaves() {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(leaf.Str(), text) }) {
			return true
		}
	}
	return false
}

// secrets returns the values that an object's properties may repeat, and that are to stay secret there.
func (t *tree) secrets() (secrets []value.Value) {
	keep := func(f *frame) {
		for _, v := range f.parameters {
			secrets = append(secrets, v)
		}
	}
	keep(t.root)
	for _, n := range t.nodes {
		if n.form == state.Nested {
			keep(n.inner)
		}
		secrets = append(secrets, n.attributes)
	}
	return slices.DeleteFunc(secrets, func(v value.Value) bool { return !v.HasSecret() })
}
