package value

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
)

// What stands in for a value that cannot be shown.
const (
	Masked      = "******"
	NotYetKnown = "(known after apply)"
)

// ParseJSON reads one JSON document. Maps keep their order, and 1.0 stays a float.
func ParseJSON(data []byte) (Value, error) {
	// Unmarshal checks the whole text and its depth, which reading tokens does not.
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		return Null, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return readValid(decoder), nil
}

func readValid(decoder *json.Decoder) Value {
	next := func() json.Token {
		token, _ := decoder.Token() // the text is known to be valid
		return token
	}
	switch token := next(); token {
	case json.Delim('['):
		var items []Value
		for decoder.More() {
			items = append(items, readValid(decoder))
		}
		next()
		return List(items...)
	case json.Delim('{'):
		var entries []Entry
		for decoder.More() {
			entries = append(entries, Entry{next().(string), readValid(decoder)})
		}
		next()
		return Map(entries...)
	default:
		return Of(token)
	}
}

// String returns v as one line of JSON with secrets masked, for people.
func (v Value) String() string {
	switch {
	case v.IsUnknown():
		return NotYetKnown
	case v.secret:
		return Masked
	}
	return string(notation{comma: ", ", colon: ": ", leaf: func(v Value) (string, bool) {
		if v.IsUnknown() || v.secret {
			return v.String(), true
		}
		return jsonLeaf(v)
	}}.append(nil, v))
}

// MarshalJSON writes v with its secrets masked. Use Reveal first to show them.
func (v Value) MarshalJSON() ([]byte, error) {
	return notation{comma: ",", colon: ":", leaf: func(v Value) (string, bool) {
		if v.IsUnknown() || v.secret {
			return strconv.Quote(v.String()), true
		}
		return jsonLeaf(v)
	}}.append(nil, v), nil
}

func jsonLeaf(v Value) (string, bool) {
	switch v.kind {
	case KindList, KindMap:
		return "", false
	case KindString:
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(v.Str()) // a string always encodes
		return string(bytes.TrimSpace(text.Bytes())), true
	case KindBool:
		return strconv.FormatBool(v.Bool()), true
	case KindFloat:
		if math.IsInf(v.Float(), 0) || math.IsNaN(v.Float()) {
			return strconv.Quote(Text(v)), true // JSON has no such numbers
		}
		return Text(v), true
	case KindInt:
		return Text(v), true
	default:
		return "null", true
	}
}
