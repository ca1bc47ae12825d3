// Package value holds the JSON-like values that flow from templates to clouds.
//
// A Value is immutable. Being unknown and being secret are part of it, at any
// depth: whatever is taken out of a secret is secret, and whatever is taken out
// of an unknown is unknown. Printing or marshalling one never shows a secret.
package value

// Kind is the shape of a value.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	KindString
	KindList
	KindMap
	KindUnknown
)

// String names the kind as a message would: "a list".
func (k Kind) String() string {
	return [...]string{"null", "a boolean", "an integer", "a decimal number", "a string", "a list", "a map", "an unknown value"}[k]
}

// MaxSize bounds the Size of any computed value.
const MaxSize = 16 << 20

// Value is one value. The zero Value is null.
type Value struct {
	data   any // bool, int64, float64, string or *collection; an unknown's origin
	kind   Kind
	secret bool
}

// Null is the zero Value.
var Null Value

// Bool returns b as a value.
func Bool(b bool) Value { return Value{kind: KindBool, data: b} }

// Int returns n as a value.
func Int[N ~int | ~int64](n N) Value { return Value{kind: KindInt, data: int64(n)} }

// Float returns f as a value.
func Float(f float64) Value { return Value{kind: KindFloat, data: f} }

// String returns s as a value.
func String(s string) Value { return Value{kind: KindString, data: s} }

// Unknown returns a value that only applying the plan will tell.
func Unknown() Value { return Value{kind: KindUnknown} }

// UnknownID returns the id of an object that does not exist yet. The origin
// names that object, so that MayEqual can tell two such ids apart.
func UnknownID(origin string) Value { return Value{kind: KindUnknown, data: origin} }

// Identity is a map key for an id: the same for one string, or for one UnknownID.
// It is nil for any other value.
func (v Value) Identity() any {
	if v.kind != KindString && v.kind != KindUnknown || v.data == nil {
		return nil
	}
	return v.Reveal()
}

// Kind returns the shape of v.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == KindNull }

// IsNumber reports whether v is an integer or a float.
func (v Value) IsNumber() bool { return v.kind == KindInt || v.kind == KindFloat }

// IsUnknown reports whether v as a whole is unknown.
func (v Value) IsUnknown() bool { return v.kind == KindUnknown }

// HasUnknown reports whether v or any part of it is unknown.
func (v Value) HasUnknown() bool { return v.IsUnknown() || v.parts().hasUnknown }

// IsSecret reports whether v as a whole is secret.
func (v Value) IsSecret() bool { return v.secret }

// HasSecret reports whether v or any part of it is secret.
func (v Value) HasSecret() bool { return v.secret || v.parts().hasSecret }

// AsSecret returns v marked secret.
func (v Value) AsSecret() Value { return v.SecretIf(true) }

// SecretIf returns v, marked secret if the condition holds. It never unmarks.
func (v Value) SecretIf(secret bool) Value {
	v.secret = v.secret || secret
	return v
}

// Reveal returns v with no part of it marked secret.
func (v Value) Reveal() Value {
	if !v.HasSecret() {
		return v
	}
	v.secret = false
	return v.Transform(Value.Reveal)
}

// Bool returns v's truth if it is a boolean, and false otherwise.
func (v Value) Bool() bool {
	b, _ := v.data.(bool)
	return b
}

// Int returns v if it is a number, less any fraction, and 0 otherwise.
func (v Value) Int() int64 {
	if f, ok := v.data.(float64); ok {
		return int64(f)
	}
	n, _ := v.data.(int64)
	return n
}

// Float returns v if it is a number, and 0 otherwise.
func (v Value) Float() float64 {
	if f, ok := v.data.(float64); ok {
		return f
	}
	return float64(v.Int())
}

// Str returns v's text, secret or not, if it is a string, and "" otherwise.
func (v Value) Str() string {
	if v.kind != KindString {
		return ""
	}
	return v.data.(string)
}

// IsZero reports whether v is null, false, 0, or an empty string, list or map.
func (v Value) IsZero() bool {
	return !v.IsUnknown() && !v.Bool() && v.Float() == 0 && v.Str() == "" && v.Len() == 0
}

// Size estimates the bytes that v takes when written out, in constant time.
func (v Value) Size() int { return 4 + len(v.Str()) + v.parts().size }

// Equal reports whether a and b are known to be the same. Secrecy and the order
// of a map's keys do not count, and 1 equals 1.0.
func Equal(a, b Value) bool { return match(a, b, func(Value, Value) bool { return false }) }

// MayEqual reports whether a and b could turn out the same once both are known.
func MayEqual(a, b Value) bool {
	return match(a, b, func(a, b Value) bool {
		anything := func(v Value) bool { return v.IsUnknown() && v.data == nil }
		return anything(a) || anything(b) || a.kind == b.kind && a.data == b.data
	})
}

func match(a, b Value, unknownsMatch func(a, b Value) bool) bool {
	switch {
	case a.IsUnknown() || b.IsUnknown():
		return unknownsMatch(a, b)
	case a.kind != b.kind:
		return a.IsNumber() && b.IsNumber() && a.Float() == b.Float()
	case a.kind != KindList && a.kind != KindMap:
		return a.data == b.data
	case a.Len() != b.Len():
		return false
	}
	left, right := a.parts(), b.parts()
	for i, item := range left.items {
		j := i
		if a.kind == KindMap {
			j = right.find(left.keys[i])
		}
		if j < 0 || !match(item, right.items[j], unknownsMatch) {
			return false
		}
	}
	return true
}
