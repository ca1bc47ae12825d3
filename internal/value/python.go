package value

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Templates build boot data out of values printed by Python, and one differing
// byte replaces a server. These functions print alike. They reveal secrets: the
// caller marks what it makes of the text.

// Text returns what Python's str gives for v.
func Text(v Value) string {
	if v.kind == KindString {
		return v.Str()
	}
	return Repr(v)
}

// Repr returns what Python's repr gives for v.
func Repr(v Value) string {
	return string(notation{comma: ", ", colon: ": ", leaf: pythonLeaf}.append(nil, v))
}

// Key spells v as the key of a JSON map, which is how clients send it: on is "true".
func Key(v Value) string {
	if v.kind == KindString {
		return v.Str()
	}
	return PythonJSON(v, false)
}

// PythonJSON returns what Python's json.dumps gives for v.
func PythonJSON(v Value, sortKeys bool) string {
	return string(notation{comma: ", ", colon: ": ", sorted: sortKeys, leaf: pythonJSONLeaf}.append(nil, v))
}

// notation is a way to write values with brackets and braces.
type notation struct {
	comma, colon string
	sorted       bool
	leaf         func(Value) (text string, ok bool) // not ok: write the parts
}

func (n notation) append(out []byte, v Value) []byte {
	if text, ok := n.leaf(v); ok {
		return append(out, text...)
	}
	brackets, keys := "[]", v.Keys()
	if v.kind == KindMap {
		brackets = "{}"
	}
	if n.sorted {
		slices.Sort(keys)
	}
	out = append(out, brackets[0])
	for i := range v.Len() {
		if i > 0 {
			out = append(out, n.comma...)
		}
		if v.kind == KindList {
			out = n.append(out, v.Index(i))
			continue
		}
		out = append(n.append(out, String(keys[i])), n.colon...)
		out = n.append(out, v.Get(keys[i]))
	}
	return append(out, brackets[1])
}

func pythonLeaf(v Value) (string, bool) {
	switch v.kind {
	case KindList, KindMap:
		return "", false
	case KindString:
		return pythonString(v.Str()), true
	case KindInt:
		return strconv.FormatInt(v.Int(), 10), true
	case KindFloat:
		return pythonFloat(v.Float()), true
	case KindBool:
		if v.Bool() {
			return "True", true
		}
		return "False", true
	default:
		return "None", true
	}
}

func pythonFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	default:
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
}

func pythonString(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	return escape(s, quote, "\t\n\r", func(r rune) string {
		switch {
		case unicode.IsPrint(r):
			return string(r)
		case r <= 0xff:
			return fmt.Sprintf(`\x%02x`, r)
		case r <= 0xffff:
			return fmt.Sprintf(`\u%04x`, r)
		default:
			return fmt.Sprintf(`\U%08x`, r)
		}
	})
}

var jsonSpelling = strings.NewReplacer("inf", "Infinity", "nan", "NaN")

func pythonJSONLeaf(v Value) (string, bool) {
	if v.kind == KindFloat {
		return jsonSpelling.Replace(pythonFloat(v.Float())), true
	}
	if v.kind != KindString {
		return jsonLeaf(v)
	}
	return escape(v.Str(), '"', "\b\f\t\n\r", func(r rune) string {
		switch {
		case r >= ' ' && r <= '~':
			return string(r)
		case r <= 0xffff:
			return fmt.Sprintf(`\u%04x`, r)
		default:
			high, low := utf16.EncodeRune(r)
			return fmt.Sprintf(`\u%04x\u%04x`, high, low)
		}
	}), true
}

// escape quotes s. The named control characters get their one-letter escapes.
func escape(s string, quote rune, named string, other func(rune) string) string {
	var out strings.Builder
	out.WriteRune(quote)
	for _, r := range s {
		switch {
		case r == quote || r == '\\':
			out.WriteString(`\` + string(r))
		case strings.ContainsRune(named, r):
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		default:
			out.WriteString(other(r))
		}
	}
	out.WriteRune(quote)
	return out.String()
}
