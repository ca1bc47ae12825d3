package plain

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"anneal/internal/resource"
	"anneal/internal/value"
)

// Align returns what the cloud holds, spelled as it is wanted wherever the two mean the same.
// The keys that the cloud adds to a map are left out, and the order of a list does not count.
func Align(wanted, held value.Value) value.Value {
	switch {
	case isEmpty(wanted) && isEmpty(held), sameScalar(wanted, held):
		return wanted
	case wanted.Kind() == value.KindMap && (held.Kind() == value.KindMap || held.IsNull()):
		found := wanted
		for key, item := range wanted.All() {
			if aligned := Align(item, held.Get(key)); aligned.IsNull() && !item.IsNull() {
				found = found.Without(key)
			} else {
				found = found.With(key, aligned)
			}
		}
		return found
	case wanted.Kind() == value.KindList && (held.Kind() == value.KindList || held.IsNull()):
		present, extra := match(wanted, held)
		return value.List(append(present, extra...)...)
	default:
		return held
	}
}

// Among returns the wanted items that the cloud holds.
func Among(wanted, held value.Value) value.Value {
	present, _ := match(wanted, held)
	return value.List(present...)
}

// match pairs the items of two lists. Those that say most choose first, and a service keeps twins as one.
func match(wanted, held value.Value) (present, extra []value.Value) {
	choosers, extra := wanted.Items(), held.Items()
	slices.SortStableFunc(choosers, func(a, b value.Value) int { return b.Size() - a.Size() })
	var paired []value.Value
	for _, item := range choosers {
		if at := slices.IndexFunc(extra, func(other value.Value) bool { return value.Equal(Align(item, other), item) }); at >= 0 {
			paired, extra = append(paired, item), slices.Delete(extra, at, at+1)
		}
	}
	return slices.DeleteFunc(wanted.Items(), func(item value.Value) bool {
		return !slices.ContainsFunc(paired, func(other value.Value) bool { return value.Equal(item, other) })
	}), extra
}

// isEmpty is IsZero, but for the number 0.
func isEmpty(v value.Value) bool { return v.IsZero() && !v.IsNumber() }

func sameScalar(a, b value.Value) bool {
	isScalar := func(v value.Value) bool {
		return !v.IsNull() && v.Kind() != value.KindMap && v.Kind() != value.KindList
	}
	switch {
	case !isScalar(a) || !isScalar(b):
		return false
	case a.Kind() == value.KindBool || b.Kind() == value.KindBool:
		return strings.EqualFold(value.Text(a), value.Text(b))
	default:
		return value.Equal(a, b) || canonical(value.Text(a)) == canonical(value.Text(b))
	}
}

// canonical is equal for the spellings that services take for one, and may turn into each other.
func canonical(text string) string {
	text = strings.TrimSpace(text)
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen()).String()
	}
	if cidr, err := netip.ParsePrefix(text); err == nil {
		return cidr.Masked().String()
	}
	if mac, err := net.ParseMAC(text); err == nil {
		return mac.String()
	}
	return text
}

// CompareMetadata is for a map of texts, in which anything else is kept as JSON. Others' keys are left out.
func (a *Audit) CompareMetadata(property string, held value.Value) {
	wanted, found := a.Inputs.Get(property), a.Inputs.Get(property)
	for key, item := range wanted.All() {
		text := held.Get(key)
		parsed, err := value.ParseJSON([]byte(text.Str()))
		switch {
		case text.IsNull():
			found = found.Without(key)
		case !value.Equal(text, item) && (item.Kind() == value.KindString || err != nil || !value.Equal(parsed, item)):
			found = found.With(key, text)
		}
	}
	a.Note(resource.Drift{Property: property, Found: found, InPlace: true})
}
