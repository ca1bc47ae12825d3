package hot

import (
	"math"
	"slices"

	"anneal/internal/value"
)

// Heat's functions are thin layers over Python, so its rules for numbers,
// indexes and equality are part of the language.

// toInt converts as int does.
func toInt(v value.Value) (int, bool) {
	switch v.Kind() {
	case value.KindString:
		n, ok := value.ParseNumber(v.Str())
		return int(n.Int()), ok && n.Kind() == value.KindInt
	case value.KindBool:
		return int(numeric(v).Int()), true
	default:
		return int(v.Int()), v.IsNumber() && math.Abs(v.Float()) < math.MaxInt64
	}
}

// itemAt indexes a list, from the end if i is negative.
func itemAt(list value.Value, i int) (value.Value, bool) {
	if i < 0 {
		i += list.Len()
	}
	return list.Index(i), i >= 0 && i < list.Len()
}

// printed returns what a function inserts into text for v: nothing for null,
// JSON for a list or map, and otherwise what str gives.
func printed(v value.Value) value.Value {
	var text string
	switch {
	case v.HasUnknown():
		return unknownFrom(v)
	case v.Kind() == value.KindList || v.Kind() == value.KindMap:
		text = value.PythonJSON(v, true)
	case !v.IsNull():
		text = value.Text(v)
	}
	return value.String(text).SecretIf(v.HasSecret())
}

// numeric returns v with one spelling for equal numbers: True, 1 and 1.0 are all 1.
func numeric(v value.Value) value.Value {
	switch {
	case v.Kind() == value.KindBool && v.Bool():
		return value.Int(1)
	case v.Kind() == value.KindBool, v.Kind() == value.KindFloat && v.Float() == float64(v.Int()):
		return value.Int(v.Int())
	default:
		return v.Transform(numeric)
	}
}

// set answers Python's "in" without a search, and allows for unknowns.
type set struct {
	known        map[string]bool
	all, unknown []value.Value
}

func setOf(items ...value.Value) *set {
	s := &set{known: map[string]bool{}}
	for _, item := range items {
		s.add(item)
	}
	return s
}

func (s *set) add(v value.Value) {
	v = numeric(v)
	s.all = append(s.all, v)
	if v.HasUnknown() {
		s.unknown = append(s.unknown, v)
	} else {
		s.known[value.PythonJSON(v, true)] = true
	}
}

// has returns true, false or unknown.
func (s *set) has(v value.Value) value.Value {
	v = numeric(v)
	candidates := s.all
	if !v.HasUnknown() {
		if s.known[value.PythonJSON(v, true)] {
			return value.Bool(true)
		}
		candidates = s.unknown
	}
	if slices.ContainsFunc(candidates, func(other value.Value) bool { return value.MayEqual(v, other) }) {
		return value.Unknown()
	}
	return value.Bool(false)
}
